package spread

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/weir/weir/internal/retry"
	"github.com/weir/weir/internal/table/hot"
)

const (
	// readerPatience is how long tidying waits for older queries before it leaves the rest for the next keeper.
	readerPatience = 2 * time.Second
	sweptRows      = 2000
)

// leftOn names the node that has a move's spare copy.
func (c change) leftOn() string {
	if c.made {
		return c.source
	}
	return c.destination
}

// settle finishes a change if it was made, and undoes it if not. Each step may be repeated, and does what it can without a node that is down.
func (k *Keeper) settle(ctx context.Context, c change) (err error) {
	tidy := true
	if c.kind == move {
		if err = k.dismantle(ctx, c); err == nil {
			tidy, err = k.sweep(ctx, c)
		}
		if err != nil {
			tidy, err = false, fmt.Errorf("%s is not tidied up: %w", k.tier.describe(c), err)
		}
	}
	if k.reach(Ending); !c.ended {
		k.announce(ctx, c, "end")
	}
	statement := "UPDATE " + k.table("changes") + " SET ended = true"
	if tidy {
		statement = "DELETE FROM " + k.table("changes")
	}
	return errors.Join(err, k.router.run(ctx, fmt.Sprint(statement, " WHERE id = ", c.id)))
}

// at lends a session at a node. One that has been removed has nothing left to tidy.
func (k *Keeper) at(ctx context.Context, name string, work func(s *session, node int) error) error {
	n, err := k.named(name)
	if err != nil {
		return nil
	}
	s, err := k.visit(ctx, name)
	if err != nil {
		return err
	}
	defer s.close()
	return work(s, n.ID)
}

// dismantle ends a move's replication. The source's slots go even if the destination is down, since they would keep its log for ever.
func (k *Keeper) dismantle(ctx context.Context, c change) error {
	name, unmark := k.tier.replication(c), fmt.Sprint("DELETE FROM ", k.table("marks"), " WHERE change = ", c.id)
	parting := k.at(ctx, c.destination, func(s *session, _ int) error {
		var there bool
		err := s.get(ctx, "SELECT EXISTS (SELECT FROM pg_subscription WHERE subname = $1)", []any{name}, &there)
		if there {
			err = s.run(ctx, "ALTER SUBSCRIPTION "+name+" DISABLE", "ALTER SUBSCRIPTION "+name+" SET (slot_name = NONE)")
		}
		if err != nil {
			return err
		}
		return s.run(ctx, "DROP SUBSCRIPTION IF EXISTS "+name, unmark)
	})
	k.reach(Parted)
	return errors.Join(parting, k.at(ctx, c.source, func(s *session, _ int) error {
		const slots = " FROM pg_replication_slots WHERE (slot_name = $1 OR $2 <> '' AND slot_name ~ $2)"
		var failure error
		for range retry.Every(10 * time.Millisecond).Within(stallPatience).Tries(ctx) {
			_, failure = s.exec(ctx, "SELECT CASE WHEN active THEN pg_terminate_backend(active_pid)::text ELSE pg_drop_replication_slot(slot_name)::text END"+slots, name, c.slots)
			var left bool
			if err := s.get(ctx, "SELECT count(*) > 0"+slots, []any{name, c.slots}, &left); err != nil {
				return err
			} else if !left {
				return s.run(ctx, "DROP PUBLICATION IF EXISTS "+name, unmark)
			}
		}
		return cmp.Or(ctx.Err(), errors.Join(failure, s.explain(fmt.Errorf("its replication slot %s stays in use", name))))
	}))
}

// sweep deletes a move's spare copy and its way there, unless a query may still be reading those.
func (k *Keeper) sweep(ctx context.Context, c change) (done bool, err error) {
	unused := c.id
	if c.made {
		if gone, err := k.readersGone(ctx, c); !gone {
			return false, err
		}
		unused = c.generation
	}
	if err := k.router.run(ctx, "DROP TABLE IF EXISTS "+k.tier.Routes(unused)); err != nil {
		return false, err
	}
	for _, name := range []string{c.source, c.destination} {
		if err := k.at(ctx, name, func(s *session, node int) error {
			if err := k.dropViews(ctx, s, node); err != nil || name != c.leftOn() {
				return err
			}
			return k.deleteSpan(ctx, s, c.span)
		}); err != nil {
			return false, err
		}
	}
	return true, nil
}

// readersGone notes the transactions that are open, the first time, and waits a little for them.
func (k *Keeper) readersGone(ctx context.Context, c change) (bool, error) {
	own := fmt.Sprint(" WHERE id = ", c.id)
	if err := k.router.run(ctx, "UPDATE "+k.table("changes")+" SET readers = "+k.tier.Readers()+own+" AND readers IS NULL"); err != nil {
		return false, err
	}
	for range retry.Every(20 * time.Millisecond).Within(readerPatience).Tries(ctx) {
		var open bool
		if err := k.router.get(ctx, "SELECT readers && "+k.tier.Readers()+" FROM "+k.table("changes")+own, nil, &open); err != nil || !open {
			return err == nil, err
		}
	}
	return false, ctx.Err()
}

// deleteSpan works a third of the time, and leaves the rest to the node's clients.
func (k *Keeper) deleteSpan(ctx context.Context, s *session, rest span) error {
	column, _ := k.tier.First()
	for {
		var last any
		began := time.Now()
		if err := s.get(ctx, fmt.Sprintf(`WITH gone AS (DELETE FROM %[1]s WHERE ctid = ANY (ARRAY(SELECT ctid FROM %[1]s WHERE %[2]s ORDER BY %[3]s LIMIT %[4]d)) RETURNING %[3]s)
			SELECT (SELECT %[3]s FROM gone ORDER BY 1 DESC LIMIT 1)`, k.table("rows"), k.tier.condition(rest), column, sweptRows), nil, &last); err != nil {
			return err
		} else if k.reach(Sweeping); last == nil {
			return nil
		} else if err := retry.Sleep(ctx, 2*time.Since(began)); err != nil {
			return err
		}
		rest.low = hot.StoredBound(last)
	}
}
