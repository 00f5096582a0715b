package hardware

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Measure profiles the processor and the memory, in about the given time and a fraction of a
// second for setting up. It leaves the [Handover] as is typical.
func Measure(ctx context.Context, budget time.Duration) (Profile, error) {
	p := Typical()
	p.Processor, p.Cores = processor(), Cores()
	p.ClockHz = best(budget/20, addChain)
	p.Speedup = speedup(budget/2, p.Cores)

	const lineWords, mostBytes = 8, 256 << 20
	memory := make([]uint64, min(mostBytes, cmp.Or(MemoryBytes()/8, mostBytes))/8)
	p.Ladder = nil
	for words := 2 << 10; words <= len(memory) && ctx.Err() == nil; words *= 4 {
		secs := 1 / best(budget/24, chase(memory[:words], lineWords))
		if n := len(p.Ladder); n > 0 {
			secs = max(secs, p.Ladder[n-1].Secs) // more memory is never quicker
		}
		p.Ladder = append(p.Ladder, Rung{Bytes: float64(8 * words), Secs: secs})
	}
	p.BytesPerSec = best(budget/10, func() float64 { return float64(2 * 8 * copy(memory[len(memory)/2:], memory[:len(memory)/2])) })
	return p, ctx.Err()
}

// best repeats some work, which returns its amount, and gives the highest rate. A disturbance can only lower a rate.
func best(budget time.Duration, work func() float64) (perSec float64) {
	for began, rounds := time.Now(), 0; rounds < 2 || time.Since(began) < budget; rounds++ {
		start, amount := time.Now(), 0.0
		for time.Since(start) < time.Millisecond {
			amount += work()
		}
		perSec = max(perSec, amount/time.Since(start).Seconds())
	}
	return perSec
}

// kept stops the compiler from knowing a loop's inputs, and from dropping its result.
var kept atomic.Uint64

// addChain returns the cycles that it took: each step needs the one before, and takes one cycle on any processor.
func addChain() float64 {
	const rounds, steps = 20_000, 16
	x, a, b := kept.Load(), kept.Load()|1, kept.Load()|6
	for range rounds {
		x = (((x + a) ^ b) + a) ^ b
		x = (((x + a) ^ b) + a) ^ b
		x = (((x + a) ^ b) + a) ^ b
		x = (((x + a) ^ b) + a) ^ b
	}
	kept.Store(x)
	return rounds * steps
}

// churn keeps all of a core's units busy, so that two threads of one core get in each other's way.
func churn() {
	a, b, c, d := kept.Load(), uint64(2), uint64(3), uint64(4)
	for i := range uint64(50_000) {
		a, b, c, d = a^(a>>7)+i, b^(b<<9)+i, c^(c>>5)+i, d^(d<<3)+i
	}
	kept.Store(a + b + c + d)
}

// speedup sets the work of all the cores beside that of one, in turns, so that both meet the same neighbours.
func speedup(budget time.Duration, cores float64) float64 {
	if cores <= 1 {
		return cores
	}
	const turns = 5
	rate := func(threads int) float64 {
		var done atomic.Int64
		var all sync.WaitGroup
		start := time.Now()
		for range threads {
			all.Go(func() {
				for ok := true; ok; ok = time.Since(start) < budget/(2*turns) {
					churn()
					done.Add(1)
				}
			})
		}
		all.Wait()
		return float64(done.Load()) / time.Since(start).Seconds()
	}
	ratios := make([]float64, turns)
	for i := range ratios {
		ratios[i] = rate(int(math.Ceil(cores))) / rate(1)
	}
	slices.Sort(ratios)
	return min(max(ratios[turns/2], 1), cores)
}

// chase links the cache lines of memory into one random cycle, which no prefetcher can follow. The function that it returns walks on, and counts its reads.
func chase(memory []uint64, lineWords int) func() float64 {
	lines, random := len(memory)/lineWords, rand.New(rand.NewPCG(1, 1))
	for i := range lines {
		memory[i*lineWords] = uint64(i * lineWords)
	}
	for i := lines - 1; i > 0; i-- { // Sattolo's shuffle leaves a single cycle
		a, b := i*lineWords, random.IntN(i)*lineWords
		memory[a], memory[b] = memory[b], memory[a]
	}
	var last uint64
	return func() float64 {
		const reads = 4096
		at := last
		for range reads {
			at = memory[at]
		}
		last = at
		return reads
	}
}
