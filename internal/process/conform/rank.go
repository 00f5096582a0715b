package conform

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/process/petri"
)

// Rule says how [Rank] orders models.
const Rule = "the sound model with the best harmonic mean of fitness and precision, by token replay"

// quickStates is the limit for each case when models are only scored. An unsound one gets unsoundStates, since its
// searches are the longest, and no score could lift it above a sound one.
const quickStates, unsoundStates = 50_000, 5_000

// Score gives the four scores by token replay. It fails only if ctx ends.
func Score(ctx context.Context, log *process.Log, net *petri.Net) (Scores, error) {
	r, err := Check(ctx, log, net, Options{Method: Replay, States: quickStates})
	if err != nil {
		return Scores{}, err
	}
	return r.Scores, nil
}

// A Candidate is a model to rank.
type Candidate struct {
	Name string
	Net  *petri.Net
	// Sound vouches for a net that is so by construction, as a process tree's is. It may have too many states to test.
	Sound bool
}

// A Standing is how a candidate did.
type Standing struct {
	// Candidate is its position among those given.
	Candidate int    `json:"-"`
	Name      string `json:"name"`
	Scores
	// Merit is the harmonic mean of precision and fitness. Token replay passes over events whose activity a net
	// lacks, so here fitness is first multiplied by the share of events that it knows.
	Merit float64 `json:"merit"`
	Sound bool    `json:"sound"`
	// Objection says why it ranks below every model that has none, whatever its merit.
	Objection string `json:"objection,omitempty"`
	// Warnings say what its scores leave out.
	Warnings []string `json:"warnings,omitempty"`
}

// Rank orders models by [Rule], so the first is the one to recommend. Flowers, which allow anything at any time, and
// models whose precision stopped at its limit in most cases come after other sound models, and unsound ones last.
// Ties go to generalization and simplicity, and then to the earlier candidate. It fails only if ctx ends.
func Rank(ctx context.Context, log *process.Log, candidates []Candidate) ([]Standing, error) {
	variants := log.Variants()
	standings := make([]Standing, len(candidates))
	for i, c := range candidates {
		j := newJudge(log, variants, c.Net, Options{Method: Replay, States: quickStates})
		flaw := ""
		if !c.Sound {
			flaw = j.flaw(ctx)
		}
		if flaw != "" {
			j.States = unsoundStates
		}
		r, err := j.check(ctx)
		if err != nil {
			return nil, err
		}
		s := Standing{Candidate: i, Name: c.Name, Scores: r.Scores, Sound: flaw == "", Objection: flaw, Warnings: r.Warnings}
		if fitness := r.Fitness * j.coverage(); fitness > 0 {
			s.Merit = 2 * fitness * r.Precision / (fitness + r.Precision)
		}
		if s.Sound && j.flower {
			s.Objection = "it allows any activity at any time"
		} else if s.Sound && 2*j.imprecise > r.Cases {
			s.Objection = "its precision is unknown for most cases"
		}
		standings[i] = s
	}
	slices.SortStableFunc(standings, func(a, b Standing) int {
		return cmp.Or(a.class()-b.class(), cmp.Compare(math.Round(b.Merit*1e9), math.Round(a.Merit*1e9)),
			cmp.Compare(math.Round((b.Generalization+b.Simplicity)*1e9), math.Round((a.Generalization+a.Simplicity)*1e9)))
	})
	return standings, ctx.Err()
}

func (s Standing) class() int {
	switch {
	case !s.Sound:
		return 2
	case s.Objection != "":
		return 1
	}
	return 0
}

// coverage is the share of events whose activity the net has.
func (j *judge) coverage() float64 {
	unknown := 0
	for _, v := range j.variants {
		for _, l := range v.Steps {
			if j.bearers[l] == nil {
				unknown += v.Count
			}
		}
	}
	return 1 - float64(unknown)/float64(max(1, j.log.Events()))
}
