package stored

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/weir/weir/internal/pilot"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/platform/agent"
	"github.com/weir/weir/internal/platform/embedded"
	"github.com/weir/weir/internal/promise"
	"github.com/weir/weir/internal/steer"
	"github.com/weir/weir/internal/table"
	"github.com/weir/weir/internal/tune"
)

const harbour = `network:
  sites:
    - {name: harbour, platforms: [{type: embedded, cores: 1, price: 0.1}]}
    - {name: office, platforms: [{type: embedded, cores: 1, price: 0.01}]}
  links: [{between: [harbour, office], latency: 40ms, bandwidth: 20Mbit/s, price: 0.09}]
goal: {minimize: money}
operators:
  - {name: a, type: source, from: a-*.csv, time: t, lateness: 20s, rate: 1000/s, site: harbour}
  - {name: totals, type: aggregate, input: a, by: [k], window: {size: 5m}, select: ["sum(v) AS total"]}
  - {name: out, type: sink, input: totals, to: out.csv, site: office}
`

func unpackPlan(t *testing.T) {
	unpack(t, "plan.zip", func() []string {
		must(t, os.WriteFile("workflow.yaml", []byte(harbour), 0o600))
		must(t, os.WriteFile("running.json", []byte(weir(t, "plan", "workflow.yaml", "--json", "--problem", "problem.json", "--no-store")), 0o600))
		must(t, os.WriteFile("solved.json", []byte(weir(t, "solve", "problem.json", "--json")), 0o600))
		return []string{"workflow.yaml", "running.json", "problem.json", "solved.json"}
	})
}

func TestASavedPlanIsPlannedFrom(t *testing.T) {
	unpackPlan(t)
	placements, err := plan.ReadPlacements("running.json")
	const want = "[{a harbour embedded  1 0 false} {totals.partial harbour embedded combine 1 0 false} {totals office embedded merge 1 1 false} {out office embedded  1 1 false}]"
	if got := fmt.Sprint(placements); err != nil || got != want {
		t.Errorf("it places %s: %v", got, err)
	}
	weir(t, "plan", "workflow.yaml", "--current", "running.json", "--no-store")
}

func TestASavedProblemHasItsOptimum(t *testing.T) {
	unpackPlan(t)
	var got, want struct {
		Status string
		Cost   float64
	}
	must(t, json.Unmarshal([]byte(weir(t, "solve", "problem.json", "--json")), &got))
	must(t, json.Unmarshal([]byte(read(t, "solved.json")), &want))
	if got.Status != "optimal" || !alike(fmt.Sprint(got.Cost/want.Cost), "1") {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestASavedSnapshotIsTuned(t *testing.T) {
	path := filepath.Join(testdata, "snapshot.json")
	promise.JSON[tune.Recording](t, path)
	if _, err := tune.ReadRecording(path); err != nil {
		t.Error(err)
	}
}

func TestNoStoredKeyIsLost(t *testing.T) {
	promise.JSON[tune.Recording](t, "testdata/keys/snapshot.json")
	promise.JSON[steer.Memory](t, "testdata/keys/memory.json")
	promise.JSON[pilot.Record](t, "testdata/keys/record.json")
	promise.JSON[table.Definition](t, "testdata/keys/table.json")
}

// later is in a version to come, where keys that are known now hold something else.
const later = `{"version": 99, "name": 7, "chains": 7, "indexes": 7}`

func plant(t *testing.T, path string) (unchanged func()) {
	enter(t)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(later), 0o600))
	before := files(t, filepath.Dir(path))
	return func() {
		t.Helper()
		after := files(t, filepath.Dir(path))
		maps.DeleteFunc(after, func(name string, _ *fstest.MapFile) bool { return strings.HasSuffix(name, "lock") })
		if !maps.EqualFunc(before, after, func(a, b *fstest.MapFile) bool { return string(a.Data) == string(b.Data) }) {
			t.Errorf("the folder of %s has changed", path)
		}
	}
}

func TestWhatALaterReleaseWroteIsRefusedAndLeft(t *testing.T) {
	for _, c := range []struct{ path, command, want string }{
		{"home/tables/a/table.json", "table show a", "version 99"},
		{"home/tables/a/table.json", "table load a --from a-1.csv", "version 99"},
		{"home/tables/a/table.json", "table create a --from a-1.csv", "already"},
		{"home/deployments/a-k3f9qa/record.json", "status", "a later Weir"},
		{"home/deployments/a-k3f9qa/record.json", "stop a-k3f9qa --forget", "a later Weir"},
	} {
		unchanged := plant(t, c.path)
		if _, stderr, _ := try(t, strings.Fields(c.command)...); !strings.Contains(stderr, c.want) {
			t.Errorf("weir %s says %q, without %q", c.command, stderr, c.want)
		}
		unchanged()
	}
}

func TestAnAgentLeavesTheJobOfALaterRelease(t *testing.T) {
	defer plant(t, "agent/jobs/a-1/plan.json")()
	s, err := agent.Open("agent", embedded.Platform{}, slog.New(slog.DiscardHandler))
	must(t, err)
	defer s.Close()
	for {
		answer := httptest.NewRecorder()
		s.Handler("").ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "http://localhost/v1/jobs/a-1", nil))
		if report := answer.Body.String(); !strings.Contains(report, "the agent has restarted") {
			if !strings.Contains(report, "version 99") {
				t.Errorf("it reports %s", report)
			}
			return
		}
	}
}
