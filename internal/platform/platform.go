// Package platform says what the pilot needs from anything that runs plans or their parts, and what
// each kind of engine can do. Its sub-packages implement that, one for each kind.
package platform

import (
	"context"
	"time"

	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/retry"
)

// A Platform runs whole plans.
type Platform interface {
	// Start sets a plan running, or fails having started nothing. Ending ctx stops the job cleanly.
	Start(ctx context.Context, p *plan.Plan) (Job, error)
}

// A Job is a running plan. Any goroutine may call its methods.
type Job interface {
	Observe() plan.Observation
	// Wait waits for the end, and returns what made the job fail, if anything.
	Wait() error
}

// A Host runs the parts of a deployment that are on one target. A part's name is all that identifies its job, so
// every call may be repeated, and another process can find the job. Calls about different parts may overlap.
type Host interface {
	// Check finds what would keep the parts from running together. It starts nothing.
	Check(ctx context.Context, parts []*Part) error
	// Start sets a part running, unless it is already. After an error there may be a job to remove.
	Start(ctx context.Context, part *Part) error
	// Poll tells how a job is doing. It knows the operators only of one that this host started.
	// It must be called often, since some engines need a hand to keep going.
	Poll(ctx context.Context, name string) (Report, error)
	// Stop lets a job work off what its links hold, and ends it with the results that are complete.
	Stop(ctx context.Context, name string) error
	// Remove ends a job at once, if there is one, and forgets it.
	Remove(ctx context.Context, name string) error
}

// A State is how a job stands.
type State string

// The states.
const (
	Running    State = "running"
	Recovering State = "recovering"
	Complete   State = "complete"
	Stopped    State = "stopped"
	Failed     State = "failed"
	Gone       State = "gone" // its host knows nothing of it
)

// Ended reports whether the job will do no more.
func (s State) Ended() bool { return s != Running && s != Recovering && s != "" }

// A Report is what a job has done so far.
type Report struct {
	State State `json:"state"`
	// Trouble says why it has failed or is recovering.
	Trouble string `json:"trouble,omitempty"`
	// BadInput reports that the trouble is a mistake in the user's data.
	BadInput bool `json:"bad_input,omitempty"`
	// Fixed says why a [Mover] cannot bring the job to rest, as in "reads standard input". It is empty if it can.
	Fixed string `json:"fixed,omitempty"`
	// Operators has, by name, those that the job can tell of, and each [Link.Inlet] whose backlog it knows.
	Operators map[string]plan.Measured `json:"operators,omitempty"`
	// Streams has the bytes of those within the job, by [StreamName].
	Streams map[string]int64 `json:"streams,omitempty"`
	// Progress, Whole, Resumed and Warnings are as in [plan.Observation], and so is ReaderLeft as an ending.
	Progress   float64  `json:"progress,omitempty"`
	Whole      bool     `json:"whole,omitempty"`
	Resumed    bool     `json:"resumed,omitempty"`
	ReaderLeft bool     `json:"reader_left,omitempty"`
	Warnings   []string `json:"warnings,omitempty"`
}

// StreamName tells a stream from the others of its plan.
func StreamName(s *plan.Stream) string {
	return s.From.Name() + " → " + s.Receiver.Site + "/" + s.Receiver.Type
}

// Pause waits as long as is polite between two questions to a host, unless ctx ends.
func Pause(ctx context.Context) error { return retry.Sleep(ctx, 100*time.Millisecond) }
