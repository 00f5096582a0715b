package server_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/service"
	"github.com/weir/weir/internal/shared"
)

func TestAWorkflowIsPlannedHoweverItIsSent(t *testing.T) {
	t.Parallel()
	r := serve(t, nil)
	r.write("flow.yaml", summing)
	quoted, _ := json.Marshal(summing)
	for _, request := range [][2]string{
		{"", summing}, {"", "\ufeff" + strings.ReplaceAll(summing, "\n", "\r\n")}, {"?file=flow.yaml", ""}, {"", `{"file": "flow.yaml"}`},
		{"", `{"workflow": ` + string(quoted) + `}`}, {"", "workflow:\n  " + strings.ReplaceAll(summing, "\n", "\n  ")},
	} {
		a := r.call("POST /workflow"+request[0], request[1]).is(200, "name=sums", "state=done", "status=optimal", "plan.operators.0.name=in")
		if again := r.call("GET /plan?id="+a.at("id"), "").is(200); again.text != a.text {
			t.Errorf("the stored plan differs:\n%s\n%s", again.text, a.text)
		}
	}
	r.call("GET /progress?limit=2", "").is(200, "optimizations.1.state=done", "optimizations.2=")
}

func TestMistakesNameTheirField(t *testing.T) {
	t.Parallel()
	r := serve(t, nil)
	r.write("flow.yaml", summing)
	wrong := strings.Replace(summing, "sum(v)", "sum(w)", 1)
	r.write("wrong.yaml", wrong)
	quoted, _ := json.Marshal(wrong)
	for _, c := range [][]string{
		{"", wrong, "field=operators[1].select[0]", "line=4", `message~no column "w"`},
		{"", `{"workflow": ` + string(quoted) + `}`, "field=workflow.operators[1].select[0]", "line=4", "file="},
		{"?file=wrong.yaml", "", "field=workflow.operators[1].select[0]", "file=wrong.yaml"},
		{"?file=none.yaml", "", "field=file"},
		{"", "", "field=workflow"},
		{"", "[1, 2]", "message~must hold keys"},
		{"", `{"operators": [`, "message~not valid YAML or JSON"},
		{"?algorithm=gredy", summing, "field=algorithm", `message~"greedy"`},
		{"?time_limit=2h", summing, "field=time_limit", "message~at most 1m"},
		{"?wiat=false", summing, "field=wiat", `message~"wait"`},
		{"?pareto=money,lateness", summing, "field=pareto"},
		{"?network=none", summing, "field=network"},
		{"?file=flow.yaml", `{"file": "flow.yaml"}`, "field=file", "message~twice"},
		{"", `{"file": "flow.yaml", "weights": {"money": -1}}`, "field=weights.money"},
		{"", `{"file": "flow.yaml", "weights": {"money": 0}}`, "field=weights"},
		{"", `{"file": "flow.yaml", "pins": [{"name": "in"}, {"name": "totl"}]}`, "field=pins[1].name", `message~"total"`},
		{"", `{"file": "flow.yaml", "pins": [{"name": "total", "implementation": "marge"}]}`, "field=pins[0].implementation", `message~"merge"`},
		{"", `{"file": "flow.yaml", "optcfg": {"algorithm": "exact", "limts": {}}}`, "field=optcfg.limts"},
		{"", `{"operators": [` + strings.Repeat("1,", 1<<20) + `1]}`, "message~values and lines"},
		{"", "operators: []\n" + strings.Repeat("k: 1\n", 6000), "message~more keys than the limit"},
		{"", `{"file": "flow.yaml", "network": {"sites": [{"name": "a", "platforms": [{"type": "embedded", "cores": "x"}]}]}}`, "field=network.sites[0].platforms[0].cores"},
	} {
		a := r.call("POST /workflow"+c[0], c[1])
		for _, fact := range c[2:] {
			a.is(400, "errors.0."+fact)
		}
	}
	r.call("GET /plan", "").is(400, "errors.0.field=id")
	r.call("GET /progress?limit=-1", "").is(400, "errors.0.field=limit")
	r.call("GET /plan?id=none", "").is(404)
	r.call("GET /nowhere", "").is(404, "errors.0.message~/docs")
	r.call("GET /kill?id=x", "").is(405)
	r.call("POST /workflow", strings.Repeat("#", 4<<20+1)).is(413)
}

func TestWeightsPinsAndFrontsSteerThePlan(t *testing.T) {
	t.Parallel()
	r := serve(t, nil)
	plan := func(more string) answer {
		return r.call("POST /workflow", fmt.Sprintf(`{"file": %q, %s}`, r.example("workflow.yaml"), more))
	}
	own := plan(`"pareto": ["money", "latency"]`).is(200, "plan.operators.6.name=turning", "plan.pareto.complete=true")
	if quick := plan(`"weights": {"latency": 1}`).is(200); quick.number("plan.objectives.latency_ms") >= own.number("plan.objectives.latency_ms") {
		t.Error("weighing latency did not shorten it")
	}
	plan(`"optcfg": {"limits": {"latency": "2s"}}`).is(200, "plan.weights.money=1", "plan.limits.latency_ms=2000")
	plan(`"weights": {"money": 100, "latency": 1}`).is(200, "plan.batch.wait_ms="+own.at("plan.batch.wait_ms"))
	plan(`"weights": {"money": 1, "latency": 1000}`).is(200, "plan.batch.wait_ms=0")

	pinned := plan(fmt.Sprintf(`"pins": [{"name": "turning", "site": %q}]`, own.at("plan.operators.6.alternative.site"))).is(200)
	if got, want := pinned.number("cost"), own.number("plan.operators.6.alternative.cost"); math.Abs(got-want) > 1e-4*want {
		t.Errorf("pinned at its best other site it costs %v, and the explanation said %v", got, want)
	}
	plan(`"pins": [{"name": "alerts", "site": "north"}]`).is(422, "state=failed", "status=infeasible", "errors.0.field=pins")

	var front struct {
		Plan struct {
			Pareto struct {
				Plans []struct {
					Objectives map[string]float64
					Operators  json.RawMessage
				}
			}
		}
	}
	if r.check(json.Unmarshal([]byte(own.text), &front)); len(front.Plan.Pareto.Plans) < 2 {
		t.Fatal("the front has no choice in it")
	}
	for _, point := range front.Plan.Pareto.Plans {
		if got := plan(`"pins": ` + string(point.Operators)).is(200).number("plan.objectives.money"); math.Abs(got/point.Objectives["money"]-1) > 1e-9 {
			t.Errorf("picking a plan that costs %v gave one that costs %v", point.Objectives["money"], got)
		}
	}
}

func TestABugInSamplingCostsNoPlaceInTheQueue(t *testing.T) {
	t.Parallel()
	r, name := serve(t, func(c *service.Config) { c.Workers, c.Queue = 1, 1 }), fmt.Sprint("boom_", time.Now().UnixNano())
	r.check(expr.Register(name, []batch.Type{batch.Int.Type()}, batch.Int.Type(), func([]any) (any, error) { panic("boom") }))
	for range 3 {
		r.call("POST /workflow", strings.Replace(summing, "sum(v)", "sum("+name+"(v))", 1)).is(500, "errors.0.message~boom")
	}
	r.call("POST /workflow", summing).is(200)
}

func TestAChangedFileIsSampledAgain(t *testing.T) {
	t.Parallel()
	r := serve(t, nil)
	r.call("POST /workflow", summing).is(200)
	r.write("rows.csv", "k,other\na,1\n")
	r.call("POST /workflow", summing).is(400, `errors.0.message~no column "v"`)
}

func TestINFOREsDocumentsAreFoundByTheirNames(t *testing.T) {
	t.Parallel()
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(shared.Path(t, "data/infore/maritime"), name))
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	r, flow := serve(t, nil), read("workflow.json")
	r.call("POST /workflow", flow).is(400, "errors.0.field=optimizationParameters.networkName")
	r.call("POST /network", read("network.json")).is(201, "name=network_3_2")
	r.call("POST /dictionary?name=dict_3_1", read("dictionary.json")).is(201)
	r.call("POST /optcfg?name=theirs", `{"algorithm": "op-GS", "networkName": "network_3_2", "costEstimator": "Bayesian"}`).is(201)
	best := r.call("POST /workflow?network=network_3_2", flow).is(200, "status=optimal", "placementSites.0.siteName~site")
	greedy := r.call("POST /workflow?optcfg=theirs", flow).is(200, "plan.algorithm=greedy")
	if greedy.number("cost") < best.number("cost") {
		t.Error("greedy beat the optimum")
	}
	r.call("POST /workflow?network=network_3_2", summing).is(400, "errors.0.field=network")
	r.call("POST /deployments?network=network_3_2", flow).is(400, "errors.0.message~not run")
}

func TestPausingFreesAWorkerAndResumingGoesOn(t *testing.T) {
	t.Parallel()
	r := serve(t, func(c *service.Config) { c.Workers, c.Queue = 1, 2 })
	id := "?id=" + r.call("POST "+forEver+"&wait=false", r.endless()).is(202, "state=running").at("id")
	r.until("GET /plan"+id, "gap", "").is(200, "placements.0.name=m0", "plan=")
	second := "?id=" + r.call("POST /workflow?wait=false", summing).is(202, "state=queued").at("id")
	held := "?id=" + r.call("POST /workflow?start=false", summing).is(202, "state=held").at("id")
	if full := r.call("POST /workflow", summing).is(429); full.header.Get("Retry-After") == "" {
		t.Error("nothing says when to try again")
	}

	paused := r.call("POST /pause"+id, "").is(200, "state=paused")
	r.until("GET /progress"+second, "state", "done")
	r.call("POST /pause"+id, "").is(200, "state=paused", "elapsed_s="+paused.at("elapsed_s"))
	if resumed := r.call("POST /start"+id, "").is(200, "state=running"); resumed.number("cost") > paused.number("cost") || resumed.number("elapsed_s") < paused.number("elapsed_s") {
		t.Errorf("it began again: %s, then %s", paused.text, resumed.text)
	}
	r.call("POST /kill"+id, "").is(200, "state=killed")
	r.call("GET /plan"+id, "").is(200, "state=killed", "placements.0.name=m0")
	r.call("POST /start"+id, "").is(409)
	r.call("POST /start"+held, "").is(200)
	r.until("GET /progress"+held, "state", "done")
	r.call("POST /kill"+held, "").is(200, "state=done")
}

func TestAClientThatLeavesKillsWhatItWaitedFor(t *testing.T) {
	t.Parallel()
	r := serve(t, nil)
	ctx, leave := context.WithCancel(t.Context())
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url+forEver, strings.NewReader(r.endless()))
	r.check(err)
	go func() { _, _ = http.DefaultClient.Do(request) }()
	r.until("GET /progress", "optimizations.0.state", "running")
	leave()
	r.until("GET /progress", "optimizations.0.state", "killed")
}

func TestOpenOptimizationsOutlastAShutdown(t *testing.T) {
	t.Parallel()
	r := serve(t, nil)
	r.call("PUT /optcfg/mine", "minimize: cpu").is(201)
	held := "?id=" + r.call("POST /workflow?start=false&optcfg=mine", summing).is(202).at("id")
	r.call("DELETE /optcfg/mine", "").is(204)
	waited := make(chan answer)
	go func() { waited <- r.call("POST "+forEver, r.endless()) }()
	r.until("GET /progress", "optimizations.0.gap", "")
	r.stop()
	id := "?id=" + (<-waited).is(202).at("id")

	r.start("")
	r.call("GET /plan"+id, "").is(200, "state=running", "placements.0.name=m0")
	r.call("POST /kill"+id, "").is(200, "state=killed")
	r.call("POST /start"+held, "").is(200)
	r.until("GET /plan"+held, "state", "done").is(200, "plan.weights.cpu=1")
}

func TestManyAtOnceEachGetTheirOwnPlan(t *testing.T) {
	t.Parallel()
	r := serve(t, nil)
	plan := func(i int) answer {
		return r.call("POST /workflow", fmt.Sprintf(`{"file": %q, "weights": {"money": %d, "latency": 9}}`, r.example("workflow.yaml"), 1+i%4*3)).is(200)
	}
	var alone [4]float64
	for i := range alone {
		alone[i] = plan(i).number("cost")
	}
	var clients sync.WaitGroup
	for i := range 24 {
		clients.Go(func() {
			time.Sleep(time.Duration(i) * time.Millisecond)
			if got := plan(i).number("cost"); math.Abs(got/alone[i%4]-1) > 1e-4 {
				t.Errorf("it costs %v among others, and %v alone", got, alone[i%4])
			}
		})
	}
	clients.Wait()
}
