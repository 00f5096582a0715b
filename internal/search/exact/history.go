package exact

// A history sums, for each side of some splits, the bound gained and the weight moved.
type history struct{ gained, moved [2]float64 }

// histories has an entry for each kind of split, and then one for each kind and subject.
type histories []history

func newHistories(sp *space) histories {
	return make(histories, int(splitKinds)*(1+max(len(sp.Operators), len(sp.ceilings))))
}

func (h histories) of(q question) *history { return &h[(1+q.subject)*int32(splitKinds)+int32(q.kind)] }

// A lesson is the outcome of one split.
type lesson struct {
	question
	history
}

func (h histories) learn(l lesson) {
	for _, sum := range [...]*history{h.of(l.question), &h[l.kind]} {
		for side := range l.gained {
			sum.gained[side] += l.gained[side]
			sum.moved[side] += l.moved[side]
		}
	}
}

// predict multiplies the gains expected on the two sides.
func (h histories) predict(s *split) float64 {
	own, kind, score := h.of(s.question), &h[s.kind], 1.0
	for side, moved := range s.moved {
		typical := (kind.gained[side] + 1e-3) / (kind.moved[side] + 0.1)
		rate := (own.gained[side] + 0.05*typical) / (own.moved[side] + 0.05)
		score *= max(rate*moved, 1e-6)
	}
	return score
}
