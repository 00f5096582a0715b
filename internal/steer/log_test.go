package steer

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/internal/store"
)

var orders = store.Job{ID: "4be1", Name: "orders", Engine: "Flink 2.2.1"}

func opened(t *testing.T, home string, job store.Job) *Log {
	t.Helper()
	l, err := OpenLog(home, job)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l
}

func steady(t *testing.T, l *Log, m *Memory) {
	t.Helper()
	d := hold(Steady, "all is well")
	d.At = time.Now()
	if err := l.Record(d, m); err != nil {
		t.Fatal(err)
	}
}

func history(t *testing.T, home string) History {
	t.Helper()
	if none, err := Histories(home, 0, func(j store.Job) bool { return j == orders }); err != nil || len(none) != 1 || none[0].Decisions == nil {
		t.Errorf("got %+v, %v; want a list of no decisions, which JSON does not give as null", none, err)
	}
	all, err := Histories(home, -1, func(j store.Job) bool { return j == orders })
	if err != nil || len(all) != 1 {
		t.Fatalf("got %v (%v)", all, err)
	}
	return all[0]
}

func TestAJobHasOnePilotAtATime(t *testing.T) {
	home := t.TempDir()
	first := opened(t, home, orders)
	steady(t, first, &Memory{Version: memoryVersion, state: state{DowntimeSecs: 42}})
	steady(t, first, nil)
	if _, err := OpenLog(home, orders); !errors.Is(err, ErrSteered) || !history(t, home).Steered {
		t.Errorf("a second pilot got %v", err)
	}
	steady(t, opened(t, home, store.Job{ID: "other"}), nil)

	if first.Close(); history(t, home).Steered {
		t.Error("it is still said to be steered")
	}
	next := opened(t, home, orders)
	if m, err := next.Recall(); err != nil || m.DowntimeSecs != 42 {
		t.Errorf("the next pilot recalls %+v (%v)", m, err)
	}
	steady(t, next, nil)
	if all := history(t, home).Decisions; len(all) != 2 || all[0].Count != 2 || all[1].Count != 1 {
		t.Errorf("the two pilots' holds are %+v", all)
	}
}

func TestANewerPilotsMemoryIsRefused(t *testing.T) {
	l := opened(t, t.TempDir(), orders)
	steady(t, l, &Memory{Version: memoryVersion + 1})
	if _, err := l.Recall(); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v", err)
	}
}
