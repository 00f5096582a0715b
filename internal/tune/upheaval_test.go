package tune_test

import (
	"context"
	"errors"
	"reflect"
	"testing"

	"github.com/weir/weir/internal/steer"
	"github.com/weir/weir/internal/tune"
)

// A dependent job writes to storage that the test rearranges.
type dependent struct {
	*tune.Job
	what string
	err  error
}

func (d *dependent) Upheaval(context.Context) (string, error) { return d.what, d.err }

func startDependent(t *testing.T, work int) (*rig, *dependent) {
	r := start(t, line(1, work, 1))
	job := &dependent{Job: r.tuned}
	r.config.Goal = r.sizing.Goal
	var err error
	if r.pilot, err = steer.New(job, r.config); err != nil {
		t.Fatal(err)
	}
	return r, job
}

// slowly runs while the last vertex's rows take so many times longer.
func (r *rig) slowly(times float64, run func()) {
	r.Vertices[2].SecsPerRow *= times
	run()
	r.Vertices[2].SecsPerRow /= times
}

func TestAnUpheavalTeachesNothingAndChangesNothing(t *testing.T) {
	r, job := startDependent(t, 4)
	r.run(hour, 3000)
	before, rescales := r.pilot.Memory(), r.Rescales

	job.what = "a region is moving"
	r.slowly(5, func() { r.run(10*minute, 3000) })
	if last := r.decisions[len(r.decisions)-1]; last.Cause != steer.Rebalancing || last.Reason != job.what {
		t.Errorf("the last decision is %+v", last)
	}
	job.what = ""
	r.run(minute, 3000)
	if last := r.decisions[len(r.decisions)-1]; last.Cause != steer.Measuring {
		t.Errorf("with less than a window since, the decision is %+v", last)
	}
	if !reflect.DeepEqual(before, r.pilot.Memory()) {
		t.Error("it has learned from the upheaval")
	}
	r.rescaled(rescales, rescales)

	r.slowly(5, func() { r.run(10*minute, 3000) }) // the same with no upheaval is real
	r.has(2, 3, 100)
}

func TestAChangeIsNotJudgedDuringAnUpheaval(t *testing.T) {
	r, job := startDependent(t, 2)
	r.until(steer.Change, 3000)
	changed := len(r.decisions)
	job.what = "a region is moving"
	r.slowly(20, func() { r.run(10*minute, 3000) })
	job.what = ""
	r.until(steer.Keep, 3000)
	for _, d := range r.decisions[changed : len(r.decisions)-1] {
		if d.Action != steer.Hold {
			t.Errorf("before the change was kept: %+v", d)
		}
	}
}

func TestThePilotHoldsWhileItCannotAskTheStorage(t *testing.T) {
	r, job := startDependent(t, 2)
	job.err = errors.New("the router is out of reach")
	r.run(10*minute, 3000)
	r.rescaled(0, 0)
	r.said(steer.Hold, "the router is out of reach")
	job.err = nil
	r.until(steer.Change, 3000)
}
