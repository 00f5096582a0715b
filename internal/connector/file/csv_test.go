package file_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/format"
)

const clean = "id,city,price,day\n1,Zürich,1234.5,2024-01-31\n2,Oslo,,2024-02-01\n"

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(w.Write([]byte(text)))
	check(w.Close())
	return out.String()
}

func TestOrdinaryFilesReadLikeACleanOne(t *testing.T) {
	header, body, _ := strings.Cut(clean, "\n")
	for name, content := range map[string]string{
		"clean":               clean,
		"byte order mark":     "\ufeff" + clean,
		"CRLF":                strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                  strings.ReplaceAll(clean, "\n", "\r"),
		"no final newline":    strings.TrimSpace(clean),
		"UTF-16":              must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"UTF-16 without mark": must(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().String(clean)),
		"Windows-1252":        must(charmap.Windows1252.NewEncoder().String(clean)),
		"gzip in two members": gzipped(header+"\n") + gzipped(body),
		"tabs":                strings.ReplaceAll(clean, ",", "\t"),
		"pipes":               strings.ReplaceAll(clean, ",", "|"),
		"German":              "id;city;price;day\n1;Zürich;1.234,5;31.01.2024\n2;Oslo;;01.02.2024\n",
		"American":            "id,city,price,day\n1,Zürich,\"1,234.50\",1/31/2024\n2,Oslo,N/A,2/1/2024\n",
		"sep line":            "sep=:\n" + strings.ReplaceAll(clean, ",", ":"),
		"quoted":              `"id","city","price","day"` + "\r\n" + `"1","Zürich","1234.5","2024-01-31"` + "\r\n" + `"2","Oslo","","2024-02-01"`,
		"spaces":              " id , city , price , day \n 1 , \"Zürich\" , 1234.5 , 2024-01-31\n2,  Oslo , ,2024-02-01 \n",
		"blank rows":          "\n\n" + strings.ReplaceAll(clean, "\n", "\n\n,,,\n , \n"),
		"title":               "Prices, by city\nExported 2024-03-01\n\n" + clean,
		"title of 4 fields":   "Prices by city, day, and id, 2024\n" + clean,
		"padded title":        "Prices,,,\nExported:,2024-03-01,,\n,,,\n" + clean,
		"comments":            "# one, two, three, four\n# five\n" + clean,
		"repeated header":     strings.Replace(clean, "\n2", "\n\ufeff"+header+"\n2", 1),
		"trailing delimiters": strings.ReplaceAll(clean, "\n", ",\n"),
		"trailing in rows":    header + "\n" + strings.ReplaceAll(body, "\n", ",\n"),
		"trailing in header":  header + ",\n" + body,
	} {
		t.Run(name, func(t *testing.T) {
			schema, rows := load(t, file.Input{Path: write(t, "in.csv", content)})
			expect(t, schema.String(), "id integer, city string, price float, day date")
			expect(t, show(rows), "1 \"Zürich\" 1234.5 \"2024-01-31\"\n2 \"Oslo\" null \"2024-02-01\"\n")
		})
	}
}

func TestLayouts(t *testing.T) {
	for _, c := range []struct{ content, schema, rows string }{
		{"a,b\n\"x\ny\",\"say \"\"hi\"\"\"\n5\" nail,\"\"\nz,\n", "a string, b string", `"x\ny" "say \"hi\""` + "\n" + `"5\" nail" ""` + "\n\"z\" null\n"},
		{"a,b\r\n\"x\r\ny\",1\r\n", "a string, b integer", `"x\ny" 1` + "\n"},
		{",a,a,a_2\n0,1,2,3\n", "column1 integer, a integer, a_3 integer, a_2 integer", "0 1 2 3\n"},
		{"1,x\n2,y\n", "column1 integer, column2 string", "1 \"x\"\n2 \"y\"\n"},
		{"land,2019,2020\nNO,5,6\n", "land string, 2019 integer, 2020 integer", "\"NO\" 5 6\n"},
		{"price\n1,5\n2\n2,25\n", "price float", "1.5\n2.0\n2.25\n"},
		{"#,name\n1,x\n", "# integer, name string", "1 \"x\"\n"},
		{"PAR1,PAR2\n1,2\n", "PAR1 integer, PAR2 integer", "1 2\n"},
		{"land,n\nNA,NA\nNO,1\n", "land string, n integer", "\"NA\" null\n\"NO\" 1\n"},
		{"a;b\n1,234;2,5\n", "a float, b float", "1.234 2.5\n"},
		{"a,b\n1,\n", "a integer, b string", "1 null\n"},
		{"1,,\n2,3,4\n5,6,7\n", "column1 integer, column2 integer, column3 integer", "1 null null\n2 3 4\n5 6 7\n"},
		{"tags\na|b\nc|d\n", "tags string", "\"a|b\"\n\"c|d\"\n"},
		{"k,v\n\na,NA\nb,1\n", "k string, v integer", "\"a\" null\n\"b\" 1\n"},
		{"ids,x\n\"1,2\",0.5\n", "ids string, x float", "\"1,2\" 0.5\n"},
		{"# x,y\n1,2\n", "# x integer, y integer", "1 2\n"},
		{"Sales by day, March\nday,n\nMon,1\n", "day string, n integer", "\"Mon\" 1\n"},
		{"first name, age\nAnn,NA\nBo,3\n", "first name string, age integer", "\"Ann\" null\n\"Bo\" 3\n"},
		{"a,b\n", "a null, b null", ""},
	} {
		schema, rows := load(t, file.Input{Path: write(t, "in.csv", c.content)})
		expect(t, schema.String(), c.schema)
		expect(t, show(rows), c.rows)
	}
}

func TestOptionsAndDeclaredTypes(t *testing.T) {
	schema, rows := load(t, file.Input{
		Path:    write(t, "in.csv", "x y z w\nZip Price Day N\n501 1,250 01/02/2024 007\n"),
		Options: format.ReadOptions{Delimiter: " ", Decimal: "comma", Dates: "month-first", Header: new(2)},
		Columns: batch.Schema{{Name: "zip", Type: batch.String.Type()}, {Name: "price", Type: batch.DecimalOf(2)}, {Name: "n", Type: batch.Int.Type()}},
	})
	expect(t, schema.String(), "Zip string, Price decimal(38,2), Day date, N integer")
	expect(t, show(rows), "\"501\" 1.25 \"2024-01-02\" 7\n")
}

func TestMistakes(t *testing.T) {
	for content, want := range map[string]string{
		"":                              "in.csv: the input is empty",
		" \n\n":                         "in.csv: the input is empty",
		"PK\x03\x04\x14\x00\x00\x00":    "in.csv: this is a zip archive or a spreadsheet",
		"a,b\n1,2\n3\n4,5\n":            `in.csv:3: the row "3" has 1 field, not 2`,
		"a,b\n1,2\n3,4,5\n6,7\n":        `in.csv:3: the row "3,4,5" has 3 fields, not 2`,
		"a,b,c\n1,2\n3,4\n":             `in.csv:2: the row "1,2" has 2 fields, not 3`,
		"a,b\n1,2,3\n4,5,6\n":           `in.csv:2: the row "1,2,3" has 3 fields, not 2`,
		"name\nLee, Ann\nOde, Bo\n":     `in.csv:2: the row "Lee, Ann" has 2 fields, not 1`,
		"a,b\nx,y,z\nu,v,w\n":           `in.csv:2: the row "x,y,z" has 3 fields, not 2`,
		"a,b\n1,\"x\ny\"\n2,\"z\n3,w\n": "in.csv:4: in `2,\"z`, a quote is not closed",
		"a,b\n1,é\n2,\xff\n":            `in.csv:3: column "b": "\xff" is not valid UTF-8`,
		"n\n1\n2\nthree\n":              "in.csv:4: column \"n\": \"three\" is not an integer; correct it, or declare the type (`columns: {n: string}` on the source, or --columns n=string)",
		"d,n\n01/02/2024,1\n":           "in.csv:2: column \"d\": \"01/02/2024\" is ambiguous, as the day or the month may come first; set dates to day-first or month-first (`dates:` on the source, or --dates)",
		"d,n\nx,\"1,234\"\n":            `in.csv:2: column "n": "1,234" is ambiguous`,
		"d;n\nx;1.234\n":                `in.csv:2: column "n": "1.234" is ambiguous`,
		gzipped(clean)[:60]:             "in.csv: the gzip data is truncated",
		strings.Repeat("c,", 20001):     "in.csv:1: there are more columns than the limit of 20000",
	} {
		_, _, err := tryLoad(file.Input{Path: write(t, "in.csv", content)})
		expectMistake(t, err, want)
	}
	_, _, err := tryLoad(file.Input{Path: write(t, "in.csv", clean), Columns: batch.Schema{{Name: "prise", Type: batch.Float.Type()}}})
	expectMistake(t, err, `no column "prise" to declare a type for; did you mean "price"?`)
	source, err := file.OpenSource(t.Context(), file.Input{Path: write(t, "in.csv", "at,n\n2024-01-31,1\nsoon,2\nlater,3\n")})
	if err != nil {
		t.Fatal(err)
	}
	defer source.Close()
	expectMistake(t, source.WhyNotTime(0), `in.csv:3: cannot read the event time: column "at": "soon" is not a time`)
}

// longFile has 100,000 rows of two lines each, so that row n starts on line 2n+2.
func longFile(changed map[int]string) string {
	var text strings.Builder
	text.WriteString("n,x,note\n")
	for n := range 100_000 {
		if row, ok := changed[n]; ok {
			text.WriteString(row + "\n\n")
		} else {
			fmt.Fprintf(&text, "%d,%d.5,\"two,\n\"\"lines\"\"\"\n", n, n)
		}
	}
	return text.String()
}

func TestBadRowsFarIntoAFile(t *testing.T) {
	content := longFile(map[int]string{
		40_000: "9223372036854775808,1,a", 40_001: "007,1,a", 40_002: "1.5,1,a", 40_003: "1,123456789012345678901,a",
		50_000: `1,1,"open`, 60_000: `1,1,5" nail`, 70_000: "1,1", 80_000: ",1,a",
	})
	for name, content := range map[string]string{"in.csv": content, "in.csv.gz": gzipped(content)} {
		source := open(t, file.Input{Path: write(t, name, content), Show: func(string) string { return "in" }})
		_, _, err := drain(source, everything(source))
		expectMistake(t, err, `in:80002: column "n": "9223372036854775808" is too large for a 64-bit integer`)

		rows, rejected, err := drain(source, connector.Request{Columns: []int{0}, Required: []int{0}, Rejects: true})
		expect(t, err, nil)
		expect(t, rows.Rows, 100_000-7)
		expect(t, fmt.Sprint(rejected.Columns[1].Ints), "[80002 80004 80006 80008 100002 140002 160002]")
		expect(t, show(rejected.Slice(6, 7)), `"in" 160002 "column \"n\": the value is missing, and every row needs one" ",1,a"`+"\n")
	}
}

func TestAQuoteThatNeverCloses(t *testing.T) {
	source := open(t, file.Input{Path: write(t, "in.csv", "a,b\n1,2\n3,\"4\n"+strings.Repeat("5,6\n", 300_000))})
	rows, rejected, err := drain(source, connector.Request{Rejects: true})
	expect(t, err, nil)
	expect(t, rows.Rows, 300_001)
	expect(t, show(rejected.Pick([]int{1, 3})), `3 "3,\"4"`+"\n")
}

func TestAmbiguityMattersOnlyInARequestedColumn(t *testing.T) {
	source := open(t, file.Input{Path: write(t, "in.csv", "d,n\n01/02/2024,1\n")})
	rows, _, err := drain(source, connector.Request{Columns: []int{1}, Rejects: true})
	expect(t, err, nil)
	expect(t, show(rows), "1\n")
	_, _, err = drain(source, connector.Request{Columns: []int{0}, Rejects: true})
	expectMistake(t, err, "is ambiguous")
}

func TestALateDateSettlesTheOrder(t *testing.T) {
	content := "d,n\n" + strings.Repeat("01/02/2024,1\n", 200_000) + "13/02/2024,1\n"
	_, rows := load(t, file.Input{Path: write(t, "in.csv.gz", gzipped(content))})
	expect(t, show(rows.Slice(0, 1)), "\"2024-02-01\" 1\n")
}

func TestTypesComeFromFurtherInToo(t *testing.T) {
	schema, _ := load(t, file.Input{Path: write(t, "in.csv", "n,late\n"+strings.Repeat("1,\n", 500_000)+"1.5,7\n")})
	expect(t, schema.String(), "n float, late integer")
}

func TestSample(t *testing.T) {
	source := open(t, file.Input{Path: write(t, "in.csv", longFile(map[int]string{0: "1,1"}))})
	sample := must(source.Sample([]int{1, 0}, 10_000))
	expect(t, show(sample.Batches[0].Slice(0, 1)), "1.5 1\n")
	rows := 0
	for _, b := range sample.Batches {
		rows += b.Rows
	}
	if total := float64(rows) / sample.Share; rows < 10_000 || rows > 20_000 || total < 90_000 || total > 115_000 {
		t.Errorf("%d rows are said to be %v of 100,000", rows, sample.Share)
	}
	expect(t, must(source.Sample(nil, 99_999)).Share, 1)
}
