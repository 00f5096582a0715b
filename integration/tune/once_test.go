//go:build integration

package tune

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/weir/weir/internal/steer"
	"github.com/weir/weir/internal/tune"
	"github.com/weir/weir/internal/vitals"
)

func (v *visits) untouched(p *proxy) {
	v.Helper()
	if s := v.awaitRunning(); s.tasks != [3]int{1, 1, 1} || len(p.written()) > 0 {
		v.Fatalf("the job has %v tasks, after %q", s.tasks, p.written())
	}
}

func TestOnlyApplyChangesAJob(t *testing.T) {
	onEachRelease(t, func(b *bench) {
		b.takeTurn()
		const rate = 115
		v, p := b.visits(rate, checkpoints), b.proxy()
		b.weir("tune", p.url, "--token", "${FLINK_TOKEN}").ends(1, "certificate")
		b.weir("tune", p.url, "--ca", p.ca).ends(1, "asks for authorisation")
		b.weir("tune", p.url, "--ca", p.ca, "--token", "${OLD_TOKEN}").ends(1, "does not accept the token")
		b.whole(p.cluster(b).Job(v.id), aged(10))

		var live, tripled tune.Report
		snapshot := filepath.Join(b.dir, "snapshot.json")
		v.tune(p, "--json", "--slots", "3", "--snapshot", snapshot).ends(0).decode(&live)
		b.near("the rate", live.Rate, rate, 0.1)
		b.near("the rate that it sustains", float64(live.Now.Sustains), lookUpsPerSec, 0.2)
		if lookUp := live.Vertices[1]; live.Bottleneck != lookUp.ID || lookUp.Best != 2 || live.Best.Slots != 2 {
			b.Errorf("the report is %+v", live)
		}
		b.weir("tune", snapshot, "--json", "--rate", "3x", "--slots", "20").ends(0).decode(&tripled)
		b.near("the slots for three times the rate", tripled.Best.Slots, 5, 0.2)
		v.untouched(p)

		v.tune(p, "--apply", "--slots", "3").ends(0, "← bottleneck", "it runs as asked")
		if s := v.awaitRunning(); s.tasks[1] < 2 || v.restarts() != 1 {
			b.Errorf("it has %v tasks after %d rescales", s.tasks, v.restarts())
		}
		v.finish()
	})
}

func TestAJobWithNoCheckpointIsHeldByItsOnePilot(t *testing.T) {
	onEachRelease(t, func(b *bench) {
		b.takeTurn()
		v, p := b.visits(140), b.proxy()
		pilot := v.tune(p, append(watch, "--slots", "3")...)
		pilot.decides(steer.Unsafe)
		v.tune(p, "--watch").ends(1, "another pilot is steering it")
		v.tune(p, "--apply", "--stateless").ends(1, "another pilot is steering it")
		b.must(pilot.process.Process.Signal(os.Interrupt))
		pilot.ends(0)

		v.tune(p, "--apply", "--slots", "3").ends(1, "it has no checkpoint")
		v.untouched(p)
		v.tune(p, "--apply", "--slots", "3", "--stateless").ends(0, "it runs as asked")
		if s := v.awaitRunning(); s.tasks[1] < 2 {
			b.Errorf("it has %v tasks", s.tasks)
		}
	})
}

// Without the adaptive scheduler Weir changes nothing, and following its advice gives the job the size that it chose.
func TestTheDefaultSchedulerGetsSettings(t *testing.T) {
	onEachRelease(t, func(b *bench) {
		b.takeTurn()
		v := b.visitsAlone(130, checkpoints)
		p := b.proxy()
		job := p.cluster(b).Job(v.id)
		b.whole(job, aged(10))
		printed := v.tune(p, "--apply").ends(1, `jobmanager.scheduler: "adaptive"`).printed()
		v.untouched(p)

		p.forget()
		s := b.whole(job, aged(10))
		if err := job.Rescale(b.Context(), map[string]int{s.Vertices[1].ID: 2}); s.Obstacle != vitals.NoAdaptiveScheduler || err == nil {
			b.Errorf("its obstacle is %q, and a rescale gives %v", s.Obstacle, err)
		}
		p.record(b, "fixed")
		_ = b.client.JSON(b.Context(), http.MethodPatch, "/jobs/"+v.id+"?mode=cancel", nil, nil) // its process may end before it answers

		settings := []string{checkpoints}
		for _, pair := range regexp.MustCompile(`(?m)^  (\S+): "(.*)"$`).FindAllStringSubmatch(printed, -1) {
			settings = append(settings, pair[1]+"="+pair[2])
		}
		v = b.visitsAlone(130, settings...)
		p = b.proxy()
		if s = b.whole(p.cluster(b).Job(v.id), aged(10)); s.Obstacle != "" {
			b.Fatalf("with %q, its obstacle is %s", settings, s.Obstacle)
		}
		if strings.Contains(printed, "Then run weir tune --apply") {
			v.tune(p, "--apply").ends(0)
		}
		if now := v.awaitRunning(); now.tasks[1] < 2 {
			b.Errorf("with %q, it has %v tasks", settings, now.tasks)
		}
	})
}

// Flink 2 puts a rescale off until its next checkpoint.
func TestARescaleDoesNotWaitForARareCheckpoint(t *testing.T) {
	onEachRelease(t, func(b *bench) {
		b.takeTurn()
		v, p := b.visits(115, "execution.checkpointing.interval=1h", "execution.checkpointing.min-pause=10s"), b.proxy()
		job := p.cluster(b).Job(v.id)
		b.must(job.Checkpoint(b.Context()))
		b.whole(job, aged(10))
		v.tune(p, "--apply", "--slots", "3").ends(0, "it runs as asked")
		if s := v.awaitRunning(); s.tasks[1] < 2 || v.restarts() != 1 {
			b.Errorf("it has %v tasks after %d rescales", s.tasks, v.restarts())
		}
		v.finish()
	})
}
