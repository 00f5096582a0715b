package file_test

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/shared"
)

func folder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		check(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func TestGlobs(t *testing.T) {
	dir := folder(t, map[string]string{
		"a.csv": "id,x\n1,2\n", "b.csv": gzipped("X;ID\n2,5;2\n"), "c.csv": "id,x\n", ".hidden.csv": "no",
		"[a].csv": "id\n9\n", "1.txt": "id,x\n1,2\n", "2.txt": "id,y\n1,2\n", "1.jsonl": `{"a":1}`, "2.jsonl": `{"b":2}`,
	})
	for pattern, want := range map[string]string{"?.csv": "1 2.0\n2 2.5\n", "[a].csv": "9\n", "*.jsonl": "1 null\nnull 2\n"} {
		_, rows := load(t, file.Input{Path: filepath.Join(dir, pattern)})
		expect(t, show(rows), want)
	}
	_, _, err := tryLoad(file.Input{Path: filepath.Join(dir, "*.txt")})
	expectMistake(t, err, `2.txt: column "x" of the first file is missing`)
}

func TestMissingFiles(t *testing.T) {
	dir := folder(t, map[string]string{"ships.csv": clean})
	for name, want := range map[string]string{
		"shops.csv":   `shops.csv: no such file; did you mean "ships.csv"?`,
		"*.parquet":   "*.parquet: no file matches",
		"no/such.csv": "its folder does not exist",
	} {
		_, _, err := tryLoad(file.Input{Path: filepath.Join(dir, name)})
		expectMistake(t, err, want)
		expect(t, errors.Is(err, fs.ErrNotExist), true)
	}
	_, _, err := tryLoad(file.Input{Path: dir})
	expectMistake(t, err, "this is a folder")
}

func TestSecretsInPathsStayHidden(t *testing.T) {
	dir := folder(t, map[string]string{"hunter2.csv": "a\n1\n2\nx\n", "hunter22": ""})
	hide := strings.NewReplacer("hunter2", "${KEY}").Replace
	for _, name := range []string{"hunter2.csv", "hunter2", "hunter2.csv/x", "hunter2/x.csv", "hunter2*"} {
		_, _, readErr := tryLoad(file.Input{Path: filepath.Join(dir, name), Show: hide})
		_, writeErr := file.CreateSink(file.Output{Path: filepath.Join(dir, name, "out.csv"), Show: hide})
		for _, err := range []error{readErr, writeErr} {
			if expectMistake(t, err, "${KEY}"); strings.Contains(err.Error(), "hunter") {
				t.Errorf("the secret shows in %v", err)
			}
		}
	}
}

func TestALiveStream(t *testing.T) {
	for _, c := range []struct{ start, rest string }{{"Title\n\nid,x\n1,2.5\n2,", "3\n"}, {`{"id":1,"x":2.5}` + "\n" + `{"id":2,`, `"x":3}` + "\n"}} {
		stdin, producer := io.Pipe()
		defer producer.Close()
		go io.WriteString(producer, c.start) //nolint:errcheck // the rows read show that it worked
		source := open(t, file.Input{Path: "-", Stdin: stdin})
		expect(t, source.Endless(), true)
		sample := must(source.Sample([]int{0, 1}, 1000))
		expect(t, show(sample.Batches[0]), "1 2.5\n")
		expect(t, sample.Share, 0)

		cursor := must(source.Open(everything(source))).NewCursor()
		next := func() string {
			check(cursor.Claim(t.Context()))
			rows, _, err := cursor.Decode()
			check(err)
			return show(rows)
		}
		expect(t, next(), "1 2.5\n")
		must(io.WriteString(producer, c.rest))
		expect(t, next(), "2 3.0\n")

		ctx, cancel := context.WithCancel(t.Context())
		go cancel()
		expect(t, cursor.Claim(ctx), context.Canceled)
	}
}

func TestWaitingForTheFirstRowCanBeInterrupted(t *testing.T) {
	stdin, producer := io.Pipe()
	defer producer.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		must(io.WriteString(producer, "id,x\n"))
		cancel()
	}()
	_, err := file.OpenSource(ctx, file.Input{Path: "-", Stdin: stdin})
	expect(t, err, context.Canceled)
}

func TestALongPipe(t *testing.T) {
	_, rows := load(t, file.Input{Path: "-", Stdin: strings.NewReader(longFile(nil))})
	expect(t, rows.Rows, 100_000)
	expect(t, show(rows.Slice(99_999, 100_000)), `99999 99999.5 "two,\n\"lines\""`+"\n")
}

func TestRedirectedInputIsAFile(t *testing.T) {
	stdin := must(os.Open(write(t, "in", "read by the shell\nid\n1\n")))
	defer stdin.Close()
	must(stdin.Seek(int64(len("read by the shell\n")), io.SeekStart))
	source := open(t, file.Input{Path: "-", Stdin: stdin})
	expect(t, source.Endless(), false)
	expect(t, must(source.Sample(nil, 10)).Share, 1)
	expect(t, source.Schema().String(), "id integer")
}

// endless repeats one byte for ever.
type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestAnEndlessLineIsRefused(t *testing.T) {
	shared.Long(t)
	for start, line := range map[string]string{"": "1", "a,b\n1,2\n": "3", "a,b\n1,2\n3,\"": "3", `{"a":"`: "1"} {
		_, _, err := tryLoad(file.Input{Path: "-", Stdin: io.MultiReader(strings.NewReader(start), endless('x'))})
		expectMistake(t, err, "stdin:"+line+": the row is longer than the limit of 16 MiB")
	}
}
