package expr

import "github.com/weir/weir/internal/batch"

func extremesOf(greatest bool) []overload {
	return []overload{
		numberExtremeOf(integers, greatest), numberExtremeOf(floats, greatest), extremeOf(decimals, greatest, decimalLess),
		stringExtremeOf(texts, greatest), stringExtremeOf(blobs, greatest), extremeOf(booleans, greatest, booleanLess),
		numberExtremeOf(times, greatest), numberExtremeOf(dates, greatest), numberExtremeOf(intervals, greatest),
	}
}

func booleanLess(x, y bool) bool { return !x && y }

// bestOf is the overload for a summary whose state and result are one of its values.
func bestOf(t batch.Type, start func() summary) overload {
	return overload{params: takes(t), result: t, summarize: func(_ site, args []*Expr) summaryPlan {
		return summaryPlan{result: args[0].typ, state: takes(args[0].typ), start: start, ignoresRepeats: true}
	}}
}

func extremeOf[T any](s storage[T], greatest bool, less func(x, y T) bool) overload {
	return bestOf(s.Type, func() summary { return &extremes[T]{storage: s, greatest: greatest, less: less} })
}

type best[T any] struct {
	value T
	seen  bool
}

type extremes[T any] struct {
	cells[best[T]]
	storage  storage[T]
	greatest bool
	less     func(x, y T) bool
}

func (e *extremes[T]) offer(group int32, x T) {
	if c := &e.of[group]; !c.seen || e.greatest && e.less(c.value, x) || !e.greatest && e.less(x, c.value) {
		*c = best[T]{x, true}
	}
}

func (e *extremes[T]) add(args []*batch.Vector, rows, groups []int32) error {
	x := e.storage.of(args[0])
	for i, row := range rows {
		e.offer(groups[i], x[row])
	}
	return nil
}

func (e *extremes[T]) State(groups []int32, dst []*batch.Vector) { _ = e.Result(groups, dst[0]) }

func (e *extremes[T]) Merge(groups []int32, state []*batch.Vector) error {
	x := e.storage.of(state[0])
	for i, group := range groups {
		if !state[0].IsNull(i) {
			e.offer(group, x[i])
		}
	}
	return nil
}

func (e *extremes[T]) Result(groups []int32, dst *batch.Vector) error {
	appendEach(dst, e.storage, e.of, groups, func(c *best[T]) (T, bool) { return c.value, c.seen })
	return nil
}

func numberExtremeOf[T int64 | float64](s storage[T], greatest bool) overload {
	return bestOf(s.Type, func() summary {
		return &numberExtremes[T]{extremes[T]{storage: s, greatest: greatest, less: numberLess[T]}}
	})
}

// numberLess puts NaN last.
func numberLess[T int64 | float64](x, y T) bool { return x < y || isNaN(y) && !isNaN(x) }

// numberExtremes spares the commonest types a call for each row.
type numberExtremes[T int64 | float64] struct{ extremes[T] }

func (e *numberExtremes[T]) add(args []*batch.Vector, rows, groups []int32) error {
	cells, x, groups := e.of, e.storage.of(args[0]), groups[:len(rows)]
	if e.greatest {
		for i, row := range rows {
			if c := &cells[groups[i]]; !c.seen || numberLess(c.value, x[row]) {
				*c = best[T]{x[row], true}
			}
		}
		return nil
	}
	for i, row := range rows {
		if c := &cells[groups[i]]; !c.seen || numberLess(x[row], c.value) {
			*c = best[T]{x[row], true}
		}
	}
	return nil
}

func stringExtremeOf(s storage[string], greatest bool) overload {
	return bestOf(s.Type, func() summary { return &stringExtremes{greatest: greatest} })
}

// stringExtremes copies each group's best string into a buffer that the group reuses.
type stringExtremes struct {
	cells[best[[]byte]]
	greatest  bool
	textBytes int64
}

func (e *stringExtremes) offer(group int32, x string) {
	if c := &e.of[group]; !c.seen || e.greatest && string(c.value) < x || !e.greatest && x < string(c.value) {
		e.textBytes -= int64(cap(c.value))
		*c = best[[]byte]{append(c.value[:0], x...), true}
		e.textBytes += int64(cap(c.value))
	}
}

func (e *stringExtremes) add(args []*batch.Vector, rows, groups []int32) error {
	for i, row := range rows {
		e.offer(groups[i], args[0].Strings[row])
	}
	return nil
}

func (e *stringExtremes) State(groups []int32, dst []*batch.Vector) { _ = e.Result(groups, dst[0]) }

func (e *stringExtremes) Merge(groups []int32, state []*batch.Vector) error {
	for i, group := range groups {
		if !state[0].IsNull(i) {
			e.offer(group, state[0].Strings[i])
		}
	}
	return nil
}

func (e *stringExtremes) Result(groups []int32, dst *batch.Vector) error {
	appendEach(dst, texts, e.of, groups, func(c *best[[]byte]) (string, bool) { return string(c.value), c.seen })
	return nil
}

func (e *stringExtremes) Reset() {
	clear(e.of)
	e.of, e.textBytes = e.of[:0], 0
}

func (e *stringExtremes) Bytes() int64 { return e.cells.Bytes() + e.textBytes }
