package quality

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/document"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func opener(t testing.TB, in file.Input) Opener {
	return Opener{Name: in.Path, Open: func(use func(connector.Source) error) error {
		source, err := file.OpenSource(t.Context(), in)
		if err != nil {
			return err
		}
		defer source.Close()
		return use(source)
	}}
}

// piped is text that can be read once only, and whose types are inferred from its start alone.
func piped(t testing.TB, text string) Opener {
	return opener(t, file.Input{Path: "-", Stdin: strings.NewReader(text)})
}

// lines returns a header, unless it is empty, and n rows.
func lines(header string, n int, row func(i int) any) string {
	var text strings.Builder
	if header != "" {
		fmt.Fprintln(&text, header)
	}
	for i := range n {
		fmt.Fprintln(&text, row(i))
	}
	return text.String()
}

func parseSchema(text string) (*Schema, error) {
	root, err := document.Parse("s.yaml", []byte(text))
	if err != nil {
		return nil, err
	}
	return DecodeSchema(root)
}

// codes lists a report's reasons as COLUMN:TYPE.
func codes(r *Report) string {
	var all []string
	for column, a := range r.Anomalies.Each {
		for _, reason := range a.Reasons {
			all = append(all, column+":"+reason.Type)
		}
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func mentions(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.2000s", part, text)
		}
	}
}

func descriptions(r *Report) (text string) {
	for _, a := range r.Anomalies.Each {
		text += a.ShortDescription + ": " + a.Description + "\n"
	}
	return text
}
