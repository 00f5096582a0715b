package mqtt

import (
	"context"
	"errors"
	"time"

	"github.com/eclipse/paho.golang/paho"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/retry"
)

// A session fills an inbox, and connects again whenever its connection is lost.
type session struct {
	address Address
	id      identity
	inbox   *inbox

	stop context.CancelFunc
	last chan *connection // gets the connection as the session ends
}

// join fails unless the first connection succeeds.
func (a Address) join(ctx context.Context, id identity, in *inbox) (*session, error) {
	life, stop := context.WithCancel(context.Background())
	s := &session{address: a, id: id, inbox: in, stop: stop, last: make(chan *connection, 1)}
	receive := func(via *connection, p *paho.Publish) { in.add(life, via, p) }
	c, err := a.connect(ctx, id, receive)
	if err != nil {
		stop()
		return nil, err
	}
	go func() { s.last <- s.keep(life, c, receive) }()
	return s, nil
}

func (s *session) keep(ctx context.Context, c *connection, receive func(*connection, *paho.Publish)) *connection {
	for try, backoff := 1, retry.Backoff(100*time.Millisecond, 2*time.Second); ; try++ {
		select {
		case <-c.client.Done():
		case <-ctx.Done():
			return c
		}
		if retry.Sleep(ctx, backoff.Pause(try)) != nil {
			return c
		}
		next, err := s.address.connect(ctx, s.id, receive)
		if err == nil {
			c, try = next, 0
		} else if ctx.Err() == nil && !errors.Is(err, connector.ErrUnreachable) {
			s.inbox.fail(err)
			return c
		}
	}
}

// leave ends the session's connection and, with forget, has the broker drop what it keeps for it.
func (s *session) leave(forget bool) {
	s.stop()
	(<-s.last).close(forget)
}
