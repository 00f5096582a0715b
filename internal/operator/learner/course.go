// Package learner has the operators that learn from a stream: the built-in learners, standardization, polynomial
// features, and programs in the matrix language. All but the polynomial are one mechanism, a course, with different workers.
package learner

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/syntax"
)

// The inputs. With both, the training rows leave by the output tested.
const (
	training = 0
	scoring  = 1
	tested   = 1
)

// Stored holds the keys of every operator that has a model.
type Stored struct {
	Load   document.Location `json:"load,omitempty" doc:"A model file to start from."`
	Save   document.Location `json:"save,omitempty" doc:"The file to save the model in, where the operator runs."`
	Frozen bool              `json:"frozen,omitempty" doc:"Only score, with the model that load names."`
	At     document.Where

	// Loaded is what Load held when the workflow was read. It goes with the plan to other machines.
	Loaded *File
}

func (s *Stored) String() (text string) {
	if s.Load.Text != "" {
		text += " from " + s.Load.String()
	}
	if s.Frozen {
		text += " frozen"
	}
	if s.Save.Text != "" {
		text += " into " + s.Save.String()
	}
	return text
}

// Files is as in [operator.Filer].
func (s *Stored) Files() (read []document.Location, written document.Location) {
	return []document.Location{s.Load}, s.Save
}

// open reads the model file, unless that is done.
func (s *Stored) open(kind string, inputs int) (err error) {
	for _, l := range []document.Location{s.Load, s.Save} {
		if l.Text != "" && (!l.IsFile() || l.IsStandard()) {
			return diag.Errorf(l.Pos, "a model is kept in a file, and %s is none", l)
		}
	}
	switch {
	case s.Frozen && s.Load.Text == "":
		return diag.Errorf(s.At.Of("frozen"), "a frozen model learns nothing, so it needs load")
	case s.Frozen && inputs > 1:
		return diag.Errorf(s.At.Of("frozen"), "a frozen model learns nothing, so give it only the input to score")
	case s.Loaded == nil && s.Load.Text != "":
		s.Loaded, err = readFile(s.Load, kind)
	}
	return err
}

// A state is what one model has learned. Its JSON is a stored format.
type state interface {
	Bytes() int
	Sound(classes int) bool
}

// A worker is one task's means to run models over rows.
type worker interface {
	// read takes up a batch, whose rows the next calls name.
	read(input int, b *batch.Batch) error
	// train answers for some rows and learns from them. score only answers, and leaves m as it is.
	train(m *model, from, to int, t *tally) error
	score(m *model, from, to int, t *tally) error
	// columns returns the output's, once every row has had one of those.
	columns(b *batch.Batch) []*batch.Vector
}

// A mergingWorker can learn on a copy of a model that tasks share.
type mergingWorker interface {
	// canCopy reports whether the rows in hand could be merged back.
	canCopy(m *model) bool
	copy(dst, of state)
	// merge is as in [ml.Merger].
	merge(shared, base, local state, others int) error
}

// A course is a learning operator, bound to its inputs.
type course struct {
	*Stored
	inputs []operator.Input
	// header is what a model file must say, and says.
	header File
	fresh  func() state
	// figures says how well it does.
	figures func(tally) []operator.Figure

	// keys are each input's, and keyNames theirs.
	keys     [][]*expr.Expr
	keyNames batch.Schema
	// gathers is, for each input, the rows of a mini-batch if they are waited for.
	gathers [2]int
	// merges reports that tasks may learn on copies of one model, and divides that they may share the work on each row.
	merges, divides bool
	// loaded has the file's models by key.
	loaded map[string]json.RawMessage
}

// bindKeys gives each key one type in all inputs.
func (c *course) bindKeys(by []*syntax.Expr, errs *diag.List) {
	for _, in := range c.inputs {
		keys, err := operator.BindAll(by, in.Schema)
		if errs.Add(within(err, in, c.inputs)) {
			return
		}
		c.keys = append(c.keys, keys)
	}
	for k, written := range by {
		first, last := c.keys[0][k].Type(), c.keys[len(c.keys)-1][k].Type()
		common, ok := expr.CommonType(first, last)
		if !ok {
			errs.Addf(written.Pos, "%s is %s in %q but %s in %q; CAST one", written, first, c.inputs[0].Name, last, c.inputs[1].Name)
			continue
		}
		for _, keys := range c.keys {
			var err error
			keys[k], err = expr.Convert(keys[k], common)
			errs.Add(err)
		}
		c.keyNames = append(c.keyNames, batch.Column{Name: written.String(), Type: common})
		c.header.KeyTypes = append(c.header.KeyTypes, common.String())
	}
	c.header.By = c.keyNames.Names()
}

// within says which of two inputs a mistake is about.
func within(err error, in operator.Input, inputs []operator.Input) error {
	if len(inputs) == 1 {
		return err
	}
	return diag.Within(err, diag.Pos{}, fmt.Sprintf("in %q, ", in.Name))
}

// bindEach binds features to every input. A mistake in the first is not repeated for the second.
func (c *course) bindEach(items []syntax.Item, inputs int, at diag.Pos, errs *diag.List) (all []*features) {
	for i, in := range c.inputs[:inputs] {
		f, err := bindFeatures(items, in.Schema, at)
		if all = append(all, f); errs.Add(within(err, in, c.inputs)) {
			break
		} else if i > 0 && !slices.Equal(f.names, all[0].names) {
			errs.Addf(at, "%q has %d features and %q has %d, or others; they must be the same", c.inputs[0].Name, len(all[0].names), in.Name, len(f.names))
		}
	}
	return all
}

// adding returns a schema with more columns. hint says how to avoid a clash.
func adding(in, added batch.Schema, at diag.Pos, hint string, errs *diag.List) batch.Schema {
	for _, column := range added {
		if in.Index(column.Name) >= 0 {
			errs.Addf(at, "there is already a column %q; %s", column.Name, hint)
			return in
		}
		in = append(slices.Clip(in), column)
	}
	return in
}

// waits reports whether the training input is learned to its end before any row is scored.
func (c *course) waits() bool { return len(c.inputs) > 1 && !c.inputs[training].Endless }

// step describes the outputs, given the columns that each input's rows leave with.
func (c *course) step(spec operator.Spec, schema func(input int) batch.Schema) *operator.Step {
	last := len(c.inputs) - 1
	main := c.inputs[last].Stream
	if first := c.inputs[training]; first.Endless && !first.Watermarked && last > 0 {
		main = main.HeldBy(-1) // the watermark waits for both
	}
	main.Schema, main.Endless = schema(last), main.Endless || c.inputs[training].Endless
	step := &operator.Step{Spec: spec, Outputs: []operator.Output{{Stream: main}}, Growth: operator.Growth{Steady: len(c.keyNames) == 0}}
	if last > 0 {
		aside := c.inputs[training].HeldBy(-1)
		aside.Schema, aside.Endless = schema(training), main.Endless
		step.Outputs, step.Follows = append(step.Outputs, operator.Output{Name: "tested", Stream: aside}), []int{scoring, training}
	}
	return step
}

// implementation runs the course with a kind of worker.
func (c *course) implementation(name string, newWorker func(*task) worker) operator.Implementation {
	keyed := len(c.keyNames) > 0
	m := operator.Implementation{
		Name: name, Serial: !keyed && !c.merges && !c.divides, Merges: c.merges && !keyed && !c.Frozen, Gathers: c.gathers[training],
		New: func() operator.Operator { return newTask(c, newWorker) },
	}
	if keyed || len(c.inputs) > 1 {
		for input, keys := range c.keys {
			m.Routes = append(m.Routes, operator.Route{Keys: keys, First: input == training && c.waits()})
		}
	}
	return m
}
