package csv

import (
	"bytes"
	"encoding/csv"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestKernelsAgreeWithTheirPortableTwins(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		alphabet := rapid.SliceOfN(rapid.SampledFrom([]byte("a,\n\"\xac\x00")), 1, 8).Draw(t, "alphabet")
		data := rapid.SliceOfN(rapid.SampledFrom(alphabet), 4*blockBytes, 4*blockBytes).Draw(t, "data")
		fast, slow := make([]block, 4), make([]block, 4)
		classifyBlocks(fast, data, ',')
		classifyPortable(slow, data, ',')
		var starts, rows [2][5 * blockBytes]uint32
		collectBlocks(fast, starts[0][:], rows[0][:])
		collectPortable(slow, starts[1][:], rows[1][:])
		lines := bytes.Count(data, []byte{'\n'})
		fields := lines + bytes.Count(data, []byte{','})
		if !slices.Equal(fast, slow) || !slices.Equal(starts[0][:fields], starts[1][:fields]) || !slices.Equal(rows[0][:lines], rows[1][:lines]) {
			t.Fatalf("they differ on %q", data)
		}
	})
}

// records lists the fields of each row that is not an empty line. A broken row is nil.
func records(x *index) (all [][]string) {
	for row := range x.len() {
		var record []string
		for column := 0; column < x.width(row) && !x.isBroken(row); column++ {
			field, quoted := x.field(row, column)
			if quoted {
				field = appendUnquoted(nil, field)
			}
			record = append(record, string(field))
		}
		if len(x.text(row)) > 0 {
			all = append(all, record)
		}
	}
	return all
}

func indexed(data []byte) [][]string {
	x := index{delimiter: ','}
	x.build(data)
	return records(&x)
}

// normalized undoes where encoding/csv differs on purpose: it keeps spaces and drops carriage returns.
func normalized(all [][]string) [][]string {
	for _, record := range all {
		for i, field := range record {
			record[i] = strings.Trim(strings.ReplaceAll(field, "\r", ""), " \t\u00a0")
		}
	}
	return all
}

// FuzzIndex checks that the bit masks, the byte-by-byte walk and encoding/csv find the same
// fields, and that cutting the text into pieces changes nothing.
func FuzzIndex(f *testing.F) {
	long := strings.Repeat("x", blockBytes-3)
	for _, seed := range []string{
		"a,b\n1,2", "a,\n\n,\r\n", "\"a\n\"\"b\",\"\"\r\n\"c\"", "5\" nail, \"x,y\" ,z\n", "\"open\n1,\"2\"\n\"a\"b\n", long + ",\"a\",\"" + long + "\"\r\n",
	} {
		f.Add([]byte(seed), uint(len(seed)/2))
	}
	f.Fuzz(func(t *testing.T, data []byte, at uint) {
		got := indexed(data)
		x := index{delimiter: ','}
		x.start(data)
		if x.walk(true); !reflect.DeepEqual(records(&x), got) {
			t.Fatalf("the masks give %q, and the walk %q", got, records(&x))
		}
		end := x.cut(data[:at%uint(len(data)+1)], false)
		if pieces := append(indexed(data[:end]), indexed(data[end:])...); !reflect.DeepEqual(pieces, got) {
			t.Fatalf("whole it is %q, and cut at %d it is %q", got, end, pieces)
		}
		reference := csv.NewReader(bytes.NewReader(data))
		reference.FieldsPerRecord = -1
		if want, err := reference.ReadAll(); err == nil && !reflect.DeepEqual(normalized(got), normalized(want)) {
			t.Fatalf("got %q, and encoding/csv %q", got, want)
		}
	})
}
