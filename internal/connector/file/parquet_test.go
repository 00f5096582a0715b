package file_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/metrics"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/shared"
)

func TestParquetFilesMatchTheirCSV(t *testing.T) {
	for _, name := range []string{"delta_binary_packed", "delta_byte_array", "delta_encoding_required_column"} {
		base := filepath.Join(shared.Path(t, "data/parquet"), name)
		schema, rows := load(t, file.Input{Path: base + ".parquet"})
		in := file.Input{Path: base + "_expect.csv"}
		in.Columns = open(t, in).Schema()
		for i := range in.Columns {
			in.Columns[i].Type = schema[i].Type
		}
		_, want := load(t, in)
		expect(t, show(rows), show(want))
	}
}

func TestParquetFilesFromOtherWriters(t *testing.T) {
	for name, want := range map[string]string{
		"alltypes_plain":     `4 true 0 0 0 0 0.0 0.0 "\\x30332f30312f3039" "\\x30" "2009-03-01T00:00:00Z"` + "\n",
		"datapage_v2.snappy": `"abc" 1 2.0 true [1,2,3]` + "\n" + `"abc" 2 3.0 true null` + "\n",
		"nan_in_stats":       "1.0\n\"NaN\"\n",
	} {
		_, rows := load(t, file.Input{Path: shared.Path(t, "data/parquet/"+name+".parquet")})
		expect(t, show(rows.Slice(0, strings.Count(want, "\n"))), want)
	}
}

type reading struct {
	Count  uint64           `parquet:"count"`
	Levels []int32          `parquet:"levels"`
	Labels map[string]int32 `parquet:"labels"`
	Price  int64            `parquet:"price,decimal(2:10)"`
	Nanos  int64            `parquet:"nanos,timestamp(nanosecond)"`
}

func readings() string {
	var out bytes.Buffer
	check(parquet.Write(&out, []reading{{1, []int32{1, 2}, map[string]int32{"a": 1}, -150, -1}, {Count: math.MaxUint64}}))
	return out.String()
}

func TestParquetTypes(t *testing.T) {
	in := file.Input{Path: write(t, "in.parquet", readings())}
	_, _, err := tryLoad(in)
	expectMistake(t, err, `in.parquet: row 2: column "count": 18446744073709551615 is too large for a 64-bit integer; declare the column as decimal(20,0)`)

	in.Columns = batch.Schema{{Name: "count", Type: batch.DecimalOf(0)}, {Name: "levels", Type: batch.ListOf(batch.Float.Type())}}
	schema, rows := load(t, in)
	expect(t, schema[2:].String(), "labels list(struct(key string, value integer)), price decimal(38,2), nanos time")
	want := `1 [1.0,2.0] [{"key":"a","value":1}] -1.50 "1969-12-31T23:59:59.999999Z"` + "\n" + `18446744073709551615 [] [] 0.00 "1970-01-01T00:00:00Z"` + "\n"
	expect(t, show(rows), want)

	in.Path, in.Stdin = "-", strings.NewReader(gzipped(readings()))
	_, rows = load(t, in)
	expect(t, show(rows), want)
}

func TestDamagedParquetIsAnError(t *testing.T) {
	good := readings()
	path := write(t, "in.parquet", good[:len(good)-1])
	_, _, err := tryLoad(file.Input{Path: path})
	expectMistake(t, err, "in.parquet: cannot read this as Parquet: it has no footer")

	for at := range len(good) {
		for _, damage := range []string{"\xff\xff\xff\xff\x07", string([]byte{good[at] ^ 2})} {
			damaged := []byte(good)
			copy(damaged[at:], damage)
			check(os.WriteFile(path, damaged, 0o600))
			if _, _, err := tryLoad(file.Input{Path: path}); err != nil && !diag.IsBadInput(err) {
				t.Errorf("damage at byte %d gives %v", at, err)
			}
		}
	}
}

// writtenByPeers returns files that all have the same rows, and those rows.
func writtenByPeers(t *testing.T, rows int) (paths []string, want string) {
	dir := t.TempDir()
	cmd := exec.Command(shared.Python(t), "testdata/write_parquet.py", dir, strconv.Itoa(rows))
	cmd.Stderr = os.Stderr
	want = string(must(cmd.Output()))
	paths = must(filepath.Glob(filepath.Join(dir, "*.parquet")))
	expect(t, len(paths), 72)
	return paths, want
}

func TestParquetInEveryEncodingAndCodec(t *testing.T) {
	shared.Long(t)
	paths, want := writtenByPeers(t, 3000)
	for _, path := range paths {
		if _, rows := load(t, file.Input{Path: path}); show(rows) != want {
			t.Errorf("%s reads as other rows", filepath.Base(path))
		}
	}
}

// Pages seldom have checksums, so a damaged length reaches the decoders.
func TestADamagedPageTakesLittleMemory(t *testing.T) {
	shared.Long(t)
	paths, _ := writtenByPeers(t, 12)
	for _, path := range paths {
		if name := filepath.Base(path); !strings.HasPrefix(name, "arrow-none") && !strings.Contains(name, "2.0-dictionary") {
			continue
		}
		good := must(os.ReadFile(path))
		footer := len(good) - 8 - int(binary.LittleEndian.Uint32(good[len(good)-8:]))
		for at := 4; at < footer; at++ {
			damaged := bytes.Clone(good)
			copy(damaged[at:], "\xfe\xff\xff\xff\x07") // as a run or a count, a thousand million
			check(os.WriteFile(path, damaged, 0o600))
			before := allocated()
			if _, _, err := tryLoad(file.Input{Path: path}); err != nil && !diag.IsBadInput(err) {
				t.Errorf("%s: damage at byte %d gives %v", path, at, err)
			}
			if used := allocated() - before; used > 64<<20 {
				t.Fatalf("%s: damage at byte %d takes %d MiB", path, at, used>>20)
			}
		}
	}
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
