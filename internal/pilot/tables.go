package pilot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/table"
	"github.com/weir/weir/internal/workflow"
)

// tableWait is how long a table's router has to answer.
const tableWait = 5 * time.Second

// watchTables watches the nodes of each table that a workflow reads or writes.
func watchTables(w *workflow.Workflow) (watches []*table.Watch) {
	catalog, err := table.Home()
	if err != nil {
		return nil // there are no tables then
	}
	var names []string
	for _, n := range w.Nodes() {
		var at document.Location
		switch spec := n.Spec.(type) {
		case *endpoint.Source:
			at = spec.From
		case *endpoint.Sink:
			at = spec.To
		}
		if name, is := at.Table(); is && !slices.Contains(names, name) {
			names, watches = append(names, name), append(watches, catalog.Watch(name))
		}
	}
	return watches
}

// Upheaval asks every table, so that none tells of an old change next time.
func (j *ownJob) Upheaval(ctx context.Context) (what string, err error) {
	ctx, cancel := context.WithTimeout(ctx, tableWait)
	defer cancel()
	for _, w := range j.tables {
		changed, failure := w.Changed(ctx)
		if err = errors.Join(err, failure); changed != "" {
			what = fmt.Sprintf("table %q is being rebalanced: %s", w.Name, changed)
			j.rebalanced.Store(true)
		}
	}
	upset := what != "" || err != nil
	if upset || j.upset {
		j.discounted = j.counts
	}
	j.upset = upset
	return what, err
}
