package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/weir/weir/benchmarks/rig"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/process/next"
)

// prediction learns from the two thirds of each log's cases that began first. In the others, it predicts
// what follows each event: an activity, or the end of the case.
func prediction() (rig.Figure, error) {
	ctx, met := context.Background(), true
	var results []string
	for _, name := range []string{"bpic2012.xes.gz", "receipt.xes.gz", "roadtraffic100traces.xes"} {
		log, err := endpoint.Source{From: document.Location{Text: filepath.Join(*data, "xes", name)}}.ReadLog(ctx, nil, process.Reading{})
		if err != nil {
			return rig.Figure{}, err
		}
		cases := slices.SortedStableFunc(slices.Values(log.Cases), func(a, b process.Case) int { return cmp.Compare(a.Times[0], b.Times[0]) })
		earlier, later := &process.Log{Activities: log.Activities, Cases: cases[:2*len(cases)/3]}, cases[2*len(cases)/3:]
		model, err := next.Learn(ctx, earlier)
		if err != nil {
			return rig.Figure{}, err
		}
		ours, markov := guess(later, model.Probabilities), guess(later, firstOrder(earlier))
		fmt.Printf("%s: %d earlier cases, %d later, %.0f predictions\n  Weir                %v\n  first-order Markov  %v\n", name, len(earlier.Cases), len(later), ours.made, ours, markov)
		met = met && ours.right > markov.right
		name, _, _ = strings.Cut(name, ".")
		results = append(results, fmt.Sprintf("%.1f%% against %.1f%% on %s", 100*ours.right/ours.made, 100*markov.right/markov.made, name))
	}
	return rig.Figure{Text: "next-step accuracy, against a first-order Markov model: " + strings.Join(results, ", "), Met: met}, nil
}

// guesses sum the predictions made, those whose likeliest outcome was right, and their log loss in nats.
type guesses struct{ made, right, loss float64 }

func (g guesses) String() string {
	return fmt.Sprintf("accuracy %.4f (%.0f right), log loss %.4f", g.right/g.made, g.right, g.loss/g.made)
}

// guess scores a model, whose last outcome is the end of the case.
func guess(cases []process.Case, probabilities func([]process.Activity) []float64) (g guesses) {
	for _, c := range cases {
		for i := 1; i <= len(c.Steps); i++ {
			p := probabilities(c.Steps[:i])
			truth := len(p) - 1
			if i < len(c.Steps) {
				truth = int(c.Steps[i])
			}
			if g.made, g.loss = g.made+1, g.loss-math.Log(p[truth]); slices.Index(p, slices.Max(p)) == truth {
				g.right++
			}
		}
	}
	return g
}

// firstOrder goes by how often each outcome followed the last step. One more case, shared out as the outcomes are over the
// whole log, keeps its loss finite and settles ties.
func firstOrder(log *process.Log) func([]process.Activity) []float64 {
	end := len(log.Activities)
	overall, follows := slices.Repeat([]float64{1}, end+1), make([][]float64, end)
	for i := range follows {
		follows[i] = make([]float64, end+1)
	}
	for _, c := range log.Cases {
		for i, after := range append(slices.Clone(c.Steps[1:]), process.Activity(end)) {
			follows[c.Steps[i]][after]++
			overall[after]++
		}
	}
	floats.Scale(1/floats.Sum(overall), overall)
	for _, row := range follows {
		floats.Add(row, overall)
		floats.Scale(1/floats.Sum(row), row)
	}
	return func(steps []process.Activity) []float64 { return follows[steps[len(steps)-1]] }
}
