package draw

import (
	"fmt"
	"strings"

	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/search"
)

// Solution shows the result of solving a placement problem.
func Solution(p *search.Problem, r search.Result) string {
	var verdict string
	switch r.Status {
	case search.Infeasible:
		return "No plan keeps the limits. That is proven.\n"
	case search.Unknown:
		return fmt.Sprintf("No plan was found in the time. None costs less than %.7g.\n", r.Bound)
	case search.Optimal:
		verdict = fmt.Sprintf("Proven best, at a cost of %.7g.", r.Cost)
	default:
		verdict = fmt.Sprintf("The best plan found costs %.7g. None costs less than %.7g: a gap of %s.", r.Cost, r.Bound, plan.Percent(1-r.Bound/r.Cost))
	}
	var lines [][]string
	for _, i := range r.Options {
		o := p.Options[i]
		lines = append(lines, []string{fmt.Sprint(i), o.Target, fmt.Sprint(max(o.Parallelism, 1)), strings.Join(o.Covers, " → ")})
	}
	return verdict + "\n\n" + grid([]string{">option", "target", ">tasks", "operators"}, lines)
}
