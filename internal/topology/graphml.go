package topology

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/unit"
)

// A graphReader makes sense of GraphML's nodes and edges.
type graphReader struct {
	mistakes
	index map[string]int // of nodes, by id
}

func (f *file) graphML() (g graph, err error) {
	nodes, edges, err := f.elements()
	if err != nil {
		return g, err
	}
	if len(nodes) == 0 {
		return g, diag.Errorf(diag.Pos{File: f.name}, "the graph has no nodes, so there would be no sites")
	}
	r := graphReader{mistakes: mistakes{file: f}, index: make(map[string]int, len(nodes))}
	g.nodes = r.nodes(nodes)
	places := make([]*place, len(nodes))
	for i, n := range nodes {
		places[i] = r.place(n)
	}
	var ends [][2]int
	seen := map[pair]int{}
	for _, e := range edges {
		a, b := r.end(e, "source", e.source), r.end(e, "target", e.target)
		if a < 0 || b < 0 || a == b {
			continue
		}
		line := r.edge(e, g.nodes[a].name, g.nodes[b].name)
		if i, parallel := seen[pairOf(line.a, line.b)]; parallel {
			g.edges[i].join(line)
		} else {
			seen[pairOf(line.a, line.b)], g.edges, ends = len(g.edges), append(g.edges, line), append(ends, [2]int{a, b})
		}
	}
	locate(places, ends)
	for i, end := range ends {
		if a, b := places[end[0]], places[end[1]]; g.edges[i].latency == nil && a != nil && b != nil {
			g.edges[i].latency = new(a.latencyTo(b))
		}
	}
	return g, r.Err()
}

// join adds a parallel line to e. A stream takes one route, so two links would leave one idle.
func (e *edge) join(line edge) {
	e.bandwidth, e.unrated = e.bandwidth+line.bandwidth, e.unrated+line.unrated
	if e.latency == nil || line.latency != nil && *line.latency < *e.latency {
		e.latency = line.latency
	}
}

// nodes names each node by its label, with its id where that alone would not tell it from another.
func (r *graphReader) nodes(elements []*element) []node {
	nodes, uses := make([]node, len(elements)), map[string]int{}
	for i, e := range elements {
		if _, repeated := r.index[e.id]; repeated {
			r.at(e.offset, "there is already a node with the id %q; give each its own", e.id)
		} else if siteName(e.id) == "" {
			r.at(e.offset, "this node has no id; edges need one to name it by")
		}
		label, _ := e.get("label", "name")
		if label.text == "None" { // how a Python program writes no label
			label.text = ""
		}
		junction, _ := e.get("hyperedge")
		r.index[e.id], nodes[i] = i, node{name: siteName(cmp.Or(label.text, e.id)), junction: junction.text == "1" || junction.text == "true"}
		uses[nodes[i].name]++
	}
	taken, sound := map[string]bool{}, r.Len() == 0
	for i, e := range elements {
		if uses[nodes[i].name] > 1 {
			nodes[i].name += network.IDMark + siteName(e.id)
		}
		if taken[nodes[i].name] && sound {
			r.at(e.offset, "this node and an earlier one would both be the site %q; give each its own label", nodes[i].name)
		}
		taken[nodes[i].name] = true
	}
	return nodes
}

func (r *graphReader) end(e *element, which, id string) int {
	i, ok := r.index[id]
	if !ok {
		r.at(e.offset, "this edge's %s is %q, and no node has that id; add the node, or remove the edge", which, id)
		return -1
	}
	return i
}

// number reads a value that must lie in a range.
func (r *graphReader) number(v value, least, most float64, wanted string) float64 {
	x, err := strconv.ParseFloat(v.text, 64)
	if err != nil || !(x >= least && x <= most) {
		r.at(v.offset, "%s must be %s, not %q", v.key, wanted, v.text)
		return least
	}
	return x
}

func (r *graphReader) place(e *element) *place {
	latitude, north := e.get("latitude", "lat")
	longitude, east := e.get("longitude", "lon", "lng")
	if !north || !east {
		return nil
	}
	return placeAt(r.number(latitude, -90, 90, "degrees from -90 to 90"), r.number(longitude, -180, 360, "degrees from -180 to 360"))
}

func (r *graphReader) edge(e *element, a, b string) edge {
	line := edge{a: a, b: b, bandwidth: r.bandwidth(e)}
	if line.bandwidth == 0 {
		line.unrated = 1
	}
	if v, ok := e.get("latency", "latency_ms", "delay"); ok {
		if line.latency = new(unit.Duration); line.latency.ParseScalar(v.text, diag.Pos{}) != nil || *line.latency < 0 {
			*line.latency = milliseconds(r.number(v, 0, longestMs, "milliseconds from 0 up, or a duration such as 5ms"))
		}
	}
	return line
}

// longestMs keeps a latency within what a duration holds.
const longestMs = 1e12

func milliseconds(ms float64) unit.Duration {
	return unit.Duration(math.Round(ms * float64(time.Millisecond)))
}

var prefixes = map[string]float64{"": 1, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}

// bandwidth returns an edge's speed from the most exact value that tells it, or 0.
func (r *graphReader) bandwidth(e *element) (b unit.Bandwidth) {
	const fastest = 1e18
	if v, ok := e.get("bandwidth"); ok {
		if err := b.ParseScalar(v.text, diag.Pos{}); err != nil {
			r.at(v.offset, "%s: %v", v.key, err)
		} else if b == 0 {
			r.at(v.offset, "%s must be more than 0; remove the edge if it carries nothing", v.key)
		} else if b > fastest {
			r.at(v.offset, "%s must be at most 1e18 bytes a second, not %q", v.key, v.text)
		}
		return b
	}
	if v, ok := e.get("linkspeedraw"); ok {
		return unit.Bandwidth(r.number(v, 1, fastest, "bits a second, from 1 up") / 8)
	}
	speed, stated := e.get("linkspeed")
	if units, ok := e.get("linkspeedunits"); ok && stated {
		factor, known := prefixes[strings.ToUpper(units.text[:1])]
		if !known {
			r.at(units.offset, "%s must be K, M, G or T, not %q", units.key, units.text)
		}
		return unit.Bandwidth(r.number(speed, 1/fastest, fastest, "a number above 0") * factor / 8)
	}
	for _, name := range []string{"linkspeed", "linklabel", "linktype"} {
		b = cmp.Or(b, described(e.data[name].text))
	}
	return b
}

var speedInWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(?:(OC|STM)-?(\d{1,4})|(\d{1,9}(?:\.\d+)?) ?([kKMGT])(?:b(?:it)?(?:ps|/s)|b?E)\b)`)
})

// described finds a speed in a label such as "2.5 Gbps", "10GE" or "OC-192c". It returns 0 if there is none.
func described(label string) unit.Bandwidth {
	if label == "" {
		return 0
	}
	m := speedInWords().FindStringSubmatch(label)
	if m == nil {
		return 0
	}
	amount, _ := strconv.ParseFloat(m[2]+m[3], 64) // the pattern admits only numbers
	carriers := map[string]float64{"OC": 51.84e6, "STM": 155.52e6}
	return unit.Bandwidth(amount * cmp.Or(carriers[m[1]], prefixes[strings.ToUpper(m[4])]) / 8)
}
