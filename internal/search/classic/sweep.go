package classic

import (
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// A variant is one of the algorithms that sweep from the sources to the sinks, and keep for each
// operator some ways to run it and all that it reads. They differ in what they try and keep.
type variant struct {
	name       string
	anyTarget  bool // otherwise only those near the inputs
	anyDegree  bool // otherwise only the least parallelism that keeps up
	keep       keeping
	fallBackTo *variant
}

type keeping int

const (
	frontEach keeping = iota // a front for each target and parallelism
	oneFront
	cheapest
)

var (
	greedy        = variant{name: "greedy", keep: cheapest, fallBackTo: &greedyPlus}
	greedyPlus    = variant{name: "greedy+", anyDegree: true, keep: oneFront, fallBackTo: &heuristic}
	heuristic     = variant{name: "heuristic", fallBackTo: &heuristicPlus}
	heuristicPlus = variant{name: "heuristic+", anyDegree: true, fallBackTo: &dp}
	dp            = variant{name: "dp", anyTarget: true, anyDegree: true}
)

// search sweeps, and falls back on the next variant for as long as none finds a plan.
func (v *variant) search(r *run) {
	if !v.sweep(r) && v.fallBackTo != nil && !r.outOfMemory && !r.control.Stopped() {
		r.fallBack = v.fallBackTo.name
		v.fallBackTo.search(r)
	}
}

// candidateBytes is what a candidate holds, with its pieces and its part of a slice's spare room.
const candidateBytes = 256

// A sweep is one variant's pass.
type sweep struct {
	*run
	*variant
	tally    *tally
	vicinity *vicinity
	apart    [model.Objectives]bool
	kept     [][]*piece // by operator
	room     int64      // for further candidates

	// The fronts of the operator at hand, in the order of their first use.
	fronts []front
	shelf  map[shelf]int
}

// A shelf names a front. Pieces that emit different forms never compete.
type shelf struct {
	form, target int32
	parallelism  int
}

// sweep offers the plans that it finds, and reports whether any is feasible.
func (v *variant) sweep(r *run) bool {
	if !r.listDocks() {
		return false
	}
	s := &sweep{
		run: r, variant: v, tally: newTally(r.Model), vicinity: newVicinity(r.Model), apart: axes(r.Model),
		kept: make([][]*piece, len(r.Operators)), room: r.control.MemoryBytes / candidateBytes, shelf: map[shelf]int{},
	}
	for op := range r.Operators {
		if s.build(op); s.halted() {
			return false
		}
	}
	// The paper's virtual OR operator, which reads every sink.
	whole := []*piece{nil}
	for op, pieces := range s.kept {
		if len(r.Operators[op].Out) == 0 {
			whole = s.combine(whole, pieces, func() bool { return true })
		}
	}
	found := false
	for _, p := range whole {
		s.tally.undo(mark{})
		// If the sweep was halted among the sinks, a piece may leave some out.
		if s.tally.load(p) && !slices.Contains(s.tally.plan, -1) {
			found = r.offer(s.tally.plan) || found
		}
		if s.halted() {
			break
		}
	}
	return found
}

func (s *sweep) halted() bool {
	s.outOfMemory = s.outOfMemory || s.room < 0
	return s.outOfMemory || s.control.Stopped()
}

// build finds the pieces to keep for an operator.
func (s *sweep) build(op int) {
	s.fronts = s.fronts[:0]
	clear(s.shelf)
	var far []*dock
	for _, docks := range byCover(s.docks[op]) {
		if s.halted() {
			return
		}
		if s.anyTarget || len(docks[0].cover.Inputs) == 0 {
			for i := range docks {
				s.visit(&docks[i])
			}
		} else {
			far = append(far, s.vicinity.explore(docks, s.centres(docks[0].cover), s.visit)...)
		}
	}
	if len(s.fronts) == 0 { // as for a sink that is pinned far from its input
		for _, d := range far {
			s.visit(d)
		}
	}
	for _, f := range s.fronts {
		s.kept[op] = append(s.kept[op], f.pieces()...)
	}
}

// centres lists the targets on which a cover's inputs may end.
func (s *sweep) centres(cover *model.Cover) []int32 {
	var targets []int32
	for _, edge := range cover.Inputs {
		for _, p := range s.kept[s.Edges[edge].Producer] {
			targets = append(targets, s.Options[p.option].Target)
		}
	}
	slices.Sort(targets)
	return slices.Compact(targets)
}

// visit tries a dock's options on top of its inputs' pieces, and reports whether any keeps the limits.
func (s *sweep) visit(d *dock) (fits bool) {
	t := s.tally
	for _, inputs := range s.gather(d) {
		t.undo(mark{})
		t.load(inputs)
		loaded := t.mark()
		for _, option := range d.options {
			if s.halted() {
				return false
			}
			if !s.anyDegree && s.Options[option].Parallelism != s.Options[d.options[0]].Parallelism {
				break
			}
			if s.best.Examined++; t.extend(option) {
				s.shelve(piece{first: inputs, option: option})
				fits = true
			}
			t.undo(loaded)
		}
	}
	return fits
}

// gather returns the front of the ways to bring all of a dock's inputs to it. It takes in one
// input at a time, so that its work does not grow with the product of their pieces.
func (s *sweep) gather(d *dock) []*piece {
	receive := func(from, to int) func() bool {
		return func() bool {
			for i := from; i < to; i++ {
				if _, ok := s.tally.receive(d.cover.Inputs[i], d.target, &d.intakes[i]); !ok {
					return false
				}
			}
			return true
		}
	}
	gathered := []*piece{nil}
	for i, edge := range d.cover.Inputs {
		arriving := s.combine([]*piece{nil}, s.kept[s.Edges[edge].Producer], receive(i, i+1))
		if i > 0 {
			arriving = s.combine(gathered, arriving, receive(0, i+1))
		}
		if gathered = arriving; len(gathered) == 0 {
			break
		}
	}
	return gathered
}

// combine returns the front of all pairs of pieces, each measured after connect has added its streams.
func (s *sweep) combine(firsts, seconds []*piece, connect func() bool) []*piece {
	var f front
	t := s.tally
	for _, first := range firsts {
		t.undo(mark{})
		t.load(first)
		loaded := t.mark()
		for _, second := range seconds {
			if s.halted() {
				return f.pieces()
			}
			if s.best.Examined++; t.load(second) && connect() {
				at := s.locate()
				s.room -= int64(f.add(&at, piece{first, second, -1}))
			}
			t.undo(loaded)
		}
	}
	s.room += int64(len(f))
	return f.pieces()
}

// locate returns the point of what the tally holds.
func (s *sweep) locate() (at point) {
	if s.keep == cheapest {
		at[summedAxis] = s.tally.cost(&s.Weights)
		return at
	}
	for i, apart := range s.apart {
		if apart {
			at[i] = s.tally.values[i]
		}
	}
	at[summedAxis] = s.tally.summed(&s.Weights)
	return at
}

// shelve offers the piece that the tally holds to the front that it competes on.
func (s *sweep) shelve(p piece) {
	o, at := &s.Options[p.option], s.locate()
	key := shelf{form: o.Emits}
	if s.keep == frontEach {
		key.target, key.parallelism = o.Target, o.Parallelism
	}
	if s.keep != cheapest {
		at[outputAxis] = o.OutputMBPerSec
	}
	i, ok := s.shelf[key]
	if !ok {
		i, s.shelf[key], s.fronts = len(s.fronts), len(s.fronts), append(s.fronts, nil)
	}
	s.room -= int64(s.fronts[i].add(&at, p))
}
