package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weir/weir/benchmarks/rig"
	"github.com/weir/weir/integration/cluster"
	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/cli"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/table"
	"github.com/weir/weir/internal/table/delta"
)

const rows, writers = 600_000, 4

var ctx = context.Background()

// A subject is the table t, with its rows in the hot tier on the first server.
type subject struct {
	cluster.Cluster
	view *table.View
}

func weir(commands ...string) error {
	for _, command := range commands {
		var said strings.Builder
		if cli.Run(ctx, strings.Fields(command), strings.NewReader(""), &said, &said) != 0 {
			return fmt.Errorf("weir %s: %s", command, &said)
		} else if strings.HasPrefix(command, "table nodes") {
			fmt.Print(said.String())
		}
	}
	return nil
}

func onTable(measure func(subject) (rig.Figure, error)) func() (rig.Figure, error) {
	return func() (_ rig.Figure, err error) {
		var s subject
		home, err := os.MkdirTemp("", "weir-nodes-")
		if err != nil {
			return rig.Figure{}, err
		}
		defer os.RemoveAll(home)
		if s.Cluster, err = cluster.Find(".", cluster.Postgres, cluster.Postgres2, cluster.Postgres3); err != nil {
			return rig.Figure{}, err
		} else if err := errors.Join(os.Setenv("WEIR_HOME", home), os.Setenv(cluster.NodeVariable, s.Password), weir(
			"table create t --columns id=integer --columns time=time --columns v=integer --columns note=string",
			"table tier t --key id --time time --hot "+s.Nodes()[0])); err != nil {
			return rig.Figure{}, err
		}
		defer func() { err = errors.Join(err, weir("table drop t --delete-rows")) }()
		t, err := table.In(home).Open("t")
		if err == nil {
			s.view, err = t.View(ctx, delta.Latest)
		}
		if err == nil {
			err = s.fill()
		}
		if err != nil {
			return rig.Figure{}, err
		}
		return measure(s)
	}
}

func (s subject) rowsOf(from, to int) *batch.Batch {
	b := batch.New(s.view.Schema.Types())
	for id := from; id < to; id++ {
		b.AppendValues(id, time.Now().UnixMicro(), 0, fmt.Sprintf("%064d", id))
	}
	return b
}

func (s subject) fill() error {
	tiers, err := s.view.Tiers(ctx)
	if err != nil {
		return err
	}
	defer tiers.Close()
	for from := 0; from < rows && err == nil; from += 50_000 {
		err = tiers.Insert(ctx, s.rowsOf(from, from+50_000))
	}
	return err
}

// A crowd writes as fast as it can, a row at a time: half updates, a quarter deletes, and a quarter inserts of what it has deleted.
type crowd struct {
	done, failed, slowest atomic.Int64
	failure               atomic.Pointer[error]
	over                  atomic.Bool
	working               sync.WaitGroup
}

func (s subject) write(pick func(*rand.Rand) int) (*crowd, error) {
	c, set := &crowd{}, operator.Columns(s.view.Schema, 0, 1, 2, 3)
	raised, err := syntax.ParseExpr("v + 1", diag.Pos{})
	if err == nil {
		set[2], err = expr.Bind(raised, s.view.Schema)
	}
	for own := 0; own < writers && err == nil; own++ {
		var tiers *table.Tiers
		if tiers, err = s.view.Tiers(ctx); err != nil {
			break
		}
		c.working.Go(func() {
			defer tiers.Close()
			for random := rand.New(rand.NewPCG(*rig.Seed, uint64(own))); !c.over.Load(); {
				id := pick(random)/writers*writers + own
				where := &syntax.Expr{Op: syntax.Binary, Text: "=", Args: []*syntax.Expr{syntax.Ref("id"), {Op: syntax.Number, Text: fmt.Sprint(id)}}}
				if random.IntN(3) > 0 {
					c.time(func() (int64, error) { return tiers.Update(ctx, where, set) })
					continue
				}
				c.time(func() (int64, error) { return tiers.Delete(ctx, where) })
				c.time(func() (int64, error) { return 1, tiers.Insert(ctx, s.rowsOf(id, id+1)) })
			}
		})
	}
	return c, err
}

// time counts a write as failed unless it changes its one row.
func (c *crowd) time(write func() (int64, error)) {
	began := time.Now()
	changed, err := write()
	if err == nil && changed != 1 {
		err = fmt.Errorf("a write changed %d rows", changed)
	}
	if err != nil {
		c.failed.Add(1)
		c.failure.Store(&err)
		return
	}
	c.done.Add(1)
	for took, was := int64(time.Since(began)), c.slowest.Load(); took > was && !c.slowest.CompareAndSwap(was, took); {
		was = c.slowest.Load()
	}
}

func (c *crowd) stop() {
	c.over.Store(true)
	if c.working.Wait(); c.failure.Load() != nil {
		fmt.Println("The last write to fail:", *c.failure.Load())
	}
}

// A stretch is what a crowd did for some time.
type stretch struct {
	writes        int64
	took, slowest time.Duration
}

func (s *stretch) add(o stretch) {
	s.writes, s.took, s.slowest = s.writes+o.writes, s.took+o.took, max(s.slowest, o.slowest)
}

func (s stretch) rate() float64 { return float64(s.writes) / s.took.Seconds() }

func (s stretch) String() string {
	return fmt.Sprintf("%.0f writes/s for %.1f s, and the slowest took %d ms", s.rate(), s.took.Seconds(), s.slowest.Milliseconds())
}

func (c *crowd) during(work func() error) (stretch, error) {
	c.slowest.Store(0)
	before, began := c.done.Load(), time.Now()
	err := work()
	return stretch{c.done.Load() - before, time.Since(began), time.Duration(c.slowest.Load())}, err
}

func (c *crowd) over5s() stretch {
	s, _ := c.during(func() error { time.Sleep(5 * time.Second); return nil })
	return s
}
