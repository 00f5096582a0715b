package exact

import "slices"

// maxExactReaders is the most readers whose shared streams a [fanout] prices exactly,
// which takes time exponential in their number. A producer with more is wide.
const maxExactReaders = 6

func (sp *space) isWide(producer int32) bool {
	return len(sp.Operators[producer].Out) > maxExactReaders
}

// A push is a wide producer's stream to a target.
type push struct{ producer, target int32 }

// pushers counts the readers of one producer that may take its push at one target.
type pushers struct {
	count    int32
	lastEdge int32 // the last one counted
	certain  bool  // some reader will take it
}

// apportion lets a wide producer's readers be priced one by one. The producer prepays
// each push that is certain. Any other is divided equally among the readers that may
// take it, which comes to at most one stream. So the bound holds, and it becomes exact
// as splits decide the pushes.
func (s *scope) apportion(producer int32) {
	edges := s.Operators[producer].Out
	fill(s.pushers, pushers{lastEdge: none})
	for _, edge := range edges {
		s.countPusher(edge)
	}
	for _, p := range s.node.pushes {
		if p.producer == producer {
			s.pushers[p.target].certain = true
		}
	}
	s.prepaid[producer] = s.prepaid[producer][:0]
	for target, p := range s.pushers {
		if p.certain {
			s.prepaid[producer] = append(s.prepaid[producer], int32(target))
		}
	}
	for _, edge := range edges {
		for r := s.wires[edge].firstInlet; r < s.wires[edge].endInlet; r++ {
			switch in := &s.inlets[r]; {
			case in.pull:
			case s.pushers[in.target].certain || !s.inletLive[r]:
				s.portion[r] = 0
			default:
				s.portion[r] = 1 / float64(s.pushers[in.target].count)
			}
		}
	}
}

func (s *scope) countPusher(edge int32) {
	targets, pulls := 0, false
	var last *pushers
	for r := s.wires[edge].firstInlet; r < s.wires[edge].endInlet; r++ {
		switch in := &s.inlets[r]; {
		case !s.inletLive[r]:
		case in.pull:
			pulls = true
		case s.pushers[in.target].lastEdge != edge:
			last = &s.pushers[in.target]
			last.count, last.lastEdge = last.count+1, edge
			targets++
		}
	}
	if targets == 1 && !pulls {
		last.certain = true
	}
}

func (sp *space) takes(option int32, p push) bool {
	c := &sp.choices[option]
	return c.target == p.target && slices.ContainsFunc(c.inlets, func(r int32) bool {
		return !sp.inlets[r].pull && sp.Edges[sp.inlets[r].edge].Producer == p.producer
	})
}

// proposeForPushes proposes to decide each push that the blend uses and pays only part of.
// The scope must be the parent's.
func (b *brancher) proposeForPushes(producer int32) {
	for target := range int32(len(b.Targets)) {
		used, unpaid := 0.0, 0.0
		for _, part := range b.parent.blend {
			if paid := b.paidFor(part.draft, push{producer, target}); paid > 0 {
				used, unpaid = used+part.weight, unpaid+part.weight*(1-paid)
			}
		}
		if unpaid > traceWeight {
			s := split{question: question{withoutPush, producer, target}, moved: [2]float64{used, unpaid}}
			s.score = b.histories.predict(&s)
			b.proposals = append(b.proposals, s)
		}
	}
}

// paidFor returns how much of a push that leaves its target a draft's readers pay for.
func (s *scope) paidFor(d *draft, p push) (paid float64) {
	if c := &s.choices[d.plan[p.producer]]; c.target == p.target || c.last != p.producer {
		return 0
	}
	for _, edge := range s.Operators[p.producer].Out {
		if r := d.served[edge]; !s.inlets[r].pull && s.inlets[r].target == p.target {
			paid += s.portion[r]
		}
	}
	return paid
}
