package weir

import (
	"fmt"

	"github.com/weir/weir/internal/operator/custom"
	"github.com/weir/weir/internal/workflow"
)

// RegisterOperator adds a type of operator that workflows can use. Weir samples, calibrates, places,
// parallelizes and checkpoints it like a built-in one. It runs on the embedded engine, so every
// agent must be the same program.
//
// process is called for each input row. Each call of emit yields a copy of that row, with Out's
// columns added, or replacing those of the same name. An error stops the run. Weir calls process
// from several goroutines, and while planning too, so it must keep nothing outside state.
//
// The four types are structs, whose exported fields are named by their json tags or else in lower case:
//
//   - Settings has the operator's own keys, which a doc tag describes. A key that a workflow leaves out is as in defaults.
//   - State is kept for each key of the operator's by, and begins at its zero value. A key's rows come in the order of
//     their event time, if they have one. With struct{}, the operator has no state, and rows come in any order.
//   - In has the columns that it reads. The operator's with key may compute them from others.
//   - Out has those that it adds.
//
// A field may be a bool, int, int64, float64, string, time.Time or time.Duration, or a slice of one. A pointer
// to one is nil for NULL, and a NULL for any other is an error. Settings take no times and no pointers.
func RegisterOperator[Settings, State, In, Out any](name, summary string, defaults Settings, process func(settings Settings, state *State, in In, emit func(Out)) error) error {
	t, err := custom.Define(name, summary, defaults, process)
	if err == nil {
		err = workflow.Register(t)
	}
	if err != nil {
		return fmt.Errorf("weir: register operator %q: %w", name, err)
	}
	return nil
}
