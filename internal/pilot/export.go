package pilot

import (
	"maps"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/plan"
)

// Export returns, by name, the files that run each of a plan's nests on Flink and Spark, whether or not those have endpoints.
func Export(p *plan.Plan) (map[string][]byte, *Layout, error) {
	layout, err := Lay(p, Slug(p.Workflow.Name), func(t network.Target) bool { return remote(t) || driverOf(t.Type).export != nil })
	if err != nil {
		return nil, nil, err
	}
	files := map[string][]byte{}
	for _, part := range layout.Parts {
		if export := driverOf(part.Target.Type).export; export != nil {
			more, err := export(part)
			if err != nil {
				return nil, nil, err
			}
			maps.Copy(files, more)
		}
	}
	if len(files) == 0 {
		return nil, nil, diag.Errorf(diag.Pos{}, "the plan has nothing for Flink or Spark to compute, so there is no SQL to export; pin an operator there with platform:")
	}
	return files, layout, nil
}
