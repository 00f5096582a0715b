package service

import (
	"context"

	"github.com/weir/weir/internal/document"
)

// analyse answers a request about data, which has no workflow. It fills in the structs of the request's keys, whose
// locations the guard has passed, and calls do in a turn at reading. Bad input comes back as [Mistakes].
func (s *Service) analyse(ctx context.Context, submission Submission, do func(context.Context, *reading) error, keys ...any) error {
	if err := s.admit(); err != nil {
		return err
	}
	defer s.leave()
	r := newReading(s.config.Reach)
	return r.explain(s.reading(ctx, func(ctx context.Context) (err error) {
		envelope := &document.Node{Shape: document.Mapping}
		if len(submission.Body) > 0 {
			if envelope, err = r.parse("request", "", submission.Body); err != nil {
				return err
			}
		}
		if err := r.fill(envelope, submission.Query, keys...); err != nil {
			return err
		}
		return do(ctx, r)
	}))
}
