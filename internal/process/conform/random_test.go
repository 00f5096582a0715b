package conform

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/process/petri"
	"github.com/weir/weir/internal/process/tree"
)

func randomTree(rng *rand.Rand, leaves int) *tree.Node {
	if leaves == 1 && rng.IntN(4) == 0 {
		return tree.Nothing()
	} else if leaves == 1 {
		return tree.Leaf(string(rune('a' + rng.IntN(5))))
	}
	left := 1 + rng.IntN(leaves-1)
	op := []tree.Operator{tree.Sequence, tree.Choice, tree.Parallel, tree.Loop, tree.Any}[rng.IntN(5)]
	return tree.New(op, randomTree(rng, left), randomTree(rng, leaves-left))
}

// eachRandom tries arbitrary nets, and those of process trees.
func eachRandom(t *testing.T, try func(net *petri.Net, log *process.Log)) {
	for seed := range uint64(400) {
		rng := rand.New(rand.NewPCG(seed, 0))
		net := randomNet(rng)
		if seed%3 == 0 {
			net = petri.FromTree(randomTree(rng, 2+rng.IntN(6)))
		}
		if try(net, randomLog(rng, net)); t.Failed() {
			t.Fatalf("with seed %d", seed)
		}
	}
}

// costOf plays an alignment, and fails unless it is a whole run of the net beside the whole trace.
func costOf(t *testing.T, net *petri.Net, trace []string, moves []move) (cost, silents int) {
	t.Helper()
	m := slices.Clone(net.Initial)
	for _, move := range moves {
		if move.transition < 0 {
			cost, trace = cost+1, trace[1:]
			continue
		}
		fired := &net.Transitions[move.transition]
		if !fired.Enabled(m) || move.event && (fired.Silent || fired.Label != trace[0]) {
			t.Errorf("%v is no move in %v before %v", move, m, trace)
		}
		if fired.Fire(m); move.event {
			trace = trace[1:]
		} else if fired.Silent {
			silents++
		} else {
			cost++
		}
	}
	if len(trace) > 0 || !slices.Equal(m, net.Final) {
		t.Errorf("the alignment ends in %v before %v", m, trace)
	}
	return cost, silents
}

func TestAlignmentsAreOptimal(t *testing.T) {
	endings := map[ending]int{}
	eachRandom(t, func(net *petri.Net, log *process.Log) {
		a := newAligner(newModel(net, log.Activities))
		for _, v := range log.Variants() {
			trace := namesOf(log, v.Steps)
			for _, strict := range []bool{false, true} {
				want, possible := bruteCost(net, trace, strict)
				for _, a.solving = range []bool{false, true} {
					a.equation.reset()
					got := a.search(t.Context(), v.Steps, strict, DefaultStates)
					if endings[got.ending]++; got.ending == stopped || possible != (got.ending == found) {
						t.Errorf("%v, strict %t, solving %t: ending %d, but possible is %t", trace, strict, a.solving, got.ending, possible)
					} else if !possible {
						continue
					} else if cost, silents := costOf(t, net, trace, got.moves); cost != got.cost || !strict && cost != want || strict && (cost > 0 || silents != want) {
						t.Errorf("%v, strict %t, solving %t: cost %d, said to be %d, with %d silent moves; want %d", trace, strict, a.solving, cost, got.cost, silents, want)
					}
				}
			}
		}
	})
	if endings[found] < 1000 || endings[impossible] < 1000 {
		t.Errorf("the nets are too alike: %v", endings)
	}
}

func TestReplayFitsWhatTheNetAccepts(t *testing.T) {
	eachRandom(t, func(net *petri.Net, log *process.Log) {
		r := check(t, log, net, Options{Method: Replay})
		for i, result := range r.Results() {
			trace := namesOf(log, log.Cases[i].Steps)
			if _, accepted := bruteCost(net, trace, true); accepted != (result.Verdict == Fits) || accepted && *result.Fitness != 1 {
				t.Errorf("%v %s with fitness %v, but accepted is %t", trace, result.Verdict, *result.Fitness, accepted)
			}
		}
		if k := r.Tokens; k.Produced+k.Missing != k.Consumed+k.Remaining {
			t.Errorf("tokens were lost: %+v", k)
		}
	})
}

// bruteAllowed returns the labels that may follow a prefix, from the ends of its runs with the fewest silent transitions.
func bruteAllowed(net *petri.Net, prefix []string) map[string]bool {
	costs, fewest := bruteCosts(net, prefix, true), math.MaxInt
	for s, cost := range costs {
		if s.at == len(prefix) {
			fewest = min(fewest, cost)
		}
	}
	allowed := map[string]bool{}
	for s, cost := range costs {
		if s.at < len(prefix) || cost > fewest {
			continue
		}
		from := *net
		from.Initial = petri.Marking(s.marking)
		for s := range bruteCosts(&from, nil, true) {
			for _, t := range net.Transitions {
				if !t.Silent && t.Enabled(petri.Marking(s.marking)) {
					allowed[t.Label] = true
				}
			}
		}
	}
	return allowed
}

func TestPrecisionCountsEscapingEdges(t *testing.T) {
	eachRandom(t, func(net *petri.Net, log *process.Log) {
		cases, next := map[string]int64{}, map[string][]string{}
		for _, c := range log.Cases {
			trace := namesOf(log, c.Steps)
			for n := range max(1, len(trace)) {
				prefix := strings.Join(trace[:n], " ")
				cases[prefix], next[prefix] = cases[prefix]+1, append(next[prefix], trace[n:min(n+1, len(trace))]...)
			}
		}
		var offered, escaping int64
		for prefix, n := range cases {
			allowed := bruteAllowed(net, strings.Fields(prefix))
			for name := range allowed {
				if offered += n; !slices.Contains(next[prefix], name) {
					escaping += n
				}
			}
		}
		s := measurePrecision(t.Context(), newModel(net, log.Activities), log.Variants(), Alignments, DefaultStates)
		if s.offered != offered || s.escaping != escaping || s.leftOut != nil {
			t.Errorf("%d of %d escape, want %d of %d", s.escaping, s.offered, escaping, offered)
		}
	})
}

func TestTreesAreSound(t *testing.T) {
	for seed := range uint64(100) {
		root := randomTree(rand.New(rand.NewPCG(seed, 0)), 7)
		if flaw := newModel(petri.FromTree(root), nil).flaw(t.Context()); flaw != "" {
			t.Errorf("%v: %s", root, flaw)
		}
	}
}
