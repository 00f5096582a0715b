package parquet

import (
	"fmt"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weir/weir/internal/batch"
)

// A node is a column, or a part of one, with the levels that say where its values belong.
type node struct {
	batch.Column
	children []*node // a struct's fields, or a list's element
	// first and end bound the leaves under the node, which are numbered across the file.
	first, end int
	// present is the definition level from which the value is not NULL. One more means that a list has elements.
	present byte
	// repeats is the repetition level of a list's second and later elements. For a leaf, it is that of the innermost list.
	repeats byte

	physical   parquet.Type
	convert    converter
	unsigned64 bool
}

// A schemaWalker turns the footer's flattened tree into nodes.
type schemaWalker struct {
	rest   []meta.SchemaElement
	leaves []*node
}

// levels count the optional and repeated nodes on a path.
type levels struct{ definition, repetition, depth byte }

func (l levels) repeated() levels { return levels{l.definition + 1, l.repetition + 1, l.depth} }

func readSchema(elements []meta.SchemaElement) (columns, leaves []*node, err error) {
	w := schemaWalker{rest: elements}
	root, err := w.group(w.take(), levels{})
	if err != nil {
		return nil, nil, err
	}
	return root.children, w.leaves, nil
}

func (w *schemaWalker) take() *meta.SchemaElement {
	e := &w.rest[0]
	w.rest = w.rest[1:]
	return e
}

func (w *schemaWalker) field(above levels) (*node, error) {
	e := w.take()
	switch e.RepetitionType.V {
	case meta.Optional:
		above.definition++
	case meta.Repeated:
		element, err := w.value(e, above.repeated())
		return listOf(e.Name, element, above), err
	}
	return w.value(e, above)
}

// value reads the rest of an element, whose own repetition is already counted.
func (w *schemaWalker) value(e *meta.SchemaElement, at levels) (*node, error) {
	switch at.depth++; {
	case at.depth > batch.MaxDepth:
		return nil, fmt.Errorf("it nests deeper than the limit of %d levels", batch.MaxDepth)
	case e.Type.Valid:
		n := &node{Column: batch.Column{Name: e.Name}, first: len(w.leaves), end: len(w.leaves) + 1, present: at.definition}
		n.repeats, n.physical = at.repetition, physicalType(e)
		n.Type, n.convert = leafType(e)
		integer, _ := logicalType(e).(*meta.IntType)
		n.unsigned64 = integer != nil && !integer.IsSigned && e.Type.V == meta.Int64
		w.leaves = append(w.leaves, n)
		return n, nil
	case e.NumChildren.V == 1 && w.rest[0].RepetitionType.V == meta.Repeated && (isList(e) || isMap(e)):
		return w.list(e, at)
	}
	return w.group(e, at)
}

// list follows the specification's rules for the older, two-level lists. A map is a list of its entries.
func (w *schemaWalker) list(e *meta.SchemaElement, at levels) (element *node, err error) {
	inner := w.take()
	if isList(e) && !inner.Type.Valid && inner.NumChildren.V == 1 && inner.Name != "array" && inner.Name != e.Name+"_tuple" {
		element, err = w.field(at.repeated())
	} else {
		element, err = w.value(inner, at.repeated())
	}
	return listOf(e.Name, element, at), err
}

func listOf(name string, element *node, at levels) *node {
	if element == nil {
		return nil
	}
	return &node{
		Column: batch.Column{Name: name, Type: batch.ListOf(element.Type)}, children: []*node{element},
		first: element.first, end: element.end, present: at.definition, repeats: at.repetition + 1,
	}
}

func (w *schemaWalker) group(e *meta.SchemaElement, at levels) (*node, error) {
	if e.NumChildren.V < 1 {
		return nil, fmt.Errorf("the group %q has no columns", e.Name)
	}
	n := &node{first: len(w.leaves), present: at.definition}
	var fields batch.Schema
	taken := map[string]bool{}
	for range e.NumChildren.V {
		child, err := w.field(at)
		if err != nil {
			return nil, err
		}
		if taken[child.Name] {
			child.Name = fields.Unused(child.Name)
		}
		n.children, fields, taken[child.Name] = append(n.children, child), append(fields, child.Column), true
	}
	n.Column, n.end = batch.Column{Name: e.Name, Type: batch.StructOf(fields)}, len(w.leaves)
	return n, nil
}

func isList(e *meta.SchemaElement) bool {
	_, logical := e.LogicalType.Value.(*meta.ListType)
	return logical || isConverted(e, deprecated.List)
}

func isMap(e *meta.SchemaElement) bool {
	_, logical := e.LogicalType.Value.(*meta.MapType)
	return logical || isConverted(e, deprecated.Map) || isConverted(e, deprecated.MapKeyValue)
}

func isConverted(e *meta.SchemaElement, t deprecated.ConvertedType) bool {
	return e.ConvertedType.Valid && e.ConvertedType.V == t
}
