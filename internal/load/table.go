package load

import (
	"context"
	"errors"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/table"
	"github.com/weir/weir/internal/workflow"
)

// A Target gives the table for an open input. digests stand for the input's files, if it has any.
type Target func(in *endpoint.Input, digests []string) (*table.View, error)

// A Filling is a workflow that adds a source's rows to a table, all or none.
type Filling struct {
	Table *table.View
	// Workflow is for the caller to run and close. It is nil if the table has had these files already.
	Workflow *workflow.Workflow
	// Writer counts what the run has added.
	Writer *table.Writer
}

var errLoaded = errors.New("the files have been loaded")

// Table opens a source, and leads it to a table. With again, it does so even for files that the table has had.
func Table(ctx context.Context, source *endpoint.Source, streams endpoint.Streams, again bool, target Target) (f Filling, err error) {
	builder := workflow.NewBuilder(ctx, "load", streams, false)
	cause := f.build(ctx, builder, source, again, target)
	if f.Workflow, err = builder.Finish(cause); errors.Is(cause, errLoaded) {
		return Filling{Table: f.Table}, nil
	}
	return f, err
}

func (f *Filling) build(ctx context.Context, builder *workflow.Builder, source *endpoint.Source, again bool, target Target) error {
	rows, err := builder.Add(workflow.Node{Name: "rows"}, source)
	if err != nil {
		return err
	} else if source.Input.Endless && !source.From.IsStandard() {
		return diag.Errorf(diag.Pos{}, "%s has no end; write a workflow with a sink to table:NAME, which commits as it goes", source.From)
	}
	digests, err := source.Input.Digests()
	if err != nil {
		return err
	}
	if f.Table, err = target(source.Input, digests); err != nil {
		return err
	} else if f.Table.Loaded(digests...) && !again {
		return errLoaded
	}
	sink, err := f.Table.NewLoader(ctx, source.Input.Schema, digests)
	if err != nil {
		return err
	}
	f.Writer = sink.Writer
	_, err = builder.Add(workflow.Node{Name: f.Table.Name}, &endpoint.Sink{To: document.Location{Text: document.TablePrefix + f.Table.Name}, Output: sink}, rows.Main())
	return err
}
