package workflow

import (
	"slices"
	"strings"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/operator/endpoint"
)

// A Member is one of the workflows that were merged. It is known by its sinks, which rewrites leave their names.
type Member struct {
	Name  string
	Sinks []string
	Goal  *Goal // its own; nil if it has none, or if one goal is for them all
}

// MergeOptions say how to merge.
type MergeOptions struct {
	// OneGoal takes the first workflow's goal for the whole, and ignores the others'.
	OneGoal bool
	// PlanOnly lets several sinks write to standard output.
	PlanOnly bool
}

// memberMark stands between a workflow's name and that of an operator which an earlier workflow has too.
const memberMark = "/"

// Merge returns one workflow that computes what all the given ones do, on all their sites. Sources that
// read the same rows share an input, so that a rewrite can compute equal subgraphs once. It reports
// whatever the workflows disagree on. Closing the result closes them all.
func Merge(workflows []*Workflow, options MergeOptions) (*Workflow, []Member, error) {
	m := &merger{whole: &Workflow{Dictionary: &Dictionary{}}, names: Names{}, sources: map[string]*endpoint.Source{}, used: map[string]bool{}}
	titles := Names{}
	for _, w := range workflows {
		if w.Priced() {
			return nil, nil, diag.Errorf(diag.Pos{File: w.Sinks[0].Pos.File}, "this workflow is known only by its costs, so it has no capacity or rows to share with others; plan it alone")
		}
		for _, n := range w.Nodes() {
			m.names[n.Name] = true
		}
	}
	var all []string
	for _, w := range workflows {
		member := Member{Name: titles.Take(w.Name), Goal: w.Goal}
		m.add(w, &member)
		m.whole.Delivery = m.whole.Delivery.stricter(w.Delivery)
		m.members, all = append(m.members, member), append(all, member.Name)
	}
	m.whole.Name = strings.Join(all, " + ")
	m.mergeNetworks(workflows)
	if options.OneGoal {
		m.whole.Goal = workflows[0].Goal
		for i := range m.members {
			m.members[i].Goal = nil
		}
	} else {
		m.mergeGoals()
	}
	m.errs.Add(m.whole.Delivery.check(m.all))
	nodes := m.whole.Nodes()
	if len(nodes) > MaxOperators {
		m.errs.Addf(diag.Pos{}, "together the workflows have more than the limit of %d operators", MaxOperators)
	}
	m.errs.Add(checkEnds(slices.DeleteFunc(nodes, func(n *Node) bool {
		sink, ok := n.Spec.(*endpoint.Sink)
		return ok && options.PlanOnly && sink.To.IsStandard()
	})))
	if m.errs.Len() > 0 {
		return nil, nil, m.errs.Err()
	}
	return m.whole, m.members, nil
}

type merger struct {
	whole   *Workflow
	members []Member
	names   Names
	used    map[string]bool             // the names that earlier members have
	sources map[string]*endpoint.Source // the first to read each input
	all     []*endpoint.Source
	errs    diag.List
}

// add copies a workflow's operators and dictionary into the whole.
func (m *merger) add(w *Workflow, member *Member) {
	renamed := map[string]string{}
	copied, err := w.Transform(func(n *Node, inputs []Port) (*Node, error) {
		c := *n
		if c.Inputs = inputs; m.used[n.Name] {
			c.Name = m.names.Take(member.Name + memberMark + n.Name)
		}
		m.used[c.Name], renamed[n.Name] = true, c.Name
		if source, ok := n.Spec.(*endpoint.Source); ok {
			m.all = append(m.all, source)
			return c.With(m.share(*source))
		}
		return &c, nil
	})
	if m.errs.Add(err) {
		return
	}
	for _, sink := range copied.Sinks {
		member.Sinks = append(member.Sinks, sink.Name)
	}
	m.whole.Sinks, m.whole.inputs = append(m.whole.Sinks, copied.Sinks...), append(m.whole.inputs, w.inputs...)
	m.whole.Warnings = append(m.whole.Warnings, w.Warnings...)
	m.whole.Outline = m.whole.Outline.Beside(w.Outline)
	m.mergeDictionary(w.Dictionary, renamed)
}

// share has a source read through the first that reads the same rows, however their files spell the path.
func (m *merger) share(source endpoint.Source) *endpoint.Source {
	plain := source
	plain.From = document.Location{Text: source.From.Canonical()}
	key := plain.Identity() + " at " + source.Input.Site
	if first := m.sources[key]; first != nil {
		source.From, source.Input = first.From, first.Input
	} else {
		m.sources[key] = &source
	}
	return &source
}

// OwnName returns the name that an operator has in its own workflow, whether or not that was merged with others.
func (n *Node) OwnName() string { return n.Name[strings.LastIndex(n.Name, memberMark)+1:] }

// Serving returns, for each node, the members whose results need it.
func (w *Workflow) Serving(members []Member) map[*Node][]int {
	serving := map[*Node][]int{}
	for i, member := range members {
		part := Workflow{Sinks: slices.DeleteFunc(slices.Clone(w.Sinks), func(n *Node) bool { return !slices.Contains(member.Sinks, n.Name) })}
		for _, n := range part.Nodes() {
			serving[n] = append(serving[n], i)
		}
	}
	return serving
}
