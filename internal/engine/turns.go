package engine

import "sync"

// turns lets goroutines that hold the tickets 0, 1, 2… do something in that order.
type turns struct {
	mu      sync.Mutex
	changed sync.Cond
	next    int64          // all before it are done
	early   map[int64]bool // done, but ahead of next
}

func newTurns() *turns {
	t := &turns{early: map[int64]bool{}}
	t.changed.L = &t.mu
	return t
}

// await waits until every earlier ticket is done.
func (t *turns) await(ticket int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.next < ticket {
		t.changed.Wait()
	}
}

// done must be called once for every ticket, whether or not its holder waited.
func (t *turns) done(ticket int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.early[ticket] = true; t.early[t.next]; t.next++ {
		delete(t.early, t.next)
	}
	t.changed.Broadcast()
}
