// Package search solves placement problems: it picks options that cover every
// operator once, at the least cost, and proves how far from the best they can be.
//
// It knows nothing of SQL or engines, and performs no I/O of its own. Build or
// [Read] a [Problem], then call [Solve]. [Problem.Score] explains any plan.
// No function here changes a Problem, so goroutines may share one.
package search

import (
	"fmt"

	"github.com/weir/weir/internal/search/model"
)

// The largest problem that is accepted.
const (
	MaxFileBytes = 256 << 20
	MaxOperators = 10_000
	MaxTargets   = 2048
	MaxLinks     = 65_536
	MaxResources = 4096
	MaxOptions   = 2_000_000
	// MaxNumber bounds every quantity, and its inverse bounds cores and bandwidth
	// from below, so that no cost can overflow.
	MaxNumber = 1e30
)

// A Problem lists every way to run a workflow's operators, and says what a plan should minimize.
type Problem struct {
	Version   int // 1, or 0 for the same
	Name      string
	Operators []Operator // each after its inputs
	Targets   []Target
	Links     []Link
	Options   []Option
	Resources []Resource
	// Weights turn objectives into a cost, and Limits cap them.
	// Utilization is limited to 1 unless Limits says otherwise.
	Weights, Limits map[Objective]float64
}

// An Objective is a measure of a whole plan.
type Objective string

// The objectives, spelled as in a problem file.
const (
	Utilization Objective = "utilization"  // of the busiest option, target or link
	Latency     Objective = "latency_ms"   // of the slowest path
	CPU         Objective = "cpu"          // cores, handoffs included
	Memory      Objective = "memory_mb"    // summed over options
	Network     Objective = "network_mb_s" // summed over links
	Money       Objective = "money"        // for options, links and resources
	Error       Objective = "error"        // summed over options
)

// objectives names each of the model's objectives.
var objectives = [model.Objectives]Objective{
	model.Utilization: Utilization,
	model.Latency:     Latency,
	model.CPU:         CPU,
	model.Memory:      Memory,
	model.Network:     Network,
	model.Money:       Money,
	model.Error:       Error,
}

// An Operator is one step of the workflow.
type Operator struct {
	Name       string   `json:"name"`
	Inputs     []string `json:"inputs"`
	DeadlineMs *float64 `json:"deadline_ms,omitempty"` // when it must have finished, if that matters
}

// A Target is one platform at one site.
type Target struct {
	Name       string  `json:"name"`
	Site       string  `json:"site"`
	CPU        float64 `json:"cpu"` // cores
	MemoryMB   float64 `json:"memory_mb"`
	HandoffMs  float64 `json:"handoff_ms"`  // to send or receive a stream
	HandoffCPU float64 `json:"handoff_cpu"` // cores for each MB/s sent or received
}

// A Link joins two sites. Each direction has the whole bandwidth.
type Link struct {
	A                 string  `json:"a"`
	B                 string  `json:"b"`
	LatencyMs         float64 `json:"latency_ms"`
	BandwidthMBPerSec float64 `json:"bandwidth_mb_s"`
	Money             float64 `json:"money"` // for each MB/s
}

// An Option is one way to run some operators on one target.
type Option struct {
	// Covers lists the operators. Each but the last must be read, and read only
	// by others in the list: the last one's output is all that leaves.
	Covers         []string `json:"covers"`
	Target         string   `json:"target"`
	Parallelism    int      `json:"parallelism"` // a label, with no cost of its own
	Utilization    float64  `json:"utilization"`
	LatencyMs      float64  `json:"latency_ms"`
	CPU            float64  `json:"cpu"`
	MemoryMB       float64  `json:"memory_mb"`
	Money          float64  `json:"money"`
	OutputMBPerSec float64  `json:"output_mb_s"`
	Error          float64  `json:"error,omitempty"`
	// Pulls gives, by input, the share that is fetched over a stream of its own.
	Pulls map[string]float64 `json:"pulls,omitempty"`
	// Emits is the form of the output, and Accepts the form needed of each input.
	// The empty form is plain rows.
	Emits   string            `json:"emits,omitempty"`
	Accepts map[string]string `json:"accepts,omitempty"`
	// Uses gives an amount by resource.
	Uses map[string]float64 `json:"uses,omitempty"`
}

// A Resource is anything else that options use.
type Resource struct {
	Name     string   `json:"name"`
	Capacity *float64 `json:"capacity,omitempty"` // nil for no limit
	Money    float64  `json:"money,omitempty"`    // for each unit in use
	Weight   float64  `json:"weight,omitempty"`   // cost for each unit in use
	Shared   bool     `json:"shared,omitempty"`   // the use is the largest amount, not the sum
}

// An InputError is a fault in a problem or in its file.
type InputError struct {
	Line, Column int // from 1; Line is 0 when the fault has no one place
	Message      string
}

func (e *InputError) Error() string {
	if e.Line == 0 {
		return e.Message
	}
	return fmt.Sprintf("%d:%d: %s", e.Line, e.Column, e.Message)
}
