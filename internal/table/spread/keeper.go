package spread

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weir/weir/internal/table/hot"
	"github.com/weir/weir/internal/table/provider"
)

// A Step is a point that a change reaches.
type Step string

// The steps, in order. A change that is not a move has only the first and the last.
const (
	Begun      Step = "begun"
	Published  Step = "published"
	Subscribed Step = "subscribed"
	Copying    Step = "copying"
	Copied     Step = "copied"
	Routed     Step = "routed"
	Switching  Step = "switching" // writers wait, and the destination has every row
	Switched   Step = "switched"
	Parted     Step = "parted" // the destination has no subscription, and the source still has its slot
	Sweeping   Step = "sweeping"
	Ending     Step = "ending"
)

// Options are all optional.
type Options struct {
	// Provider lends nodes, and takes them back.
	Provider provider.Provider
	// Tell and Warn are told of what has been done, and of what could not be.
	Tell, Warn func(string)
	Reached    func(Step)
}

// A Keeper changes where a tier's rows lie. A tier has one at a time, on all machines together. It belongs to one goroutine.
type Keeper struct {
	tier    Tier
	options Options
	router  *session
	layout
	// Unsettled says why some earlier change could not be tidied up yet.
	Unsettled error
}

// Keep waits for any other keeper, and then finishes or undoes what earlier ones have left.
func (t Tier) Keep(ctx context.Context, options Options) (*Keeper, error) {
	router, err := t.connectRouter(ctx)
	if err != nil {
		return nil, err
	}
	k := &Keeper{tier: t, options: options, router: router}
	waited := k.waiting("Waiting for another change to its nodes.")
	err = router.run(ctx, "SELECT pg_advisory_lock("+t.Keys(hot.Changer)+")")
	if waited(); err == nil {
		err = k.refresh(ctx)
	}
	for _, c := range k.changes {
		if !c.ended {
			k.tell("%s %s, which had stopped.", map[bool]string{true: "Finishing", false: "Undoing"}[c.made], t.describe(c))
		}
		k.Unsettled = errors.Join(k.Unsettled, k.settle(ctx, c))
	}
	if err == nil {
		err = k.refresh(ctx)
	}
	if err != nil {
		k.Close()
		return nil, err
	}
	return k, nil
}

// Close lets the next keeper in.
func (k *Keeper) Close() { k.router.close() }

// Untidy counts the changes that have left something to delete.
func (k *Keeper) Untidy() int { return len(k.changes) }

func (k *Keeper) refresh(ctx context.Context) (err error) {
	k.layout, err = k.tier.readLayout(ctx, k.router)
	return err
}

func (k *Keeper) table(suffix string) string { return k.tier.Shape.Table(suffix) }

func (k *Keeper) tell(format string, args ...any) {
	if k.options.Tell != nil {
		k.options.Tell(fmt.Sprintf(format, args...))
	}
}

// waiting tells of a wait if it proves long. What it returns ends that.
func (k *Keeper) waiting(format string, args ...any) (end func() bool) {
	return time.AfterFunc(2*time.Second, func() { k.tell(format, args...) }).Stop
}

func (k *Keeper) warn(format string, args ...any) {
	if k.options.Warn != nil {
		k.options.Warn(fmt.Sprintf(format, args...))
	}
}

func (k *Keeper) reach(s Step) {
	if k.options.Reached != nil {
		k.options.Reached(s)
	}
}

// enter connects to a database that is or will be a node. It waits for whatever an earlier keeper, which may have been
// killed, still has running there. And one that has lost the router, and so its turn, gets no further.
func (k *Keeper) enter(ctx context.Context, n Node) (*session, error) {
	s, err := n.connect(ctx)
	if err != nil {
		return nil, err
	}
	_ = s.run(ctx, "SET client_connection_check_interval = '1s'") // so that a wait there ends with Weir, on the systems that can tell
	if err = s.run(ctx, "SELECT pg_advisory_lock("+k.tier.Keys(hot.Visitor)+")"); err == nil {
		err = k.router.run(ctx, "SELECT")
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

var errStranger = errors.New("the database there is not that node's")

// visit enters a node, and makes sure that its address still leads to it.
func (k *Keeper) visit(ctx context.Context, name string) (*session, error) {
	n, err := k.named(name)
	if err != nil {
		return nil, err
	}
	s, err := k.enter(ctx, n)
	if err != nil {
		return nil, err
	}
	id, err := k.identify(ctx, s)
	if err == nil && id != n.ID {
		err = s.explain(errStranger)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// identify returns the id that a database has as a node of the tier, or 0.
func (k *Keeper) identify(ctx context.Context, s *session) (id int, err error) {
	there, err := s.has(ctx, k.table("node"))
	if there {
		err = s.get(ctx, "SELECT coalesce(max(id), 0) FROM "+k.table("node"), nil, &id)
	}
	return id, err
}

// The kinds of change.
const (
	split  = "split"
	merge  = "merge"
	move   = "move"
	add    = "add"
	remove = "remove"
)

// A change is an entry in the router's journal. It is there from before its first effect until it has left nothing behind.
type change struct {
	id   int64
	kind string
	span
	source, destination string
	// generation is the one in use when it began. A move's own is its id.
	generation int64
	// made is set in the transaction that makes it count. Without that, it is undone. ended says that its end has been announced.
	made, ended bool
	// slots is the pattern of the names that PostgreSQL gives the slots for a move's first copy.
	slots string
}

func (t Tier) describe(c change) string {
	switch c.kind {
	case move:
		return fmt.Sprintf("the move of %s from %s to %s", t.words(c.span), c.source, c.destination)
	case add:
		return "the adding of " + c.destination
	case remove:
		return "the removal of " + c.source
	}
	return fmt.Sprintf("the %s of %s", c.kind, t.words(c.span))
}

// settleWait bounds the tidying after a change that has failed or was interrupted.
const settleWait = 30 * time.Second

// change journals and announces c, has work make it, and tidies up whatever came of that.
func (k *Keeper) change(ctx context.Context, c change, work func(*change) error) error {
	c.generation = k.generation
	if err := k.router.get(ctx, "INSERT INTO "+k.table("changes")+" (kind, low, high, source, destination, generation) VALUES ($1, $2, $3, $4, $5, $6) RETURNING id",
		[]any{c.kind, []byte(c.low), []byte(c.high), c.source, c.destination, c.generation}, &c.id); err != nil {
		return err
	}
	k.announce(ctx, c, "start")
	k.reach(Begun)
	failure := work(&c)
	if failure != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), settleWait)
		defer cancel()
		if k.router.conn.IsClosed() { // and the turn has gone with it
			if next, err := k.tier.Keep(ctx, k.options); err == nil {
				next.Close()
			}
			return failure
		}
	}
	err := k.refresh(ctx) // only the journal knows whether it was made
	if i := slices.IndexFunc(k.changes, func(o change) bool { return o.id == c.id }); i >= 0 {
		if err := k.settle(ctx, k.changes[i]); err != nil {
			k.warn("%v; weir table nodes resume %s tries again", err, k.tier.Table)
		}
		err = k.refresh(ctx)
	}
	return cmp.Or(failure, err)
}

// making is the statement that makes a change count.
func (k *Keeper) making(c *change) string {
	return fmt.Sprintf("UPDATE %s SET made = true WHERE id = %d", k.table("changes"), c.id)
}

func (k *Keeper) announce(ctx context.Context, c change, phase string) {
	if k.webhook == "" {
		return
	}
	e := provider.Event{Version: 1, ID: fmt.Sprint(k.tier.Name, "-", c.id), Table: k.tier.Table, Change: c.kind, Phase: phase, From: c.source, To: c.destination, At: time.Now().UTC()}
	if c.kind != add && c.kind != remove {
		e.Range = k.tier.words(c.span)
	}
	if phase == "end" {
		e.Outcome = map[bool]string{true: "done", false: "undone"}[c.made]
	}
	if err := provider.Announce(ctx, k.webhook, e); err != nil {
		k.warn("could not announce the %s of %s: %v", phase, k.tier.describe(c), err)
	}
}

// NoNodes is the error of a table whose tier has not been spread.
func NoNodes(table string) error {
	return mistake("its hot tier has no nodes; add one with: weir table nodes add %s NODE ADDRESS", table)
}

func (k *Keeper) needNodes() error {
	if k.generation == 0 {
		return NoNodes(k.tier.Table)
	}
	return nil
}
