package cost

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/store"
)

// Handoff is the kind of taking a row in from Kafka, or of sending one there, on another engine.
const Handoff = "handoff"

// engineSpread is the least spread of another engine's price, whose measurements are few and coarse.
const engineSpread = 0.4

// An Engine prices work on Flink or Spark by what was measured there.
type Engine struct {
	kinds map[string][]Example
}

// Cluster tells an endpoint's measurements from those of others of its type. It reveals nothing of it.
func Cluster(p network.Platform) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(p.Endpoint.String())))
}

// Engine returns what is known of a platform: of each kind of operator, what was measured at its endpoint or, failing that, at any of its type.
// Of the embedded engine, which a [Machine] prices, it knows nothing.
func (k *Knowledge) Engine(p network.Platform) *Engine {
	if p.Type == network.Embedded {
		return nil
	}
	cluster := Cluster(p)
	key := p.Type + " " + cluster
	if k.engines[key] == nil {
		e := &Engine{kinds: map[string][]Example{}}
		for _, example := range k.examples(store.Filter{Platform: p.Type}) {
			if example.Secs > 0 {
				e.kinds[example.Kind] = append(e.kinds[example.Kind], example)
			}
		}
		for kind, all := range e.kinds {
			e.kinds[kind] = preferring(all, func(x Example) bool { return x.Cluster == cluster })
		}
		k.engines[key] = e
	}
	return k.engines[key]
}

// preferring returns the examples that fit, or all if none does.
func preferring(all []Example, fits func(Example) bool) []Example {
	if some := slices.DeleteFunc(slices.Clone(all), func(e Example) bool { return !fits(e) }); len(some) > 0 {
		return some
	}
	return all
}

// Price is the median of the newest measurements of this very operator, or else of its kind. Much of a JVM's time for
// a row is the same whatever the operator does, so each is scaled by only the root of how the embedded engine's times compare.
func (e *Engine) Price(w Work, embedded float64) (_ Price, known bool) {
	const newest = 9
	if e == nil {
		return Price{}, false
	}
	examples := preferring(e.kinds[w.Kind], func(x Example) bool { return x.Subject == w.Subject && w.Subject != "" })
	if len(examples) == 0 || embedded <= 0 {
		return Price{}, false
	}
	examples = examples[max(0, len(examples)-newest):]
	price, secs := Price{Origin: Calibrated}, make([]float64, len(examples))
	for i, x := range examples {
		if secs[i] = x.Secs * math.Sqrt(embedded/cmp.Or(x.EmbeddedSecs, embedded)); x.Subject != "" {
			price.Origin = Learned
		}
	}
	price.Secs, price.Spread = lowerMedian(secs), max(engineSpread, math.Log(slices.Max(secs)/slices.Min(secs))/3)
	return price, true
}

// Handoff returns what it takes to read or write a row of a link, and how large those rows were. Both are 0 if that is unknown.
func (e *Engine) Handoff() (secs, rowBytes float64) {
	if price, known := e.Price(Work{Kind: Handoff}, 1); known {
		return price.Secs, e.kinds[Handoff][len(e.kinds[Handoff])-1].RowBytes
	}
	return 0, 0
}

// Summaries lists the kinds that have been measured.
func (e *Engine) Summaries() []Summary { return summarise(e.kinds) }

// linkPlatform stands for the platform in the record of a link.
const linkPlatform = "link"

// KeepLink stores what an agent measured of a link.
func KeepLink(s *store.Store, now time.Time, probe network.Probe, measured network.Measure) error {
	return s.Add(now, store.Record{
		Machine: linkPlatform, Platform: linkPlatform, Kind: linkPlatform, Subject: probe.Subject(), Name: probe.String(), Origin: string(Calibrated),
		Numbers: map[string]float64{"latency_s": measured.LatencySecs, "bytes_per_s": measured.BytesPerSec},
	})
}

// Link returns the newest measurement of a link.
func (k *Knowledge) Link(probe network.Probe) (_ network.Measure, known bool) {
	if k == nil || k.store == nil || k.fault != nil {
		return network.Measure{}, false
	}
	records, err := k.store.Records(store.Filter{Machine: linkPlatform, Platform: linkPlatform, Subject: probe.Subject(), Newest: 1})
	if k.fail(err) || len(records) == 0 {
		return network.Measure{}, false
	}
	m := network.Measure{LatencySecs: records[0].Numbers["latency_s"], BytesPerSec: records[0].Numbers["bytes_per_s"]}
	return m, m.LatencySecs >= 0 && m.LatencySecs < 3600 && m.BytesPerSec > 0
}
