// Package discover runs the miner that a user names, or else runs them all and recommends a model.
package discover

import (
	"context"
	"fmt"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/process/conform"
	"github.com/weir/weir/internal/process/mine"
	"github.com/weir/weir/internal/process/petri"
	"github.com/weir/weir/internal/process/tree"
)

// The miners.
const (
	DFG        = "dfg"
	Alpha      = "alpha"
	Heuristics = "heuristics"
	Inductive  = "inductive"
)

const heuristicsDependency, heuristicsNoise = 0.5, 0.05

// Options are a request's keys, and the command has flags of the same names.
type Options struct {
	Miner      string   `json:"miner,omitempty" enum:"dfg,alpha,heuristics,inductive" doc:"The miner. By default all are run and scored, and the best model is recommended."`
	Noise      *float64 `json:"noise,omitempty" min:"0" doc:"Leaves out behaviour that is rarer than this share, from 0 to 1, of its commonest alternative. By default 0, and 0.05 for heuristics."`
	Dependency *float64 `json:"dependency,omitempty" min:"0" doc:"The least dependency measure, from 0 to 1, of an arc that the heuristics miner keeps. By default 0.5."`
}

// Validate refuses a setting that would be ignored, before a log is read.
func (o Options) Validate() error {
	if o.Noise != nil && (o.Miner == "" || o.Miner == Alpha) {
		return diag.Errorf(diag.Pos{}, "noise is a setting of the miners dfg, heuristics and inductive; choose one of them")
	} else if o.Dependency != nil && o.Miner != Heuristics {
		return diag.Errorf(diag.Pos{}, "dependency is a setting of the miner heuristics; choose that one")
	} else if worst := max(or(o.Noise, 0), or(o.Dependency, 0)); worst > 1 {
		return diag.Errorf(diag.Pos{}, "a threshold is from 0 to 1, not %v; write 20%% as 0.2", worst)
	}
	return nil
}

// String gives the miner and its flags.
func (o Options) String() string {
	text := o.Miner
	if o.Noise != nil {
		text += fmt.Sprint(" --noise ", *o.Noise)
	}
	if o.Dependency != nil {
		text += fmt.Sprint(" --dependency ", *o.Dependency)
	}
	return text
}

// A Result is a log's model.
type Result struct {
	Version  int `json:"version"`
	Cases    int `json:"cases"`
	Events   int `json:"events"`
	Variants int `json:"variants"`
	Model
	// Candidates are all the models, the best first, if no miner was named. Failures are the miners that reached a limit.
	Candidates []Candidate `json:"candidates,omitempty"`
	Failures   []Failure   `json:"failures,omitempty"`
	Warnings   []string    `json:"warnings,omitempty"`
}

// A Model is what one miner found.
type Model struct {
	Options
	// Activities and Edges are from dfg alone, Dependencies from heuristics, and Tree from inductive.
	Activities   []mine.Activity   `json:"activities,omitzero"`
	Edges        []mine.Edge       `json:"edges,omitzero"`
	Dependencies []mine.Dependency `json:"dependencies,omitempty"`
	Tree         string            `json:"tree,omitempty"`
	Size         Size              `json:"net"`

	Follows *mine.Follows `json:"-"`
	Root    *tree.Node    `json:"-"`
	Net     *petri.Net    `json:"-"`
}

// A Size counts the parts of a net. Silent transitions are among its transitions.
type Size struct {
	Places      int `json:"places"`
	Transitions int `json:"transitions"`
	Silent      int `json:"silent"`
	Arcs        int `json:"arcs"`
}

// A Candidate is a model's settings and scores.
type Candidate struct {
	Options
	conform.Standing
	Size Size `json:"net"`
}

// A Failure says why a miner gave no model.
type Failure struct {
	Options
	Reason string `json:"reason"`
}

// Run mines a log, with options that are valid.
func Run(ctx context.Context, log *process.Log, o Options) (_ *Result, err error) {
	r := &Result{Version: 1, Cases: len(log.Cases), Events: log.Events(), Variants: len(log.Variants()), Warnings: log.Warnings}
	if r.Events == 0 && o.Miner != DFG {
		return nil, diag.Errorf(diag.Pos{}, "the log has no events, so there is no process to find")
	}
	if o.Miner == "" {
		err = r.recommend(ctx, log)
	} else {
		r.Model, err = find(ctx, log, o)
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

func find(ctx context.Context, log *process.Log, o Options) (m Model, err error) {
	switch m.Options = o; o.Miner {
	case DFG:
		m.Follows = mine.DirectlyFollows(log, or(o.Noise, 0))
		m.Activities, m.Edges, m.Net = m.Follows.Activities, m.Follows.Edges, m.Follows.Net()
	case Alpha:
		m.Net, err = mine.Alpha(ctx, log)
	case Heuristics:
		m.Net, m.Dependencies, err = mine.Heuristics(ctx, log, or(o.Dependency, heuristicsDependency), or(o.Noise, heuristicsNoise))
	default:
		if m.Root, err = mine.Inductive(ctx, log, or(o.Noise, 0)); err == nil {
			m.Tree, m.Net = m.Root.String(), petri.FromTree(m.Root)
		}
	}
	if err != nil {
		return m, err
	}
	m.Net.Name, m.Size = log.Name, Size{Places: len(m.Net.Places), Transitions: len(m.Net.Transitions)}
	for _, t := range m.Net.Transitions {
		if m.Size.Arcs += len(t.In) + len(t.Out); t.Silent {
			m.Size.Silent++
		}
	}
	return m, nil
}

func or(given *float64, usual float64) float64 {
	if given == nil {
		return usual
	}
	return *given
}

// recommend scores a model that several settings give only once, under the first.
func (r *Result) recommend(ctx context.Context, log *process.Log) error {
	if err := mine.Admit(log); err != nil {
		return err
	}
	var models []Model
	var entrants []conform.Candidate
	seen := map[[2]string]bool{}
	for _, o := range []Options{
		{Miner: Inductive}, {Miner: Inductive, Noise: new(0.1)}, {Miner: Inductive, Noise: new(0.2)}, {Miner: Inductive, Noise: new(0.4)},
		{Miner: Heuristics}, {Miner: Heuristics, Noise: new(0.2), Dependency: new(0.9)}, {Miner: Alpha}, {Miner: DFG}, {Miner: DFG, Noise: new(0.2)},
	} {
		m, err := find(ctx, log, o)
		if diag.IsBadInput(err) {
			r.Failures = append(r.Failures, Failure{o, err.Error()})
		} else if err != nil {
			return err
		} else if key := [2]string{o.Miner, string(m.Net.PNML())}; !seen[key] {
			seen[key], models = true, append(models, m)
			entrants = append(entrants, conform.Candidate{Name: o.String(), Net: m.Net, Sound: o.Miner == Inductive || o.Miner == DFG})
		}
	}
	standings, err := conform.Rank(ctx, log, entrants)
	if err != nil {
		return err
	}
	for _, s := range standings {
		r.Candidates = append(r.Candidates, Candidate{models[s.Candidate].Options, s, models[s.Candidate].Size})
	}
	r.Model = models[standings[0].Candidate]
	return nil
}
