package plan

import (
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
)

// A Placement says where and how one operator runs. Its keys are those of an operator in a plan's JSON.
type Placement struct {
	Name           string `json:"name" doc:"The operator's name."`
	Site           string `json:"site" doc:"The site that it runs at."`
	Platform       string `json:"platform" doc:"The type of platform that it runs on."`
	Implementation string `json:"implementation,omitempty"`
	Parallelism    int    `json:"parallelism" min:"1" doc:"The number of its tasks."`
	Chain          int    `json:"chain" min:"0" doc:"The number of its chain."`
	// Idle marks an operator that only passes rows on. A file does not say.
	Idle bool `json:"-"`
}

// Target is the name of its target.
func (p Placement) Target() string { return p.Site + "/" + p.Platform }

// Placements lists how chains place their operators.
func Placements(chains []*Chain) (all []Placement) {
	for i, c := range chains {
		for _, op := range c.Operators {
			all = append(all, Placement{op.Name, c.Target.Site, c.Target.Type, op.Implementation.Name, c.Parallelism, i, op.Implementation.Idle})
		}
	}
	return all
}

// ReadPlacements reads them from a plan's JSON.
func ReadPlacements(path string) ([]Placement, error) {
	root, err := document.Read(path, diag.Pos{})
	if err != nil {
		return nil, err
	}
	var file struct {
		document.Versioned
		Operators []*document.Node `json:"operators" doc:"Where each operator runs."`
	}
	switch status := root.Get("status"); {
	case status == nil || root.Get("version") == nil:
		return nil, diag.Errorf(root.Pos, "this is not a plan, which has a version and a status; save one with weir plan WORKFLOW --json")
	case root.Get("operators") == nil && root.Get("version").Text == "1":
		return nil, diag.Errorf(status.Pos, "this holds no plan: its status is %q", status.Text)
	}
	if _, err := document.Decode(root.Only("version", "operators"), &file); err != nil {
		return nil, err
	}
	var errs diag.List
	all, lines := make([]Placement, len(file.Operators)), map[string]int{}
	for i, n := range file.Operators {
		_, err := document.Decode(n.Only("name", "site", "platform", "implementation", "parallelism", "chain"), &all[i])
		if errs.Add(err) {
			continue
		}
		at := n.Get("name").Pos
		if line, seen := lines[all[i].Name]; seen {
			errs.Addf(at, "operator %q is already placed on line %d", all[i].Name, line)
		}
		lines[all[i].Name] = at.Line
	}
	return all, errs.Err()
}

// A Change tells how a plan differs from the one that is running.
type Change struct {
	// MovePrice is what each move adds to the plan's cost.
	MovePrice float64
	// Moves go to another target. Adjustments stay on theirs, with another implementation or number of tasks.
	Moves, Adjustments []Step
	Added, Removed     []string
	// Staying is nil if some operator cannot stay where it is, and Stranded then names those.
	Staying  *Staying
	Stranded []string
}

// A Step is what becomes of one operator.
type Step struct{ From, To Placement }

// Staying is the outcome of moving nothing.
type Staying struct {
	Outcome
	Cost float64
	// AsItIs reports that this is the running plan itself. Otherwise that no longer
	// fits the workflow or the network, and this is the best plan that moves nothing.
	AsItIs bool
	// Breaks lists the limits that it does not keep.
	Breaks []string
}
