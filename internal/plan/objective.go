package plan

import (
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
	return Percent(x)
}

// Percent prints a share.
func Percent(share float64) string { return unit.Number(100*share) + "%" }
