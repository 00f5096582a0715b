package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weir/weir/internal/diag"
)

// Parse reads YAML or JSON. The name is the file's, for messages and relative paths.
func Parse(name string, data []byte) (*Node, error) {
	whole := diag.Pos{File: name}
	if len(data) > MaxBytes {
		return nil, diag.Errorf(whole, "the file is larger than the limit of %d MiB; is it data rather than settings?", MaxBytes>>20)
	}
	text := plainText(data)
	if strings.ContainsRune(text, 0) {
		return nil, diag.Errorf(whole, "the file is not text; expected YAML or JSON")
	}
	if strings.Count(text, ",")+strings.Count(text, "\n")+strings.Count(text, "[")+strings.Count(text, "{")+strings.Count(text, "- ") > MaxValues { // before each costs a kilobyte
		return nil, diag.Errorf(whole, "the file has more than the limit of %d values and lines; is it data rather than settings?", MaxValues)
	}
	t := tree{file: name, lines: strings.Split(text, "\n"), anchors: map[string]anchor{}}
	tokens := lexer.Tokenize(text)
	if t.held = t.holdCommas(tokens); t.held {
		tokens = lexer.Tokenize(strings.Join(t.lines, "\n"))
	}
	if t.errs.Add(t.checkDepth(tokens)) || t.errs.Add(t.checkKeys(tokens)) || t.errs.Add(t.checkTags(tokens)) {
		return nil, t.errs.Err()
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		t.errs.Add(t.explain(err))
		return nil, t.errs.Err()
	}
	var root *Node
	for _, doc := range file.Docs {
		if _, directive := doc.Body.(*ast.DirectiveNode); doc.Body == nil || directive {
			continue
		}
		if root != nil {
			return nil, diag.Errorf(t.pos(doc.Body.GetToken()), "a second document starts here; a file holds one")
		}
		root = t.convert(doc.Body, 0)
	}
	if root == nil {
		return nil, diag.Errorf(whole, "the file is empty")
	}
	return root, t.errs.Err()
}

// plainText undoes the ways that editors save a file.
func plainText(data []byte) string {
	if len(data) > 1 && data[0] != 0 && data[1] == 0 {
		data = append([]byte{0xff, 0xfe}, data...) // UTF-16 without its mark
	}
	if decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data); err == nil {
		data = decoded
	}
	if !utf8.Valid(data) {
		data, _ = charmap.Windows1252.NewDecoder().Bytes(data)
	}
	if json.Valid(data) {
		data = bytes.ReplaceAll(data, []byte("\t"), []byte(" ")) // JSON allows tabs where YAML does not
	}
	return plainSpaces(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)))
}

// A tree turns the YAML library's syntax tree into nodes.
type tree struct {
	file    string
	lines   []string
	anchors map[string]anchor
	values  int
	held    bool // whether some commas are a [heldComma]
	errs    diag.List
}

type anchor struct {
	node   *Node
	values int
}

func (t *tree) pos(tk *token.Token) diag.Pos {
	if tk == nil {
		return diag.Pos{File: t.file}
	}
	return diag.Pos{File: t.file, Line: tk.Position.Line, Column: tk.Position.Column}
}

// checkDepth refuses deep nesting on one line before the parser, which is slow on it, begins.
func (t *tree) checkDepth(tokens token.Tokens) error {
	brackets, dashes := 0, 0
	for _, tk := range tokens {
		if dashes++; tk.Type != token.SequenceEntryType || tk.Prev == nil || tk.Prev.Position.Line != tk.Position.Line {
			dashes = 0
		}
		switch tk.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets--
		}
		if brackets+dashes > MaxDepth {
			return diag.Errorf(t.pos(tk), "values nest deeper than the limit of %d", MaxDepth)
		}
	}
	return nil
}

// checkKeys refuses huge mappings before the parser, whose time grows with the square of their keys, begins.
func (t *tree) checkKeys(tokens token.Tokens) error {
	type mapping struct{ column, keys int } // the column is 0 within brackets
	open, work := []mapping{{}}, 0
	closeBeyond := func(column int) {
		for open[len(open)-1].column > column {
			open = open[:len(open)-1]
		}
	}
	brackets := 0
	for _, tk := range tokens {
		switch {
		case tk.Type == token.SequenceStartType || tk.Type == token.MappingStartType:
			open, brackets = append(open, mapping{}), brackets+1
		case (tk.Type == token.SequenceEndType || tk.Type == token.MappingEndType) && brackets > 0:
			open, brackets = open[:len(open)-1], brackets-1
		case tk.Type == token.SequenceEntryType && brackets == 0:
			closeBeyond(tk.Position.Column)
		case tk.Type == token.MappingValueType && tk.Prev != nil:
			if column := max(tk.Prev.Position.Column, 1); brackets == 0 {
				if closeBeyond(column); open[len(open)-1].column < column {
					open = append(open, mapping{column: column})
				}
			}
			open[len(open)-1].keys++
			if work += open[len(open)-1].keys; work > MaxKeys*(MaxKeys+1)/2 {
				return diag.Errorf(t.pos(tk.Prev), "the mappings have more keys than the limit, which is %d in one or fewer in several; is it data rather than settings?", MaxKeys)
			}
		}
	}
	return nil
}

func (t *tree) explain(err error) error {
	var fault yaml.Error
	if !errors.As(err, &fault) {
		return diag.Errorf(diag.Pos{File: t.file}, "not valid YAML or JSON: %v", err)
	}
	pos, line := t.pos(fault.GetToken()), ""
	if pos.Line >= 1 && pos.Line <= len(t.lines) {
		line = t.lines[pos.Line-1]
	}
	return diag.Errorf(pos, "not valid YAML or JSON: %s; %s", fault.GetMessage(), syntaxHint(line))
}

func (t *tree) convert(from ast.Node, depth int) *Node {
	n := &Node{Pos: t.pos(from.GetToken())}
	if t.values++; depth > MaxDepth {
		t.errs.Addf(n.Pos, "values nest deeper than the limit of %d", MaxDepth)
		return n
	}
	switch from := from.(type) {
	case *ast.NullNode, *ast.CommentGroupNode:
	case *ast.MappingNode:
		t.mapping(n, from, depth)
	case *ast.SequenceNode:
		n.Shape, n.inline = List, from.IsFlowStyle
		for _, item := range from.Values {
			n.Items = append(n.Items, t.convert(item, depth+1))
		}
	case *ast.AnchorNode:
		before := t.values
		n = t.convert(from.Value, depth)
		t.anchors[from.Name.GetToken().Value] = anchor{n, t.values - before}
	case *ast.AliasNode:
		return t.alias(n, from.Value.GetToken().Value)
	case *ast.TagNode:
		return t.convert(from.Value, depth)
	case *ast.LiteralNode:
		n.Shape, n.Text = Scalar, from.Value.Value
		if n.Pos.Line < len(t.lines) {
			first := t.lines[n.Pos.Line]
			n.Pos.Line, n.Pos.Column = n.Pos.Line+1, 1+len(first)-len(strings.TrimLeft(first, " "))
		}
		n.written = t.asWritten(n)
	default:
		tk := from.GetToken()
		if n.Shape, n.Text = Scalar, tk.Value; t.held {
			n.Text = strings.ReplaceAll(n.Text, string(heldComma), ",")
		}
		if n.bare = tk.Type != token.SingleQuoteType && tk.Type != token.DoubleQuoteType; !n.bare {
			n.Pos.Column++
		}
		if strings.Contains(strings.TrimSpace(tk.Origin), "\n") {
			n.written = t.asWritten(n)
		}
	}
	return n
}

func (t *tree) alias(empty *Node, name string) *Node {
	a, ok := t.anchors[name]
	switch {
	case !ok:
		t.errs.Addf(empty.Pos, "no anchor &%s; quote text that begins with *", name)
	case t.values+a.values > MaxValues:
		t.errs.Addf(diag.Pos{File: t.file}, "aliases expand to more than the limit of %d values", MaxValues)
	default:
		t.values += a.values
		return a.node
	}
	return empty
}

func (t *tree) mapping(n *Node, from *ast.MappingNode, depth int) {
	n.Shape, n.inline = Mapping, from.IsFlowStyle
	seen := map[string]*Node{}
	var merged []*Node
	for i, pair := range from.Values {
		key, value := t.convert(pair.Key, depth+1), t.convert(pair.Value, depth+1)
		if i == 0 && !from.IsFlowStyle {
			n.Pos = key.Pos
		}
		switch {
		case pair.Key.IsMergeKey() && value.Shape == List:
			merged = append(merged, value.Items...)
		case pair.Key.IsMergeKey():
			merged = append(merged, value)
		case seen[key.Text] != nil:
			t.errs.Addf(key.Pos, "key %q is already on line %d; keep one", key.Text, seen[key.Text].Pos.Line)
		default:
			seen[key.Text], n.Keys, n.Items = key, append(n.Keys, key), append(n.Items, value)
		}
	}
	for _, base := range merged {
		if base.Shape == Scalar || base.Shape == List {
			t.errs.Addf(base.Pos, "<< merges keys and values, not %v; name an anchor, as in <<: *defaults", base.Shape)
		}
		for i, key := range base.Keys {
			if seen[key.Text] == nil {
				seen[key.Text], n.Keys, n.Items = key, append(n.Keys, key), append(n.Items, base.Items[i])
			}
		}
	}
}
