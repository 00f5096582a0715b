package plan

import (
	"fmt"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/unit"
)

// Name returns what goals call an objective.
func Name(objective search.Objective) string {
	switch objective {
	case search.Latency:
		return "latency"
	case search.Memory:
		return "memory"
	case search.Network:
		return "network"
	}
	return string(objective)
}

// ParseObjective reads an objective as goals or as problems name it.
func ParseObjective(name string) (search.Objective, error) {
	names := []string{"throughput"}
	for _, objective := range search.Objectives() {
		if name == string(objective) || name == Name(objective) || name == names[0] && objective == search.Utilization {
			return objective, nil
		}
		names = append(names, Name(objective))
	}
	return "", fmt.Errorf("no objective %q%s", name, diag.Suggest(name, names))
}

// Value prints an amount of an objective, with its unit.
func Value(objective search.Objective, x float64) string {
	switch objective {
	case search.Latency:
		return unit.Seconds(x / 1000)
	case search.Memory:
		return unit.Size(x * 1e6).String()
	case search.Network:
		return unit.Bandwidth(x * 1e6).String()
	case search.CPU:
		return unit.Number(x) + " cores"
	case search.Money:
		return unit.Number(x) + "/h"
	}
	return unit.Percent(x)
}
