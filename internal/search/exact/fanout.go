package exact

import "math/bits"

// A readerSet has a bit for each of the edges that a fanout has loaded.
type readerSet = uint

// A fanout finds the cheapest way for one outlet to serve several readers, given
// that all those on a target share one push. It partitions the readers into groups,
// each on one stream. Two groups on one target never beat their union, so the best
// partition pays for each target once.
type fanout struct {
	*tariff
	// beyond is, by inlet, the further cost of serving it. The caller fills it in.
	beyond []float64

	mbPerSec float64
	ways     []transfer // from the loaded outlet
	edges    []int32
	wide     bool

	alone    []pick  // by reader: its best inlet on a stream of its own
	allAlone float64 // if wide: their sum, and the prepaid pushes

	stops  []stop
	stopAt []int32 // by target: index into stops, or none

	// By set of readers: the best single stream, and the best partition with one of its groups.
	group, partition [1 << maxExactReaders]pick
}

// A pick is a least cost and what achieves it.
type pick struct {
	cost  float64
	index int32
}

// A stop is a target where readers may share a push.
type stop struct {
	target  int32
	readers readerSet
	inlets  [maxExactReaders]int32
	costs   [1 << maxExactReaders]float64 // by subset of readers, apart from the stream itself
}

func newFanout(t *tariff) *fanout {
	f := &fanout{tariff: t, beyond: make([]float64, len(t.inlets)), stopAt: make([]int32, len(t.Targets))}
	fill(f.stopAt, none)
	return f
}

// arcCost is the cost of the loaded outlet's arc to an inlet, with a stream of its own.
func (f *fanout) arcCost(r int32) float64 {
	in := &f.inlets[r]
	way := f.ways[in.target]
	return f.mbPerSec*f.portion[r]*way.costPerMB + f.perMs[f.delayOf(in.edge)]*way.delayMs
}

// load prepares to serve some of a producer's edges from one of its outlets.
func (f *fanout) load(outlet int32, edges []int32) {
	f.mbPerSec, f.ways, f.edges = f.outlets[outlet].mbPerSec, f.transfersFrom(f.outlets[outlet].target), edges
	producer := f.Edges[edges[0]].Producer
	f.wide = f.isWide(producer)
	for i := range f.stops {
		f.stopAt[f.stops[i].target] = none
	}
	f.stops, f.alone, f.allAlone = f.stops[:0], f.alone[:0], 0
	for reader, edge := range edges {
		best := f.loadReader(reader, f.arcs(edge, outlet), f.perMs[f.delayOf(edge)])
		f.alone, f.allAlone = append(f.alone, best), f.allAlone+best.cost
	}
	for _, target := range f.prepaid[producer] {
		f.allAlone += f.mbPerSec * f.ways[target].costPerMB
	}
	if !f.wide {
		f.findGroups()
		f.findPartitions()
	}
}

// loadReader notes where a reader could share a push, and returns its best inlet alone.
func (f *fanout) loadReader(reader int, arcs inletSet, perMs float64) pick {
	best, inlets := pick{infinity(), none}, f.inlets
	for r := range arcs.all() {
		in := &inlets[r]
		way := f.ways[in.target]
		cost := f.beyond[r] + perMs*way.delayMs
		if !in.pull && !f.wide {
			// The outlet fixes the form, so a reader has one such inlet on a target.
			s := f.stop(in.target)
			s.readers |= 1 << reader
			s.inlets[reader], s.costs[1<<reader] = r, cost
		}
		if cost += f.mbPerSec * f.portion[r] * way.costPerMB; cost < best.cost {
			best = pick{cost, r}
		}
	}
	return best
}

func (f *fanout) stop(target int32) *stop {
	if i := f.stopAt[target]; i != none {
		return &f.stops[i]
	}
	n := len(f.stops)
	if n == cap(f.stops) {
		f.stops = append(f.stops, stop{})
	}
	f.stops, f.stopAt[target] = f.stops[:n+1], int32(n)
	s := &f.stops[n]
	s.target, s.readers = target, 0
	return s
}

func (f *fanout) everyone() readerSet { return 1<<len(f.edges) - 1 }

func (f *fanout) findGroups() {
	fill(f.group[:f.everyone()+1], pick{infinity(), none})
	for reader, best := range f.alone {
		f.group[1<<reader] = best
	}
	if len(f.edges) == 1 {
		return
	}
	for i := range f.stops {
		s := &f.stops[i]
		stream := f.mbPerSec * f.ways[s.target].costPerMB
		// This visits the subsets of s.readers in ascending order.
		for set := s.readers & -s.readers; set != 0; set = (set - s.readers) & s.readers {
			if rest := set & (set - 1); rest != 0 {
				s.costs[set] = s.costs[rest] + s.costs[set^rest]
				if cost := stream + s.costs[set]; cost < f.group[set].cost {
					f.group[set] = pick{cost, int32(i)}
				}
			}
		}
	}
}

func (f *fanout) findPartitions() {
	for set := readerSet(1); set <= f.everyone(); set++ {
		best, rest := pick{f.group[set].cost, int32(set)}, set&(set-1)
		// The lowest reader is in some group, so try each set of readers outside it.
		for outside := rest; outside != 0; outside = (outside - 1) & rest {
			if cost := f.group[set^outside].cost + f.partition[outside].cost; cost < best.cost {
				best = pick{cost, int32(set ^ outside)}
			}
		}
		f.partition[set] = best
	}
}

// others returns the least cost of serving the loaded readers, once the arc to inlet r
// is paid for. If r belongs to one of them, reader says which; otherwise it is none.
func (f *fanout) others(r int32, reader int) float64 {
	switch {
	case !f.wide && reader == none:
		return f.riders(r, f.everyone()).cost
	case !f.wide:
		return f.riders(r, f.everyone()&^(1<<reader)).cost
	case reader == none || f.allAlone == infinity():
		return f.allAlone
	default:
		return f.allAlone - f.alone[reader].cost
	}
}

// riders returns the least cost of serving a set of readers, and which of them share inlet r's stream.
func (f *fanout) riders(r int32, set readerSet) pick {
	best, in := pick{f.partition[set].cost, 0}, &f.inlets[r]
	if at := f.stopAt[in.target]; at != none && !in.pull {
		s := &f.stops[at]
		able := set & s.readers
		for riding := able; riding != 0; riding = (riding - 1) & able {
			if cost := s.costs[riding] + f.partition[set^riding].cost; cost < best.cost {
				best = pick{cost, int32(riding)}
			}
		}
	}
	return best
}

// trace records, by edge, the inlets behind others(r, none).
func (f *fanout) trace(r int32, served []int32) {
	for reader, edge := range f.edges {
		served[edge] = f.alone[reader].index
	}
	if f.wide {
		return
	}
	riding := readerSet(f.riders(r, f.everyone()).index)
	f.traceGroup(riding, f.stopAt[f.inlets[r].target], served)
	for rest := f.everyone() ^ riding; rest != 0; {
		group := readerSet(f.partition[rest].index)
		if rest ^= group; group&(group-1) != 0 {
			f.traceGroup(group, f.group[group].index, served)
		}
	}
}

func (f *fanout) traceGroup(group readerSet, stop int32, served []int32) {
	for ; group != 0; group &= group - 1 {
		reader := bits.TrailingZeros(group)
		served[f.edges[reader]] = f.stops[stop].inlets[reader]
	}
}
