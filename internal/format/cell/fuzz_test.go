package cell

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/format"
)

// FuzzColumn reads values, which | separates, as the type that they suggest and as every other.
func FuzzColumn(f *testing.F) {
	for _, seed := range []string{
		"1|-2|+3| 4 |NA|007|-9223372036854775808|12345678901234567890123", "2.5|1e3|.5|NaN|-inf|0.1234567890123456789",
		"1,234|1.234,5|1 234,5|1'234.5|\u22127|(3.50)|2.25-", "TRUE|n|\\x00ff|-26:03:04.5",
		"2024-02-29|2024-01-31T15:04:05.123456Z|2024-01-31 15:04:05|2024-01-31T16:04:00+01:00",
		"01/02/2024|31.01.24 15:04|Wed, 31 Jan 2024 15:04:00 GMT|Jan 31, 2024 3:04 PM|20240131T150400Z",
	} {
		f.Add(seed, uint8(0))
	}
	f.Fuzz(func(t *testing.T, column string, mark uint8) {
		values := strings.Split(column, "|")
		var survey Survey
		for _, value := range values {
			survey.Add([]byte(value))
		}
		p := survey.Parser(format.ReadOptions{}, []Mark{LikelyPoint, EitherMark, Point, Comma}[mark%4])
		inferred := format.Concrete(survey.Type(p.Mark))
		p.Declared = mark&4 != 0
		for _, typ := range []batch.Type{
			inferred, batch.Int.Type(), batch.Float.Type(), batch.DecimalOf(3), batch.Time.Type(), batch.Date.Type(), batch.Interval.Type(), batch.Bytes.Type(),
		} {
			checkColumn(t, p, typ, values)
		}
		for _, value := range values {
			checkAgainstTheLibrary(t, value)
		}
	})
}

// checkColumn checks that the short cuts agree with Parse, and that what is printed reads back.
func checkColumn(t *testing.T, p Parser, typ batch.Type, values []string) {
	fast, slow, again := batch.NewVector(typ), batch.NewVector(typ), batch.NewVector(typ)
	for _, v := range []*batch.Vector{fast, slow, again} {
		v.Reset(len(values))
	}
	data, spans := layOut(values)
	rest := p.ParsePlain(fast, data, spans, nil)
	var printer Printer
	for row, value := range values {
		err := p.Parse(slow, row, []byte(value))
		want := string(slow.AppendText(nil, row))
		if got := fast.AppendText(nil, row); !slices.Contains(rest, int32(row)) && (err != nil || string(got) != want) {
			t.Fatalf("%q as %v: the short cut gives %s, and Parse %s, %v", value, typ, got, want, err)
		}
		if err != nil || slow.IsNull(row) {
			continue
		}
		printed := printer.Append(nil, slow, row)
		if typ.Temporal() && len(printed) > 4 && printed[4] != '-' || typ.Temporal() && printed[0] == '-' {
			continue // a zone has taken it out of the years 0 to 9999
		}
		err = (&Parser{Mark: Point, Declared: true}).Parse(again, row, printed)
		if got := again.AppendText(nil, row); err != nil || string(printed) != want || string(got) != want {
			t.Fatalf("%q as %v is %s, prints as %s, and reads back as %s, %v", value, typ, want, printed, got, err)
		}
	}
}

func checkAgainstTheLibrary(t *testing.T, value string) {
	p, text := Parser{Mark: Point, Declared: true}, []byte(value)
	if want, err := strconv.ParseInt(value, 10, 64); err == nil {
		if got, err := p.parseInt(text); err != nil || got != want {
			t.Fatalf("the integer %s is read as %d, %v", value, got, err)
		}
	}
	if want, err := strconv.ParseFloat(value, 64); err == nil && !strings.ContainsAny(value, "xX_") {
		if got, err := p.parseFloat(text); err == nil && got != want && !math.IsNaN(want) {
			t.Fatalf("the float %s is read as %v", value, got)
		}
	}
	if want, err := time.Parse(time.RFC3339Nano, value); err == nil {
		if got, err := p.parseTime(text, batch.Time); err == nil && got != want.UnixMicro() {
			t.Fatalf("the time %s is read as %v", value, time.UnixMicro(got).UTC())
		}
	}
}
