package model

import (
	"math"
	"slices"
)

// A Link joins two sites. Link i is two channels: 2i from A to B, and 2i+1 back.
type Link struct {
	A, B                                int32
	LatencyMs, BandwidthMBPerSec, Money float64
}

// A Graph is the sites and the links between them.
type Graph struct {
	Links   []Link
	leaving [][]int32 // channels, by site
}

// NewGraph indexes links between sites numbered from 0.
func NewGraph(sites int, links []Link) *Graph {
	g := &Graph{Links: links, leaving: make([][]int32, sites)}
	for i, link := range links {
		g.leaving[link.A] = append(g.leaving[link.A], int32(2*i))
		g.leaving[link.B] = append(g.leaving[link.B], int32(2*i+1))
	}
	return g
}

// Ends returns the sites that send and receive over a channel.
func (g *Graph) Ends(channel int32) (from, to int32) {
	link := &g.Links[channel/2]
	if channel%2 == 0 {
		return link.A, link.B
	}
	return link.B, link.A
}

// A Step ends a route, and the routes from one site form a tree of steps.
type Step struct {
	Site      int32
	Previous  int32 // an earlier step, or -1 where the route starts
	Channel   int32 // from the previous step's site
	Hops      int32
	LatencyMs float64
}

// AppendRoutes appends one step for each site that start can reach. A route has
// the least latency, then the fewest hops, then the earliest links from its start.
func (g *Graph) AppendRoutes(steps []Step, start int32) []Step {
	settled := make([]bool, len(g.leaving))
	frontier := []Step{{Site: start, Previous: -1}} // sorted, the best route last
	worseFirst := func(a, b Step) int { return compareRoutes(steps, b, a) }
	for len(frontier) > 0 {
		step := frontier[len(frontier)-1]
		if frontier = frontier[:len(frontier)-1]; settled[step.Site] {
			continue
		}
		steps, settled[step.Site] = append(steps, step), true
		for _, channel := range g.leaving[step.Site] {
			if _, to := g.Ends(channel); !settled[to] {
				latency := step.LatencyMs + g.Links[channel/2].LatencyMs
				next := Step{to, int32(len(steps) - 1), channel, step.Hops + 1, latency}
				at, _ := slices.BinarySearchFunc(frontier, next, worseFirst)
				frontier = slices.Insert(frontier, at, next)
			}
		}
	}
	return steps
}

// compareRoutes orders two different routes from the same site.
func compareRoutes(steps []Step, a, b Step) int {
	switch {
	case a.LatencyMs < b.LatencyMs:
		return -1
	case a.LatencyMs > b.LatencyMs:
		return 1
	case a.Hops != b.Hops:
		return int(a.Hops - b.Hops)
	}
	for a.Previous != b.Previous {
		a, b = steps[a.Previous], steps[b.Previous]
	}
	return int(a.Channel - b.Channel)
}

// A Route is the way from one target to another.
type Route struct {
	DelayMs           float64 // links and both handoffs; +Inf if there is no way
	Hops, Money       float64 // network load and money for each MB/s
	BandwidthMBPerSec float64 // of the narrowest link
	End               int32   // in [Fabric.Steps]; -1 if there is no way
}

// A Fabric holds the route between every pair of targets.
type Fabric struct {
	*Graph
	Steps   []Step
	Routes  []Route // by sender, then receiver
	targets int
}

// NewFabric routes between all the targets.
func NewFabric(g *Graph, targets []Target) *Fabric {
	n := len(targets)
	f := &Fabric{Graph: g, Routes: make([]Route, n*n), targets: n}
	fromSite := make([][]Route, len(g.leaving))
	for a, sender := range targets {
		if fromSite[sender.Site] == nil {
			fromSite[sender.Site] = f.routeFrom(sender.Site)
		}
		for b, receiver := range targets {
			route := fromSite[sender.Site][receiver.Site]
			if a != b {
				route.DelayMs += sender.HandoffMs + receiver.HandoffMs
			}
			f.Routes[a*n+b] = route
		}
	}
	return f
}

// routeFrom returns the route to each site, without handoffs.
func (f *Fabric) routeFrom(site int32) []Route {
	routes := make([]Route, len(f.leaving))
	for i := range routes {
		routes[i] = Route{DelayMs: math.Inf(1), End: -1}
	}
	first := len(f.Steps)
	f.Steps = f.AppendRoutes(f.Steps, site)
	routes[site] = Route{BandwidthMBPerSec: math.Inf(1), End: int32(first)}
	for i := first + 1; i < len(f.Steps); i++ {
		step := f.Steps[i]
		link, before := f.Links[step.Channel/2], routes[f.Steps[step.Previous].Site]
		routes[step.Site] = Route{
			DelayMs:           step.LatencyMs,
			Hops:              float64(step.Hops),
			Money:             before.Money + link.Money,
			BandwidthMBPerSec: min(before.BandwidthMBPerSec, link.BandwidthMBPerSec),
			End:               int32(i),
		}
	}
	return routes
}

// From returns a target's route to each target.
func (f *Fabric) From(sender int32) []Route {
	return f.Routes[int(sender)*f.targets:][:f.targets]
}

// Carry adds a stream to the load of each channel on an existing route.
func (f *Fabric) Carry(load []float64, route *Route, mbPerSec float64) {
	for step := &f.Steps[route.End]; step.Previous >= 0; step = &f.Steps[step.Previous] {
		load[step.Channel] += mbPerSec
	}
}
