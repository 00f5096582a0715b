// Package mine finds models in event logs. Each miner works on a log's distinct sequences, and gives the same
// model in whatever order the cases come.
package mine

import (
	"context"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/process/tree"
)

// MaxActivities is the most that a miner of nets takes.
const MaxActivities = 1000

// Admit refuses a log with more than [MaxActivities].
func Admit(l *process.Log) error {
	if len(l.Activities) > MaxActivities {
		return diag.Errorf(diag.Pos{}, "the log has %d activities, and a net is limited to %d; check that the activity is a name rather than an id, or use the miner dfg",
			len(l.Activities), MaxActivities)
	}
	return nil
}

// Inductive cuts a log into blocks, and those in turn. With no noise the tree accepts every case. Otherwise this
// is the miner for infrequent behaviour, IMf, which looks for cuts without what is rarer than that share.
func Inductive(ctx context.Context, l *process.Log, noise float64) (*tree.Node, error) {
	if err := Admit(l); err != nil {
		return nil, err
	}
	root := inducer{ctx, noise}.mine(wholeLog(l))
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return root, nil
}

type inducer struct {
	ctx   context.Context
	noise float64
}

func (m inducer) mine(l *sublog) *tree.Node {
	if len(l.variants) == 0 || m.ctx.Err() != nil {
		return tree.Nothing()
	}
	if l.empty > 0 {
		rest := m.mine(&sublog{names: l.names, variants: l.variants})
		if rare(l.empty, l.cases(), m.noise) {
			return rest
		}
		return tree.New(tree.Choice, tree.Nothing(), rest)
	}
	if len(l.names) == 1 {
		return m.single(l)
	}
	// The paper tries the whole graph first. But a few stray events give that cuts of their own, which hide the true one.
	var filtered cut
	if m.noise > 0 {
		if filtered, _ = l.graph(m.noise).findCut(); filtered.parts != nil && rare(l.against(filtered), l.cases(), m.noise) {
			return m.divide(l, filtered)
		}
	}
	g := l.graph(0)
	if c, found := g.findCut(); found {
		return m.divide(l, c)
	} else if filtered.parts != nil {
		return m.divide(l, filtered)
	}
	return m.fallThrough(l, g)
}

func (m inducer) single(l *sublog) *tree.Node {
	repeating := 0
	for _, v := range l.variants {
		if len(v.Steps) > 1 {
			repeating += v.Count
		}
	}
	if rare(repeating, l.cases(), m.noise) {
		return tree.Leaf(l.names[0])
	}
	return tree.New(tree.Loop, tree.Leaf(l.names[0]), tree.Nothing())
}

func (m inducer) divide(l *sublog, c cut) *tree.Node {
	var children []*tree.Node
	for _, part := range l.split(c) {
		if part.cases() > 0 { // noise may leave a branch of a choice none
			children = append(children, m.mine(part))
		}
	}
	return tree.New(c.operator, children...)
}

// fallThrough deals with a log that has no cut. Each way allows more than the one before, and the last allows anything.
func (m inducer) fallThrough(l *sublog, g *graph) *tree.Node {
	a := l.oncePerCase()
	if a < 0 {
		a = m.inTheWay(l, g)
	}
	if a >= 0 {
		alone := newSet(len(l.names))
		alone.add(a)
		return m.divide(l, cut{tree.Parallel, []set{alone, g.all.clone().drop(alone)}})
	}
	for _, ends := range []set{g.ends, g.all} {
		if rounds := l.rounds(ends, g.starts); rounds.cases() > l.cases() {
			return tree.New(tree.Loop, m.mine(rounds), tree.Nothing())
		}
	}
	var leaves []*tree.Node
	for _, name := range l.names {
		leaves = append(leaves, tree.Leaf(name))
	}
	return tree.New(tree.Loop, tree.New(tree.Choice, leaves...), tree.Nothing())
}

// oncePerCase returns an activity that every case has exactly once, or -1.
func (l *sublog) oncePerCase() int {
	// An activity's streak is how many variants had it once, until one has it twice or is missed.
	streak := make([]int, len(l.names))
	for i, v := range l.variants {
		for _, step := range v.Steps {
			if streak[step] == i {
				streak[step]++
			} else {
				streak[step] = -1
			}
		}
	}
	for a, n := range streak {
		if n == len(l.variants) {
			return a
		}
	}
	return -1
}

// inTheWay returns an activity without which the log would have a cut, or -1.
func (m inducer) inTheWay(l *sublog, g *graph) int {
	edge := int32(len(l.names))
	bridges := make([][][2]int32, edge)
	for _, v := range l.variants {
		before := edge
		for i, step := range v.Steps {
			after := edge
			if i+1 < len(v.Steps) {
				after = v.Steps[i+1]
			}
			if after != step {
				bridges[step], before = append(bridges[step], [2]int32{before, after}), step
			}
		}
	}
	rest := newGraph(len(l.names))
	for a := 0; a < len(l.names) && m.ctx.Err() == nil; a++ {
		rest.copyWithout(g, a, bridges[a])
		if _, found := rest.findCut(); found {
			return a
		}
	}
	return -1
}

// rounds breaks each case wherever one of starts comes right after one of ends.
func (l *sublog) rounds(ends, starts set) *sublog {
	g := newGatherer(l.names)
	for _, v := range l.variants {
		from := 0
		for i := 1; i < len(v.Steps); i++ {
			if ends.has(int(v.Steps[i-1])) && starts.has(int(v.Steps[i])) {
				g.add(v.Steps[from:i], v.Count)
				from = i
			}
		}
		g.add(v.Steps[from:], v.Count)
	}
	return g.done()
}
