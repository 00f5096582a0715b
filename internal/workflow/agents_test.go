package workflow_test

import (
	"context"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/workflow"
)

// atTwoAgents loads a source that has one location at two sites with agents.
func atTwoAgents(t *testing.T, name, from string) (*workflow.Workflow, error) {
	t.Helper()
	return workflow.Parse(t.Context(), name+".yaml", []byte(`network:
  sites:
    - {name: north, platforms: [{type: embedded, cores: 1, endpoint: "http://north"}]}
    - {name: south, platforms: [{type: embedded, cores: 1, endpoint: "http://south"}]}
operators:
  - {name: in, type: source, from: "`+from+`", sites: [north, south]}
  - {name: out, type: sink, input: in, to: `+name+`.csv}`), workflow.Options{
		Survey: func(context.Context, network.Target, *endpoint.Source, bool) (*endpoint.Input, error) {
			return &endpoint.Input{Schema: batch.Schema{{Name: "n", Type: batch.Type{Kind: batch.Int}}}, Closer: io.NopCloser(nil)}, nil
		},
	})
}

// openedAt lists the site whose agent opened each source.
func openedAt(w *workflow.Workflow) (sites []string) {
	for _, n := range w.Nodes() {
		if source, ok := n.Spec.(*endpoint.Source); ok {
			sites = append(sites, source.Input.Site)
		}
	}
	return sites
}

func TestAgentsReadTheirOwnInputUnderOneName(t *testing.T) {
	for from, own := range map[string]bool{
		"/var/log/scada.csv": true, "mqtt://localhost/sensors/#": true, "kafka://127.0.0.1:9092/scada": true,
		"-": false, "mqtt://central/sensors/#": false, "kafka://central:9092/scada": false,
	} {
		w, err := atTwoAgents(t, "flow", from)
		if !own {
			if err == nil || !strings.Contains(err.Error(), "every site would read the same rows") {
				t.Errorf("%s gives %v", from, err)
			}
		} else if err != nil {
			t.Errorf("%s: %v", from, err)
		} else if got := openedAt(w); !slices.Equal(got, []string{"north", "south"}) {
			t.Errorf("%s is opened at %v", from, got)
		}
	}
}

func TestMergedWorkflowsKeepEachAgentsInputApart(t *testing.T) {
	var both []*workflow.Workflow
	for _, name := range []string{"a", "b"} {
		w, err := atTwoAgents(t, name, "scada.csv")
		if err != nil {
			t.Fatal(err)
		}
		both = append(both, w)
	}
	whole, _, err := workflow.Merge(both, workflow.MergeOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if got := openedAt(whole); !slices.Equal(got, []string{"north", "south", "north", "south"}) {
		t.Errorf("the sources are opened at %v", got)
	}
}
