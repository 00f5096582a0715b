package flink

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/weir/weir/internal/vitals"
)

const (
	// mostTasks is Flink's own limit on a vertex's parallelism.
	mostTasks = 1 << 15
	// lastMillis ends the year 9999, after which a time cannot be saved.
	lastMillis = 253_402_300_799_999
)

// outline is what Flink says of a job's graph. It may be as old as web.refresh-interval. Times are in milliseconds.
type outline struct {
	Name       string
	State      string
	Now        int64
	Timestamps map[string]int64
	Vertices   []struct {
		ID, Name, Status            string
		Parallelism, MaxParallelism int
		SlotGroup                   string `json:"slotSharingGroupId"`
	}
	Plan struct {
		Type  string
		Nodes []struct {
			ID     string
			Inputs []struct {
				ID       string
				Strategy string `json:"ship_strategy"`
			}
		}
	}
}

// Vitals reads the job. It makes six requests, one more for each vertex, and for a source one for every twenty or so of its tasks.
// Its counters are as old as the cluster's metrics.fetcher.update-interval at most, while the task managers answer.
//
// Flink books a wait when it ends, and every 5 s while it lasts. Until then it counts as busy time. So
// for a task that waits long, BusySecs may be up to 5 s too high, and may fall from one reading to the next.
func (j *Foreign) Vitals(ctx context.Context) (*vitals.Snapshot, error) {
	var job outline
	if err := j.get(ctx, "", &job); err != nil {
		return nil, err
	}
	if (details{State: job.State}).state().Ended() {
		return nil, fmt.Errorf("%w: it is %s", vitals.ErrEnded, strings.ToLower(job.State))
	}
	for _, v := range job.Vertices {
		if v.Parallelism > mostTasks {
			return nil, fmt.Errorf("the cluster says that %.80q has %d tasks, and Flink allows %d", v.Name, v.Parallelism, mostTasks)
		}
	}
	fetched := time.After(j.cluster.fetchTime) // that request has set the job manager fetching
	s := job.snapshot(j.id)
	if err := j.readCluster(ctx, s, job); err != nil {
		return nil, err
	}
	if s.At = time.Now(); s.Trouble != "" {
		return s, nil
	}
	if err := errors.Join(j.readWanted(ctx, s), j.readCheckpoints(ctx, s, job.Now)); err != nil {
		return nil, err
	}
	select {
	case <-fetched:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	s.At = time.Now()
	if err := j.readTasks(ctx, s); err != nil {
		return nil, err
	}
	return s, nil
}

// snapshot returns the graph, with every figure unknown.
func (job outline) snapshot(id string) *vitals.Snapshot {
	s := &vitals.Snapshot{
		ID: strings.ToLower(id), Name: job.Name, Since: timeOf(job.Timestamps["RUNNING"]), FreeSlots: vitals.Unknown(),
		Checkpoint: vitals.Checkpoint{EverySecs: vitals.Unknown(), AgeSecs: vitals.Unknown()},
	}
	inputs := map[string][]vitals.Input{}
	for _, node := range job.Plan.Nodes {
		inputs[node.ID] = nil
		for _, in := range node.Inputs {
			inputs[node.ID] = append(inputs[node.ID], vitals.Input{From: in.ID, Route: routeOf(in.Strategy)})
		}
	}
	planned := len(job.Vertices) > 0
	for _, v := range job.Vertices { // Flink lists each after its inputs
		in, ok := inputs[v.ID]
		planned = planned && ok
		next := vitals.Vertex{
			ID: v.ID, Name: v.Name, Operators: operatorsOf(v.Name), Inputs: in, SlotGroup: v.SlotGroup, Finished: v.Status == "FINISHED",
			Parallelism: max(v.Parallelism, 0), MaxParallelism: max(v.MaxParallelism, 0), // -1 until a batch job's scheduler has chosen
		}
		for range next.Parallelism {
			next.Tasks = append(next.Tasks, vitals.UnknownTask())
		}
		s.Vertices = append(s.Vertices, next)
	}
	switch {
	case job.State == "CREATED":
		s.Trouble = "it is waiting for slots"
	case job.State != "RUNNING":
		s.Trouble = "it is " + strings.ToLower(job.State)
	case !planned:
		s.Trouble = "it has no plan yet"
	}
	return s
}

func routeOf(strategy string) vitals.Route {
	switch name, _, _ := strings.Cut(strategy, "["); name {
	case "FORWARD":
		return vitals.Forward
	case "REBALANCE", "RESCALE", "SHUFFLE":
		return vitals.Dealt
	case "BROADCAST":
		return vitals.Broadcast
	case "GLOBAL":
		return vitals.Global
	}
	return vitals.Keyed // HASH, CUSTOM, or a partitioner that prints a name of its own
}

// operatorsOf takes apart the name of a chain, which Flink writes as "a -> b -> (c -> d, e)".
func operatorsOf(chain string) []string {
	head, rest, chained := cutOutside(chain, " -> ")
	if !chained {
		return []string{chain}
	}
	names := []string{head}
	inner, opens := strings.CutPrefix(rest, "(")
	inner, closes := strings.CutSuffix(inner, ")")
	if _, _, forks := cutOutside(inner, ", "); !opens || !closes || !forks {
		return append(names, operatorsOf(rest)...)
	}
	for more := true; more; {
		head, inner, more = cutOutside(inner, ", ")
		names = append(names, operatorsOf(head)...)
	}
	return names
}

// cutOutside is [strings.Cut] that skips what is in brackets.
func cutOutside(text, separator string) (before, after string, found bool) {
	depth := 0
	for i := range len(text) {
		switch {
		case text[i] == '(' || text[i] == '[':
			depth++
		case text[i] == ')' || text[i] == ']':
			depth = max(depth-1, 0)
		case depth == 0 && strings.HasPrefix(text[i:], separator):
			return text[:i], text[i+len(separator):], true
		}
	}
	return text, "", false
}

// readWanted learns what was last asked of the scheduler, and so whether it is the adaptive one.
func (j *Foreign) readWanted(ctx context.Context, s *vitals.Snapshot) error {
	if s.Obstacle == vitals.NoAdaptiveScheduler || s.Obstacle == vitals.BatchJob {
		return nil // Flink would log a stack trace for each such request
	}
	var wanted requirements
	err := j.get(ctx, "/resource-requirements", &wanted)
	if says(err, "UnsupportedOperationException") {
		s.Obstacle = vitals.NoAdaptiveScheduler
		return nil
	}
	for i, v := range s.Vertices {
		s.Vertices[i].Wanted = wanted[v.ID].Parallelism.Most
	}
	return err
}

// readCheckpoints looks for what a restart would restore. That is never a savepoint that the job took along the way.
func (j *Foreign) readCheckpoints(ctx context.Context, s *vitals.Snapshot, now int64) error {
	var config struct{ Interval int64 }
	var stats struct {
		Latest struct {
			Completed *struct {
				Triggered int64 `json:"trigger_timestamp"`
				Bytes     int64 `json:"state_size"`
			}
			Restored *struct {
				At int64 `json:"restore_timestamp"`
			}
		}
	}
	err := j.get(ctx, "/checkpoints/config", &config)
	if err == nil {
		err = j.get(ctx, "/checkpoints", &stats)
	}
	if status(err) == http.StatusNotFound && says(err, "Checkpointing") { // "is not enabled"
		return nil
	} else if err != nil {
		return err
	}
	if config.Interval > 0 && config.Interval < math.MaxInt64 {
		s.Checkpoint.EverySecs = secsOf(config.Interval)
	}
	switch latest := stats.Latest; {
	case latest.Completed != nil:
		s.Checkpoint.AgeSecs, s.Checkpoint.Bytes = secsOf(max(now-latest.Completed.Triggered, 0)), latest.Completed.Bytes
	case latest.Restored != nil: // all that it has done since would be done again
		s.Checkpoint.AgeSecs = secsOf(max(now-latest.Restored.At, 0))
	}
	return nil
}

func timeOf(millis int64) time.Time { return time.UnixMilli(min(max(millis, 0), lastMillis)).UTC() }

func secsOf(millis int64) vitals.Figure { return vitals.Figure(millis) / 1000 }
