package table

import (
	"context"
	"errors"

	"github.com/weir/weir/internal/table/delta"
	"github.com/weir/weir/internal/table/spread"
)

// A Watch notices the changes to a table's nodes, whichever machine makes them. It belongs to one goroutine.
type Watch struct {
	Name    string
	catalog Catalog
	// view is nil until the router has answered, and begun is what it said last.
	view  *View
	begun int64
}

// Watch contacts nothing yet. The table need not be there, or have nodes.
func (c Catalog) Watch(name string) *Watch { return &Watch{Name: name, catalog: c} }

// Changed tells of a change that is under way, or that has come and gone since the last call that succeeded. It is empty if there is none.
func (w *Watch) Changed(ctx context.Context) (string, error) {
	v, err := w.view, error(nil)
	if v == nil {
		v, err = w.catalog.ViewInPostgres(ctx, w.Name)
	}
	if v == nil {
		return "", err
	}
	var now spread.Activity
	tier, err := v.Nodes()
	if err == nil {
		now, err = tier.Activity(ctx)
	}
	if err != nil {
		return "", v.blame(err)
	}
	missed := w.view != nil && now.Begun != w.begun
	switch w.view, w.begun = v, now.Begun; {
	case now.Changing != "":
		return now.Changing + " is under way", nil
	case missed:
		return "its regions or nodes have just changed", nil
	}
	return "", nil
}

// ViewInPostgres returns the latest version of a table whose hot tier is in PostgreSQL. For any other name it returns nil, and reads no log.
func (c Catalog) ViewInPostgres(ctx context.Context, name string) (*View, error) {
	t, err := c.Open(name)
	if errors.Is(err, ErrMissing) || t != nil && !t.inPostgres() {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return t.View(ctx, delta.Latest)
}
