package sql

import (
	"strconv"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/workflow"
)

// The work of compiling is counted in steps, each about as much as comparing two names.
const (
	mostSteps      = 250_000_000
	stepsPerLookup = 8   // to compare a name with one column's, in each of its spellings
	stepsPerNode   = 500 // to check one node of an expression
)

// spend counts work, and reports whether it may go ahead.
func (c *compiler) spend(at diag.Pos, steps int) bool {
	if c.work += steps; c.work > mostSteps && !c.exhausted {
		c.giveUp(at, "too many columns and expressions")
	}
	return !c.exhausted
}

func (c *compiler) giveUp(at diag.Pos, excess string) {
	c.mistake(at, "the query has %s; split it into several, with files between them", excess)
	c.exhausted = true
}

// add puts an operator on the inputs. It returns a port even after a mistake, to check the rest of the query on.
func (c *compiler) add(name string, at diag.Pos, spec operator.Spec, inputs ...relation) workflow.Port {
	return c.addWaiting(name, at, spec, nil, inputs...)
}

// addWaiting is add for an operator that may have to wait for the end of its input.
// Where there is no end, refuse explains that in place of the operator's own message.
func (c *compiler) addWaiting(name string, at diag.Pos, spec operator.Spec, refuse func(), inputs ...relation) workflow.Port {
	if c.operators++; c.operators > workflow.MaxOperators {
		c.giveUp(at, "more than the limit of "+strconv.Itoa(workflow.MaxOperators)+" operators")
	}
	ports := make([]workflow.Port, len(inputs))
	for i, in := range inputs {
		ports[i] = in.port
		c.spend(at, len(in.schema()))
	}
	if c.exhausted {
		return standIn(nil)
	}
	if c.uses[name]++; c.uses[name] > 1 {
		name += strconv.Itoa(c.uses[name])
	}
	node, err := c.builder.Add(workflow.Node{Name: name, Pos: at}, spec, ports...)
	if err != nil && refuse != nil {
		return c.explain(err, at, spec, refuse, inputs)
	}
	if c.report(err); node == nil {
		return standIn(nil)
	}
	return node.Main()
}

// explain reports the mistakes that an operator would have on finite inputs too, and refuses it if it has any more.
func (c *compiler) explain(err error, at diag.Pos, spec operator.Spec, refuse func(), inputs []relation) workflow.Port {
	finite, intact := make([]operator.Input, len(inputs)), true
	for i, in := range inputs {
		finite[i].Stream = in.port.Stream()
		intact = intact && finite[i].Endless == in.live // a stand-in has lost its event time
		finite[i].Endless = false
	}
	step, others := spec.Bind(finite)
	others = diag.Within(others, at, "")
	if c.report(others); (intact || !c.mistakes.any()) && (others == nil || others.Error() != err.Error()) {
		refuse()
	}
	if step == nil {
		return standIn(nil)
	}
	return standIn(step.Outputs[operator.Main].Schema)
}

// standIn returns a port in place of one that a mistake has kept from being built.
func standIn(schema batch.Schema) workflow.Port {
	return (&workflow.Node{Step: operator.NewStep(operator.Stream{Schema: schema})}).Main()
}
