package topology

import (
	"math"

	"github.com/weir/weir/internal/unit"
)

const (
	earthRadiusKm = 6371
	fibreKmPerMs  = 200 // two thirds of the speed of light
	// leastMs is the latency between two sites in one town.
	leastMs = 0.05
)

// A place is a direction from the centre of the Earth. Directions can be added to find their middle, also across the date line.
type place [3]float64

func placeAt(latitude, longitude float64) *place {
	north, east := latitude*math.Pi/180, longitude*math.Pi/180
	return &place{math.Cos(north) * math.Cos(east), math.Cos(north) * math.Sin(east), math.Sin(north)}
}

func (p *place) length() float64 { return math.Sqrt(p[0]*p[0] + p[1]*p[1] + p[2]*p[2]) }

// latencyTo is the time that light takes in a fibre along the great circle.
func (p *place) latencyTo(q *place) unit.Duration {
	cross := place{p[1]*q[2] - p[2]*q[1], p[2]*q[0] - p[0]*q[2], p[0]*q[1] - p[1]*q[0]}
	angle := math.Atan2(cross.length(), p[0]*q[0]+p[1]*q[1]+p[2]*q[2])
	return milliseconds(max(angle*earthRadiusKm/fibreKmPerMs, leastMs))
}

// locate puts each node that has no place in the middle of its neighbours, working outwards
// from the nodes that have one. A node with no path to any of those stays without.
func locate(places []*place, edges [][2]int) {
	neighbours := make([][]int, len(places))
	for _, e := range edges {
		neighbours[e[0]], neighbours[e[1]] = append(neighbours[e[0]], e[1]), append(neighbours[e[1]], e[0])
	}
	var ring []int
	for i, p := range places {
		if p != nil {
			ring = append(ring, i)
		}
	}
	for len(ring) > 0 {
		var next []int
		sums := map[int]*place{}
		for _, i := range ring {
			for _, j := range neighbours[i] {
				if places[j] != nil {
					continue
				}
				if sums[j] == nil {
					sums[j], next = new(place), append(next, j)
				}
				for axis, x := range places[i] {
					sums[j][axis] += x / max(places[i].length(), 1e-9)
				}
			}
		}
		for _, j := range next {
			places[j] = sums[j]
		}
		ring = next
	}
}
