package pilot

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/weir/weir/internal/connector/kafka"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/platform"
	"github.com/weir/weir/internal/prose"
)

// Read returns a deployment's record as it was last written. If there is none, the error is [fs.ErrNotExist].
func Read(home, name string) (record Record, err error) {
	path := filepath.Join(Folder(home, name), recordFile)
	text, err := os.ReadFile(path)
	switch {
	case err != nil:
		return record, err
	case (json.Unmarshal(text, &record) != nil || record.Name != name) && record.Version <= recordVersion:
		return record, fmt.Errorf("%s is damaged; look for jobs and topics whose names begin with %s or weir-%[2]s, and then delete its folder", path, name)
	case record.Version > recordVersion:
		return record, fmt.Errorf("%s was written by a later Weir; use that one", path)
	}
	return record, nil
}

// Over reports whether nothing is left of the deployment.
func (r Record) Over() bool {
	return r.State != Starting && r.State != Changing && r.State != Unattended && r.State.Ended()
}

// Look is [Read], but finds out too whether the deployment is [Unattended].
func Look(home, name string) (Record, error) {
	record, err := Read(home, name)
	if err != nil || record.Over() {
		return record, err
	}
	if f, _ := hold(Folder(home, name)); f != nil {
		if latest, err := Read(home, name); err == nil { // its process may have ended meanwhile
			record = latest
		}
		if _ = f.lock.Close(); !record.Over() {
			record.State = Unattended
		}
	}
	return record, nil
}

// List returns the deployments, oldest first, and beside them an error for any that cannot be read.
func List(home string) (records []Record, err error) {
	entries, err := os.ReadDir(Folder(home, ""))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if record, unread := Look(home, entry.Name()); unread == nil {
			records = append(records, record)
		} else if entry.IsDir() && !errors.Is(unread, fs.ErrNotExist) {
			err = errors.Join(err, unread)
		}
	}
	slices.SortStableFunc(records, func(a, b Record) int { return a.Started.Compare(b.Started) })
	return records, err
}

// Find returns the deployment with a name, or the one of that workflow: the one that has not ended, or else the latest.
// With no name, it is the only one that has not ended.
func Find(records []Record, name string) (Record, error) {
	var names, fitting []string
	var found, ended Record
	for _, r := range records {
		if r.Name == name {
			return r, nil
		}
		if names = append(names, r.Name); (name == "" || r.Workflow == name) && !r.Over() {
			found, fitting = r, append(fitting, r.Name)
		} else if name != "" && r.Workflow == name {
			ended = r
		}
	}
	switch {
	case len(fitting) == 1:
		return found, nil
	case len(fitting) > 1:
		return found, diag.Errorf(diag.Pos{}, "several deployments are running; name %s", prose.Or(fitting))
	case ended.Name != "":
		return ended, nil
	case name == "" || names == nil:
		return found, diag.Errorf(diag.Pos{}, "no deployment is running")
	}
	return found, diag.Errorf(diag.Pos{}, "there is no deployment %q%s", name, diag.Suggest(name, names))
}

// tellOfOthers names the workflow's deployments that have not ended, since a new one runs beside them and replaces none.
func (r *deployment) tellOfOthers(home, workflow string) {
	records, _ := List(home) // one that cannot be read is for weir status to tell of
	for _, other := range records {
		if other.Workflow == workflow && !other.Over() {
			r.tell(fmt.Sprintf("%s of this workflow is still %s, and this run does not replace it; weir stop %[1]s ends it", other.Name, other.State))
		}
	}
}

// Inspect asks the hosts of an unattended deployment how its jobs are, since no process keeps its record fresh.
func Inspect(ctx context.Context, record Record) Record {
	if record.State != Unattended {
		return record
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	record.Jobs = slices.Clone(record.Jobs)
	_ = record.eachHost(func(j *JobRecord, host platform.Host) error {
		report, err := host.Poll(ctx, j.Name)
		if j.State, j.Trouble = report.State, report.Trouble; err != nil {
			j.State, j.Trouble = "unknown", err.Error()
		}
		return nil
	})
	return record
}

// eachHost visits all the jobs at endpoints at once. The others have gone with their process.
func (r Record) eachHost(visit func(*JobRecord, platform.Host) error) error {
	var visits []func() error
	for i := range r.Jobs {
		j := &r.Jobs[i]
		if j.Platform == "" {
			j.State = platform.Gone
			continue
		}
		visits = append(visits, func() error {
			host, err := hostOf(j.Target())
			if err == nil {
				err = visit(j, host)
			}
			return at(j.Target(), err)
		})
	}
	return together(visits)
}

// Stop asks a deployment's process to stop it, and waits for that. If there is no such process, it removes the jobs and
// topics itself. With forget, it then deletes the deployment's folder, even if something could not be reached.
func Stop(ctx context.Context, home, name string, forget bool) (Record, error) {
	path := Folder(home, name)
	err := os.WriteFile(filepath.Join(path, stopFile), nil, 0o600)
	var f *folder
	for err == nil && f == nil {
		if f, err = hold(path); f == nil && err == nil {
			err = platform.Pause(ctx)
		}
	}
	record := Record{Name: name, State: platform.Stopped}
	if err == nil {
		awaitLog(ctx, path)
		if record, err = Read(home, name); err != nil {
			record, _ = Record{Name: name, State: platform.Stopped}, f.lock.Close()
		}
	}
	if errors.Is(err, fs.ErrNotExist) { // a run in the foreground leaves no record
		return record, os.RemoveAll(path)
	} else if err != nil {
		return record, err
	}
	if !record.Over() {
		if err = cmp.Or(os.RemoveAll(filepath.Join(path, changesFolder)), record.remove(ctx)); err == nil {
			record.State, record.Trouble = platform.Stopped, ""
		}
	}
	return record, errors.Join(err, f.close(record, !forget))
}

func (r Record) remove(ctx context.Context) error {
	var topics []func() error
	for _, topic := range r.Topics {
		topics = append(topics, func() error { return kafka.Link{Address: topic}.Delete(ctx) })
	}
	jobs := r.eachHost(func(j *JobRecord, host platform.Host) error {
		err := j.remove(ctx, host)
		if err == nil {
			j.State, j.Trouble = platform.Stopped, ""
		}
		return err
	})
	var errs diag.List
	errs.Add(jobs)
	errs.Add(together(topics))
	return errs.Err()
}

// remove deletes a savepoint only if Weir asked for it.
func (j JobRecord) remove(ctx context.Context, host platform.Host) error {
	if mover, ok := host.(platform.Mover); ok && j.Saved != nil {
		return mover.Discard(ctx, j.Name, *j.Saved)
	}
	return host.Remove(ctx, j.Name)
}
