package infore

import (
	"encoding/json"

	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/search"
)

type placement struct {
	WorkflowName  string          `json:"workflowName"`
	AlgorithmUsed string          `json:"algorithmUsed"`
	Status        search.Status   `json:"status"`
	Cost          float64         `json:"cost"`
	Sites         []placementSite `json:"placementSites"`
}

type placementSite struct {
	Name      string              `json:"siteName"`
	Platforms []placementPlatform `json:"availablePlatforms"`
}

type placementPlatform struct {
	Name      string   `json:"platformName"`
	Operators []string `json:"operators"`
}

// Placement returns JSON with the placementSites of any plan: the targets in use, in the network's order, and their operators.
func Placement(p *plan.Plan) ([]byte, error) {
	operators := map[string][]string{}
	for _, op := range p.Operators() {
		if target := op.Chain.Target.Name(); !op.Implementation.Idle {
			operators[target] = append(operators[target], op.Name)
		}
	}
	out := placement{WorkflowName: p.Workflow.Name, AlgorithmUsed: p.Proof.Algorithm, Status: p.Proof.Status, Cost: p.Proof.Cost}
	for _, target := range p.Workflow.Network.Targets() {
		names := operators[target.Name()]
		if names == nil {
			continue
		}
		if len(out.Sites) == 0 || out.Sites[len(out.Sites)-1].Name != target.Site {
			out.Sites = append(out.Sites, placementSite{Name: target.Site})
		}
		site := &out.Sites[len(out.Sites)-1]
		site.Platforms = append(site.Platforms, placementPlatform{target.Type, names})
	}
	text, err := json.MarshalIndent(out, "", "  ")
	return append(text, '\n'), err
}
