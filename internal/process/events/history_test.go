package events_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/internal/cost"
	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/process/events"
	"github.com/weir/weir/internal/store"
)

func TestStoredRunsOfVersion1AreRead(t *testing.T) {
	s, err := store.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	export, err := os.ReadFile("testdata/runs-v1.jsonl")
	if err == nil {
		_, err = cost.Import(s, "export", strings.NewReader(string(export)), time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC))
	}
	if err != nil {
		t.Fatal(err)
	}
	log, err := events.ReadHistory(s, process.Reading{})
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(log.Activities, len(log.Cases), log.Cases[0].Steps, log.Cases[1].Steps, log.Cases[1].ID)
	if want := "[filter sink source union] 2 [2 0 3 1] [2 3 1]split 2026-03-01T12:00:00Z #2"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if len(log.Warnings) != 1 || !strings.Contains(log.Warnings[0], "left out (2 in all)") {
		t.Errorf("got the warnings %q", log.Warnings)
	}
}

func TestPathsAreBounded(t *testing.T) {
	diamonds := events.Outline{{Type: "source"}}
	for i := range 80 {
		diamonds = append(diamonds, events.Operator{Type: "union", Inputs: []int{i, i}})
	}
	if paths := diamonds.Paths(); len(paths) != events.MaxPaths || len(paths[0]) != 81 {
		t.Errorf("got %d paths", len(paths))
	}
	cycle := events.Outline{{Type: "a", Inputs: []int{1}}, {Type: "b", Inputs: []int{0}}, {Type: "sink", Inputs: []int{1}}}
	if got := fmt.Sprint(cycle.Beside(diamonds[:2]).Paths()); got != "[[a b sink] [source union] [source union]]" {
		t.Errorf("got %s", got)
	}
}
