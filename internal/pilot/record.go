package pilot

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/internal/connector/kafka"
	"github.com/weir/weir/internal/disk"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/platform"
	"github.com/weir/weir/internal/workflow"
)

const recordVersion = 1

// The files in a deployment's folder.
const (
	recordFile = "record.json"
	lockFile   = "lock" // held by the process that watches it
	stopFile   = "stop" // asks that process to stop it
	// changesFolder has what another process needs to take over one that can change its plan.
	changesFolder = "changes"
	// LogFile and OutputFile are the standard error and output of that process, if it is detached.
	LogFile    = "log"
	OutputFile = "output"
	// LiveFile tells how it fares, for whoever watches.
	LiveFile = "live.json"
)

// A deployment has these states besides those of a job.
const (
	Starting platform.State = "starting"
	Changing platform.State = "changing"
	// Unattended is a deployment whose process has gone, and whose jobs or topics may be left.
	Unattended platform.State = "unattended"
)

// A Record tells of a deployment, and holds all that it takes to remove it. It has no secret.
type Record struct {
	Version  int             `json:"version"`
	Name     string          `json:"name"`
	Workflow string          `json:"workflow"`
	Delivery string          `json:"delivery"`
	Started  time.Time       `json:"started,omitzero"`
	Ended    time.Time       `json:"ended,omitzero"`
	State    platform.State  `json:"state"`
	Trouble  string          `json:"trouble,omitempty"`
	Jobs     []JobRecord     `json:"jobs"`
	Topics   []kafka.Address `json:"topics,omitempty"`
	// Pilot is the id under which the store has its autopilot's decisions.
	Pilot string `json:"pilot,omitempty"`
}

// A JobRecord tells of one job. One in the deployment's own process has no platform.
type JobRecord struct {
	Name      string         `json:"name"`
	Site      string         `json:"site,omitempty"`
	Platform  string         `json:"platform,omitempty"`
	Endpoint  string         `json:"endpoint,omitempty"`
	Token     string         `json:"token,omitempty"` // the variable
	CA        string         `json:"ca,omitempty"`
	Operators []string       `json:"operators"`
	State     platform.State `json:"state"`
	Trouble   string         `json:"trouble,omitempty"`
	// Rows counts those that it has sent on or written, and SpooledBytes what of them waits for a broker.
	Rows         int64 `json:"rows"`
	SpooledBytes int64 `json:"spooled_bytes,omitempty"`
	// Saved is set for one that has been asked to rest for a change of plan. It is empty until the job has.
	Saved *platform.Saved `json:"saved,omitempty"`
}

// Target is enough of the job's to reach it.
func (j JobRecord) Target() network.Target {
	return network.Target{Site: j.Site, Platform: network.Platform{
		Type: j.Platform, Endpoint: document.Location{Text: j.Endpoint}, Token: document.Location{Text: j.Token}, CA: document.Location{Text: j.CA},
	}}
}

// absolute spells a path so that it holds in any folder, unless that would reveal a variable.
func absolute(l document.Location) string {
	if l.Text == "" || strings.Contains(l.Text, "${") {
		return l.Text
	}
	return l.Canonical()
}

func (r *deployment) record() Record {
	r.mu.Lock()
	defer r.mu.Unlock()
	record := Record{
		Version: recordVersion, Name: r.name, Workflow: r.plan.Workflow.Name, Started: r.Started, State: r.state(), Pilot: r.pilot,
		Delivery: cmp.Or(r.plan.Workflow.Delivery.Guarantee, workflow.AtLeastOnce),
	}
	if r.ending != plan.Running && !r.Started.IsZero() {
		record.Ended = r.Started.Add(r.elapsed)
	}
	if err := errors.Join(append([]error{r.failure}, r.leftovers...)...); err != nil {
		record.Trouble = err.Error()
	}
	for _, j := range r.jobs {
		record.Jobs = append(record.Jobs, j.record(r.ending != plan.Running && !r.abandoned))
	}
	for _, link := range r.layout.Links {
		record.Topics = append(record.Topics, recorded(link.Address))
	}
	others := r.besides(r.stage)
	record.Jobs, record.Topics = slices.Concat(record.Jobs, others.Jobs, r.Litter.Jobs), slices.Concat(record.Topics, others.Topics, r.Litter.Topics)
	return record
}

// recorded returns an address that holds in any folder.
func recorded(topic kafka.Address) kafka.Address {
	for _, path := range []*string{&topic.CA, &topic.Cert, &topic.Key} {
		*path = absolute(document.Location{Text: *path})
	}
	return topic
}

func (r *deployment) state() platform.State {
	switch {
	case r.leftovers != nil || r.abandoned:
		return Unattended
	case r.ending == plan.Failed:
		return platform.Failed
	case r.ending == plan.Complete:
		return platform.Complete
	case r.ending != plan.Running:
		return platform.Stopped
	case r.Started.IsZero():
		return Starting
	case r.Phase != steady:
		return Changing
	}
	for _, j := range r.jobs {
		if j.report.State == platform.Recovering {
			return platform.Recovering
		}
	}
	return platform.Running
}

func (j *job) record(over bool) JobRecord {
	t := j.Target
	record := JobRecord{
		Name: j.Name, Site: t.Site, Platform: t.Type, Endpoint: t.Endpoint.String(), Token: t.Token.Text, CA: absolute(t.CA),
		State: cmp.Or(j.report.State, Starting), Trouble: j.report.Trouble, Saved: j.Saved,
	}
	if over && !record.State.Ended() || record.State == platform.Gone {
		record.State = platform.Stopped
	}
	for _, op := range j.Operators() {
		if !op.Implementation.Idle {
			record.Operators = append(record.Operators, op.Name)
		}
		if op.Type() == "sink" {
			record.Rows += j.report.Operators[op.Name].RowsIn
		}
	}
	for _, link := range j.Out {
		if rows := j.report.Operators[link.From.Node.Name].RowsOut; link.From.Output < len(rows) {
			record.Rows += rows[link.From.Output]
		}
	}
	for _, m := range j.report.Operators {
		record.SpooledBytes += m.SpooledBytes
	}
	return record
}

// Folder is where a deployment's files are.
func Folder(home, name string) string { return filepath.Join(home, "deployments", name) }

// A folder is a deployment's, held by this process. A nil one keeps nothing.
type folder struct {
	path string
	lock *os.File
}

// hold returns nil if another process holds the folder.
func hold(path string) (*folder, error) {
	lock, err := disk.Lock(filepath.Join(path, lockFile))
	if errors.Is(err, disk.ErrLocked) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &folder{path, lock}, nil
}

func newFolder(home string, record Record) (f *folder, err error) {
	path := Folder(home, record.Name)
	if err = disk.MakeFolder(path); err == nil {
		f, err = hold(path)
	}
	if err == nil && f == nil {
		err = errors.New("another process holds it")
	}
	if err = cmp.Or(err, f.save(record)); err != nil {
		return nil, fmt.Errorf("the deployment cannot be recorded in %s, so weir stop could not find it; set WEIR_HOME to a folder that can be written: %w", path, err)
	}
	return f, nil
}

func (f *folder) save(record Record) error {
	if f == nil {
		return nil
	}
	return disk.Replace(filepath.Join(f.path, recordFile), func(w io.Writer) error { return json.NewEncoder(w).Encode(record) })
}

// publish writes the [LiveFile]. The deployment does not depend on it, so a fault is passed over.
func (r *deployment) publish() {
	if r.folder == nil || r.describe == nil {
		return
	}
	if text, err := r.describe(r.plan, r.Observe(), time.Now()); err == nil {
		_ = disk.Replace(filepath.Join(r.folder.path, LiveFile), func(w io.Writer) error {
			_, err := w.Write(text)
			return err
		})
	}
}

func (f *folder) stopAsked() bool {
	if f == nil {
		return false
	}
	_, err := os.Stat(filepath.Join(f.path, stopFile))
	return !errors.Is(err, fs.ErrNotExist)
}

// close lets the folder go, with its last record if that is to be kept.
func (f *folder) close(record Record, keep bool) error {
	switch {
	case f == nil:
		return nil
	case keep:
		return errors.Join(f.save(record), f.lock.Close())
	}
	return errors.Join(os.Remove(filepath.Join(f.path, recordFile)), f.lock.Close(), os.RemoveAll(f.path))
}
