package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"time"
)

// torment keeps the job going for the length of the run, and leaves it running. The first and the last quarter are
// short lives. The half between them is one life, which loses its broker for a while.
func (s *soak) torment(ctx context.Context, random *rand.Rand) error {
	at := func(share float64) time.Time { return s.began.Add(time.Duration(share * float64(*length))) }
	if err := s.shortLives(ctx, random, at(0.25)); err != nil {
		return err
	}
	l, err := s.begin()
	if err != nil {
		return err
	}
	if s.longest = l; l.lasts(time.Until(at(0.5))) {
		if err := s.outage(func() {}); err != nil {
			return err
		}
	}
	if !l.lasts(time.Until(at(0.75))) {
		return s.died(l)
	}
	s.longestLasted = time.Since(l.began)
	// Both die at once, so that the next life finds whatever transactions were open.
	if err := s.outage(func() { s.kill(l) }); err != nil {
		return err
	}
	if err := s.shortLives(ctx, random, at(1)); err != nil {
		return err
	}
	_, err = s.begin()
	return err
}

// shortLives kills half of them as they start, recover or catch up, and the others at any time in their first minute or so.
func (s *soak) shortLives(ctx context.Context, random *rand.Rand, until time.Time) error {
	spans := []time.Duration{300 * time.Millisecond, 3 * time.Second, *length / 100, *length / 30}
	for time.Now().Before(until) && ctx.Err() == nil {
		l, err := s.begin()
		if err != nil {
			return err
		}
		if !l.lasts(min(time.Until(until), time.Duration(random.Int64N(int64(spans[random.IntN(len(spans))]))))) {
			return s.died(l)
		}
		s.kill(l)
	}
	return context.Cause(ctx)
}

func (s *soak) kill(l *life) {
	lasted := time.Since(l.began)
	if s.kills++; lasted < time.Second {
		s.earlyKills++
	}
	l.kill()
	s.tell("killed Weir after %v", lasted.Round(time.Millisecond))
}

func (s *soak) died(l *life) error {
	return fmt.Errorf("weir ended by itself with %v", l.cmd.ProcessState)
}

// outage kills the broker, and returns when it is ready again.
func (s *soak) outage(meanwhile func()) error {
	cluster := func(command string) error {
		if out, err := exec.Command("python3", "-B", "integration/cluster/cluster.py", command, "kafka").CombinedOutput(); err != nil {
			return fmt.Errorf("%s kafka: %w\n%s", command, err, out)
		}
		return nil
	}
	err := cluster("kill")
	s.brokerKills++
	s.tell("killed the broker")
	meanwhile()
	err = cmp.Or(err, cluster("start"))
	s.tell("the broker is back")
	return err
}
