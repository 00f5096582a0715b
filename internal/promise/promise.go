// Package promise holds what Weir has released to a committed listing, with one fact on each line:
// a command, a key, a route, a name. Later releases may add to a listing, and never take from it.
// Only tests use it. Begin with [Keep], or with [Fixture] for a stored format.
package promise

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Keep fails unless the facts are exactly the lines of the file at path, in any order. With the test
// flag -rewrite, which the caller's package must define, it first adds the new ones. It never removes one.
func Keep(t testing.TB, path string, facts []string) {
	t.Helper()
	broken, unlisted, err := compare(path, facts, rewriting())
	if err != nil {
		t.Fatal(err)
	}
	if len(broken) > 0 {
		t.Errorf("%s is a promise to users: its lines may be added to, but never changed or removed. These no longer hold:\n%s", path, strings.Join(broken, "\n"))
	}
	if len(unlisted) > 0 {
		t.Errorf("%s lacks these lines. If they are to hold for good, add them with -rewrite:\n%s", path, strings.Join(unlisted, "\n"))
	}
}

func rewriting() bool {
	rewrite := flag.Lookup("rewrite")
	return rewrite != nil && rewrite.Value.String() == "true"
}

// compare returns the file's lines that are not among the facts, and the facts that the file still lacks.
func compare(path string, facts []string, add bool) (broken, unlisted []string, err error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	listed := set(strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' }))
	facts = set(facts)
	broken, unlisted = without(listed, facts), without(facts, listed)
	if !add || len(unlisted) == 0 {
		return broken, unlisted, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, nil, err
	}
	return broken, nil, os.WriteFile(path, []byte(strings.Join(set(append(listed, unlisted...)), "\n")+"\n"), 0o644)
}

func set(lines []string) []string { return slices.Compact(slices.Sorted(slices.Values(lines))) }

func without(lines, sorted []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		_, found := slices.BinarySearch(sorted, line)
		return found
	})
}
