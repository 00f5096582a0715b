package conform

import (
	"cmp"
	"context"
	"slices"

	"github.com/weir/weir/internal/process/petri"
)

// Tokens are what a replay counts. The initial marking is produced, and the final one consumed.
type Tokens struct {
	Produced  int64 `json:"produced"`
	Consumed  int64 `json:"consumed"`
	Missing   int64 `json:"missing"`
	Remaining int64 `json:"remaining"`
}

func (t *Tokens) add(other Tokens, times int64) {
	t.Produced += times * other.Produced
	t.Consumed += times * other.Consumed
	t.Missing += times * other.Missing
	t.Remaining += times * other.Remaining
}

func (t Tokens) fitness() float64 {
	return 1 - (float64(t.Missing)/float64(max(1, t.Consumed))+float64(t.Remaining)/float64(max(1, t.Produced)))/2
}

// A replay is a trace forced through the net.
type replay struct {
	Tokens
	moves []move
	// forced has the positions of the events that lacked tokens.
	forced             []int
	missing, remaining []heap
	// doubtful says that the search for a run that fits stopped at a limit.
	doubtful bool
}

// A heap is some tokens in a place.
type heap struct {
	place int32
	count int64
}

// A player replays traces an event at a time. Where a transition lacks tokens, it brings them along the shortest
// paths of silent transitions, as Berti and van der Aalst do in "Reviving Token-based Replay" (2019).
type player struct {
	*model
	marking tokens
	moves   []move
	ending  []petri.Arc // the final marking
	routes  map[int32]routes
	byID    []int32 // each place's rank by its id, which breaks ties, since tools write places in any order
	busy    []bool  // transitions on the way to being enabled
	effort  int     // what is left for this event
}

// routes lead to one place along silent transitions.
type routes struct {
	// hops has each place's first, with a distance of -1 where no path leads there. origins are the other places that have one.
	hops    []hop
	origins []int32
}

// A hop is how a place's token sets out for another place.
type hop struct{ distance, transition int32 }

// eventEffort bounds the silent transitions that are tried for one event, beyond one for each in the net.
const eventEffort = 200

func newPlayer(m *model) *player {
	p := &player{model: m, marking: slices.Clone(m.initial), routes: map[int32]routes{}, busy: make([]bool, len(m.Transitions))}
	ids := slices.Sorted(slices.Values(m.Places))
	for place, n := range m.Final {
		rank, _ := slices.BinarySearch(ids, m.Places[place])
		p.byID = append(p.byID, int32(rank))
		if n > 0 {
			p.ending = append(p.ending, petri.Arc{Place: int32(place), Weight: n})
		}
	}
	return p
}

func (p *player) replay(ctx context.Context, trace []label) replay {
	copy(p.marking, p.initial)
	p.moves = nil
	for _, l := range trace {
		if ctx.Err() != nil {
			return replay{}
		}
		p.play(l)
	}
	p.effort = eventEffort + len(p.Transitions)
	p.gather(p.ending)
	return p.count(p.moves)
}

// follow replays a trace along a run that fits it, but for the events that the net lacks.
func (p *player) follow(trace []label, run []move) replay {
	var moves []move
	for _, l := range trace {
		if p.bearers[l] == nil {
			moves = append(moves, move{-1, true})
			continue
		}
		n := 1 + slices.IndexFunc(run, func(m move) bool { return m.event })
		moves, run = append(moves, run[:n]...), run[n:]
	}
	return p.count(append(moves, run...))
}

// count fires the moves, whether they are enabled or not.
func (p *player) count(moves []move) replay {
	r := replay{moves: moves}
	copy(p.marking, p.initial)
	take := func(arcs []petri.Arc) {
		for _, a := range arcs {
			if lack := int64(a.Weight) - p.marking[a.Place]; lack > 0 {
				r.Missing, r.missing = r.Missing+lack, append(r.missing, heap{a.Place, lack})
			}
			r.Consumed += int64(a.Weight)
			p.marking[a.Place] = max(0, p.marking[a.Place]-int64(a.Weight))
		}
	}
	for _, n := range p.initial {
		r.Produced += n
	}
	at := 0
	for _, m := range moves {
		if m.transition >= 0 {
			t := &p.Transitions[m.transition]
			if p.marking.lack(t.In) > 0 {
				r.forced = append(r.forced, at)
			}
			take(t.In)
			for _, a := range t.Out {
				r.Produced += int64(a.Weight)
				p.marking[a.Place] += int64(a.Weight)
			}
		}
		if m.event {
			at++
		}
	}
	take(p.ending)
	for place, n := range p.marking {
		if n > 0 {
			r.Remaining, r.remaining = r.Remaining+n, append(r.remaining, heap{int32(place), n})
		}
	}
	return r
}

// play fires the transition of a label that lacks the fewest tokens, and reports whether it lacked none.
func (p *player) play(l label) (fits bool) {
	if p.bearers[l] == nil {
		p.moves = append(p.moves, move{-1, true})
		return true
	}
	best := p.bearers[l][0]
	if len(p.bearers[l]) > 1 {
		var least int64
		var shortest int
		for i, t := range p.bearers[l] {
			before := len(p.moves)
			p.effort = eventEffort + len(p.Transitions)
			p.gather(p.Transitions[t].In)
			if lack := p.marking.lack(p.Transitions[t].In); i == 0 || cmp.Or(cmp.Compare(lack, least), len(p.moves)-shortest) < 0 {
				best, least, shortest = t, lack, len(p.moves)
			}
			p.undo(before)
		}
	}
	t := &p.Transitions[best]
	p.effort = eventEffort + len(p.Transitions)
	fits = p.gather(t.In)
	for _, a := range t.In {
		p.marking[a.Place] = max(p.marking[a.Place], int64(a.Weight))
	}
	p.marking.fire(t, 1)
	p.moves = append(p.moves, move{best, true})
	return fits
}

// undo takes back the silent moves after the first n.
func (p *player) undo(n int) {
	for _, m := range p.moves[n:] {
		p.marking.fire(&p.Transitions[m.transition], -1)
	}
	p.moves = p.moves[:n]
}

// gather fires silent transitions to bring the tokens that arcs need, nearest first, and reports whether all came.
// A token that gets only part of the way stays there.
func (p *player) gather(arcs []petri.Arc) bool {
	type errand struct{ from, to, distance int32 }
	for lack := p.marking.lack(arcs); lack > 0; {
		var errands []errand
		for _, a := range arcs {
			if p.marking[a.Place] >= int64(a.Weight) {
				continue
			}
			r := p.routesTo(a.Place)
			for _, from := range r.origins {
				if p.marking[from] > 0 && p.spare(from, arcs) {
					errands = append(errands, errand{from, a.Place, r.hops[from].distance})
				}
			}
		}
		slices.SortFunc(errands, func(a, b errand) int {
			return int(cmp.Or(a.distance-b.distance, p.byID[a.from]-p.byID[b.from], p.byID[a.to]-p.byID[b.to]))
		})
		before := lack
		for _, e := range errands {
			if p.marking[e.from] > 0 {
				p.carry(e.from, e.to)
			}
			if lack = p.marking.lack(arcs); lack < before || p.effort == 0 {
				break
			}
		}
		if lack >= before {
			return false
		}
	}
	return true
}

// spare reports whether a place has more tokens than arcs need of it.
func (p *player) spare(place int32, arcs []petri.Arc) bool {
	return !slices.ContainsFunc(arcs, func(a petri.Arc) bool { return a.Place == place && p.marking[place] <= int64(a.Weight) })
}

// carry moves a token along its route as far as it can, and gathers what else each transition needs.
func (p *player) carry(from, to int32) {
	hops := p.routesTo(to).hops
	for from != to && p.effort > 0 {
		i := hops[from].transition
		if p.effort--; p.busy[i] {
			return
		}
		t := &p.Transitions[i]
		p.busy[i] = true
		enabled := p.gather(t.In)
		if p.busy[i] = false; !enabled {
			return
		}
		p.marking.fire(t, 1)
		p.moves = append(p.moves, move{i, false})
		nearer := hops[from].distance - 1
		from = t.Out[slices.IndexFunc(t.Out, func(a petri.Arc) bool { return hops[a.Place].distance == nearer })].Place
	}
}

func (p *player) routesTo(to int32) routes {
	if r, ok := p.routes[to]; ok {
		return r
	}
	hops, met := slices.Repeat([]hop{{-1, -1}}, len(p.Places)), []int32{to}
	hops[to].distance = 0
	for i := 0; i < len(met); i++ {
		for _, t := range p.givers[met[i]] {
			for _, a := range p.Transitions[t].In {
				if p.labels[t] == silent && hops[a.Place].distance < 0 {
					hops[a.Place], met = hop{hops[met[i]].distance + 1, t}, append(met, a.Place)
				}
			}
		}
	}
	if len(p.routes)*len(p.Places) > 1<<22 {
		clear(p.routes)
	}
	p.routes[to] = routes{hops, met[1:]}
	return p.routes[to]
}
