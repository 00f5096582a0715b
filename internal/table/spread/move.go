package spread

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weir/weir/internal/retry"
	"github.com/weir/weir/internal/table/hot"
	"github.com/weir/weir/internal/unit"
)

const (
	// longestPause is how long a try at switching may hold writers up. Then it lets them go on, and tries again.
	longestPause = 120 * time.Millisecond
	// longestSilence is how long the router lets a Weir that has been suspended or cut off hold them up.
	longestSilence = 3 * time.Second
	// stallPatience is how long replication may be at a standstill, and switchPatience how long the tries may go on.
	stallPatience, switchPatience = 30 * time.Second, 2 * time.Minute
)

// Move moves the region that has a key to a node.
func (k *Keeper) Move(ctx context.Context, key hot.Bound, node string) error {
	if err := k.needNodes(); err != nil {
		return err
	}
	to, err := k.named(node)
	if i := k.regions.find(key); err == nil && k.regions[i].node == to.ID {
		k.tell("The region of %s is on %s already.", k.tier.words(k.regions.span(i)), node)
	} else if err == nil {
		err = k.move(ctx, k.regions.span(i), to)
	}
	return err
}

// A mover copies a span by logical replication, and then switches to the copy.
type mover struct {
	*Keeper
	*change
	from, to *session
	marks    int
	// held is the longest that writers have waited.
	held time.Duration
}

// replication names a move's publication, slot and subscription.
func (t Tier) replication(c change) string { return fmt.Sprint(t.Name, "_m", c.id) }

// move moves some whole regions that are all on one node.
func (k *Keeper) move(ctx context.Context, s span, to Node) error {
	from, after, began := k.nodes[k.place(k.regions[k.regions.find(s.low)].node)], k.regions.with(s, to.ID), time.Now()
	if !k.regions.whole(s) || from.ID == to.ID { // the switch would send some keys where their rows are not
		return fmt.Errorf("%s is not a run of whole regions on a node other than %s, so it was not moved", k.tier.words(s), to.Name)
	} else if to.Draining {
		return mistake("its node %q is being drained; weir table nodes add keeps it after all", to.Name)
	} else if runs := len(after.runs()); runs > mostRuns && runs > len(k.regions.runs()) {
		return mistake("its keys would change node more than the limit of %d times; move regions to their neighbours", mostRuns)
	} else if err := k.await(ctx, func(c change) bool { return c.kind == move && c.meets(s) && c.leftOn() == to.Name }); err != nil {
		return err
	} else if err := k.checkVacant(ctx, s, to); err != nil {
		return err
	}
	var held time.Duration
	err := k.change(ctx, change{kind: move, span: s, source: from.Name, destination: to.Name}, func(c *change) (err error) {
		m := &mover{Keeper: k, change: c}
		if m.from, err = k.visit(ctx, from.Name); err != nil {
			return err
		}
		defer m.from.close()
		if m.to, err = k.visit(ctx, to.Name); err != nil {
			return err
		}
		defer m.to.close()
		if err := m.subscribe(ctx, from); err != nil {
			return err
		} else if err := m.awaitCopy(ctx); err != nil {
			return err
		} else if err := errors.Join(k.makeViews(ctx, m.from, from.ID, after), k.makeViews(ctx, m.to, to.ID, after)); err != nil {
			return err
		} else if err := k.route(ctx, c.id, after, s); err != nil {
			return err
		}
		k.reach(Routed)
		if err = m.switchOver(ctx, to.ID); err == nil {
			held = m.held
			k.reach(Switched)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("moving %s to %s: %w", k.tier.words(s), to.Name, err)
	}
	k.tell("Moved %s from %s to %s in %s. Writers waited for %s.", k.tier.words(s), from.Name, to.Name, unit.Seconds(time.Since(began).Seconds()), unit.Seconds(held.Seconds()))
	return nil
}

// checkVacant comes before the journal's entry, since undoing a move deletes the span at its destination.
func (k *Keeper) checkVacant(ctx context.Context, s span, n Node) error {
	to, err := k.visit(ctx, n.Name)
	if err != nil {
		return err
	}
	defer to.close()
	var occupied bool
	if err = to.get(ctx, "SELECT EXISTS (SELECT FROM "+k.table("rows")+" WHERE "+k.tier.condition(s)+")", nil, &occupied); occupied {
		return fmt.Errorf("its node %q has rows of %s that the router does not know of, as when only one is restored from a backup", n.Name, k.tier.words(s))
	}
	return err
}

// subscribe makes the slot itself, since a subscription that did would wait for ever on a server that holds both nodes.
// It starts nothing before the journal can tell which further slots to look for.
func (m *mover) subscribe(ctx context.Context, from Node) error {
	name := m.tier.replication(*m.change)
	keywords, err := from.Address.Keywords()
	if err != nil {
		return err
	} else if err := m.from.run(ctx, fmt.Sprintf("CREATE PUBLICATION %s FOR TABLE %s WHERE (%s), %s WHERE (change = %d) WITH (publish = 'insert, update, delete')",
		name, m.table("rows"), m.tier.condition(m.span), m.table("marks"), m.id)); err != nil {
		return err
	}
	waited := m.waiting("Waiting for the transactions that are open on the server of %s.", from.Name)
	_, err = m.from.exec(ctx, "SELECT pg_create_logical_replication_slot($1, 'pgoutput')", name)
	if waited(); err != nil {
		return err
	}
	m.reach(Published)
	connection := spell(keywords, " ", func(key, value string) string { return key + "=" + strings.TrimPrefix(literal(value), "E") })
	var subscription uint32
	var system int64
	if err := m.to.runSecret(ctx, fmt.Sprintf("CREATE SUBSCRIPTION %s CONNECTION %s PUBLICATION %[1]s WITH (create_slot = false, enabled = false, binary = true, disable_on_error = true)",
		name, literal(connection))); err != nil {
		return cmp.Or(m.from.run(ctx, "SELECT"), err)
	} else if err := m.to.get(ctx, "SELECT oid, system_identifier FROM pg_subscription, pg_control_system() WHERE subname = $1", []any{name}, &subscription, &system); err != nil {
		return err
	} else if _, err := m.router.exec(ctx, "UPDATE "+m.table("changes")+" SET slots = $1 WHERE id = $2", fmt.Sprintf("^pg_%d_sync_[0-9]+_%d$", subscription, uint64(system)), m.id); err != nil {
		return err
	}
	m.reach(Subscribed)
	return m.to.run(ctx, "ALTER SUBSCRIPTION "+name+" ENABLE")
}

// status reports whether the first copy is done, and how many workers are at it. It fails if either end has.
func (m *mover) status(ctx context.Context) (copied bool, workers int, err error) {
	var enabled bool
	if err = m.from.run(ctx, "SELECT"); err == nil {
		err = m.to.get(ctx, `SELECT subenabled, NOT EXISTS (SELECT FROM pg_subscription_rel WHERE srsubid = s.oid AND srsubstate <> 'r'),
			(SELECT count(pid) FROM pg_stat_subscription WHERE subid = s.oid) FROM pg_subscription s WHERE subname = $1`, []any{m.tier.replication(*m.change)}, &enabled, &copied, &workers)
	}
	if err == nil && !enabled {
		err = m.to.explain(errors.New("its subscription has failed, as when a disk is full or the source has no slot free; its log says why"))
	}
	return copied, workers, err
}

func (m *mover) awaitCopy(ctx context.Context) error {
	busy, told := time.Now(), false
	for range retry.Backoff(5*time.Millisecond, 200*time.Millisecond).Growth(1.25).Tries(ctx) {
		copied, workers, err := m.status(ctx)
		if workers > 1 { // one applies changes, and the others copy
			busy = time.Now()
		}
		if err == nil && !told && (workers > 1 || copied) {
			told = true
			m.reach(Copying)
		}
		switch {
		case err != nil:
			return err
		case copied:
			m.reach(Copied)
			return nil
		case time.Since(busy) > stallPatience:
			return m.to.explain(fmt.Errorf("it has copied nothing for %v; see its log, and its max_logical_replication_workers", stallPatience))
		}
	}
	return ctx.Err()
}

// catchUp sends a mark after all that the source has committed, and reports whether the destination has it by a deadline. Taking
// it out there is a commit that waits for the disk, and so for those before it, which a subscription does not.
func (m *mover) catchUp(ctx context.Context, deadline time.Time) (bool, error) {
	m.marks++
	if err := m.from.run(ctx, fmt.Sprintf("INSERT INTO %s VALUES (%d, %d)", m.table("marks"), m.id, m.marks)); err != nil {
		return false, err
	}
	for range retry.Backoff(time.Millisecond/2, longestPause).Growth(1.125).Within(time.Until(deadline)).Tries(ctx) {
		if taken, err := m.to.exec(ctx, fmt.Sprintf("DELETE FROM %s WHERE change = %d AND mark = %d", m.table("marks"), m.id, m.marks)); err != nil || taken > 0 {
			return err == nil, err
		}
	}
	return false, ctx.Err()
}

func (m *mover) switchOver(ctx context.Context, node int) error {
	for range retry.Backoff(longestPause, 2*time.Second).Within(switchPatience).Tries(ctx) {
		near, err := m.catchUp(ctx, time.Now().Add(longestPause/2))
		if near {
			near, err = m.trySwitch(ctx, node)
		}
		if near || err != nil {
			return err
		} else if _, _, err := m.status(ctx); err != nil {
			return err
		}
	}
	return cmp.Or(ctx.Err(), fmt.Errorf("for %v the copy was always behind, or a long write was under way; try again when it is quieter", switchPatience))
}

// level reports whether the destination has all that the source ever will, given that no writer can start.
func (m *mover) level(ctx context.Context, deadline time.Time) (bool, error) {
	// A commit that the router has given up on may still be on its way at the source.
	var writing bool
	if err := m.from.get(ctx, `SELECT EXISTS (SELECT FROM pg_locks JOIN pg_stat_activity USING (pid)
		WHERE relation = to_regclass($1) AND datname = current_database() AND mode = 'RowExclusiveLock' AND backend_type = 'client backend')`, []any{m.table("rows")}, &writing); err != nil || writing {
		return false, err
	}
	return m.catchUp(ctx, deadline)
}

// trySwitch lets the writers go at the deadline, even if a node has stopped answering.
func (m *mover) trySwitch(ctx context.Context, node int) (done bool, err error) {
	asked := time.Now()
	deadline := asked.Add(longestPause)
	free := sync.OnceFunc(func() {
		if m.router.conn.PgConn().TxStatus() != 'I' {
			_ = m.router.run(context.WithoutCancel(ctx), "ROLLBACK") // or else the connection has gone, and the transaction with it
		}
		m.held = max(m.held, time.Since(asked))
	})
	defer free()
	if _, err := m.router.conn.Exec(ctx, fmt.Sprintf("BEGIN; SET LOCAL lock_timeout = %d; SET LOCAL idle_in_transaction_session_timeout = %d; SELECT pg_advisory_xact_lock(%s)",
		longestPause.Milliseconds()/2, longestSilence.Milliseconds(), m.tier.Keys(hot.Gate))); timedOut(err) {
		return false, nil
	} else if err != nil {
		return false, m.router.explain(err)
	}
	late := time.AfterFunc(time.Until(deadline), free)
	if level, err := m.level(ctx, deadline); !late.Stop() || !level {
		return false, err
	}
	m.reach(Switching)
	regions := fmt.Sprintf("UPDATE %s SET node = %d WHERE low >= %s", m.table("regions"), node, bytea(m.low))
	if m.high != "" {
		regions += " AND low < " + bytea(m.high)
	}
	err = m.router.run(ctx, regions, m.switching(m.id), m.making(m.change), "COMMIT")
	return err == nil, err
}

func timedOut(err error) bool {
	refusal, answered := errors.AsType[*pgconn.PgError](err)
	return answered && refusal.Code == "55P03"
}

// await returns once the changes that are in the way have been tidied up.
func (k *Keeper) await(ctx context.Context, inTheWay func(change) bool) error {
	for told := false; ; told = true {
		i := slices.IndexFunc(k.changes, inTheWay)
		if i < 0 {
			return nil
		} else if !told {
			k.tell("Waiting for the queries that began before %s.", k.tier.describe(k.changes[i]))
		}
		if err := k.settle(ctx, k.changes[i]); err != nil {
			return err
		} else if err := k.refresh(ctx); err != nil {
			return err
		}
	}
}
