package infore_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/infore"
	"github.com/weir/weir/internal/optimizer"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/shared"
	"github.com/weir/weir/internal/workflow"
)

// texts holds the documents by kind.
type texts map[string]string

func (x texts) load() (*workflow.Workflow, error) {
	var d infore.Documents
	for kind, node := range map[string]**document.Node{"workflow": &d.Workflow, "dictionary": &d.Dictionary, "network": &d.Network, "configuration": &d.Configuration} {
		var err error
		if x[kind] == "" {
			continue
		} else if *node, err = document.Parse(kind+".json", []byte(x[kind])); err != nil {
			return nil, err
		}
	}
	return infore.Load(d)
}

func best(t *testing.T, w *workflow.Workflow) (*plan.Plan, error) {
	t.Helper()
	return optimizer.Optimize(t.Context(), w, optimizer.Config{Algorithm: "exact", TimeLimit: time.Hour})
}

// placed reads the plan's placementSites back, as the site and platform of each operator.
func placed(t *testing.T, p *plan.Plan) (where map[string]target, cost float64) {
	t.Helper()
	var out struct {
		Cost           float64
		PlacementSites []struct {
			SiteName           string
			AvailablePlatforms []struct {
				PlatformName string
				Operators    []string
			}
		}
	}
	text, err := infore.Placement(p)
	if err != nil || json.Unmarshal(text, &out) != nil {
		t.Fatalf("cannot read %s: %v", text, err)
	}
	where = map[string]target{}
	for _, site := range out.PlacementSites {
		for _, platform := range site.AvailablePlatforms {
			for _, name := range platform.Operators {
				where[name] = target{site.SiteName, platform.PlatformName}
			}
		}
	}
	return where, out.Cost
}

// TestCases runs testdata. "workflow", "dictionary", "network" and "configuration" each set a
// document. With the argument "plan", it holds for that case alone, whose output is the plan.
func TestCases(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		kept := texts{}
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			before := kept[d.Cmd]
			if kept[d.Cmd] = d.Input; !d.HasArg("plan") {
				return ""
			}
			w, err := kept.load()
			if kept[d.Cmd] = before; err != nil {
				return err.Error()
			}
			p, err := best(t, w)
			if err != nil {
				return err.Error()
			}
			where, cost := placed(t, p)
			lines := []string{fmt.Sprint(cost, " ", where)}
			if w.Algorithm != "" || w.TimeLimit > 0 {
				lines = append(lines, fmt.Sprintf("asks for %q and %v", w.Algorithm, w.TimeLimit))
			}
			return strings.Join(append(lines, p.Warnings...), "\n")
		})
	})
}

func realTexts(t *testing.T, flow, dictionary, network string) texts {
	t.Helper()
	x := texts{}
	for kind, name := range map[string]string{"workflow": flow, "dictionary": dictionary, "network": network} {
		text, err := os.ReadFile(shared.Path(t, "data/infore/"+name+".json"))
		if err != nil {
			t.Fatal(err)
		}
		x[kind] = string(text)
	}
	return x
}

func TestRealFiles(t *testing.T) {
	const pair = `{"operators": [{"name": "a", "classKey": "platform_1_streaming:map"}, {"name": "b", "classKey": "streaming:aggregate"}],
		"operatorConnections": [{"fromOperator": "a", "toOperator": "b"}]}`
	for _, c := range []struct {
		flow, dictionary, network string
		instead                   string // of the workflow
		operators                 int
		cost                      float64
	}{
		{"maritime/workflow", "maritime/dictionary", "maritime/network", "", 12, 22083},
		{"riot-etl-workflow", "maritime/dictionary", "maritime/network", "", 11, 11 * (100 + 90 + 10)},
		// The retrieve, the multiply, two sources, the aggregate, the join, the filter and the sink.
		{"studio/request", "studio/dictionary", "studio/network", "", 8, 10110 + 129 + 2*10140 + 225 + 116 + 10110 + 111},
		{"response", "costless-dictionary", "network-with-resources", "", 9, 0},
		{"maritime/workflow", "nested-dictionary", "maritime/network", pair, 2, 2 * (4 + 10 + 10)},
	} {
		x := realTexts(t, c.flow, c.dictionary, c.network)
		if c.instead != "" {
			x["workflow"] = c.instead
		}
		w, err := x.load()
		if err != nil {
			t.Fatal(err)
		}
		p, err := best(t, w)
		if err != nil {
			t.Fatal(err)
		}
		if where, cost := placed(t, p); len(where) != c.operators || cost != c.cost || p.Proof.Status != search.Optimal || len(p.Streams) > 0 {
			t.Errorf("%s with %s: got %s %v at %v, want %d operators for %v, and no crossing", c.flow, c.dictionary, p.Proof.Status, where, cost, c.operators, c.cost)
		}
	}
}
