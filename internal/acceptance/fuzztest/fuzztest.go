// Package fuzztest holds what fuzz targets share: seeds from golden files, and the rule for errors.
package fuzztest

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weir/weir/internal/diag"
)

// Inputs returns those of the cases with one command in the data-driven files that match a pattern.
func Inputs(t testing.TB, pattern, command string) (inputs []string) {
	t.Helper()
	paths, _ := filepath.Glob(pattern) // a bad pattern matches nothing
	for _, path := range paths {
		text, _ := os.ReadFile(path) // a folder has no cases
		for _, rest := range strings.Split("\n"+string(text), "\n"+command)[1:] {
			_, rest, _ = strings.Cut(rest, "\n")
			input, _, _ := strings.Cut(rest, "\n----")
			inputs = append(inputs, input)
		}
	}
	if inputs == nil {
		t.Fatalf("%s has no case of %q", pattern, command)
	}
	return inputs
}

// Refused reports whether there is an error. It fails the test unless each part of it is the user's mistake.
func Refused(t testing.TB, err error) bool {
	t.Helper()
	for _, one := range diag.Split(err) {
		if !diag.IsBadInput(one) {
			t.Fatalf("bad input passes for a failure of ours: %v", one)
		}
	}
	return err != nil
}

// RefusedInFile is [Refused] for mistakes that must each name their file.
func RefusedInFile(t testing.TB, err error) bool {
	t.Helper()
	for _, one := range diag.Split(err) {
		if mistake, ok := errors.AsType[*diag.Error](one); ok && mistake.Pos.File == "" {
			t.Fatalf("a mistake does not say where it is: %v", one)
		}
	}
	return Refused(t, err)
}

// Must fails the test if there is an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Write makes a file in a folder, and returns its path.
func Write(t testing.TB, folder, name, text string) string {
	t.Helper()
	path := filepath.Join(folder, name)
	Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
