package series

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/synopsis"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/unit"
)

// Correlate finds the pairs of series that move together.
type Correlate struct {
	Of        *syntax.Expr `json:"of" doc:"What names a stream. Each may have one row for each event time."`
	Series    *syntax.Expr `json:"series,omitempty" doc:"The list of numbers. By default, the column series. One that is constant, or has a NULL, NaN or infinity, is in no pair."`
	Above     float64      `json:"above" min:"0" doc:"The correlation that a pair must exceed, below 1."`
	Strategy  string       `json:"strategy,omitempty" enum:"dft,every-pair" doc:"Whether to rule pairs out by their Fourier coefficients, or to compute all. Both find the same. By default the optimizer chooses."`
	At        document.Where
	Tolerance operator.Tolerance
}

// Kind describes the operator.
func (*Correlate) Kind() operator.Kind {
	return operator.Kind{
		Name: "correlate", LeastInputs: 1, MostInputs: 1, Example: `{name: alike, type: correlate, input: paces, of: mmsi, above: 0.9}`,
		Summary: "Compares the rows of each event time, such as one window's series, or else all rows. " +
			"It yields the event-time columns, a and b, the names of two streams with the lesser first, and their Pearson's correlation.",
	}
}

func (c *Correlate) String() string {
	text := fmt.Sprintf("%s of %s above %v", c.Reads()[1], c.Of, c.Above)
	if c.Strategy != "" {
		text += " by " + c.Strategy
	}
	return text
}

// Reads lists all that it computes from its input, but for the event times.
func (c *Correlate) Reads() []*syntax.Expr {
	series := syntax.Ref(column)
	series.Pos = c.At.Pos
	return []*syntax.Expr{c.Of, cmp.Or(c.Series, series)}
}

// Allowing offers hyperplanes too.
func (c Correlate) Allowing(t operator.Tolerance) operator.Spec {
	c.Tolerance = t
	return &c
}

// Bind offers each method. Every task gets all the series, and does a part of the pairs.
func (c *Correlate) Bind(inputs []operator.Input) (*operator.Step, error) {
	var errs diag.List
	in := inputs[0].Stream
	name, err := expr.Bind(c.Of, in.Schema)
	errs.Add(err)
	series, err := operator.BindAs(c.Reads()[1], in.Schema, expr.FloatList())
	if errs.Add(err); c.Above >= 1 {
		errs.Addf(c.At.Of("above"), "no correlation is above %v; a usual threshold is 0.9", c.Above)
	}
	if in.Endless && len(in.Times) == 0 {
		errs.Add(operator.NeverEnds(c.At.Pos, "keep the window_start of its series"))
	}
	if errs.Len() > 0 {
		return nil, errs.Err()
	}
	out, held := in.Pick(in.Times), append(operator.Columns(in.Schema, in.Times...), name, series)
	for _, added := range (batch.Schema{{Name: "a", Type: name.Type()}, {Name: "b", Type: name.Type()}, {Name: "correlation", Type: batch.Float.Type()}}) {
		out.Schema = append(out.Schema, batch.Column{Name: out.Schema.Unused(added.Name), Type: added.Type})
	}
	step := operator.NewStep(out)
	offer := func(name string, method synopsis.Method, divided, missed float64, bound string) {
		if c.Strategy != "" && c.Strategy != name {
			return
		}
		step.Implementations = append(step.Implementations, operator.Implementation{
			Name: name, Routes: []operator.Route{{Broadcast: true}}, Divided: divided, Error: missed, Bound: bound,
			New: func() operator.Operator {
				return &correlator{
					finder: synopsis.Finder{Method: method, Above: c.Above, Missed: missed}, at: c.At.Pos, out: out,
					project: expr.NewProjection(held), types: operator.Types(held), groups: map[int64]*batch.Batch{}, pairs: batch.New(out.Schema.Types()),
				}
			},
		})
	}
	offer("dft", synopsis.ByDFT, 0.75, 0, "")
	offer("every-pair", synopsis.EveryPair, 0.98, 0, "")
	for _, missed := range c.Tolerance.Errors() {
		offer(operator.Within("hyperplanes", missed), synopsis.ByHyperplanes, 0.3, missed, "each pair is missed with a chance of at most "+unit.Percent(missed)+", and none is false")
	}
	step.Growth, step.Summarises = operator.Growth{Squared: true}, true
	return step, nil
}

// A correlator holds rows by their time: the event-time columns, the name and the series.
type correlator struct {
	finder  synopsis.Finder
	at      diag.Pos
	out     operator.Stream
	project *expr.Projection
	types   []batch.Type
	groups  map[int64]*batch.Batch
	held    int64

	firsts, seconds []int32
	pairs           *batch.Batch
}

// Share is as in [operator.Sharer].
func (c *correlator) Share(task, tasks int) { c.finder.Part, c.finder.Parts = task, tasks }

func (c *correlator) Push(_ int, b *batch.Batch, _ operator.Emitter) error {
	rows, err := c.project.Eval(b)
	if err == nil {
		c.hold(rows)
	}
	return err
}

// hold shares the lists, which nothing changes.
func (c *correlator) hold(rows *batch.Batch) {
	timeOf := func(row int) int64 {
		if len(c.out.Times) == 0 {
			return operator.End - 1
		}
		return rows.Columns[0].Ints[row]
	}
	for from, to := 0, 0; from < rows.Rows; from = to {
		time := timeOf(from)
		for to < rows.Rows && timeOf(to) == time {
			to++
		}
		if c.groups[time] == nil {
			c.groups[time] = batch.New(c.types)
		}
		c.groups[time].Append(rows.Slice(from, to))
	}
	c.held += rows.Bytes()
}

func (c *correlator) Advance(w int64, out operator.Emitter) (int64, error) {
	w = operator.Trusted(w, c.out.Watermarked && len(c.out.Times) > 0)
	if w == operator.Dawn {
		return w, nil
	}
	for _, time := range slices.Sorted(maps.Keys(c.groups)) {
		if time >= w {
			break
		}
		rows := c.groups[time]
		delete(c.groups, time)
		if c.held -= rows.Bytes(); len(c.groups) == 0 {
			c.held = 0
		}
		if err := c.compare(rows, out); err != nil {
			return 0, err
		}
	}
	return w, nil
}

// compare sorts the rows by name first, so that all tasks number them alike.
func (c *correlator) compare(rows *batch.Batch, out operator.Emitter) (err error) {
	names, lists := rows.Columns[len(c.types)-2], rows.Columns[len(c.types)-1]
	order := slices.DeleteFunc(batch.Sequence(nil, rows.Rows), func(row int32) bool { return expr.FloatsOf(lists, int(row)) == nil })
	slices.SortFunc(order, func(a, b int32) int { return batch.Compare(names, int(a), names, int(b)) })
	series := make([][]float64, len(order))
	for i, row := range order {
		series[i] = lists.Lists[row].Floats
		if i > 0 && batch.Compare(names, int(row), names, int(order[i-1])) == 0 {
			return diag.Errorf(c.at, "the stream %s has two series at one time; name each by all the keys that it was made by", names.AppendJSON(nil, int(row)))
		} else if len(series[i]) != len(series[0]) {
			return diag.Errorf(c.at, "the series of %s has %d values and that of %s has %d; the operator series makes them equally long",
				names.AppendJSON(nil, int(order[0])), len(series[0]), names.AppendJSON(nil, int(row)), len(series[i]))
		}
	}
	correlations := c.pairs.Columns[len(c.pairs.Columns)-1]
	flush := func() {
		for k, v := range rows.Columns[:len(c.types)-1] {
			c.pairs.Columns[k].AppendRows(v, c.firsts)
		}
		c.pairs.Columns[len(c.types)-1].AppendRows(names, c.seconds)
		if c.pairs.Rows = len(c.firsts); err == nil {
			err = operator.EmitAll(out, c.pairs)
		}
		c.firsts, c.seconds = c.firsts[:0], c.seconds[:0]
		c.pairs.Reset()
	}
	c.finder.Find(series, func(a, b int32, correlation float64) {
		c.firsts = append(c.firsts, order[a])
		c.seconds = append(c.seconds, order[b])
		correlations.Floats = append(correlations.Floats, correlation)
		if len(c.firsts) == batch.Size {
			flush()
		}
	})
	flush()
	return err
}

func (c *correlator) StateBytes() int64 { return max(c.held, 0) + int64(c.finder.Bytes()) }

func (c *correlator) Save() ([]operator.Table, error) {
	all := batch.New(c.types)
	for _, time := range slices.Sorted(maps.Keys(c.groups)) {
		all.Append(c.groups[time])
	}
	return []operator.Table{{Rows: all, Keys: &batch.Batch{Rows: all.Rows}}}, nil
}

func (c *correlator) Restore(_ int64, tables []*batch.Batch) error {
	c.hold(tables[0])
	return nil
}
