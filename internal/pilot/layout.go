package pilot

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weir/weir/internal/connector/kafka"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/dialect"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/platform"
	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/workflow"
)

// relay begins the type of the target for a source or sink that this process runs in its platform's place.
const relay = "relay "

// sparePartitions is the most that a link has for tasks that a later plan may add.
const sparePartitions = 16

func relayed(t network.Target) bool { return strings.HasPrefix(t.Type, relay) }

// Deploys reports whether any of a plan is at an endpoint.
func Deploys(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Nests, func(n *plan.Nest) bool { return remote(n.Target) })
}

func remote(t network.Target) bool { return t.Endpoint.Text != "" }

// A Layout is a plan cut into jobs, and the topics between them.
type Layout struct {
	// Parts lists each after those that it reads. The target of one that this process runs is empty.
	Parts []*platform.Part
	Links []*platform.Link
	// Notes tell of the sources and sinks that this process runs for a platform.
	Notes []string

	// streams has the link for each of the plan's streams that has one, by [platform.StreamName].
	streams map[string]*platform.Link
}

// Lay cuts a plan up for the deployment of the given name. apart says which targets have jobs of their own.
func Lay(p *plan.Plan, name string, apart func(network.Target) bool) (*Layout, error) {
	return newCutter(p.Workflow, apart, false).lay(p, name)
}

// A cutter cuts up the plans of one workflow.
type cutter struct {
	apart func(network.Target) bool
	// fine gives a job of its own to every nest, and to every source or sink that is relayed or
	// cannot stop. So a change of plan touches as little as it can, at the price of more links.
	fine bool

	judges map[string]*platform.Judge // by type of platform
	alone  map[string]bool            // the sources and sinks that cannot stop
}

func newCutter(w *workflow.Workflow, apart func(network.Target) bool, fine bool) *cutter {
	k := &cutter{apart: apart, fine: fine, judges: map[string]*platform.Judge{}, alone: map[string]bool{}}
	for _, t := range w.Network.Targets() {
		if k.judges[t.Type] == nil {
			k.judges[t.Type] = platform.Of(t.Type).Judge(w)
		}
	}
	for _, n := range w.Nodes() {
		k.alone[n.Name] = fine && platform.Unstoppable(n) != ""
	}
	return k
}

func (k *cutter) lay(p *plan.Plan, name string) (*Layout, error) {
	l := &Layout{streams: map[string]*platform.Link{}}
	var chains []*plan.Chain
	for _, c := range p.Chains {
		for _, piece := range k.pieces(c) {
			if chains = append(chains, piece); relayed(piece.Target) && k.apart(c.Target) {
				l.noteRelay(piece, c.Target)
			}
		}
	}
	cut := plan.New(p.Workflow, chains, plan.NoRoute)
	partOf := k.group(l, p, cut, name)
	owners, planned := cut.Owners(), p.Owners()
	type delivery struct {
		from workflow.Port
		to   string
	}
	links, fences := map[delivery]*platform.Link{}, workflow.Fences{}
	for _, r := range cut.Requests() {
		if part := partOf[r.To.Chain]; part != partOf[owners[r.From.Node].Chain] {
			part.Asked = append(part.Asked, r)
		}
	}
	var errs diag.List
	for _, part := range l.Parts {
		for _, c := range part.Chains {
			for _, in := range part.Inputs(c.Head().Node) {
				sender := owners[in.Node]
				if partOf[sender.Chain] == part {
					continue
				}
				link := links[delivery{in, c.Target.Name()}]
				if link == nil {
					address, err := broker(p.Workflow.Network, in, sender.Chain.Target, c.Target, fences.After(in.Node, sender.Implementation.Emits))
					errs.Add(err)
					address.Topic = fmt.Sprintf("weir-%s-%d-%s", name, len(l.Links)+1, Slug(in.Name()))
					link = newLink(p.Workflow, address, in, sender, partOf[sender.Chain].Target, part.Target)
					links[delivery{in, c.Target.Name()}], l.Links = link, append(l.Links, link)
					partOf[sender.Chain].Out = append(partOf[sender.Chain].Out, link)
					l.streams[platform.StreamName(&plan.Stream{From: in, Receiver: planned[c.Head().Node].Chain.Target})] = link
				}
				if !slices.ContainsFunc(part.In, func(other *platform.Link) bool { return other.From == in }) {
					part.In = append(part.In, link)
				}
				if widens(link, partOf[sender.Chain].Target, part.Target) {
					if link.Partitions = max(link.Partitions, c.Parallelism); k.fine {
						link.Partitions = max(link.Partitions, min(int(c.Target.Cores), sparePartitions))
					}
				}
			}
		}
	}
	return l, errs.Err()
}

// pieces returns a chain, with a chain of its own for each source or sink that is relayed.
func (k *cutter) pieces(c *plan.Chain) (chains []*plan.Chain) {
	var last *plan.Chain
	for _, op := range c.Operators {
		target := c.Target
		if platform.IsEnd(op.Node) && k.relays(op, target) {
			if target = (network.Target{Site: target.Site, Platform: network.Platform{Type: relay}}); k.fine {
				target.Type += op.Name
			}
		}
		if last == nil || last.Target.Type != target.Type {
			last = &plan.Chain{Target: target, Parallelism: c.Parallelism}
			chains = append(chains, last)
		}
		last.Operators = append(last.Operators, op)
	}
	return chains
}

func (k *cutter) relays(end *plan.Operator, t network.Target) bool {
	if k.apart(t) {
		return !reaches(k.judges[t.Type], end)
	}
	return k.alone[end.Name]
}

func (l *Layout) noteRelay(piece *plan.Chain, t network.Target) {
	for _, op := range piece.Operators {
		if !location(op).IsStandard() {
			l.Notes = append(l.Notes, fmt.Sprintf("this process %s %s for %s, and the rows pass through Kafka", map[bool]string{true: "reads", false: "writes"}[len(op.Inputs) == 0], location(op), t.Name()))
		}
	}
}

// host returns the target of the part that runs a piece, which is empty for this process.
func (k *cutter) host(piece network.Target) network.Target {
	if relayed(piece) || !k.apart(piece) {
		return network.Target{}
	}
	return piece
}

// reaches reports whether a platform runs a source or sink itself. A file is an agent's own only if it is pinned to that site.
func reaches(judge *platform.Judge, op *plan.Operator) bool {
	if sink, ok := op.Spec.(*endpoint.Sink); ok && sink.Output != nil {
		return false
	}
	if judge.Dialect != nil {
		return judge.Lacks(op.Node, op.Implementation) == nil
	}
	return !location(op).IsLocal() || op.Pin.Site != "" && !location(op).IsStandard()
}

// group makes the parts. Nests that this process runs share a job, unless a job elsewhere lies between them.
func (k *cutter) group(l *Layout, whole, cut *plan.Plan, name string) map[*plan.Chain]*platform.Part {
	apart := func(t network.Target) bool { return k.fine || k.host(t).Type != "" }
	depths, ranks := map[*plan.Nest]int{}, map[*platform.Part]int{}
	local, partOf := map[int]*platform.Part{}, map[*plan.Chain]*platform.Part{}
	for _, nest := range cut.Nests {
		for _, feeder := range nest.Feeders() {
			depths[nest] = max(depths[nest], depths[feeder]+map[bool]int{true: 1}[apart(feeder.Target)])
		}
		part := local[depths[nest]]
		if apart(nest.Target) {
			part = &platform.Part{Target: k.host(nest.Target)}
			ranks[part] = 2*depths[nest] + 1
		} else if part == nil {
			part = &platform.Part{}
			local[depths[nest]], ranks[part] = part, 2*depths[nest]
		}
		for _, c := range nest.Chains {
			part.Chains, partOf[c] = append(part.Chains, c), part
		}
	}
	first := func(part *platform.Part) int { return slices.Index(cut.Chains, part.Chains[0]) }
	l.Parts = slices.SortedFunc(maps.Keys(ranks), func(a, b *platform.Part) int { return cmp.Or(ranks[a]-ranks[b], first(a)-first(b)) })
	for i, part := range l.Parts {
		part.Name, part.Of, part.Steered = fmt.Sprintf("%s-%d", name, i+1), whole, k.fine
	}
	return partOf
}

// newLink makes the link for an output. from and to are the targets of the parts at its ends.
func newLink(w *workflow.Workflow, address kafka.Address, port workflow.Port, sender plan.Placed, from, to network.Target) *platform.Link {
	layout := port.Stream().Layout()
	link := &platform.Link{From: port, Writers: 1, Partial: sender.Implementation.Emits != operator.Rows}
	if link.Partial {
		layout = sender.Implementation.Layout()
	}
	if link.Exact = w.Delivery.Exact(); link.Exact && from.Type == dialect.Flink.Name {
		link.Writers = sender.Chain.Parallelism
	}
	link.Partitions, link.JSON = link.Writers, from.Type == dialect.Spark.Name || to.Type == dialect.Spark.Name
	link.Address, link.Types, link.Time, link.Span = address, layout.Types, layout.Time, layout.Span
	return link
}

// widens reports whether a link has a partition for each task that reads it. Only Flink gains by that: the embedded
// engine reads in one task, and Spark splits a partition itself. A Flink job that may go back on what it has
// written keeps to one, or a repeated row could arrive in one partition behind the watermark of all.
func widens(link *platform.Link, from, to network.Target) bool {
	return to.Type == dialect.Flink.Name && (link.Exact || from.Type != dialect.Flink.Name)
}

// broker returns the one for a stream between two targets: the receiver's, or else the sender's, or else the network's first.
// A broker stores the rows, so it must be within their fence. Only rows that this process relays have left that anyway.
func broker(n *network.Network, port workflow.Port, from, to network.Target, fence workflow.Fence) (kafka.Address, error) {
	sites := slices.DeleteFunc(slices.Clone(n.Sites), func(s network.Site) bool { return s.Broker.Text == "" })
	within := slices.DeleteFunc(slices.Clone(sites), func(s network.Site) bool { return !fence.Allows(s.Name) })
	if len(within) == 0 && (relayed(from) || relayed(to)) {
		within = sites
	}
	for _, wanted := range []string{to.Site, from.Site, ""} {
		for _, site := range within {
			if site.Name == wanted || wanted == "" {
				return kafka.Parse(site.Broker)
			}
		}
	}
	why := "no site has a broker"
	if len(sites) > 0 {
		why = fmt.Sprintf("the rows of %q must stay within %s, where there is no broker", port.Name(), prose.And(fence))
	}
	i := slices.IndexFunc(n.Sites, func(s network.Site) bool { return s.Name == to.Site })
	return kafka.Address{}, diag.Errorf(n.Sites[i].At.Pos, "streams between jobs pass through Kafka, and %s; give %q one, as in broker: kafka://HOST:9092", why, to.Site)
}

// Slug makes of a name what any system takes in one of its own.
func Slug(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	return strings.TrimSuffix(fmt.Sprintf("%.40s", cmp.Or(strings.Join(words, "-"), "x")), "-")
}

func location(op *plan.Operator) document.Location {
	if source, ok := op.Spec.(*endpoint.Source); ok {
		return source.From
	}
	return op.Spec.(*endpoint.Sink).To
}
