package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/weir/weir/benchmarks/rig"
	"github.com/weir/weir/internal/table/spread"
)

// skewed gives the first tenth of the keys over half of the writes.
func skewed(r *rand.Rand) int { return int(rows * math.Pow(r.Float64(), 4)) }

// skew starts from two nodes with equal rows, adds a third, and balances once. PostgreSQL's own counts judge the result.
func skew(s subject) (rig.Figure, error) {
	if err := weir("table nodes add t second "+s.Nodes()[1], fmt.Sprint("table nodes split t ", rows/2), fmt.Sprintf("table nodes move t %d second", rows/2)); err != nil {
		return rig.Figure{}, err
	}
	before, err := s.shares(spread.LoadWindow / 4)
	if err != nil {
		return rig.Figure{}, err
	}
	c, err := s.write(skewed)
	began := time.Now()
	if err == nil {
		err = weir("table nodes add t third "+s.Nodes()[2], "table nodes balance t --apply")
	}
	took := time.Since(began)
	if c.stop(); err != nil {
		return rig.Figure{}, err
	}
	after, err := s.shares(10 * time.Second)
	if err != nil {
		return rig.Figure{}, err
	}
	fmt.Printf("Each node's share of the rows written: %.2f before, and %.2f after.\n", before, after)
	off := func(shares []float64) float64 { return max(3*slices.Max(shares)-1, 1-3*slices.Min(shares)) }
	return rig.Figure{
		Text: fmt.Sprintf("Skew: the node that is furthest from even went from %.0f%% off to %.0f%% (target 20%%), in %.0f s and with %d failed writes.", 100*off(before), 100*off(after), took.Seconds(), c.failed.Load()),
		Met:  off(after) <= 0.2 && c.failed.Load() == 0,
	}, nil
}

// shares writes for a while, and returns each server's share of the rows that were inserted and deleted.
func (s subject) shares(d time.Duration) ([]float64, error) {
	before, err := s.written()
	if err != nil {
		return nil, err
	}
	c, err := s.write(skewed)
	time.Sleep(d)
	if c.stop(); err != nil {
		return nil, err
	}
	shares, err := s.written()
	if err != nil {
		return nil, err
	}
	total := 0.0
	for i := range shares {
		shares[i] -= before[i]
		total += shares[i]
	}
	for i := range shares {
		shares[i] /= total
	}
	return shares, nil
}

func (s subject) written() (counts []float64, err error) {
	time.Sleep(time.Second) // a server process adds its counts as it ends
	tier, err := s.view.Nodes()
	for i := 0; i < len(s.PostgresNodes) && err == nil; i++ {
		var conn *pgx.Conn
		if conn, err = pgx.Connect(ctx, s.PostgresNodes[i]); err == nil {
			counts = append(counts, 0)
			err = conn.QueryRow(ctx, "SELECT coalesce(sum(n_tup_ins + n_tup_del), 0)::float8 FROM pg_stat_user_tables WHERE relname = $1", tier.Name+"_rows").Scan(&counts[i])
			_ = conn.Close(ctx) // it has only read
		}
	}
	return counts, err
}
