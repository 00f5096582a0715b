package main

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/weir/weir/benchmarks/rig"
)

// move takes a third of the rows round the three nodes, while writers use all of them. The usual rate is measured before and after each move.
func move(s subject) (rig.Figure, error) {
	c, err := s.write(func(r *rand.Rand) int { return r.IntN(rows) })
	defer c.stop()
	if err != nil {
		return rig.Figure{}, err
	}
	fmt.Println("Not spread:", c.over5s())
	if err := weir("table nodes add t second "+s.Nodes()[1], "table nodes add t third "+s.Nodes()[2],
		fmt.Sprint("table nodes split t ", rows/3), fmt.Sprint("table nodes split t ", 2*rows/3),
		fmt.Sprintf("table nodes move t %d second", rows/3), fmt.Sprintf("table nodes move t %d third", 2*rows/3)); err != nil {
		return rig.Figure{}, err
	}
	var usual, moving stretch
	for _, node := range []string{"second", "third", "first", ""} {
		calm := c.over5s()
		fmt.Println("At rest:   ", calm)
		if usual.add(calm); node == "" {
			break
		}
		one, err := c.during(func() error { return weir("table nodes move t 0 " + node) })
		if err != nil {
			return rig.Figure{}, err
		}
		fmt.Println("Moving:    ", one)
		moving.add(one)
	}
	share := moving.rate() / usual.rate()
	return rig.Figure{
		Text: fmt.Sprintf("Moves: %d writes failed (target 0), the slowest took %d ms (target under 250), and they ran at %.0f%% of the usual rate (target 70%%).",
			c.failed.Load(), moving.slowest.Milliseconds(), 100*share),
		Met: c.failed.Load() == 0 && moving.slowest < 250*time.Millisecond && share >= 0.7,
	}, nil
}
