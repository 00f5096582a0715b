package minplus

import "golang.org/x/sys/cpu"

// absent has, for each four bits of arcs, a lane of all ones where the bit is clear. That is a NaN,
// and stays one when a cost is ORed into it, so no comparison picks such a lane.
var absent = func() (lanes [16][4]uint64) {
	for bits := range lanes {
		for lane := range lanes[bits] {
			lanes[bits][lane] = uint64(bits>>lane&1) - 1
		}
	}
	return lanes
}()

func spread(s *Sweep, least []float64, from []Origin) {
	if cpu.X86.HasAVX2 {
		spreadAVX2(s, &least[0], &from[0], &absent)
	} else {
		spreadPlainly(s, least, from)
	}
}

func gather(s *Sweep, limit float64) {
	if cpu.X86.HasAVX2 {
		gatherAVX2(s, limit, &absent)
	} else {
		gatherPlainly(s, limit)
	}
}

//go:noescape
func spreadAVX2(s *Sweep, least *float64, from *Origin, absent *[16][4]uint64)

//go:noescape
func gatherAVX2(s *Sweep, limit float64, absent *[16][4]uint64)
