package balance

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/weir/weir/internal/search"
)

// judge says, from the definitions alone, whether holdings fit and are balanced. Either all nodes have a limit on a measure, or none has.
func judge(p Problem, held []Weight, pieces []int) (fits, balanced bool) {
	var total, limits Weight
	live := 0.0
	fits, balanced = true, true
	for n, node := range p.Nodes {
		if node.Most.Bytes > 0 && held[n].Bytes > node.Most.Bytes || node.Most.Load > 0 && held[n].Load > node.Most.Load || node.Draining && pieces[n] > 0 {
			fits = false
		}
		if !node.Down {
			total = Weight{total.Bytes + held[n].Bytes, total.Load + held[n].Load}
		}
		if !node.Down && !node.Draining {
			live, limits = live+1, Weight{limits.Bytes + node.Most.Bytes, limits.Load + node.Most.Load}
		}
	}
	of := func(w Weight) float64 { return w.Load }
	if total.Load < 10*live {
		if of = func(w Weight) float64 { return w.Bytes }; total.Bytes < live*(1<<20) {
			return fits, true
		}
	}
	for n, node := range p.Nodes {
		share := of(total) / live
		if of(limits) > 0 {
			share = of(total) * of(node.Most) / of(limits)
		}
		if !node.Down && !node.Draining && math.Abs(of(held[n])-share) > share*(0.15+1e-9) {
			balanced = false
		}
	}
	return fits, balanced
}

func tally(p Problem) (held []Weight, pieces []int) {
	held, pieces = make([]Weight, len(p.Nodes)), make([]int, len(p.Nodes))
	for _, r := range p.Regions {
		pieces[r.Node] += max(1, len(r.Pieces))
		for _, w := range r.Pieces {
			held[r.Node] = Weight{held[r.Node].Bytes + w.Bytes, held[r.Node].Load + w.Load}
		}
	}
	return held, pieces
}

// apply carries out a proposal as its caller would, and checks each step. Weights are whole numbers, so sums are exact.
func apply(t *testing.T, p Problem, got Proposal) Problem {
	t.Helper()
	parts := map[Split]*Region{}
	var regions []*Region
	splits := got.Splits
	for i, r := range p.Regions {
		for from, last := 0, false; !last; {
			to := len(r.Pieces)
			if last = len(splits) == 0 || splits[0].Region != i; !last {
				to, splits = splits[0].Piece, splits[1:]
			}
			parts[Split{i, from}] = &Region{r.Node, r.Pieces[from:to]}
			regions, from = append(regions, parts[Split{i, from}]), to
		}
	}
	held, _ := tally(p)
	for _, m := range got.Moves {
		part := parts[Split{m.Region, m.From}]
		if part == nil || len(part.Pieces) != m.To-m.From || part.Node != p.Regions[m.Region].Node || part.Node == m.Node ||
			p.Nodes[part.Node].Down || p.Nodes[m.Node].Down || p.Nodes[m.Node].Draining ||
			slices.Contains(got.Merges, m.Region) || slices.Contains(got.Merges, m.Region+1) {
			t.Fatalf("%+v is not a legal move", m)
		}
		for _, w := range part.Pieces {
			held[part.Node].Bytes -= w.Bytes
			held[m.Node].Bytes += w.Bytes
			if most := p.Nodes[m.Node].Most.Bytes; most > 0 && w.Bytes > 0 && held[m.Node].Bytes > most && !got.Overfills {
				t.Fatalf("%+v overfills its node", m)
			}
		}
		part.Node = m.Node
	}
	for _, r := range slices.Backward(got.Merges) {
		before, part := parts[Split{r - 1, 0}], parts[Split{r, 0}]
		if before.Node != part.Node {
			t.Fatalf("region %d merges across nodes", r)
		}
		before.Pieces, part.Node = slices.Concat(before.Pieces, part.Pieces), -1
	}
	p.Regions = nil
	for _, r := range regions {
		if r.Node >= 0 {
			p.Regions = append(p.Regions, *r)
		}
	}
	return p
}

// check holds a proposal to all that it promises, but for having the fewest moves.
func check(t *testing.T, p Problem, got Proposal) {
	t.Helper()
	next := apply(t, p, got)
	before, _ := tally(p)
	after, pieces := tally(next)
	if !slices.Equal(got.Before, before) || !slices.Equal(got.After, after) {
		t.Fatalf("it says %v to %v, and does %v to %v", got.Before, got.After, before, after)
	}
	if fits, balanced := judge(p, after, pieces); got.Fits != fits || got.Balanced != balanced || (got.Why == "") != (fits && balanced) {
		t.Fatalf("fits %v and balanced %v, but got %+v", fits, balanced, got)
	}
	for n, node := range p.Nodes {
		if node.Most.Bytes > 0 && after[n].Bytes > max(node.Most.Bytes, before[n].Bytes) {
			t.Fatalf("node %d is filled beyond its limit: %+v", n, got)
		}
	}
	if got.Least > got.Steps || got.Steps > len(got.Moves) {
		t.Fatalf("at least %d steps, but %d in %d moves", got.Least, got.Steps, len(got.Moves))
	}
	if again := Propose(t.Context(), next); len(again.Moves)+len(again.Splits) > 0 {
		t.Fatalf("after %d moves it proposes %d more: %s", len(got.Moves), len(again.Moves), got.Why)
	}
}

func randomProblem(r *rand.Rand, nodeCount, regions, pieces int) Problem {
	p := Problem{Nodes: nodes(nodeCount, Weight{})}
	quiet, skew, used := r.IntN(5) == 0, 1.5*r.Float64(), nodeCount-r.IntN(2)
	var total Weight
	for range regions {
		region := Region{Node: r.IntN(used)}
		for range 1 + r.IntN(pieces) {
			w := Weight{float64(r.IntN(10) << 20), math.Floor(100 * math.Exp(skew*r.NormFloat64()))}
			if quiet || r.IntN(10) == 0 {
				w.Load = 0
			}
			region.Pieces, total = append(region.Pieces, w), Weight{total.Bytes + w.Bytes, total.Load + w.Load}
		}
		p.Regions = append(p.Regions, region)
	}
	limit := func(total, room float64) float64 {
		return 1 + math.Floor(total/float64(nodeCount)*room*(1+r.Float64()/2))
	}
	sized, rated, room := r.IntN(2) == 0, r.IntN(3) == 0, 0.85+r.Float64()
	for n := range p.Nodes {
		if sized {
			p.Nodes[n].Most.Bytes = limit(total.Bytes, room)
		}
		if rated {
			p.Nodes[n].Most.Load = limit(total.Load, room)
		}
	}
	p.Nodes[r.IntN(nodeCount)].Draining = r.IntN(4) == 0
	p.Nodes[r.IntN(nodeCount)].Down = r.IntN(10) == 0
	return p
}

// bruteForce tries every node for every piece. It returns the fewest moves that fit, and that also balance, or -1.
func bruteForce(p Problem) (toFit, toBalance int) {
	var weights []Weight
	var home []int
	for _, r := range p.Regions {
		weights, home = append(weights, r.Pieces...), append(home, slices.Repeat([]int{r.Node}, len(r.Pieces))...)
	}
	toFit, toBalance = -1, -1
	held, pieces := make([]Weight, len(p.Nodes)), make([]int, len(p.Nodes))
	var place func(i, previous, moves int)
	place = func(i, previous, moves int) {
		if i == len(home) {
			fits, balanced := judge(p, held, pieces)
			if fits && (toFit < 0 || moves < toFit) {
				toFit = moves
			}
			if fits && balanced && (toBalance < 0 || moves < toBalance) {
				toBalance = moves
			}
			return
		}
		for n, node := range p.Nodes {
			if n != home[i] && (node.Down || p.Nodes[home[i]].Down) {
				continue
			}
			old, more := held[n], 0
			if n != home[i] && (n != previous || home[i-1] != home[i]) {
				more = 1
			}
			held[n] = Weight{old.Bytes + weights[i].Bytes, old.Load + weights[i].Load}
			pieces[n]++
			place(i+1, n, moves+more)
			held[n] = old
			pieces[n]--
		}
	}
	place(0, -1, 0)
	return toFit, toBalance
}

func TestAgainstBruteForce(t *testing.T) {
	var moved, unfit, uneven int
	for seed := range uint64(400) {
		r := rand.New(rand.NewPCG(seed, 0))
		count := 2 + r.IntN(3)
		p := randomProblem(r, count, 8-count, 2+r.IntN(2)*(count%2))
		if _, pieces := tally(p); math.Pow(float64(count), float64(sum(pieces))) > 100_000 {
			continue
		}
		got := Propose(t.Context(), p)
		toFit, toBalance := bruteForce(p)
		if got.Fits != (toFit >= 0) || (got.Fits && got.Balanced) != (toBalance >= 0) || !got.Proven ||
			toBalance >= 0 && got.Steps != toBalance || toBalance < 0 && got.Least > max(0, toFit) {
			t.Fatalf("seed %d: %d moves fit and %d balance\n%+v\n%+v", seed, toFit, toBalance, p, got)
		}
		if table := newTable(p); toBalance >= 0 && newDraft(table, table.fairGoal(), table.home).least() > toBalance {
			t.Fatalf("seed %d: the bound is above %d", seed, toBalance)
		}
		check(t, p, got)
		switch {
		case toFit < 0:
			unfit++
		case toBalance < 0:
			uneven++
		case toBalance > 1:
			moved++
		}
	}
	if min(moved, unfit, uneven) < 20 {
		t.Errorf("too few of a kind: %d need several moves, %d do not fit, %d cannot be balanced", moved, unfit, uneven)
	}
}

func sum(list []int) (total int) {
	for _, x := range list {
		total += x
	}
	return total
}

func TestLargeProblems(t *testing.T) {
	var steps, least int
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 1))
		count := 3 + r.IntN(20)
		p := randomProblem(r, count, count*(2+r.IntN(30)), 1+r.IntN(20))
		got := Propose(t.Context(), p)
		if again := Propose(t.Context(), p); !reflect.DeepEqual(got, again) {
			t.Fatalf("seed %d: two proposals differ", seed)
		}
		check(t, p, got)
		if got.Fits && got.Balanced {
			steps, least = steps+got.Steps, least+got.Least
		} else if !got.Proven {
			t.Logf("seed %d, %d nodes, %d moves: %s", seed, count, got.Steps, got.Why)
		}
	}
	if t.Logf("%d moves, and a bound of %d", steps, least); least == 0 || float64(steps) > 1.2*float64(least) {
		t.Error("that is too far from the bound")
	}
}

// Problems small enough for brute force never reach the placement search, so it is asked directly.
func TestThePlacementSearchAgainstBruteForce(t *testing.T) {
	seen := map[search.Status]int{}
	for seed := range uint64(80) {
		p := randomProblem(rand.New(rand.NewPCG(seed, 2)), 3, 4, 2)
		if slices.ContainsFunc(p.Nodes, func(n Node) bool { return n.Down }) {
			continue
		}
		table := newTable(p)
		d := newDraft(table, table.fairGoal(), table.home)
		var pieces []int
		for i := range table.home {
			pieces = append(pieces, i)
		}
		toFit, toBalance := bruteForce(p)
		for g, want := range map[*goal]int{d.limitsOnly(): toFit, d.goal: toBalance} {
			owner, status := d.place(t.Context(), g, pieces, len(pieces))
			seen[status]++
			if moves := len(changes(table.home, owner)); status == search.Infeasible && want >= 0 || status == search.Optimal && moves != want {
				t.Errorf("seed %d: %s with %d moves, want %d", seed, status, moves, want)
			}
		}
	}
	if seen[search.Optimal] < 50 || seen[search.Infeasible] < 20 {
		t.Errorf("too few proofs: %v", seen)
	}
}

func TestThePlacementSearchProvesWhatTheBoundCannot(t *testing.T) {
	// The draining node's region fits on no node whole, though it would on an empty one.
	p := Problem{Nodes: append(nodes(3, Weight{Bytes: 100}), Node{Draining: true}), Regions: []Region{idle(3, 10, 10, 10, 10, 10, 10)}}
	for i := range 24 {
		p.Regions = append(p.Regions, idle(i%3, 9))
	}
	if got := Propose(t.Context(), p); got.Steps != 3 || got.Least != 3 || !got.Proven {
		t.Errorf("got %+v", got)
	}
}

func TestOneLongRegionIsDealtOutInAMoveForEachNode(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 3))
	p := Problem{Nodes: nodes(50, Weight{}), Regions: []Region{{}}}
	for range 5000 {
		p.Regions[0].Pieces = append(p.Regions[0].Pieces, Weight{float64(r.IntN(1000)), float64(r.IntN(100))})
	}
	got := Propose(t.Context(), p)
	if got.Steps != 49 || !got.Proven {
		t.Errorf("%d moves, and a bound of %d", got.Steps, got.Least)
	}
	check(t, p, got)
}

func TestFullNodesShedColdRowsToTakeBusyOnes(t *testing.T) {
	// Twenty nodes are full of idle rows. Twenty others have all the load, and room for two more regions.
	p := Problem{Nodes: nodes(40, Weight{Bytes: 1000})}
	for i := range 20 * 10 {
		p.Regions = append(p.Regions, idle(i%20, 50, 50))
	}
	for i := range 20 * 8 {
		p.Regions = append(p.Regions, busy(20+i%20, 100))
	}
	got := Propose(t.Context(), p)
	if !got.Fits || !got.Balanced || got.Overfills {
		t.Errorf("%d moves, overfilling %v: %s", got.Steps, got.Overfills, got.Why)
	}
	check(t, p, got)
}
