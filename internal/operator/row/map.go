package row

import (
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/syntax"
)

// Map computes each output row from one input row.
type Map struct {
	Select []syntax.Item `json:"select" doc:"The output columns, as in SQL. \"*\" stands for every input column, and a later entry of the same name replaces one of those."`
}

// Keep returns a map that passes on the named columns and no others.
func Keep(names []string) *Map {
	m := &Map{Select: make([]syntax.Item, len(names))}
	for i, name := range names {
		m.Select[i].Expr = syntax.Ref(name)
	}
	return m
}

// Kind describes the operator.
func (*Map) Kind() operator.Kind {
	return operator.Kind{
		Name: "map", Summary: "Picks, renames and computes columns.", LeastInputs: 1, MostInputs: 1,
		Example: `{name: metric, type: map, input: ais, select: ["*", sog * 1.852 AS kmh]}`,
	}
}

func (m *Map) String() string { return operator.List(m.Select) }

// Bind checks the select list and expands its stars.
func (m *Map) Bind(inputs []operator.Input) (*operator.Step, error) {
	in, out := inputs[0].Stream, inputs[0].Stream
	out.Schema, out.Times = nil, nil
	var errs diag.List
	items := m.expand(inputs[0], &errs)
	exprs := make([]*expr.Expr, len(items))
	for i, item := range items {
		exprs[i], out.Schema = operator.BindItem(item, in.Schema, out.Schema, &errs)
	}
	for _, time := range in.Times {
		for i, e := range exprs {
			if column, ok := e.Column(); ok && column == time {
				out.Times = append(out.Times, i)
			}
		}
	}
	step := operator.NewStep(out, operator.Implementation{New: func() operator.Operator {
		return &projector{inputs: []*expr.Projection{expr.NewProjection(exprs)}}
	}})
	step.Spec = &Map{Select: items}
	return step, errs.Err()
}

func (m *Map) expand(in operator.Input, errs *diag.List) (items []syntax.Item) {
	replaceable := map[string]int{}
	for _, item := range m.Select {
		if item.Expr.Op != syntax.Star {
			if i, ok := replaceable[item.Name()]; ok {
				items[i] = item
				delete(replaceable, item.Name())
			} else {
				items = append(items, item)
			}
			continue
		}
		if len(item.Expr.Path) > 0 && !slices.Equal(item.Expr.Path, []string{in.Name}) {
			errs.Addf(item.Expr.Pos, "%s names no input; write \"*\"", item.Expr)
		}
		for _, c := range in.Schema {
			ref := syntax.Ref(c.Name)
			ref.Pos, replaceable[c.Name] = item.Expr.Pos, len(items)
			items = append(items, syntax.Item{Expr: ref})
		}
	}
	return items
}

// A projector evaluates a list of expressions, which may differ from input to input.
type projector struct {
	operator.Timeless
	inputs []*expr.Projection
}

func (p *projector) Push(input int, b *batch.Batch, out operator.Emitter) error {
	projected, err := p.inputs[input].Eval(b)
	if err != nil {
		return err
	}
	return out.Emit(operator.Main, projected)
}
