//go:build unix

package file_test

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/weir/weir/internal/connector/file"
)

func TestAFIFOIsFiniteAndReadOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fifo")
	check(syscall.Mkfifo(path, 0o600))
	go func() { check(os.WriteFile(path, []byte(longFile(nil)), 0)) }()
	source := open(t, file.Input{Path: path})
	expect(t, source.Endless(), false)
	expect(t, show(must(source.Sample([]int{0}, 10)).Batches[0].Slice(0, 2)), "0\n1\n")
	rows, _, err := drain(source, everything(source))
	expect(t, err, nil)
	expect(t, rows.Rows, 100_000)
	_, _, err = drain(source, everything(source))
	expectMistake(t, err, "a pipe can be read only once")
}

func TestCommitFollowsLinksAndKeepsPermissions(t *testing.T) {
	target := write(t, "real.csv", "old")
	check(os.Chmod(target, 0o662))
	link := filepath.Join(filepath.Dir(target), "link.csv")
	check(os.Symlink("real.csv", link))
	schema, rows := words("new")
	save(t, file.Output{Path: link, Schema: schema}, rows)
	expect(t, contents(target), "word\nnew\n")
	expect(t, must(os.Stat(target)).Mode(), 0o662)
	expect(t, must(os.Readlink(link)), "real.csv")
}

func TestAClosedPipe(t *testing.T) {
	r, w, err := os.Pipe()
	check(errors.Join(err, r.Close()))
	defer w.Close()
	schema, _ := words()
	err = must(file.CreateSink(file.Output{Path: "-", Stdout: w, Schema: schema})).Finish()
	expect(t, errors.Is(err, syscall.EPIPE), true)
}
