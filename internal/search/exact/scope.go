package exact

import (
	"slices"

	"github.com/weir/weir/internal/search/minplus"
)

// A scope indexes the node that a solver is working on, so that a pass costs in
// proportion to what is left in the node.
type scope struct {
	*space
	node      *node
	starts    []int32            // by last operator, and one more: where its options begin in node.options
	sendersAt [][]minplus.Sender // by operator: its outlets that some option has
	terms     []term             // for each of node.options
	// The terms of one outlet form a list, from firstTerm[outlet] through nextTerm to none.
	firstTerm, nextTerm []int32
	spans               []span // by band: its blocks that some option uses
	// portion is, by inlet, how much of the producer's output it pays to have sent.
	// That is its share, unless the producer is wide: see [scope.apportion].
	portion []float64
	// prepaid lists, by wide producer, the targets that are sure to get its push.
	prepaid [][]int32
	size    int64 // the work of one pass

	optionLive, outletLive, inletLive []bool
	senderBuffer                      []minplus.Sender
	pushers                           []pushers // by target
	zeros                             []float64 // for the widest band
	sweep                             minplus.Sweep
}

// A term is what a pass needs of a choice, in one cache line.
type term struct {
	cost, cpu, memory, latency float64
	above                      float64 // its utilization over the interval's low end
	target, outlet, slot       int32
	inlets                     [2]int32 // or [space.noInlet]
	special                    bool     // it has more to pay: see [forest.special]
}

// A span is a range of blocks of targets. It is empty unless first < end.
type span struct{ first, end int32 }

func newScope(sp *space) *scope {
	return &scope{
		space:        sp,
		starts:       make([]int32, len(sp.Operators)+1),
		sendersAt:    make([][]minplus.Sender, len(sp.Operators)),
		firstTerm:    make([]int32, len(sp.outlets)),
		spans:        make([]span, len(sp.bands)),
		portion:      append([]float64(nil), sp.shares...),
		optionLive:   make([]bool, len(sp.choices)),
		outletLive:   make([]bool, len(sp.outlets)),
		inletLive:    make([]bool, len(sp.inlets)),
		senderBuffer: make([]minplus.Sender, 0, len(sp.outlets)),
		prepaid:      make([][]int32, len(sp.Operators)),
		pushers:      make([]pushers, len(sp.Targets)),
		zeros:        make([]float64, lanes*minplus.Blocks(len(sp.Targets))),
		sweep:        minplus.Sweep{Targets: len(sp.Targets)},
	}
}

func (s *scope) arcs(edge, outlet int32) inletSet { return s.arcsFrom(s.node, edge, outlet) }

// optionsAt returns the node's options that end at an operator.
func (s *scope) optionsAt(v int) []int32 { return s.node.options[s.starts[v]:s.starts[v+1]] }

// aim points the sweep at some blocks of a band, and returns their first inlet and their end.
// The caller sets the senders, the price of delay and, unless it is nothing, what lies beyond.
func (s *scope) aim(table minplus.Table, shares []float64, edge, b int32, blocks span) (first, end int32) {
	w, sweep := &s.wires[edge], &s.sweep
	first = s.bands[b].inletOn(lanes * blocks.first)
	end = first + lanes*(blocks.end-blocks.first)
	sweep.Tiles, sweep.Shares, sweep.Beyond = table.Tiles[int(blocks.first)*table.Targets:], shares[first:end], s.zeros[:end-first]
	sweep.Arcs, sweep.RowWords, sweep.First = s.node.arcs[w.offset:w.end], int(w.words), int(first-w.firstInlet)/lanes
	return first, end
}

// arrange sets starts and sendersAt. Call it again after n.options changes.
func (s *scope) arrange(n *node) {
	s.node = n
	clear(s.outletLive)
	at, senders := 0, s.senderBuffer
	for v := range s.sendersAt {
		for end := s.firstOutlet[v+1]; at < len(n.options); at++ {
			o := s.choices[n.options[at]].outlet
			if o >= end {
				break
			}
			if out := &s.outlets[o]; !s.outletLive[o] {
				s.outletLive[o] = true
				senders = append(senders, minplus.Sender{Volume: out.mbPerSec, Origin: minplus.Origin{Target: out.target, Index: o - s.firstOutlet[v]}})
			}
		}
		s.starts[v+1], s.sendersAt[v], senders = int32(at), senders, senders[len(senders):]
	}
}

// enter sets every field for n.
func (s *scope) enter(n *node) {
	s.arrange(n)
	s.listTerms()
	s.size = int64(3*len(n.options) + len(s.Fabric.Routes) + 3*len(s.rows) + 100*len(s.Operators))
	for v, op := range s.Operators {
		blocks := 0
		for _, edge := range op.Out {
			blocks += s.findSpans(edge)
		}
		if s.isWide(int32(v)) {
			s.apportion(int32(v))
		} else if len(op.Out) > 1 {
			blocks = blocks << len(op.Out) / len(op.Out)
		}
		s.size += int64(3 * blocks * (2 + len(s.sendersAt[v])))
	}
}

func (s *scope) listTerms() {
	options := s.node.options
	clear(s.optionLive)
	clear(s.inletLive)
	fill(s.firstTerm, none)
	if cap(s.terms) < len(options) {
		s.terms, s.nextTerm = make([]term, len(options)), make([]int32, len(options))
	}
	s.terms = s.terms[:len(options)]
	low := s.node.intervals[utilizationCeiling].low
	for at, i := range slices.Backward(options) {
		c, t := &s.choices[i], &s.terms[at]
		*t = term{
			cost: c.cost, cpu: c.cpu, memory: c.memory, latency: c.latency, target: c.target, outlet: c.outlet,
			inlets: [2]int32{s.noInlet(), s.noInlet()}, slot: int32(len(s.slots)), special: c.special,
		}
		if len(c.loads) > 0 && !c.special && c.loads[0].amount > low {
			t.slot, t.above = c.loads[0].slot, c.loads[0].amount-low
		}
		for k, r := range c.inlets {
			if s.inletLive[r] = true; k < len(t.inlets) {
				t.inlets[k] = r
			}
		}
		s.optionLive[i], s.nextTerm[at], s.firstTerm[c.outlet] = true, s.firstTerm[c.outlet], int32(at)
	}
}

// findSpans sets the spans of an edge's bands, and returns how many blocks they hold.
func (s *scope) findSpans(edge int32) (blocks int) {
	for b := s.wires[edge].firstBand; b < s.wires[edge].endBand; b++ {
		band := &s.bands[b]
		used := func(block int32) bool { return [lanes]bool(s.inletLive[band.inletOn(lanes*block):]) != [lanes]bool{} }
		live := span{band.firstBlock, band.endBlock}
		for live.first < live.end && !used(live.first) {
			live.first++
		}
		for live.first < live.end && !used(live.end-1) {
			live.end--
		}
		s.spans[b], blocks = live, blocks+int(live.end-live.first)
	}
	return blocks
}

// allows reports whether a draft uses only the node's options and arcs.
func (s *scope) allows(d *draft) bool {
	for _, i := range d.plan {
		if !s.optionLive[i] {
			return false
		}
	}
	for e, r := range d.served {
		if r != none && !s.arcs(int32(e), s.choices[d.plan[s.Edges[e].Producer]].outlet).has(r) {
			return false
		}
	}
	return true
}
