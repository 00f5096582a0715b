package service

import (
	"context"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/quality"
	"github.com/weir/weir/internal/quality/health"
	"github.com/weir/weir/internal/quality/oddity"
)

// Scoring has the further keys of a request to score rows.
type Scoring struct {
	Model *document.Node `json:"model" doc:"A model as /quality/learn gave it, or its file on the service's machine."`
}

func (k *Scoring) model() (_ *oddity.Model, err error) {
	given := k.Model
	if given.Shape == document.Scalar {
		if given, err = given.ReadNamed("model"); err != nil {
			return nil, err
		}
	}
	text, err := given.MarshalJSON()
	if err != nil {
		return nil, err
	}
	model, err := oddity.Parse("", text)
	return model, diag.Within(err, k.Model.Pos, "")
}

// LearnOddity learns how the columns of some clean rows go together.
func (s *Service) LearnOddity(ctx context.Context, submission Submission) (model *oddity.Model, _ error) {
	data, options := &Data{}, &oddity.Options{}
	err := s.analyse(ctx, submission, func(ctx context.Context, _ *reading) error {
		return data.read(ctx, data.From, func(source connector.Source) (err error) {
			model, err = oddity.Learn(ctx, source, *options)
			return err
		})
	}, data, options)
	return model, err
}

// Score reports on the rows that a model finds odd.
func (s *Service) Score(ctx context.Context, submission Submission) (r *quality.Report, _ error) {
	data, keys := &Data{}, &Scoring{}
	err := s.analyse(ctx, submission, func(ctx context.Context, _ *reading) error {
		model, err := keys.model()
		if err != nil {
			return err
		}
		return data.read(ctx, data.From, func(source connector.Source) (err error) {
			r, err = model.Check(ctx, data.From.String(), source, nil)
			return err
		})
	}, data, keys)
	return s.keepReport(r, err)
}

// SourceHealth reports on the sources of readings that are failing.
func (s *Service) SourceHealth(ctx context.Context, submission Submission) (r *quality.Report, _ error) {
	data, options := &Data{}, &health.Options{}
	err := s.analyse(ctx, submission, func(ctx context.Context, _ *reading) error {
		return data.read(ctx, data.From, func(source connector.Source) error {
			monitor, err := health.Watch(source.Schema(), *options)
			if err == nil {
				r, err = monitor.Check(ctx, data.From.String(), source, nil, nil)
			}
			return err
		})
	}, data, options)
	return s.keepReport(r, err)
}
