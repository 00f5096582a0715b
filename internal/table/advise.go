package table

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/table/delta"
	"github.com/weir/weir/internal/table/layout"
	"github.com/weir/weir/internal/table/skip"
)

const (
	// mostQueries is how many of the latest queries advice goes by, mostCandidates how many keys or indexes it tries, and adviceRows the least of its sample.
	mostQueries    = 300
	mostCandidates = 8
	adviceRows     = 50_000
	// leastLeafRows keeps a sample's files large enough for their bounds to be like the real ones'.
	leastLeafRows = 48
	// leastGain is the part of what is read that a change must save.
	leastGain = 0.01
)

// Advice is the layout and the indexes under which the latest queries would have read least.
type Advice struct {
	Version int      `json:"version"`
	Layout  string   `json:"layout"`
	Indexes []string `json:"indexes"`
	Queries int      `json:"queries"`
	// Now is the share of the table's bytes that those queries read on average, as it is. Predicted is that with the advice, by a sample.
	Now       float64 `json:"share_now"`
	Predicted float64 `json:"share_predicted"`
}

// An adviser tries designs on a sample, which it cuts into as many files as the table would have.
type adviser struct {
	*View
	sample   *batch.Batch
	leafRows int
	indexes  []*skip.Index
	tests    []*skip.Test
	tried    map[string]float64
}

// Advise reads the whole table once, for its sample. A folder's files stay as they are, so it gets only indexes.
func (v *View) Advise(ctx context.Context) (*Advice, error) {
	history := v.History(mostQueries)
	keys, specs := suggestions(history, v.Schema)
	if len(keys)+len(specs) == 0 || len(v.Files) == 0 {
		return nil, v.blame(diag.Errorf(diag.Pos{}, "it has no rows, or no query so far has had a condition that could skip files; run some first"))
	}
	advice, keep := &Advice{Version: 1, Queries: len(history), Indexes: []string{}}, v.keeper()
	total, _ := v.Measure(v.Files)
	for _, where := range history {
		for _, f := range keep(where) {
			advice.Now += float64(f.Size) / float64(total) / float64(len(history))
		}
	}
	a := &adviser{View: v, tried: map[string]float64{}}
	for _, spec := range specs {
		if index, err := spec.Bind(v.Schema); err == nil {
			a.indexes = append(a.indexes, index)
		}
	}
	for _, where := range history {
		a.tests = append(a.tests, skip.Compile(where, v.Schema, a.indexes))
	}
	cut := a.asTheyAre
	if v.Folder == nil {
		cut = func(ctx context.Context) ([]*leaf, error) { return a.bestLayout(ctx, keys, advice) }
	}
	leaves, err := cut(ctx)
	if err != nil {
		return nil, err
	}
	advice.Predicted = a.share(leaves)
	for i, index := range slices.Backward(a.indexes) { // one that the others make needless goes
		for _, l := range leaves {
			l.without[i] = true
		}
		if share := a.share(leaves); share <= advice.Predicted*(1+leastGain) {
			advice.Predicted = share
			continue
		}
		for _, l := range leaves {
			l.without[i] = false
		}
		advice.Indexes = slices.Insert(advice.Indexes, 0, index.Spec.String())
	}
	if advice.Predicted > advice.Now*(1-leastGain) {
		advice.Layout, advice.Indexes, advice.Predicted = v.Layout, []string{}, advice.Now
	}
	return advice, nil
}

// Helps is false if the advice is to leave the table as it is.
func (a *Advice) Helps() bool { return a.Predicted < a.Now }

// suggestions lists the keys and the indexes that most of some conditions could use, the most wanted first.
func suggestions(conditions []*syntax.Expr, schema batch.Schema) (keys []*syntax.Expr, specs []skip.Spec) {
	for _, where := range conditions {
		by, indexes := skip.Suggest(where, schema)
		keys, specs = append(keys, by...), append(specs, indexes...)
	}
	return commonest(keys), commonest(specs)
}

func commonest[T interface{ String() string }](all []T) (distinct []T) {
	counts := map[string]int{}
	for _, one := range all {
		if counts[one.String()]++; counts[one.String()] == 1 {
			distinct = append(distinct, one)
		}
	}
	slices.SortStableFunc(distinct, func(a, b T) int { return counts[b.String()] - counts[a.String()] })
	return distinct[:min(len(distinct), mostCandidates)]
}

// A leaf is a file that a design would make, as a [skip.File].
type leaf struct {
	rows      int64
	weight    float64
	bounds    func(column int) skip.Bounds
	summaries [][]byte
	without   []bool // by index
}

func (l *leaf) Rows() int64                   { return l.rows }
func (l *leaf) Bounds(column int) skip.Bounds { return l.bounds(column) }

func (l *leaf) Summary(index int) []byte {
	if l.without[index] {
		return nil
	}
	return l.summaries[index]
}

// share is the mean part of some files that the queries read.
func (a *adviser) share(leaves []*leaf) float64 {
	read, total := 0.0, 0.0
	for _, l := range leaves {
		for _, test := range a.tests {
			if total += l.weight; test.Keeps(l) {
				read += l.weight
			}
		}
	}
	return read / total
}

// summarise gives a leaf the summaries of the rows that fill adds. With roughly, it leaves out those of
// several expressions, such as boxes: they are dear to make, and help every layout about alike.
func (a *adviser) summarise(l *leaf, roughly bool, fill func(add func(*batch.Batch) error) error) (*leaf, error) {
	builders := map[int]*skip.Builder{}
	for i, index := range a.indexes {
		if !roughly || len(index.Spec.Of) == 1 {
			builders[i] = index.NewBuilder()
		}
	}
	err := fill(func(rows *batch.Batch) (err error) {
		for _, b := range builders {
			err = cmp.Or(err, b.Add(rows))
		}
		return err
	})
	l.summaries, l.without = make([][]byte, len(a.indexes)), make([]bool, len(a.indexes))
	for i, b := range builders {
		l.summaries[i] = b.Finish()
	}
	return l, err
}

// asTheyAre summarises the files themselves.
func (a *adviser) asTheyAre(ctx context.Context) (leaves []*leaf, err error) {
	for _, f := range a.Files {
		l, err := a.summarise(&leaf{rows: -1, weight: float64(f.Size), bounds: a.inspector().load(f).Bounds}, false, func(add func(*batch.Batch) error) error { return a.Each(ctx, []*File{f}, add) })
		if leaves = append(leaves, l); err != nil {
			return nil, err
		}
	}
	return leaves, nil
}

// cut returns the sample's files under some keys.
func (a *adviser) cut(keys layout.Keys, roughly bool) (leaves []*leaf, err error) {
	l, err := keys.Bind(a.Schema)
	if err != nil {
		return nil, err
	}
	tree, err := l.Build(a.sample, a.leafRows, nil)
	for i := 0; err == nil && i < len(tree.Leaves); i++ {
		rows, bounds := batch.New(a.sample.Types()), make([]skip.Bounds, len(a.Schema))
		rows.AppendRows(a.sample, tree.Leaves[i].Rows)
		for c, v := range rows.Columns {
			least, most, nulls := delta.Extremes(v)
			if bounds[c].Nulls = int64(nulls); least < 0 || v.Type.Kind == batch.List || v.Type.Kind == batch.Struct {
				continue
			}
			if bounds[c].Min, bounds[c].Max = v.Value(least), v.Value(most); len(v.Floats) > 0 && math.IsNaN(v.Floats[most]) {
				bounds[c] = skip.Bounds{Nulls: int64(nulls), MayHaveNaN: true}
			}
		}
		leaves = append(leaves, &leaf{rows: int64(rows.Rows), weight: float64(rows.Rows), bounds: func(c int) skip.Bounds { return bounds[c] }})
		_, err = a.summarise(leaves[i], roughly, func(add func(*batch.Batch) error) error { return add(rows) })
	}
	return leaves, err
}

// cost is infinite for keys that cannot be used.
func (a *adviser) cost(keys layout.Keys) float64 {
	keys = used(keys)
	if _, known := a.tried[keys.String()]; !known {
		a.tried[keys.String()] = math.Inf(1)
		if leaves, err := a.cut(keys, true); err == nil {
			a.tried[keys.String()] = a.share(leaves)
		}
	}
	return a.tried[keys.String()]
}

func used(keys layout.Keys) layout.Keys {
	return slices.DeleteFunc(slices.Clone(keys), func(k layout.Key) bool { return k.Priority == 0 })
}

// bestLayout changes one key's priority or place at a time, for as long as that helps. It starts with all alike.
func (a *adviser) bestLayout(ctx context.Context, candidates []*syntax.Expr, advice *Advice) ([]*leaf, error) {
	sample, rows := layout.Sample{Rows: adviceRows}, 0
	if err := a.Each(ctx, a.Files, func(b *batch.Batch) error { sample.Add(b); rows += b.Rows; return nil }); err != nil {
		return nil, err
	} else if rows == 0 {
		return nil, a.blame(diag.Errorf(diag.Pos{}, "it has no rows"))
	}
	a.sample = sample.Batch()
	a.leafRows = max(leastLeafRows, int(math.Ceil(float64(a.sample.Rows)*float64(cmp.Or(a.FileRows, DefaultFileRows))/float64(rows))))
	var best layout.Keys
	for _, e := range candidates {
		if key := (layout.Key{Expr: e, Priority: 1}); !math.IsInf(a.cost(layout.Keys{key}), 1) {
			best = append(best, key)
		}
	}
	for improved := true; improved && ctx.Err() == nil; {
		improved = false
		for _, keys := range neighbours(best) {
			if a.cost(keys) < a.cost(best)*(1-leastGain) {
				best, improved = keys, true
			}
		}
	}
	advice.Layout = used(best).String()
	leaves, err := a.cut(used(best), false)
	return leaves, cmp.Or(ctx.Err(), err)
}

func neighbours(keys layout.Keys) (all []layout.Keys) {
	for i, key := range keys {
		for _, priority := range []float64{0, 0.25, 0.5, 1, 1.5, 2, 3, 4} {
			other := slices.Clone(keys)
			other[i].Priority, all = priority, append(all, other)
		}
		rest := slices.Delete(slices.Clone(keys), i, i+1)
		all = append(all, slices.Concat(layout.Keys{key}, rest), slices.Concat(rest, layout.Keys{key}))
	}
	return all
}
