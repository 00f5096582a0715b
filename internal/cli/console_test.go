package cli

import (
	"io"
	"strings"
	"testing"
)

func TestAWarningTakesThePlaceOfTheProgressLine(t *testing.T) {
	var stderr strings.Builder
	c := newConsole(nil, io.Discard, &stderr)
	c.progress("50%")
	c.warn("a\u202eb", "c")
	if got, want := stderr.String(), "50%\r\x1b[Kwarning: a\\u202eb\nwarning: c\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
