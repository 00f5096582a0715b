package optimizer

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/workflow"
)

const harbour = `
network:
  sites:
  - {name: edge, platforms: [{type: embedded, cores: 1, price: 0.02}]}
  - {name: cloud, platforms: [{type: embedded, cores: 4, price: 0.01}]}
  links: [{between: [edge, cloud], latency: 20ms, bandwidth: 7MB/s, price: 0.0005}]
dictionary:
  operators:
  - {type: source, row_size: 113B}
  - {type: classify, selectivity: 0.07, implementations: [{name: exact, cpu: 37us}, {name: rough, cpu: 3us, error: 0.0217, memory: 77MB}]}
operators:
- {name: in, type: source, from: absent.csv, columns: {k: int}, rate: 10000/s, site: edge}
- {name: c, type: classify, input: in}
- {name: out, type: sink, input: c, to: "-", site: cloud}
`

func optimizeWithin(t *testing.T, limits map[string]string, config Config) (*plan.Plan, error) {
	t.Helper()
	text := harbour + "goal:\n  minimize: money\n  limits:\n"
	for _, key := range slices.Sorted(maps.Keys(limits)) {
		text += fmt.Sprintf("    %s: %s\n", key, limits[key])
	}
	w, err := workflow.Parse(t.Context(), "w.yaml", []byte(text), workflow.Options{PlanOnly: true})
	must(t, err)
	return Optimize(t.Context(), w, config)
}

func TestEachRemedyWorksAsPrinted(t *testing.T) {
	typical := []struct {
		key, unit string
		value     float64
	}{
		{"latency", "ms", 25}, {"throughput", "/s", 40000}, {"utilization", "", 0.2}, {"cpu", "", 0.3},
		{"memory", "MB", 40}, {"network", "kB/s", 300}, {"money", "", 0.005}, {"error", "", 0.02},
	}
	setting, raised := regexp.MustCompile(`(\w+): ([\d.]+(?: [\w/]+\b|/s)?)(?:,| and |$)`), map[string]bool{}
	for seed := range uint64(150) {
		random, limits := rand.New(rand.NewPCG(seed, 0)), map[string]string{}
		for _, l := range typical {
			if random.IntN(3) == 0 {
				limits[l.key] = fmt.Sprintf("%.6f%s", l.value*(0.05+2*random.Float64()), l.unit)
			}
		}
		_, err := optimizeWithin(t, limits, Config{TimeLimit: time.Hour})
		if err == nil {
			continue
		}
		infeasible, ok := errors.AsType[*Infeasible](err)
		if !ok {
			t.Fatal(err)
		}
		remedies, _ := strings.CutPrefix(infeasible.Reasons[len(infeasible.Reasons)-1], "a plan would fit with ")
		for remedy := range strings.SplitSeq(remedies, ", or with ") {
			changed := maps.Clone(limits)
			for _, match := range setting.FindAllStringSubmatch(remedy, -1) {
				changed[match[1]], raised[match[1]] = match[2], true
			}
			if _, err := optimizeWithin(t, changed, Config{TimeLimit: time.Hour}); err != nil {
				t.Fatalf("%v: %v\nbut with %s: %v", limits, infeasible, remedy, err)
			}
		}
	}
	if len(raised) != len(typical) {
		t.Errorf("only these limits were ever raised: %v", raised)
	}
}

func TestProgressTellsEachStage(t *testing.T) {
	var stages []Stage
	var last []plan.Placement
	p, err := optimizeWithin(t, nil, Config{
		TimeLimit: time.Hour, Pause: &search.Pause{}, Pareto: true, ParetoOver: []search.Objective{search.Money, search.Network},
		Progress: func(p Progress) {
			if stages = slices.Compact(append(stages, p.Stage)); p.Placements != nil {
				last = p.Placements()
			}
		},
	})
	must(t, err)
	if !slices.Equal(stages, []Stage{Searching, Explaining, Surveying}) || !slices.Equal(last, plan.Placements(p.Chains)) {
		t.Errorf("got the stages %q, and last the plan %v", stages, last)
	}
}

func TestNoTimeStillGivesAPlanWithAnHonestGap(t *testing.T) {
	best, err := optimizeWithin(t, nil, Config{TimeLimit: time.Hour})
	must(t, err)
	p, err := optimizeWithin(t, nil, Config{TimeLimit: -1})
	must(t, err)
	least, money := best.Objectives[search.Money], p.Objectives[search.Money]
	if p.Proof.Status != search.Feasible || money*(1-p.Proof.Gap()) > least*(1+1e-9) {
		t.Errorf("got %v at %v with a gap of %v, and the least is %v", p.Proof.Status, money, p.Proof.Gap(), least)
	}
}
