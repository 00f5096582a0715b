package cli

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/steer"
)

// steering holds the flags that weir tune and weir run --adapt share.
type steering struct {
	config   steer.Config
	interval time.Duration
}

func newSteering(cmd *cobra.Command, window time.Duration, windowUsage string) *steering {
	s := &steering{}
	durationFlag(cmd, "window", &s.config.Window, window, windowUsage)
	durationFlag(cmd, "interval", &s.interval, 0, "The time between two readings. By default, a quarter of the window.")
	durationFlag(cmd, "horizon", &s.config.Horizon, steer.DefaultHorizon, "The longest time over which a change must pay for itself.")
	return s
}

// settle fills in the defaults.
func (s *steering) settle(window time.Duration) error {
	const least = 10 * time.Millisecond
	s.config.Window = cmp.Or(s.config.Window, max(window, s.interval))
	if s.interval = cmp.Or(s.interval, s.config.Window/4); s.interval > s.config.Window {
		return diag.Errorf(diag.Pos{}, "--interval cannot be longer than --window, since a window takes two readings")
	} else if s.interval < least {
		return diag.Errorf(diag.Pos{}, "readings cannot be less than %v apart; lengthen --interval or --window", least)
	}
	return nil
}

// clock returns the pace of the readings.
func (s *steering) clock() steer.Clock { return steer.Every(s.interval) }

// decided prints a decision that is made on the way to a result.
func (c *console) decided(d steer.Decision, fault error) {
	if fault != nil {
		c.warn(fault.Error())
	}
	if d.Cause != steer.Measuring {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.erase()
		fmt.Fprint(c.stderr, draw.Decision(d))
	}
}
