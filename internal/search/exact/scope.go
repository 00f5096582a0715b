package exact

// A scope indexes the node that a solver is working on, so that a pass costs in
// proportion to what is left in the node.
type scope struct {
	*space
	node       *node
	optionsAt  [][]int32 // by last operator; slices of node.options
	outletsAt  [][]int32 // by operator
	liveInlets []int32
	// portion is, by inlet, how much of the producer's output it pays to have sent.
	// That is its share, unless the producer is wide: see [scope.apportion].
	portion []float64
	// prepaid lists, by wide producer, the targets that are sure to get its push.
	prepaid [][]int32
	size    int64 // the work of one pass

	optionLive, outletLive, inletLive []bool
	outletBuffer                      []int32
	pushers                           []pushers // by target
}

func newScope(sp *space) *scope {
	s := &scope{
		space:        sp,
		optionsAt:    make([][]int32, len(sp.Operators)),
		outletsAt:    make([][]int32, len(sp.Operators)),
		liveInlets:   make([]int32, 0, len(sp.inlets)),
		portion:      make([]float64, len(sp.inlets)),
		optionLive:   make([]bool, len(sp.choices)),
		outletLive:   make([]bool, len(sp.outlets)),
		inletLive:    make([]bool, len(sp.inlets)),
		outletBuffer: make([]int32, 0, len(sp.outlets)),
		prepaid:      make([][]int32, len(sp.Operators)),
		pushers:      make([]pushers, len(sp.Targets)),
	}
	for r, in := range sp.inlets {
		s.portion[r] = in.share
	}
	return s
}

func (s *scope) arcs(edge, outlet int32) inletSet { return s.arcsFrom(s.node, edge, outlet) }

// arrange sets optionsAt and outletsAt. Call it again after n.options changes.
func (s *scope) arrange(n *node) {
	s.node = n
	clear(s.outletLive)
	rest, outlets := n.options, s.outletBuffer
	for v := range s.optionsAt {
		count := 0
		for ; count < len(rest) && int(s.choices[rest[count]].last) == v; count++ {
			if o := s.choices[rest[count]].outlet; !s.outletLive[o] {
				s.outletLive[o], outlets = true, append(outlets, o)
			}
		}
		s.optionsAt[v], rest = rest[:count], rest[count:]
		s.outletsAt[v], outlets = outlets, outlets[len(outlets):]
	}
}

// enter sets every field for n.
func (s *scope) enter(n *node) {
	s.arrange(n)
	clear(s.optionLive)
	clear(s.inletLive)
	s.liveInlets = s.liveInlets[:0]
	for _, i := range n.options {
		s.optionLive[i] = true
		for _, r := range s.choices[i].inlets {
			if !s.inletLive[r] {
				s.inletLive[r], s.liveInlets = true, append(s.liveInlets, r)
			}
		}
	}
	s.size = int64(3*len(n.options) + len(s.Fabric.Routes) + 3*len(s.rows) + 40*len(s.Operators))
	for v := range s.Operators {
		out := s.Operators[v].Out
		for _, o := range s.outletsAt[v] {
			for _, edge := range out {
				s.size += int64((3 + s.arcs(edge, o).count()) * min(len(out), 4))
			}
		}
		if s.isWide(int32(v)) {
			s.apportion(int32(v))
		}
	}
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
