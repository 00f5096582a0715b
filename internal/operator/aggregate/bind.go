package aggregate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/syntax"
)

// A grouping is an aggregate bound to its input, and shared by all its tasks.
type grouping struct {
	spec       *Aggregate // explicit
	in, out    operator.Stream
	keys       []*expr.Expr
	aggregates []*expr.Aggregate

	// time is the input column that windows are cut from, or -1. With no window it is the
	// event-time key, if there is one.
	time int
	// bounded reports whether a finished group has a window_start and a window_end.
	bounded bool
	// finished is the schema of a finished group: keys, bounds, then each aggregate.
	finished batch.Schema
	results  []*expr.Expr // the output, over finished

	// error is what its sketches are allowed, and promises has what each keeps to. With none, it is exact.
	error    float64
	promises []string
}

func bind(a *Aggregate, in operator.Stream) (*grouping, error) { return bindWithin(a, in, 0) }

// sketched binds the aggregate with each error that is worth offering, unless no sketch can stand in for any of its functions.
func (g *grouping) sketched() (all []*grouping) {
	for _, e := range g.spec.Tolerance.Errors() {
		if other, err := bindWithin(g.spec, g.in, e); err == nil && other.promises != nil {
			all = append(all, other)
		}
	}
	return all
}

// name tells a sketched grouping's implementations and form from the exact one's.
func (g *grouping) name(exact string) string {
	if g.error == 0 {
		return exact
	}
	return operator.Within(cmp.Or(exact, "sketch"), g.error)
}

func (g *grouping) form() operator.Form { return operator.Form(g.name(string(Partials))) }

// groupBytes is 0 unless every aggregate's state has a bound.
func (g *grouping) groupBytes() float64 {
	bytes := 64.0
	for _, a := range g.aggregates {
		if a.MostBytes() == 0 {
			return 0
		}
		bytes += a.MostBytes()
	}
	return bytes
}

func bindWithin(a *Aggregate, in operator.Stream, allowed float64) (*grouping, error) {
	explicit := *a
	g := &grouping{spec: &explicit, in: in, time: -1, error: allowed}
	var errs diag.List
	if len(a.By)+len(a.Select) == 0 {
		errs.Addf(diag.Pos{}, "there is nothing to compute; add select, as in select: [\"count(*) AS n\"]")
	}
	for _, item := range a.By {
		var key *expr.Expr
		key, g.finished = operator.BindItem(item, in.Schema, g.finished, &errs)
		g.keys = append(g.keys, key)
	}
	if a.Window != nil {
		errs.Add(g.bindWindow(*a.Window))
	} else if errs.Len() == 0 {
		errs.Add(g.bindTimeKey())
	}
	g.bindSelect(&errs)
	return g, errs.Err()
}

// bindTimeKey looks for a key that event time passes, which finishes groups as a window would.
func (g *grouping) bindTimeKey() error {
	for _, time := range g.in.Times {
		for i, key := range g.keys {
			if column, ok := key.Column(); ok && column == time {
				if g.time < 0 {
					g.time = time
				}
				g.out.Times = append(g.out.Times, i)
			}
		}
	}
	if g.time < 0 && g.in.Endless {
		return operator.NeverEnds(diag.Pos{}, "add a window, such as window: {size: 1m}")
	}
	g.out.Watermarked, g.out.Endless = g.time >= 0 && g.in.Watermarked, g.in.Endless
	return nil
}

func (g *grouping) bindWindow(w Window) (err error) {
	g.bounded, g.spec.Window = true, &w
	start, end := len(g.finished), len(g.finished)+1
	switch sized := w.Size > 0 || w.Slide > 0; {
	case sized && w.Gap == 0 && w.Rows == 0:
		w.TimeWindow, g.time, err = w.Bind(g.in)
		g.out.Times = []int{start, end}
	case !sized && w.Gap > 0 && w.Rows == 0:
		g.time, err = g.in.BindTime(w.Time, w.At.Pos)
		g.out.Times = []int{end} // a session that is still open may have begun at any time
	case !sized && w.Gap == 0 && w.Rows > 0:
		if g.bounded = w.Time != nil || len(g.in.Times) > 0; g.bounded {
			g.time, err = g.in.BindTime(w.Time, w.At.Pos)
		}
	default:
		err = diag.Errorf(w.At.Pos, "a window has one of: size, size and slide, gap, or rows")
	}
	g.out.Watermarked, g.out.Endless = g.watermarked() && w.Rows == 0, g.in.Endless
	if !g.bounded {
		return err
	}
	if err == nil {
		w.Time = syntax.Ref(g.in.Schema[g.time].Name)
	}
	for _, name := range []string{operator.WindowStart, operator.WindowEnd} {
		if i := g.finished.Index(name); i >= 0 && err == nil {
			err = diag.Errorf(g.spec.By[i].Expr.Pos, "the window adds its own %s; take this key out, or name it otherwise with AS", name)
		}
		g.finished = append(g.finished, batch.Column{Name: g.finished.Unused(name), Type: batch.Time.Type()})
	}
	return err
}

func (g *grouping) bindSelect(errs *diag.List) {
	var calls operator.Calls
	g.spec.Select = slices.DeleteFunc(slices.Clone(g.spec.Select), g.repeatsKey)
	lift := func(e *syntax.Expr) *syntax.Expr { return g.lift(e, &calls, errs) }
	g.results, g.finished, g.out.Schema = calls.Bind(g.spec.Select, g.finished, errs, lift, func(call *syntax.Expr) (batch.Type, error) {
		if g.error > 0 {
			if sketch, promise := expr.Approximate(call, g.in.Schema, g.error, g.spec.Tolerance.Confidence); sketch != nil {
				call, g.promises = sketch, append(g.promises, promise)
			}
		}
		a, err := expr.BindAggregate(call, g.in.Schema)
		if err != nil {
			return batch.Type{}, err
		}
		g.aggregates = append(g.aggregates, a)
		return a.Type(), nil
	})
}

// repeatsKey reports whether item only names a column that the output has anyway.
func (g *grouping) repeatsKey(item syntax.Item) bool {
	return item.Expr.Op == syntax.Column && item.Expr.String() == syntax.QuoteName(item.Name()) && g.finished.Index(item.Name()) >= 0
}

// lift turns an aggregate call or a key in the select list into a column of the finished group.
func (g *grouping) lift(e *syntax.Expr, calls *operator.Calls, errs *diag.List) *syntax.Expr {
	if e.Op == syntax.Call && e.Over == nil && expr.IsAggregate(e.Text) {
		return calls.Lift(e)
	}
	for i, key := range g.spec.By {
		if key.Expr.Op == e.Op && key.Expr.String() == e.String() {
			return &syntax.Expr{Op: syntax.Column, Pos: e.Pos, Path: []string{g.finished[i].Name}}
		}
	}
	switch _, _, grouped := expr.Resolve(e.Path, g.finished); {
	case e.Op == syntax.Column && !grouped:
		if _, err := expr.Bind(e, g.in.Schema); !errs.Add(err) {
			errs.Addf(e.Pos, "%s has many values in a group; add it to the keys, or use an aggregate such as max(%s)", e, e)
		}
	case e.Op == syntax.Call && !expr.IsFunction(e.Text):
		_, err := expr.Bind(e, g.in.Schema) // a misspelt aggregate: its arguments are not to blame
		errs.Add(err)
	default:
		return nil
	}
	return &syntax.Expr{Op: syntax.Null, Pos: e.Pos}
}

// watermarked reports whether the watermark bounds the time that groups go by.
func (g *grouping) watermarked() bool { return g.in.Watermarked && slices.Contains(g.in.Times, g.time) }

// grid returns the windows. Grouping by an event-time key is a window of one microsecond.
func (g *grouping) grid() operator.Grid {
	if w := g.spec.Window; w != nil && w.Size > 0 {
		return w.Grid()
	}
	return operator.Grid{Size: 1, Slide: 1}
}

func (g *grouping) growth() operator.Growth {
	switch w := g.spec.Window; {
	case g.time < 0 && w == nil:
		return operator.Growth{Grouped: true}
	case w != nil && w.Size > 0:
		return operator.Growth{Grouped: true, Span: w.Size.Micros()}
	case w != nil && w.Gap > 0:
		return operator.Growth{Grouped: true, Span: w.Gap.Micros()}
	}
	return operator.Growth{Span: 1}
}

func (g *grouping) summarises() bool {
	return !slices.ContainsFunc(g.aggregates, (*expr.Aggregate).KeepsValues)
}

// partialKeys picks the keys out of partial aggregates, which begin with them.
func (g *grouping) partialKeys() []*expr.Expr {
	schema := make(batch.Schema, len(g.keys))
	for i, key := range g.keys {
		schema[i] = batch.Column{Name: fmt.Sprint("key", i), Type: key.Type()}
	}
	return operator.Columns(schema, operator.Span(0, len(schema))...)
}
