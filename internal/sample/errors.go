package sample

import (
	"math"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/workflow"
)

// comparedRows is the sample of a workflow in which sketches feed other operators. On fewer rows, a sketch is often exact.
const comparedRows = 8 * Rows

// replayRoom lets a replay run to its end unless it explodes, since half of one cannot be compared.
const replayRoom = 64

// sinkErrors runs all that follows n on the sample, after its exact implementation and after each approximate one.
// Where that cannot be done, nothing is known, and the error counts as the whole.
func (s *sampler) sinkErrors(w *workflow.Workflow, n *workflow.Node) map[float64]float64 {
	errors, reach := map[float64]float64{}, trace(w, n)
	exact := s.replay(w, n, n.Step.Implementations[0], reach)
	for _, impl := range n.Step.Implementations {
		if impl.Error == 0 || impl.Accepts != operator.Rows {
			continue
		}
		rough := s.replay(w, n, impl, reach)
		if exact == nil || rough == nil {
			errors[impl.Error] = 1
			continue
		}
		for _, sink := range w.Sinks {
			if in := sink.Inputs[0]; reach[in.Node] != nil {
				errors[impl.Error] = max(errors[impl.Error], difference(in.Stream().Schema, reach[in.Node].columns, exact[in].batches, rough[in].batches))
			}
		}
	}
	return errors
}

// replay returns the rows of each node that n reaches, or nil if one fails.
func (s *sampler) replay(w *workflow.Workflow, n *workflow.Node, impl operator.Implementation, reach map[*workflow.Node]*taint) map[workflow.Port]*stream {
	streams := map[workflow.Port]*stream{}
	for _, m := range w.Nodes() {
		if reach[m] == nil || len(m.Step.Outputs) == 0 {
			continue
		}
		inputs := make([]*stream, len(m.Inputs))
		for i, in := range m.Inputs {
			if inputs[i] = streams[in]; inputs[i] == nil {
				inputs[i] = s.streams[formed{port: in}]
			}
		}
		if m != n && len(m.Step.Implementations) > 0 {
			impl = m.Step.Implementations[0]
		}
		if len(m.Step.Implementations) == 0 || slices.Contains(inputs, nil) {
			return nil
		}
		t := tryWithin(impl, inputs, 1, replayRoom)
		if t == nil || t.done < 1 || countRows(t.Batches) < t.rowsOut {
			return nil
		}
		streams[m.Main()] = &stream{batches: t.Batches, rows: t.rowsOut}
		for output := 1; output < len(m.Step.Outputs); output++ {
			streams[workflow.Port{Node: m, Output: output}] = t.aside(output)
		}
	}
	return streams
}

// difference is the mean error of some rows. They are matched by the columns that no sketch has touched, and then in the order of
// the others. A row's error is the largest of its values', and one that only one side has is wholly wrong. With no row on either
// side, as when the sample's counts all fall short of a threshold, nothing is known, and the error counts as the whole.
func difference(schema batch.Schema, touched map[string]bool, exact, rough []*batch.Batch) float64 {
	var keys, values []int
	for c, column := range schema {
		if touched[column.Name] {
			values = append(values, c)
		} else {
			keys = append(keys, c)
		}
	}
	compare := func(columns []int, a *batch.Batch, i int32, b *batch.Batch, j int32) int {
		for _, c := range columns {
			if order := batch.Compare(a.Columns[c], int(i), b.Columns[c], int(j)); order != 0 {
				return order
			}
		}
		return 0
	}
	sorted := func(batches []*batch.Batch) (*batch.Batch, []int32) {
		all, by := batch.New(schema.Types()), slices.Concat(keys, values)
		for _, b := range batches {
			all.Append(b)
		}
		rows := batch.Sequence(nil, all.Rows)
		slices.SortFunc(rows, func(i, j int32) int { return compare(by, all, i, all, j) })
		return all, rows
	}
	a, as := sorted(exact)
	b, bs := sorted(rough)
	var rows, sum float64
	for ; len(as) > 0 && len(bs) > 0; rows++ {
		order, worst := compare(keys, a, as[0], b, bs[0]), 1.0
		if order == 0 {
			worst = 0
			for _, c := range values {
				worst = max(worst, off(a.Columns[c].Value(int(as[0])), b.Columns[c].Value(int(bs[0])), schema[c].Type))
			}
		}
		if sum += worst; order <= 0 {
			as = as[1:]
		}
		if order >= 0 {
			bs = bs[1:]
		}
	}
	rest := float64(len(as) + len(bs))
	if rows+rest == 0 {
		return 1
	}
	return (sum + rest) / (rows + rest)
}

// off is relative for numbers, and at most 1. Of lists and structs it is the mean of their parts'.
func off(exact, rough any, t batch.Type) float64 {
	if parts, ok := exact.([]any); ok {
		others, _ := rough.([]any)
		sum := math.Abs(float64(len(parts) - len(others)))
		for i := range min(len(parts), len(others)) {
			if t.Kind == batch.List {
				sum += off(parts[i], others[i], *t.Elem)
			} else {
				sum += off(parts[i], others[i], t.Fields[i].Type)
			}
		}
		return sum / float64(max(len(parts), len(others), 1))
	}
	x, y := number(exact), number(rough)
	switch {
	case exact == rough, t.Kind == batch.Float && (exact == nil) == (rough == nil) && math.IsNaN(x) && math.IsNaN(y):
		return 0
	case t.Numeric() && math.Abs(y-x) < math.Abs(x):
		return math.Abs((y - x) / x)
	}
	return 1
}

func number(value any) float64 {
	switch x := value.(type) {
	case int64:
		return float64(x)
	case float64:
		return x
	case batch.Int128:
		f, _ := x.Big().Float64()
		return f
	}
	return math.NaN()
}
