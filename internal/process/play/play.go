// Package play makes up an event log by running a model at random. Equal seeds give equal logs.
package play

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/process/petri"
)

const (
	// maxFirings is where a run is taken never to end.
	maxFirings = 10_000
	// maxCases and maxEvents keep a log within memory.
	maxCases, maxEvents = 1_000_000, 20_000_000
	// Runs that fail may look at spareLooks transitions in all, and at wasteRatio more for each that a good run looks at.
	spareLooks, wasteRatio = 50_000_000, 100
	// NoiseKey is the attribute that says what noise did to a case.
	NoiseKey = "noise"
)

// Options are a request's keys, and the command has flags of the same names.
type Options struct {
	Cases int     `json:"cases,omitempty" min:"1" doc:"How many cases to make, up to a million. By default 1000."`
	Noise float64 `json:"noise,omitempty" min:"0" doc:"The share of cases, from 0 to 1, in which one event is dropped, swapped with the next, inserted or repeated."`
	Seed  int     `json:"seed,omitempty" min:"0" doc:"Each seed gives another log. The same one gives the same cases at any noise, but for the noise."`
	// MostEvents, if set, is a lower limit than the usual one.
	MostEvents int `json:"-"`
}

func (o Options) validate() error {
	if o.Cases > maxCases {
		return diag.Errorf(diag.Pos{}, "the limit is %d cases, not %d; make several logs with different seeds", maxCases, o.Cases)
	} else if o.Noise > 1 {
		return diag.Errorf(diag.Pos{}, "noise is a share from 0 to 1, not %v; write 20%% as 0.2", o.Noise)
	}
	return nil
}

type player struct {
	net        *petri.Net
	random     *rand.Rand
	activities []process.Activity // of the transitions
	marking    petri.Marking
	enabled    []int
	steps      []process.Activity

	deadlocks, endless int
	used, wasted       int64
}

// Log runs the net from its initial marking to its final one for each case. Runs that never get there are
// left out, with a warning. If nearly all are, that is an error.
func Log(ctx context.Context, net *petri.Net, o Options) (*process.Log, error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	stream := func(n uint64) *rand.Rand { return rand.New(rand.NewPCG(uint64(o.Seed), n)) }
	log, p := &process.Log{Name: net.Name}, player{net: net, random: stream(1)}
	for _, t := range net.Transitions {
		if !t.Silent {
			log.Activities = append(log.Activities, t.Label)
		}
	}
	log.Activities = slices.Compact(slices.Sorted(slices.Values(log.Activities)))
	for _, t := range net.Transitions {
		step, _ := log.Find(t.Label)
		p.activities = append(p.activities, step)
	}
	most := cmp.Or(o.MostEvents, maxEvents)
	clock, noise, events := newClock(stream(2), len(log.Activities)), stream(3), 0
	for len(log.Cases) < cmp.Or(o.Cases, 1000) {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		} else if p.wasted > spareLooks+wasteRatio*p.used {
			return nil, diag.Errorf(diag.Pos{}, "the model hardly ever reaches its final marking: %d runs did, %s; mend it, or mine one with the inductive miner", len(log.Cases), p.failures())
		} else if !p.run() {
			continue
		} else if events += len(p.steps); events > most {
			return nil, diag.Errorf(diag.Pos{}, "the log would have more than the limit of %d events; ask for at most %d cases", most, len(log.Cases))
		}
		c := process.Case{ID: strconv.Itoa(len(log.Cases) + 1), Steps: slices.Clone(p.steps), Times: clock.times(p.steps)}
		if noise.Float64() < o.Noise && len(log.Activities) > 0 {
			c.Attributes = []process.Attribute{{Type: "string", Key: NoiseKey, Value: disturb(noise, &c, len(log.Activities), clock.arrival)}}
		}
		log.Cases = append(log.Cases, c)
	}
	if p.deadlocks+p.endless > 0 {
		log.Warnings = []string{"some runs never reached the model's final marking, and were made again: " + p.failures()}
	}
	return log, nil
}

func (p *player) failures() string {
	return fmt.Sprintf("%d ended in a deadlock, and %d were still going after %d transitions", p.deadlocks, p.endless, maxFirings)
}

// run fires any enabled transition as likely as another. In the final marking, to stop is one more choice.
func (p *player) run() (ended bool) {
	p.marking, p.steps = append(p.marking[:0], p.net.Initial...), p.steps[:0]
	looks := int64(0)
	for range maxFirings {
		p.enabled, looks = p.enabled[:0], looks+int64(len(p.net.Transitions)+len(p.marking))
		for i := range p.net.Transitions {
			if p.net.Transitions[i].Enabled(p.marking) {
				p.enabled = append(p.enabled, i)
			}
		}
		if slices.Equal(p.marking, p.net.Final) && p.random.IntN(len(p.enabled)+1) == 0 {
			p.used += looks
			return true
		} else if len(p.enabled) == 0 {
			p.deadlocks, p.wasted = p.deadlocks+1, p.wasted+looks
			return false
		}
		i := p.enabled[p.random.IntN(len(p.enabled))]
		if p.net.Transitions[i].Fire(p.marking); !p.net.Transitions[i].Silent {
			p.steps = append(p.steps, p.activities[i])
		}
	}
	p.endless, p.wasted = p.endless+1, p.wasted+looks
	return false
}

// second is in a log's unit of time.
const second = int64(time.Second / time.Microsecond)

// A clock has cases arrive at random, ten minutes apart on average, and gives each activity its own mean time.
type clock struct {
	random  *rand.Rand
	arrival int64
	seconds []float64
}

func newClock(random *rand.Rand, activities int) *clock {
	c := &clock{random: random, arrival: time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC).UnixMicro()}
	for range activities {
		c.seconds = append(c.seconds, 60*math.Pow(240, random.Float64())) // from a minute to four hours
	}
	return c
}

// wait is whole seconds, and at least two, so that noise can put an event within it.
func (c *clock) wait(mean float64) int64 { return (2 + int64(mean*c.random.ExpFloat64())) * second }

func (c *clock) times(steps []process.Activity) []int64 {
	c.arrival += c.wait(600)
	times, now := make([]int64, len(steps)), c.arrival
	for i, step := range steps {
		now += c.wait(c.seconds[step])
		times[i] = now
	}
	return times
}

// disturb makes one change to a case, and names it. Its times still rise.
func disturb(random *rand.Rand, c *process.Case, activities int, arrival int64) string {
	insert := func(at int, step process.Activity) {
		after := arrival
		if at > 0 {
			after = c.Times[at-1]
		}
		c.Steps, c.Times = slices.Insert(c.Steps, at, step), slices.Insert(c.Times, at, after+second)
	}
	for n := len(c.Steps); ; {
		switch kind, at := random.IntN(4), random.IntN(n+1); {
		case kind == 0:
			insert(at, process.Activity(random.IntN(activities)))
			return "inserted"
		case kind == 1 && at < n:
			insert(at+1, c.Steps[at])
			return "repeated"
		case kind == 2 && at < n && n > 1:
			c.Steps, c.Times = slices.Delete(c.Steps, at, at+1), slices.Delete(c.Times, at, at+1)
			return "dropped"
		case kind == 3 && at+1 < n && c.Steps[at] != c.Steps[at+1]:
			c.Steps[at], c.Steps[at+1] = c.Steps[at+1], c.Steps[at]
			return "swapped"
		}
	}
}
