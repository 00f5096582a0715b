package flink

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/weir/weir/internal/platform"
)

// A caller makes one request of the REST API.
type caller func(ctx context.Context, method, path string, in, out any) error

// A failure is the cause that Flink gives for an operation that it began and could not finish.
type failure struct {
	Trace string `json:"stack-trace"`
}

func (f *failure) Error() string { return rootCause(f.Trace) }

func failed(err error) bool { return errors.As(err, new(*failure)) }

// operate asks for something that Flink does in the background, and waits for the outcome, which it tells under another path.
func operate(ctx context.Context, call caller, path string, request any, outcomes string) error {
	var trigger struct {
		ID string `json:"request-id"`
	}
	if err := call(ctx, http.MethodPost, path, request, &trigger); err != nil {
		return err
	}
	for {
		var progress struct {
			Status    struct{ ID string }
			Operation struct {
				OfSavepoint  *failure `json:"failure-cause"`
				OfCheckpoint *failure `json:"failureCause"`
			}
		}
		if err := call(ctx, http.MethodGet, outcomes+"/"+url.PathEscape(trigger.ID), nil, &progress); err != nil {
			return err
		} else if cause := cmp.Or(progress.Operation.OfSavepoint, progress.Operation.OfCheckpoint); cause != nil {
			return cause
		} else if progress.Status.ID == "COMPLETED" {
			return nil
		}
		if err := platform.Pause(ctx); err != nil {
			return err
		}
	}
}
