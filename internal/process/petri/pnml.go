package petri

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/diag"
)

const (
	// invisible is the activity that marks a silent transition, for ProM and PM4Py.
	invisible = "$invisible$"
	// maxTokens limits a weight, and a place's tokens in a marking.
	maxTokens = 10_000
)

// A netReader makes sense of the elements of a net.
type netReader struct {
	diag.List
	net   *Net
	nodes map[string]*element // by id, references included
	index map[*element]int32  // among the places, or the transitions
	arcs  []*element
	// joined has where each arc is among its transition's, by its two ends.
	joined map[[2]*element]int
}

func readPNML(root *element) (*Net, error) {
	nets := root.all("net")
	if len(nets) == 0 {
		return nil, diag.Errorf(root.pos, "<pnml> has no <net>")
	} else if len(nets) > 1 {
		return nil, diag.Errorf(nets[1].pos, "a second net begins here; keep one in a file")
	}
	e := nets[0]
	r := netReader{
		net:   &Net{Name: e.first("name").value()},
		nodes: map[string]*element{}, index: map[*element]int32{}, joined: map[[2]*element]int{},
	}
	r.page(e)
	for _, arc := range r.arcs {
		r.arc(arc)
	}
	if len(r.net.Places) == 0 {
		r.Addf(e.pos, "the net has no places")
	}
	if r.Len() == 0 {
		r.initial(e)
		r.final(e)
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	return r.net, nil
}

func (r *netReader) page(page *element) {
	for _, e := range page.children {
		switch e.kind {
		case "page":
			r.page(e)
		case "arc":
			r.arcs = append(r.arcs, e)
		case "referencePlace", "referenceTransition":
			r.declare(e, 0)
		case "place":
			r.net.Places = append(r.net.Places, r.declare(e, len(r.net.Places)))
			r.net.Initial = append(r.net.Initial, r.count(e.first("initialMarking"), 0))
		case "transition":
			t := Transition{ID: r.declare(e, len(r.net.Transitions))}
			if t.Label = t.ID; e.first("name") != nil {
				t.Label = e.first("name").value()
			}
			if t.Silent = t.Label == "" || slices.ContainsFunc(e.all("toolspecific"), marksSilent); t.Silent {
				t.Label = ""
			}
			r.net.Transitions = append(r.net.Transitions, t)
		}
	}
}

func marksSilent(tool *element) bool {
	return tool.attribute("activity") == invisible || slices.ContainsFunc(tool.all("property"), func(p *element) bool {
		return p.attribute("key") == "invisible" && strings.EqualFold(strings.TrimSpace(p.value()), "true") // in a stochastic net
	})
}

func (r *netReader) declare(e *element, index int) (id string) {
	if id = e.attribute("id"); id == "" {
		r.Addf(e.pos, "this %s has no id; arcs need one to name it by", e.kind)
	} else if earlier := r.nodes[id]; earlier != nil {
		r.Addf(e.pos, "the id %q is taken by the %s on line %d; give each its own", id, earlier.kind, earlier.pos.Line)
	} else {
		r.nodes[id], r.index[e] = e, int32(index)
	}
	return id
}

// count reads a number of tokens, which is the least allowed if it is absent.
func (r *netReader) count(label *element, least int32) int32 {
	text := strings.TrimPrefix(strings.TrimSpace(label.value()), "Default,") // PIPE names the colour
	if text == "" {
		return least
	}
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || n < int64(least) || n > maxTokens {
		r.Addf(label.pos, "<%s> must be a whole number from %d to %d, not %q", label.kind, least, maxTokens, text)
		return least
	}
	return int32(n)
}

// node returns the place or transition that an attribute names, through any references, or else nil.
func (r *netReader) node(e *element, attribute string) *element {
	id := e.attribute(attribute)
	for range maxDepth {
		switch node := r.nodes[id]; {
		case node == nil:
			r.Addf(e.pos, "this %s's %s is %q, and no place or transition has that id", e.kind, attribute, id)
			return nil
		case node.kind == "place" || node.kind == "transition":
			return node
		default:
			id = node.attribute("ref")
		}
	}
	r.Addf(r.nodes[e.attribute(attribute)].pos, "this reference leads only to other references")
	return nil
}

func (r *netReader) arc(e *element) {
	from, to := r.node(e, "source"), r.node(e, "target")
	kind := strings.TrimSpace(cmp.Or(e.first("arctype").value(), e.first("type").attribute("value"), e.attribute("type")))
	if kind != "" && kind != "normal" {
		r.Addf(e.pos, "this arc's type is %q; only ordinary arcs are supported", kind)
	}
	if from == nil || to == nil {
		return
	} else if from.kind == to.kind {
		r.Addf(e.pos, "this arc joins two %ss; an arc joins a place and a transition", from.kind)
		return
	}
	var list *[]Arc
	place := from
	if from.kind == "place" {
		list = &r.net.Transitions[r.index[to]].In
	} else {
		place, list = to, &r.net.Transitions[r.index[from]].Out
	}
	at, repeated := r.joined[[2]*element{from, to}]
	if !repeated {
		at, r.joined[[2]*element{from, to}] = len(*list), len(*list)
		*list = append(*list, Arc{Place: r.index[place]})
	}
	if (*list)[at].Weight += r.count(e.first("inscription"), 1); (*list)[at].Weight > maxTokens {
		r.Addf(e.pos, "with the others between the same ends, this arc weighs more than the limit of %d", maxTokens)
	}
}

func (r *netReader) initial(net *element) {
	if !marked(r.net.Initial) {
		r.net.Initial = r.untouched(func(t Transition) []Arc { return t.Out })
	}
	if !marked(r.net.Initial) {
		r.Addf(net.pos, "no place has a token, or lacks arcs into it, so a case has nowhere to start; give a place an <initialMarking>")
	}
}

// final reads where a case ends. Where the file does not say, that is the places that no arc leaves, or else where it began.
func (r *netReader) final(net *element) {
	n, stated := r.net, net.first("finalmarkings").all("marking")
	var markings []Marking
	for _, e := range stated {
		if m := r.marking(e); marked(m) { // ProM writes one of zeros when it knows none
			markings = append(markings, m)
		}
	}
	n.Final = make(Marking, len(n.Places))
	switch sinks := r.untouched(func(t Transition) []Arc { return t.In }); {
	case len(markings) == 1:
		n.Final = markings[0]
	case len(markings) > 1:
		r.join(markings)
	case marked(sinks):
		n.Final = sinks
	case len(stated) == 0:
		copy(n.Final, n.Initial)
	}
}

func (r *netReader) marking(e *element) Marking {
	m := make(Marking, len(r.net.Places))
	for _, entry := range e.all("place") {
		if place := r.node(entry, "idref"); place != nil && place.kind != "place" {
			r.Addf(entry.pos, "%q is a transition; only places hold tokens", entry.attribute("idref"))
		} else if place != nil {
			m[r.index[place]] = r.count(entry, 0)
		}
	}
	return m
}

// join leads each of several final markings to one new place, by a silent transition.
func (r *netReader) join(markings []Marking) {
	n, id := r.net, "end"
	for taken := range r.nodes {
		if strings.HasPrefix(taken, "end") && len(taken) >= len(id) {
			id = "end" + strings.Repeat("_", len(taken))
		}
	}
	end := n.AddPlace()
	n.Places[end], n.Final[end] = id, 1
	for i, m := range markings {
		t := Transition{ID: id + strconv.Itoa(i+1), Silent: true, Out: []Arc{{end, 1}}}
		for p, tokens := range m {
			if tokens > 0 {
				t.In = append(t.In, Arc{int32(p), tokens})
			}
		}
		n.Transitions = append(n.Transitions, t)
	}
}

// untouched puts a token in each place that has arcs, but none on one side of any transition.
func (r *netReader) untouched(side func(Transition) []Arc) Marking {
	m := make(Marking, len(r.net.Places))
	for _, t := range r.net.Transitions {
		for _, a := range slices.Concat(t.In, t.Out) {
			m[a.Place] = 1
		}
	}
	for _, t := range r.net.Transitions {
		for _, a := range side(t) {
			m[a.Place] = 0
		}
	}
	return m
}

func marked(m Marking) bool {
	return slices.ContainsFunc(m, func(tokens int32) bool { return tokens > 0 })
}
