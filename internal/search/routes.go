package search

import (
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// A Hop is one link of a route.
type Hop struct {
	Link     int    // index into [Problem.Links]
	From, To string // sites
}

// Routes finds the paths that streams take. It is safe for concurrent use.
type Routes struct {
	graph *model.Graph
	sites []string
	index map[string]int32
}

// Routes returns the routing of p's network as it is now.
func (p *Problem) Routes() *Routes {
	r := &Routes{index: make(map[string]int32, len(p.Targets))}
	for _, target := range p.Targets {
		r.number(target.Site)
	}
	links := make([]model.Link, len(p.Links))
	for i, link := range p.Links {
		links[i] = model.Link{
			A:                 r.number(link.A),
			B:                 r.number(link.B),
			LatencyMs:         link.LatencyMs,
			BandwidthMBPerSec: link.BandwidthMBPerSec,
			Money:             link.Money,
		}
	}
	r.graph = model.NewGraph(len(r.sites), links)
	return r
}

// number returns a site's index, which it assigns on first sight.
func (r *Routes) number(site string) int32 {
	i, ok := r.index[site]
	if !ok {
		i = int32(len(r.sites))
		r.index[site], r.sites = i, append(r.sites, site)
	}
	return i
}

// Between returns the path of least latency, and whether there is any. Ties go to
// the fewest hops, then to the path whose links come first in the problem. A site
// reaches itself in no hops.
func (r *Routes) Between(fromSite, toSite string) ([]Hop, bool) {
	from, ok := r.index[fromSite]
	if !ok {
		return nil, fromSite == toSite
	}
	steps := r.graph.AppendRoutes(nil, from)
	end := slices.IndexFunc(steps, func(s model.Step) bool { return r.sites[s.Site] == toSite })
	if end < 0 {
		return nil, false
	}
	return r.hops(steps, int32(end)), true
}

// hops spells out the route that ends with the given step.
func (r *Routes) hops(steps []model.Step, end int32) []Hop {
	var hops []Hop
	for step := steps[end]; step.Previous >= 0; step = steps[step.Previous] {
		from, to := r.graph.Ends(step.Channel)
		hops = append(hops, Hop{Link: int(step.Channel / 2), From: r.sites[from], To: r.sites[to]})
	}
	slices.Reverse(hops)
	return hops
}
