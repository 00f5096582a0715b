package spool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/disk"
	"github.com/weir/weir/internal/retry"
)

// A delivery ends with the entry that brings it to either of these.
const deliveryBytes, deliveryEntries = 4 << 20, 1024

var backoff = retry.Backoff(20*time.Millisecond, 5*time.Second).Jitter(0.5)

// A shipper takes a spool's entries to their destination.
type shipper struct {
	*Spool
	to   connector.Destination
	name string

	open    bool
	offered int64 // the most entries that the destination can have
	misses  int   // the failures since it last delivered, or was hurried
	// standstills has the urgent spools that have failed since it connected.
	standstills map[*Spool]standstill
}

// Ship starts to deliver under a name, and goes on until Close, which closes the destination too.
// While that is out of reach it tries again for ever. Any other error ends it, and is passed to failed.
func (s *Spool) Ship(to connector.Destination, name string, failed func(error)) {
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	s.stopShipping = func() error {
		cancel()
		<-stopped
		if err := to.Close(); !errors.Is(err, connector.ErrUnreachable) {
			return err
		}
		return nil
	}
	p := &shipper{Spool: s, to: to, name: name, offered: s.options.Count}
	go func() {
		defer close(stopped)
		if err := p.run(ctx); err != nil {
			s.update(func() { s.failure, s.unreachable = err, nil })
			failed(err)
		}
	}()
}

func (p *shipper) run(ctx context.Context) error {
	for {
		step := p.deliver
		if !p.open {
			step = p.connect
		}
		switch err := step(ctx); {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, connector.ErrUnreachable):
			p.update(func() { p.unreachable, p.lastFailed = err, p.attempts })
			p.open, p.misses = false, p.misses+1
			select {
			case <-time.After(backoff.Pause(p.misses)):
			case <-p.hurry:
				p.misses = 0
			case <-ctx.Done():
				return nil
			}
		case err != nil:
			return err
		}
	}
}

// connect opens the destination, and passes over the entries that it has.
func (p *shipper) connect(ctx context.Context) error {
	p.update(func() { p.attempts++ })
	count, err := p.to.Open(ctx, p.name)
	if err != nil {
		return err
	}
	if l := &p.ledger; l.Sure != certain {
		l.Base, l.Sure = max(l.Base, count-l.Sure), certain
		if err := p.saveLedger(); err != nil {
			return err
		}
	}
	arrived := count - p.ledger.Base
	if arrived > p.offered {
		return fmt.Errorf("the destination has %d entries from %q, which has sent only %d: another job has the same name, or the checkpoint is an old copy; "+
			"start afresh under a new name", arrived, p.name, p.offered)
	}
	for p.delivered < arrived {
		next, bytes, err := p.read(arrived, func([]byte) error { return nil })
		if err == nil {
			err = p.settle(next, bytes)
		}
		if err != nil {
			return err
		}
	}
	p.open, p.standstills = true, map[*Spool]standstill{}
	p.update(func() {
		if p.delivered == p.released {
			p.unreachable = nil
		}
	})
	return nil
}

// deliver waits for entries, and makes one delivery.
func (p *shipper) deliver(ctx context.Context) error {
	var released int64
	p.gather(ctx)
	if !p.await(ctx, func() bool { released = p.released; return p.delivered < released }) {
		return ctx.Err()
	}
	if p.giveWay(ctx); ctx.Err() != nil {
		return ctx.Err()
	}
	var entries []connector.Entry
	next, bytes, err := p.read(released, func(data []byte) error {
		e, err := decode(data)
		entries = append(entries, e)
		return err
	})
	if err != nil {
		return err
	}
	p.offered = max(p.offered, next.count)
	if err := p.to.Deliver(ctx, entries, p.ledger.Base+next.count); err != nil {
		return err
	}
	return p.settle(next, bytes)
}

// gather lets entries pile up for a destination that wants few deliveries.
func (p *shipper) gather(ctx context.Context) {
	if to, ok := p.to.(connector.Gatherer); ok {
		ctx, cancel := context.WithTimeout(ctx, to.Gap())
		defer cancel()
		p.await(ctx, func() bool {
			return p.delivered < p.released && (p.draining || p.released-p.delivered >= deliveryEntries || p.waiting >= min(deliveryBytes, p.options.MostBytes/2))
		})
	}
}

// read passes use the entries of one delivery, which stops short of the count to. It returns the place after them, and their size.
func (p *shipper) read(to int64, use func(entry []byte) error) (next place, bytes int64, err error) {
	p.mu.Lock()
	g := *p.segments[slices.IndexFunc(p.segments, func(g *segment) bool { return g.end > p.delivered })]
	p.mu.Unlock()
	next, err = p.scan(g, place{p.delivered, p.ledger.offset}, min(to, p.delivered+deliveryEntries), func(entry []byte) (bool, error) {
		bytes += int64(disk.RecordOverhead + len(entry))
		return bytes >= deliveryBytes, use(entry)
	})
	return next, bytes, p.explain(err)
}

// settle notes that the entries before next have arrived.
func (p *shipper) settle(next place, bytes int64) error {
	p.ledger.offset, p.misses = next.offset, 0
	p.update(func() { p.delivered, p.waiting, p.unreachable = next.count, p.waiting-bytes, nil })
	return p.prune()
}
