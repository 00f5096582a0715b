package service

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/quality"
	"github.com/weir/weir/internal/store"
)

// Inferring has the further keys of a request for a schema.
type Inferring struct {
	Label []string `json:"label,omitempty" doc:"Columns that serving data lacks. The schema then has the environments TRAINING and SERVING."`
	Name  string   `json:"name,omitempty" doc:"Also keeps the schema under this name, which must be free."`
}

// Inferred is a schema, with what it does not allow for in the data.
type Inferred struct {
	Schema   json.RawMessage `json:"schema"`
	Warnings []string        `json:"warnings,omitempty"`
}

// Checking has the further keys of a request for a check of data.
type Checking struct {
	Schema      *document.Node `json:"schema" doc:"The name of a stored schema, or a whole one."`
	Environment string         `json:"environment,omitempty" doc:"The schema's environment that the data is in, such as SERVING. By default every column is expected."`
}

// Drifting has the further keys of a request for a comparison.
type Drifting struct {
	Against document.Location `json:"against" doc:"The earlier rows, or the training data. They are named and spelled as from is."`
	Schema  *document.Node    `json:"schema,omitempty" doc:"The name of a stored schema, or a whole one, for its types, comparators and environments."`
	quality.Comparing
}

func (d *Data) input(ctx context.Context, from document.Location) quality.Opener {
	return quality.Opener{Name: from.String(), Open: func(use func(connector.Source) error) error { return d.read(ctx, from, use) }}
}

// InferSchema infers one from some rows.
func (s *Service) InferSchema(ctx context.Context, submission Submission) (answer Inferred, err error) {
	var data Data
	var keys Inferring
	err = s.analyse(ctx, submission, func(ctx context.Context, _ *reading) error {
		schema, err := quality.Infer(ctx, data.input(ctx, data.From), keys.Label)
		if err != nil {
			return err
		}
		answer.Warnings = schema.Warnings
		answer.Schema, err = schema.JSON()
		return err
	}, &data, &keys)
	if err == nil && keys.Name != "" {
		s.editing.Lock()
		defer s.editing.Unlock()
		_, _, err = s.keep(DataSchema, keys.Name, answer.Schema, false)
	}
	return answer, err
}

// CheckData holds some rows against a schema.
func (s *Service) CheckData(ctx context.Context, submission Submission) (report *quality.Report, err error) {
	var data Data
	var keys Checking
	err = s.analyse(ctx, submission, func(ctx context.Context, r *reading) error {
		schema, err := s.dataSchema(r, keys.Schema)
		if err == nil {
			report, err = s.keepReport(quality.Check(ctx, data.input(ctx, data.From), schema, keys.Environment))
		}
		return err
	}, &data, &keys)
	return report, err
}

// Drift compares some rows with earlier ones.
func (s *Service) Drift(ctx context.Context, submission Submission) (report *quality.Report, err error) {
	var data Data
	var keys Drifting
	err = s.analyse(ctx, submission, func(ctx context.Context, r *reading) error {
		schema, err := s.dataSchema(r, keys.Schema)
		if err == nil {
			report, err = s.keepReport(quality.Drift(ctx, data.input(ctx, keys.Against), data.input(ctx, data.From), schema, keys.Comparing))
		}
		return err
	}, &data, &keys)
	return report, err
}

// dataSchema returns the one that a request has or names, if any.
func (s *Service) dataSchema(r *reading, given *document.Node) (*quality.Schema, error) {
	if given == nil {
		return nil, nil
	}
	if given.Shape == document.Scalar {
		kept, err := s.store.Document(string(DataSchema), given.Text)
		if errors.Is(err, store.ErrMissing) {
			return nil, diag.Errorf(given.Pos, "%s", absent(s.store, DataSchema, given.Text))
		} else if err != nil {
			return nil, err
		}
		if given, err = r.parse("schema", "schema", kept.Text); err != nil {
			return nil, err
		}
	}
	schema, err := quality.DecodeSchema(given)
	for i := 0; err == nil && i < len(schema.Warnings); i++ {
		schema.Warnings[i] = r.unplaced(schema.Warnings[i])
	}
	return schema, err
}
