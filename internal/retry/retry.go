// Package retry paces whatever is tried again or polled. What is worth another try is for the caller to say:
//
//	for range retry.Every(time.Second).Times(5).Tries(ctx) {
//		if err = call(ctx); !errors.Is(err, ErrRefused) {
//			break
//		}
//	}
package retry

import (
	"context"
	"iter"
	"math"
	"math/rand/v2"
	"time"
)

// A Policy is the pauses between tries, and when to give up, which by default is never. Begin with [Every] or [Backoff].
type Policy struct {
	first, longest time.Duration
	growth, jitter float64
	times          int
	within         time.Duration
}

// Every always pauses for as long.
func Every(pause time.Duration) Policy { return Backoff(pause, pause) }

// Backoff doubles the pause each time, up to the longest.
func Backoff(first, longest time.Duration) Policy {
	return Policy{first: first, longest: longest, growth: 2, times: math.MaxInt, within: math.MaxInt64}
}

// Growth multiplies the pause by another factor than two.
func (p Policy) Growth(factor float64) Policy {
	p.growth = factor
	return p
}

// Jitter leaves out a random part of each pause, up to a share of it, so that those who failed together do not return together.
func (p Policy) Jitter(share float64) Policy {
	p.jitter = share
	return p
}

// Times gives up after so many tries in all.
func (p Policy) Times(tries int) Policy {
	p.times = tries
	return p
}

// Within gives up on a try that would begin longer than this after the first began.
func (p Policy) Within(limit time.Duration) Policy {
	p.within = limit
	return p
}

// Pause is how long to wait after a try, counted from 1. It is for a loop that [Policy.Tries] does not fit.
func (p Policy) Pause(try int) time.Duration {
	pause := min(float64(p.first)*math.Pow(p.growth, float64(try-1)), float64(p.longest))
	return time.Duration(pause * (1 - p.jitter*rand.Float64()))
}

// Tries counts from 1, and pauses before each number but the first, which always comes. It ends when the policy gives up or ctx ends.
func (p Policy) Tries(ctx context.Context) iter.Seq[int] {
	return func(yield func(int) bool) {
		for try, began := 1, time.Now(); yield(try) && try < p.times; try++ {
			if pause := p.Pause(try); time.Since(began)+pause > p.within || Sleep(ctx, pause) != nil {
				return
			}
		}
	}
}

// Sleep waits, unless ctx ends or has ended, and then returns its error.
func Sleep(ctx context.Context, pause time.Duration) error {
	if pause > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
	return ctx.Err()
}
