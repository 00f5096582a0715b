package floors

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var rewrite = flag.Bool("rewrite", false, "refresh the depguard rules in .golangci.yml")

const (
	root     = "../../"
	internal = "github.com/weir/weir/internal/"
	marker   = "# The rest is generated from the floors in docs/architecture.md: make generate\n"
)

// A row is one line of a table: the names in backquotes in its first two cells.
type row struct{ first, second []string }

var quoted = regexp.MustCompile("`([^`]+)`")

// table reads the table of the architecture page whose first heading is given.
func table(t *testing.T, heading string) (rows []row) {
	t.Helper()
	page, err := os.ReadFile(root + "docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, text, found := strings.Cut(string(page), "\n| "+heading+" |")
	if !found {
		t.Fatalf("docs/architecture.md has no table headed %q", heading)
	}
	text, _, _ = strings.Cut(text, "\n\n")
	names := func(cell string) (names []string) {
		for _, match := range quoted.FindAllStringSubmatch(cell, -1) {
			names = append(names, match[1])
		}
		return names
	}
	for _, line := range strings.Split(text, "\n")[2:] {
		cells := strings.Split(line, "|")
		rows = append(rows, row{names(cells[1]), names(cells[2])})
	}
	return rows
}

// floors lists the product's packages from the lowest up, and those of the table's first row, which serve tests.
func floors(t *testing.T) (product, testOnly []string) {
	t.Helper()
	rows := table(t, "Floor")
	for _, floor := range slices.Backward(rows[1:]) {
		product = append(product, floor.second...)
	}
	return product, rows[0].second
}

func TestEveryPackageIsOnOneFloor(t *testing.T) {
	product, testOnly := floors(t)
	listed := map[string]int{}
	for _, name := range slices.Concat(product, testOnly) {
		listed[name]++
	}
	entries, err := os.ReadDir(root + "internal")
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range entries {
		if n := listed[e.Name()]; e.IsDir() && n != 1 {
			t.Errorf("internal/%s is on %d floors: list it once in docs/architecture.md, and run make generate", e.Name(), n)
		}
		delete(listed, e.Name())
	}
	for name := range listed {
		t.Errorf("docs/architecture.md lists internal/%s, which does not exist", name)
	}
}

// testHelpers finds the packages such as plan/plantest, which serve the tests of a package on some floor.
func testHelpers(t *testing.T) (helpers []string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(root+"internal"), ".", func(name string, e fs.DirEntry, err error) error {
		switch {
		case err != nil || !e.IsDir():
			return err
		case e.Name() == "testdata":
			return fs.SkipDir
		case strings.HasSuffix(name, "test") && path.Dir(name) != ".":
			helpers = append(helpers, name)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return helpers
}

// files is a pattern for the files of some packages, and of those under them.
func files(packages []string) string {
	if len(packages) == 1 {
		return "**/internal/" + packages[0] + "/**"
	}
	return "**/internal/{" + strings.Join(packages, ",") + "}/**"
}

// deny is a rule that keeps the files that match from importing a package, or any under it.
func deny(name string, patterns []string, why string, packages ...string) string {
	var denied []string
	for _, p := range packages {
		denied = append(denied, fmt.Sprintf("{pkg: %s, desc: %q}", p, why))
	}
	return fmt.Sprintf("        %s:\n          files: [\"%s\"]\n          deny: [%s]\n", name, strings.Join(patterns, `", "`), strings.Join(denied, ", "))
}

func rules(t *testing.T) string {
	t.Helper()
	product, testOnly := floors(t)
	helpers := testHelpers(t)
	allBut := func(packages []string) []string {
		return []string{files(product), "**/cmd/**", "!" + files(packages)}
	}
	var text strings.Builder
	for i, name := range product {
		// A denial matches by prefix, so one package's name must not begin another's that is lower.
		for _, lower := range product[:i] {
			if strings.HasPrefix(lower, name) {
				t.Errorf("denying %s would deny %s too: rename one", name, lower)
			}
		}
		if i > 0 {
			text.WriteString(deny(name, []string{files(product[:i]), "!" + files(helpers)}, "it stands higher", internal+name))
		}
	}
	for _, name := range slices.Concat(testOnly, helpers) {
		text.WriteString(deny(name, allBut(helpers), "it serves tests", internal+name))
	}
	for _, r := range table(t, "Library") {
		name := strings.ReplaceAll(r.first[0], ".", "-") // to the linter, a dot in a key means nesting
		text.WriteString(deny(name, allBut(r.second), "go through "+strings.Join(r.second, " or "), r.first...))
	}
	return text.String()
}

func TestManualIsFresh(t *testing.T) {
	const file = root + ".golangci.yml"
	old, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	written, _, found := strings.Cut(string(old), marker)
	if !found {
		t.Fatalf(".golangci.yml lacks the line %q", marker)
	}
	if fresh := written + marker + rules(t); *rewrite {
		if err := os.WriteFile(file, []byte(fresh), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(old) != fresh {
		t.Error(".golangci.yml is stale: run make generate")
	}
}
