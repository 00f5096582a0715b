package jsonl

import (
	"bytes"
	"encoding/json"
	"io"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/format/text"
)

// readOne reads a record as the columns i, f, s and l, and returns it as JSON, or nothing if it is bad.
func readOne(t *testing.T, record string) []byte {
	content := `{"i":1}` + "\n" + record + "\n"
	in, err := text.Open(t.Context(), text.Input{File: io.NewSectionReader(strings.NewReader(content), 0, int64(len(content)))}, "utf-8", nil)
	if err != nil {
		t.Fatal(err)
	}
	f, err := Open(in, format.ReadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	row, _ := batch.ParseType("struct(i integer, f float, s string, l list(float))")
	var request format.Request
	for _, c := range row.Fields {
		request.Columns = append(request.Columns, format.Column{Column: c, Wanted: true, Declared: true})
	}
	reader, _ := f.Read(t.Context(), request)
	cursor := reader.NewCursor()
	if err := cursor.Claim(t.Context()); err != nil {
		t.Fatal(err)
	}
	rows, _ := cursor.Decode()
	if rows.Rows < 2 {
		return nil
	}
	return batch.AppendJSONObject(nil, row.Fields, rows.Columns, 1)
}

// FuzzRecord checks that the short cut for flat records, the general parser and encoding/json agree.
func FuzzRecord(f *testing.F) {
	for _, seed := range []string{
		`{"i":-12,"f":1.25,"s":"é"}`, `{"i": null, "s": ""}`, `{"s":"\u00e9\n","i":1e3}`, `{"f":-0.0,"l":[1,null]}`, `{"i":1,"i":2}`, `{"i":1,}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, record string) {
		if strings.ContainsAny(record, "\r\n") || !strings.HasPrefix(record, "{") || len(record) > 1000 {
			t.Skip()
		}
		got := readOne(t, record)
		if general := readOne(t, "{\t"+record[1:]); !bytes.Equal(got, general) {
			t.Fatalf("the short cut gives %s, and the general parser %s", got, general)
		}
		var ours, theirs struct {
			I *int64
			F *float64
			S *string
			L []*float64
		}
		if got == nil || !utf8.ValidString(record) || strings.Contains(strings.ToLower(record), `\ud`) || strings.ContainsAny(record, "IFSL") || json.Unmarshal([]byte(record), &theirs) != nil {
			return // encoding/json replaces what is not Unicode, and ignores the case of keys
		}
		if err := json.Unmarshal(got, &ours); err != nil || !reflect.DeepEqual(ours, theirs) {
			t.Fatalf("got %s, %v", got, err)
		}
	})
}
