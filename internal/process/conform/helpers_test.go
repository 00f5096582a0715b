package conform

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/process/petri"
)

// netOf reads transitions such as "a: start -> p q*2", where the label _ is silent. A token goes from start to end.
func netOf(transitions ...string) *petri.Net {
	n := &petri.Net{Places: []string{"start", "end"}}
	arcs := func(text string) (arcs []petri.Arc) {
		for word := range strings.FieldsSeq(text) {
			name, times, _ := strings.Cut(word, "*")
			if !slices.Contains(n.Places, name) {
				n.Places = append(n.Places, name)
			}
			weight, _ := strconv.Atoi(times)
			arcs = append(arcs, petri.Arc{Place: int32(slices.Index(n.Places, name)), Weight: int32(max(1, weight))})
		}
		return arcs
	}
	for i, t := range transitions {
		label, rest, _ := strings.Cut(t, ":")
		in, out, _ := strings.Cut(rest, "->")
		n.Transitions = append(n.Transitions, petri.Transition{ID: fmt.Sprint("t", i), Label: label, Silent: label == "_", In: arcs(in), Out: arcs(out)})
	}
	n.Initial, n.Final = make(petri.Marking, len(n.Places)), make(petri.Marking, len(n.Places))
	n.Initial[0], n.Final[1] = 1, 1
	return n
}

// logOf reads cases such as "a b c".
func logOf(cases ...string) *process.Log {
	var traces [][]string
	for _, c := range cases {
		traces = append(traces, strings.Fields(c))
	}
	return process.Of(traces...)
}

func check(t *testing.T, log *process.Log, net *petri.Net, o Options) *Report {
	t.Helper()
	r, err := Check(t.Context(), log, net, o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// randomNet has silent transitions, shared labels, weights and loops, and is seldom sound. No transition gives
// more tokens than it takes, so brute force ends. Its final marking is where a random run stopped.
func randomNet(rng *rand.Rand) *petri.Net {
	n := &petri.Net{}
	for p := range 3 + rng.IntN(5) {
		n.Places, n.Initial = append(n.Places, fmt.Sprint("p", p)), append(n.Initial, 0)
	}
	for range 1 + rng.IntN(4) {
		n.Initial[rng.IntN(len(n.Places))]++
	}
	arcs := func(tokens int) (arcs []petri.Arc) {
		weights := make([]int32, len(n.Places))
		for range tokens {
			weights[rng.IntN(len(weights))]++
		}
		for p, w := range weights {
			if w > 0 {
				arcs = append(arcs, petri.Arc{Place: int32(p), Weight: w})
			}
		}
		return arcs
	}
	for i := range 4 + rng.IntN(10) {
		tokens := 1 + rng.IntN(3)/2
		n.Transitions = append(n.Transitions, petri.Transition{
			ID: fmt.Sprint("t", i), Label: string(rune('a' + rng.IntN(4))), Silent: rng.IntN(3) == 0, In: arcs(tokens), Out: arcs(tokens - rng.IntN(8)/7),
		})
	}
	_, n.Final = wander(rng, n, 8)
	if rng.IntN(10) == 0 {
		n.Final[rng.IntN(len(n.Final))]++
	}
	return n
}

// wander fires up to so many transitions at random.
func wander(rng *rand.Rand, n *petri.Net, steps int) (trace []string, end petri.Marking) {
	end = slices.Clone(n.Initial)
	for range steps {
		for _, i := range rng.Perm(len(n.Transitions)) {
			if t := &n.Transitions[i]; t.Enabled(end) {
				if t.Fire(end); !t.Silent {
					trace = append(trace, t.Label)
				}
				break
			}
		}
	}
	return trace, end
}

// randomLog has runs of a net, half of them with an event changed.
func randomLog(rng *rand.Rand, n *petri.Net) *process.Log {
	var traces [][]string
	for range 6 {
		trace, _ := wander(rng, n, rng.IntN(14))
		if len(trace) > 0 && rng.IntN(2) == 0 {
			trace[rng.IntN(len(trace))] = string(rune('a' + rng.IntN(5)))
		}
		traces = append(traces, trace)
	}
	return process.Of(traces...)
}

func namesOf(log *process.Log, steps []process.Activity) []string {
	names := make([]string, len(steps))
	for i, step := range steps {
		names[i] = log.Activities[step]
	}
	return names
}

type bruteState struct {
	marking string
	at      int
}

func pack(m petri.Marking) string { return string([]rune(m)) }

// bruteCosts relaxes every move from every state until nothing changes. With strict, only moves that do not deviate
// are made, and it counts the silent ones.
func bruteCosts(n *petri.Net, trace []string, strict bool) map[bruteState]int {
	start := bruteState{pack(n.Initial), 0}
	costs := map[bruteState]int{start: 0}
	for todo := []bruteState{start}; len(todo) > 0; todo = todo[1:] {
		s := todo[0]
		relax := func(to bruteState, cost int) {
			if old, seen := costs[to]; !seen || costs[s]+cost < old {
				costs[to], todo = costs[s]+cost, append(todo, to)
			}
		}
		if s.at < len(trace) && !strict {
			relax(bruteState{s.marking, s.at + 1}, 1)
		}
		for _, t := range n.Transitions {
			m := petri.Marking(s.marking)
			if !t.Enabled(m) {
				continue
			}
			t.Fire(m)
			if t.Silent == strict {
				relax(bruteState{pack(m), s.at}, 1)
			} else if t.Silent {
				relax(bruteState{pack(m), s.at}, 0)
			}
			if !t.Silent && s.at < len(trace) && t.Label == trace[s.at] {
				relax(bruteState{pack(m), s.at + 1}, 0)
			}
		}
	}
	return costs
}

func bruteCost(n *petri.Net, trace []string, strict bool) (cost int, ok bool) {
	cost, ok = bruteCosts(n, trace, strict)[bruteState{pack(n.Final), len(trace)}]
	return cost, ok
}
