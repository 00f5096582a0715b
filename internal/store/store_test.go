package store

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// must unwraps a call that the test does not expect to fail.
func must[T any](value T, err error) T {
	succeed(err)
	return value
}

func succeed(err error) {
	if err != nil {
		panic(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func mentions(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
}

func openAt(t testing.TB, dir string) *Store {
	s := must(Open(dir))
	t.Cleanup(func() { s.Close() })
	return s
}

func fresh(t testing.TB) *Store { return openAt(t, t.TempDir()) }

// learned returns the nth run of a subject, n seconds after noon.
func learned(subject string, n int) Record {
	return Record{Machine: "m", Platform: "embedded", Kind: "filter", Subject: subject, Name: "moving", Origin: Learned,
		At: noon.Add(time.Duration(n) * time.Second), Labels: map[string]string{"source": "csv"}, Numbers: map[string]float64{"n": float64(n)}}
}

func calibrated(kind string, n int) Record {
	r := learned("", n)
	r.Kind, r.Origin = kind, Calibrated
	return r
}

func series(record func(string, int) Record, key string, from, to int) (records []Record) {
	for n := from; n < to; n++ {
		records = append(records, record(key, n))
	}
	return records
}

// snapshot returns the bytes of each file in dir.
func snapshot(dir string) map[string]string {
	files := map[string]string{}
	for _, entry := range must(os.ReadDir(dir)) {
		files[entry.Name()] = string(must(os.ReadFile(filepath.Join(dir, entry.Name()))))
	}
	return files
}

func TestHome(t *testing.T) {
	user, data := t.TempDir(), t.TempDir()
	t.Setenv("HOME", user)
	t.Setenv("USERPROFILE", user)
	for _, c := range []struct{ system, variable, value, want string }{
		{"linux", "WEIR_HOME", "here", "here"},
		{"linux", "XDG_DATA_HOME", data, data + "/weir"},
		{"linux", "XDG_DATA_HOME", "relative", user + "/.local/share/weir"},
		{"darwin", "XDG_DATA_HOME", "", user + "/Library/Application Support/weir"},
		{"windows", "LocalAppData", data, data + "/weir"},
	} {
		t.Setenv("WEIR_HOME", "")
		t.Setenv(c.variable, c.value)
		equal(t, fmt.Sprint(c), must(home(c.system)), filepath.Clean(c.want))
	}
	t.Setenv("HOME", "")
	t.Setenv("USERPROFILE", "")
	_, err := home("linux")
	mentions(t, err, "set WEIR_HOME")
}

func TestAnyFolderNameWorks(t *testing.T) {
	t.Chdir(t.TempDir())
	names := []string{"two words", "100%25 #1", "naïve/深い"}
	if runtime.GOOS != "windows" {
		names = append(names, "what?mode=memory", "file:x")
	}
	for _, dir := range names {
		s := openAt(t, dir)
		succeed(s.Add(noon, learned("a", 1)))
		equal(t, "path", s.Path(), must(filepath.Abs(filepath.Join(dir, "weir.db"))))
		equal(t, "files", len(snapshot(dir)), 1)
		if runtime.GOOS != "windows" {
			equal(t, "permissions", must(os.Stat(dir)).Mode().Perm(), 0o700)
		}
		again := must(OpenExisting(dir))
		equal(t, dir, must(again.Records(Filter{})), []Record{learned("a", 1)})
		succeed(again.Close())
	}
}

func TestOpenExistingCreatesNothing(t *testing.T) {
	dir := t.TempDir()
	equal(t, "no folder", must(OpenExisting(filepath.Join(dir, "none"))), nil)
	equal(t, "no file", must(OpenExisting(dir)), nil)
	equal(t, "files", snapshot(dir), map[string]string{})

	// A process that has only begun to create the store leaves an empty file.
	succeed(os.WriteFile(filepath.Join(dir, fileName), nil, 0o600))
	equal(t, "empty file", must(OpenExisting(dir)), nil)
	equal(t, "files", snapshot(dir), map[string]string{fileName: ""})
	succeed(openAt(t, dir).Add(noon, learned("a", 1)))
}

func TestAFileInPlaceOfTheFolder(t *testing.T) {
	file := fresh(t).Path()
	_, err := Open(file)
	mentions(t, err, file, "set WEIR_HOME")
}

func TestTheLaterProfileWins(t *testing.T) {
	s := fresh(t)
	a := Machine{"a", noon, json.RawMessage(`{"cores":1}`)}
	b := Machine{"b", noon.Add(time.Hour), json.RawMessage(`{"cores":4}`)}
	for _, m := range []Machine{{"b", noon, a.Profile}, b, {"b", noon.Add(time.Minute), a.Profile}, {"a", noon, b.Profile}, a} {
		succeed(s.SaveMachine(m))
	}
	mentions(t, s.SaveMachine(Machine{"c", noon, json.RawMessage(`{`)}), `"profile"`)
	mentions(t, s.SaveMachine(Machine{ID: "c", Profile: a.Profile}), `"at"`)
	equal(t, "machines", must(s.Machines()), []Machine{a, b})
	equal(t, "forgotten", must(s.ForgetMachines("a")), 1)
	equal(t, "machines", must(s.Machines()), []Machine{b})
	equal(t, "forgotten", must(s.ForgetMachines("")), 1)
}
