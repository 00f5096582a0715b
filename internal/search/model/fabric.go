package model

import (
	"math"
	"runtime"
	"slices"
	"sync"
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
	nearest := slices.Repeat([]float64{math.Inf(1)}, len(g.leaving)) // among the routes in the frontier
	frontier := []Step{{Site: start, Previous: -1}}                  // sorted, the best route last
	for len(frontier) > 0 {
		step := frontier[len(frontier)-1]
		if frontier = frontier[:len(frontier)-1]; settled[step.Site] {
			continue
		}
		steps, settled[step.Site] = append(steps, step), true
		for _, channel := range g.leaving[step.Site] {
			_, to := g.Ends(channel)
			if latency := step.LatencyMs + g.Links[channel/2].LatencyMs; !settled[to] && latency <= nearest[to] {
				nearest[to] = latency
				frontier = insertRoute(frontier, Step{to, int32(len(steps) - 1), channel, step.Hops + 1, latency}, steps)
			}
		}
	}
	return steps
}

// insertRoute keeps a frontier sorted. A new route is seldom much worse than the best, so it searches from that end.
func insertRoute(frontier []Step, route Step, steps []Step) []Step {
	at := len(frontier)
	for frontier = append(frontier, route); at > 0; at-- {
		other := &frontier[at-1]
		if other.LatencyMs > route.LatencyMs || other.LatencyMs == route.LatencyMs && compareRoutes(steps, *other, route) > 0 {
			break
		}
		frontier[at] = *other
	}
	frontier[at] = route
	return frontier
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
	n, sites := len(targets), len(g.leaving)
	at := make([][]int, sites) // targets, by site
	var origins []int32
	for t, target := range targets {
		if at[target.Site] = append(at[target.Site], t); len(at[target.Site]) == 1 {
			origins = append(origins, target.Site)
		}
	}
	// Each origin has a stretch of the steps to itself. What it leaves of that looks like further starts.
	f := &Fabric{Graph: g, Steps: make([]Step, len(origins)*sites), Routes: make([]Route, n*n), targets: n}
	route := func(first, stride int) {
		routes := make([]Route, sites)
		for i := first; i < len(origins); i += stride {
			f.routeFrom(origins[i], i*sites, routes)
			for _, a := range at[origins[i]] {
				for b, receiver := range targets {
					if f.Routes[a*n+b] = routes[receiver.Site]; a != b {
						f.Routes[a*n+b].DelayMs += targets[a].HandoffMs + receiver.HandoffMs
					}
				}
			}
		}
	}
	workers := max(1, min(runtime.GOMAXPROCS(0), len(f.Steps)/20_000))
	var routing sync.WaitGroup
	for first := 1; first < workers; first++ {
		routing.Go(func() { route(first, workers) })
	}
	route(0, workers)
	routing.Wait()
	return f
}

// routeFrom sets the route to each site, without handoffs, and the steps from the given one on.
func (f *Fabric) routeFrom(site int32, first int, routes []Route) {
	for i := range routes {
		routes[i], f.Steps[first+i].Previous = Route{DelayMs: math.Inf(1), End: -1}, -1
	}
	steps := f.AppendRoutes(f.Steps[:first], site)
	routes[site] = Route{BandwidthMBPerSec: math.Inf(1), End: int32(first)}
	for i := first + 1; i < len(steps); i++ {
		step := steps[i]
		link, before := &f.Links[step.Channel/2], &routes[steps[step.Previous].Site]
		routes[step.Site] = Route{
			DelayMs:           step.LatencyMs,
			Hops:              float64(step.Hops),
			Money:             before.Money + link.Money,
			BandwidthMBPerSec: min(before.BandwidthMBPerSec, link.BandwidthMBPerSec),
			End:               int32(i),
		}
	}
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

// Among returns the fabric between some of the targets, with the same routes. Each channel that those use
// becomes a link of its own, with the given bandwidth. The two buffers have an entry for each step and each channel.
func (f *Fabric) Among(targets, stepAs, channelAs []int32, bandwidth func(channel int32) float64) *Fabric {
	n := len(targets)
	sub := &Fabric{Graph: &Graph{}, Routes: make([]Route, 0, n*n), Steps: make([]Step, 0, n*n), targets: n}
	// An entry of a buffer counts only if these lead back from it, so the buffers need no clearing.
	steps, channels := make([]int32, 0, n*n), []int32(nil)
	narrowest := make([]float64, 0, n*n)
	var copyStep func(i int32) int32
	copyStep = func(i int32) int32 {
		if as := stepAs[i]; int(as) < len(steps) && steps[as] == i {
			return as
		}
		step, width := f.Steps[i], math.Inf(1)
		if step.Previous >= 0 {
			step.Previous = copyStep(step.Previous)
			if as := channelAs[step.Channel]; int(as) >= len(channels) || channels[as] != step.Channel {
				link := f.Links[step.Channel/2]
				link.BandwidthMBPerSec = bandwidth(step.Channel)
				channelAs[step.Channel], channels, sub.Links = int32(len(channels)), append(channels, step.Channel), append(sub.Links, link)
			}
			step.Channel = 2 * channelAs[step.Channel]
			width = min(narrowest[step.Previous], sub.Links[step.Channel/2].BandwidthMBPerSec)
		}
		stepAs[i], steps, narrowest, sub.Steps = int32(len(steps)), append(steps, i), append(narrowest, width), append(sub.Steps, step)
		return stepAs[i]
	}
	for _, from := range targets {
		for _, to := range targets {
			route := f.From(from)[to]
			if route.End >= 0 {
				route.End = copyStep(route.End)
				route.BandwidthMBPerSec = narrowest[route.End]
			}
			sub.Routes = append(sub.Routes, route)
		}
	}
	return sub
}

// Crosses reports whether an existing route uses a channel.
func (f *Fabric) Crosses(route *Route, channel int32) bool {
	for step := &f.Steps[route.End]; step.Previous >= 0; step = &f.Steps[step.Previous] {
		if step.Channel == channel {
			return true
		}
	}
	return false
}
