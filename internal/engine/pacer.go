package engine

import (
	"context"
	"sync"

	"github.com/weir/weir/internal/operator"
)

// A pacer keeps finite sources abreast in event time. A file that raced ahead of another
// would fill the joins and windows downstream with rows that wait for the slow one.
// The source that is furthest behind never waits. A nil pace takes no part.
type pacer struct {
	mu    sync.Mutex
	moved sync.Cond
	paces map[*source]*pace
}

// A pace is one source's recent watermarks, newest first. It may read on while the oldest is ahead of no other source.
type pace struct {
	source  *source
	recent  [4]int64
	readers int
}

func (p *pacer) join(s *source) *pace {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.paces == nil {
		p.paces = map[*source]*pace{}
	}
	if p.paces[s] == nil {
		p.paces[s] = &pace{source: s, recent: [4]int64{operator.Dawn, operator.Dawn, operator.Dawn, operator.Dawn}}
	}
	p.paces[s].readers++
	return p.paces[s]
}

func (p *pacer) leave(own *pace) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if own.readers--; own.readers == 0 {
		delete(p.paces, own.source)
	}
	p.moved.Broadcast()
}

func (p *pacer) report(own *pace, w int64) {
	if own == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	copy(own.recent[1:], own.recent[:])
	own.recent[0] = max(w, own.recent[1])
	p.moved.Broadcast()
}

func (p *pacer) await(ctx context.Context, own *pace) {
	if own == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for ctx.Err() == nil && p.ahead(own) {
		p.moved.Wait()
	}
}

func (p *pacer) ahead(own *pace) bool {
	for _, other := range p.paces {
		if own.recent[len(own.recent)-1] > other.recent[0] {
			return true
		}
	}
	return false
}

// wake makes those who wait look at their context again.
func (p *pacer) wake() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.moved.Broadcast()
}
