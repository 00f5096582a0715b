package table

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/table/delta"
	"github.com/weir/weir/internal/table/hot"
)

// moveRows is about the most in one move, which bounds how long the hot tier's writers wait for it.
const moveRows = 250_000

// A Step is a point that a move reaches.
type Step string

// The steps, in order. Those that end in -ing are within a transaction of the hot tier.
const (
	Freezing  Step = "freezing"
	Frozen    Step = "frozen"
	Written   Step = "written"
	Committed Step = "committed"
	Dropping  Step = "dropping"
	Dropped   Step = "dropped"
)

// A Route takes the rows that send gives it to receive, each once, or else fails.
type Route func(ctx context.Context, types []batch.Type, send func(func(*batch.Batch) error) error, receive func(*batch.Batch) error) error

// Moving says how rows are to move.
type Moving struct {
	// Now is what their age is counted from.
	Now time.Time
	// Via, unless nil, is their way.
	Via Route
	// Reached and Warn, unless nil, are told of each step, and of long waits and indexes that could not be kept.
	Reached func(Step)
	Warn    func(warnings ...string)
}

func (m Moving) reach(s Step) {
	if m.Reached != nil {
		m.Reached(s)
	}
}

// Move finishes any move that it finds, and then moves the rows that are past the freshness window. It counts those that it has dropped.
//
// A move has a number. Its rows are frozen in one transaction, committed to the log with that number, and dropped only once the log shows it.
// Whoever takes a step does so for the same rows, and the log takes a number once. So any mover may stop anywhere, and several may run.
func (t *Tiers) Move(ctx context.Context, m Moving) (rows int64, err error) {
	before := m.Now.Add(-t.view.Tier.Fresh()).UnixMicro()
	for more := true; more; { // rows that come meanwhile wait for the next call, and so share its files
		var state hot.State
		err := t.write(ctx, func(tx *hot.Tx) (err error) {
			if tx.Begun == tx.Dropped {
				var frozen int64
				frozen, err = tx.Freeze(before, moveRows)
				more = frozen >= moveRows
				m.reach(Freezing)
			}
			state = tx.State
			return err
		})
		if err != nil || state.Begun == state.Dropped {
			return rows, t.view.blame(err)
		}
		m.reach(Frozen)
		dropped, err := t.finish(ctx, state, m)
		if rows += dropped; err != nil {
			return rows, err
		}
		m.reach(Dropped)
	}
	return rows, nil
}

// finish takes the rest of a move's steps, unless another mover does.
func (t *Tiers) finish(ctx context.Context, state hot.State, m Moving) (rows int64, err error) {
	var conflict error
	if t.view.moved(state) < state.Begun {
		if conflict = t.copyFrozen(ctx, state, m); conflict != nil && !errors.Is(conflict, delta.ErrConflict) {
			return 0, conflict
		}
	}
	committed := func(*hot.Tx) error {
		if t.view.moved(state) < state.Begun {
			return cmp.Or(conflict, errAstray)
		}
		return nil
	}
	if m.reach(Committed); state.Spread() {
		// Nodes drop their rows one by one, and a query may come to a node late. So first every query must have them in its view.
		if err = t.write(ctx, committed); err == nil {
			err = t.db.AwaitReaders(ctx, func() {
				if m.Warn != nil {
					m.Warn("the move waits for queries and jobs that began reading the table before it")
				}
			})
		}
		if err != nil {
			return 0, t.view.blame(err)
		}
	}
	err = t.write(ctx, func(tx *hot.Tx) (err error) {
		if err = committed(tx); err != nil {
			return err
		} else if tx.Spread() != state.Spread() {
			return errSpread
		} else if tx.Dropped < state.Begun {
			rows, err = tx.Drop()
			m.reach(Dropping)
		}
		return err
	})
	if errors.Is(err, errSpread) {
		state.Generation = 1
		return t.finish(ctx, state, m)
	} else if err != nil {
		return 0, t.view.blame(err)
	}
	return rows, nil
}

var errSpread = errors.New("the tier has been spread meanwhile")

// copyFrozen commits a move's rows after the view, which lacks them.
func (t *Tiers) copyFrozen(ctx context.Context, state hot.State, m Moving) error {
	v := t.view
	tx, err := t.db.Read(ctx)
	if err != nil {
		return v.blame(err)
	}
	defer tx.Close()
	if tx.Dropped >= state.Begun { // any rows that are frozen now are a later move's
		return nil
	}
	w, err := v.NewWriter(ctx)
	if err != nil {
		return err
	}
	w.Txn = &delta.Txn{App: mover(state), Version: state.Begun}
	send := func(use func(*batch.Batch) error) error {
		return tx.Select(v.everyColumn(), hot.Frozen()).Each(ctx, use)
	}
	if m.Via != nil {
		err = m.Via(ctx, v.Schema.Types(), send, w.Write)
	} else {
		err = send(w.Write)
	}
	if err == nil {
		err = w.Finish()
	}
	if err == nil {
		m.reach(Written)
		err = t.checkThere()
	}
	if err != nil {
		w.Abort()
		return err
	}
	if err = w.Commit(); m.Warn != nil {
		m.Warn(w.Warnings()...)
	}
	return err
}
