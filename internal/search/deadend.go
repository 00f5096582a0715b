package search

import (
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// A DeadEnd rules out every plan, whatever the limits.
type DeadEnd struct {
	Kind DeadEndKind `json:"kind"`
	// Operators has the two that cannot be joined, and Sites a site of each where routes are to blame.
	Operators []string `json:"operators,omitempty"`
	Sites     []string `json:"sites,omitempty"`
}

// A DeadEndKind says what is missing.
type DeadEndKind string

// The kinds of dead end.
const (
	NoRoute DeadEndKind = "no_route" // between any site of one operator and any of the other
	NoForm  DeadEndKind = "no_form"  // that the first operator emits and the second accepts
	NoCover DeadEndKind = "no_cover" // no set of options fits together, though no two operators are to blame
)

// deadEnd looks for two operators that no plan can join. It does not search.
func (c *Compiled) deadEnd() *DeadEnd {
	if end := c.missingRoute(); end != nil {
		return end
	}
	return c.missingForm()
}

// missingRoute rests on this: operators that rows join, however indirectly, must share an island of the network.
func (c *Compiled) missingRoute() *DeadEnd {
	p, m := c.problem, c.model
	island := make([]int, len(m.Targets)) // by target: the first target that it reaches
	for t := range island {
		island[t] = slices.IndexFunc(m.Fabric.From(int32(t)), func(r model.Route) bool { return r.End >= 0 })
	}
	open := make([][]int32, len(m.Operators)) // by operator: one target on each island where it can run
	on := func(targets []int32, t int32) bool {
		return slices.ContainsFunc(targets, func(u int32) bool { return island[u] == island[t] })
	}
	for i := range m.Options {
		for _, v := range m.Covers[m.Options[i].Cover].Operators {
			if t := m.Options[i].Target; !on(open[v], t) {
				open[v] = append(open[v], t)
			}
		}
	}
	for _, group := range c.joined() {
		slices.SortStableFunc(group, func(a, b int32) int { return len(open[a]) - len(open[b]) })
		first := group[0] // the one with least choice
		for _, v := range group {
			if !slices.ContainsFunc(open[v], func(t int32) bool { return on(open[first], t) }) {
				a, b := min(first, v), max(first, v)
				return &DeadEnd{
					Kind: NoRoute, Operators: []string{p.Operators[a].Name, p.Operators[b].Name},
					Sites: []string{p.Targets[open[a][0]].Site, p.Targets[open[b][0]].Site},
				}
			}
		}
	}
	return nil
}

// joined groups the operators that edges join.
func (c *Compiled) joined() (groups [][]int32) {
	m := c.model
	seen := make([]bool, len(m.Operators))
	for start := range m.Operators {
		if seen[start] {
			continue
		}
		seen[start] = true
		group := []int32{int32(start)}
		for i := 0; i < len(group); i++ {
			for _, edge := range slices.Concat(m.Operators[group[i]].In, m.Operators[group[i]].Out) {
				for _, v := range []int32{m.Edges[edge].Producer, m.Edges[edge].Reader} {
					if !seen[v] {
						seen[v], group = true, append(group, v)
					}
				}
			}
		}
		groups = append(groups, group)
	}
	return groups
}

// missingForm looks for an edge that no option holds within itself, and whose ends agree on no form.
func (c *Compiled) missingForm() *DeadEnd {
	m := c.model
	emitted, served := map[[2]int32]bool{}, make([]bool, len(m.Edges))
	for i := range m.Options {
		emitted[[2]int32{m.Options[i].Last, m.Options[i].Emits}] = true
	}
	for _, cover := range m.Covers {
		for _, v := range cover.Operators {
			for _, edge := range m.Operators[v].Out {
				served[edge] = served[edge] || v != cover.Last
			}
		}
	}
	for i := range m.Options {
		for j, edge := range m.Covers[m.Options[i].Cover].Inputs {
			served[edge] = served[edge] || emitted[[2]int32{m.Edges[edge].Producer, m.Options[i].Intakes[j].Form}]
		}
	}
	if i := slices.Index(served, false); i >= 0 {
		ops, edge := c.problem.Operators, m.Edges[i]
		return &DeadEnd{Kind: NoForm, Operators: []string{ops[edge.Producer].Name, ops[edge.Reader].Name}}
	}
	return nil
}
