package main

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const preface = `Weir is under the Apache License 2.0, which is in the file LICENSE. Its binary also holds the software below,
each part under its own terms. "go mod download NAME@VERSION" fetches the source of a module.
`

// legal matches the names of files that hold terms or credits, and of folders of them.
var legal = regexp.MustCompile(`(?i)^(licen[sc]e|copying|copyright|notice|patents|third_party_licen[sc]es)([-._].*)?$`)

// A part is a module in the binary, or Go's own library.
type part struct {
	name, root string
	// packages are the folders, within root, of those that are linked.
	packages []string
}

// notices returns the terms of everything that is linked into a target's binary.
func notices(t target) ([]byte, error) {
	parts, err := linked(t)
	if err != nil {
		return nil, err
	}
	text, rule := []byte(preface), strings.Repeat("=", 100)
	for _, p := range parts {
		names, err := p.terms()
		if err != nil {
			return nil, err
		}
		text = fmt.Appendf(text, "\n%s\n%s\n%s\n", rule, p.name, rule)
		for _, name := range names {
			data, err := os.ReadFile(filepath.Join(p.root, name))
			if err != nil {
				return nil, err
			}
			text = fmt.Appendf(text, "\n--- %s\n\n%s\n", filepath.ToSlash(name), bytes.TrimRight(data, "\r\n"))
		}
	}
	return text, nil
}

// linked returns the parts in order of name.
func linked(t target) ([]*part, error) {
	release, err := output(nil, "go", "env", "GOVERSION")
	if err != nil {
		return nil, err
	}
	format := "{{if .Standard}}Go " + release + "\t{{.Root}}\t{{.Dir}}{{else if not .Module.Main}}{{.Module.Path}} {{.Module.Version}}\t{{.Module.Dir}}\t{{.Dir}}{{end}}"
	listed, err := output(t.environment(), "go", "list", "-deps", "-f", format, command)
	if err != nil {
		return nil, err
	}
	parts := map[string]*part{}
	for line := range strings.SplitSeq(listed, "\n") {
		fields := strings.Split(line, "\t")
		if len(fields) != 3 {
			return nil, fmt.Errorf("go list said %q", line)
		}
		name, root := fields[0], fields[1]
		folder, err := filepath.Rel(root, fields[2])
		if err != nil {
			return nil, err
		}
		if parts[name] == nil {
			parts[name] = &part{name: name, root: root}
		}
		parts[name].packages = append(parts[name].packages, folder)
	}
	return slices.SortedFunc(maps.Values(parts), func(a, b *part) int { return strings.Compare(a.name, b.name) }), nil
}

// terms returns the legal files in each linked package and in the folders above it, since a module may hold others' code.
// It fails for a part with no licence, which gives no right to hand it out.
func (p *part) terms() ([]string, error) {
	folders := map[string]bool{".": true}
	for _, folder := range p.packages {
		for ; folder != "."; folder = filepath.Dir(folder) {
			folders[folder] = true
		}
	}
	var names []string
	for folder := range folders {
		found, err := p.legalFiles(folder, false)
		if err != nil {
			return nil, err
		}
		names = append(names, found...)
	}
	if !slices.ContainsFunc(names, regexp.MustCompile(`(?i)^(licen[sc]e|copying)`).MatchString) {
		return nil, fmt.Errorf("%s has no licence in %s", p.name, p.root)
	}
	slices.Sort(names)
	return names, nil
}

// legalFiles lists those of one folder. With all, the folder is one of nothing else.
func (p *part) legalFiles(folder string, all bool) ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(p.root, folder))
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		name := filepath.Join(folder, entry.Name())
		switch {
		case !all && !legal.MatchString(entry.Name()), filepath.Ext(name) == ".go":
		case entry.IsDir():
			within, err := p.legalFiles(name, true)
			if err != nil {
				return nil, err
			}
			names = append(names, within...)
		default:
			names = append(names, name)
		}
	}
	return names, nil
}
