package file_test

import (
	"strings"
	"testing"

	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/diag"
)

// FuzzAnyInput checks that whatever arrives is either read or refused as the user's mistake.
func FuzzAnyInput(f *testing.F) {
	for _, seed := range []string{
		clean, "sep=;\nTitle;\n\na;b\r\n\"1,5\";31.01.2024 10:00\r\n", "# x\n1\t2\t\n", "\xff\xfea\x00\n\x00",
		`[{"a":[1,{"b":null}],"c":"\u00e9"},{}]`, "{\n\"a\": 1}\n", gzipped(clean), readings(),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		source, err := file.OpenSource(t.Context(), file.Input{Path: "-", Stdin: strings.NewReader(content)})
		if err == nil {
			defer source.Close()
			request := everything(source)
			request.Rejects = true
			_, _, err = drain(source, request)
		}
		if err != nil && !diag.IsBadInput(err) {
			t.Fatal(err)
		}
	})
}
