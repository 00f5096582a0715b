package optimizer

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/workflow"
)

func TestSlotsOfADeploymentToTakeOverCountAsFree(t *testing.T) {
	full := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"slots-total": 2, "slots-available": 0}`)
	}))
	defer full.Close()
	w, err := workflow.Parse(t.Context(), "w.yaml", fmt.Appendf(nil, `
name: counting
network:
  sites: [{name: office, platforms: [{type: embedded, cores: 2}, {type: flink, endpoint: %q}]}]
operators:
  - {name: in, type: source, from: absent.csv, columns: {n: integer}, rate: 10/s}
  - {name: big, type: filter, input: in, where: n > 2, platform: flink}
  - {name: out, type: sink, input: big, to: out.csv}
`, full.URL), workflow.Options{PlanOnly: true})
	must(t, err)
	if _, err := Optimize(t.Context(), w, Config{}); !errors.As(err, new(*Infeasible)) {
		t.Fatalf("with every slot taken, got %v", err)
	}
	_, err = Optimize(t.Context(), w, Config{Inherited: func(name string) []plan.Placement {
		return map[string][]plan.Placement{"counting": {{Site: "office", Platform: "flink", Parallelism: 2}}}[name]
	}})
	must(t, err)
}
