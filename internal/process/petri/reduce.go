package petri

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

// Reduce takes needless silent transitions out of a net that [NewWorkflow] began, and numbers the rest anew. The net
// accepts the same sequences afterwards, but has fewer markings for a replay or an alignment to search.
func (n *Net) Reduce() {
	for changed := true; changed; {
		changed = n.dropIdle()
		r := newReduction(n)
		for t := range n.Transitions {
			if n.Transitions[t].Silent && (r.fold(t, r.ahead, r.behind) || r.fold(t, r.behind, r.ahead)) {
				changed = true
			}
		}
	}
	n.renumber()
}

// dropIdle drops the silent transitions that change no marking, or only what another does.
func (n *Net) dropIdle() (dropped bool) {
	seen, all := map[string]bool{}, len(n.Transitions)
	n.Transitions = slices.DeleteFunc(n.Transitions, func(t Transition) bool {
		sortArcs(&t)
		if !t.Silent {
			return false
		}
		key := fmt.Sprint(t.In, t.Out)
		repeated := seen[key]
		seen[key] = true
		return repeated || slices.Equal(t.In, t.Out)
	})
	return len(n.Transitions) < all
}

func sortArcs(t *Transition) {
	for _, list := range [][]Arc{t.In, t.Out} {
		slices.SortFunc(list, func(a, b Arc) int { return cmp.Compare(a.Place, b.Place) })
	}
}

// A side is the arcs into transitions, or those out of them.
type side struct {
	of func(*Transition) *[]Arc
	// users has, for each place, the transitions with it on this side.
	users [][]int
}

type reduction struct {
	*Net
	ahead, behind side
}

func newReduction(n *Net) *reduction {
	r := &reduction{Net: n}
	r.ahead.of = func(t *Transition) *[]Arc { return &t.In }
	r.behind.of = func(t *Transition) *[]Arc { return &t.Out }
	for _, s := range []*side{&r.ahead, &r.behind} {
		s.users = make([][]int, len(n.Places))
		for t := range n.Transitions {
			for _, a := range *s.of(&n.Transitions[t]) {
				s.users[a.Place] = append(s.users[a.Place], t)
			}
		}
	}
	return r
}

// fold merges the silent transition t into its neighbours, across a place that is all of its near side and that it
// alone uses so. If that is its input, nothing competes for the token, so t may as well fire with whatever gave it. If it is
// its output, t may as well wait for whatever takes it. A skip beside an activity has to stay: both use both places.
func (r *reduction) fold(t int, near, far side) bool {
	across, beyond := near.of(&r.Transitions[t]), far.of(&r.Transitions[t])
	if len(*across) != 1 || (*across)[0].Weight != 1 {
		return false
	}
	link := (*across)[0]
	neighbours := far.users[link.Place]
	if len(near.users[link.Place]) != 1 || r.Initial[link.Place]+r.Final[link.Place] > 0 || slices.Contains(neighbours, t) {
		return false
	}
	if (len(neighbours)-1)*(len(*beyond)-1) > 2 { // the net would gain arcs
		return false
	}
	for _, other := range neighbours {
		list := *far.of(&r.Transitions[other])
		if !slices.Contains(list, link) || slices.ContainsFunc(*beyond, func(a Arc) bool { return slices.Contains(far.users[a.Place], other) }) {
			return false // an arc would need a weight
		}
	}
	for _, other := range neighbours {
		list := far.of(&r.Transitions[other])
		*list = append(slices.DeleteFunc(*list, func(a Arc) bool { return a == link }), *beyond...)
	}
	for _, a := range *beyond {
		far.users[a.Place] = append(slices.DeleteFunc(far.users[a.Place], func(user int) bool { return user == t }), neighbours...)
	}
	near.users[link.Place], far.users[link.Place], *across, *beyond = nil, nil, nil, nil
	return true
}

// renumber drops the places that nothing uses.
func (n *Net) renumber() {
	kept := NewWorkflow()
	moved := map[int32]int32{Source: Source, Sink: Sink}
	for i := range n.Transitions {
		t := &n.Transitions[i]
		t.ID = "t" + strconv.Itoa(i+1)
		for _, list := range [][]Arc{t.In, t.Out} {
			for j, a := range list {
				if _, known := moved[a.Place]; !known {
					moved[a.Place] = kept.AddPlace()
				}
				list[j].Place = moved[a.Place]
			}
		}
		sortArcs(t)
	}
	n.Places, n.Initial, n.Final = kept.Places, kept.Initial, kept.Final
}
