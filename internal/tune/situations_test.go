package tune_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/weir/weir/internal/shared"
	"github.com/weir/weir/internal/simulate"
	"github.com/weir/weir/internal/steer"
	"github.com/weir/weir/internal/vitals"
)

// These are the ways in which autoscalers are reported to fail.

func TestNothingShrinksDuringCatchUp(t *testing.T) {
	r := start(t, line(8, 10, 8), func(r *rig) { r.Restart = 4 * minute })
	r.Crash()
	r.Restart = 20 * time.Second
	for r.run(4*minute, 6000); r.Backlog() > 30*time.Second; {
		r.run(steer.DefaultInterval, 6000)
		r.rescaled(0, 0) // although two vertices are all but idle
	}
	r.said(steer.Hold, "should be gone in")
	r.run(hour, 6000)
	r.has(0, 1, 3)
}

func TestGrowthUnderBacklogShrinksNoOtherVertex(t *testing.T) {
	r := start(t, line(8, 2, 8))
	r.until(steer.Keep, 6000)
	r.has(0, 8, 8)
	r.has(1, 7, 10)
	r.has(2, 8, 8)
}

func TestAHotTaskIsSizedFor(t *testing.T) {
	job := line(1, 8, 2)
	job[1].Route, job[1].Parts, job[1].Hot = vitals.Keyed, 128, 0.15
	r := start(t, job)
	r.run(hour, 4500) // the mean task is 56% busy, and the hot one 115%
	r.has(1, 15, 64)
	r.rescaled(1, 2)
	r.keepsUp()
}

func TestMoreTasksCannotHelpAHotKey(t *testing.T) {
	job := line(1, 8, 1)
	job[1].Route, job[1].Parts, job[1].Hot = vitals.Keyed, 128, 0.6
	r := start(t, job)
	r.run(hour, 2000)
	r.rescaled(0, 0)
	r.said(steer.Hold, `more tasks cannot help "work": one task has 65% of its work`)
}

func TestASlowFetcherIsSizedByWhatItReads(t *testing.T) {
	job := line(1, 8, 2)
	job[0].SecsPerRow = 5e-4
	r := start(t, job)
	r.tasks(0, func(task *vitals.Task) { task.BusySecs /= 20 })
	r.run(6*hour, 6000)
	r.has(0, 4, 5) // and it does not shrink back once the lag has gone
	r.rescaled(1, 2)
	r.keepsUp()
}

func TestLostWorkersAreNotTakenForIdleOnes(t *testing.T) {
	r := start(t, line(1, 8, 2))
	r.run(hour, 7000)
	before, learned := r.Rescales, r.pilot.Memory().Stages
	r.Tamper = func(s *vitals.Snapshot) {
		copy(s.Vertices[1].Tasks, slices.Repeat([]vitals.Task{vitals.UnknownTask()}, 5))
	}
	r.run(3*hour, 0)
	r.rescaled(before, before)
	r.said(steer.Hold, `metrics are missing for 5 of the 8 tasks of "work"`)
	for id, now := range r.pilot.Memory().Stages {
		if len(now.Samples) != len(learned[id].Samples) || now.Scale != learned[id].Scale {
			t.Errorf("it learned something of %s", id)
		}
	}
	r.Tamper = nil
	r.run(hour, 7000)
	r.rescaled(before, before)
}

func TestAWindowThatFiresInBurstsIsCountedInFull(t *testing.T) {
	// It is 20% busy for four minutes and then full for one, which is 36% in all.
	r := start(t, line(1, 25, 1))
	fire := func(times int) {
		for range times {
			r.Vertices[1].SecsPerRow = 1.25e-3
			r.run(4*minute, 4000)
			r.Vertices[1].SecsPerRow = 6.25e-3
			r.run(minute, 4000)
		}
	}
	fire(1)
	r.rescaled(0, 0)
	r.Tamper = func(s *vitals.Snapshot) { s.Obstacle = vitals.ReactiveMode }
	fire(24)
	if secs := r.decisions[len(r.decisions)-1].Evidence.Vertices[1].SecsPerRow; math.Abs(secs/2.25e-3-1) > 0.1 {
		t.Errorf("a row is thought to take %v s", secs)
	}
	r.Tamper = nil
	fire(24)
	r.has(1, 7, 16) // the calm minutes alone would take 5
	r.neverOver()
	if slices.ContainsFunc(r.decisions, func(d steer.Decision) bool { return d.Cause == steer.Behind }) {
		t.Error("it forgot the bursts in the calm after a rescale, and shrank too far")
	}
}

func TestDipsAreNotFollowed(t *testing.T) {
	r := start(t, line(1, 2, 1))
	r.until(steer.Change, 8000)
	if waited := r.Now.Sub(r.Start); waited > 90*time.Second {
		t.Errorf("it grew only after %v", waited)
	}
	r.follow(24*hour, func(t time.Duration) float64 {
		if t%hour > 50*minute {
			return 3000
		}
		return 8000
	})
	r.rescaled(1, 8) // following them would take 48
	r.neverOver()
}

func TestAnIdleVertexShrinks(t *testing.T) {
	job := line(1, 6, 16)
	job[1].Selectivity = 0
	r := start(t, job)
	r.run(20*minute, 5000)
	r.has(2, 1, 1)
	r.rescaled(1, 1)
}

func TestAnIdleJobShrinksAndWakes(t *testing.T) {
	r := start(t, line(4, 8, 4))
	r.run(20*minute, 0)
	r.has(1, 1, 1)
	r.run(30*minute, 5000)
	r.rescaled(2, 3)
	r.keepsUp()
}

func TestASourceWithoutBusyTimeIsKept(t *testing.T) {
	r := start(t, line(3, 2, 1))
	r.tasks(0, func(task *vitals.Task) { task.BusySecs = vitals.Unknown() })
	r.run(2*hour, 9000)
	r.has(0, 3, 3)
	r.has(1, 10, 13)
	r.has(2, 2, 3)
	r.keepsUp()
}

func TestPartitionsThatDivideBadly(t *testing.T) {
	// By the mean, 50 tasks would do. But up to 62 leave one with three partitions of the 126, and more than 63 are no better.
	job := line(20, 1, 1)
	job[0].SecsPerRow, job[0].Parts, job[0].Selectivity = 1e-2, 126, 0.01
	r := start(t, job)
	r.run(2*hour, 4500)
	r.has(0, 63, 63)
	r.rescaled(1, 1)
	r.keepsUp()
}

func TestLightLoadDoesNotShrinkAJobTooFar(t *testing.T) {
	// A task's time for a row doubles as it fills.
	r := start(t, line(1, 100, 1))
	r.follow(6*hour, func(time.Duration) float64 {
		work := &r.Vertices[1]
		work.SecsPerRow = 1e-3 * (1 + min(1, 2*4000e-3/float64(work.Tasks)))
		return 4000
	})
	r.has(1, 8, 14)
	r.neverOver()
	if slices.ContainsFunc(r.decisions, func(d steer.Decision) bool { return d.Action == steer.Undo || d.Cause == steer.Behind }) {
		t.Error("it overshot")
	}
}

func TestContentionIsLearned(t *testing.T) {
	job := line(4, 4, 8)
	job[1].Contention = 0.03
	r := start(t, job)
	for _, rate := range []float64{3000, 7000, 12_000} {
		r.run(hour, rate)
	}
	// Without contention it would ask for some 33 tasks, which do 16,800 rows a second.
	before := r.Rescales
	r.run(20*minute, 19_000)
	r.rescaled(before+1, before+1)
	r.has(1, 43, 128)
	r.keepsUp()
}

func TestASpikeIsMetInOneStepWithinTheQuota(t *testing.T) {
	for name, quota := range map[string]int{"room": 1000, "no room": 60} {
		t.Run(name, func(t *testing.T) {
			r := start(t, line(1, 1, 1), func(r *rig) { r.Quota = quota })
			r.run(hour, 200)
			r.run(20*minute, 80_000)
			r.rescaled(1, 1)
			if slots := simulate.Slots(r.Vertices); quota == 1000 {
				r.keepsUp()
			} else if slots < 55 || slots > quota {
				t.Errorf("it has %d slots of %d", slots, quota)
			}
		})
	}
}

func TestAFullClusterStopsNothing(t *testing.T) {
	r := start(t, line(1, 4, 1), func(r *rig) { r.Quota = 6 })
	r.run(hour, 4800)
	r.said(steer.Hold, `"work" can grow no further within the free slots`)
	if slices.ContainsFunc(r.decisions, func(d steer.Decision) bool { return d.Action != steer.Hold }) {
		t.Error("it asked for a change")
	}
	r.Quota = 20
	r.run(hour, 4800)
	r.keepsUp()
}

func TestItGrowsBeforeADailyPeak(t *testing.T) {
	shared.Long(t)
	day := func(t time.Duration) float64 { // from 2,000 to 10,000 in ten minutes, at nine
		hours := math.Mod(t.Hours(), 24)
		return 2000 + 8000*min(max(min(hours-9, 17-hours)*6, 0), 1)
	}
	r := start(t, line(1, 3, 1))
	r.follow(5*24*hour, day)
	before, behind := r.Rescales, false
	r.follow(24*hour, func(t time.Duration) float64 {
		behind = behind || day(t) > simulate.Capacity(r.Vertices)
		return day(t)
	})
	if behind {
		t.Error("the peak came before the job had grown")
	}
	r.rescaled(before+2, before+4)
	r.has(1, 3, 4)
}
