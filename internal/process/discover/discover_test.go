package discover_test

import (
	"fmt"
	"math"
	"math/rand/v2"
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

// The net of such a graph has thousands of transitions, and only its first steps look precise.
func TestAWideGraphIsScoredWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	traces, follows, prefixes := make([][]string, 400), map[string]map[string]bool{}, map[string]map[string]bool{}
	note := func(in map[string]map[string]bool, key, next string) {
		if in[key] == nil {
			in[key] = map[string]bool{}
		}
		in[key][next] = true
	}
	for i := range traces {
		for last := ""; len(traces[i]) < 12; {
			next := fmt.Sprint("a", random.IntN(500))
			note(follows, last, next)
			note(prefixes, fmt.Sprint(traces[i]), next)
			traces[i], last = append(traces[i], next), next
		}
	}
	var allowed, taken float64
	for _, trace := range traces {
		for i, last := range append([]string{""}, trace[:len(trace)-1]...) {
			allowed, taken = allowed+float64(len(follows[last])), taken+float64(len(prefixes[fmt.Sprint(trace[:i])]))
		}
	}
	log := process.Of(traces...)
	r, err := discover.Run(t.Context(), log, discover.Options{Miner: discover.DFG})
	if err != nil {
		t.Fatal(err)
	}
	standings, err := conform.Rank(t.Context(), log, []conform.Candidate{{Net: r.Net, Sound: true}})
	if err != nil {
		t.Fatal(err)
	}
	if s := standings[0]; math.Abs(s.Precision-taken/allowed) > 1e-9 || s.Warnings != nil || s.Objection != "" {
		t.Errorf("got %+v, want a precision of %v", s, taken/allowed)
	}
}

func TestAPrecisionThatStoppedIsNotTrusted(t *testing.T) {
	// After a, silent transitions pile up tokens without end, and b needs more than a search can bring.
	endless := petri.NewWorkflow()
	after, pile := endless.AddPlace(), endless.AddPlace()
	endless.AddStep("a", []int32{petri.Source}, []int32{after})
	endless.AddSilent([]int32{after}, []int32{after, pile})
	endless.AddStep("b", []int32{pile}, []int32{petri.Sink})
	endless.Transitions[2].In[0].Weight = 1_000_000
	endless.AddStep("c", []int32{after}, []int32{petri.Sink})
	loose := petri.NewWorkflow()
	middle := loose.AddPlace()
	loose.AddStep("a", []int32{petri.Source}, []int32{middle})
	loose.AddStep("b", []int32{middle}, []int32{petri.Sink})
	loose.AddStep("c", []int32{middle}, []int32{petri.Sink})
	standings, err := conform.Rank(t.Context(), process.Of([]string{"a", "c"}), []conform.Candidate{{Net: endless, Sound: true}, {Net: loose}})
	if err != nil {
		t.Fatal(err)
	}
	if last := standings[1]; last.Candidate != 0 || last.Merit <= standings[0].Merit || !strings.Contains(fmt.Sprint(last.Warnings), "precision leaves out") {
		t.Errorf("the standings are %+v", standings)
	}
}

func TestAnUnsoundModelGetsAShortSearch(t *testing.T) {
	// Silent transitions pile up tokens without end, and b needs more than a search can bring.
	net := petri.NewWorkflow()
	pile := net.AddPlace()
	net.AddSilent([]int32{petri.Source}, []int32{petri.Source, pile})
	net.AddStep("b", []int32{petri.Source, pile}, []int32{petri.Sink})
	net.Transitions[1].In[1].Weight = 1_000_000
	standings, err := conform.Rank(t.Context(), process.Of([]string{"b"}), []conform.Candidate{{Net: net}})
	if err != nil {
		t.Fatal(err)
	}
	if s := standings[0]; s.Sound || !strings.Contains(fmt.Sprint(s.Warnings), "limit of 5000 states") {
		t.Errorf("got %+v", s)
	}
}
