package cost

import (
	"math"
	"time"

	"github.com/weir/weir/internal/hardware"
)

// A Machine prices work on one kind of hardware.
type Machine struct {
	Name    string
	Profile hardware.Profile
	// At is when it was calibrated, or zero if its profile is only typical.
	At time.Time

	knowledge *Knowledge
	kinds     map[string]*kind
	subjects  map[string]*subject
	prices    map[Work]Price
}

func (k *Knowledge) newMachine(name string, profile hardware.Profile, at time.Time) *Machine {
	return &Machine{Name: name, Profile: profile, At: at, knowledge: k, kinds: map[string]*kind{}, subjects: map[string]*subject{}, prices: map[Work]Price{}}
}

// Price returns the best estimate for some work. Its sample was timed on this process's machine.
func (m *Machine) Price(w Work) Price {
	general := w
	general.Subject, general.Lineage, general.Chain = "", "", ""
	price := m.general(general)
	if here := m.knowledge.here; m != here { // the two machines differ on this operator as they do on its kind
		general.SampledSecs = 0
		local := here.Price(w)
		price = m.general(general)
		price.Secs, price.Spread = price.Secs*local.Secs/here.general(general).Secs, math.Hypot(local.Spread, noveltySpread)
	}
	if own, ok := m.subject(w.Subject).price(m.Profile, w); ok {
		return blend(price, own)
	}
	return price
}

// general prices work by its kind and its sample alone.
func (m *Machine) general(w Work) Price {
	price, known := m.prices[w]
	if !known {
		price = m.kind(w.Kind).price(w)
		m.prices[w] = price
	}
	return price
}

// blend weighs two prices by how sure each is. Part of their error is the machine's own
// unsteadiness, which they share, so together they are no surer than the surer one.
func blend(a, b Price) Price {
	share := a.Spread * a.Spread / (a.Spread*a.Spread + b.Spread*b.Spread)
	return Price{Secs: a.Secs * math.Pow(b.Secs/a.Secs, share), Spread: min(a.Spread, b.Spread), Origin: b.Origin}
}
