package file

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/weir/weir/internal/diag"
)

// A target is where an output's bytes go.
type target struct {
	out      io.Writer
	file     *os.File // nil for standard output, and once closed
	name     string   // for messages
	path     string   // with links followed
	staged   string   // the file that Commit renames to path, if there is one
	written  bool
	warnings []string
}

func createTarget(out Output) (*target, error) {
	if out.Discard {
		return &target{out: io.Discard}, nil
	}
	if out.Path == standardStream {
		return &target{out: out.Stdout, name: "stdout"}, nil
	}
	t := &target{name: shown(out.Show, out.Path)}
	err := t.open(out.Path, out.Live)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, diag.Errorf(diag.Pos{File: t.name}, "the folder %q does not exist; create it first", filepath.Dir(t.name))
	}
	t.out = t.file
	return t, describe(err, "write", t.name)
}

func (t *target) open(path string, live bool) (err error) {
	old, err := os.Stat(path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case old != nil && (!old.Mode().IsRegular() || isDescriptor(path)):
		t.file, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		return err
	}
	if t.path, err = followLinks(path); err != nil {
		return err
	}
	const create, usualMode = os.O_WRONLY | os.O_CREATE | os.O_EXCL, 0o666
	if old == nil && live {
		t.file, err = os.OpenFile(t.path, create, usualMode)
		return err
	}
	if old != nil && old.Mode().Perm()&0o222 == 0 {
		return fs.ErrPermission // renaming would get round the file's being read-only
	}
	folder, _ := filepath.Split(t.path)
	staged := folder + ".weir-" + rand.Text()[:10] + filepath.Ext(t.path)
	if old == nil {
		t.file, err = os.OpenFile(staged, create, usualMode)
	} else if t.file, err = os.OpenFile(staged, create, old.Mode().Perm()); err == nil {
		_ = t.file.Chmod(old.Mode().Perm()) // undoes the umask, where the file system has permissions
	}
	t.staged = staged
	return err
}

// isDescriptor reports whether path names a file that the process already has open.
func isDescriptor(path string) bool {
	return path == "/dev/stdout" || path == "/dev/stderr" || strings.HasPrefix(path, "/dev/fd/")
}

// followLinks is like filepath.EvalSymlinks, but the file at the end need not exist.
func followLinks(path string) (string, error) {
	const mostLinks = 40
	for range mostLinks {
		next, err := os.Readlink(path)
		if err != nil {
			return path, nil
		}
		if !filepath.IsAbs(next) {
			folder, _ := filepath.Split(path)
			next = folder + next // Join would cancel a ".." against a linked folder
		}
		path = next
	}
	return "", syscall.ELOOP
}

func (t *target) Write(p []byte) (int, error) {
	n, err := t.out.Write(p)
	t.written = t.written || n > 0
	return n, describe(err, "write", t.name)
}

// close makes sure that a staged file is on disk before it can replace anything.
func (t *target) close() (err error) {
	if t.file == nil {
		return nil
	}
	if _, statErr := os.Lstat(t.path); t.staged != "" && statErr == nil {
		err = t.file.Sync()
	}
	err, t.file = errors.Join(err, t.file.Close()), nil
	return describe(err, "write", t.name)
}

func (t *target) commit() error {
	if t.staged == "" {
		return nil
	}
	if err := os.Rename(t.staged, t.path); err != nil {
		return describe(err, "replace", t.name)
	}
	t.staged = ""
	return nil
}

// discard removes the staged file. Nothing more can be done if that fails.
func (t *target) discard() {
	if t.file != nil {
		_, t.file = t.file.Close(), nil
	}
	if t.staged != "" {
		_, t.staged = os.Remove(t.staged), ""
	}
}

// keep leaves the staged file, and says where it is.
func (t *target) keep() {
	if t.staged == "" || !t.written {
		t.discard()
		return
	}
	t.warnings = append(t.warnings, fmt.Sprintf("%s is as it was; the rows written so far are beside it, in %s", t.name, filepath.Base(t.staged)))
	t.staged = ""
}

// Save writes a whole file as a sink would: what was there stays until all of the new is on the disk.
func Save(path string, text []byte) error {
	t, err := createTarget(Output{Path: path})
	if err != nil {
		return err
	}
	defer t.discard()
	_, err = t.Write(text)
	if err = errors.Join(err, t.close()); err != nil {
		return err
	}
	return t.commit()
}
