// Package manual holds README.md and docs/*.md to the product, and serves tests alone. [Read] finds the pages,
// and [Follow] does what one of them tells its reader to do.
//
// Words after a fenced block's language, which no renderer shows, say how the block is checked:
//
//	sh                  Runs in a scratch copy of examples/ and deploy/, after the page's earlier blocks. Each command
//	                    must succeed, unless a comment on its line says "exits with 3".
//	sh needs=a,b        Runs only where the test has those things, and is otherwise parsed. [Needs] lists them.
//	sql                 Runs, and must give rows.
//	text output         Lines that the block before it prints, in order. "…" stands for any text.
//	json output         Some of the keys that it prints, with their values.
//	text output short   The same, though columns of a table may be left out.
//	… output varies=a,b Numbers after those words on a line, or the values of those keys, may differ.
//	… file=NAME         Is saved as NAME, which the page's text must name and a later block use.
//	… from=PATH         Lines of that file of the repository, in order. A test of its own runs the file.
//	yaml                Operators. Those of a page are planned together, and may read the ships' reports as "ais".
//	yaml network        A network, which is loaded without asking its endpoints anything.
//	json webhook        An event of a table's webhook.
//	text sketch         A diagram or a grammar: the one kind that nothing checks.
package manual

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// A Page is one Markdown file.
type Page struct {
	Path   string // from the repository's folder, with slashes
	Text   string
	Blocks []Block
	Spans  []Piece // code within lines
	Links  []Piece // where links and pictures lead
	// Sections has the text under each heading, up to the next that is no deeper, by its anchor.
	Sections map[string]string
}

// A Piece is some text, and the page and line where it stands.
type Piece struct{ At, Text string }

// A Block is fenced code.
type Block struct {
	Piece
	Language string
	Marks    map[string]string
}

// Has tells whether the block has a mark, with or without a value.
func (b Block) Has(mark string) bool {
	_, ok := b.Marks[mark]
	return ok
}

func (b Block) list(mark string) []string {
	return strings.FieldsFunc(b.Marks[mark], func(r rune) bool { return r == ',' })
}

// Root is the repository's folder, as the test of a package two folders down finds it.
var Root, _ = filepath.Abs("../..")

// Read returns the README and every page of docs.
func Read(t testing.TB) (pages []Page) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(Root, "docs", "*.md"))
	if len(paths) == 0 {
		t.Fatal("no pages in", Root)
	}
	for _, path := range append(paths, filepath.Join(Root, "README.md")) {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages = append(pages, parse(filepath.ToSlash(path[len(Root)+1:]), source))
	}
	return pages
}

func parse(path string, source []byte) Page {
	p := Page{Path: path, Text: string(source), Sections: map[string]string{}}
	piece := func(n ast.Node, text []byte) Piece {
		for n.Type() != ast.TypeBlock {
			n = n.Parent()
		}
		return Piece{fmt.Sprintf("%s:%d", path, 1+bytes.Count(source[:start(n)], []byte("\n"))), string(text)}
	}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // nothing here fails
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.FencedCodeBlock:
			b := Block{Piece: piece(n, n.Lines().Value(source)), Language: string(n.Language(source)), Marks: map[string]string{}}
			if b.Language != "" {
				for _, mark := range strings.Fields(string(n.Info.Value(source)))[1:] {
					name, value, _ := strings.Cut(mark, "=")
					b.Marks[name] = value
				}
			}
			p.Blocks = append(p.Blocks, b)
		case *ast.CodeBlock:
			p.Blocks = append(p.Blocks, Block{Piece: piece(n, n.Lines().Value(source))})
		case *ast.CodeSpan:
			p.Spans = append(p.Spans, piece(n, plain(n, source)))
		case *ast.Link:
			p.Links = append(p.Links, piece(n, n.Destination))
		case *ast.Image:
			p.Links = append(p.Links, piece(n, n.Destination))
		case *ast.Heading:
			p.addSection(n, source)
		}
		return ast.WalkContinue, nil
	})
	return p
}

var notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)

// addSection names a heading as GitHub does.
func (p *Page) addSection(h *ast.Heading, source []byte) {
	end := len(source)
	for n := h.NextSibling(); n != nil; n = n.NextSibling() {
		if next, ok := n.(*ast.Heading); ok && next.Level <= h.Level {
			end = start(next)
			break
		}
	}
	base := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(string(plain(h, source))), ""), " ", "-")
	anchor := base
	for i := 1; p.Sections[anchor] != ""; i++ {
		anchor = fmt.Sprint(base, "-", i)
	}
	p.Sections[anchor] = string(source[start(h):end])
}

func start(block ast.Node) int {
	if block.Lines().Len() == 0 {
		return 0
	}
	return block.Lines().At(0).Start
}

func plain(n ast.Node, source []byte) (words []byte) {
	if t, ok := n.(*ast.Text); ok {
		return t.Value(source)
	}
	for child := n.FirstChild(); child != nil; child = child.NextSibling() {
		words = append(words, plain(child, source)...)
	}
	return words
}
