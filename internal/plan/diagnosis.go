package plan

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/search"
)

// Terms put limits into the words of the file that states them.
type Terms interface {
	// Limit describes a limit, and the least that a plan takes of it.
	Limit(l search.Limit, least float64) Described
	// Settings spells what must be set to admit a plan.
	Settings(raise []search.Excess) []string
}

// Described is a limit in words.
type Described struct {
	Name, Limit string
	// Nearest is rounded so that it can be met.
	Nearest string
	// Floor marks a limit that asks for at least its value, as one on throughput does.
	Floor bool
}

// Explain tells in sentences why there is no plan, and what would give one.
func Explain(d search.Diagnosis, terms Terms) (sentences []string) {
	if d.DeadEnd != nil {
		return []string{deadEnd(d.DeadEnd)}
	}
	for _, conflict := range d.Conflicts {
		sentences = append(sentences, explainConflict(conflict, terms)...)
	}
	var remedies []string
	for _, remedy := range d.Remedies {
		remedies = append(remedies, prose.And(terms.Settings(remedy.Raise)))
	}
	if len(remedies) == 0 {
		return append(sentences, "time ran out before limits that work were found; allow more with --time-limit")
	}
	return append(sentences, "a plan would fit with "+strings.Join(remedies, ", or with "))
}

func deadEnd(end *search.DeadEnd) string {
	switch end.Kind {
	case search.NoRoute:
		return fmt.Sprintf("no links lead from %s, where %q is, to %s, where %q is", end.Sites[0], end.Operators[0], end.Sites[1], end.Operators[1])
	case search.NoForm:
		return fmt.Sprintf("no way to run %q accepts a form that %q emits", end.Operators[1], end.Operators[0])
	}
	return "whatever the limits, the places and forms open to the operators leave rows no way from the sources to the sinks"
}

// mostNamed is how many limits of one conflict are spelled out.
const mostNamed = 6

func explainConflict(conflict search.Conflict, terms Terms) (sentences []string) {
	var names []string
	for _, reach := range conflict.Limits[:min(len(conflict.Limits), mostNamed)] {
		names = append(names, describe(reach, terms).Name)
		if reach.Least != nil || len(conflict.Limits) == 1 {
			sentences = append(sentences, explainReach(reach, terms))
		}
	}
	if len(conflict.Limits) == 1 {
		return sentences
	}
	if more := len(conflict.Limits) - len(names); more > 0 {
		names = append(names, fmt.Sprint(more, " more"))
	}
	summary, given := "the limits on "+prose.And(names)+" cannot be met together", "keeping the others, "
	if !conflict.Minimal {
		summary += " (time ran out before that list was narrowed down)"
	}
	if len(names) == 2 {
		given = "keeping the other, "
	}
	for i := range sentences {
		sentences[i] = given + sentences[i]
	}
	return append([]string{summary}, sentences...)
}

func describe(reach search.Reach, terms Terms) Described {
	switch {
	case reach.Kind == search.OnTargetMemory:
		return Described{Name: "the platforms' memory"}
	case reach.Least == nil:
		return terms.Limit(reach.Limit, reach.Value)
	}
	return terms.Limit(reach.Limit, *reach.Least)
}

func explainReach(reach search.Reach, terms Terms) string {
	d := describe(reach, terms)
	beyond := "below"
	if d.Floor {
		beyond = "above"
	}
	switch {
	case reach.Kind == search.OnTargetMemory:
		return "the platforms have too little memory" + because(reach.Cause)
	case reach.Least == nil:
		return fmt.Sprintf("%s cannot meet its limit of %s", d.Name, d.Limit)
	case !reach.Proven:
		return fmt.Sprintf("%s cannot meet its limit of %s; the best found in the time is %s%s", d.Name, d.Limit, d.Nearest, because(reach.Cause))
	}
	return fmt.Sprintf("%s cannot go %s %s%s, and the limit is %s", d.Name, beyond, d.Nearest, because(reach.Cause), d.Limit)
}

func because(c *search.Cause) string {
	switch {
	case c == nil:
		return ""
	case c.Link != nil:
		return ", because of the link " + strings.Join(c.Link, "–")
	case c.Handoff != nil:
		return ", because of the handoff from " + strings.Join(c.Handoff, " to ")
	case c.Resource != "":
		return ", because of " + c.Resource
	case c.Operators != nil:
		return ", because of " + strings.Join(c.Operators, " → ") + " on " + c.Target
	}
	return ", because of the cores of " + c.Target
}

// Rounded spells x as a file could, to three digits. With [math.Ceil] or [math.Floor], a limit of that value still admits x.
func Rounded(x float64, round func(float64) float64) string {
	if x <= 0 {
		return "0"
	}
	size := math.Pow(10, math.Floor(math.Log10(x))-2)
	digits := x / size
	if near := math.Round(digits); math.Abs(digits-near) < 1e-7*digits { // well within a limit's slack
		digits = near
	}
	x, _ = strconv.ParseFloat(strconv.FormatFloat(round(digits)*size, 'g', 4, 64), 64)
	return strconv.FormatFloat(x, 'f', -1, 64)
}

// Stated spells a number that a user wrote, without the noise of converting its unit.
func Stated(x float64) string {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 7, 64), 64)
	return strconv.FormatFloat(x, 'f', -1, 64)
}

// ProblemTerms are those of a placement problem's file.
type ProblemTerms struct{}

// Limit describes a limit by its key.
func (ProblemTerms) Limit(l search.Limit, least float64) Described {
	name := map[search.LimitKind]string{
		search.OnObjective: l.Name, search.OnDeadline: "the finish of " + l.Name, search.OnResource: "the use of " + l.Name,
	}[l.Kind]
	return Described{Name: name, Limit: Stated(l.Value), Nearest: Rounded(least, math.Ceil)}
}

// Settings spells keys and their values.
func (ProblemTerms) Settings(raise []search.Excess) (settings []string) {
	for _, e := range raise {
		format := map[search.LimitKind]string{
			search.OnObjective: `%q: %s in the limits`, search.OnDeadline: `"deadline_ms": %[2]s for %[1]s`,
			search.OnResource: `"capacity": %[2]s for %[1]s`, search.OnTargetMemory: `"memory_mb": %[2]s for %[1]s`,
		}[e.Kind]
		settings = append(settings, fmt.Sprintf(format, e.Name, Rounded(e.Needs, math.Ceil)))
	}
	return settings
}
