package search

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/weir/weir/internal/search/model"
)

func (c *compiler) addOption(o *Option) error {
	target, ok := c.targets[o.Target]
	if !ok {
		return fmt.Errorf("no target %q", o.Target)
	}
	index, err := c.cover(o.Covers)
	if err != nil {
		return err
	}
	cover := &c.model.Covers[index]
	intakes, intakesErr := c.intakes(o, cover)
	uses, usesErr := c.uses(o.Uses)
	c.model.Options = append(c.model.Options, model.Option{
		Cover:          index,
		Last:           cover.Last,
		Target:         target,
		Emits:          c.form(o.Emits),
		Parallelism:    o.Parallelism,
		Utilization:    o.Utilization,
		LatencyMs:      o.LatencyMs,
		CPU:            o.CPU,
		MemoryMB:       o.MemoryMB,
		Money:          o.Money,
		OutputMBPerSec: o.OutputMBPerSec,
		Error:          o.Error,
		Intakes:        intakes,
		Uses:           uses,
	})
	return cmp.Or(
		checkNumber("parallelism", float64(o.Parallelism)),
		checkNumber("utilization", o.Utilization),
		checkNumber("latency_ms", o.LatencyMs),
		checkNumber("cpu", o.CPU),
		checkNumber("memory_mb", o.MemoryMB),
		checkNumber("money", o.Money),
		checkNumber("output_mb_s", o.OutputMBPerSec),
		checkNumber("error", o.Error),
		intakesErr,
		usesErr,
	)
}

// cover returns the index of the cover of the named operators, adding it if it is new.
func (c *compiler) cover(covers []string) (int32, error) {
	if len(covers) == 0 {
		return 0, errors.New("it covers no operator")
	}
	named := func(v int32, name string) bool { return c.problem.Operators[v].Name == name }
	for _, known := range c.coversEndingAt[c.operators[covers[len(covers)-1]]] {
		if slices.EqualFunc(c.model.Covers[known].Operators, covers, named) {
			return known, nil
		}
	}
	cover, err := c.newCover(covers)
	if err != nil {
		return 0, err
	}
	index := int32(len(c.model.Covers))
	c.model.Covers = append(c.model.Covers, cover)
	c.coversEndingAt[cover.Last] = append(c.coversEndingAt[cover.Last], index)
	return index, nil
}

func (c *compiler) newCover(covers []string) (model.Cover, error) {
	cover := model.Cover{Operators: make([]int32, 0, len(covers))}
	for _, name := range covers {
		v, ok := c.operators[name]
		if !ok {
			return cover, fmt.Errorf("it covers %q, which is not an operator", name)
		}
		if slices.Contains(cover.Operators, v) {
			return cover, fmt.Errorf("it covers %q twice", name)
		}
		cover.Operators, cover.Last = append(cover.Operators, v), v
	}
	for _, v := range cover.Operators {
		if err := c.checkEnclosed(v, &cover); err != nil {
			return cover, fmt.Errorf("%q is not a chain or a fusion: %w", covers, err)
		}
		for _, edge := range c.model.Operators[v].In {
			if !slices.Contains(cover.Operators, c.model.Edges[edge].Producer) {
				cover.Inputs = append(cover.Inputs, edge)
			}
		}
	}
	return cover, nil
}

// checkEnclosed checks that an operator is its cover's last, or feeds that cover alone.
func (c *compiler) checkEnclosed(v int32, cover *model.Cover) error {
	if v == cover.Last {
		return nil
	}
	name, out := c.problem.Operators[v].Name, c.model.Operators[v].Out
	if len(out) == 0 {
		return fmt.Errorf("%q does not lead to the last operator", name)
	}
	for _, edge := range out {
		if reader := c.model.Edges[edge].Reader; !slices.Contains(cover.Operators, reader) {
			return fmt.Errorf("%q reads %q, but only the last operator's output may leave", c.problem.Operators[reader].Name, name)
		}
	}
	return nil
}

// intakes says how an option takes each of its cover's inputs.
func (c *compiler) intakes(o *Option, cover *model.Cover) ([]model.Intake, error) {
	for len(c.plainIntakes) < len(cover.Inputs) {
		c.plainIntakes = append(c.plainIntakes, model.Intake{Share: 1})
	}
	intakes := c.plainIntakes[:len(cover.Inputs)]
	if len(o.Pulls) == 0 && len(o.Accepts) == 0 {
		return intakes, nil
	}
	intakes = slices.Clone(intakes)
	for i, edge := range cover.Inputs {
		input := c.problem.Operators[c.model.Edges[edge].Producer].Name
		intakes[i].Form = c.form(o.Accepts[input])
		if share, ok := o.Pulls[input]; ok {
			intakes[i].Pull, intakes[i].Share = true, share
		}
	}
	return intakes, cmp.Or(
		firstError(o.Accepts, func(input, _ string) error { return c.checkInput("accepts", input, cover) }),
		firstError(o.Pulls, func(input string, share float64) error {
			return cmp.Or(c.checkInput("pulls", input, cover), checkNumber("a pulled share", share))
		}),
	)
}

func (c *compiler) checkInput(verb, input string, cover *model.Cover) error {
	for _, v := range cover.Operators {
		if slices.Contains(c.problem.Operators[v].Inputs, input) {
			return nil
		}
	}
	return fmt.Errorf("it %s %q, which none of its operators reads", verb, input)
}

// form numbers a form's name. Plain rows are 0.
func (c *compiler) form(name string) int32 {
	if name == "" {
		return 0
	}
	if c.forms == nil {
		c.forms = map[string]int32{}
	}
	if c.forms[name] == 0 {
		c.forms[name] = int32(len(c.forms) + 1)
	}
	return c.forms[name]
}

func (c *compiler) uses(amounts map[string]float64) ([]model.Use, error) {
	if len(amounts) == 0 {
		return nil, nil
	}
	if cap(c.spareUses) < len(amounts) {
		c.spareUses = make([]model.Use, 0, len(amounts)+min(len(c.problem.Options), 512))
	}
	uses := c.spareUses
	err := firstError(amounts, func(name string, amount float64) error {
		resource, ok := c.resources[name]
		if !ok {
			return fmt.Errorf("it uses %q, which is not a resource", name)
		}
		if amount > 0 {
			uses = append(uses, model.Use{Resource: resource, Amount: amount})
		}
		return checkNumber(name, amount)
	})
	c.spareUses = uses[len(uses):]
	slices.SortFunc(uses, func(a, b model.Use) int { return cmp.Compare(a.Resource, b.Resource) })
	return slices.Clip(uses), err
}
