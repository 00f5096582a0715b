package anneal

import (
	"math"
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// cover chooses items for the set by dynamic programming, at rough prices. The wild operator, unless it
// is -1, gets a random one of its items. It reports whether there is a way.
func (m *mover) cover(wild int32) bool {
	haste := [...]float64{0, 0, 0.3, 1}[m.below(4)]
	for _, v := range m.set {
		items := m.on(v, m.targets[v])
		if v == wild && len(items) > 0 {
			items = items[m.below(len(items)):][:1]
		}
		perMs, perCore := haste*m.fines[v], 0.0
		if m.finish[v]+m.tail[v] > 0 {
			perMs = m.fines[v]
		}
		cores := &m.accounts[m.targets[v]]
		if perCore = cores.rent; cores.load > 0.9*cores.limit {
			perCore += 0.5 * cores.fine
		}
		busy := &m.accounts[m.utilizations+v]
		m.best[v], m.scores[v] = nil, math.Inf(1)
		for i := range items {
			it := &items[i]
			score := it.cost + perMs*it.latency + perCore*it.cpu + busy.fine*max(0, it.utilization-busy.limit)
			if score >= m.scores[v] || v != wild && !m.alike(it, v) {
				continue
			}
			if score += m.beneath(it); score < m.scores[v] {
				m.best[v], m.scores[v] = it, score
			}
		}
	}
	return m.place()
}

// beneath returns the score of the set's operators that hang under an item, or +Inf if it does not fit the set.
func (m *mover) beneath(it *item) (score float64) {
	cover := &m.Covers[it.cover]
	for _, u := range cover.Operators {
		if !m.inSet[u] || m.targets[u] != it.target {
			return math.Inf(1)
		}
	}
	for _, edge := range cover.Inputs {
		if producer := m.Edges[edge].Producer; m.inSet[producer] && m.Operators[producer].Out[0] == edge {
			score += m.scores[producer]
		}
	}
	return score
}

// alike reports whether an item treats data as the one that covered its last operator did.
func (m *mover) alike(it *item, v int32) bool {
	old := m.old[v]
	if it.plain && old.plain {
		return true
	}
	a, b := &m.Options[it.option], &m.Options[old.option]
	if it.cover != old.cover {
		return a.Error == 0 && b.Error == 0 && (b.Last != v || a.Emits == b.Emits) && m.takesAsNow(a)
	}
	return a.Error == b.Error && a.Emits == b.Emits && slices.Equal(a.Intakes, b.Intakes)
}

// takesAsNow reports whether an option accepts the forms that its inputs have.
func (m *mover) takesAsNow(o *model.Option) bool {
	for i, edge := range m.Covers[o.Cover].Inputs {
		producer := m.Edges[edge].Producer
		if from := &m.Options[m.items[producer].option]; from.Last == producer && from.Emits != o.Intakes[i].Form {
			return false
		}
	}
	return true
}

// place turns best from the item that would end at each operator into the one that covers it.
// It reports whether that covers the set, and in a new way.
func (m *mover) place() (changed bool) {
	for _, v := range slices.Backward(m.set) {
		it := m.best[v]
		if it == nil {
			return false
		}
		changed = changed || it != m.old[v]
		for _, u := range m.Covers[it.cover].Operators {
			m.best[u] = it
		}
	}
	return changed
}
