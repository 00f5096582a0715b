package draw

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/unit"
)

// A Solution is what was found out about a placement problem. All but the result is optional.
type Solution struct {
	Problem      *search.Problem      `json:"-"`
	Result       search.Result        `json:"-"`
	Reasons      []string             `json:"reasons,omitempty"`
	Alternatives []search.Alternative `json:"alternatives,omitempty"`
	Front        *search.Front        `json:"pareto,omitempty"`
	search.Diagnosis
}

// JSON returns the result's keys and then the others, on one line.
func (s Solution) JSON() ([]byte, error) {
	text, err := s.Result.MarshalJSON()
	if err != nil || s.Reasons == nil && s.Alternatives == nil && s.Front == nil {
		return append(text, '\n'), err
	}
	more, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	return fmt.Appendf(nil, "%s,%s\n", text[:len(text)-1], more[1:]), nil
}

// Text shows the solution to people.
func (s Solution) Text() string {
	p, r := s.Problem, s.Result
	var verdict string
	switch r.Status {
	case search.Infeasible:
		verdict = "No plan fits. That is proven.\n"
		for _, reason := range s.Reasons {
			verdict += "  " + prose.Printable(reason) + "\n"
		}
		return verdict
	case search.Unknown:
		return fmt.Sprintf("No plan was found, though there may be one. None costs less than %.7g.\n", r.Bound)
	case search.Optimal:
		verdict = fmt.Sprintf("Proven best, at a cost of %.7g.", r.Cost)
	default:
		verdict = fmt.Sprintf("The best plan found costs %.7g. None costs less than %.7g: a gap of %s.", r.Cost, r.Bound, unit.Percent(r.Gap()))
	}
	if r.Algorithm != "" {
		verdict += " It is from the fall-back, " + r.Algorithm + "."
	}
	var lines [][]string
	for _, i := range r.Options {
		o := p.Options[i]
		lines = append(lines, []string{fmt.Sprint(i), o.Target, fmt.Sprint(max(o.Parallelism, 1)), strings.Join(o.Covers, " → ")})
	}
	sections := []string{verdict + "\n", grid([]string{">option", "target", ">tasks", "operators"}, lines)}
	if s.Alternatives != nil {
		lines = nil
		for _, a := range s.Alternatives {
			lines = append(lines, []string{a.Operator, plan.Elsewhere(a, r.Cost)})
		}
		sections = append(sections, grid([]string{"operator", "why"}, lines))
	}
	if s.Front != nil {
		sections = append(sections, problemFront(p, s.Front))
	}
	return strings.Join(sections, "\n")
}
