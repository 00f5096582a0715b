package operator

import (
	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/syntax"
)

// A Spec is an operator's settings, free of any platform. It is a pointer to a
// struct whose tags describe its keys (see document.Field), and that one
// description drives validation, the JSON Schema and the reference page.
type Spec interface {
	Kind() Kind
	// Bind checks the settings against the inputs, and reports every mistake. It leaves the spec as it is.
	// Beside an error it may return a step with its best guess at the outputs, so that the
	// operators downstream can be checked too. Such a step must never run.
	Bind(inputs []Input) (*Step, error)
	// String spells out the settings. Specs of one kind that print alike compute the same.
	String() string
}

// Settings returns the structs that a spec's keys are decoded into: the spec, and any more that it names.
func Settings(s Spec) []any {
	if extended, ok := s.(interface{ MoreSettings() []any }); ok {
		return append([]any{s}, extended.MoreSettings()...)
	}
	return []any{s}
}

// A Kind describes one type of operator.
type Kind struct {
	Name, Summary string
	// Example is the operator's entry in a workflow file.
	Example                 string
	LeastInputs, MostInputs int
	// SameColumns reports that the output has the input's columns, whatever the user's settings.
	SameColumns bool
}

// Many is the MostInputs of an operator that takes any number.
const Many = 1 << 20

// A Compound spec may be shorthand for two operators.
type Compound interface {
	// Expand returns the operator to put on the first input and the spec that follows it.
	// The first is nil if there is nothing to expand.
	Expand(inputs []Input) (first, rest Spec, err error)
}

// A Merging spec with several inputs may be shorthand for one that reads their union.
type Merging interface {
	// Merge returns the operator to put on each input, and the spec that follows their union. The first is nil if there is nothing to merge.
	Merge(inputs []Input) (each []Spec, rest Spec, err error)
}

// A Reader spec can say which of its only input's columns it needs, besides the event times and any that it passes on.
type Reader interface {
	Reads() []*syntax.Expr
}

// An Input is a stream, and the name by which expressions may qualify its columns.
type Input struct {
	Name string
	Stream
}

// A Step is a spec bound to its inputs.
type Step struct {
	// Spec is the spec with nothing left implicit, so that it keeps its meaning when a
	// rewrite binds it to other inputs. Nil means the spec was explicit already.
	Spec    Spec
	Outputs []Output
	// Implementations are the ways to run the step. All but those with an error give the same results, and the first has none.
	Implementations []Implementation
	// Growth says how the output grows with the input, for estimating from a sample.
	Growth Growth
	// Follows, if set, has for each output the input that it has one row for each row of.
	Follows []int
	// Summarises reports that the output holds facts about groups of rows, and not the rows.
	Summarises bool
	// Warnings tell of settings that it will not heed.
	Warnings []string
}

// An Output is one stream that leaves an operator. The main one has no name.
type Output struct {
	Name string
	Stream
	// Needed reports that rows would be lost if nothing read it.
	Needed bool
}

// A Sorter is a [Spec] with keys that name a file for some of its outputs.
type Sorter interface {
	// Asides has those keys' values, by output. An entry may be nil, or have no text.
	Asides() []*document.Location
}

// NewStep returns a step with one output.
func NewStep(out Stream, implementations ...Implementation) *Step {
	return &Step{Outputs: []Output{{Stream: out}}, Implementations: implementations}
}

// Growth says how an operator's output and state grow with its input. The zero value is in proportion.
type Growth struct {
	// Grouped output grows with the number of distinct keys, for each Span.
	Grouped bool
	// Span is the event time that the operator holds rows or groups for, in microseconds. Zero means all of it.
	Span int64
	// Steady state is a model, which more rows hardly add to.
	Steady bool
	// Paired output grows with the product of its inputs.
	Paired bool
	// Alike inputs are parts of one stream, and not the sides of a join.
	Alike bool
	// Squared output and work grow with the square of the rows that share an event time.
	Squared bool
	// Whole reports that it yields nothing for less than a whole Span. Lead is the part of that by which its first results are later than the pace of the rest.
	Whole bool
	Lead  int64
}

// A Form is a way to carry a stream. What one implementation emits, the next must accept.
type Form string

// Rows is the plain form, in which batches have the stream's schema.
const Rows Form = ""

// A Layout says what the batches of a stream hold, in some form.
type Layout struct {
	Types []batch.Type
	// Time is the column that the watermark bounds, or -1. A row is behind the watermark w if its time plus Span is at most w.
	// With no such column, watermarks matter only if Span is above 0.
	Time int
	Span int64
}

// An Implementation is one way to run a step.
type Implementation struct {
	Name           string
	Accepts, Emits Form
	// Layout describes what it emits. It is nil for [Rows].
	Layout func() Layout
	// Routes says how each input reaches parallel tasks. Nil spreads every input.
	Routes []Route
	// Serial implementations run as one task.
	Serial bool
	// Idle implementations pass their input on untouched.
	Idle bool
	// Summarises is [Step.Summarises] for the form that this implementation emits.
	Summarises bool
	// FlushBytes, if set, is the size of state at which it sends all its groups on and starts afresh.
	FlushBytes int64
	// Error is above 0 if its results are approximate, and Bound then tells people what they keep to.
	Error float64
	Bound string
	// GroupBytes, if set, is the most state that it holds for a group, however many rows that has.
	GroupBytes float64
	// Divided is the part of its work that tasks divide although each gets all of its input. Its operator is a [Sharer].
	Divided float64
	// SerialShare is the part of its work that tasks cannot share.
	SerialShare float64
	// Merges reports that parallel tasks learn on copies of a model, so that its results depend on their timing.
	Merges bool
	// Gathers, if set, is how many rows it waits for, and then works on together.
	Gathers int
	// Rounds is above 0 if it sends requests back to the operators that it reads, and a result may wait for so many round trips. Its operator is an [Asker].
	Rounds int
	// Answers reports that it takes such requests from its reader, on the input [Back].
	Answers bool
	// Site, if set, is the only one where it can run.
	Site string
	// Fusion is set if it computes matrix formulas.
	Fusion *Fusion
	// New makes one task's operator. It is nil for sources, sinks and what can only be planned.
	New func() Operator
}

// A Route says which of an operator's tasks get a row. The zero value lets any one have it.
type Route struct {
	Keys      []*expr.Expr // the task that owns the key's group
	Broadcast bool         // every task
	// First asks for this input to be read to its end before the others, which must wait in memory otherwise.
	First bool
}

// Route returns the route of an input.
func (m Implementation) Route(input int) Route {
	if input >= len(m.Routes) {
		return Route{}
	}
	return m.Routes[input]
}

// Converses reports whether it sends requests or answers them. It then heads its chain, and has Advance called after each Push.
func (m Implementation) Converses() bool { return m.Answers || m.Rounds > 0 }

// Shares reports whether every task holds all of a table of its state, because that is an input that is broadcast.
func (m Implementation) Shares(table int) bool {
	return table < len(m.Routes) && m.Routes[table].Broadcast
}

// Keyed returns an implementation whose inputs are all routed by keys. With no keys it is serial.
func Keyed(name string, inputs int, keys []*expr.Expr, build func() Operator) Implementation {
	m := Implementation{Name: name, Serial: len(keys) == 0, New: build}
	for range inputs {
		m.Routes = append(m.Routes, Route{Keys: keys})
	}
	return m
}
