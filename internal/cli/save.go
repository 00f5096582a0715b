package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/format/text"
	"github.com/weir/weir/internal/page"
)

// A saved file is one of a kind that Weir writes whole. A slip in its name must not cost the user a file of another kind.
type saved struct {
	path string
	// what names the kind, and every such file begins with start.
	what, start string
}

// check refuses a path that could not be written, or that holds something else.
func (s saved) check() error {
	at := diag.Pos{File: s.path}
	if folder, err := os.Stat(filepath.Dir(s.path)); err != nil || !folder.IsDir() {
		return diag.Errorf(at, "the folder %q does not exist; create it first", filepath.Dir(s.path))
	}
	info, err := os.Stat(s.path)
	if err != nil || info.Size() == 0 && !info.IsDir() {
		return nil
	}
	head := make([]byte, len(s.start))
	if file, err := os.Open(s.path); err == nil {
		plain := text.Unpack(context.Background(), s.path, file, "")
		_, _ = io.ReadFull(plain, head) // what cannot be read does not match
		_, _ = plain.Close(), file.Close()
	}
	if !bytes.Equal(head, []byte(s.start)) {
		return diag.Errorf(at, "this is not an earlier %s, so it will not be replaced; name another file, or remove it", s.what)
	}
	return nil
}

func (s saved) write(data []byte) error {
	if err := s.check(); err != nil {
		return err
	}
	return file.Save(s.path, data)
}

// flag adds the flag that names the file.
func (s *saved) flag(cmd *cobra.Command, name, usage string) {
	cmd.Flags().Var(&parsed{typeName: "file", parse: func(path string) error {
		if s.path = path; path == "-" {
			return errors.New("standard output is for the results; name a file")
		}
		return s.check()
	}}, name, usage)
}

// htmlFlag adds --html. The function that it returns saves a [page.Drawing], if one was asked for.
func htmlFlag(cmd *cobra.Command) func(view, title string, data any) error {
	file := &saved{what: "drawing", start: page.DrawingStart}
	file.flag(cmd, "html", "Also save a drawing in this file, as one web page that needs nothing else.")
	return func(view, title string, data any) error {
		if file.path == "" {
			return nil
		}
		text, err := page.Drawing(view, title, data)
		if err != nil {
			return err
		}
		return file.write(text)
	}
}

// replace makes the file's contents if it was asked for, and writes them all or not at all, compressed if its name says so.
func (s saved) replace(contents func() ([]byte, error)) error {
	if s.path == "" {
		return nil
	}
	text, err := contents()
	if err != nil {
		return err
	}
	return file.WriteRaw(file.Output{Path: s.path}, func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	})
}
