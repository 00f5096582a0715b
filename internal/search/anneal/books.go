package anneal

import (
	"math"

	"github.com/weir/weir/internal/search/model"
)

// An account is a sum that is fined for exceeding a limit.
type account struct {
	load, limit float64
	rent        float64 // for each unit
	fine        float64 // for each unit over
	change      float64 // by the move under trial
}

// books keep a plan's sums. A move posts its changes, which are then priced, and kept or dropped.
type books struct {
	*Menu
	// accounts are, in order: each target's cores, each channel and each operator's utilization, all of which
	// lie under the level of utilization; then each target's memory, each summed objective, and each resource.
	accounts                                            []account
	channels, utilizations, memories, totals, resources int32 // where those kinds begin
	posted                                              []int32
	changes                                             []float64 // of the posted accounts, while they are settled
	cost                                                float64   // posted, besides fines
	limitedTotals                                       bool

	items   []*item        // by operator: the one that covers it
	intakes []model.Intake // by edge that leaves a cover
	// breakFine is charged for each edge whose ends disagree on the form or have no route.
	breakFine float64
}

func newBooks(m *Menu) books {
	b := books{Menu: m, items: make([]*item, len(m.Operators)), intakes: make([]model.Intake, len(m.Edges))}
	b.channels = int32(len(m.Targets))
	b.utilizations = b.channels + 2*int32(len(m.Fabric.Links))
	b.memories = b.utilizations + int32(len(m.Operators))
	b.totals = b.memories + int32(len(m.Targets)) - model.CPU
	b.resources = b.totals + model.Objectives
	b.accounts = make([]account, int(b.resources)+len(m.Resources))
	for t, target := range m.Targets {
		b.accounts[int(b.memories)+t].limit = target.MemoryMB
	}
	for objective := int32(model.CPU); objective < model.Objectives; objective++ {
		b.accounts[b.totals+objective].limit = m.Limits[objective]
		b.limitedTotals = b.limitedTotals || objective != model.Error && !math.IsInf(m.Limits[objective], 1)
	}
	for r, resource := range m.Resources {
		b.accounts[int(b.resources)+r].limit = resource.Capacity
	}
	return b
}

// capacity returns the load at which an account that lies under the level of utilization is full.
func (b *books) capacity(a int32) float64 {
	switch {
	case a < b.channels:
		return b.Targets[a].CPU
	case a < b.utilizations:
		return b.Fabric.Links[(a-b.channels)/2].BandwidthMBPerSec
	}
	return 1
}

func (b *books) post(a int32, amount float64) {
	account := &b.accounts[a]
	if account.change == 0 {
		b.posted = append(b.posted, a) // perhaps again, which does no harm
	}
	account.change += amount
}

// postItem adds an option's own part, or with a sign of -1 takes it away.
func (b *books) postItem(last int32, it *item, sign float64) {
	b.cost += sign * it.cost
	b.post(it.target, sign*it.cpu)
	b.post(b.memories+it.target, sign*it.memory)
	if b.Weights[model.Utilization] > 0 {
		b.post(b.utilizations+last, sign*it.utilization)
	}
	if b.limitedTotals {
		b.post(b.totals+model.CPU, sign*it.cpu)
		b.post(b.totals+model.Memory, sign*it.memory)
		if !math.IsInf(b.Limits[model.Money], 1) {
			b.post(b.totals+model.Money, sign*b.Options[it.option].Money)
		}
	}
	if !it.plain {
		b.postExtras(&b.Options[it.option], sign)
	}
}

func (b *books) postExtras(o *model.Option, sign float64) {
	b.post(b.totals+model.Error, sign*o.Error)
	for _, use := range o.Uses {
		a, r := b.resources+use.Resource, &b.Resources[use.Resource]
		if !r.Shared {
			b.post(a, sign*use.Amount)
			b.post(b.totals+model.Money, sign*use.Amount*r.Money)
		} else if above := use.Amount - b.accounts[a].load - b.accounts[a].change; sign > 0 && above > 0 {
			// Nobody is credited for leaving a shared resource. Its use falls when the books are next drawn up.
			b.cost += above * b.unitCost(r)
			b.post(a, above)
			b.post(b.totals+model.Money, above*r.Money)
		}
	}
}

// seat makes an item cover its operators.
func (b *books) seat(it *item) {
	cover := &b.Covers[it.cover]
	for _, v := range cover.Operators {
		b.items[v] = it
	}
	for i, edge := range cover.Inputs {
		if b.intakes[edge] = (model.Intake{Share: 1}); !it.plain {
			b.intakes[edge] = b.Options[it.option].Intakes[i]
		}
	}
}

// postOutput does for the streams from an operator what postItem does for an option.
func (b *books) postOutput(producer int32, sign float64) {
	it, out := b.items[producer], b.Operators[producer].Out
	var form int32
	if !it.plain {
		form = b.Options[it.option].Emits
	}
	for i, edge := range out {
		reader, intake := b.items[b.Edges[edge].Reader], &b.intakes[edge]
		if reader == it {
			return
		}
		if intake.Form != form {
			b.cost += sign * b.breakFine
		}
		switch {
		case reader.target == it.target:
		case intake.Pull:
			b.postStream(it.target, reader.target, sign, it.mbPerSec*intake.Share*float64(b.Edges[edge].Count))
		case !b.pushes(out[:i], reader.target):
			b.postStream(it.target, reader.target, sign, it.mbPerSec)
		}
	}
}

// pushes reports whether one of the edges takes a push to a target.
func (b *books) pushes(edges []int32, target int32) bool {
	for _, edge := range edges {
		if b.items[b.Edges[edge].Reader].target == target && !b.intakes[edge].Pull {
			return true
		}
	}
	return false
}

func (b *books) postStream(from, to int32, sign, mbPerSec float64) {
	route := &b.Fabric.From(from)[to]
	if mbPerSec *= sign; route.End < 0 {
		b.cost += sign * b.breakFine
		return
	}
	sending, receiving := mbPerSec*b.Targets[from].HandoffCPU, mbPerSec*b.Targets[to].HandoffCPU
	b.cost += b.Weights[model.CPU]*(sending+receiving) + mbPerSec*(b.Weights[model.Network]*route.Hops+b.Weights[model.Money]*route.Money)
	b.post(from, sending)
	b.post(to, receiving)
	for step := &b.Fabric.Steps[route.End]; step.Previous >= 0; step = &b.Fabric.Steps[step.Previous] {
		b.post(b.channels+step.Channel, mbPerSec)
	}
	if b.limitedTotals {
		b.post(b.totals+model.CPU, sending+receiving)
		b.post(b.totals+model.Network, mbPerSec*route.Hops)
		b.post(b.totals+model.Money, mbPerSec*route.Money)
	}
}

// settle keeps what was posted if that costs at most the allowance, fines included, and reports whether it did.
func (b *books) settle(allowance float64) (kept bool) {
	cost, changes := b.cost, b.changes[:0]
	for _, a := range b.posted {
		account := &b.accounts[a]
		cost += account.rent * account.change
		if over := account.load - account.limit; over > 0 || over+account.change > 0 {
			cost += account.fine * (max(0, over+account.change) - max(0, over))
		}
		changes, account.change = append(changes, account.change), 0
	}
	if kept = cost <= allowance; kept {
		for i, a := range b.posted {
			b.accounts[a].load += changes[i]
		}
	}
	b.posted, b.changes, b.cost = b.posted[:0], changes, 0
	return kept
}

// drawUp sums the accounts afresh, which clears rounding errors.
func (b *books) drawUp() {
	for a := range b.accounts {
		b.accounts[a].load = 0
	}
	for v, it := range b.items {
		if b.Covers[it.cover].Last == int32(v) {
			b.postItem(int32(v), it, 1)
			b.postOutput(int32(v), 1)
		}
	}
	for _, a := range b.posted {
		account := &b.accounts[a]
		account.load, account.change = account.load+account.change, 0
	}
	b.posted, b.cost = b.posted[:0], 0
}
