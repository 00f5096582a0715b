package flink

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/platform"
)

// Flink answers from caches, so a job may seem to run, or to have no savepoint, for some seconds after it has stopped with one.
func TestRestSeesThroughStaleAnswers(t *testing.T) {
	const (
		none     = `{}`
		underWay = `{"history": [{"status": "IN_PROGRESS", "checkpoint_type": "SYNC_SAVEPOINT"}]}`
		saved    = `{"latest": {"savepoint": {"checkpoint_type": "SYNC_SAVEPOINT", "external_path": "file:/saved/1", "state_size": 9}}}`
	)
	for _, c := range []struct {
		name             string
		refuses          bool
		before, after    string // what it says of checkpoints
		running, unsaved int32  // how often it gives each stale answer
		want             string
	}{
		{"the job's state lags", false, none, saved, 5, 0, "{false file:/saved/1 9} <nil>"},
		{"its checkpoints lag", false, none, saved, 2, 5, "{false file:/saved/1 9} <nil>"},
		{"an earlier request is under way", true, underWay, saved, 8, 5, "{false file:/saved/1 9} <nil>"},
		{"it runs on", true, none, none, 1000, 0, "its savepoint failed"},
		{"its input has ended", false, none, none, 0, 0, "it is complete, with no savepoint"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			var states, histories atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				switch path := strings.TrimPrefix(r.URL.Path, jobPath("job")); {
				case path == "":
					fmt.Fprintf(w, `{"state": %q}`, map[bool]string{true: "RUNNING", false: "FINISHED"}[states.Add(1) <= c.running])
				case path == "/checkpoints":
					fmt.Fprint(w, map[bool]string{true: c.before, false: c.after}[histories.Add(1) <= c.unsaved])
				case c.refuses:
					w.WriteHeader(http.StatusConflict)
				default:
					fmt.Fprint(w, `{"request-id": "1", "status": {"id": "COMPLETED"}}`)
				}
			}))
			defer server.Close()
			h, err := New(network.Target{Platform: network.Platform{Endpoint: document.Location{Text: server.URL}}})
			if err != nil {
				t.Fatal(err)
			}
			h.scripts["job"] = &script{Settings: map[string]string{"execution.checkpointing.dir": "file:/saved"}}
			if got := fmt.Sprint(h.Rest(t.Context(), "job", nil)); !strings.Contains(got, c.want) {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

// Only a checkpoint that succeeds commits a job's output, so those that fail must not count toward cancelling it.
func TestStopCountsOnlyCheckpointsThatSucceed(t *testing.T) {
	var asked, takenWhenCancelled atomic.Int32
	const failures = 3
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := strings.TrimPrefix(r.URL.Path, jobPath("job")); {
		case r.Method == http.MethodPatch:
			takenWhenCancelled.Store(asked.Load() - failures)
			fallthrough
		case path == "":
			fmt.Fprintf(w, `{"state": %q}`, map[bool]string{true: "RUNNING", false: "CANCELED"}[takenWhenCancelled.Load() == 0 && r.Method == http.MethodGet])
		case path == "/checkpoints":
			fmt.Fprintf(w, `{"request-id": "%d"}`, asked.Add(1))
		case asked.Load() <= failures:
			fmt.Fprint(w, `{"status": {"id": "COMPLETED"}, "operation": {"failureCause": {"stack-trace": "Not all required tasks are currently running."}}}`)
		default:
			fmt.Fprint(w, `{"status": {"id": "COMPLETED"}, "operation": {"checkpointId": 1}}`)
		}
	}))
	defer server.Close()
	h, err := New(network.Target{Platform: network.Platform{Endpoint: document.Location{Text: server.URL}}})
	if err != nil {
		t.Fatal(err)
	}
	h.scripts["job"] = &script{part: &platform.Part{}}
	if err := h.Stop(t.Context(), "job"); err != nil || takenWhenCancelled.Load() != 3 {
		t.Errorf("it was cancelled after %d checkpoints: %v", takenWhenCancelled.Load(), err)
	}
}
