package search_test

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weir/weir/internal/search"
)

func TestProgressOnlyImproves(t *testing.T) {
	t.Parallel()
	for seed := range seeds() / 20 {
		p := randomProblem(seed, 10, 2000)
		optimum := solve(t, p, search.Config{Algorithm: "exhaustive"})
		for _, algorithm := range search.Algorithms() {
			var last search.Result
			got := solve(t, p, search.Config{Algorithm: algorithm, Progress: func(r search.Result) {
				checkPlan(t, p, r)
				worse := last.Options != nil && (r.Options == nil || r.Cost > last.Cost) || r.Bound < last.Bound*(1-tolerance)
				if worse || optimum.Options != nil && r.Bound > optimum.Cost {
					t.Errorf("%s: %s reports %+v after %+v, and the optimum is %+v", p.Name, algorithm, r, last, optimum)
				}
				last = r
			}})
			if !slices.Equal(last.Options, got.Options) {
				t.Fatalf("%s: %s last reported %+v, but gives %+v", p.Name, algorithm, last, got)
			}
		}
	}
}

func TestStartIsKeptUnlessBeaten(t *testing.T) {
	p := example("read write<read", "a-b:1")
	offer(p, "read", "a", 1)
	offer(p, "read", "b", 1.5)
	offer(p, "read", "b", 9)
	offer(p, "read", "b", 0).Utilization = 2
	offer(p, "write", "b", 0)
	best, poor := []int{1, 4}, []int{2, 4}
	compiled, err := p.Compile()
	expect(t, "error", err, nil)
	for _, algorithm := range search.Algorithms() {
		from := func(start []int, limit time.Duration) search.Result {
			return solve(t, p, search.Config{Algorithm: algorithm, Start: start, TimeLimit: limit})
		}
		unaided := from(nil, 0).Options
		expect(t, algorithm+" from the best", from(best, 0).Options, best)
		expect(t, algorithm+" from a poor plan", from(poor, 0).Options, unaided)
		if got := from(poor, -1); got.Options == nil || got.Cost > 9 {
			t.Errorf("%s with no time gives %+v", algorithm, got)
		}
		for _, start := range [][]int{{3, 4}, {1}, {0, 1, 4}, {1, 99}, {-1}, {}} {
			expect(t, algorithm+" from what is no feasible plan", from(start, 0).Options, unaided)
		}
		got, err := compiled.Without(func(option int) bool { return option == 1 }).Solve(t.Context(), search.Config{Algorithm: algorithm, Start: best})
		expect(t, algorithm+" from a barred plan", []any{got.Options, err}, []any{[]int{0, 4}, nil})
	}
}

// The tests below run on synctest's clock, which moves only while every goroutine waits.

// inBackground starts a search and returns once it waits or has ended.
func inBackground(ctx context.Context, t *testing.T, p *search.Problem, config search.Config) <-chan search.Result {
	done := make(chan search.Result, 1)
	go func() {
		result, err := search.Solve(ctx, p, config)
		if err != nil {
			t.Error(err)
		}
		done <- result
	}()
	synctest.Wait()
	return done
}

func TestPauseCostsNoTimeAndChangesNothing(t *testing.T) {
	p := packing(7, 3)
	for _, algorithm := range search.Algorithms() {
		want := solve(t, p, search.Config{Algorithm: algorithm})
		synctest.Test(t, func(t *testing.T) {
			var pause search.Pause
			pause.Pause()
			done := inBackground(t.Context(), t, p, search.Config{Algorithm: algorithm, Pause: &pause, TimeLimit: time.Second})
			time.Sleep(time.Minute)
			expect(t, algorithm+" ended while paused", len(done), 0)
			pause.Resume()
			expect(t, algorithm, <-done, want)
		})
	}
}

func TestPausedSearchCanBeCancelled(t *testing.T) {
	p := packing(60, 5)
	for _, algorithm := range []string{"exhaustive", "astar"} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			var pause search.Pause
			done := inBackground(ctx, t, p, search.Config{Algorithm: algorithm, Pause: &pause, Progress: func(r search.Result) {
				if r.Options != nil {
					pause.Pause()
				}
			}})
			expect(t, algorithm+" ended while paused", len(done), 0)
			cancel()
			got := <-done
			checkPlan(t, p, got)
			expect(t, algorithm, got.Status, search.Feasible)
		})
	}
}

// The search takes a second for each better plan, and is paused for a minute after the first.
func TestTimeLimitGoesOnAfterAPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pause search.Pause
		var reports atomic.Int64
		config := search.Config{Algorithm: "exhaustive", Pause: &pause, TimeLimit: 2500 * time.Millisecond, Progress: func(search.Result) {
			time.Sleep(time.Second)
			if reports.Add(1) == 1 {
				pause.Pause()
				time.AfterFunc(time.Minute, pause.Resume)
			}
		}}
		expect(t, "status", solve(t, packing(8, 3), config).Status, search.Feasible)
		expect(t, "reports", reports.Load(), int64(3))
	})
}

func TestPauseStopsItsClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pause search.Pause
		start := pause.Now()
		for _, step := range []func(){pause.Resume, pause.Pause, pause.Pause, pause.Resume, pause.Resume, pause.Pause} {
			step()
			time.Sleep(time.Second)
		}
		expect(t, "time that passed", pause.Now().Sub(start), 3*time.Second)
	})
}

func TestMostWorkStopsAtTheSamePointOnAnyCores(t *testing.T) {
	p := packing(60, 5)
	want := solve(t, p, search.Config{MostWork: 1_000_000, Workers: 1})
	if want.Status == search.Optimal || want.Status == search.Infeasible {
		t.Errorf("it ran to its end: %+v", want)
	}
	expect(t, "on four cores", solve(t, p, search.Config{MostWork: 1_000_000, Workers: 4}), want)
}
