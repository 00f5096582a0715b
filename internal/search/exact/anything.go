package exact

import "slices"

// proposeAnything is for a blend that gives no hint, as when prices have not converged.
// It splits the likeliest operator that still has a choice. If none has, the node is a
// single plan, which it offers.
func (b *brancher) proposeAnything(d *draft) {
	for _, v := range b.suspects(d) {
		if s, ok := b.anySplit(v, d.plan[v]); ok {
			b.proposals = append(b.proposals, s)
			return
		}
	}
	plan := b.newDraft().plan
	for _, i := range b.parent.options {
		b.Choose(plan, i)
	}
	if !slices.Contains(plan, none) {
		b.offer(plan)
	}
}

// suspects lists every operator, beginning with the readers of a draft's mismatches.
func (b *brancher) suspects(d *draft) []int32 {
	var operators []int32
	for _, m := range d.mismatches {
		operators = append(operators, b.Edges[b.inlets[m.read].edge].Reader)
	}
	for v := range b.Operators {
		operators = append(operators, int32(v))
	}
	return operators
}

// anySplit separates an operator's options, by how they differ from a favorite if it is one of them.
func (b *brancher) anySplit(v, favorite int32) (split, bool) {
	var options []int32
	for _, i := range b.parent.options {
		if b.covers(i, v) {
			options = append(options, i)
		}
	}
	if len(options) < 2 {
		return split{}, false
	}
	if !b.optionLive[favorite] {
		favorite = options[0]
	}
	for _, q := range []question{{onTarget, v, b.choices[favorite].target}, {sameVariant, v, favorite}} {
		s := split{question: q, moved: [2]float64{1, 1}}
		if slices.ContainsFunc(options, func(i int32) bool { return b.side(&s, i) == 1 }) {
			return s, true
		}
	}
	return split{question: question{isOption, v, favorite}, moved: [2]float64{1, 1}}, true
}
