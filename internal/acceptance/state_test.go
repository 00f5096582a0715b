package acceptance

import (
	"fmt"
	"slices"
	"testing"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/workflow"
)

// TestStateMovesByKeyGroup runs each stateful operator as one task, and again while its
// state is saved and dealt out to 3 tasks, then 2, then 5. The rows must be the same.
func TestStateMovesByKeyGroup(t *testing.T) {
	dir := t.TempDir()
	writeRandomFiles(t, dir, 1)
	for _, settings := range []string{
		`type: aggregate, input: a, by: [k], select: ["sum(v) AS total", "count(DISTINCT s) AS colours"]`,
		`type: aggregate, input: a, by: [k, s], window: {size: 1m}, select: ["sum(x) AS total"]`,
		`type: aggregate, input: a, by: [k], window: {size: 5m, slide: 1m}, select: ["count(*) AS n"]`,
		`type: aggregate, input: a, by: [k], window: {gap: 30s}, select: ["max(v) AS most"]`,
		`type: aggregate, input: a, by: [s], window: {rows: 7}, select: ["sum(v) AS total"]`,
		`type: join, input: [a, b], kind: left, by: [k], between: [-20s, 1m]`,
		`type: join, input: [a, b], by: [k, s, v]`,
		`type: top-k, input: a, by: [k], k: 3, order: [x DESC]`,
		`type: dedupe, input: a, by: [k, s], within: 2m`,
		`type: dedupe, input: a`,
		`type: over, input: a, by: [k], order: [t], select: ["lag(v, 2) AS before", "rank() AS place", "sum(v) AS total", "min(x) OVER (ROWS 3 PRECEDING) AS least"]`,
		`type: aggregate, input: a, by: [k], window: {size: 5m, slide: 1m}, select: ["hll(x) AS h", "quantile(v, 0.9) AS q", "series(x, t) AS s", "kmeans(point(v, x), 2) AS c"]`,
		`type: aggregate, input: a, by: [k], select: ["count_min(x) AS c", "bloom(v, 50) AS b", "ams(s) AS a", "sketch_distinct(fm(x)) AS f", "lossy_counting(v, 0.05) AS l"]`,
		`type: asof, input: [a, b], kind: left, by: [k]`,
		`type: asof, input: [a, b], by: [s], within: 20s`,
		`type: frequency, input: a, of: [k, s], per: 5m`,
		`type: chain-sample, input: a, of: x, by: [k], last: 20, every: 5, error: 0.3`,
		`type: trajectory, input: a, by: [k], lat: v, lon: x, error: 5000km`,
		`type: series, input: a, by: [k], value: x, step: 30s, hold: 3m, window: {size: 4m, slide: 1m}`,
		`type: alarm, input: a, by: [k], rules: [{name: run, when: min(v) > 0, window: {rows: 3}}, {name: high, when: x > 95}, {name: hot, when: avg(x) > 55, window: {size: 2m}}]`,
		`type: sort, input: a, order: [t, x]`,
		`type: limit, input: a, rows: 900, offset: 400`,
	} {
		t.Run(settings, func(t *testing.T) {
			w := trial{lateness: disorder, batchRows: 25}.load(t, dir, `operators:
  - {name: a, type: source, from: a.csv, time: t`+lateMark+`}
  - {name: b, type: source, from: b.csv, time: t`+lateMark+`}
  - {name: subject, `+settings+`}
  - {name: out, type: sink, input: subject, to: out.csv}
  - {name: spare, type: sink, input: b, to: spare.csv}`)
			n := w.Sinks[0].Inputs[0].Node
			want, got := drive(t, n, nil), drive(t, n, map[int]int{11: 3, 30: 2, 45: 5})
			if len(want) < 10 || !slices.Equal(got, want) {
				t.Error(difference(got, want))
			}
		})
	}
}

// A crew is one operator's tasks, driven by hand.
type crew struct {
	t     *testing.T
	impl  operator.Implementation
	tasks []operator.Operator
	out   operator.Collector
}

// drive feeds n its sources' pieces in step, changing the number of tasks before the given pieces. It returns the rows, sorted.
func drive(t *testing.T, n *workflow.Node, rescales map[int]int) (rows []string) {
	c := &crew{t: t, impl: n.Step.Implementations[0]}
	c.tasks = []operator.Operator{c.impl.New()}
	var inputs [][]*batch.Batch
	for _, in := range n.Inputs {
		source := in.Node.Spec.(*endpoint.Source)
		reader, err := source.Input.Rows.Open(source.Reading().Request)
		must(t, err)
		inputs = append(inputs, reader.(*pieces).left)
		must(t, reader.Close())
	}
	watermark, latest := operator.Dawn, slices.Repeat([]int64{operator.Dawn}, len(inputs))
	for piece := range inputs[0] {
		if tasks := rescales[piece]; tasks > 0 {
			c.rescale(tasks, watermark)
		}
		for input, all := range inputs {
			if piece < len(all) {
				c.push(input, all[piece])
				latest[input] = max(latest[input], slices.Max(all[piece].Columns[0].Ints))
			}
		}
		watermark = slices.Min(latest) - 40*batch.Second
		c.advance(watermark)
	}
	for _, task := range c.tasks {
		if watcher, ok := task.(operator.InputWatcher); ok {
			must(t, watcher.EndInput(1, &c.out))
		}
	}
	c.advance(operator.End)
	for _, b := range c.out.Batches {
		for i := range b.Rows {
			rows = append(rows, string(batch.AppendJSONObject(nil, n.Main().Stream().Schema, b.Columns, i)))
		}
	}
	return slices.Sorted(slices.Values(rows))
}

// share returns the rows of a table whose key groups a task owns.
func (c *crew) share(task int, t operator.Table) *batch.Batch {
	var rows []int32
	for i, hash := range batch.Hash(nil, t.Keys) {
		if operator.Owner(hash, len(c.tasks)) == task {
			rows = append(rows, int32(i))
		}
	}
	owned := batch.New(t.Rows.Types())
	owned.AppendRows(t.Rows, rows)
	return owned
}

func (c *crew) push(input int, b *batch.Batch) {
	keys, err := expr.NewProjection(c.impl.Route(input).Keys).Eval(b)
	must(c.t, err)
	for i, task := range c.tasks {
		must(c.t, task.Push(input, c.share(i, operator.Table{Rows: b, Keys: keys}), &c.out))
	}
}

func (c *crew) advance(w int64) {
	for _, task := range c.tasks {
		_, err := task.Advance(w, &c.out)
		must(c.t, err)
	}
}

// rescale passes the state through the wire format, as a checkpoint would.
func (c *crew) rescale(tasks int, watermark int64) {
	old := c.tasks
	c.tasks = make([]operator.Operator, tasks)
	for i := range c.tasks {
		var merged []*batch.Batch
		for _, task := range old {
			saved, err := task.(operator.Stateful).Save()
			must(c.t, err)
			for j, table := range saved {
				arrived := batch.New(table.Rows.Types())
				must(c.t, arrived.ReadWire(c.share(i, table).AppendWire(nil)))
				if j == len(merged) {
					merged = append(merged, batch.New(arrived.Types()))
				}
				merged[j].Append(arrived)
			}
		}
		c.tasks[i] = c.impl.New()
		if err := c.tasks[i].(operator.Stateful).Restore(watermark, merged); err != nil {
			c.t.Fatal(fmt.Errorf("restore task %d of %d: %w", i, tasks, err))
		}
	}
}
