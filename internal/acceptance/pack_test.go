package acceptance

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weir/weir/internal/pilot"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/platform/embedded"
)

// TestPlansSurviveTheWayToAnAgent sends random rewritten plans through JSON, and runs what arrives.
func TestPlansSurviveTheWayToAnAgent(t *testing.T) {
	for seed := range min(seeds(), 60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			dir, text := t.TempDir(), newRandomWorkflow(seed)
			writeRandomFiles(t, dir, seed)
			t.Chdir(dir)
			tried := trial{lateness: disorder, rewritten: true, batchRows: 4096, random: rand.New(rand.NewPCG(seed, 5))}
			want, p := tried.run(t, dir, text)
			checkAtAnAgent(t, dir, p, want)
		})
	}
}

func checkAtAnAgent(t *testing.T, dir string, p *plan.Plan, want map[string][]string) {
	t.Helper()
	packed, err := plan.Pack(p)
	must(t, err)
	sent, err := json.Marshal(packed)
	must(t, err)
	var arrived plan.Packed
	must(t, json.Unmarshal(sent, &arrived))
	again, err := arrived.Unpack(t.Context())
	must(t, err)
	defer again.Workflow.Close()
	_, err = pilot.Run(t.Context(), again, embedded.Platform{}, nil, nil)
	must(t, err)
	got := takeOutputs(t, dir)
	for name := range want {
		if !slices.Equal(got[name], want[name]) {
			t.Fatalf("%s differs: %s\n%s", name, difference(got[name], want[name]), sent)
		}
	}
}
