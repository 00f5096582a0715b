package search

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// A Pause holds searches still. Time that passes meanwhile does not count toward their limits.
// The zero value is not paused, and any goroutine may call its methods.
type Pause struct {
	paused atomic.Bool

	mu      sync.Mutex
	resumed chan struct{} // closed by Resume
	since   time.Time
	total   time.Duration // of the pauses that have ended
}

// Pause makes the searches wait at their next check, using no processor.
func (p *Pause) Pause() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.paused.Swap(true) {
		p.resumed, p.since = make(chan struct{}), time.Now()
	}
}

// Resume lets them go on from where they were.
func (p *Pause) Resume() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.paused.Swap(false) {
		p.total += time.Since(p.since)
		close(p.resumed)
	}
}

// wait returns once the pause or ctx has ended.
func (p *Pause) wait(ctx context.Context) {
	if !p.paused.Load() {
		return
	}
	p.mu.Lock()
	resumed := p.resumed
	p.mu.Unlock()
	select {
	case <-resumed:
	case <-ctx.Done():
	}
}

// Now returns the time on a clock that stands still during pauses. A nil Pause never pauses.
func (p *Pause) Now() time.Time {
	if p == nil {
		return time.Now()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.paused.Load() {
		return p.since.Add(-p.total)
	}
	return time.Now().Add(-p.total)
}

// stopper returns a search's model.Control.Stopped, and a function that frees its timer.
func (c Config) stopper(ctx context.Context) (stopped func() bool, release func()) {
	var expired, released atomic.Bool
	stopped = func() bool {
		if c.Pause != nil {
			c.Pause.wait(ctx)
		}
		return expired.Load() || ctx.Err() != nil
	}
	if c.TimeLimit <= 0 {
		expired.Store(c.TimeLimit < 0)
		return stopped, func() {}
	}
	deadline := c.Pause.Now().Add(c.TimeLimit)
	var check func()
	check = func() {
		if left := deadline.Sub(c.Pause.Now()); left <= 0 {
			expired.Store(true)
		} else if !released.Load() {
			time.AfterFunc(max(left, 10*time.Millisecond), check)
		}
	}
	timer := time.AfterFunc(c.TimeLimit, check)
	return stopped, func() {
		released.Store(true)
		timer.Stop()
	}
}
