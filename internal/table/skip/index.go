// Package skip decides, from what is known of a file, that none of its rows can meet
// a condition. It performs no I/O. Begin with [Spec] for making summaries of files, and
// with [Compile] for using them.
//
// The core works out a [Range] for each expression in a condition. What it knows of
// indexes and functions comes from a registry: see [Kind] and [Rule].
package skip

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/syntax"
)

// A Spec names an index: a kind, and the columns or other expressions that it summarises.
type Spec struct {
	Kind string
	Of   []*syntax.Expr
}

// Parse reads an index such as box(lat, lon). It leaves the kind to [Spec.Bind], so a
// table can list an index that only another program has registered.
func Parse(text string, at diag.Pos) (Spec, error) {
	e, err := syntax.ParseExpr(text, at)
	if err != nil {
		return Spec{}, err
	}
	if e.Op != syntax.Call || len(e.Args) == 0 || e.Distinct || e.Filter != nil || e.Over != nil {
		return Spec{}, diag.Errorf(e.Pos, "%s is not an index; write a kind and what it covers, such as bloom(name) or box(lat, lon)", e)
	}
	return Spec{Kind: e.Text, Of: e.Args}, nil
}

// String spells s so that [Parse] reads it back.
func (s Spec) String() string {
	return (&syntax.Expr{Op: syntax.Call, Text: s.Kind, Args: s.Of}).String()
}

// An Index is a spec bound to a table's columns. It is immutable, so goroutines may share it.
type Index struct {
	// Spec spells each column as the schema does.
	Spec Spec

	kind    Kind
	columns int
	of      []*expr.Expr
	types   []batch.Type
	header  []byte
}

// version is the first byte of a summary. Then come a CRC-32 of the index's kind and types,
// the length of the rest, and what the kind wrote.
const version = 1

// Bind looks up s's kind and names.
func (s Spec) Bind(schema batch.Schema) (*Index, error) {
	var at diag.Pos
	if len(s.Of) > 0 {
		at = s.Of[0].Pos
	}
	kind, ok := kinds.find(s.Kind)
	if !ok {
		return nil, diag.Errorf(at, "no kind of index %q%s", s.Kind, diag.Suggest(s.Kind, kinds.names()))
	}
	if len(s.Of) != len(kind.Takes) {
		return nil, diag.Errorf(at, "%s has the wrong number of expressions; write %s(%s)", s, s.Kind, strings.Join(kind.Takes, ", "))
	}
	x := &Index{Spec: Spec{Kind: s.Kind}, kind: kind, columns: len(schema)}
	var mistakes diag.List
	for _, e := range s.Of {
		bound, err := expr.Bind(e, schema)
		if mistakes.Add(err) {
			continue
		}
		if isConstant(bound) {
			mistakes.Addf(e.Pos, "%s is the same in every row, so an index of it skips nothing; name a column, with no single quotes", e)
		} else if err := kind.Check(bound.Type()); err != nil {
			mistakes.Addf(e.Pos, "%s cannot index %s, which is %s: %v", s.Kind, e, bound.Type(), err)
		}
		x.Spec.Of, x.of, x.types = append(x.Spec.Of, respell(e, schema)), append(x.of, bound), append(x.types, bound.Type())
	}
	if err := mistakes.Err(); err != nil {
		return nil, err
	}
	x.header = binary.LittleEndian.AppendUint32([]byte{version}, crc32.ChecksumIEEE(fmt.Append(nil, s.Kind, x.types)))
	return x, nil
}

func isConstant(e *expr.Expr) bool {
	_, constant := e.Constant()
	return constant
}

// respell returns e with each column named as the schema names it.
func respell(e *syntax.Expr, schema batch.Schema) *syntax.Expr {
	return syntax.Replace(e, func(part *syntax.Expr) *syntax.Expr {
		if part.Op != syntax.Column {
			return nil
		}
		column, fields, ok := expr.Resolve(part.Path, schema)
		if !ok {
			return part
		}
		return &syntax.Expr{Op: syntax.Column, Pos: part.Pos, Path: append([]string{schema[column].Name}, fields...)}
	})
}

// body returns what the kind wrote into a summary, unless that is cut short, or of another version, kind or type.
func (x *Index) body(summary []byte) ([]byte, bool) {
	rest, ok := bytes.CutPrefix(summary, x.header)
	length, n := binary.Uvarint(rest)
	if !ok || n <= 0 || length != uint64(len(rest)-n) {
		return nil, false
	}
	return rest[n:], true
}

// A Builder makes one file's summary, for one goroutine.
type Builder struct {
	index      *Index
	values     *expr.Projection
	summarizer Summarizer // nil once a row has been missed
}

// NewBuilder returns a builder that has seen no rows.
func (x *Index) NewBuilder() *Builder {
	return &Builder{index: x, values: expr.NewProjection(x.of), summarizer: x.kind.NewSummarizer(x.types)}
}

// Add takes rows with the whole schema. If an expression fails on one, the file gets no summary.
func (b *Builder) Add(rows *batch.Batch) error {
	if len(rows.Columns) != b.index.columns {
		b.summarizer = nil
		return fmt.Errorf("index %s: the rows have %d columns, and the table has %d", b.index.Spec, len(rows.Columns), b.index.columns)
	}
	if b.summarizer == nil || rows.Rows == 0 {
		return nil
	}
	if values, err := b.values.Eval(rows); err != nil || !b.summarizer.Add(values) {
		b.summarizer = nil
	}
	return nil
}

// Finish returns the summary, or nil if it can say nothing.
func (b *Builder) Finish() []byte {
	if b.summarizer == nil {
		return nil
	}
	body := b.summarizer.Finish()
	if body == nil {
		return nil
	}
	return slices.Concat(b.index.header, binary.AppendUvarint(nil, uint64(len(body))), body)
}
