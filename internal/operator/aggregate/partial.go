package aggregate

import (
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/operator"
)

// A combiner sends all its groups on once they take this much, so its memory is bounded whatever the keys.
const combinerBytes = 8 << 20

// A combiner aggregates whichever rows reach it, and sends each pane on as partial
// aggregates when the watermark has passed it.
type combiner struct {
	*table
	partials *batch.Batch
	ids      []int32
}

func newCombiner(g *grouping) *combiner {
	t := newTable(g, 0)
	return &combiner{table: t, partials: t.groups.NewExport()}
}

func (c *combiner) Push(_ int, b *batch.Batch, out operator.Emitter) error {
	if err := c.addByTime(b); err != nil || c.StateBytes() < combinerBytes {
		return err
	}
	if err := c.send(operator.End, out); err != nil {
		return err
	}
	c.groups.Reset()
	c.due.Keep(nil)
	return nil
}

// Advance passes w on as it is: the merge goes by the ends of panes, and all that have ended are sent.
func (c *combiner) Advance(w int64, out operator.Emitter) (int64, error) {
	if err := c.send(operator.Trusted(w, slices.Contains(c.in.Times, c.time)), out); err != nil {
		return 0, err
	}
	return w, c.compact()
}

func (c *combiner) send(w int64, out operator.Emitter) error {
	c.ids = c.due.Expire(c.ids[:0], w)
	for some := range slices.Chunk(c.ids, batch.Size) {
		if err := out.Emit(operator.Main, c.groups.Export(c.partials, some)); err != nil {
			return err
		}
	}
	return nil
}

func (c *combiner) Save() ([]operator.Table, error) {
	return []operator.Table{c.groups.Save(c.due.Survivors(), len(c.keys))}, nil
}

func (c *combiner) Restore(_ int64, tables []*batch.Batch) error { return c.merge(tables[0]) }
