package engine

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/weir/weir/internal/hardware"
)

// jobsBegun and jobsEnded count the process's jobs, which share its processor time.
var jobsBegun, jobsEnded atomic.Int64

// A usage measures one job's processor time.
type usage struct {
	number int64
	alone  bool
	before time.Duration
}

func startUsage() usage {
	number := jobsBegun.Add(1)
	return usage{number: number, alone: jobsEnded.Load() == number-1, before: hardware.Used()}
}

// stop returns 0 if another job ran meanwhile.
func (u usage) stop() time.Duration {
	defer jobsEnded.Add(1)
	if !u.alone || jobsBegun.Load() != u.number {
		return 0
	}
	return hardware.Used() - u.before
}

// stepsPerDoubling is the resolution of [delays]: about 9%.
const stepsPerDoubling = 8

// delays counts latencies by the logarithm of their microseconds.
type delays [32 * stepsPerDoubling]atomic.Int64

func (d *delays) add(delay time.Duration) {
	d[min(int(stepsPerDoubling*math.Log2(float64(max(delay.Microseconds(), 1)))), len(d)-1)].Add(1)
}

// quantile returns 0 if there are none.
func (d *delays) quantile(q float64) time.Duration {
	var total, seen int64
	for i := range d {
		total += d[i].Load()
	}
	for i := range d {
		if seen += d[i].Load(); seen > 0 && float64(seen) >= q*float64(total) {
			return time.Duration(math.Exp2((float64(i)+0.5)/stepsPerDoubling) * float64(time.Microsecond))
		}
	}
	return 0
}
