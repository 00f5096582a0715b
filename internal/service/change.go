package service

import (
	"context"
	"slices"
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/sql"
	"github.com/weir/weir/internal/syntax"
)

// permitChange refuses a table that the operator has not opened to writes.
func (r Reach) permitChange(table syntax.Name) error {
	if slices.ContainsFunc(r.Tables, func(name string) bool { return name == "*" || strings.EqualFold(name, table.Text) }) {
		return nil
	}
	return diag.Errorf(table.Pos, "this service may not change table %q; whoever starts it can allow that with --allow-change", table.Text)
}

// compileChange asks for leave before the table is looked at.
func (s *Service) compileChange(ctx context.Context, text string, options sql.Options) (Query, error) {
	at := diag.Pos{File: s.QueryFile()}
	statement, err := syntax.ParseChange(text, at, options.Parameters...)
	if err != nil {
		return nil, err
	} else if err := s.config.Reach.permitChange(statement.Table); err != nil {
		return nil, Forbidden{err}
	}
	compiled, err := sql.CompileChange(ctx, text, at, options)
	if err != nil {
		return nil, err
	}
	return &change{query{Compiled: sql.Compiled{Workflow: compiled.Workflow}, service: s}, compiled}, nil
}

// A change is a write, with the query that gathers its rows if it has one.
type change struct {
	query
	compiled *sql.Change
}

func (*change) Columns() batch.Schema { return nil }

func (c *change) Run(ctx context.Context, stateBytes int64, _ func(*batch.Batch) error) (o Outcome, err error) {
	if c.compiled.MostBytes = stateBytes; c.Workflow != nil {
		o, err = c.query.Run(ctx, stateBytes, nil)
	}
	if err == nil {
		o.Changed, err = c.compiled.Apply(ctx)
	}
	return o, err
}
