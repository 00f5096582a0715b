package expr

import (
	"reflect"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/syntax"
)

func aggregates() []*function {
	return append([]*function{
		define("count", "The number of rows, as `count(*)`, or of values.", counting(), counting(anything)),
		define("sum", "The total. It is exact except for floats, and an error only if the result does not fit.",
			exactSumOf(integers.Type), floatSumOf(false), exactSumOf(anyDecimal), exactSumOf(intervals.Type)),
		define("avg", "The mean.",
			exactMeanOf(integers.Type, floats.Type), floatSumOf(true), exactMeanOf(anyDecimal, floats.Type), exactMeanOf(intervals.Type, intervals.Type)),
		define("min", "The least value.", extremesOf(false)...),
		define("max", "The greatest value.", extremesOf(true)...),
		define("bool_and every", "Whether all are true.", extremeOf(booleans, false, booleanLess)),
		define("bool_or", "Whether any is true.", extremeOf(booleans, true, booleanLess)),
		define("median", "The middle value, or halfway between the two middle ones. It keeps every value.",
			medianOf(floats, midFloat), medianOf(times, midInt), medianOf(intervals, midInt)),
		define("percentile_cont quantile_cont", "`(x, q)`, or `(q) WITHIN GROUP (ORDER BY x)`: the value at the share q of the way from the least to the greatest by rank, between two if need be. It keeps every value.",
			percentileOf(floats, continuous(partwayFloat)), percentileOf(times, continuous(partwayInt)), percentileOf(intervals, continuous(partwayInt))),
		define("percentile_disc quantile_disc", "Written alike: the least value that at least the share q of all are not above. It keeps every value, and unlike `quantile` is never traded for a sketch.",
			percentileOf(integers, discrete), percentileOf(floats, discrete), percentileOf(times, discrete), percentileOf(intervals, discrete)),
		define("var_samp variance", "The variance of a sample: NULL for one value.", spreadOf(sample, false)),
		define("var_pop", "The variance of a population.", spreadOf(population, false)),
		define("stddev_samp stddev", "The standard deviation of a sample: NULL for one value.", spreadOf(sample, true)),
		define("stddev_pop", "The standard deviation of a population.", spreadOf(population, true)),
		define("covar_samp", "The covariance of a sample: NULL for one pair.", comomentsOf(covariance(sample))),
		define("covar_pop", "The covariance of a population.", comomentsOf(covariance(population))),
		define("corr", "Pearson's correlation: NULL if either side never varies.", comomentsOf(correlation)),
		define("circular_var", "The spread of angles in degrees, from 0 to 1: one minus the length of their mean unit vector.",
			directionsOf(circularVariance)),
		define("circular_mean", "The mean of angles in degrees, from 0 up to 360: NULL if they cancel out.", directionsOf(circularMean)),
	}, valueKeepers()...)
}

// IsAggregate reports whether the function with this name is an aggregate.
func IsAggregate(name string) bool {
	f := lookup(name)
	return f != nil && f.isAggregate()
}

// An Aggregate is a bound call of an aggregate function. It is immutable, so goroutines
// may share it, each with an [Accumulator] of its own.
type Aggregate struct {
	plan   summaryPlan
	args   []*Expr
	filter *Expr
}

// BindAggregate is [Bind] for a call of an aggregate. It ignores the call's OVER.
func BindAggregate(call *syntax.Expr, s batch.Schema) (*Aggregate, error) {
	if call.Op == syntax.Call && lookup(call.Text) == nil {
		return nil, unknownFunction(call)
	}
	if call.Op != syntax.Call || !IsAggregate(call.Text) {
		return nil, diag.Errorf(call.Pos, "%s is not an aggregate, such as count(*) or sum(x)", call)
	}
	b, a := newBinder(s), &Aggregate{}
	if call.Filter != nil {
		a.filter, _ = b.finish(b.condition(call.Filter, "a FILTER"))
	}
	if args, ok := b.aggregateArgs(call); ok {
		b.mistakes.Add(a.resolve(call, args))
	}
	if err := b.mistakes.Err(); err != nil {
		return nil, err
	}
	return a, nil
}

func (b *binder) aggregateArgs(call *syntax.Expr) ([]*Expr, bool) {
	if call.Text == "count" && !call.Distinct && len(call.Args) == 1 && isStar(call.Args[0]) {
		return nil, true
	}
	if call.Text == "count" && len(call.Args) == 0 {
		b.mistakes.Addf(call.Pos, "count needs an argument; write count(*) to count rows")
		return nil, false
	}
	args, ok := b.bindAll(call.Args)
	if ok && call.Filter == nil {
		for _, arg := range args {
			b.mistakes.Add(arg.failure)
		}
	}
	return args, ok
}

func (a *Aggregate) resolve(call *syntax.Expr, args []*Expr) error {
	at := site{call.Pos, call.Text}
	o, args, err := lookup(call.Text).resolve(at, args)
	if err != nil {
		return err
	}
	if a.args, a.plan = args, o.summarize(at, args); a.plan.fault != nil {
		return a.plan.fault
	}
	if call.Distinct && !a.plan.ignoresRepeats {
		a.plan = distinctPlan(a.plan, args)
	}
	return nil
}

// Type is the type of the final values.
func (a *Aggregate) Type() batch.Type { return a.plan.result }

// StateTypes lists the columns of a partial result.
func (a *Aggregate) StateTypes() []batch.Type { return slices.Clone(a.plan.state) }

// KeepsValues reports whether the state holds the input's values, rather than a summary of fixed size.
func (a *Aggregate) KeepsValues() bool { return a.plan.keepsValues }

// MostBytes bounds one group's state, and is 0 if nothing does.
func (a *Aggregate) MostBytes() float64 {
	if a.plan.keepsValues {
		return 0
	}
	return 64 + a.plan.fixedBytes
}

// New returns an accumulator with no groups.
func (a *Aggregate) New() Accumulator {
	acc := &accumulator{summary: a.plan.start(), args: newOperands(a.args)}
	if a.filter != nil {
		acc.filter = a.filter.start()
	}
	return acc
}

// An Accumulator holds an aggregate's state for groups 0 to n-1, for one goroutine.
type Accumulator interface {
	// Grow makes sure that there are this many groups in all. New ones start empty.
	Grow(groups int)
	// Load evaluates the FILTER and then the arguments. b must stay unchanged until the next Load.
	Load(b *batch.Batch) error
	// Add adds loaded row rows[i] to groups[i]. Nil rows means 0, 1, 2… Rows may repeat.
	Add(rows, groups []int32) error
	// State appends the partial results of the groups, which may repeat.
	State(groups []int32, dst []*batch.Vector)
	// Merge merges row i of some partial results into groups[i].
	Merge(groups []int32, state []*batch.Vector) error
	// Result appends the final values of the groups. More rows may be added afterwards.
	Result(groups []int32, dst *batch.Vector) error
	// Reset leaves no groups, and keeps the memory.
	Reset()
	// Bytes estimates the size of the live state, in constant time.
	Bytes() int64
}

// A summary is what sets one aggregate apart: an [Accumulator] that is given its values.
type summary interface {
	Grow(groups int)
	// add adds row rows[i] of args, where none is NULL, to groups[i].
	add(args []*batch.Vector, rows, groups []int32) error
	State(groups []int32, dst []*batch.Vector)
	Merge(groups []int32, state []*batch.Vector) error
	Result(groups []int32, dst *batch.Vector) error
	Reset()
	Bytes() int64
}

// A summaryPlan describes the summary for some arguments.
type summaryPlan struct {
	result         batch.Type
	state          []batch.Type
	start          func() summary
	keepsValues    bool
	ignoresRepeats bool // DISTINCT changes nothing
	// fixedBytes is the size of a sketch, if that has a bound.
	fixedBytes float64
	// fault is a mistake in the arguments.
	fault error
}

// planned is the overload whose plan is the same for any arguments.
func planned(params []batch.Type, plan summaryPlan) overload {
	return overload{params: params, result: plan.result, summarize: func(site, []*Expr) summaryPlan { return plan }}
}

// An accumulator keeps from its summary the rows that fail the FILTER or hold a NULL.
type accumulator struct {
	summary
	filter node
	args   operands
	all    sequence

	counts       []bool // by loaded row; empty if all of them count
	passed       []int32
	rows, groups []int32
}

func (a *accumulator) Load(b *batch.Batch) (err error) {
	rows := a.all.first(b.Rows)
	if a.filter != nil {
		a.passed = batch.Resized(a.passed, b.Rows)
		if rows, err = pick(a.filter, a.passed, rows, b); err != nil {
			return err
		}
	}
	if err := a.args.load(b, rows); err != nil {
		return err
	}
	a.counts = a.counts[:0]
	if rows = a.args.present(rows); len(rows) < b.Rows {
		a.counts = batch.Resized(a.counts, b.Rows)
		clear(a.counts)
		setAt(a.counts, rows, true)
	}
	return nil
}

func (a *accumulator) Add(rows, groups []int32) error {
	if rows == nil {
		rows = a.all.first(len(groups))
	}
	if len(a.counts) == 0 {
		return a.add(a.args.values, rows, groups)
	}
	a.rows, a.groups = batch.Resized(a.rows, len(rows)), batch.Resized(a.groups, len(rows))
	keptRows, keptGroups, counts, n := a.rows, a.groups, a.counts, 0
	for i, row := range rows {
		keptRows[n], keptGroups[n] = row, groups[i]
		n += bit(counts[row])
	}
	return a.add(a.args.values, keptRows[:n], keptGroups[:n])
}

// cells holds one C for each group. The zero C is an empty group.
type cells[C any] struct{ of []C }

func (c *cells[C]) Grow(groups int) {
	if old := len(c.of); groups > old {
		c.of = batch.Resized(c.of, groups)
		clear(c.of[old:])
	}
}

func (c *cells[C]) Reset() { c.of = c.of[:0] }

func (c *cells[C]) Bytes() int64 { return int64(len(c.of)) * int64(reflect.TypeFor[C]().Size()) }

// appendEach appends to dst a value from each group's cell, or NULL where there is none.
func appendEach[C, T any](dst *batch.Vector, s storage[T], cells []C, groups []int32, value func(*C) (T, bool)) {
	old := dst.Len()
	dst.Resize(old + len(groups))
	out := s.of(dst)[old:]
	for i, group := range groups {
		var ok bool
		if out[i], ok = value(&cells[group]); !ok {
			dst.SetNull(old + i)
		}
	}
}
