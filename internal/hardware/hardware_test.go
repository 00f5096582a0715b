package hardware

import (
	"math"
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

func files(pairs ...string) fstest.MapFS {
	root := fstest.MapFS{}
	for i := 0; i < len(pairs); i += 2 {
		root[pairs[i]] = &fstest.MapFile{Data: []byte(pairs[i+1])}
	}
	return root
}

func TestQuotaIsTheStrictestOnTheWayUp(t *testing.T) {
	const groups, v2, v1 = "proc/self/cgroup", "sys/fs/cgroup/", "sys/fs/cgroup/cpu,cpuacct/"
	for name, c := range map[string]struct {
		root fstest.MapFS
		want float64
	}{
		"none":         {files(), math.Inf(1)},
		"unlimited":    {files(groups, "0::/\n", v2+"cpu.max", "max 100000\n"), math.Inf(1)},
		"container":    {files(groups, "0::/\n", v2+"cpu.max", "50000 100000\n"), 0.5},
		"parent":       {files(groups, "0::/a/b\n", v2+"a/b/cpu.max", "400000 100000\n", v2+"a/cpu.max", "150000 100000\n"), 1.5},
		"v1":           {files(groups, "5:cpuset:/x\n4:cpu,cpuacct:/docker/1\n", v1+"cpu.cfs_quota_us", "250000\n", v1+"cpu.cfs_period_us", "100000\n"), 2.5},
		"v1 unlimited": {files(groups, "4:cpu,cpuacct:/\n", v1+"cpu.cfs_quota_us", "-1\n", v1+"cpu.cfs_period_us", "100000\n"), math.Inf(1)},
	} {
		if got := quota(c.root); got != c.want {
			t.Errorf("%s: got %v cores, want %v", name, got, c.want)
		}
	}
}

func TestDescribeTellsVagueNamesApart(t *testing.T) {
	for info, want := range map[string]string{
		"cpu family\t: 25\nmodel\t\t: 1\nmodel name\t: AMD EPYC\n\nmodel name: other\n": "AMD EPYC 25.1",
		"model: 85\nmodel name: Intel(R) Xeon(R) Platinum 8259CL CPU @ 2.50GHz\n":       "Intel Xeon Platinum 8259CL @ 2.50GHz",
		"CPU implementer\t: 0x41\nCPU part\t: 0xd0c\n":                                  " 0x41 0xd0c",
	} {
		if got := describe(files("proc/cpuinfo", info)); !strings.HasSuffix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestLatencyFollowsTheLadder(t *testing.T) {
	p := Profile{Ladder: []Rung{{1e3, 1}, {1e5, 100}, {1e6, 200}}}
	for bytes, want := range map[float64]float64{0: 1, 1e3: 1, 1e4: 10, 1e5: 100, 1e6: 200, 1e12: 200} {
		if got := p.LatencySecs(bytes); math.Abs(got-want) > 1e-9 {
			t.Errorf("%g bytes take %g, want %g", bytes, got, want)
		}
	}
}

func TestThreadsOfOneCoreContend(t *testing.T) {
	p := Profile{Cores: 2, Speedup: 1.25}
	if one, two := p.Contention(1), p.Contention(2); one != 1 || math.Abs(two-1.6) > 1e-9 {
		t.Errorf("got %v and %v, want 1 and 1.6", one, two)
	}
}

func TestChaseVisitsEveryLine(t *testing.T) {
	memory := make([]uint64, 8*100)
	chase(memory, 8)
	steps := 1
	for at := memory[0]; at != 0; at = memory[at] {
		steps++
	}
	if steps != 100 {
		t.Errorf("the cycle has %d of 100 lines", steps)
	}
}

func TestMeasureGivesASoundProfile(t *testing.T) {
	p, err := Measure(t.Context(), 50*time.Millisecond)
	if err == nil {
		err = p.Check()
	}
	if err != nil || p.Cores != Cores() || p.Speedup > p.Cores || Used() <= 0 {
		t.Errorf("got %+v, %v", p, err)
	}
	if p.Ladder[0].Secs = math.NaN(); p.Check() == nil {
		t.Error("a NaN passed the check")
	}
}
