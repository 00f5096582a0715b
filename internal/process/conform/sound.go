package conform

import (
	"context"
	"fmt"
	"slices"
)

// soundnessLimit is how many markings are tried before a net's soundness is left undecided.
const soundnessLimit = 200_000

// flaw says why a net is not known to be sound, or is empty. In a sound net every run can still reach the final
// marking, none passes it with tokens to spare, tokens do not pile up, and every transition is in some run.
func (m *model) flaw(ctx context.Context) string {
	s := newSpace(m)
	s.number(m.initial)
	parents, sources := []marking{-1}, [][]marking{nil}
	fired := make([]bool, len(m.Transitions))
	k := make(tokens, len(m.Places))
	arcs := 0
	for from := marking(0); int(from) < len(s.packed); from++ {
		if max(len(s.packed), arcs/16)*m.bulk > soundnessLimit || ctx.Err() != nil {
			return "it has too many states to tell whether it is sound"
		}
		copy(k, s.unpack(from))
		if exceeds(k, m.final) {
			return "a case can end with tokens left over"
		}
		// A marking that exceeds an earlier one of its run proves that the run can repeat and pile up tokens.
		for earlier, n := parents[from], 0; earlier >= 0 && n < 32; earlier, n = parents[earlier], n+1 {
			if exceeds(k, s.unpack(earlier)) {
				return "tokens can pile up without end"
			}
		}
		if s.outlook(from).hopeless {
			return stuck
		}
		for t := range m.Transitions {
			if k.lack(m.Transitions[t].In) == 0 {
				to := s.after(k, int32(t))
				if int(to) == len(parents) {
					parents, sources = append(parents, from), append(sources, nil)
				}
				fired[t], sources[to], arcs = true, append(sources[to], from), arcs+1
			}
		}
	}
	if end := s.number(m.final); int(end) == len(sources) || !allLeadTo(end, sources) {
		return stuck
	}
	if t := slices.Index(fired, false); t >= 0 && m.labels[t] == silent {
		return fmt.Sprintf("the silent transition %q can never fire", m.Transitions[t].ID)
	} else if t >= 0 {
		return fmt.Sprintf("%q can never happen", m.Transitions[t].Label)
	}
	return ""
}

const stuck = "a case can get stuck before the end"

// exceeds reports whether a has all the tokens of b, and more.
func exceeds(a, b tokens) (more bool) {
	for p := range a {
		if a[p] < b[p] {
			return false
		}
		more = more || a[p] > b[p]
	}
	return more
}

// allLeadTo reports whether every marking has a run to end, given those that lead straight to each.
func allLeadTo(end marking, sources [][]marking) bool {
	seen := make([]bool, len(sources))
	seen[end] = true
	for queue := []marking{end}; len(queue) > 0; queue = queue[1:] {
		for _, from := range sources[queue[0]] {
			if !seen[from] {
				seen[from], queue = true, append(queue, from)
			}
		}
	}
	return !slices.Contains(seen, false)
}
