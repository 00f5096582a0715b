package flink

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/vitals"
)

// A Cluster runs Flink 1.20 or 2.x, and jobs that anyone may have started.
type Cluster struct {
	client *network.Client
	// fetchTime is how long the job manager is given to collect metrics, which it does only when asked for some.
	fetchTime time.Duration
}

// NewCluster returns the cluster whose REST API the client reaches.
func NewCluster(c *network.Client) *Cluster {
	return &Cluster{client: c, fetchTime: 250 * time.Millisecond}
}

// jobPage matches the fragment of a job's page in the web UI.
var jobPage = regexp.MustCompile(`^/jobs?/(?:running/|completed/)?([0-9a-fA-F]{32})\b`)

// SplitAddress takes apart an address that may have been copied from the web UI. id is that of the job whose page it is, if any.
func SplitAddress(address string) (cluster, id string) {
	cluster, fragment, _ := strings.Cut(address, "#")
	if page := jobPage.FindStringSubmatch(fragment); page != nil {
		id = page[1]
	}
	if !strings.Contains(cluster, "?") {
		cluster = strings.TrimSuffix(strings.TrimSuffix(cluster, "/index.html"), "/")
	}
	return cluster, id
}

// Listed is a job in a cluster's list. State is Flink's word, such as RUNNING.
type Listed struct {
	ID    string `json:"jid"`
	Name  string `json:"name"`
	State string `json:"state"`
}

func (job Listed) ended() bool { return details{State: job.State}.state().Ended() }

// Jobs lists those that have not ended, by name.
func (c *Cluster) Jobs(ctx context.Context) ([]Listed, error) {
	jobs, err := c.list(ctx)
	return slices.DeleteFunc(jobs, Listed.ended), err
}

// list has the jobs that have lately ended too.
func (c *Cluster) list(ctx context.Context) ([]Listed, error) {
	var answer struct{ Jobs []Listed }
	if err := c.client.JSON(ctx, http.MethodGet, "/jobs/overview", nil, &answer); status(err) == http.StatusNotFound {
		return nil, fmt.Errorf("%w; give the address at which Flink's web UI opens", err)
	} else if err != nil {
		return nil, err
	}
	slices.SortFunc(answer.Jobs, func(a, b Listed) int { return strings.Compare(a.Name+"\x00"+a.ID, b.Name+"\x00"+b.ID) })
	return answer.Jobs, nil
}

// Find returns the one job that has this name, or an id that begins so. With no name, it must be the only one.
func (c *Cluster) Find(ctx context.Context, name string) (Listed, error) {
	jobs, err := c.list(ctx)
	if err != nil {
		return Listed{}, err
	}
	var names, lines []string
	var found, ended Listed
	for _, job := range jobs {
		named := name != "" && vitals.IsNamed(job.ID, job.Name, name)
		if job.ended() {
			if named {
				ended = job
			}
		} else if names = append(names, job.Name); name == "" || named {
			found, lines = job, append(lines, fmt.Sprintf("%.8s %.80q", job.ID, job.Name))
		}
	}
	switch {
	case len(lines) == 0 && ended.ID != "":
		return found, fmt.Errorf("job %.8s %.80q has ended: it is %s", ended.ID, ended.Name, strings.ToLower(ended.State))
	case len(names) == 0:
		return found, errors.New("the cluster runs no job")
	case len(lines) == 0:
		return found, diag.Errorf(diag.Pos{}, "the cluster runs no job %q%s", name, diag.Suggest(name, names))
	case len(lines) > 1:
		return found, diag.Errorf(diag.Pos{}, "name one of these jobs with --job, by its id or its name: %s", strings.Join(lines, ", "))
	}
	return found, nil
}

// A Foreign is a job that is known only by what Flink says of it. It keeps nothing between calls.
type Foreign struct {
	cluster *Cluster
	id      string
}

// Job returns the job with this id, without asking whether there is one.
func (c *Cluster) Job(id string) *Foreign { return &Foreign{c, id} }

// call makes a request for a path below the job's.
func (j *Foreign) call(ctx context.Context, method, path string, in, out any) error {
	if len(j.id) != 32 || strings.Trim(j.id, "0123456789abcdefABCDEF") != "" {
		return fmt.Errorf("%q is not the id of a Flink job, which is 32 hexadecimal digits", j.id)
	}
	err := j.cluster.client.JSON(ctx, method, "/jobs/"+j.id+path, in, out)
	// Only Flink's own word counts: a proxy also answers 404, while the job manager behind it restarts.
	if status(err) == http.StatusNotFound && (says(err, "FlinkJobNotFoundException") || says(err, "Job "+strings.ToLower(j.id)+" not found")) {
		return fmt.Errorf("%w: its cluster does not know it", vitals.ErrEnded)
	}
	return err
}

func (j *Foreign) get(ctx context.Context, path string, out any) error {
	return j.call(ctx, http.MethodGet, path, nil, out)
}

// says reports whether a refusal holds these words.
func says(err error, words string) bool {
	failure, ok := errors.AsType[*network.EndpointError](err)
	return ok && strings.Contains(failure.Body, words)
}

// Checkpoint triggers one, and waits until it is complete. Flink gives up on it after the job's own time-out.
func (j *Foreign) Checkpoint(ctx context.Context) error {
	err := operate(ctx, j.call, "/checkpoints", struct{}{}, "/checkpoints")
	if failed(err) {
		return fmt.Errorf("its checkpoint failed: %w", err)
	}
	return err
}

// requirements are the adaptive scheduler's orders, by vertex id.
type requirements map[string]requirement

type requirement struct {
	Parallelism struct {
		Least int `json:"lowerBound"`
		Most  int `json:"upperBound"`
	} `json:"parallelism"`
}

// Rescale asks for this parallelism, by vertex id, and leaves the other vertices as they are. It may be repeated.
// Flink agrees at once, acts later, and grants no more than it has slots for: [Foreign.Vitals] tells what came of it.
// The job restarts from its last checkpoint, and without one it loses its state.
func (j *Foreign) Rescale(ctx context.Context, parallelism map[string]int) error {
	var wanted requirements
	if err := j.get(ctx, "/resource-requirements", &wanted); err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(parallelism)) {
		r, ok := wanted[id]
		if !ok {
			return fmt.Errorf("the job has no vertex %q", id)
		} else if parallelism[id] < 1 { // to Flink, -1 means as many as can be
			return fmt.Errorf("vertex %s cannot have %d tasks", id, parallelism[id])
		}
		// The lower bound is never raised, so that the job still runs when it loses a task manager.
		r.Parallelism.Least, r.Parallelism.Most = min(r.Parallelism.Least, parallelism[id]), parallelism[id]
		wanted[id] = r
	}
	return j.call(ctx, http.MethodPut, "/resource-requirements", wanted, nil)
}
