package bench

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/operator/custom"
)

// A Subject is an operator to measure, as a black box.
type Subject struct {
	Name string
	// forms are ways to write it, as entries of a workflow file without name and input.
	forms []form
	// split has partial aggregation run ahead of it, and apart keeps it out of its sources' chains.
	split, apart bool
	// sources and sinks are the types that are worth trying, unless the user asks for others.
	sources, sinks []string
	// brief gives it a small share of the time: what it costs depends on settings that only a sample shows.
	brief bool
}

// A form is one entry. With second, it also reads other: a stream like rows, or a table with a row for each key.
type form struct {
	entry  string
	second second
	// perKey is how many rows of a key each minute has.
	perKey int
}

type second int

const (
	none second = iota
	stream
	table
)

// The types of source and sink. The first of each is memory, as when a neighbour is in the same process.
var (
	Sources = []string{"generated", "csv", "csv.gz", "csv.zst", "jsonl", "parquet"}
	Sinks   = []string{"none", "csv", "csv.gz", "jsonl", "parquet"}
)

func forms(second second, perKey []int, entries ...string) (all []form) {
	for _, entry := range entries {
		for _, n := range perKey {
			all = append(all, form{entry, second, n})
		}
	}
	return all
}

const (
	features  = `features: [value, count]`
	regressor = features + `, standardize: true, label: value + count`
	sorter    = features + `, standardize: true, label: 10 * value > count`
)

// learners has each one's type, and its keys.
var learners = [][2]string{
	{"standardize", features}, {"polynomial", features}, {"pa-regressor", regressor}, {"ridge", regressor}, {"lasso", regressor},
	{"pa-classifier", sorter}, {"svm", sorter}, {"hoeffding-tree", sorter}, {"k-means", features + `, k: 8`}, {"birch", features + `, standardize: true`},
	{"arma", `value: value, p: 2, q: 1`},
	{"matrix", `matrices: {X: [value, count]}, model: {S: "zeros(2, 2)"}, predict: {P: rowsum(X * S)}, update: {S: S + X' * X}, merge: {S: sum}`},
}

// Subjects lists every type of operator, in every implementation.
func Subjects() []Subject {
	few, both := []int{2}, []int{3, 100}
	projections := forms(none, few, `type: map, select: ["*"]`, `type: map, select: [key, value]`, `type: map, select: [time, name, count]`, `type: map, select: [time, key, value, text]`)
	aggregates := forms(none, both,
		`type: aggregate, by: [key], window: {size: 1m}, select: ["count(*) AS n", "avg(value) AS mean"]`,
		`type: aggregate, by: [name], select: ["sum(count) AS total", "max(value) AS most", "min(value) AS least"]`,
		`type: aggregate, by: [key], window: {size: 2m, slide: 1m}, select: ["max(text) AS last"]`,
		`type: aggregate, by: [key], select: ["count(*) AS n"]`,
		`type: aggregate, by: [key], select: ["stddev(value) AS spread", "avg(ln(1 + value) * cos(count)) AS mean"]`)
	joins := func(second second, strategy string, settings ...string) []form {
		for i := range settings {
			settings[i] = "type: join, strategy: " + strategy + ", " + settings[i]
		}
		return forms(second, few, settings...)
	}
	all := []Subject{
		{Name: "filter", forms: forms(none, few, `type: filter, where: value < 10`, `type: filter, where: value > 20 AND count < 900`, `type: filter, where: "text LIKE '%tide%' OR count = 7"`,
			`type: filter, where: "text ~ 'k[a-z]+_.*[0-9]'"`)},
		{Name: "map", forms: forms(none, few, `type: map, select: [key, value * 2 + count AS x]`, `type: map, select: ["*", "sqrt(value) + sin(count) AS x"]`, `type: map, select: [time, "upper(text) AS loud"]`,
			`type: map, select: [key, "regexp_replace(name, '[0-4]+', '-') AS masked"]`)},
		{Name: "aggregate", forms: slices.Concat(aggregates, forms(none, both, `type: aggregate, by: [key], window: {gap: 30s}, select: ["count(*) AS n"]`))},
		{Name: "alarm", brief: true, forms: forms(none, few, `type: alarm, by: [key], rules: [{name: high, when: value > 99}, {name: hot, when: avg(value) > 95, window: {size: 1m}}]`)},
		{Name: "validate", brief: true, forms: forms(none, few, `type: validate, rejects: /dev/null, rules: [{check: count < 990}, {check: value < 95, repair: [95 AS value]}]`)},
		{Name: "partial", forms: aggregates, split: true},
		{Name: "top-k", forms: forms(none, both, `type: top-k, k: 3, order: [value DESC], window: {size: 1m}`, `type: top-k, k: 2, order: [value], by: [key]`, `type: top-k, k: 100, order: [value]`)},
		{Name: "dedupe", forms: forms(none, both, `type: dedupe, by: [key], within: 1m`, `type: dedupe, by: [name], within: 5m`)},
		{Name: "over", forms: forms(none, both, `type: over, by: [key], order: [time], select: ["lag(value) AS before"]`, `type: over, by: [name], order: [value], select: ["sum(count) AS running"]`)},
		{Name: "sort", forms: forms(none, few, `type: sort, order: [value]`, `type: sort, order: [name, count DESC]`, `type: sort, order: [time]`)},
		{Name: "window", forms: forms(none, few, `type: window, size: 1m`, `type: window, size: 3m, slide: 1m`)},
		{Name: "asof", forms: forms(stream, few, `type: asof, by: [key], within: 1m`)},
		{Name: "frequency", forms: forms(none, both, `type: frequency, of: [key], per: 1m`)},
		{Name: "chain-sample", forms: forms(none, []int{3}, `type: chain-sample, of: value, last: 1000`)},
		{Name: "trajectory", forms: forms(none, both, `type: trajectory, by: [key], lat: value / 1000, lon: count / 1000.0, error: 50km, forget: 5m`)},
		{Name: "forecast", brief: true, forms: forms(none, both, `type: forecast, by: [key], within: 1m, match: "SEQ(a, b)", events: {a: value < 10, b: value > 80}, horizon: 5`)},
		{Name: "series", forms: forms(none, both, `type: series, by: [key], value: value, step: 20s, hold: 2m, window: {size: 2m, slide: 1m}`)},
		{Name: "pattern", brief: true, forms: forms(none, both, `type: pattern, by: [key], within: 1m, match: "SEQ(a, b)", events: {a: value < 10, b: value > a.value + 80}`)},
		{Name: "threshold", brief: true, forms: forms(none, both, `type: threshold, by: [key], window: {size: 1m}, each: "normal(value, 5)", above: 250, certainty: 0.9`)},
		{Name: "union", forms: forms(stream, few, `type: union`)},
	}
	for _, strategy := range []string{"partitioned", "broadcast"} {
		all = append(all,
			Subject{Name: "lookup/" + strategy, forms: joins(table, strategy, `by: [key]`, `by: [name], kind: left`)},
			Subject{Name: "join/" + strategy, forms: joins(stream, strategy, `by: [key], between: [0s, 20s]`, `by: [key], window: {size: 30s}`)})
	}
	for _, l := range learners {
		all = append(all, Subject{Name: l[0], brief: true, forms: forms(none, few, "type: "+l[0]+", "+l[1])})
	}
	for _, format := range Sources[1:] {
		all = append(all, Subject{Name: "source/" + format, forms: projections, sources: []string{format}})
	}
	for _, format := range Sinks[1:] {
		all = append(all, Subject{Name: "sink/" + format, forms: projections, sinks: []string{format}})
	}
	for _, t := range custom.Types() {
		all = append(all, Subject{Name: t.Name, forms: forms(none, both, registered(t))})
	}
	return all
}

// registered is an entry that feeds each of a registered operator's fields from a made-up column of its type.
func registered(t *custom.Type) string {
	made := map[batch.Kind]string{batch.Bool: "value < 50", batch.Int: "count", batch.Float: "value", batch.String: "text", batch.Time: "time", batch.Interval: "time - time"}
	var with []string
	for _, c := range t.In.Schema {
		with = append(with, fmt.Sprintf("%q: %q", c.Name, cmp.Or(made[c.Type.Kind], "NULL")))
	}
	entry := fmt.Sprintf("type: %s, with: {%s}", t.Name, strings.Join(with, ", "))
	if t.Stateful() {
		entry += ", by: [key], forget: 5m"
	}
	return entry
}

// Choose returns the built-in subjects of a name, or else the one that an entry of a workflow file describes.
func Choose(text string) ([]Subject, error) {
	if entry, ok := strings.CutPrefix(strings.TrimSpace(text), "{"); ok {
		own := form{entry: strings.TrimSuffix(entry, "}"), perKey: 3}
		own, err := own.checked()
		return []Subject{{Name: "own", forms: []form{own}}}, err
	}
	var names []string
	chosen := slices.DeleteFunc(Subjects(), func(s Subject) bool {
		family, _, _ := strings.Cut(s.Name, "/")
		if !slices.Contains(names, family) {
			names = append(names, family)
		}
		if family != s.Name && strings.Contains(text, "/") {
			names = append(names, s.Name)
		}
		return text != s.Name && text != family
	})
	if len(chosen) == 0 {
		return nil, fmt.Errorf("it is neither an operator nor an entry such as '{type: filter, where: value > 5}'%s", diag.Suggest(text, names))
	}
	return chosen, nil
}

// windowed reports whether a watermark would let the operator drop some of its state.
func (f form) windowed() bool {
	return slices.ContainsFunc([]string{"window:", "within:", "per:", "forget:", "between:", "order: [time]"}, func(key string) bool { return strings.Contains(f.entry, key) })
}
