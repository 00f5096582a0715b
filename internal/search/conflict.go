package search

import (
	"context"
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// A Diagnosis says why a problem has no plan, and what would give it one.
type Diagnosis struct {
	// DeadEnd is set if there is no plan even without limits. The other fields are then empty.
	DeadEnd   *DeadEnd   `json:"dead_end,omitempty"`
	Conflicts []Conflict `json:"conflicts,omitempty"`
	// Remedies are alternatives: any one is enough. There is none if time ran out before any plan was found.
	Remedies []Remedy `json:"remedies,omitempty"`
}

// A Conflict is a set of limits that no plan keeps together.
type Conflict struct {
	Limits []Reach `json:"limits"`
	// Minimal reports that without any one of them there is a plan. It is false if time ran out.
	Minimal bool `json:"minimal"`
}

// A Reach says how near a plan can come to one limit of a conflict, while it keeps the conflict's others.
type Reach struct {
	Limit
	// Least and Cause are nil if no such plan was found in the time.
	Least  *float64 `json:"least,omitempty"`
	Proven bool     `json:"proven"` // no such plan gets lower
	Cause  *Cause   `json:"cause,omitempty"`
}

// A Remedy is a plan, and the limits that must be raised to admit it.
type Remedy struct {
	Raise   []Excess `json:"raise"`
	Options []int    `json:"options"`
}

// Diagnose explains a problem that is known to be infeasible. All its searches
// together take config's time limit, and what they leave unproven is marked so.
func (c *Compiled) Diagnose(ctx context.Context, config Config) Diagnosis {
	if end := c.deadEnd(); end != nil {
		return Diagnosis{DeadEnd: end}
	}
	config.Algorithm = ""
	d := &diagnostician{inquiry: newInquiry(ctx, config), Compiled: c}
	if d.admits(nil) == Infeasible {
		return Diagnosis{DeadEnd: &DeadEnd{Kind: NoCover}}
	}
	// Set aside the most negotiable limit of each conflict, until the rest admit a plan.
	var conflicts [][]Limit
	var aside []Limit
	kept := c.limits()
	for status := Infeasible; status == Infeasible; status = d.admits(kept) {
		conflict := d.shrink(kept, kept)
		if len(conflict) == 0 {
			return Diagnosis{DeadEnd: &DeadEnd{Kind: NoCover}}
		}
		conflicts, aside = append(conflicts, conflict), append(aside, conflict[len(conflict)-1])
		kept = except(kept, aside...)
	}
	var diagnosis Diagnosis
	diagnosis.Remedies = d.remedies(conflicts[0], kept, aside)
	for _, conflict := range conflicts {
		diagnosis.Conflicts = append(diagnosis.Conflicts, d.describe(conflict))
	}
	return diagnosis
}

// A diagnostician keeps every plan that it finds, since one often answers the next question too.
type diagnostician struct {
	inquiry
	*Compiled
	witnesses []witness
	floors    []floor
}

type witness struct {
	options []int
	*model.Evaluator
}

// A floor records that no plan within some limits takes less of another than a witness does.
type floor struct {
	of     Limit
	within []Limit
	value  float64
}

func except(limits []Limit, gone ...Limit) []Limit {
	return slices.DeleteFunc(slices.Clone(limits), func(l Limit) bool { return slices.Contains(gone, l) })
}

// ask searches, and keeps the plan. It leaves most of the time to the questions that follow.
func (d *diagnostician) ask(c *Compiled, start []int) Status {
	r, _ := d.solve(c, start, d.share(4)) // a problem that cannot be searched is one of unknown status
	if r.Options != nil {
		d.witnesses = append(d.witnesses, witness{r.Options, d.measure(r.Options)})
	}
	return r.Status
}

// best returns the known plan within the limits that takes least of another, or nil.
func (d *diagnostician) best(of Limit, limits []Limit) (best *witness) {
	for i := range d.witnesses {
		w := &d.witnesses[i]
		if best != nil && d.reading(w.Evaluator, of) >= d.reading(best.Evaluator, of) {
			continue
		}
		if !slices.ContainsFunc(limits, func(l Limit) bool { return !d.keeps(w.Evaluator, l) }) {
			best = w
		}
	}
	return best
}

// admits tells whether any plan keeps the limits: [Infeasible] if none, and [Unknown] if time ran out.
func (d *diagnostician) admits(limits []Limit) Status {
	if d.best(Limit{Kind: OnObjective}, limits) != nil {
		return Feasible
	}
	return d.ask(d.within(limits).Weighing(nil), nil)
}

// shrink removes from a conflict each of the candidates that it can do without, many at a time.
func (d *diagnostician) shrink(conflict, candidates []Limit) []Limit {
	if rest := except(conflict, candidates...); d.admits(rest) == Infeasible {
		return rest
	}
	if len(candidates) <= 1 || d.over() {
		return conflict
	}
	half := len(candidates) / 2
	return d.shrink(d.shrink(conflict, candidates[half:]), candidates[:half])
}

// least finds the plan within the limits that takes least of another, and reports whether that is proven.
func (d *diagnostician) least(of Limit, limits []Limit) (_ *witness, proven bool) {
	if status := d.admits(limits); status == Infeasible || status == Unknown {
		return nil, false
	}
	w := d.best(of, limits)
	if slices.ContainsFunc(d.floors, func(f floor) bool {
		return f.of == of && len(except(f.within, limits...)) == 0 && d.reading(w.Evaluator, of) <= f.value
	}) {
		return w, true
	}
	switch c := d.within(limits); of.Kind {
	case OnObjective:
		proven = d.ask(c.Weighing(map[Objective]float64{objectives[of.index]: 1}), w.options) == Optimal
	case OnResource:
		c = c.Weighing(nil)
		c.model.Resources[of.index].Weight = 1
		proven = d.ask(c, w.options) == Optimal
	default:
		proven = d.bisect(of, limits)
	}
	if w = d.best(of, limits); proven {
		d.floors = append(d.floors, floor{of, limits, d.reading(w.Evaluator, of)})
	}
	return w, proven
}

// bisect lowers what no weight can: a deadline, or the targets' shortage of memory. Its probes go by
// turns halfway down and just below the best plan, which ends it as soon as that plan is the least.
func (d *diagnostician) bisect(of Limit, limits []Limit) (proven bool) {
	low, probe := of.Value, of
	for halfway := true; ; halfway = !halfway {
		w := d.best(of, limits)
		high := d.reading(w.Evaluator, of)
		size := high // what the limit's slack is relative to
		if of.Kind == OnTargetMemory {
			size = slices.Max(w.MemoryMB)
		}
		below := high - resolution*max(1, size)
		if below <= low {
			return true
		}
		if probe.Value = below; halfway {
			probe.Value = (low + below) / 2
		}
		switch d.admits(append(slices.Clip(limits), probe)) {
		case Unknown:
			return false
		case Infeasible:
			low = probe.Value
		}
	}
}

// remedies raises each limit of the one conflict alone or, where there are several, all that were set aside.
func (d *diagnostician) remedies(first, kept, aside []Limit) (remedies []Remedy) {
	add := func(w *witness) {
		if w != nil {
			remedies = append(remedies, Remedy{Raise: d.Excesses(w.options), Options: w.options})
		}
	}
	if len(aside) == 1 {
		for _, l := range slices.Backward(first) {
			w, _ := d.least(l, except(d.limits(), l))
			add(w)
		}
	} else {
		var last *witness
		for _, l := range slices.Backward(aside) {
			if w, _ := d.least(l, kept); w != nil {
				l.Value = max(l.Value, d.reading(w.Evaluator, l))
				last, kept = w, append(slices.Clip(kept), l)
			}
		}
		add(last)
	}
	if len(remedies) == 0 {
		add(d.best(aside[0], nil))
	}
	return remedies
}

func (d *diagnostician) describe(limits []Limit) Conflict {
	conflict := Conflict{Minimal: true}
	for _, l := range slices.Backward(limits) {
		reach := Reach{Limit: l}
		if w, proven := d.least(l, except(limits, l)); w != nil {
			reach.Least, reach.Proven, reach.Cause = new(d.reading(w.Evaluator, l)), proven, d.cause(w, l)
		}
		conflict.Limits, conflict.Minimal = append(conflict.Limits, reach), conflict.Minimal && reach.Least != nil
	}
	return conflict
}
