package balance

import (
	"context"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func nodes(count int, most Weight) []Node {
	list := make([]Node, count)
	for n := range list {
		list[n] = Node{Name: string(rune('a' + n)), Most: most}
	}
	return list
}

// busy is a region whose pieces have these loads, and 100 bytes each.
func busy(node int, loads ...float64) Region {
	r := Region{Node: node}
	for _, l := range loads {
		r.Pieces = append(r.Pieces, Weight{100, l})
	}
	return r
}

// idle is a region whose pieces have these sizes.
func idle(node int, sizes ...float64) Region {
	r := Region{Node: node}
	for _, b := range sizes {
		r.Pieces = append(r.Pieces, Weight{Bytes: b})
	}
	return r
}

func TestWorkedExamples(t *testing.T) {
	const mib = 1 << 20
	for name, c := range map[string]struct {
		Problem
		steps        int
		moves        []Move   // if they are to be checked
		after        []Weight // likewise
		unfit, tilts bool
		grow         bool
		why          string
	}{
		"within the tolerance, nothing moves": {Problem: Problem{Nodes: nodes(2, Weight{}), Regions: []Region{busy(0, 100, 15), busy(1, 85)}}},
		"a split makes one move enough, and it ends even": {
			Problem: Problem{Nodes: nodes(2, Weight{}), Regions: []Region{busy(0, slices.Repeat([]float64{10}, 20)...)}},
			steps:   1, after: []Weight{{1000, 100}, {1000, 100}},
		},
		"of two even plans, the one that copies less": {
			Problem: Problem{Nodes: nodes(2, Weight{}), Regions: []Region{busy(0, 25, 25, 25, 25, 100)}},
			steps:   1, moves: []Move{{0, 4, 5, 1}},
		},
		"neighbours move as one": {
			Problem: Problem{Nodes: nodes(2, Weight{}), Regions: []Region{busy(0, 50), busy(0, 50), busy(0, 50), busy(0, 50)}},
			steps:   1, after: []Weight{{200, 100}, {200, 100}},
		},
		"a node below its share is filled, though none is above": {
			Problem: Problem{Nodes: nodes(3, Weight{}), Regions: []Region{busy(0, 100, 10), busy(1, 100, 10), busy(2, 80)}},
			steps:   1,
		},
		"shares follow the limits": {
			Problem: Problem{Nodes: []Node{{Most: Weight{Load: 3000}}, {Most: Weight{Load: 1000}}}, Regions: []Region{busy(1, 100, 100, 100, 100)}},
			steps:   1, after: []Weight{{300, 300}, {100, 100}},
		},
		"an idle table is evened by bytes": {
			Problem: Problem{Nodes: nodes(2, Weight{}), Regions: []Region{idle(0, 8*mib, 8*mib)}},
			steps:   1, after: []Weight{{Bytes: 8 * mib}, {Bytes: 8 * mib}},
		},
		"unless it is small": {Problem: Problem{Nodes: nodes(2, Weight{}), Regions: []Region{idle(0, 8000, 8000)}}},
		"a draining node loses even its empty regions": {
			Problem: Problem{Nodes: []Node{{}, {Draining: true}}, Regions: []Region{{Node: 1}, idle(0, 5), idle(1, 0)}},
			steps:   2, moves: []Move{{0, 0, 0, 0}, {2, 0, 1, 0}},
		},
		"a node that is down neither gives nor takes": {
			Problem: Problem{Nodes: []Node{{Down: true}, {}, {Down: true}, {}}, Regions: []Region{busy(0, 900, 900), busy(1, 50, 50)}},
			steps:   1, after: []Weight{{200, 1800}, {100, 50}, {}, {100, 50}},
		},
		"room is made before it is used": {
			Problem: Problem{
				Nodes:   []Node{{Draining: true}, {Most: Weight{Bytes: 10}}, {Most: Weight{Bytes: 5}}},
				Regions: []Region{idle(0, 9), idle(1, 4)},
			},
			steps: 2, moves: []Move{{1, 0, 1, 2}, {0, 0, 1, 1}},
		},
		"a hot key moves nothing": {
			Problem: Problem{Nodes: nodes(3, Weight{}), Regions: []Region{busy(0, 20, 900, 20), busy(1, 30, 20), busy(2, 10)}},
			tilts:   true, why: `has 900 rows/s on node "a", where a fair share is at most 333 rows/s`,
		},
		"but two are parted": {
			Problem: Problem{Nodes: nodes(4, Weight{}), Regions: []Region{busy(0, 900, 900), busy(1, 10), busy(2, 10), busy(3, 10)}},
			steps:   1, tilts: true, why: "one key",
		},
		"and what shares a node with one is moved away": {
			Problem: Problem{Nodes: nodes(3, Weight{}), Regions: []Region{busy(0, 600, 100, 100, 100, 100)}},
			steps:   2, tilts: true, why: "one key", after: []Weight{{100, 600}, {200, 200}, {200, 200}},
		},
		"a hot key over every limit asks for no node": {
			Problem: Problem{Nodes: nodes(2, Weight{Load: 500}), Regions: []Region{busy(0, 1900), busy(1, 30)}},
			unfit:   true, tilts: true, why: "no node may have more than 500 rows/s",
		},
		"a hot key goes where it is within the limit": {
			Problem: Problem{
				Nodes:   []Node{{Most: Weight{Load: 640}}, {Most: Weight{Load: 660}}},
				Regions: []Region{busy(0, 650), busy(1, 5)},
			},
			steps: 1, tilts: true, why: "one key", moves: []Move{{0, 0, 1, 1}},
		},
		"coarse pieces": {
			Problem: Problem{Nodes: nodes(3, Weight{}), Regions: []Region{busy(0, 100, 100), busy(1, 100), busy(2, 100)}},
			tilts:   true, why: `node "a" is left with 200 rows/s, 50% above its share`,
		},
		"too much load asks for a node, and is shared meanwhile": {
			Problem: Problem{Nodes: nodes(2, Weight{Load: 150}), Regions: []Region{busy(0, 100, 100, 100, 100)}},
			steps:   1, unfit: true, grow: true, why: "100 rows/s more than", after: []Weight{{200, 200}, {200, 200}},
		},
		"there is room, but not in one place": {
			Problem: Problem{Nodes: nodes(2, Weight{Bytes: 10}), Regions: []Region{idle(0, 6, 6), idle(1, 6)}},
			unfit:   true, grow: true, why: `node "a" is 2 B over its limit of 10 B`,
		},
		"the last node cannot drain": {
			Problem: Problem{Nodes: []Node{{Draining: true}}, Regions: []Region{idle(0, 6)}},
			unfit:   true, grow: true, why: "no live node is left",
		},
		"nor can one that is down": {
			Problem: Problem{Nodes: []Node{{}, {Draining: true, Down: true}}, Regions: []Region{idle(1, 6)}},
			unfit:   true, why: "bring it back",
		},
		"nothing at all": {},
	} {
		t.Run(name, func(t *testing.T) {
			got := Propose(t.Context(), c.Problem)
			if got.Steps != c.steps || got.Fits == c.unfit || got.Balanced == c.tilts || got.Grow != c.grow || !got.Proven ||
				!strings.Contains(got.Why, c.why) || c.moves != nil && !slices.Equal(got.Moves, c.moves) || c.after != nil && !slices.Equal(got.After, c.after) {
				t.Errorf("got %+v", got)
			}
			check(t, c.Problem, got)
		})
	}
}

func TestOverloadedAndMerges(t *testing.T) {
	p := Problem{Nodes: nodes(2, Weight{}), Regions: []Region{
		busy(0, 1), busy(0, 1), busy(0, 1), busy(0, 500), busy(1, 1), busy(1, 300), busy(0, 100, 100), busy(0, 1),
	}}
	got := Propose(t.Context(), p)
	if !slices.Equal(got.Overloaded, []int{0}) || !slices.Equal(got.Merges, []int{1, 2}) {
		t.Errorf("got %+v", got)
	}
}

func TestASwapBetweenFullNodesIsFlagged(t *testing.T) {
	p := Problem{Nodes: nodes(2, Weight{Bytes: 200}), Regions: []Region{busy(0, 90, 90), busy(1, 10, 10)}}
	if got := Propose(t.Context(), p); got.Steps != 2 || !got.Balanced || !got.Overfills {
		t.Errorf("got %+v", got)
	}
}

func TestSpare(t *testing.T) {
	regions := []Region{busy(0, 100, 100), busy(1, 100, 100), busy(2, 100, 100)}
	for name, c := range map[string]struct {
		nodes []Node
		node  int
		want  bool
	}{
		"plenty of room":     {nodes(3, Weight{500, 500}), 2, true},
		"load just fits":     {nodes(3, Weight{500, 400}), 2, false},
		"bytes just fit":     {nodes(3, Weight{Bytes: 400}), 0, false},
		"no limits":          {nodes(3, Weight{}), 2, false},
		"only its own limit": {[]Node{{}, {}, {Most: Weight{Load: 900}}}, 2, false},
		"another is down":    {append(nodes(3, Weight{500, 500}), Node{Down: true}), 2, false},
		"no such node":       {nodes(3, Weight{500, 500}), 3, false},
	} {
		given := slices.Clone(c.nodes)
		if got := Spare(t.Context(), Problem{Nodes: given, Regions: regions}, c.node); got != c.want || !slices.Equal(given, c.nodes) {
			t.Errorf("%s: got %v, and the nodes are now %v", name, got, given)
		}
	}
}

func TestBadInput(t *testing.T) {
	if got := Propose(t.Context(), Problem{Nodes: nodes(1, Weight{}), Regions: []Region{busy(3, 1)}}); got.Fits || !strings.Contains(got.Why, "on node 3") {
		t.Errorf("got %+v", got)
	}
	odd := Problem{Nodes: nodes(2, Weight{-1, math.NaN()}), Tolerance: math.NaN(), Regions: []Region{busy(0, 50, math.NaN(), -7, 50)}}
	plain := Problem{Nodes: nodes(2, Weight{}), Regions: []Region{busy(0, 50, 0, 0, 50)}}
	if got, want := Propose(t.Context(), odd), Propose(t.Context(), plain); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAnEndedContextProposesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got := Propose(ctx, Problem{Nodes: nodes(2, Weight{}), Regions: []Region{busy(0, 50, 50)}}); got.Steps != 0 || got.Balanced || got.Proven {
		t.Errorf("got %+v", got)
	}
}
