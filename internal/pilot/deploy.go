package pilot

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/platform"
	"github.com/weir/weir/internal/platform/embedded"
	"github.com/weir/weir/internal/workflow"
)

// A Deployer is the platform of all platforms: it runs each nest at its target's endpoint, and in this process if there is none.
type Deployer struct {
	Local embedded.Platform
	// Home, if set, is where each deployment leaves a record, by which other processes find and stop it.
	Home string
	// Name, if set, is one from [NewName]. The run is then recorded even if it is all in this process, and its record outlasts it.
	Name string
	// Changeable makes the job that Start returns a [platform.Changer]. If Home has such a deployment of the workflow whose
	// process has gone, Start takes that over, and finishes or undoes any change. The job's plan is then not the one that was given.
	Changeable bool
	// Tell, if set, is given news for the user. Any goroutine may call it.
	Tell func(string)
	// Describe, if set, gives the contents of a recorded deployment's [LiveFile]. It is called each second, and at the end.
	Describe func(*plan.Plan, plan.Observation, time.Time) ([]byte, error)

	pilot string // the id of its pilot's decisions
}

// NewName returns a name for one deployment of a workflow.
func NewName(workflow string) string { return Slug(workflow) + "-" + strings.ToLower(rand.Text()[:6]) }

// Start checks everything, and then starts the jobs, readers first. If one fails to start, it removes them all.
func (d Deployer) Start(ctx context.Context, p *plan.Plan) (platform.Job, error) {
	r := d.newDeployment(p)
	orphan, err := d.orphan(ctx, p.Workflow.Name)
	switch {
	case err != nil:
	case orphan != nil:
		err = r.takeOver(ctx, d, p, orphan)
	case !Deploys(p) && d.Name == "":
		d.Local.Changeable = d.Local.Changeable || d.Changeable
		return d.Local.Start(ctx, p)
	case Deploys(p) && d.Local.Checkpoints != "":
		err = diag.Errorf(diag.Pos{}, "--checkpoint is for a plan that runs in this process; agents, Flink and Spark keep their own checkpoints")
	default:
		err = r.begin(ctx, d, p)
	}
	if err != nil {
		return nil, err
	}
	go r.supervise(ctx)
	if d.Changeable {
		return changer{r}, nil
	}
	return r, nil
}

// A deployment is a plan's jobs, under this process's care. One goroutine supervises it, and it
// alone changes the stages, the course and the hosts. It holds mu to change what others read.
type deployment struct {
	name     string
	cutter   *cutter
	hosts    map[string]platform.Host // by [Where]
	folder   *folder
	keep     bool
	tell     func(string)
	describe func(*plan.Plan, plan.Observation, time.Time) ([]byte, error)
	pilot    string
	// changes is the folder for the journal and this process's checkpoints, or empty if the jobs cannot hand over.
	changes  string
	requests chan func(life context.Context)
	unwatch  func()
	settled  time.Time // when all the jobs last ran again

	mu sync.Mutex
	*stage
	attempts []*stage // of a change: the next stage, and any that goes on after that failed
	course
	ending    plan.Ending
	elapsed   time.Duration
	failure   error
	stranded  error // why a change could be neither finished nor undone
	abandoned bool  // its jobs are left for another process
	resumed   bool
	warnings  []string
	leftovers []error // what could not be removed
	bytes     map[*platform.Link]int64
	done      chan struct{}
}

func (d Deployer) newDeployment(p *plan.Plan) *deployment {
	r := &deployment{
		name: cmp.Or(d.Name, NewName(p.Workflow.Name)), keep: d.Name != "", tell: d.Tell, describe: d.Describe, pilot: d.pilot,
		hosts: map[string]platform.Host{}, requests: make(chan func(context.Context)), unwatch: func() {}, done: make(chan struct{}),
		course: course{Shares: map[string]float64{}, Past: map[string]plan.Measured{}, PastBytes: map[string]int64{}},
	}
	if r.tell == nil {
		r.tell = func(string) {}
	}
	return r
}

// equip readies this process to run its parts. With handOver, they keep checkpoints, from which others can go on.
func (r *deployment) equip(d Deployer, w *workflow.Workflow, handOver bool) {
	r.cutter = newCutter(w, remote, handOver)
	if !handOver {
		d.Local.Changeable = d.Changeable
		r.hosts[Where(network.Target{})] = &embedded.Host{Platform: d.Local}
		return
	}
	if r.changes = filepath.Join(Folder(d.Home, r.name), changesFolder); d.Home == "" {
		r.changes = filepath.Join(os.TempDir(), "weir-"+strings.ToLower(rand.Text()))
	}
	r.hosts[Where(network.Target{})] = &embedded.Depot{Host: embedded.Host{Platform: d.Local}, Folder: filepath.Join(r.changes, "jobs")}
}

func (r *deployment) begin(ctx context.Context, d Deployer, p *plan.Plan) (err error) {
	r.equip(d, p.Workflow, d.Changeable && Deploys(p))
	if r.stage, err = r.lay(p, r.name); err != nil {
		return err
	}
	if err = r.check(ctx, r.layout.Links, r.jobs, nil); err == nil && d.Home != "" {
		r.tellOfOthers(d.Home, p.Workflow.Name)
		r.folder, err = newFolder(d.Home, r.record())
	}
	if err != nil {
		return err
	}
	if err := r.launch(ctx); err != nil {
		r.finish(plan.Failed, err)
		return errors.Join(append([]error{err}, r.leftovers...)...)
	}
	return nil
}

// host returns a target's, which it makes if need be.
func (r *deployment) host(t network.Target) (platform.Host, error) {
	if r.hosts[Where(t)] == nil {
		host, err := hostOf(t)
		if err != nil {
			return nil, err
		}
		r.hosts[Where(t)] = host
	}
	return r.hosts[Where(t)], nil
}

// Where names a part's target for people.
func Where(t network.Target) string {
	if t.Type == "" {
		return "this process"
	}
	return t.Name()
}

// at names the target in an error of its host's.
func at(t network.Target, err error) error {
	if err == nil || t.Type == "" {
		return err
	}
	return diag.Within(err, diag.Pos{}, t.Name()+": ")
}

// check finds every fault that can be found before some jobs start, or others stop for them.
func (r *deployment) check(ctx context.Context, links []*platform.Link, coming, going []*job) error {
	var brokers []func() error
	for i, link := range links {
		if broker := link.Address; !slices.ContainsFunc(links[:i], func(l *platform.Link) bool { return slices.Equal(l.Address.Brokers, broker.Brokers) }) {
			broker.Topic = ""
			brokers = append(brokers, func() error { return cmp.Or(broker.Portable(), broker.Check(ctx)) })
		}
	}
	if err := together(brokers); err != nil { // which every host would only repeat
		return err
	}
	var checks []func() error
	seen := map[platform.Host]bool{}
	for _, j := range slices.Concat(coming, going) {
		if seen[j.host] {
			continue
		}
		seen[j.host], checks = true, append(checks, func() error {
			if mover, ok := j.host.(platform.Mover); ok && going != nil {
				return at(j.Target, mover.CheckChange(ctx, partsOn(j.host, coming), partsOn(j.host, going)))
			}
			return at(j.Target, j.host.Check(ctx, partsOn(j.host, coming)))
		})
	}
	return together(checks)
}

func partsOn(host platform.Host, jobs []*job) (parts []*platform.Part) {
	for _, j := range jobs {
		if j.host == host {
			parts = append(parts, j.Part)
		}
	}
	return parts
}

// together does things at once, and reports all that fail.
func together(tasks []func() error) error {
	var doing sync.WaitGroup
	results := make([]error, len(tasks))
	for i, task := range tasks {
		doing.Go(func() { results[i] = task() })
	}
	doing.Wait()
	var errs diag.List
	errs.Add(errors.Join(results...))
	return errs.Err()
}

func (r *deployment) launch(ctx context.Context) error {
	for _, note := range r.layout.Notes {
		r.tell(note)
	}
	if err := r.startAll(ctx, r.stage); err != nil {
		return err
	}
	r.Started = time.Now()
	return r.save()
}

// startAll makes a stage's topics, and starts those of its jobs that do not run yet, readers first.
func (r *deployment) startAll(ctx context.Context, s *stage) error {
	if err := s.createTopics(ctx); err != nil {
		return err
	}
	for _, j := range slices.Backward(s.jobs) {
		if j.Runs {
			continue
		}
		// An interrupt waits for the answer. A job that appeared after it had been looked for would be left behind.
		if err := cmp.Or(r.start(context.WithoutCancel(ctx), j), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (r *deployment) start(ctx context.Context, j *job) error {
	if err := r.carry(ctx, j); err != nil {
		return err
	}
	j.begun = true
	if err := j.host.Start(ctx, j.Part); err != nil {
		return at(j.Target, err)
	}
	r.update(func() { j.Runs, j.Saved, j.report.State = true, nil, platform.Running })
	if remote(j.Target) {
		r.tell(fmt.Sprintf("%s runs on %s", j.Name, j.Target.Name()))
	}
	r.adopt(ctx, j)
	return nil
}
