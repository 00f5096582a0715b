// Package hardware says what this machine is, and measures what it can do. Begin with [Measure].
package hardware

import (
	"errors"
	"fmt"
	"math"
)

// A Profile is what one kind of machine can do. It is stored and shared as JSON.
type Profile struct {
	Processor string `json:"processor"`
	// Cores is how many the process may use. Speedup is how many times one core's work they do
	// together, which is less where they are threads of one core, or are shared with others.
	Cores   float64 `json:"cores"`
	Speedup float64 `json:"speedup"`
	ClockHz float64 `json:"clock_hz"`
	// Ladder rises from the first cache to main memory.
	Ladder      []Rung  `json:"ladder"`
	BytesPerSec float64 `json:"bytes_per_s"`
	Handover
}

// A Rung is the time of one dependent read, at a random place in so much memory.
type Rung struct {
	Bytes float64 `json:"bytes"`
	Secs  float64 `json:"s"`
}

// Handover is the processor time that it takes to get rows from task to task. An engine measures it.
type Handover struct {
	// QueueSecs is for one batch between two busy tasks, and WakeSecs for one that finds its task asleep.
	QueueSecs float64 `json:"queue_s"`
	WakeSecs  float64 `json:"wake_s"`
	// PartitionSecs is for sending one row by its key, besides copying it.
	PartitionSecs float64 `json:"partition_s"`
	// MergeSecs is for one batch that shares its queue with those of another sender.
	MergeSecs float64 `json:"merge_s"`
	// Efficiency is the share of the cores' time that a plan with work for all of them gets to use.
	Efficiency float64 `json:"efficiency"`
}

// Typical stands for a machine that has not been measured.
func Typical() Profile {
	return Profile{
		Processor: "a typical server", Cores: 1, Speedup: 1, ClockHz: 3e9, BytesPerSec: 10e9,
		Ladder:   []Rung{{32 << 10, 1.5e-9}, {256 << 10, 4e-9}, {4 << 20, 15e-9}, {64 << 20, 100e-9}, {256 << 20, 130e-9}},
		Handover: Handover{QueueSecs: 1e-6, WakeSecs: 30e-6, PartitionSecs: 8e-9, MergeSecs: 0.2e-6, Efficiency: 1},
	}
}

// LatencySecs is the time of one read in so much memory. Between rungs it follows a power law.
func (p Profile) LatencySecs(bytes float64) float64 {
	below := p.Ladder[0]
	for _, above := range p.Ladder {
		if bytes <= above.Bytes {
			if above == below {
				break
			}
			return below.Secs * math.Pow(above.Secs/below.Secs, math.Log(bytes/below.Bytes)/math.Log(above.Bytes/below.Bytes))
		}
		below = above
	}
	return below.Secs
}

// Usable is the part of so many cores that a plan can keep busy.
func (p Profile) Usable(cores float64) float64 { return max(min(cores, 1), cores*p.Efficiency) }

// leastContention is what each further task adds to the others' time, even where cores share only their memory.
const leastContention = 0.02

// Contention is how many times longer a row takes when so many tasks run at once.
func (p Profile) Contention(tasks float64) float64 {
	shared := 0.0
	if p.Cores > 1 {
		shared = max(0, p.Cores/p.Speedup-1) * min(1, (tasks-1)/(p.Cores-1))
	}
	return 1 + max(shared, leastContention*(tasks-1))
}

// Check refuses a profile that no measurement could have given.
func (p Profile) Check() error {
	for _, f := range []struct {
		key                string
		value, least, most float64
	}{
		{"cores", p.Cores, 1e-3, 1e5}, {"speedup", p.Speedup, 1e-3, 1e5}, {"clock_hz", p.ClockHz, 1e5, 1e12}, {"bytes_per_s", p.BytesPerSec, 1e3, 1e15},
		{"queue_s", p.QueueSecs, 0, 1}, {"wake_s", p.WakeSecs, 0, 1}, {"partition_s", p.PartitionSecs, 0, 1}, {"merge_s", p.MergeSecs, 0, 1},
		{"efficiency", p.Efficiency, 0.01, 1},
	} {
		if !(f.value >= f.least && f.value <= f.most) {
			return fmt.Errorf("%s is %g, and must be from %g to %g", f.key, f.value, f.least, f.most)
		}
	}
	if len(p.Ladder) == 0 {
		return errors.New("the ladder has no rungs")
	}
	for i, r := range p.Ladder {
		if !(r.Bytes > 0 && r.Secs > 0 && r.Secs < 1) || i > 0 && r.Bytes <= p.Ladder[i-1].Bytes {
			return errors.New("the ladder needs rising sizes, each with a time between 0 and 1 s")
		}
	}
	return nil
}
