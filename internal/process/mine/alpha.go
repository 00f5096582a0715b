package mine

import (
	"context"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/process/petri"
)

// The alpha miner's places can be exponentially many, so it stops at these.
const (
	maxAlphaPlaces = 10_000
	maxAlphaTries  = 2_000_000
)

// Alpha is the miner of van der Aalst, Weijters and Maruster. It puts a place between two sets of activities if each of
// the first leads to each of the second, none follows another of its own set, and neither set can grow. It knows
// nothing of noise, skips or short loops.
func Alpha(ctx context.Context, l *process.Log) (*petri.Net, error) {
	if err := Admit(l); err != nil {
		return nil, err
	}
	whole := wholeLog(l)
	g, n := whole.graph(0), len(whole.names)
	s := placeSearch{ctx: ctx, net: petri.NewWorkflow(), agree: agreements(g), arcs: make([][]int32, 2*n)}
	for a := range g.starts.members() {
		s.arcs[n+a] = []int32{petri.Source}
	}
	for a := range g.ends.members() {
		s.arcs[a] = []int32{petri.Sink}
	}
	// Each place is found once, from its first giver and its first taker.
	givers := newSet(2 * n)
	for a := range n {
		tried := givers.clone()
		for b := range s.agree[a].members() {
			if b >= n {
				both := s.agree[a].clone().keep(s.agree[b])
				if err := s.grow([]int{a, b}, both.clone().drop(tried), both.keep(tried)); err != nil {
					return nil, err
				}
				tried.add(b)
			}
		}
		givers.add(a)
	}
	for a, name := range whole.names {
		s.net.AddStep(name, s.arcs[n+a], s.arcs[a])
	}
	return s.net, nil
}

// agreements tells who may share a place. Of n activities, a is number a as a giver of tokens, and n+a as a taker.
func agreements(g *graph) []set {
	n := len(g.out)
	agree := newSets(2 * n)
	for a := range n {
		for b := range n {
			switch ahead, back := g.out[a].has(b), g.out[b].has(a); {
			case a == b || back || g.out[a].has(a) || g.out[b].has(b):
			case ahead:
				agree[a].add(n + b)
				agree[n+b].add(a)
			default:
				agree[a].add(b)
				agree[n+a].add(n + b)
			}
		}
	}
	return agree
}

// A placeSearch finds places as the maximal cliques of agree, by the method of Bron and Kerbosch.
type placeSearch struct {
	ctx   context.Context
	net   *petri.Net
	agree []set
	arcs  [][]int32 // the places of each giver and taker
	tries int
}

// grow adds every place that has the members, some of the candidates, and no room for any of the excluded.
func (s *placeSearch) grow(members []int, candidates, excluded set) error {
	if s.tries++; s.tries > maxAlphaTries || len(s.net.Places) > maxAlphaPlaces {
		return diag.Errorf(diag.Pos{}, "the alpha miner stopped at its limit of %d places or %d sets of activities; try the inductive miner",
			maxAlphaPlaces, maxAlphaTries)
	} else if err := context.Cause(s.ctx); err != nil {
		return err
	}
	pivot, most, all := -1, -1, candidates.size()
	for v := range candidates.clone().unite(excluded).members() {
		if n := s.agree[v].common(candidates); n > most {
			if pivot, most = v, n; n >= all-1 {
				break
			}
		}
	}
	if pivot < 0 {
		place := s.net.AddPlace()
		for _, v := range members {
			s.arcs[v] = append(s.arcs[v], place)
		}
		return nil
	}
	for v := range candidates.clone().drop(s.agree[pivot]).members() {
		if err := s.grow(append(members, v), candidates.clone().keep(s.agree[v]), excluded.clone().keep(s.agree[v])); err != nil {
			return err
		}
		candidates.remove(v)
		excluded.add(v)
	}
	return nil
}
