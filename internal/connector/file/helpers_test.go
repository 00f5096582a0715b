package file_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/diag"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// write saves content in a new folder.
func write(t testing.TB, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	check(os.WriteFile(path, []byte(content), 0o600))
	return path
}

func open(t testing.TB, in file.Input) *file.Source {
	t.Helper()
	source, err := file.OpenSource(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { check(source.Close()) })
	return source
}

func everything(source *file.Source) (request connector.Request) {
	for i := range source.Schema() {
		request.Columns = append(request.Columns, i)
	}
	return request
}

// drain reads to the end with two cursors that take turns, each decoding after the other has claimed.
func drain(source *file.Source, request connector.Request) (rows, rejected *batch.Batch, err error) {
	reader := must(source.Open(request))
	defer reader.Close()
	rows, rejected = batch.New(source.Schema().Pick(request.Columns).Types()), batch.New(connector.RejectSchema().Types())
	ready, spare := reader.NewCursor(), reader.NewCursor()
	for err = ready.Claim(context.Background()); err == nil; ready, spare = spare, ready {
		err = spare.Claim(context.Background())
		good, bad, failure := ready.Decode()
		if failure != nil {
			return rows, rejected, failure
		}
		if rows.Append(good); bad != nil {
			rejected.Append(bad)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return rows, rejected, err
}

func tryLoad(in file.Input) (batch.Schema, *batch.Batch, error) {
	source, err := file.OpenSource(context.Background(), in)
	if err != nil {
		return nil, nil, err
	}
	defer source.Close()
	rows, _, err := drain(source, everything(source))
	return source.Schema(), rows, err
}

func load(t testing.TB, in file.Input) (batch.Schema, *batch.Batch) {
	t.Helper()
	schema, rows, err := tryLoad(in)
	if err != nil {
		t.Fatal(err)
	}
	return schema, rows
}

func save(t testing.TB, out file.Output, rows *batch.Batch) connector.Sink {
	t.Helper()
	sink, err := file.CreateSink(out)
	if err == nil {
		err = errors.Join(sink.Write(rows), sink.Finish(), sink.Commit())
	}
	if err != nil {
		t.Fatal(err)
	}
	return sink
}

// show prints each row as a line of JSON values.
func show(rows *batch.Batch) string {
	var text []byte
	for row := range rows.Rows {
		for _, v := range rows.Columns {
			text = append(v.AppendJSON(text, row), ' ')
		}
		text[len(text)-1] = '\n'
	}
	return string(text)
}

func expect[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%v\nwant:\n%v", got, want)
	}
}

func expectMistake(t testing.TB, err error, want string) {
	t.Helper()
	if !diag.IsBadInput(err) || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want a user's mistake with %q", err, want)
	}
}
