package service

import (
	"context"
	"slices"

	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/process/next"
)

// Predicting has the further keys of a request for the next step.
type Predicting struct {
	Prefix      []string          `json:"prefix,omitempty" doc:"The activities of a case so far. By default, none."`
	Running     document.Location `json:"running,omitempty" doc:"Instead, a log of unfinished cases, to predict for each."`
	RunningText string            `json:"running_text,omitempty" doc:"Instead, that log itself."`
	Top         int               `json:"top,omitempty" min:"0" doc:"How many of the likeliest steps to list. By default, all."`
}

// Predict learns from a log, and predicts the next step of a prefix or of running cases.
func (s *Service) Predict(ctx context.Context, submission Submission) (f *next.Forecast, err error) {
	var from LogRequest
	var asked Predicting
	err = s.analyse(ctx, submission, func(ctx context.Context, _ *reading) error {
		q, hasCases := next.Question{Prefix: asked.Prefix, Top: asked.Top}, asked.Running.Text != "" || asked.RunningText != ""
		if hasCases && len(q.Prefix) > 0 {
			return Mistakes{{Field: "prefix", Message: "give either a prefix or running cases"}}
		}
		log, err := s.openLog(ctx, from)
		if err != nil {
			return err
		}
		warnings := log.Warnings
		if hasCases {
			from.Log, from.LogText = asked.Running, asked.RunningText
			if q.Running, err = s.openLogAt(ctx, "running", from); err != nil {
				return err
			}
			warnings = slices.Concat(warnings, q.Running.Warnings)
		}
		if f, err = next.Predict(ctx, log, q); err == nil {
			f.Warnings = slices.Insert(f.Warnings, 0, warnings...)
		}
		return err
	}, &from, &asked)
	return f, err
}
