package file_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/format"
)

func words(values ...any) (batch.Schema, *batch.Batch) {
	schema := batch.Schema{{Name: "word", Type: batch.String.Type()}}
	rows := batch.New(schema.Types())
	for _, value := range values {
		rows.AppendValues(value)
	}
	return schema, rows
}

func contents(path string) string { return string(must(os.ReadFile(path))) }

func TestTextFormats(t *testing.T) {
	schema := batch.Schema{{Name: "name", Type: batch.String.Type()}, {Name: "n", Type: batch.Float.Type()}}
	rows := batch.New(schema.Types())
	rows.AppendValues("東京", 1234.5)
	rows.AppendValues("a,\"b\"\x1b\n", nil)
	rows.AppendValues("", -1.0)
	rows.AppendValues(nil, 0.0)
	for name, want := range map[string]string{
		"csv":   "name,n\n東京,1234.5\n\"a,\"\"b\"\"\x1b\n\",\n\"\",-1.0\n,0.0\n",
		"tsv":   "name\tn\n東京\t1234.5\n\"a,\"\"b\"\"\x1b\n\"\t\n\"\"\t-1.0\n\t0.0\n",
		"jsonl": `{"name":"東京","n":1234.5}` + "\n" + `{"name":"a,\"b\"\u001b\n","n":null}` + "\n" + `{"name":"","n":-1.0}` + "\n" + `{"name":null,"n":0.0}` + "\n",
		"table": `name              n
───────────  ──────
東京         1234.5
a,"b"\x1b\n    NULL
               -1.0
NULL            0.0
`,
	} {
		var out strings.Builder
		save(t, file.Output{Path: "-", Stdout: &out, Schema: schema, Options: format.WriteOptions{Format: name}}, rows)
		expect(t, out.String(), want)
	}
}

func TestFormulas(t *testing.T) {
	schema, rows := words("=1+1", "@SUM(A1)", "-2+cmd|x", "\t=A1", "-5", "+1 (555) 0100", "@ann (away)", "a=f(x)")
	var escaped, kept strings.Builder
	sink := save(t, file.Output{Path: "-", Stdout: &escaped, Schema: schema}, rows)
	expect(t, escaped.String(), "word\n'=1+1\n'@SUM(A1)\n\"'-2+cmd|x\"\n\"'\t=A1\"\n-5\n+1 (555) 0100\n@ann (away)\na=f(x)\n")
	expect(t, strings.HasPrefix(sink.Warnings()[0], "put an apostrophe before 4 values"), true)

	sink = save(t, file.Output{Path: "-", Stdout: &kept, Schema: schema, Options: format.WriteOptions{Formulas: "keep"}}, rows)
	expect(t, kept.String(), strings.ReplaceAll(escaped.String(), "'", ""))
	expect(t, len(sink.Warnings()), 0)
}

func TestALiveTableShowsRowsAtOnce(t *testing.T) {
	schema, rows := words("first")
	var out strings.Builder
	sink := must(file.CreateSink(file.Output{Path: "-", Stdout: &out, Terminal: true, Live: true, Schema: schema}))
	check(sink.Write(rows))
	check(sink.Flush())
	expect(t, out.String(), "word\n─────\nfirst\n")
}

func TestTheOldFileStaysUntilCommit(t *testing.T) {
	path := write(t, "out.csv", "old")
	schema, rows := words("new")
	sink := must(file.CreateSink(file.Output{Path: path, Schema: schema}))
	check(sink.Write(rows))
	check(sink.Finish())
	sink.Abort()
	expect(t, contents(path), "old")
	expect(t, len(must(os.ReadDir(filepath.Dir(path)))), 1)

	schema, rows = words()
	save(t, file.Output{Path: path, Schema: schema}, rows)
	expect(t, contents(path), "word\n")

	_, err := file.CreateSink(file.Output{Path: filepath.Join(t.TempDir(), "no", "out.csv"), Schema: schema})
	expectMistake(t, err, "does not exist; create it first")
}

func TestALiveSinkKeepsWhatItWrote(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.csv")
	schema, rows := words("first")
	sink := must(file.CreateSink(file.Output{Path: path, Live: true, Schema: schema}))
	check(sink.Write(rows))
	check(sink.Flush())
	expect(t, contents(path), "word\nfirst\n")
	sink.Abort()

	_, rows = words("second")
	sink = must(file.CreateSink(file.Output{Path: path, Live: true, Schema: schema}))
	check(sink.Write(rows))
	sink.Abort()
	expect(t, contents(path), "word\nfirst\n")
	_, beside, _ := strings.Cut(sink.Warnings()[0], "beside it, in ")
	expect(t, contents(filepath.Join(filepath.Dir(path), beside)), "word\nsecond\n")
}

func drawValue(t *rapid.T, typ batch.Type) any {
	if rapid.IntRange(0, 5).Draw(t, "null") == 5 {
		return nil
	}
	const twoMillennia = 700_000 // days
	switch typ.Kind {
	case batch.Bool:
		return rapid.Bool().Draw(t, "bool")
	case batch.Int:
		return rapid.Int64().Draw(t, "int")
	case batch.Float:
		return rapid.Float64().Draw(t, "float")
	case batch.Decimal:
		return batch.Int128{Hi: rapid.Int64Range(-1e18, 1e18).Draw(t, "high"), Lo: rapid.Uint64().Draw(t, "low")}
	case batch.Time, batch.Interval:
		return rapid.Int64Range(-twoMillennia*batch.Day, twoMillennia*batch.Day).Draw(t, "micros")
	case batch.Date:
		return rapid.Int64Range(-twoMillennia, twoMillennia).Draw(t, "days") * batch.Day
	case batch.List, batch.Struct:
		types := typ.Fields.Types()
		for n := rapid.IntRange(0, 3).Draw(t, "length"); typ.Kind == batch.List && n > 0; n-- {
			types = append(types, *typ.Elem)
		}
		items := []any{}
		for _, item := range types {
			items = append(items, drawValue(t, item))
		}
		return items
	}
	return rapid.StringOf(rapid.RuneFrom([]rune("a1 ,;|\t\r\n\"\\=#é東\u00a0"))).Draw(t, "string")
}

func TestLinesOfCommasInAValueDoNotHideATSVsTabs(t *testing.T) {
	path, schema := filepath.Join(t.TempDir(), "out.tsv"), must(batch.ParseType("struct(z integer, s string, b boolean)")).Fields
	rows := batch.New(schema.Types())
	rows.AppendValues(0, ",\na,\n,a", false)
	save(t, file.Output{Path: path, Schema: schema}, rows)
	if _, back, err := tryLoad(file.Input{Path: path, Columns: schema}); err != nil || show(back) != show(rows) {
		t.Fatalf("it does not read back: %v", err)
	}
}

func TestRoundTrips(t *testing.T) {
	const flat = "z integer, s string, b boolean, f float, d decimal(38,3), t time, day date, raw bytes, span interval"
	const nested = flat + ", l list(list(float)), o struct(y list(struct(k string, v date)), x integer)"
	for name, columns := range map[string]string{"csv": flat, "tsv.gz": flat, "jsonl.zst": nested, "parquet": nested} {
		path, schema := filepath.Join(t.TempDir(), "out."+name), must(batch.ParseType("struct("+columns+")")).Fields
		rapid.Check(t, func(r *rapid.T) {
			rows := batch.New(schema.Types())
			for row := range rapid.IntRange(1, 10).Draw(r, "rows") {
				values := []any{row}
				for _, c := range schema[1:] {
					values = append(values, drawValue(r, c.Type))
				}
				rows.AppendValues(values...)
			}
			_ = os.Remove(path) // replacing a file would wait for the disk
			save(t, file.Output{Path: path, Schema: schema, Options: format.WriteOptions{Formulas: "keep"}}, rows)
			_, back, err := tryLoad(file.Input{Path: path, Columns: schema})
			if err != nil || show(back) != show(rows) {
				r.Fatalf("%s: %v\nwrote:\n%s", name, err, show(rows))
			}
		})
	}
}
