package petri

import (
	"strconv"

	"github.com/weir/weir/internal/process/tree"
)

// The two places of every net that [NewWorkflow] begins.
const (
	Source int32 = iota
	Sink
)

// NewWorkflow begins a net in which a case starts as a token in [Source], and ends as one in [Sink].
func NewWorkflow() *Net {
	return &Net{Places: []string{"source", "sink"}, Initial: Marking{1, 0}, Final: Marking{0, 1}}
}

// AddPlace adds an empty place.
func (n *Net) AddPlace() int32 {
	n.Places = append(n.Places, "p"+strconv.Itoa(len(n.Places)-1))
	n.Initial, n.Final = append(n.Initial, 0), append(n.Final, 0)
	return int32(len(n.Places) - 1)
}

// AddStep adds a transition that takes a token from each of some places, and gives one to each of some others.
func (n *Net) AddStep(label string, in, out []int32) {
	n.Transitions = append(n.Transitions, Transition{ID: "t" + strconv.Itoa(len(n.Transitions)+1), Label: label, In: arcs(in), Out: arcs(out)})
}

// AddSilent is [Net.AddStep] for a transition with no activity.
func (n *Net) AddSilent(in, out []int32) {
	n.AddStep("", in, out)
	n.Transitions[len(n.Transitions)-1].Silent = true
}

func arcs(places []int32) (list []Arc) {
	for _, p := range places {
		list = append(list, Arc{Place: p, Weight: 1})
	}
	return list
}

// FromTree returns a sound workflow net that accepts what the tree does, with few silent transitions.
func FromTree(root *tree.Node) *Net {
	n := NewWorkflow()
	n.addBlock(root, Source, Sink)
	n.Reduce()
	return n
}

// addBlock never puts a token in from, nor takes one from to, so blocks may share both.
func (n *Net) addBlock(node *tree.Node, from, to int32) {
	switch node.Operator {
	case tree.Skip:
		n.AddSilent([]int32{from}, []int32{to})
	case tree.Step:
		n.AddStep(node.Label, []int32{from}, []int32{to})
	case tree.Sequence:
		last := len(node.Children) - 1
		for _, c := range node.Children[:last] {
			next := n.AddPlace()
			n.addBlock(c, from, next)
			from = next
		}
		n.addBlock(node.Children[last], from, to)
	case tree.Choice:
		for _, c := range node.Children {
			n.addBlock(c, from, to)
		}
	case tree.Parallel:
		starts, ends := n.addPlaces(len(node.Children)), n.addPlaces(len(node.Children))
		n.AddSilent([]int32{from}, starts)
		for i, c := range node.Children {
			n.addBlock(c, starts[i], ends[i])
		}
		n.AddSilent(ends, []int32{to})
	case tree.Loop:
		before, after := n.AddPlace(), n.AddPlace()
		n.AddSilent([]int32{from}, []int32{before})
		n.addBlock(node.Children[0], before, after)
		for _, redo := range node.Children[1:] {
			n.addBlock(redo, after, before)
		}
		n.AddSilent([]int32{after}, []int32{to})
	case tree.Any:
		n.addAny(node.Children, from, to)
	}
}

// addAny decides for each branch in turn whether it runs. Only once one does can the last be passed over.
func (n *Net) addAny(branches []*tree.Node, from, to int32) {
	none, some := from, n.AddPlace()
	starts, ends := n.addPlaces(len(branches)), n.addPlaces(len(branches))
	for i, branch := range branches {
		n.addBlock(branch, starts[i], ends[i])
		if i > 0 {
			before := some
			some = n.AddPlace()
			n.AddSilent([]int32{before}, []int32{some, starts[i]})
			n.AddSilent([]int32{before}, []int32{some, ends[i]})
		}
		n.AddSilent([]int32{none}, []int32{some, starts[i]})
		if i < len(branches)-1 {
			before := none
			none = n.AddPlace()
			n.AddSilent([]int32{before}, []int32{none, ends[i]})
		}
	}
	n.AddSilent(append(ends, some), []int32{to})
}

func (n *Net) addPlaces(count int) (places []int32) {
	for range count {
		places = append(places, n.AddPlace())
	}
	return places
}
