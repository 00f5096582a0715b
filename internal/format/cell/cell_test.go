package cell

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/format"
)

// readColumn infers a type for the values, and prints it and them.
func readColumn(values []string) string {
	var survey Survey
	for _, value := range values {
		survey.Add([]byte(value))
	}
	parser := survey.Parser(format.ReadOptions{}, LikelyPoint)
	v := batch.NewVector(format.Concrete(survey.Type(parser.Mark)))
	v.Reset(len(values))
	shown := make([]string, len(values))
	for row, value := range values {
		if err := parser.Parse(v, row, []byte(value)); err != nil {
			shown[row], _, _ = strings.Cut(err.Error(), ", ")
		} else {
			shown[row] = string(v.AppendText(nil, row))
		}
	}
	return v.Type.String() + ": " + strings.Join(shown, "|")
}

func TestColumns(t *testing.T) {
	for values, want := range map[string]string{
		"1|-2|+3| 4 |NA|":                  "integer: 1|-2|3|4||",
		"1|2.5|1e3|.5|NaN|-inf":            "float: 1.0|2.5|1000.0|0.5|NaN|-Infinity",
		"TRUE|false|null":                  "boolean: true|false|",
		"NA|NA":                            "string: NA|NA",
		"1|2|oops":                         `integer: 1|2|"oops" is not an integer`,
		"1|2|oops|again":                   "string: 1|2|oops|again",
		"02134|90210":                      "string: 02134|90210",
		"+15551234567|+442071234567":       "string: +15551234567|+442071234567",
		"1|12345678901234567890123":        "decimal(38,0): 1|12345678901234567890123",
		"1.5|12345678901234567890123":      "string: 1.5|12345678901234567890123",
		"-9223372036854775808":             "integer: -9223372036854775808",
		"1,234|1,234,567":                  "integer: 1234|1234567",
		"1,234|2.5":                        "float: 1234.0|2.5",
		"1,234|2,5":                        "float: 1.234|2.5",
		"1.234|1.234,5":                    "float: 1234.0|1234.5",
		"1 234,5|1\u00a0000":               "float: 1234.5|1000.0",
		"1'234.5|\u22127":                  "float: 1234.5|-7.0",
		"(3.50)|2.25-|1":                   "float: -3.5|-2.25|1.0",
		"1-|2-|3":                          "string: 1-|2-|3",
		"1,234|5":                          `float: "1,234" is ambiguous|5.0`,
		"1.5|2.5|3,5":                      `float: 1.5|2.5|"3,5" is not a number`,
		"192.168.100.200":                  "string: 192.168.100.200",
		"1.2.10|1.3.11":                    "string: 1.2.10|1.3.11",
		"01/02/2024|13/02/2024":            "date: 2024-02-01|2024-02-13",
		"01/02/2024|02/13/2024":            "date: 2024-01-02|2024-02-13",
		"01/02/2024|03/03/2024":            `date: "01/02/2024" is ambiguous|2024-03-03`,
		"01.02.2024":                       "date: 2024-02-01",
		"2024-02-28|2024-02-29|2023-02-29": `date: 2024-02-28|2024-02-29|"2023-02-29" is not a date`,
		"2024-01-31|2024-01-31 10:00":      "time: 2024-01-31T00:00:00Z|2024-01-31T10:00:00Z",
	} {
		if got := readColumn(strings.Split(values, "|")); got != want {
			t.Errorf("%s\n got %s\nwant %s", values, got, want)
		}
	}
}

func TestTimeSpellings(t *testing.T) {
	for _, text := range []string{
		"2024-01-31T15:04:00", "2024-01-31 15:04", "2024-01-31t15:04:00z", "2024-01-31T15:04:00.000000999Z",
		"2024-01-31T16:04:00+01:00", "2024-01-31 10:04:00-05", "2024-01-31 20:34:00 +0530", "2024-01-31 15:04:00 UTC",
		"2024-01-31 16:04:00 +0100 CET", "2024/01/31 15:04:00,0", "31.01.2024 15:04", "1/31/2024 3:04 PM", "1/31/24 3:04\u202fpm",
		"31 Jan 2024 15:04", "31-JAN-24 15:04", "Jan 31, 2024 3:04:00 PM", "January 31, 2024, 3:04 PM",
		"Wed, 31 Jan 2024 15:04:00 GMT", "31/Jan/2024:15:04:00 +0000", "20240131T150400Z",
	} {
		if got := readColumn([]string{text}); got != "time: 2024-01-31T15:04:00Z" {
			t.Errorf("%s is %s", text, got)
		}
	}
	for _, text := range []string{"2024-01-31 15:04 CST", "2024-13-01", "2024-01-31T25:00", "1/31/2024 13:00 PM", "12:30:45", "2024-01", "May 2024"} {
		if got := readColumn([]string{text}); got != "string: "+text {
			t.Errorf("%s is %s", text, got)
		}
	}
}

func layOut(values []string) (data []byte, spans []Span) {
	for _, value := range values {
		spans = append(spans, Span{Start: uint32(len(data)), End: uint32(len(data) + len(value))})
		data = append(data, value...) // with nothing between them, reading too far shows
	}
	return slices.Grow(data, Slack), spans
}

// agree checks that each value which plain takes is what Parse makes of it.
func agree(t *rapid.T, p Parser, kind batch.Kind, values []string, plain func(*batch.Vector, []byte, []Span) []int32) {
	fast, slow := batch.NewVector(kind.Type()), batch.NewVector(kind.Type())
	fast.Reset(len(values))
	slow.Reset(len(values))
	data, spans := layOut(values)
	rest := plain(fast, data, spans)
	for row, value := range values {
		err := p.Parse(slow, row, []byte(value))
		if got, want := fast.AppendText(nil, row), slow.AppendText(nil, row); !slices.Contains(rest, int32(row)) && (err != nil || string(got) != string(want)) {
			t.Fatalf("%q as a %v: the short cut gives %s, and Parse %s, %v", value, kind, got, want, err)
		}
	}
}

func TestShortCutsAgreeWithParse(t *testing.T) {
	numbers := rapid.OneOf(rapid.StringMatching(`-?[0-9]{0,10}([.,][0-9]{0,10})?`), rapid.StringMatching(`-?[1-9][0-9]{0,19}`), rapid.StringMatching(`[-+0-9.,e:/ ]{0,6}`))
	times := rapid.StringMatching(`(1969|2024)-(02|12|13)-(01|29|30)([T x](00|23|24)[:;](00|59|60)(:[0-6][0-9](\.[0-9]{0,8})?)?[Z:]?)?`)
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.OneOf(numbers, times), 200, 200).Draw(t, "values")
		for _, mark := range []Mark{LikelyPoint, EitherMark, Point, Comma} {
			p := Parser{Mark: mark}
			for _, kind := range []batch.Kind{batch.Int, batch.Float, batch.Time, batch.Date} {
				agree(t, p, kind, values, func(v *batch.Vector, data []byte, spans []Span) []int32 { return p.ParsePlain(v, data, spans, nil) })
			}
		}
		agree(t, Parser{}, batch.Int, values, func(v *batch.Vector, data []byte, spans []Span) []int32 {
			return portableInts(v.Ints, data[:len(data)+Slack], spans, nil)
		})
		agree(t, Parser{}, batch.Float, values, func(v *batch.Vector, data []byte, spans []Span) []int32 {
			return portableFloats(v.Floats, data[:len(data)+Slack], spans, nil, '.')
		})
	})
}

func TestShortCutsTakePlainValues(t *testing.T) {
	for kind, values := range map[batch.Kind][]string{
		batch.Int:   {"0", "-7", "355658000", "1234567890123456"},
		batch.Float: {"18", "0.5", "-111.922780", "0.1234567890123456789"},
		batch.Time:  {"2018-06-01T00:00:00.633", "2018-06-01 00:00:59", "1969-12-31T23:59:59.999999Z"},
		batch.Date:  {"2024-02-29"},
	} {
		v := batch.NewVector(kind.Type())
		v.Reset(len(values))
		data, spans := layOut(values)
		if rest := new(Parser).ParsePlain(v, data, spans, nil); len(rest) > 0 {
			t.Errorf("rows %v of %q were left to Parse", rest, values)
		}
	}
}

func TestPrinterAgreesWithAppendText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := batch.New([]batch.Type{batch.Float.Type(), batch.Time.Type()})
		for range 100 {
			digits := strconv.Itoa(rapid.IntRange(-1e9, 1e9).Draw(t, "digits")) + "e" + strconv.Itoa(rapid.IntRange(-12, 3).Draw(t, "exponent"))
			x, _ := strconv.ParseFloat(digits, 64)
			micros := rapid.Int64Range(-batch.Day, 1e16).Draw(t, "micros")
			b.AppendValues(x, micros)
			b.AppendValues(math.Nextafter(x, 0), micros/batch.Second*batch.Second)
		}
		for _, v := range b.Columns {
			var p Printer
			for row := range b.Rows {
				if got, want := string(p.Append(nil, v, row)), string(v.AppendText(nil, row)); got != want {
					t.Fatalf("printed %s, not %s", got, want)
				}
			}
		}
	})
}
