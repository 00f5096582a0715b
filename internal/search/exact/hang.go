package exact

import (
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// hang returns m with each operator's edges reordered, so that its first reader is the one with the longest way
// to go. The forest then keeps long paths whole, and prices need tie together only the shorter ones.
func hang(m *model.Model) *model.Model {
	hung := *m
	hung.Operators = slices.Clone(m.Operators)
	ahead := make([]int32, len(m.Operators))
	for v, op := range slices.Backward(hung.Operators) {
		longest := 0
		for i, edge := range op.Out {
			if way := 1 + ahead[m.Edges[edge].Reader]; way > ahead[v] {
				ahead[v], longest = way, i
			}
		}
		if longest > 0 {
			out := slices.Clone(op.Out)
			out[0], out[longest] = out[longest], out[0]
			hung.Operators[v].Out = out
		}
	}
	return &hung
}
