package search

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// A Front lists the plans within the limits that no other beats on every one of some objectives.
// Values within two millionths of each other count as equal, and one plan stands for all that are equal to it.
type Front struct {
	Objectives []Objective `json:"objectives"`
	// Complete reports that every plan is matched or beaten by one of Points. It is false if time ran out.
	Complete bool `json:"complete"`
	// Points rise in the first objective, then in the next.
	Points []Point `json:"plans"`
}

// A Point is one plan of a front.
type Point struct {
	Options    []int                 `json:"options"`
	Objectives map[Objective]float64 `json:"objectives"` // all of them
	Cost       float64               `json:"cost"`       // under the problem's own weights
	// Proven reports that no plan beats it. Otherwise only none that was found does.
	Proven bool `json:"proven"`
}

// Pareto finds the front over the given objectives, within config's time limit. It tells found, unless
// that is nil, how many plans it has after each search. An unknown objective is an [*InputError].
//
// What the plans so far do not match or beat is a union of boxes, each with an upper corner. A search
// within a box either proves it empty, or finds a new plan, which splits every box that it lies in. So this
// also finds plans that no weighting prefers. The widest box goes first, which spreads an unfinished list evenly.
func (c *Compiled) Pareto(ctx context.Context, over []Objective, config Config, found func(plans int)) (Front, error) {
	s := &survey{inquiry: newInquiry(ctx, config), Compiled: c, complete: true}
	for _, objective := range over {
		i := slices.Index(objectives[:], objective)
		if i < 0 {
			return Front{}, &InputError{Message: fmt.Sprintf("no objective %q; use one of %v", objective, objectives)}
		}
		if !slices.Contains(s.axes, i) {
			s.axes = append(s.axes, i)
		}
	}
	if len(s.axes) == 0 {
		return Front{}, &InputError{Message: "a Pareto front needs at least one objective"}
	}
	s.least = make([]float64, len(s.axes))
	s.boxes = []*box{{corner: slices.Repeat([]float64{math.Inf(1)}, len(s.axes))}}
	err := s.findEnds(config.Start)
	for err == nil && len(s.boxes) > 0 && !s.over() {
		if found != nil {
			found(len(s.points))
		}
		err = s.explore(slices.MinFunc(s.boxes, func(a, b *box) int { return cmp.Or(a.tries-b.tries, cmp.Compare(b.size, a.size)) }))
	}
	return s.front(), err
}

// A survey is a front in the making.
type survey struct {
	inquiry
	*Compiled
	axes     []int     // the objectives
	least    []float64 // by axis: no plan takes less
	points   []*point  // none beats another
	boxes    []*box
	complete bool // no box has been given up
}

type point struct {
	options []int
	values  []float64 // by axis
	proven  bool
}

// A box holds the plans that are below its corner on every axis.
type box struct {
	corner []float64
	size   float64
	tries  int // that ran out of time
}

// below reports whether a is less than b by enough to count.
func below(a, b float64) bool { return b > 0 && a <= b*(1-resolution) }

// every reports whether holds is true on each axis.
func every(a, b []float64, holds func(a, b float64) bool) bool {
	for i := range a {
		if !holds(a[i], b[i]) {
			return false
		}
	}
	return true
}

func notAbove(a, b float64) bool { return a <= b }

// findEnds finds the least that each objective can be, and then the best of the plans that reach it.
func (s *survey) findEnds(start []int) error {
	if score, err := s.Score(start); err == nil && len(score.Violations) == 0 {
		s.add(start, false)
	}
	for axis, objective := range s.axes {
		start = nil
		if len(s.points) > 0 {
			start = slices.MinFunc(s.points, func(a, b *point) int { return cmp.Compare(a.values[axis], b.values[axis]) }).options
		}
		r, err := s.solve(s.Weighing(map[Objective]float64{objectives[objective]: 1}), start, s.share(2*len(s.axes)))
		if err != nil || r.Status == Infeasible {
			s.boxes = nil
			return err
		}
		if s.least[axis] = r.Bound; r.Options != nil {
			s.add(r.Options, false)
		}
	}
	for _, end := range slices.Clone(s.points) {
		if !slices.Contains(s.points, end) {
			continue
		}
		corner := make([]float64, len(s.axes))
		for axis, value := range end.values {
			corner[axis] = value * (1 + resolution/4)
		}
		r, err := s.solve(s.question(corner, s.spans()), end.options, s.share(4*len(s.axes)))
		if err != nil {
			return err
		}
		s.add(r.Options, r.Status == Optimal)
	}
	for _, b := range s.boxes {
		s.gauge(b)
	}
	return nil
}

// question returns the problem of the best plan that is nowhere above most, with each axis weighed by its width.
func (s *survey) question(most, widths []float64) *Compiled {
	weights := map[Objective]float64{}
	for axis, objective := range s.axes {
		weights[objectives[objective]] = 1 / widths[axis]
	}
	c := s.Weighing(weights)
	for axis, objective := range s.axes {
		if limit := &c.model.Limits[objective]; most[axis] < model.Allowance(*limit) {
			*limit = admitting(most[axis])
		}
	}
	return c
}

// explore searches one box. A search that runs out of time is tried again later, with twice as much.
func (s *survey) explore(b *box) error {
	most := make([]float64, len(s.axes))
	for axis, value := range b.corner {
		most[axis] = value * (1 - resolution)
	}
	r := Result{Status: Infeasible}
	limit, started := min(s.share(1), s.config.TimeLimit/16<<min(b.tries, 4)+1), s.config.Pause.Now()
	if every(s.least, b.corner, below) {
		var err error
		if r, err = s.solve(s.question(most, s.widths(b)), nil, limit); err != nil {
			return err
		}
	}
	switch {
	case r.Options != nil:
		s.add(r.Options, r.Status == Optimal)
	case r.Status == Unknown && limit > 0 && s.config.Pause.Now().Sub(started) >= limit:
		b.tries++
	default: // it is empty, or a heuristic can do no more with it
		s.complete = s.complete && r.Status == Infeasible
		s.boxes = slices.DeleteFunc(s.boxes, func(other *box) bool { return other == b })
	}
	return nil
}

// add takes a plan into the front, unless one there matches it.
func (s *survey) add(options []int, proven bool) {
	e, p := s.measure(options), &point{options: options, proven: proven}
	for _, objective := range s.axes {
		p.values = append(p.values, e.Values[objective])
	}
	s.split(p.values)
	noWorse := func(a, b float64) bool { return !below(b, a) }
	for _, known := range s.points {
		if every(known.values, p.values, noWorse) {
			known.proven = known.proven || proven && every(p.values, known.values, noWorse)
			return
		}
	}
	s.points = append(slices.DeleteFunc(s.points, func(known *point) bool { return every(p.values, known.values, noWorse) }), p)
	for _, b := range s.boxes {
		if b.size == 0 {
			s.gauge(b)
		}
	}
}

// split replaces each box that holds the values with one for each axis on which a plan could still be below them.
func (s *survey) split(values []float64) {
	var parts []*box
	s.boxes = slices.DeleteFunc(s.boxes, func(b *box) bool {
		if !every(values, b.corner, below) {
			return false
		}
		for axis, value := range values {
			if below(s.least[axis], value) {
				part := &box{corner: slices.Clone(b.corner)}
				part.corner[axis] = value
				parts = append(parts, part)
			}
		}
		return true
	})
	for i, part := range parts {
		holds := func(b *box) bool { return every(part.corner, b.corner, notAbove) }
		if !slices.ContainsFunc(parts[i+1:], holds) && !slices.ContainsFunc(s.boxes, holds) {
			s.boxes = append(s.boxes, part)
		}
	}
}

// spans returns how far the front reaches along each axis, or failing that some positive measure of it.
func (s *survey) spans() []float64 {
	spans := make([]float64, len(s.axes))
	for axis := range spans {
		low, high := math.Inf(1), 0.0
		for _, p := range s.points {
			low, high = min(low, p.values[axis]), max(high, p.values[axis])
		}
		if spans[axis] = cmp.Or(high, 1); below(low, high) {
			spans[axis] = high - low
		}
	}
	return spans
}

// widths returns how far a box reaches along each axis, from the plans that bound it to its corner.
func (s *survey) widths(b *box) []float64 {
	low, widths := slices.Clone(b.corner), s.spans()
	for _, p := range s.points {
		if every(p.values, b.corner, notAbove) {
			for axis, value := range p.values {
				low[axis] = min(low[axis], value)
			}
		}
	}
	for axis, high := range b.corner {
		if !math.IsInf(high, 1) && below(low[axis], high) {
			widths[axis] = high - low[axis]
		}
	}
	return widths
}

// gauge sets a box's size, as a share of the front's.
func (s *survey) gauge(b *box) {
	spans := s.spans()
	b.size = 1
	for axis, width := range s.widths(b) {
		b.size *= width / spans[axis]
	}
}

func (s *survey) front() Front {
	f := Front{Complete: s.complete && len(s.boxes) == 0, Points: []Point{}}
	for _, objective := range s.axes {
		f.Objectives = append(f.Objectives, objectives[objective])
	}
	slices.SortFunc(s.points, func(a, b *point) int { return slices.Compare(a.values, b.values) })
	for _, p := range s.points {
		e := s.measure(p.options)
		f.Points = append(f.Points, Point{Options: p.options, Objectives: byObjective(e.Values), Cost: e.Cost, Proven: p.proven || f.Complete})
	}
	return f
}
