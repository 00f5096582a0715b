package unit

import (
	"fmt"
	"testing"

	"github.com/weir/weir/internal/diag"
)

func TestQuantitiesReadAndPrint(t *testing.T) {
	for _, c := range []struct {
		into       interface{ ParseScalar(string, diag.Pos) error }
		text, want string
	}{
		{new(Duration), "1h30m", "90m"},
		{new(Duration), "-1.5 seconds", "-1500ms"},
		{new(Duration), "48h", "2d"},
		{new(Duration), "0.3µs", "300ns"},
		{new(Duration), "10", "10 needs a unit, as in 10s"},
		{new(Duration), "", `"" is not a number with a unit, such as 10s`},
		{new(Duration), "5mins", `no unit "mins" in "5mins"; did you mean "min"?`},
		{new(Duration), "40000d", `"40000d" is longer than 100 years`},
		{new(Rate), "20_000/s", "20,000/s"},
		{new(Rate), "90/min", "1.5/s"},
		{new(Rate), "-1/s", `"-1/s" cannot be negative`},
		{new(Size), "8GiB", "8.59 GB"},
		{new(Size), "999.9kB", "1 MB"},
		{new(Size), "1e308GB", `"1e308GB" is too large`},
		{new(Bandwidth), "100Mbit/s", "12.5 MB/s"},
		{new(Bandwidth), "5Mb/s", `no unit "Mb/s" in "5Mb/s"; did you mean "Mbit/s"?`},
		{new(Size), "512Mi", `no unit "Mi" in "512Mi"; did you mean "MiB"?`},
		{new(Size), "2G", `no unit "G" in "2G"; did you mean "GB"?`},
		{new(Distance), "1.5km", "1500 m"},
		{new(Distance), "0.02", "0.02 needs a unit, as in 0.02m"},
	} {
		err := c.into.ParseScalar(c.text, diag.Pos{})
		got := fmt.Sprint(c.into)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%q gives %s, want %s", c.text, got, c.want)
		}
	}
}

func TestPrinting(t *testing.T) {
	for _, c := range [][2]string{
		{Number(0), "0"}, {Number(0.0012345), "0.00123"}, {Number(99.96), "100"}, {Number(1234.5), "1,235"}, {Number(2e20), "2e+20"},
		{Count(-123456), "-123,456"}, {Plural(1, "row"), "1 row"}, {Plural(2000, "row"), "2,000 rows"},
		{Seconds(0), "0 s"}, {Seconds(0.00025), "250 µs"}, {Seconds(90), "1.5 min"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}
