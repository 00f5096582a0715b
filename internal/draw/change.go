package draw

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/unit"
)

// change tells what becomes of the running plan, and what staying would cost.
func change(p *plan.Plan) string {
	c := p.Change
	text := "Nothing moves."
	if n := len(c.Moves); n > 0 {
		text = fmt.Sprintf("It moves %s, at a price of %s each, and costs %s with that.", unit.Plural(int64(n), "operator"), unit.Number(c.MovePrice), unit.Number(p.Proof.Cost))
	}
	var lines [][]string
	for _, step := range slices.Concat(c.Moves, c.Adjustments) {
		lines = append(lines, []string{step.To.Name, running(step.From), running(step.To)})
	}
	for _, name := range c.Added {
		lines = append(lines, []string{name, "", "new"})
	}
	for _, name := range c.Removed {
		lines = append(lines, []string{name, "running", "dropped"})
	}
	if len(lines) == 0 && c.Staying != nil && c.Staying.Cost == p.Proof.Cost {
		return fmt.Sprintf("Nothing changes: at a price of %s for each move, the current plan stays.\n", unit.Number(c.MovePrice))
	}
	if text = prose.Printable(text+" "+staying(c)) + "\n"; len(lines) > 0 {
		text += "\n" + grid([]string{"operator", "now", "in this plan"}, lines)
	}
	return text
}

func running(p plan.Placement) string {
	return strings.TrimSpace(fmt.Sprintf("%s ×%d %s", p.Target(), p.Parallelism, p.Implementation))
}

func staying(c *plan.Change) string {
	s := c.Staying
	switch {
	case len(c.Stranded) > 0:
		return "There is no staying: " + prose.And(c.Stranded) + " can no longer run on the same target."
	case s == nil:
		return "No plan was found that moves nothing."
	}
	text := "Staying as it is would cost " + unit.Number(s.Cost)
	if !s.AsItIs {
		text = "The current plan no longer fits as it is; the best found that moves nothing would cost " + unit.Number(s.Cost)
	}
	if len(s.Breaks) > 0 {
		text += ", and break the limit on " + prose.And(s.Breaks)
	}
	return text + "."
}

type changeJSON struct {
	MovePrice   float64      `json:"move_price"`
	Moves       []stepJSON   `json:"moves"`
	Adjustments []stepJSON   `json:"adjustments"`
	Added       []string     `json:"added"`
	Removed     []string     `json:"removed"`
	Stranded    []string     `json:"stranded,omitempty"`
	Staying     *stayingJSON `json:"staying,omitempty"`
}

type stepJSON struct {
	From plan.Placement `json:"from"`
	To   plan.Placement `json:"to"`
}

type stayingJSON struct {
	Cost       float64  `json:"cost"`
	Objectives amounts  `json:"objectives"`
	AsItIs     bool     `json:"as_it_is"`
	Breaks     []string `json:"breaks"`
}

func describeChange(c *plan.Change) *changeJSON {
	if c == nil {
		return nil
	}
	steps := func(all []plan.Step) []stepJSON {
		described := make([]stepJSON, len(all))
		for i, step := range all {
			described[i] = stepJSON(step)
		}
		return described
	}
	doc := &changeJSON{
		MovePrice: c.MovePrice, Moves: steps(c.Moves), Adjustments: steps(c.Adjustments),
		Added: append([]string{}, c.Added...), Removed: append([]string{}, c.Removed...), Stranded: c.Stranded,
	}
	if s := c.Staying; s != nil {
		doc.Staying = &stayingJSON{s.Cost, s.Objectives, s.AsItIs, append([]string{}, s.Breaks...)}
	}
	return doc
}
