package exact

import "cmp"

// A history sums, for each side of some splits, the bound gained and the weight moved.
type history struct{ gained, moved [2]float64 }

// histories has an entry for each kind of split, whose weights are multiplied by their stakes, and then one for each kind and subject.
type histories []history

func newHistories(sp *space) histories {
	return make(histories, int(splitKinds)*(1+max(len(sp.Operators), len(sp.ceilings))))
}

func (h histories) of(q question) *history { return &h[(1+q.subject)*int32(splitKinds)+int32(q.kind)] }

// A lesson is the outcome of one split.
type lesson struct {
	question
	history
	stake float64
}

func (h histories) learn(l lesson) {
	own, kind := h.of(l.question), &h[l.kind]
	for side, gained := range l.gained {
		own.gained[side], own.moved[side] = own.gained[side]+gained, own.moved[side]+l.moved[side]
		kind.gained[side], kind.moved[side] = kind.gained[side]+gained, kind.moved[side]+l.moved[side]*cmp.Or(l.stake, 1)
	}
}

// predict multiplies the gains expected on the two sides.
func (h histories) predict(s *split) float64 {
	own, kind, score := h.of(s.question), &h[s.kind], 1.0
	for side, moved := range s.moved {
		typical := cmp.Or(s.stake, 1) * (kind.gained[side] + 1e-3) / (kind.moved[side] + 0.1)
		rate := (own.gained[side] + 0.05*typical) / (own.moved[side] + 0.05)
		score *= max(rate*moved, 1e-6)
	}
	return score
}
