package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/weir/weir/benchmarks/rig"
	"github.com/weir/weir/internal/table/balance"
)

const (
	proposalNodes   = 100
	proposalRegions = 10_000
	proposalSeeds   = 5
)

// A predicament is a way for a large table to be out of balance.
type predicament struct {
	name    string
	curable bool
	cause   func(p *balance.Problem)
}

var predicaments = []predicament{
	{"skewed nodes", true, func(*balance.Problem) {}},
	{"10 nodes added", true, func(p *balance.Problem) { confine(p, proposalNodes-10) }},
	{"all on one node", true, func(p *balance.Problem) { confine(p, 1) }},
	{"10 nodes draining", true, func(p *balance.Problem) {
		for n := range 10 {
			p.Nodes[n].Draining = true
		}
	}},
	{"disks 90% full", true, func(p *balance.Problem) {
		total := weighRegions(p.Regions...)
		for n := range p.Nodes {
			p.Nodes[n].Most.Bytes = total.Bytes / proposalNodes / 0.9
		}
	}},
	{"a hot key", false, func(p *balance.Problem) { p.Regions[0].Pieces[0].Load = weighRegions(p.Regions...).Load / 10 }},
}

// proposal times the policy alone on large tables, and counts its moves beside its lower bound and a plain greedy rule's.
func proposal() (rig.Figure, error) {
	var slowest time.Duration
	var moves, least, failed int
	fmt.Printf("%-18s %6s %8s %6s %6s %8s %7s %8s\n", "", "pieces", "slowest", "moves", "bound", "balanced", "greedy", "balanced")
	for _, c := range predicaments {
		for _, pieces := range []int{1, 20} {
			var worst time.Duration
			var steps, bound, cured, plain, plainCured int
			for seed := range uint64(proposalSeeds) {
				p := skewedProblem(rand.New(rand.NewPCG(*rig.Seed, seed)), pieces)
				c.cause(&p)
				began := time.Now()
				got := balance.Propose(context.Background(), p)
				worst = max(worst, time.Since(began))
				steps, bound = steps+got.Steps, bound+got.Least
				if got.Fits && got.Balanced {
					cured, moves, least = cured+1, moves+got.Steps, least+got.Least
				} else if c.curable {
					failed++
				}
				count, even := plainGreedy(p)
				if plain += count; even {
					plainCured++
				}
			}
			slowest = max(slowest, worst)
			fmt.Printf("%-18s %6d %5d ms %6d %6d %6d/%d %7d %6d/%d\n", c.name, pieces, worst.Milliseconds(),
				steps/proposalSeeds, bound/proposalSeeds, cured, proposalSeeds, plain/proposalSeeds, plainCured, proposalSeeds)
		}
	}
	return rig.Figure{
		Text: fmt.Sprintf("The slowest of %d proposals for 10,000 regions on 100 nodes takes %d ms (target 1 s). They have %.1f%% more moves than the lower bound, and %d without a hot key end out of balance.",
			2*proposalSeeds*len(predicaments), slowest.Milliseconds(), 100*(float64(moves)/float64(max(1, least))-1), failed),
		Met: slowest < time.Second && failed == 0,
	}, nil
}

// skewedProblem scatters regions over the nodes. Load is log-normal by node, by region and by piece.
func skewedProblem(r *rand.Rand, pieces int) balance.Problem {
	spread := func(sigma float64) float64 { return math.Exp(sigma * r.NormFloat64()) }
	var p balance.Problem
	var heat []float64
	for n := range proposalNodes {
		p.Nodes, heat = append(p.Nodes, balance.Node{Name: fmt.Sprint("node", n)}), append(heat, spread(0.5))
	}
	for range proposalRegions {
		region := balance.Region{Node: r.IntN(proposalNodes)}
		mean := balance.Weight{Bytes: 64e6 * spread(0.5) / float64(pieces), Load: 20 * heat[region.Node] * spread(0.8) / float64(pieces)}
		for range pieces {
			region.Pieces = append(region.Pieces, balance.Weight{Bytes: mean.Bytes, Load: mean.Load * spread(0.5)})
		}
		p.Regions = append(p.Regions, region)
	}
	return p
}

// confine puts all regions on the first few nodes.
func confine(p *balance.Problem, nodes int) {
	for i := range p.Regions {
		p.Regions[i].Node %= nodes
	}
}

func weighRegions(regions ...balance.Region) (total balance.Weight) {
	for _, r := range regions {
		for _, w := range r.Pieces {
			total = balance.Weight{Bytes: total.Bytes + w.Bytes, Load: total.Load + w.Load}
		}
	}
	return total
}

// plainGreedy moves a whole region at a time to the quietest node: first from nodes that drain or are too full,
// and then the one that best evens it with the busiest. It stops when all are within
// 15% of even. Neighbours that make the same journey count as one move, as they do for the policy.
func plainGreedy(p balance.Problem) (moves int, balanced bool) {
	held, on := make([]balance.Weight, len(p.Nodes)), make([][]int, len(p.Nodes))
	weights, owner := make([]balance.Weight, len(p.Regions)), make([]int, len(p.Regions))
	put := func(i, n int, sign float64) {
		held[n].Bytes += sign * weights[i].Bytes
		held[n].Load += sign * weights[i].Load
	}
	for i, r := range p.Regions {
		weights[i], owner[i], on[r.Node] = weighRegions(r), r.Node, append(on[r.Node], i)
		put(i, r.Node, 1)
	}
	var live []int
	for n, node := range p.Nodes {
		if !node.Draining {
			live = append(live, n)
		}
	}
	share := weighRegions(p.Regions...).Load / float64(len(live))
	room := func(n int, bytes float64) bool {
		return p.Nodes[n].Most.Bytes == 0 || held[n].Bytes+bytes <= p.Nodes[n].Most.Bytes
	}
	// give moves the region that leaves the two nodes nearest to each other. Unless it must, it does so only for a gain.
	give := func(from int, must bool) bool {
		for _, to := range live {
			gap, best := held[from].Load-held[to].Load, -1
			for at, i := range on[from] {
				if to != from && room(to, weights[i].Bytes) && (must || weights[i].Load < gap) &&
					(best < 0 || math.Abs(gap-2*weights[i].Load) < math.Abs(gap-2*weights[on[from][best]].Load)) {
					best = at
				}
			}
			if best >= 0 {
				i := on[from][best]
				on[from], on[to], owner[i] = slices.Delete(on[from], best, best+1), append(on[to], i), to
				put(i, from, -1)
				put(i, to, 1)
				return true
			}
		}
		return false
	}
	step := func() bool {
		slices.SortFunc(live, func(a, b int) int { return cmp.Compare(held[a].Load, held[b].Load) })
		for n, node := range p.Nodes {
			if node.Draining && len(on[n]) > 0 || !room(n, 0) {
				return give(n, true)
			}
		}
		if balanced = held[live[0]].Load >= 0.85*share && held[live[len(live)-1]].Load <= 1.15*share; balanced {
			return false
		}
		return give(live[len(live)-1], false)
	}
	for range 2 * len(p.Regions) {
		if !step() {
			break
		}
	}
	for i, r := range p.Regions {
		if owner[i] != r.Node && (i == 0 || owner[i-1] != owner[i] || p.Regions[i-1].Node != r.Node) {
			moves++
		}
	}
	return moves, balanced
}
