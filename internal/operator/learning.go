package operator

import "github.com/weir/weir/internal/document"

// A Filer is a [Spec] that may read files and write one. Any may have no text.
type Filer interface {
	Files() (read []document.Location, written document.Location)
}

// A Weigher is an [Emitter] that holds state to a limit. An operator whose state may grow by far more than a batch calls it on the way.
type Weigher interface{ Weigh() error }

// A Learner is a [Stateful] operator whose tasks hold its models between them. Only its first task is asked to prepare, keep and report.
type Learner interface {
	// Join is called on each of several tasks in turn, before any is restored or runs.
	Join(first Learner)
	// Prepare fails if Keep would.
	Prepare() error
	// Keep saves the models for later runs, if the user asked for that. Every task is at rest.
	Keep() error
	// Report may be called by any goroutine, at any time.
	Report() Learning
}

// A Team is the [Emitter] that a learner's tasks are given once they have joined.
type Team interface {
	// AwaitTurn returns when the batches before this one have been dealt with. Hold no lock meanwhile, nor while emitting.
	AwaitTurn()
	// Divide calls work for each of some parts, on as many cores as there are tasks if effort, in operations, is worth that.
	// It is for a task that has its turn, and so knows the others to be waiting.
	Divide(parts, effort int, work func(part int))
}

// Learning is what has become of a learner's rows.
type Learning struct {
	Learned int64 `json:"learned_rows"`
	// Missing rows lacked a value, and Faulty ones were in a mini-batch that failed. They were neither learned nor scored.
	Missing int64 `json:"missing_rows"`
	Faulty  int64 `json:"faulty_rows"`
	// Figures describe the answers to the Tested rows, each of which was given before the truth was learned.
	Tested  int64    `json:"tested_rows"`
	Figures []Figure `json:"figures,omitempty"`
}

// A Figure is one measure of a model.
type Figure struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
}

// Accuracy names the only figure that is a share.
const Accuracy = "accuracy"

// A Fusion shows matrix formulas as they were written, and as they are computed. Before is nil
// if it would not fit in memory, and After if they are computed as written.
type Fusion struct {
	Before *Computation `json:"before,omitempty"`
	After  *Computation `json:"after,omitempty"`
}

// A Computation is what is done for each mini-batch.
type Computation struct {
	Steps         []string `json:"steps"`
	Intermediates int      `json:"intermediate_matrices"`
	Operations    float64  `json:"operations"`
}
