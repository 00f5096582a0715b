package conform

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weir/weir/internal/process"
)

// Scores run from 0 to 1, and more is better.
type Scores struct {
	// Fitness is how much of the whole log the net can do.
	Fitness float64 `json:"fitness"`
	// Precision is how much of what the net allows the log does.
	Precision      float64 `json:"precision"`
	Generalization float64 `json:"generalization"`
	Simplicity     float64 `json:"simplicity"`
}

// A Report is what [Check] found.
type Report struct {
	Version int    `json:"version"`
	Method  Method `json:"method"`
	Scores
	// MeanFitness is the mean of the cases' own, and FittingShare the share that have 1. Like Fitness, they are
	// of the cases that have a fitness.
	MeanFitness  float64 `json:"mean_fitness"`
	FittingShare float64 `json:"fitting_share"`

	Cases     int `json:"cases"`
	Fitting   int `json:"fitting"`
	Deviating int `json:"deviating"`
	// Undecided cases passed a limit, and Warnings say what that means for the scores.
	Undecided int      `json:"undecided"`
	Warnings  []string `json:"warnings,omitempty"`

	// Tokens and Places are from token replay alone.
	Tokens *Tokens      `json:"tokens,omitempty"`
	Places []PlaceFault `json:"places,omitempty"`
	// Activities has those that deviate, the most often first.
	Activities []ActivityFault `json:"activities"`
	// Variants has those that deviate, the least fit first, and then the undecided.
	Variants []*Variant `json:"variants"`

	log *process.Log
	all []*Variant
}

// An ActivityFault counts how often an activity deviates, and in how many cases.
type ActivityFault struct {
	Activity   string `json:"activity"`
	Skipped    int    `json:"skipped"`
	Unexpected int    `json:"unexpected"`
	Cases      int    `json:"cases"`
	// Unknown says that the net does not have it.
	Unknown bool `json:"unknown,omitempty"`
}

// A PlaceFault counts the tokens that a place lacked, and was left with.
type PlaceFault struct {
	Place     string `json:"place"`
	Missing   int64  `json:"missing"`
	Remaining int64  `json:"remaining"`
}

// A Verdict is on a case.
type Verdict string

// The verdicts.
const (
	Fits      Verdict = "fits"
	Deviates  Verdict = "deviates"
	Undecided Verdict = "undecided"
)

// A Variant is the result for all cases that have the same steps.
type Variant struct {
	Cases int `json:"cases"`
	// Example is the first case's id.
	Example string  `json:"example"`
	Verdict Verdict `json:"verdict"`
	// Fitness is nil, and there are no Moves, if its alignment passed a limit.
	Fitness    *float64 `json:"fitness"`
	Skipped    int      `json:"skipped"`
	Unexpected int      `json:"unexpected"`
	Tokens     *Tokens  `json:"tokens,omitempty"`
	// Moves leave out silent transitions.
	Moves []Move `json:"moves"`

	steps []process.Activity
}

// A Move is one step of a case, of the net, or of both.
type Move struct {
	Activity string `json:"activity"`
	Kind     Kind   `json:"kind"`
}

// A Kind says who made a move.
type Kind string

// The kinds of moves.
const (
	Matched Kind = "matched"
	// Skipped is a step of the net that the case lacks: a move on the model. Only alignments find these.
	Skipped Kind = "skipped"
	// Unexpected is an event that the net did not allow: a move on the log, or one that lacked tokens.
	Unexpected Kind = "unexpected"
)

// A Result is that of one case.
type Result struct {
	Case       string   `json:"case"`
	Verdict    Verdict  `json:"verdict"`
	Fitness    *float64 `json:"fitness"`
	Skipped    int      `json:"skipped"`
	Unexpected int      `json:"unexpected"`
	// Example is the first case with the same steps, which finds them among the report's variants.
	Example string `json:"example"`
}

// Results has one for every case, in the log's order.
func (r *Report) Results() []Result {
	sorted := slices.SortedFunc(slices.Values(r.all), func(a, b *Variant) int { return slices.Compare(a.steps, b.steps) })
	results := make([]Result, len(r.log.Cases))
	for n, c := range r.log.Cases {
		i, _ := slices.BinarySearchFunc(sorted, c.Steps, func(v *Variant, steps []process.Activity) int { return slices.Compare(v.steps, steps) })
		v := sorted[i]
		results[n] = Result{c.ID, v.Verdict, v.Fitness, v.Skipped, v.Unexpected, v.Example}
	}
	return results
}

// describe turns the moves of the i-th variant into its result. forced has the events that lacked tokens.
func (j *judge) describe(i int, moves []move, forced []int) *Variant {
	from := j.variants[i]
	v := &Variant{Cases: from.Count, Example: j.log.Cases[from.First].ID, Verdict: Fits, Moves: make([]Move, 0, len(from.Steps)), steps: from.Steps}
	at := 0
	for _, m := range moves {
		if m.event {
			kind := Matched
			if _, lacked := slices.BinarySearch(forced, at); lacked || m.transition < 0 {
				kind, v.Unexpected, v.Verdict = Unexpected, v.Unexpected+1, Deviates
			}
			v.Moves, at = append(v.Moves, Move{j.names[from.Steps[at]], kind}), at+1
		} else if l := j.labels[m.transition]; l != silent {
			v.Moves, v.Skipped, v.Verdict = append(v.Moves, Move{j.names[l], Skipped}), v.Skipped+1, Deviates
		}
	}
	return v
}

// reportAlignments sets each cost against the worst: to drop every event, and add the net's shortest run.
// It returns how many cases were aligned.
func (j *judge) reportAlignments(r *Report, alignments []alignment, shortest int) (aligned int) {
	var cost, worst int
	for i, a := range alignments {
		v := j.describe(i, a.moves, nil)
		if r.all = append(r.all, v); a.ending != found {
			v.Verdict = Undecided
			continue
		}
		most := len(v.steps) + shortest
		v.Fitness = new(1 - float64(a.cost)/float64(max(1, most)))
		cost, worst, aligned = cost+v.Cases*a.cost, worst+v.Cases*most, aligned+v.Cases
	}
	if r.Fitness = 1 - float64(cost)/float64(max(1, worst)); aligned < r.Cases {
		r.Warnings = append(r.Warnings, fmt.Sprintf("fitness leaves out %d of %d cases, whose alignments stopped at %s", r.Cases-aligned, r.Cases, j.limits()))
	}
	return aligned
}

func (j *judge) reportReplays(r *Report, replays []replay) {
	r.Tokens = &Tokens{}
	places := make([]PlaceFault, len(j.Places))
	doubtful := 0
	for i, p := range replays {
		v := j.describe(i, p.moves, p.forced)
		v.Tokens, v.Fitness = new(p.Tokens), new(p.fitness())
		if p.doubtful {
			v.Verdict, doubtful = Undecided, doubtful+v.Cases
		} else if p.Missing+p.Remaining > 0 {
			v.Verdict = Deviates
		}
		r.all = append(r.all, v)
		r.Tokens.add(p.Tokens, int64(v.Cases))
		for _, h := range p.missing {
			places[h.place].Missing += h.count * int64(v.Cases)
		}
		for _, h := range p.remaining {
			places[h.place].Remaining += h.count * int64(v.Cases)
		}
	}
	for i, p := range places {
		if p.Place = j.Places[i]; p.Missing+p.Remaining > 0 {
			r.Places = append(r.Places, p)
		}
	}
	slices.SortStableFunc(r.Places, func(a, b PlaceFault) int { return cmp.Compare(b.Missing+b.Remaining, a.Missing+a.Remaining) })
	if r.Fitness = r.Tokens.fitness(); doubtful > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("fitness may be too low: %d of %d cases count as replayed, since the search for a run that fits them stopped at %s",
			doubtful, r.Cases, j.limits()))
	}
}

func (j *judge) limits() string {
	return fmt.Sprintf("the limit of %d states for a case or %d in all", j.States, allCases*j.States)
}

// summarize adds up the variants. Those given are missing, in part, from precision.
func (j *judge) summarize(r *Report, imprecise []process.Variant) {
	r.Variants = []*Variant{}
	var scored, perfect int
	for _, v := range r.all {
		switch v.Verdict {
		case Fits:
			r.Fitting += v.Cases
		case Deviates:
			r.Deviating += v.Cases
		case Undecided:
			r.Undecided += v.Cases
		}
		if v.Verdict != Fits {
			r.Variants = append(r.Variants, v)
		}
		if v.Fitness != nil {
			scored, r.MeanFitness = scored+v.Cases, r.MeanFitness+float64(v.Cases)**v.Fitness
			if *v.Fitness == 1 {
				perfect += v.Cases
			}
		}
	}
	if scored > 0 {
		r.MeanFitness, r.FittingShare = r.MeanFitness/float64(scored), float64(perfect)/float64(scored)
	}
	rank := func(v *Variant) float64 {
		if v.Verdict == Undecided {
			return 2
		}
		return *v.Fitness
	}
	slices.SortStableFunc(r.Variants, func(a, b *Variant) int { return cmp.Compare(rank(a), rank(b)) })
	r.Activities = j.faults(r.Variants)
	if len(imprecise) > 0 {
		for _, v := range imprecise {
			j.imprecise += v.Count
		}
		r.Warnings = append(r.Warnings, fmt.Sprintf("precision leaves out the later steps of %d of %d cases, such as %q, where the search for what the model allows stopped at its limit",
			j.imprecise, r.Cases, j.log.Cases[imprecise[0].First].ID))
	}
}

func (j *judge) faults(variants []*Variant) []ActivityFault {
	faults, labels := make([]ActivityFault, len(j.names)), map[string]int{}
	for l, name := range j.names {
		faults[l], labels[name] = ActivityFault{Activity: name, Unknown: j.bearers[l] == nil}, l
	}
	counted := make([]*Variant, len(j.names))
	for _, v := range variants {
		for _, m := range v.Moves {
			if m.Kind == Matched || v.Verdict != Deviates {
				continue
			}
			l := labels[m.Activity]
			if m.Kind == Skipped {
				faults[l].Skipped += v.Cases
			} else {
				faults[l].Unexpected += v.Cases
			}
			if counted[l] != v {
				counted[l], faults[l].Cases = v, faults[l].Cases+v.Cases
			}
		}
	}
	faults = slices.DeleteFunc(faults, func(f ActivityFault) bool { return f.Cases == 0 })
	slices.SortStableFunc(faults, func(a, b ActivityFault) int { return b.Skipped + b.Unexpected - a.Skipped - a.Unexpected })
	return faults
}
