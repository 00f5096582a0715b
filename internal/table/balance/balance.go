// Package balance decides which key ranges of a table should move to which nodes. It performs no I/O and reads
// no clock, so equal problems give equal proposals, unless the context ends first. Begin with [Propose].
//
// A greedy pass makes a plan, and a local search takes moves out of it until it meets a lower bound or has spent
// a fixed amount of work. If that leaves a doubt on a problem of some tens of pieces, the placement search looks
// for fewer moves, or for a proof that there are none or that nothing fits.
//
// The placement search does not fit other problems. It takes at most 10,000 operators, where a table may have
// 200,000 pieces, and its options grow with the square of a region's pieces. Its bound puts a price on capacity,
// which says little about how whole pieces pack, so it can take seconds over ten pieces whose arrangements
// can all be tried in milliseconds. Nor can it say that a plan should end near to even, so that comes afterwards.
package balance

import (
	"context"
	"fmt"
	"slices"
)

// A Weight is what some rows ask of a node. Load is rows a second. A negative number or NaN counts as 0.
type Weight struct{ Bytes, Load float64 }

// A Node is a server that holds regions. It is live unless it is draining or down.
type Node struct {
	Name     string
	Most     Weight // a zero is no limit
	Draining bool   // it is to be emptied
	Down     bool   // it neither gives nor takes
}

// A Region is a range of keys on one node. It can be split between its pieces, which are in key order.
type Region struct {
	Node   int
	Pieces []Weight
}

// A Problem is a table as it lies now.
type Problem struct {
	Nodes     []Node
	Regions   []Region // in key order
	Tolerance float64  // how far a node may be from its share, as a part of it; 0 for 0.15
	// Slight is the mean for a live node below which load, or else bytes, are not worth evening.
	// A zero stands for 10 rows a second, or for 1 MiB.
	Slight Weight
}

// A Split starts a new region at a piece.
type Split struct{ Region, Piece int }

// A Move sends the pieces [From, To) of a region to a node. Each end is the region's own, or a [Split].
type Move struct{ Region, From, To, Node int }

// A Proposal says what to change. Regions are numbered as in the problem.
type Proposal struct {
	Splits []Split // in key order
	// Moves are in an order that keeps every node within its Most.Bytes on the way, unless Overfills is set.
	// Neighbours that go from one node to the same other one follow each other, and are one of the Steps.
	Moves     []Move
	Steps     int
	Overfills bool
	// Merges are regions to join to the one before. Both are small, quiet, on one node and untouched by the above.
	Merges []int

	Before, After []Weight // by node
	Overloaded    []int    // the nodes that were over a limit, or over their share by more than the tolerance

	Fits     bool // afterwards, every node is within its Most, and draining nodes are empty
	Balanced bool // afterwards, every live node is within the tolerance of its share
	// Proven reports that no plan fits and balances in fewer Steps. If this one does not fit, it reports that
	// none does, and if it fits but does not balance, that none does both.
	Proven bool
	Least  int  // a lower bound on the Steps of any plan that achieves what Fits and Balanced report
	Grow   bool // it does not fit, and more nodes like the live ones would help
	// Why tells users what does not fit or cannot be balanced, by how much, and what to try.
	Why string
}

const (
	defaultTolerance = 0.15
	spareUse         = 0.7 // of each limit, after a node is given back
	mostRounds       = 12
)

// Propose finds few moves, and where it can the fewest, after which the table fits and is balanced. If it
// finds none, it proposes what is a clear gain. When ctx ends, it returns the best that it has.
func Propose(ctx context.Context, p Problem) Proposal {
	if why := p.fault(); why != "" {
		return Proposal{Why: why, Before: make([]Weight, len(p.Nodes)), After: make([]Weight, len(p.Nodes))}
	}
	t := newTable(p)
	fair := t.fairGoal()
	owner, known := t.arrange(ctx, fair)
	before, after := t.holdings(t.home), t.holdings(owner)

	var out Proposal
	out.Fits, out.Balanced = true, true
	for n := range p.Nodes {
		out.Before, out.After = append(out.Before, before[n].weight()), append(out.After, after[n].weight())
		if !before[n].within(t.most[n]) || t.live(n) && before[n].vec[fair.by] > fair.aims[n].high {
			out.Overloaded = append(out.Overloaded, n)
		}
		out.Fits = out.Fits && t.fits(n, after[n])
		out.Balanced = out.Balanced && fair.outside(n, after[n]) == 0
	}
	steps, safe := t.order(changes(t.home, owner), before)
	out.Steps, out.Overfills = len(steps), !safe
	out.Splits, out.Moves = t.byRegion(steps)
	out.Merges = t.merges(out.Moves)

	switch {
	case !out.Fits:
		var certain bool
		out.Why, certain, out.Grow = t.whyNoFit(after)
		out.Proven = certain || known.noFit
	case !out.Balanced:
		var certain bool
		out.Why, certain = t.whyUneven(fair, owner, after)
		out.Proven = certain || known.noBalance
		out.Least = newDraft(t, fair.limitsOnly(), t.home).least()
	default:
		out.Least = max(known.least, newDraft(t, fair, t.home).least())
		out.Proven = out.Least == out.Steps
	}
	return out
}

// Spare reports whether the other live nodes would hold everything within 70% of each of their limits. A node
// is asked for only at 100%, so the two do not alternate. It is false if those nodes have no limits, and
// while any node is down, since that one's load is not known.
func Spare(ctx context.Context, p Problem, node int) bool {
	if p.fault() != "" || node < 0 || node >= len(p.Nodes) {
		return false
	}
	p.Nodes = slices.Clone(p.Nodes)
	p.Nodes[node].Draining = true
	limited := false
	for i := range p.Nodes {
		n := &p.Nodes[i]
		if n.Down {
			return false
		}
		n.Most = Weight{n.Most.Bytes * spareUse, n.Most.Load * spareUse}
		limited = limited || !n.Draining && (n.Most.Bytes > 0 || n.Most.Load > 0)
	}
	if !limited {
		return false
	}
	t := newTable(p)
	if why, _ := t.cannotFit(); why != "" {
		return false
	}
	owner, _ := t.arrange(ctx, t.fairGoal().limitsOnly())
	for n, h := range t.holdings(owner) {
		if !t.fits(n, h) {
			return false
		}
	}
	return true
}

func (p Problem) fault() string {
	for i, r := range p.Regions {
		if r.Node < 0 || r.Node >= len(p.Nodes) {
			return fmt.Sprintf("region %d is on node %d, but there are %d nodes", i, r.Node, len(p.Nodes))
		}
	}
	return ""
}

// arrange returns each piece's new node. A plan that falls short of the goal is planned from again, until
// nothing is worth doing. That is why a proposal, once applied, is followed by an empty one.
func (t *table) arrange(ctx context.Context, fair *goal) (owner []int, known findings) {
	owner = t.home
	for round := 0; round < mostRounds && ctx.Err() == nil; round++ {
		d := newDraft(t, t.attainable(fair, owner), owner)
		start := d.score()
		if start.settled() {
			break
		}
		least := d.least()
		d = d.greedy(ctx, least)
		d.shorten(ctx, least)
		if !d.score().settled() || len(d.moves) > least {
			var found findings
			if d, found = d.prove(ctx); round == 0 {
				known = found
			}
		}
		d.polish(ctx)
		if !d.worthwhile(start) {
			break
		}
		owner = d.owners()
	}
	return owner, known
}
