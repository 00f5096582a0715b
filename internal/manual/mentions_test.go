//go:build !race

package manual

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A command is what help tells of one of weir's.
type command struct {
	flags    []string
	operands bool
}

var (
	flagInHelp = regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[\w-]+)`)
	flagName   = regexp.MustCompile(`^\[?(--[a-z][\w-]*)`)
	plainWord  = regexp.MustCompile(`^[a-z][a-z-]*$`)
)

// commands has them all, by their words, as completion and help reveal them.
var commands = sync.OnceValue(func() map[string]command {
	all := map[string]command{}
	var visit func(words ...string)
	visit = func(words ...string) {
		name := strings.Join(append([]string{"weir"}, words...), " ")
		help, _ := Weir(context.Background(), append(slices.Clone(words), "--help")...).Output()
		_, usage, ok := strings.Cut(string(help), "Usage:\n  "+name)
		if !ok {
			return
		}
		usage, _, _ = strings.Cut(usage, "\n")
		c := command{operands: strings.Trim(strings.NewReplacer("[flags]", "", "[command]", "").Replace(usage), " ") != ""}
		for _, found := range flagInHelp.FindAllStringSubmatch(string(help), -1) {
			c.flags = append(c.flags, found[1])
		}
		if all[name] = c; strings.Contains(string(help), name+" [command]") {
			offered, _ := Weir(context.Background(), slices.Concat([]string{"__complete"}, words, []string{""})...).Output()
			for line := range strings.Lines(string(offered)) {
				if next, _, _ := strings.Cut(line, "\t"); plainWord.MatchString(next) {
					visit(append(slices.Clone(words), next)...)
				}
			}
		}
	}
	visit()
	return all
})

var makeTargets = sync.OnceValue(func() (targets []string) {
	text, _ := os.ReadFile(filepath.Join(Root, "Makefile")) // without it, no target is known
	for _, found := range regexp.MustCompile(`(?m)^([a-z][\w -]*):`).FindAllStringSubmatch(string(text), -1) {
		targets = append(targets, strings.Fields(found[1])...)
	}
	return targets
})

// checkCommand holds a command line to what exists. With values, those of weir's flags are parsed too.
func checkCommand(t *testing.T, words []string, values bool) error {
	if len(words) == 0 {
		return nil
	}
	for _, word := range words[1:] {
		switch {
		case words[0] == "make" && strings.Contains(word, "="):
			return nil
		case words[0] == "make" && word == strings.ToLower(word) && !slices.Contains(makeTargets(), word):
			return fmt.Errorf("the Makefile has no target %s", word)
		case words[0] == "go" && strings.HasPrefix(word, "./"):
			if _, err := os.Stat(filepath.Join(Root, strings.TrimSuffix(word, "..."))); err != nil {
				return err
			}
		}
	}
	if len(words) > 1 && words[0] == "go" && words[1] == "test" {
		return checkTestNames(words)
	} else if words[0] != "weir" {
		return nil
	}
	name, rest := "weir", words[1:]
	for ; len(rest) > 0 && commands()[name+" "+rest[0]].flags != nil; rest = rest[1:] {
		name += " " + rest[0]
	}
	c := commands()[name]
	if len(rest) > 0 && plainWord.MatchString(rest[0]) && !c.operands {
		return fmt.Errorf("%s has no command %q", name, rest[0])
	}
	for _, word := range rest {
		if found := flagName.FindStringSubmatch(word); found != nil && !slices.Contains(c.flags, found[1]) {
			return fmt.Errorf("%s has no flag %s", name, found[1])
		}
	}
	if values {
		if said, err := Weir(t.Context(), slices.Concat(strings.Fields(name)[1:], []string{"--help"}, rest)...).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %s", strings.Join(words, " "), said)
		}
	}
	return nil
}

// checkTestNames fails if go test is asked for a test that its package lacks, since it would pass with none.
func checkTestNames(words []string) error {
	var source []byte
	for _, word := range words {
		if word == "." || strings.HasPrefix(word, "./") {
			files, _ := filepath.Glob(filepath.Join(Root, word, "*_test.go"))
			for _, file := range files {
				text, err := os.ReadFile(file)
				if source = append(source, text...); err != nil {
					return err
				}
			}
		}
	}
	for i, flag := range words[:len(words)-1] {
		if !slices.Contains([]string{"-run", "-bench", "-fuzz"}, flag) {
			continue
		}
		for _, name := range regexp.MustCompile(`\w+`).FindAllString(words[i+1], -1) {
			if !regexp.MustCompile(`(?m)^func \w*` + name).Match(source) {
				return fmt.Errorf("%s %s finds nothing", flag, name)
			}
		}
	}
	return nil
}

// hasFlag tells whether any command has a flag.
func hasFlag(flag string) bool {
	for _, c := range commands() {
		if slices.Contains(c.flags, flag) {
			return true
		}
	}
	return false
}

// othersFlags are those of other programs that pages name by themselves.
var othersFlags = []string{"--packages"}

func TestCommandsInTheTextExist(t *testing.T) {
	inRepository := regexp.MustCompile(`^(internal|examples|integration|benchmarks|deploy|cmd)/[\w./-]+$`)
	eachPage(t, func(t *testing.T, p Page) {
		for _, span := range p.Spans {
			words := strings.Fields(span.Text)
			if len(words) == 0 || slices.Contains(storedHeadings, strings.Join(words, " ")) {
				continue
			}
			var err error
			for piped := range strings.SplitSeq(span.Text, " | ") {
				err = errors.Join(err, checkCommand(t, installed(strings.Fields(piped)), false))
			}
			if inRepository.MatchString(span.Text) && !strings.HasPrefix(span.Text, "benchmarks/data") {
				_, err = os.Stat(filepath.Join(Root, span.Text))
			}
			for _, word := range words {
				found := flagName.FindStringSubmatch(word)
				if flagName.MatchString(words[0]) && found != nil && !hasFlag(found[1]) && !slices.Contains(othersFlags, found[1]) {
					err = fmt.Errorf("no command has the flag %s", found[1])
				}
			}
			if err != nil {
				t.Errorf("%s: `%s`: %v", span.At, span.Text, err)
			}
		}
	})
}

// storedHeadings begin files, and only look like commands.
var storedHeadings = []string{"weir checkpoint 1", "weir spool 1"}

// resolve returns the file that a link leads to, and the anchor.
func resolve(from Page, link string) (file, anchor string) {
	if file, anchor, _ = strings.Cut(link, "#"); file == "" {
		return from.Path, anchor
	}
	return path.Join(path.Dir(from.Path), file), anchor
}

func pagesByPath(t *testing.T) map[string]Page {
	pages := map[string]Page{}
	for _, p := range Read(t) {
		pages[p.Path] = p
	}
	return pages
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages := pagesByPath(t)
	for _, p := range pages {
		for _, link := range p.Links {
			if strings.HasPrefix(link.Text, "https://") {
				continue
			}
			file, anchor := resolve(p, link.Text)
			if _, err := os.Stat(filepath.Join(Root, file)); err != nil {
				t.Errorf("%s: there is no %s", link.At, file)
			} else if anchor != "" && pages[file].Sections[anchor] == "" {
				t.Errorf("%s: %s has no heading #%s", link.At, file, anchor)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	pages := pagesByPath(t)
	for path := range pages {
		if path != "README.md" && !strings.Contains(pages["README.md"].Sections["docs"], "("+path+")") {
			t.Errorf("the README's table lacks %s", path)
		}
	}
}

// Each row of the README's figures links to a section of the benchmarks, which must have every number of that row.
func TestTheReadmesFiguresAreThoseOfTheBenchmarks(t *testing.T) {
	pages, link := pagesByPath(t), regexp.MustCompile(`\(docs/benchmarks\.md#([\w-]+)\)`)
	figures := 0
	for line := range strings.Lines(pages["README.md"].Sections["figures"]) {
		if !strings.HasPrefix(line, "- ") {
			continue
		}
		var measured []string
		for _, found := range link.FindAllStringSubmatch(line, -1) {
			measured = append(measured, Number.FindAllString(pages["docs/benchmarks.md"].Sections[found[1]], -1)...)
		}
		for _, number := range Number.FindAllString(link.ReplaceAllString(line, ""), -1) {
			if figures++; !slices.Contains(measured, number) {
				t.Errorf("%s is not in the section that this links to: %s", number, line)
			}
		}
	}
	if figures == 0 {
		t.Error("the README has no figures")
	}
}
