package play_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/process/petri"
	"github.com/weir/weir/internal/process/play"
	"github.com/weir/weir/internal/process/tree/treetest"
	"github.com/weir/weir/internal/shared"
)

func generate(t *testing.T, net *petri.Net, o play.Options) *process.Log {
	t.Helper()
	log, err := play.Log(t.Context(), net, o)
	if err != nil {
		t.Fatal(err)
	}
	return log
}

func TestCleanCasesFitTheirModel(t *testing.T) {
	for seed := range 200 {
		root := treetest.Random(rand.New(rand.NewPCG(uint64(seed), 0)), 5, true)
		log := generate(t, petri.FromTree(root), play.Options{Cases: 10, Seed: seed})
		for _, c := range log.Cases {
			var trace []string
			for _, step := range c.Steps {
				trace = append(trace, log.Activities[step])
			}
			if len(trace) < 15 && !treetest.Accepts(root, trace) {
				t.Fatalf("%v does not fit %s", trace, root)
			}
		}
	}
}

func TestNoiseChangesItsShareOfCasesAndSaysHow(t *testing.T) {
	net := petri.FromTree(treetest.Random(rand.New(rand.NewPCG(1, 0)), 8, false))
	clean, noisy := generate(t, net, play.Options{Cases: 4000}), generate(t, net, play.Options{Cases: 4000, Noise: 0.25})
	if !reflect.DeepEqual(noisy, generate(t, net, play.Options{Cases: 4000, Noise: 0.25})) || reflect.DeepEqual(clean, generate(t, net, play.Options{Cases: 4000, Seed: 1})) {
		t.Error("a log does not go by its seed")
	}
	kinds := map[string]int{}
	for i, c := range noisy.Cases {
		kind := ""
		if c.Attributes != nil {
			kind = c.Attributes[0].Value
		}
		kinds[kind]++
		longer := map[string]int{"inserted": 1, "repeated": 1, "dropped": -1}[kind]
		if was := clean.Cases[i].Steps; slices.Equal(c.Steps, was) != (kind == "") || len(c.Steps) != len(was)+longer {
			t.Fatalf("%v became %v by %q", was, c.Steps, kind)
		}
		if !slices.IsSorted(c.Times) || len(slices.Compact(c.Times)) != len(c.Steps) {
			t.Fatalf("times do not rise: %v", c.Times)
		}
	}
	if len(kinds) != 5 || kinds[""] < 2900 || kinds[""] > 3100 {
		t.Errorf("got %v", kinds)
	}
}

func TestRunsThatNeverEnd(t *testing.T) {
	shared.Long(t)
	for name, c := range map[string]struct {
		loops, ends bool
		want        string
	}{
		"a deadlock":           {false, true, "ended in a deadlock, and 0 were still going"},
		"a livelock":           {true, true, " 0 ended in a deadlock"},
		"nothing but deadlock": {false, false, "hardly ever reaches its final marking: 0 runs did"},
		"nothing but livelock": {true, false, "hardly ever reaches its final marking: 0 runs did, 0 ended in a deadlock"},
	} {
		net := petri.NewWorkflow()
		trap := []int32{net.AddPlace()}
		net.AddStep("astray", []int32{petri.Source}, trap)
		if c.loops {
			net.AddStep("again", trap, append(trap, net.AddPlace()))
		}
		if c.ends {
			net.AddStep("done", []int32{petri.Source}, []int32{petri.Sink})
		}
		log, err := play.Log(t.Context(), net, play.Options{Cases: 20})
		if !c.ends {
			if !diag.IsBadInput(err) || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: %v", name, err)
			}
		} else if err != nil || log.Events() != 20 || len(log.Warnings) != 1 || !strings.Contains(log.Warnings[0], c.want) {
			t.Errorf("%s: %+v, %v", name, log, err)
		}
	}
}
