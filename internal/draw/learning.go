package draw

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/unit"
)

// learners tells which models are merged, and what became of any matrix formulas. With detail it lists their steps.
func learners(p *plan.Plan, detail bool) string {
	var out strings.Builder
	for _, op := range p.Operators() {
		name, f := prose.Printable(op.Name), op.Implementation.Fusion
		if tasks := op.Chain.Parallelism; op.Implementation.Merges && tasks > 1 {
			fmt.Fprintf(&out, "%s merges what its %d tasks learn, so its results vary a little from run to run; with parallelism: 1 they do not.\n", name, tasks)
		}
		if f == nil {
			continue
		}
		switch {
		case f.After == nil:
			fmt.Fprintf(&out, "%s is not fused: each mini-batch takes %s.\n", name, effort(f.Before))
		case f.Before == nil:
			fmt.Fprintf(&out, "%s is fused: each mini-batch takes %s. As written it would not fit in memory.\n", name, effort(f.After))
		default:
			fmt.Fprintf(&out, "%s is fused: each mini-batch takes %s, in place of %s.\n", name, effort(f.After), effort(f.Before))
		}
		if before, after := cmp.Or(f.Before, &operator.Computation{}).Steps, cmp.Or(f.After, &operator.Computation{}).Steps; detail {
			out.WriteString(stepList("before", before) + stepList("after", after))
		}
	}
	return out.String()
}

func effort(c *operator.Computation) string {
	matrices := unit.Count(int64(c.Intermediates)) + " intermediate matrices"
	if c.Intermediates == 1 {
		matrices = "1 intermediate matrix"
	}
	return fmt.Sprintf("%s, %s and %s operations", unit.Plural(int64(len(c.Steps)), "step"), matrices, unit.Number(c.Operations))
}

func stepList(title string, steps []string) (text string) {
	for _, step := range steps {
		text, title = text+fmt.Sprintf("  %-6s  %s\n", title, prose.Printable(step)), ""
	}
	return text
}

// learning tells how well each learner has done.
func learning(p *plan.Plan, o plan.Observation) (text string) {
	for _, op := range p.Operators() {
		l := o.Operators[op.Node].Learning
		if l == nil || l.Learned+l.Tested == 0 {
			continue
		}
		var figures []string
		for _, f := range l.Figures {
			if figures = append(figures, f.Name+" "+unit.Number(f.Value)); f.Name == operator.Accuracy {
				figures[len(figures)-1] = fmt.Sprintf("%s %.2f%%", f.Name, 100*f.Value)
			}
		}
		switch name := prose.Printable(op.Name); {
		case l.Learned == 0:
			text += fmt.Sprintf("%s scored %s: %s.\n", name, unit.Plural(l.Tested, "row"), prose.And(figures))
		case figures == nil:
			text += fmt.Sprintf("%s learned from %s.\n", name, unit.Plural(l.Learned, "row"))
		default:
			text += fmt.Sprintf("%s learned from %s, with test-then-train %s.\n", name, unit.Plural(l.Learned, "row"), prose.And(figures))
		}
	}
	return text
}

// unlearned tells of the rows that a learner could not use.
func unlearned(name string, l *operator.Learning) (notes []string) {
	if l != nil && l.Missing > 0 {
		notes = append(notes, fmt.Sprintf("%s in %q lacked a value, and got NULL; fill it in with coalesce, or set missing: fail to find it", unit.Plural(l.Missing, "row"), name))
	}
	if l != nil && l.Faulty > 0 {
		notes = append(notes, fmt.Sprintf("%s in %q got NULL and taught nothing, since a matrix was singular or the model would not have been finite", unit.Plural(l.Faulty, "row"), name))
	}
	return notes
}
