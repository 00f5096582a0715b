package order

import (
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/state"
	"github.com/weir/weir/internal/syntax"
)

// Over adds columns that depend on a row's neighbours, as SQL's OVER does.
type Over struct {
	By     []*syntax.Expr `json:"by,omitempty" doc:"The keys that partition the rows."`
	Order  []syntax.Order `json:"order,omitempty" doc:"The order within a partition. Without one, an aggregate covers the whole partition."`
	Select []syntax.Item  `json:"select" doc:"The columns to add: expressions over lag, lead, row_number, rank, dense_rank and running aggregates. An aggregate may have a frame, as in avg(sog) OVER (ROWS 4 PRECEDING)."`
}

// Kind describes the operator.
func (*Over) Kind() operator.Kind {
	return operator.Kind{
		Name: "over",
		Summary: "Adds columns computed from the rows before each one in its partition. " +
			"On an endless input, order by the event time or partition by window_start.",
		Example:     `{name: turns, type: over, input: ais, by: [mmsi], order: [time], select: ["cog - lag(cog) AS turn"]}`,
		LeastInputs: 1, MostInputs: 1,
	}
}

func (o *Over) String() string {
	return operator.List(o.Select) + operator.Clause("by", o.By) + operator.Clause("in order of", o.Order)
}

// An analysis is an Over bound to its input.
type analysis struct {
	in        operator.Stream
	keys      []*expr.Expr
	ordering  state.Ordering
	functions []*function
	results   []*expr.Expr // over the input's columns and then one for each function

	// time is the column that the watermark releases rows by, or -1.
	time int
	// running reports that a partition's rows are released bit by bit, rather than all together.
	running bool
}

// Bind checks the keys, the order and the calls.
func (o *Over) Bind(inputs []operator.Input) (*operator.Step, error) {
	a := &analysis{in: inputs[0].Stream}
	var errs diag.List
	var err error
	a.keys, a.ordering, err = bindKeysAndOrder(o.By, o.Order, a.in.Schema)
	errs.Add(err)
	schema := a.bindSelect(o.Select, &errs)
	if errs.Len() > 0 {
		guess := a.in
		guess.Schema = schema
		return operator.NewStep(guess), errs.Err()
	}
	looksAhead := slices.ContainsFunc(a.functions, func(f *function) bool { return f.name == "lead" })
	if a.time = timeKey(a.in, a.keys); a.time < 0 && !looksAhead {
		a.time = a.ordering.LeadingTime(a.in)
		a.running = a.time >= 0
	}
	switch {
	case a.time < 0 && a.in.Endless && looksAhead:
		return nil, operator.NeverEnds(diag.Pos{}, "use lag instead of lead, or partition by a window's window_start")
	case a.time < 0 && a.in.Endless:
		return nil, operator.NeverEnds(diag.Pos{}, "order by the event time, rising, or partition by a window's window_start")
	}
	out := a.in.HeldBy(a.time)
	out.Schema = schema
	step := operator.NewStep(out, operator.Keyed("", 1, a.keys, func() operator.Operator { return newAnalyser(a) }))
	step.Growth.Span = spanIf(a.time >= 0)
	return step, nil
}

// bindSelect returns the output's schema.
func (a *analysis) bindSelect(items []syntax.Item, errs *diag.List) (out batch.Schema) {
	var calls operator.Calls
	orderKnown := errs.Len() == 0
	lift := func(e *syntax.Expr) *syntax.Expr {
		if e.Op == syntax.Call && (e.Over != nil || IsAnalytic(e.Text) || expr.IsAggregate(e.Text)) {
			return calls.Lift(e)
		}
		return nil
	}
	a.results, _, out = calls.Bind(items, a.in.Schema, errs, lift, func(call *syntax.Expr) (batch.Type, error) {
		f, err := bindFunction(call, a.in.Schema)
		if err == nil && orderKnown {
			err = f.bindFrame(call, a.ordering)
		}
		if err != nil {
			return batch.Type{}, err
		}
		a.functions = append(a.functions, f)
		return f.result, nil
	})
	return out
}
