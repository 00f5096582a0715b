package order

import (
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator/state"
	"github.com/weir/weir/internal/syntax"
)

var analytics = []string{"lag", "lead", "row_number", "rank", "dense_rank"}

// IsAnalytic reports whether name is a function that only makes sense over a partition.
func IsAnalytic(name string) bool { return slices.Contains(analytics, name) }

// A function is one call in an Over's select list.
type function struct {
	name   string
	result batch.Type

	values []*expr.Expr // lag and lead: the value, and what stands in where there is no such row
	offset int

	aggregate *expr.Aggregate
	byRows    bool  // the frame ends at the row itself, and not at its last peer
	moving    bool  // the frame's start follows the row
	preceding int64 // by this many rows, or this much of the order's key
}

func bindFunction(call *syntax.Expr, schema batch.Schema) (f *function, err error) {
	f = &function{name: call.Text, result: batch.Int.Type()}
	switch {
	case call.Over != nil && len(call.Over.Partition)+len(call.Over.Order) > 0:
		return nil, diag.Errorf(call.Pos, "give the partition and order as the operator's by: and order:; OVER holds only a frame here")
	case expr.IsAggregate(f.name):
		if f.aggregate, err = expr.BindAggregate(call, schema); err == nil {
			f.result = f.aggregate.Type()
		}
		return f, err
	case !IsAnalytic(f.name):
		return nil, diag.Errorf(call.Pos, "%s is neither an aggregate nor a function for OVER%s", f.name, diag.Suggest(f.name, analytics))
	case call.Distinct || call.Filter != nil:
		return nil, diag.Errorf(call.Pos, "%s takes neither DISTINCT nor FILTER", f.name)
	case f.name == "lag" || f.name == "lead":
		return f, f.bindShift(call, schema)
	case len(call.Args) > 0:
		return nil, diag.Errorf(call.Pos, "%s takes no arguments", f.name)
	}
	return f, nil
}

func (f *function) bindShift(call *syntax.Expr, schema batch.Schema) error {
	if len(call.Args) < 1 || len(call.Args) > 3 {
		return diag.Errorf(call.Pos, "%s takes a value, and optionally how many rows away and a default", f.name)
	}
	args := slices.Concat(call.Args, []*syntax.Expr{nil, {Op: syntax.Number, Text: "1"}, {Op: syntax.Null}}[len(call.Args):])
	offset, err := constantDistance(args[1], batch.Int)
	if err != nil {
		return err
	}
	// COALESCE finds the type that the two share, letting a literal default take the value's.
	both, err := expr.Bind(&syntax.Expr{Op: syntax.Call, Pos: call.Pos, Text: "coalesce", Args: []*syntax.Expr{args[0], args[2]}}, schema)
	if err != nil {
		return err
	}
	f.offset, f.result = int(offset), both.Type()
	for _, arg := range []*syntax.Expr{args[0], args[2]} {
		value, err := expr.Bind(arg, schema)
		if err == nil {
			value, err = expr.Convert(value, f.result)
		}
		if err != nil {
			return err
		}
		f.values = append(f.values, value)
	}
	return nil
}

func (f *function) bindFrame(call *syntax.Expr, ordering state.Ordering) (err error) {
	if call.Over == nil || f.aggregate == nil {
		return nil
	}
	frame := call.Over.Frame
	if f.byRows, f.moving = frame.Rows, frame.Preceding != nil; !f.moving {
		return nil
	}
	kind := batch.Int
	if !f.byRows {
		if len(ordering.Keys) != 1 || ordering.Descends() || !ordering.Keys[0].Type().Temporal() && ordering.Keys[0].Type().Kind != batch.Int {
			return diag.Errorf(frame.Preceding.Pos, "RANGE … PRECEDING needs an order by one time or integer, rising; ROWS works with any")
		}
		if ordering.Keys[0].Type().Temporal() {
			kind = batch.Interval
		}
	}
	f.preceding, err = constantDistance(frame.Preceding, kind)
	return err
}

func constantDistance(e *syntax.Expr, kind batch.Kind) (int64, error) {
	bound, err := expr.Bind(e, nil)
	if err == nil && e.Op == syntax.String {
		bound, err = expr.Convert(bound, kind.Type())
	}
	if err == nil && bound.Type().Kind == kind {
		if value, _ := bound.Constant(); value != nil && value.(int64) >= 0 && value.(int64) < 1<<60 {
			return value.(int64), nil
		}
	}
	return 0, diag.Errorf(e.Pos, "%s must be a constant %s that is not negative", e, kind)
}

// needsPeers reports whether a row's result depends on the later rows that tie with it.
func (f *function) needsPeers() bool {
	return f.name == "rank" || f.name == "dense_rank" || f.aggregate != nil && !f.byRows
}
