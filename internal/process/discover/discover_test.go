package discover_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/process/conform"
	"github.com/weir/weir/internal/process/discover"
	"github.com/weir/weir/internal/process/petri"
	"github.com/weir/weir/internal/process/play"
)

func TestTheModelBehindANoisyLogIsRecommended(t *testing.T) {
	net, err := petri.Load(t.Context(), "../../../examples/orders/model.ptml")
	if err != nil {
		t.Fatal(err)
	}
	for seed := range 5 {
		log, err := play.Log(t.Context(), net, play.Options{Noise: 0.05, Seed: seed})
		if err != nil {
			t.Fatal(err)
		}
		r, err := discover.Run(t.Context(), log, discover.Options{})
		if err != nil {
			t.Fatal(err)
		}
		// Two miners may write one process in different ways, so each model must accept what the other does.
		for _, pair := range [][2]*petri.Net{{net, r.Net}, {r.Net, net}} {
			clean, err := play.Log(t.Context(), pair[0], play.Options{})
			if err != nil {
				t.Fatal(err)
			}
			if scores, err := conform.Score(t.Context(), clean, pair[1]); err != nil || scores.Fitness != 1 {
				t.Errorf("seed %d: recommended %s, with %+v, %v", seed, r.Options, scores, err)
			}
		}
	}
}

func TestAMinerAtItsLimitIsOnlyReported(t *testing.T) {
	var traces [][]string
	for i := range 15 {
		a, b := fmt.Sprint("a", i), fmt.Sprint("b", i)
		traces = append(traces, []string{"start", a, b}, []string{"start", b, a})
	}
	r, err := discover.Run(t.Context(), process.Of(traces...), discover.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if len(r.Failures) != 1 || r.Failures[0].Miner != discover.Alpha || !strings.Contains(r.Failures[0].Reason, "limit") {
		t.Errorf("the failures are %v", r.Failures)
	}
	if best := r.Candidates[0]; best.Fitness != 1 || best.Precision != 1 || slices.ContainsFunc(r.Candidates, func(c discover.Candidate) bool { return c.Miner == discover.Alpha }) {
		t.Errorf("the candidates are %+v", r.Candidates)
	}
}
