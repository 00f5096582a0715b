package table

import (
	"context"
	"errors"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/table/hot"
)

// A hotDestination inserts each delivery in one transaction, which has the count in it.
//
// In a spread tier the nodes commit before the count does. So a delivery is first noted as tried, and when one that
// may have reached some nodes comes again, it passes over the keys that are there.
type hotDestination struct {
	view  *View
	fit   *expr.Projection
	tiers *Tiers
	name  string
	// stored is the count that the tier had after this writer's last look.
	stored int64
	// doubted is the count up to which entries may have arrived without being counted.
	doubted int64
	spread  bool
}

const triedSuffix = " tried"

func (d *hotDestination) Open(ctx context.Context, name string) (count int64, err error) {
	_ = d.Close()
	if d.tiers, err = d.view.Tiers(ctx); err != nil {
		return 0, err
	}
	d.name = name
	err = d.tiers.write(ctx, func(tx *hot.Tx) (err error) { // as a writer, which waits for a delivery whose answer was lost
		if d.stored, err = tx.Entries(name); err == nil {
			d.doubted, err = tx.Entries(name + triedSuffix)
		}
		d.spread = tx.Spread()
		return err
	})
	return max(d.stored, d.tiers.view.Snapshot.Txns[name]), unreachable(d.view.blame(err)) // the stream may be older than the tier
}

func (d *hotDestination) Deliver(ctx context.Context, entries []connector.Entry, count int64) error {
	rows := batch.New(d.view.Schema.Types())
	for _, e := range entries {
		if e.Rows == nil {
			continue
		}
		fitted, err := d.fit.Eval(e.Rows)
		if err != nil {
			return err
		}
		rows.Append(fitted)
	}
	if rows.Rows == 0 {
		return nil // watermarks mean nothing here, so they may as well be offered again
	}
	err := d.insert(ctx, rows, count)
	if errors.Is(err, errSpread) {
		d.spread = true
		return d.Deliver(ctx, entries, count)
	} else if err == nil {
		d.stored = count
	} else if d.spread && diag.IsBadInput(err) {
		_ = d.try(ctx, 0) // so that the next run refuses these rows too
	}
	return unreachable(d.view.blame(err))
}

func (d *hotDestination) try(ctx context.Context, count int64) error {
	return d.tiers.change(ctx, func(tx *hot.Tx) error { return tx.SetEntries(d.name+triedSuffix, max(count, d.doubted)) })
}

func (d *hotDestination) insert(ctx context.Context, rows *batch.Batch, count int64) error {
	if d.spread {
		if err := d.try(ctx, count); err != nil {
			return err
		}
	}
	return d.tiers.change(ctx, func(tx *hot.Tx) error {
		stored, err := tx.Entries(d.name)
		fresh := rows
		switch {
		case err != nil:
		case tx.Spread() != d.spread:
			err = errSpread
		case stored != d.stored:
			err = errors.New("another run of this job has written to it meanwhile")
		case stored < d.doubted:
			fresh, err = d.tiers.absent(ctx, tx, rows)
		}
		if err == nil {
			err = d.tiers.insert(ctx, tx, fresh, true)
		}
		if err != nil {
			return err
		}
		return tx.SetEntries(d.name, count)
	})
}

// absent returns the rows whose keys neither tier has.
func (t *Tiers) absent(ctx context.Context, tx *hot.Tx, rows *batch.Batch) (*batch.Batch, error) {
	keys, there := newKeySet(t.db.Shape), make([]bool, rows.Rows)
	note := func(found *batch.Batch) error {
		for _, id := range keys.Find(nil, found) {
			if id >= 0 {
				there[id] = true
			}
		}
		return nil
	}
	if err := keys.add(rows.Pick(t.db.Key)); err != nil {
		return nil, err
	} else if err := tx.Select(t.db.Key, tx.Filter(keys.condition())).Each(ctx, note); err != nil {
		return nil, err
	} else if err := t.view.columnsOf(ctx, t.view.Keep(keys.condition()), t.db.Key, note); err != nil {
		return nil, err
	}
	fresh := batch.New(rows.Types())
	fresh.AppendRows(rows, slices.DeleteFunc(batch.Sequence(nil, rows.Rows), func(row int32) bool { return there[row] }))
	return fresh, nil
}

func (d *hotDestination) Close() error {
	if d.tiers != nil {
		d.view = d.tiers.view
		d.tiers.Close()
	}
	return nil
}
