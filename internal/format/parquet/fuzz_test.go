package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"

	"github.com/weir/weir/internal/acceptance/fuzztest"
	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/format"
)

func openBytes(data []byte) (format.File, error) {
	return Open("f.parquet", io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), format.ReadOptions{})
}

// unguarded returns a file whose pages have no checksums, so that a changed byte gets as far as our code.
func unguarded[T any](t testing.TB, version int, rows ...T) []byte {
	var out bytes.Buffer
	fuzztest.Must(t, parquet.Write(&out, rows, parquet.DataPageVersion(version), parquet.DataPageStatistics(false)))
	data := out.Bytes()
	opened, err := openBytes(data)
	fuzztest.Must(t, err)
	f := opened.(*file)
	for _, chunk := range f.parquet.Metadata().RowGroups[0].Columns {
		for _, at := range []int64{chunk.MetaData.DictionaryPageOffset, chunk.MetaData.DataPageOffset} {
			if header, size, err := readPageHeader(f.parquet, at, int64(len(data))); at > 0 && err == nil {
				sum := binary.AppendVarint(nil, int64(header.CRC))
				zero := append(bytes.Repeat([]byte{0x80}, len(sum)-1), 0)
				copy(data[at:], bytes.Replace(data[at:at+int64(size)], sum, zero, 1))
			}
		}
	}
	return data
}

// FuzzRead checks that a file is either refused as damaged, or gives columns that all have the same number of rows.
func FuzzRead(f *testing.F) {
	type nested struct {
		Levels [][]int32         `parquet:"levels,list"`
		Labels map[string]*int64 `parquet:"labels"`
	}
	type numbers struct {
		Count uint64   `parquet:"count"`
		Price int64    `parquet:"price,decimal(2:10)"`
		Wide  [16]byte `parquet:"wide,decimal(4:38)"`
		Share float32  `parquet:"share,optional"`
	}
	type others struct {
		Name string           `parquet:"name,dict"`
		At   time.Time        `parquet:"at,timestamp(millisecond)"`
		Day  int32            `parquet:"day,date"`
		Old  deprecated.Int96 `parquet:"old"`
		On   bool             `parquet:"on"`
	}
	type packed struct {
		ID    int64   `parquet:"id,delta,lz4"`
		Name  string  `parquet:"name,delta"`
		Share float64 `parquet:"share,split,zstd"`
	}
	for version := 1; version <= 2; version++ {
		f.Add(unguarded(f, version, nested{[][]int32{{1, 2}, {}}, map[string]*int64{"a": nil}}, nested{}))
		f.Add(unguarded(f, version, numbers{1, -150, [16]byte{15: 7}, 0.5}, numbers{Count: 1 << 63}))
		f.Add(unguarded(f, version, packed{7, "ship", 0.5}, packed{900, "shore", 1}, packed{}))
		f.Add(unguarded(f, version, others{"a", time.UnixMilli(1e12), 19000, deprecated.Int96{2: 2440588}, true}, others{Name: "é"}))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		opened, err := openBytes(data)
		if fuzztest.RefusedInFile(t, err) {
			return
		}
		var request format.Request
		for _, c := range opened.Schema() {
			request.Columns = append(request.Columns, format.Column{Column: batch.Column{Name: c.Name, Type: format.Concrete(c.Type)}, Wanted: true})
		}
		reader, err := opened.Read(t.Context(), request)
		if fuzztest.RefusedInFile(t, err) {
			return
		}
		defer reader.Close()
		cursor := reader.NewCursor()
		for range 3 { // a few bytes may well stand for a billion NULLs
			if err := cursor.Claim(t.Context()); errors.Is(err, io.EOF) || fuzztest.RefusedInFile(t, err) {
				return
			}
			rows, _ := cursor.Decode()
			for i, v := range rows.Columns {
				if v.Len() != rows.Rows {
					t.Fatalf("column %d has %d of %d rows", i, v.Len(), rows.Rows)
				}
			}
			for row := range min(rows.Rows, 10) {
				batch.AppendJSONObject(nil, request.Schema(), rows.Columns, row)
			}
			fuzztest.Must(t, batch.New(rows.Types()).ReadWire(rows.AppendWire(nil)))
		}
	})
}

func TestAFooterGetsNoMoreMemoryThanItsItemsNeed(t *testing.T) {
	footer := binary.AppendUvarint([]byte{0x29, 0xfc}, 1<<31-1) // the schema, as a list of so many structs
	data := append(binary.LittleEndian.AppendUint32(append([]byte("PAR1"), footer...), uint32(len(footer))), "PAR1"...)
	if _, err := openBytes(data); err == nil || !strings.Contains(err.Error(), "f.parquet: cannot read this as Parquet: its footer is damaged") {
		t.Errorf("got %v", err)
	}
}
