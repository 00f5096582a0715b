package classic

import (
	"cmp"
	"math"
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// A vicinity finds the targets that lie between an operator's inputs.
type vicinity struct {
	m          *model.Model
	hosting    map[int32]bool // the sites that have a target
	neighbours [][]int32      // by target, filled when first needed
}

func newVicinity(m *model.Model) *vicinity {
	v := &vicinity{m: m, hosting: map[int32]bool{}, neighbours: make([][]int32, len(m.Targets))}
	for _, target := range m.Targets {
		v.hosting[target.Site] = true
	}
	return v
}

// explore visits one cover's docks on the centres. From each target where something fits it
// spreads to the neighbours that are no further from any centre than the centres are from
// each other. It returns the docks that it did not reach.
func (v *vicinity) explore(docks []dock, centres []int32, visit func(*dock) (fits bool)) (far []*dock) {
	seen, reached := make([]bool, len(v.m.Targets)), make([]bool, len(v.m.Targets))
	radiusMs := 0.0
	for _, centre := range centres {
		seen[centre], radiusMs = true, max(radiusMs, v.furthestMs(centres, centre))
	}
	queue := slices.Clone(centres)
	for next := 0; next < len(queue); next++ {
		target, fits := queue[next], false
		reached[target] = true
		i, _ := slices.BinarySearchFunc(docks, target, func(d dock, target int32) int { return cmp.Compare(d.target, target) })
		for ; i < len(docks) && docks[i].target == target; i++ {
			fits = visit(&docks[i]) || fits
		}
		if !fits {
			continue
		}
		for _, neighbour := range v.around(target) {
			if !seen[neighbour] && v.furthestMs(centres, neighbour) <= radiusMs {
				queue = append(queue, neighbour)
			}
			seen[neighbour] = true
		}
	}
	for i := range docks {
		if !reached[docks[i].target] {
			far = append(far, &docks[i])
		}
	}
	return far
}

// furthestMs returns the longest that the links take from any of the centres to a target.
func (v *vicinity) furthestMs(centres []int32, target int32) float64 {
	furthest := 0.0
	for _, centre := range centres {
		end := v.m.Fabric.From(centre)[target].End
		if end < 0 {
			return math.Inf(1)
		}
		furthest = max(furthest, v.m.Fabric.Steps[end].LatencyMs)
	}
	return furthest
}

// around lists the targets that a target reaches without passing the site of a third.
func (v *vicinity) around(target int32) []int32 {
	if v.neighbours[target] == nil {
		for other, route := range v.m.Fabric.From(target) {
			if route.End >= 0 && v.direct(route.End) {
				v.neighbours[target] = append(v.neighbours[target], int32(other))
			}
		}
	}
	return v.neighbours[target]
}

func (v *vicinity) direct(end int32) bool {
	steps := v.m.Fabric.Steps
	for at := steps[end].Previous; at >= 0 && steps[at].Previous >= 0; at = steps[at].Previous {
		if v.hosting[steps[at].Site] {
			return false
		}
	}
	return true
}
