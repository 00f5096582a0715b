package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/disk"
)

// standardStream is the path of standard input or output.
const standardStream = "-"

func shown(show func(string) string, path string) string {
	if show == nil {
		return path
	}
	return show(path)
}

// expand lists the files that path names, and their sizes, which are at least 1.
func expand(path string, show func(string) string) (paths []string, sizes []int64, err error) {
	if path == standardStream {
		return []string{path}, []int64{1}, nil
	}
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return nil, nil, diag.Errorf(diag.Pos{File: shown(show, path)}, "this is a folder; name a file in it, or several with a glob such as %q; weir table create --at makes a table of it, with any Hive partitions as columns", shown(show, filepath.Join(path, "*.csv")))
	case err == nil:
		return []string{path}, []int64{max(info.Size(), 1)}, nil
	case strings.ContainsAny(path, "*?["):
		return expandGlob(path, show)
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil, missing(shown(show, path), "no such file"+suggestFile(path, show))
	}
	return nil, nil, describe(err, "read", shown(show, path))
}

// expandGlob leaves out folders and, as a shell does, hidden files.
func expandGlob(pattern string, show func(string) string) (paths []string, sizes []int64, err error) {
	matches, err := filepath.Glob(pattern)
	if err != nil {
		return nil, nil, missing(shown(show, pattern), "no such file, and its brackets do not make a glob")
	}
	slices.Sort(matches)
	for _, path := range matches {
		if isHidden(path) && !isHidden(pattern) {
			continue
		}
		info, err := os.Stat(path)
		if err != nil {
			return nil, nil, describe(err, "read", shown(show, path))
		}
		if info.Mode().IsRegular() {
			paths, sizes = append(paths, path), append(sizes, max(info.Size(), 1))
		}
	}
	if len(paths) == 0 {
		return nil, nil, missing(shown(show, pattern), "no file matches"+suggestFile(pattern, show))
	}
	return paths, sizes, nil
}

// Reads reports whether target is a regular file among those that path names, under any name.
func Reads(path, target string) bool {
	wanted, err := os.Stat(target)
	if err != nil || !wanted.Mode().IsRegular() {
		return false
	}
	paths, _, _ := expand(path, nil) // a path that cannot be expanded names none
	return slices.ContainsFunc(paths, func(one string) bool {
		info, err := os.Stat(one)
		return err == nil && os.SameFile(info, wanted)
	})
}

func isHidden(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") }

// suggestFile offers names from the folder of a missing file. It offers none for a
// path with a secret in it, since a name close to a secret gives it away.
func suggestFile(path string, show func(string) string) string {
	if filepath.Base(shown(show, path)) != filepath.Base(path) {
		return ""
	}
	if slices.Contains(strings.Split(filepath.ToSlash(shown(show, path)), "/"), "~") {
		return "; for the home folder write ${HOME}, not ~"
	}
	entries, err := os.ReadDir(filepath.Dir(path))
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(filepath.Dir(path), "*?[") {
		return "; its folder does not exist either"
	}
	var names []string
	for _, entry := range entries {
		if !entry.IsDir() && !isHidden(entry.Name()) {
			names = append(names, filepath.Base(shown(show, filepath.Join(filepath.Dir(path), entry.Name()))))
		}
	}
	return diag.Suggest(filepath.Base(path), names)
}

// A missingError is a user's mistake that is also [fs.ErrNotExist].
type missingError struct{ error }

func missing(name, message string) error {
	return missingError{diag.Errorf(diag.Pos{File: name}, "%s", message)}
}

func (e missingError) Unwrap() error      { return e.error }
func (missingError) Is(target error) bool { return target == fs.ErrNotExist }

// describe words an error of the operating system without the raw path in it.
// Those that a wrong path causes are the user's mistakes.
func describe(err error, verb, name string) error {
	var pathErr *fs.PathError
	var linkErr *os.LinkError
	switch {
	case errors.As(err, &pathErr):
		err = pathErr.Err
	case errors.As(err, &linkErr):
		err = linkErr.Err
	case err == nil:
		return nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		return missing(name, fmt.Sprintf("cannot %s it: %v", verb, err))
	}
	for _, mistake := range []error{fs.ErrPermission, syscall.ENOTDIR, syscall.EISDIR, syscall.ELOOP, syscall.ENAMETOOLONG, syscall.EROFS} {
		if errors.Is(err, mistake) {
			return diag.Errorf(diag.Pos{File: name}, "cannot %s it: %v", verb, err)
		}
	}
	return fmt.Errorf("%s %s: %w", verb, name, disk.Explain(err))
}

// splitExtension returns the format and the compression that a file's name suggests, if any.
func splitExtension(path string) (format, compression string) {
	name := strings.ToLower(path)
	switch filepath.Ext(name) {
	case ".gz", ".gzip":
		compression = "gzip"
	case ".zst", ".zstd":
		compression = "zstd"
	}
	if compression != "" {
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	switch filepath.Ext(name) {
	case ".csv":
		format = "csv"
	case ".tsv", ".tab":
		format = "tsv"
	case ".jsonl", ".ndjson", ".json":
		format = "jsonl"
	case ".parquet", ".pq":
		format = "parquet"
	}
	return format, compression
}
