package promise

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAListingOnlyGrows(t *testing.T) {
	path := filepath.Join(t.TempDir(), "testdata", "listing.txt")
	for _, step := range []struct {
		facts                  string
		add                    bool
		broken, unlisted, file string
	}{
		{facts: "b a", unlisted: "a b"},
		{facts: "b a b", add: true, file: "a\nb\n"},
		{facts: "a b", file: "a\nb\n"},
		{facts: "a c", broken: "b", unlisted: "c", file: "a\nb\n"},
		{facts: "a c", add: true, broken: "b", file: "a\nb\nc\n"},
	} {
		broken, unlisted, err := compare(path, strings.Fields(step.facts), step.add)
		file, _ := os.ReadFile(path) // absent at first
		if err != nil || strings.Join(broken, " ") != step.broken || strings.Join(unlisted, " ") != step.unlisted || string(file) != step.file {
			t.Fatalf("%+v: broken %v, unlisted %v, file %q, error %v", step, broken, unlisted, file, err)
		}
	}
}
