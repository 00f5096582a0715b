package exact

import (
	"math"
	"math/bits"
	"slices"

	"github.com/weir/weir/internal/search/minplus"
)

// A readerSet has a bit for each of a producer's edges.
type readerSet = uint

const firstReader readerSet = 1

// A fanout finds the cheapest way for each of a producer's outlets to serve its readers, given
// that all those on a target share one push. It partitions the readers into groups,
// each on one stream. Two groups on one target never beat their union, so the best
// partition pays for each target once.
type fanout struct {
	*tariff
	// beyond is, by inlet, the further cost of serving it. The caller fills it in.
	beyond []float64

	senders []minplus.Sender
	edges   []int32
	// By set of readers, then sender: the cost of the best single stream, and of the best partition.
	group, partition []float64

	common  []uint64  // the arcs that a whole group has
	sums    []float64 // what lies beyond them
	origins []minplus.Origin
	costs   []float64
}

func newFanout(t *tariff) *fanout {
	n := len(t.zeros)
	return &fanout{
		tariff: t, beyond: make([]float64, len(t.inlets)),
		sums: make([]float64, n), costs: make([]float64, n), origins: make([]minplus.Origin, n),
	}
}

// focus turns to some of a producer's outlets.
func (f *fanout) focus(producer int, senders []minplus.Sender) {
	f.edges, f.senders, f.sweep.Senders = f.Operators[producer].Out, senders, senders
}

func (f *fanout) everyone() readerSet { return 1<<len(f.edges) - 1 }

// row returns a table's entry for each sender.
func (f *fanout) row(table []float64, set readerSet) []float64 {
	return table[int(set)*len(f.senders):][:len(f.senders)]
}

// alone aims the sweep at each of an edge's bands in turn, and calls run with its first inlet.
func (f *fanout) alone(edge int32, run func(first int32)) {
	f.sweep.PerDelay = f.perMs[f.delayOf(edge)]
	for b := f.wires[edge].firstBand; b < f.wires[edge].endBand; b++ {
		if blocks := f.spans[b]; blocks.first < blocks.end {
			first, end := f.aim(f.transfers, f.portion, edge, b, blocks)
			f.sweep.Beyond = f.beyond[first:end]
			run(first)
		}
	}
}

// together does the same for each form in which a group can share a stream. The inlets are its
// lowest reader's. For several readers, the sweep has a copy of the arcs.
func (f *fanout) together(set readerSet, run func(first int32)) {
	lowest := f.edges[bits.TrailingZeros(set)]
	if set&(set-1) == 0 {
		f.alone(lowest, run)
		return
	}
	for b := f.wires[lowest].firstBand; b < f.wires[lowest].endBand; b++ {
		if band := &f.bands[b]; !band.pull {
			if blocks := f.commonSpan(set, band.form); blocks.first < blocks.end {
				first, _ := f.aim(f.transfers, f.portion, lowest, b, blocks)
				f.intersect(set, band.form, blocks)
				run(first)
			}
		}
	}
}

func (f *fanout) commonSpan(set readerSet, form int32) span {
	blocks := span{0, math.MaxInt32}
	for ; set != 0; set &= set - 1 {
		b := f.pushBand(f.edges[bits.TrailingZeros(set)], form)
		if b == none {
			return span{}
		}
		blocks = span{max(blocks.first, f.spans[b].first), min(blocks.end, f.spans[b].end)}
	}
	return blocks
}

// intersect gives the sweep the arcs that all of a group has, and the sums of its other costs.
func (f *fanout) intersect(set readerSet, form int32, blocks span) {
	w, words := &f.wires[f.edges[0]], int(blocks.end+7)/8
	outlets := int(f.firstOutlet[f.Edges[f.edges[0]].Producer+1] - w.firstOutlet)
	f.common = slices.Grow(f.common[:0], outlets*words)[:outlets*words]
	common, sums := f.common, f.sums[:lanes*(blocks.end-blocks.first)]
	fill(common, math.MaxUint64)
	clear(sums)
	perMs := 0.0
	for ; set != 0; set &= set - 1 {
		edge := f.edges[bits.TrailingZeros(set)]
		band := &f.bands[f.pushBand(edge, form)]
		arcs, stride := f.node.arcs[f.wordOf(edge, band):], int(f.wires[edge].words)
		for i := range f.senders {
			index := int(f.senders[i].Index)
			for k := range words {
				common[index*words+k] &= arcs[index*stride+k]
			}
		}
		for r, cost := range f.beyond[band.inletOn(lanes*blocks.first):][:len(sums)] {
			sums[r] += cost
		}
		perMs += f.perMs[f.delayOf(edge)]
	}
	s := &f.sweep
	s.Arcs, s.RowWords, s.First, s.Beyond, s.PerDelay = common, words, int(blocks.first), sums, perMs
}

// wordOf returns where a shared push's band begins in the arcs of the first outlet.
func (f *fanout) wordOf(edge int32, b *band) int32 {
	return f.wires[edge].offset + (b.firstInlet-f.wires[edge].firstInlet)/64
}

// cheapest sets costs to each sender's cheapest arc among the sweeps.
func (f *fanout) cheapest(costs []float64, sweeps func(run func(int32))) {
	for i := range f.senders {
		f.senders[i].Base, f.senders[i].Least = 0, infinity()
	}
	sweeps(func(int32) { f.sweep.Gather(math.MaxFloat64) })
	for i := range costs {
		costs[i] = f.senders[i].Least
	}
}

// divide fills group and partition for every subset of the given readers.
func (f *fanout) divide(readers readerSet) {
	size := len(f.senders) << len(f.edges)
	f.group, f.partition = slices.Grow(f.group[:0], size)[:size], slices.Grow(f.partition[:0], size)[:size]
	clear(f.row(f.partition, 0))
	// This visits the subsets in ascending order.
	for set := readers & -readers; set != 0; set = (set - readers) & readers {
		best := f.row(f.partition, set)
		f.cheapest(best, func(run func(int32)) { f.together(set, run) })
		copy(f.row(f.group, set), best)
		// The lowest reader is in some group, so try each set of readers outside it.
		for rest, outside := set&(set-1), set&(set-1); outside != 0; outside = (outside - 1) & rest {
			others := f.row(f.partition, outside)
			for i, cost := range f.row(f.group, set^outside) {
				best[i] = min(best[i], cost+others[i])
			}
		}
	}
}

// serve records, by edge, the inlets that the only sender serves at least cost, given the first reader's.
func (f *fanout) serve(r int32, served []int32) {
	further := f.everyone() &^ firstReader
	f.divide(further)
	riding := f.riders(r, further)
	f.seat(riding|firstReader, r, served)
	for rest := further ^ riding; rest != 0; {
		best, group := f.group[rest], rest
		for outside := rest & (rest - 1); outside != 0; outside = (outside - 1) & rest & (rest - 1) {
			if cost := f.group[rest^outside] + f.partition[outside]; cost < best {
				best, group = cost, rest^outside
			}
		}
		f.seat(group, f.bestInlet(func(run func(int32)) { f.together(group, run) }), served)
		rest ^= group
	}
}

// riders returns the further readers that do best to share the stream to inlet r.
func (f *fanout) riders(r int32, further readerSet) (riding readerSet) {
	in, sender := &f.inlets[r], &f.senders[0]
	if in.pull {
		return 0
	}
	var fares [maxExactReaders]float64
	var able readerSet
	for reader := 1; reader < len(f.edges); reader++ {
		edge := f.edges[reader]
		if b := f.pushBand(edge, in.form); b != none && in.target < lanes*f.spans[b].end && in.target >= lanes*f.spans[b].first {
			if at := f.bands[b].inletOn(in.target); f.arcs(edge, f.wires[edge].firstOutlet+sender.Index).has(at) {
				fares[reader] = f.beyond[at] + f.perMs[f.delayOf(edge)]*f.Fabric.From(sender.Target)[in.target].DelayMs
				able |= 1 << reader
			}
		}
	}
	best := f.partition[further]
	for set := able; set != 0; set = (set - 1) & able {
		cost := f.partition[further^set]
		for rest := set; rest != 0; rest &= rest - 1 {
			cost += fares[bits.TrailingZeros(rest)]
		}
		if cost < best {
			best, riding = cost, set
		}
	}
	return riding
}

// seat serves a group on the stream to inlet r, which is its lowest reader's.
func (f *fanout) seat(group readerSet, r int32, served []int32) {
	in := &f.inlets[r]
	served[in.edge] = r
	for group &= group - 1; group != 0; group &= group - 1 {
		edge := f.edges[bits.TrailingZeros(group)]
		served[edge] = f.bands[f.pushBand(edge, in.form)].inletOn(in.target)
	}
}

// bestInlet returns the far end of the only sender's cheapest arc among the sweeps.
func (f *fanout) bestInlet(sweeps func(run func(int32))) int32 {
	best := pick{infinity(), none}
	f.senders[0].Base = 0
	sweeps(func(first int32) {
		costs := f.costs[:len(f.sweep.Beyond)]
		fill(costs, infinity())
		f.sweep.Spread(costs, f.origins)
		for r, cost := range costs {
			if cost < best.cost {
				best = pick{cost, first + int32(r)}
			}
		}
	})
	return best.index
}

// separately is [fanout.divide] for a wide producer, whose readers do not share. It sets group's row for each
// reader from the given one on, and returns what all those cost each sender, with the prepaid pushes.
func (f *fanout) separately(producer, fromReader int) []float64 {
	size := len(f.senders) * len(f.edges)
	f.group, f.partition = slices.Grow(f.group[:0], size)[:size], slices.Grow(f.partition[:0], size)[:len(f.senders)]
	total := f.partition
	for i, sender := range f.senders {
		total[i] = 0
		for _, target := range f.prepaid[producer] {
			if tile, lane := f.transfers.At(sender.Target, target); tile.Delay[lane] < infinity() {
				total[i] += sender.Volume * tile.Cost[lane]
			}
		}
	}
	for reader := fromReader; reader < len(f.edges); reader++ {
		costs := f.row(f.group, readerSet(reader))
		f.cheapest(costs, func(run func(int32)) { f.alone(f.edges[reader], run) })
		for i, cost := range costs {
			total[i] += cost
		}
	}
	return total
}
