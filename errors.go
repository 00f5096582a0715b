package weir

import (
	"errors"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/optimizer"
)

// With [errors.Is], these tell errors apart as the command's exit codes 2 and 3 do. An error that is neither,
// nor a context's, is a failure of the machine or of a server. The wording of any error may change.
var (
	// ErrBadInput is a mistake in a workflow, in a file that it names, or in the rows that it reads.
	ErrBadInput = errors.New("weir: bad input")
	// ErrNoPlan means that no plan keeps the goal's limits, or that none was found in time.
	ErrNoPlan = errors.New("weir: no plan fits")
)

// A classified error keeps its own words and causes, and is one of the package's errors too.
type classified struct {
	error
	class error
}

func (c classified) Is(target error) bool { return target == c.class }
func (c classified) Unwrap() error        { return c.error }

func classify(err error) error {
	switch {
	case errors.As(err, new(*optimizer.Infeasible)):
		return classified{err, ErrNoPlan}
	case diag.IsBadInput(err):
		return classified{err, ErrBadInput}
	}
	return err
}
