package pilot

import (
	"slices"

	"github.com/weir/weir/internal/engine/checkpoint"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/workflow"
)

// Resumed returns the rewrites of the job that Start would go on from for a workflow, or nil. Start reports what cannot be read.
func (d Deployer) Resumed(name string) workflow.Rewrites {
	if record, found := d.unattended(name); found {
		if past, err := readJournal(Folder(d.Home, record.Name), course{}); err == nil {
			return past.Stages[0].Plan.Rewrites
		}
	} else if d.Local.Checkpoints != "" {
		if saved, _ := checkpoint.Outline(d.Local.Checkpoints); saved != nil {
			return saved.Rewrites
		}
	}
	return nil
}

// Resuming returns which chains a plan may have if it is to go on from the checkpoint in a folder: those whose implementations
// can read the state that it holds. It is nil if there is none. Operators that it lacks are free, and the engine will name them.
func Resuming(folder string) (allow func(*plan.Chain) bool, err error) {
	if folder == "" {
		return nil, nil
	}
	saved, err := checkpoint.Placements(folder)
	if saved == nil {
		return nil, err
	}
	implementations := map[string]string{}
	for _, p := range saved {
		implementations[p.Name] = p.Implementation
	}
	return func(c *plan.Chain) bool {
		return !slices.ContainsFunc(c.Operators, func(op *plan.Operator) bool {
			was, known := implementations[op.Name]
			if _, err := plan.Implement(op.Node, was); err != nil {
				return false // no choice would help, and opening the folder says why
			}
			return known && checkpoint.Unreadable(was, op) != ""
		})
	}, nil
}
