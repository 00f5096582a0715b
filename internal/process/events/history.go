package events

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/store"
)

// History stands where a log would be named, for Weir's own runs.
const History = "history:"

const (
	// MaxRuns is how many of the latest runs are read.
	MaxRuns = 10_000
	// MaxPaths is how many paths of one workflow count. A few diamonds in a row make millions.
	MaxPaths = 256
	// runKind is the kind, the machine and the platform of a run's record, so that no cost model comes upon it.
	runKind = "run"
)

// An Outline is a workflow as it was written, with only the names and types of its operators.
type Outline []Operator

// An Operator has its inputs as positions in its outline.
type Operator struct {
	Name, Type string
	Inputs     []int
}

// Beside returns the outline of two workflows that run as one.
func (o Outline) Beside(other Outline) Outline {
	both := slices.Clone(o)
	for _, op := range other {
		op.Inputs = slices.Clone(op.Inputs)
		for i := range op.Inputs {
			op.Inputs[i] += len(o)
		}
		both = append(both, op)
	}
	return both
}

// Paths lists the types along each way from a source to an operator that nothing reads, up to [MaxPaths] of them.
func (o Outline) Paths() (paths [][]string) {
	read := make([]bool, len(o))
	for _, op := range o {
		for _, input := range op.Inputs {
			read[input] = true
		}
	}
	for last := range o {
		if !read[last] {
			paths = append(paths, o.PathsTo(last, MaxPaths-len(paths))...)
		}
	}
	return paths
}

// PathsTo lists some of the ways to an operator, first inputs first. In a draft that has a cycle, a way begins where it would repeat itself.
func (o Outline) PathsTo(last, most int) (paths [][]string) {
	var types []string
	entered := make([]bool, len(o))
	var climb func(at int)
	climb = func(at int) {
		if len(paths) >= most {
			return
		}
		types, entered[at] = append(types, o[at].Type), true
		begins := true
		for _, input := range o[at].Inputs {
			if !entered[input] {
				begins = false
				climb(input)
			}
		}
		if begins {
			paths = append(paths, slices.Clone(types))
			slices.Reverse(paths[len(paths)-1])
		}
		types, entered[at] = types[:len(types)-1], false
	}
	climb(last)
	return paths
}

// A Run is one that has ended.
type Run struct {
	Workflow string
	Outline  Outline
	Started  time.Time
	Elapsed  time.Duration
	// Ending is complete, stopped, interrupted or failed.
	Ending string
}

// Record is how the store keeps it. The label outline is as in "source;filter 0;sink 1".
func (r Run) Record() store.Record {
	operators := make([]string, len(r.Outline))
	for i, op := range r.Outline {
		operators[i] = op.Type
		for _, input := range op.Inputs {
			operators[i] += " " + strconv.Itoa(input)
		}
	}
	return store.Record{
		Machine: runKind, Platform: runKind, Kind: runKind, Origin: store.Learned, Name: r.Workflow, At: r.Started,
		Labels:  map[string]string{"outline": strings.Join(operators, ";"), "ending": r.Ending},
		Numbers: map[string]float64{"version": 1, "elapsed_s": r.Elapsed.Seconds()},
	}
}

func runOf(record store.Record) (_ Run, ok bool) {
	r := Run{Workflow: record.Name, Started: record.At, Ending: record.Labels["ending"], Elapsed: time.Duration(record.Numbers["elapsed_s"] * float64(time.Second))}
	operators := strings.Split(record.Labels["outline"], ";")
	for _, text := range operators {
		words := strings.Fields(text)
		if len(words) == 0 {
			return r, false
		}
		op := Operator{Type: words[0]}
		for _, word := range words[1:] {
			input, err := strconv.Atoi(word)
			if err != nil || input < 0 || input >= len(operators) {
				return r, false
			}
			op.Inputs = append(op.Inputs, input)
		}
		r.Outline = append(r.Outline, op)
	}
	return r, record.Numbers["version"] == 1
}

// Runs returns the latest runs in a store, which may be nil, oldest first. It counts those that it cannot read.
func Runs(s *store.Store, most int) (runs []Run, unread int, err error) {
	if s == nil {
		return nil, 0, nil
	}
	records, err := s.Records(store.Filter{Machine: runKind, Platform: runKind, Kind: runKind, Newest: most})
	for _, record := range records {
		if run, ok := runOf(record); ok {
			runs = append(runs, run)
		}
	}
	return runs, len(records) - len(runs), err
}

// ReadHistory makes a log of a store's runs. A case is one path through the workflow of a run, and its activities are
// the types of the operators. They all work at once, so each has the time at which the run began.
func ReadHistory(s *store.Store, how process.Reading) (*process.Log, error) {
	if how.Case != "" || how.Activity != "" || how.Time != "" {
		return nil, diag.Errorf(diag.Pos{}, "the history of runs has no columns to choose from; leave out case, activity and time")
	}
	runs, unread, err := Runs(s, MaxRuns)
	if err != nil {
		return nil, err
	} else if len(runs)+unread == 0 {
		return nil, diag.Errorf(diag.Pos{}, "the store has no runs yet; weir run adds one each time")
	}
	log := process.NewBuilder(how)
	log.Log.Name = "Weir's runs"
	for range unread {
		log.Doubt("runs that a later Weir recorded, or that were edited, are left out", func() diag.Pos { return diag.Pos{} })
	}
	for _, run := range runs {
		if err := run.addTo(log); err != nil {
			return nil, err
		}
	}
	return log.Finish(), nil
}

func (r Run) addTo(log *process.Builder) error {
	paths := r.Outline.Paths()
	if len(paths) == MaxPaths {
		log.Doubt(fmt.Sprintf("runs count with only their first %d paths", MaxPaths), func() diag.Pos { return diag.Pos{} })
	}
	for i, path := range paths {
		at, err := log.AddCase(fmt.Sprintf("%s %s #%d", cmp.Or(r.Workflow, "unnamed"), r.Started.Format(time.RFC3339Nano), i+1))
		if err == nil && log.Whole {
			log.Log.Cases[at].Attributes = []process.Attribute{
				{Type: "string", Key: "workflow", Value: r.Workflow}, {Type: "string", Key: "ending", Value: r.Ending},
				{Type: "float", Key: "elapsed_s", Value: strconv.FormatFloat(r.Elapsed.Seconds(), 'f', -1, 64)},
			}
		}
		for j := 0; err == nil && j < len(path); j++ {
			err = log.Add(at, &process.Event{Activity: []byte(path[j]), Time: r.Started.UnixMicro()})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
