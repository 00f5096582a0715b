package stored

import (
	"archive/zip"
	"bytes"
	"flag"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/weir/weir/internal/cli"
	"github.com/weir/weir/internal/promise"
)

var (
	_ = flag.Bool("rewrite", false, "write the fixtures that are absent")

	// testdata holds wherever a test has gone.
	testdata, _ = filepath.Abs("testdata")
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

// enter goes to a new folder with the input files, and a home of its own. A checkpoint knows the files by their time too.
func enter(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(filepath.Join(testdata, "rows"))))
	t.Chdir(dir)
	t.Setenv("WEIR_HOME", filepath.Join(dir, "home"))
	inputs, _ := filepath.Glob("*.csv")
	for _, path := range inputs {
		must(t, os.Chtimes(path, time.Time{}, time.Unix(1_700_000_000, 0)))
	}
}

// try runs the command in this process.
func try(t *testing.T, args ...string) (stdout, stderr string, code int) {
	var out, errs strings.Builder
	code = cli.Run(t.Context(), args, strings.NewReader(""), &out, &errs)
	return out.String(), errs.String(), code
}

func weir(t *testing.T, args ...string) string {
	t.Helper()
	stdout, stderr, code := try(t, args...)
	if code != 0 {
		t.Fatalf("weir %s: exit %d: %s", strings.Join(args, " "), code, stderr)
	}
	return stdout
}

// files returns all that are under some paths.
func files(t *testing.T, roots ...string) fstest.MapFS {
	all := fstest.MapFS{}
	for _, root := range roots {
		must(t, fs.WalkDir(os.DirFS("."), root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				all[path] = &fstest.MapFile{Data: []byte(read(t, path)), Mode: 0o644}
			}
			return err
		}))
	}
	return all
}

// unpack enters a folder that also has the files of a fixture. For a new one, write makes them in another, and says where.
func unpack(t *testing.T, name string, write func() (roots []string)) {
	t.Helper()
	packed := promise.Fixture(t, filepath.Join(testdata, name), func() []byte {
		enter(t)
		all := files(t, write()...)
		for path, file := range all {
			if bytes.Contains(file.Data, []byte(filepath.Dir(t.TempDir()))) || bytes.Contains(file.Data, []byte(testdata)) {
				t.Fatalf("%s has a path of this machine", path)
			}
		}
		var packed bytes.Buffer
		archive := zip.NewWriter(&packed)
		must(t, archive.AddFS(all))
		must(t, archive.Close())
		return packed.Bytes()
	})
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	must(t, err)
	enter(t)
	must(t, os.CopyFS(".", archive))
}

var number = regexp.MustCompile(`-?\d+(\.\d+)?(e[-+]?\d+)?`)

// alike allows for the last digits of floats, which depend on the processor and on the order of a sum.
func alike(a, b string) bool {
	return number.ReplaceAllString(a, "0") == number.ReplaceAllString(b, "0") &&
		slices.EqualFunc(number.FindAllString(a, -1), number.FindAllString(b, -1), func(a, b string) bool {
			x, _ := strconv.ParseFloat(a, 64)
			y, _ := strconv.ParseFloat(b, 64)
			return math.Abs(x-y) <= 1e-7*max(1, math.Abs(y))
		})
}

func sameLines(t *testing.T, what, got, want string) {
	t.Helper()
	gotLines, wantLines := slices.Sorted(strings.Lines(got)), slices.Sorted(strings.Lines(want))
	if len(gotLines) != len(wantLines) || len(wantLines) < 2 {
		t.Errorf("%s has %d lines, want %d and more than a header", what, len(gotLines), len(wantLines))
		return
	}
	for i := range wantLines {
		if !alike(gotLines[i], wantLines[i]) {
			t.Errorf("%s has\n%swant\n%s", what, gotLines[i], wantLines[i])
			return
		}
	}
}
