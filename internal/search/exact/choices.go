package exact

import "slices"

const (
	// addedTargets is how many targets a neighborhood may add to those that it touches already.
	addedTargets = 8
	// Of all those, an operator may go to its best ownTargets, and to wherever the operators within nearbyEdges are.
	ownTargets  = 12
	nearbyEdges = 3
)

// listOptions lists the free operators' options on the targets that they touch, and on some of their favorites.
func (h *neighborhood) listOptions() []int32 {
	clear(h.isOpen)
	for _, v := range h.freed {
		h.isOpen[h.TargetOf(v)] = true
		for _, edge := range h.Operators[v].In {
			h.isOpen[h.TargetOf(h.Edges[edge].Producer)] = true
		}
		for _, edge := range h.Operators[v].Out {
			h.isOpen[h.TargetOf(h.Edges[edge].Reader)] = true
		}
	}
	for added, tries := 0, 0; added < addedTargets && tries < 10*addedTargets; tries++ {
		if t := h.favorite(h.freed[h.random.IntN(len(h.freed))], len(h.Targets)); !h.isOpen[t] {
			h.isOpen[t], added = true, added+1
		}
	}
	h.options = h.options[:0]
	for _, v := range h.freed {
		h.listOptionsAt(v)
	}
	return h.options
}

// listOptionsAt lists an operator's options on the targets around it, and on the best few of the other open ones.
func (h *neighborhood) listOptionsAt(v int32) {
	own := h.Plan[v]
	if h.Options[own].Last == v {
		h.options = append(h.options, own)
	}
	targets := h.nearby(make([]int32, 0, 32), v, nearbyEdges)
	for i, added := 0, 0; i < len(h.hints.favorites[v]) && added < ownTargets; i++ {
		if t := h.hints.favorites[v][i]; h.isOpen[t] && !slices.Contains(targets, t) {
			targets, added = append(targets, t), added+1
		}
	}
	for _, t := range targets {
		for _, i := range h.hints.optionsOn(v, t) {
			if i != own && all(h.Covers[h.Options[i].Cover].Operators, func(u int32) bool { return h.isFreed[u] }) {
				h.options = append(h.options, i)
			}
		}
	}
}

// nearby appends the targets of the operators within some edges of one. It passes only through free ones, and follows few edges of each.
func (h *neighborhood) nearby(targets []int32, v int32, edges int) []int32 {
	if t := h.TargetOf(v); !slices.Contains(targets, t) {
		targets = append(targets, t)
	}
	if op := &h.Operators[v]; edges > 0 && h.isFreed[v] {
		for _, edge := range op.In[:min(len(op.In), 8)] {
			targets = h.nearby(targets, h.Edges[edge].Producer, edges-1)
		}
		for _, edge := range op.Out[:min(len(op.Out), 8)] {
			targets = h.nearby(targets, h.Edges[edge].Reader, edges-1)
		}
	}
	return targets
}
