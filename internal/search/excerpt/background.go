package excerpt

import (
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// findBackground sets what the fixed part of the plan uses.
func (c *Cutter) findBackground() {
	b := &c.background
	for kind := range b {
		b[kind] = append(b[kind][:0], c.Loads[kind]...)
	}
	clear(b[Resource])
	for v, i := range c.Plan {
		switch o := &c.Options[i]; {
		case int(o.Last) != v:
		case c.Free[v]:
			b[Cores][o.Target] -= o.CPU
			b[Memory][o.Target] -= o.MemoryMB
			c.takeTotals(o.CPU, o.MemoryMB, 0, o.Money, o.Error)
		default:
			c.keepUses(o.Uses)
		}
	}
	for r, resource := range c.Resources {
		// The excerpt pays for the whole of a shared resource, the background's use included.
		if b[Total][model.Money] -= c.Used[r] * resource.Money; !resource.Shared {
			b[Total][model.Money] += b[Resource][r] * resource.Money
		}
	}
	for _, s := range c.Streams {
		edge := c.Edges[s.Edge]
		if c.Free[edge.Producer] || s.Pull && c.Free[edge.Reader] || !s.Pull && !c.pushesAnyway(edge.Producer, s.To) {
			c.takeStream(s)
		}
	}
}

func (c *Cutter) keepUses(uses []model.Use) {
	for _, use := range uses {
		if used := &c.background[Resource][use.Resource]; c.Resources[use.Resource].Shared {
			*used = max(*used, use.Amount)
		} else {
			*used += use.Amount
		}
	}
}

func (c *Cutter) takeStream(s model.Stream) {
	route := &c.Fabric.From(s.From)[s.To]
	sending, receiving := s.MBPerSec*c.Targets[s.From].HandoffCPU, s.MBPerSec*c.Targets[s.To].HandoffCPU
	c.background[Cores][s.From] -= sending
	c.background[Cores][s.To] -= receiving
	c.Fabric.Carry(c.background[Channel], route, -s.MBPerSec)
	c.takeTotals(sending+receiving, 0, s.MBPerSec*route.Hops, s.MBPerSec*route.Money, 0)
}

// takeTotals subtracts from the summed objectives, in their order.
func (c *Cutter) takeTotals(amounts ...float64) {
	for i, amount := range amounts {
		c.background[Total][model.CPU+i] -= amount
	}
}

// pushesAnyway reports whether a fixed reader takes a producer's push at a target.
func (c *Cutter) pushesAnyway(producer, target int32) bool {
	return slices.ContainsFunc(c.Operators[producer].Out, func(edge int32) bool {
		reader := c.Edges[edge].Reader
		return !c.Free[reader] && c.TargetOf(reader) == target && !c.intake(edge).Pull && c.Loads[Break][edge] == 0
	})
}

// intake returns how the plan takes an edge that leaves a cover.
func (c *Cutter) intake(edge int32) model.Intake {
	o := &c.Options[c.Plan[c.Edges[edge].Reader]]
	return o.Intakes[slices.Index(c.Covers[o.Cover].Inputs, edge)]
}

// allowed returns how high a line may go: to its limit, or as high as it is, unless it is the one to relieve.
func (c *Cutter) allowed(l Line) float64 {
	load := c.Loads[l.Kind][l.Index]
	if l == c.Relieve {
		load -= c.Relief
	}
	return max(c.Limits[l.Kind][l.Index], load)
}

// left returns what the background leaves of a line.
func (c *Cutter) left(kind Kind, index int32) float64 {
	return max(0, c.allowed(Line{kind, index})-c.background[kind][index])
}

// findTimes sets, for each fixed operator, its longest way to a sink through fixed operators, and when it is due.
// One that feeds a free operator is released at a set time, and is then due too. If it also follows a free
// operator, that time leaves half of its slack to either side. It returns the latency of the fixed paths.
func (c *Cutter) findTimes() (floorMs float64) {
	finish := c.FinishMs
	for v := int32(len(c.Operators)) - 1; v >= 0; v-- {
		if c.due[v] = c.allowed(Line{Finish, v}); c.Weights[model.Latency] > 0 {
			c.due[v] = min(c.due[v], c.Values[model.Latency])
		}
		for _, edge := range c.Operators[v].Out {
			c.due[v] = min(c.due[v], c.due[c.Edges[edge].Reader]-c.Stage(edge))
		}
	}
	for v, op := range c.Operators {
		c.released[v] = finish[v]
		follows := func(edge int32) bool {
			producer := c.Edges[edge].Producer
			return c.Free[producer] || c.released[producer] > finish[producer]
		}
		if slack := c.due[v] - finish[v]; slack > 0 && slices.ContainsFunc(op.In, follows) {
			c.released[v] += slack / 2
		}
	}
	for v := int32(len(c.Operators)) - 1; v >= 0; v-- {
		if !c.Free[v] {
			if c.findTail(v); len(c.Operators[v].In) == 0 {
				floorMs = max(floorMs, finish[v]+c.tail[v])
			}
		}
	}
	return floorMs
}

func (c *Cutter) findTail(v int32) {
	c.tail[v], c.due[v] = 0, c.allowed(Line{Finish, v})
	for _, edge := range c.Operators[v].Out {
		if reader := c.Edges[edge].Reader; c.Free[reader] {
			c.due[v] = min(c.due[v], c.released[v])
		} else {
			stage := c.Stage(edge)
			c.tail[v], c.due[v] = max(c.tail[v], c.tail[reader]+stage), min(c.due[v], c.due[reader]-stage)
		}
	}
}
