// Package pattern finds patterns of events in each key's rows, in the order of event time. Begin with [Pattern].
//
// All that a matcher knows follows from the rows that it still holds. So it saves only those,
// and it takes in a row that was pulled from the past by going over that key's rows again.
package pattern

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/automaton"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/unit"
)

// The columns that every match has, after its keys. MatchEnd is the output's event time.
const (
	MatchStart = "match_start"
	MatchEnd   = "match_end"
)

// The selections.
const (
	Strict = "strict"
	Next   = "next"
	Any    = "any"
)

// The values of Skip. The last two are followed by the name of an event.
const (
	PastLastRow = "past last row"
	ToNextRow   = "to next row"
	ToFirst     = "to first "
	ToLast      = "to last "
)

// DefaultLimit is how many partial matches a key may have, unless the pattern says otherwise.
const DefaultLimit = 10_000

// A Definition says which rows make a match.
type Definition struct {
	Match     *syntax.Pattern                `json:"match" doc:"The pattern, such as SEQ(a, b+, NOT c, OR(d, AND(e, f))). It repeats with +, *, ? and {2,5}."`
	Events    document.Entries[*syntax.Expr] `json:"events,omitempty" doc:"The condition of each event. It may use earlier events, as in a.sog, first(a.sog) or count(a.*). An input's name stands for any of its rows."`
	By        []*syntax.Expr                 `json:"by,omitempty" doc:"Columns that all the events of a match share."`
	Within    unit.Duration                  `json:"within,omitempty" above:"0" doc:"The longest time from a match's first event to its last."`
	Selection string                         `json:"selection,omitempty" enum:"strict,next,any" doc:"Which of a key's rows a match may pass over: none, those that it cannot take (the default), or any."`
	Order     []syntax.Order                 `json:"order,omitempty" doc:"The time column, and then what orders rows of equal time. By default, the event time."`
	At        document.Where
}

// Pattern gives a row for each match.
type Pattern struct {
	Definition
	From     document.Entries[string] `json:"from,omitempty" doc:"With several inputs, the one that each event comes from, unless it has that input's name."`
	Having   *syntax.Expr             `json:"having,omitempty" doc:"A condition on the whole match, such as count(a.*) >= 3."`
	Select   []syntax.Item            `json:"select,omitempty" doc:"More output columns, such as a.sog or avg(b.sog) AS mean."`
	Disjoint bool                     `json:"disjoint,omitempty" doc:"After a match, drop the key's partial matches, so that no two matches overlap in time."`
	Skip     string                   `json:"skip,omitempty" doc:"With strict, report only the match that SQL prefers, and go on from: past last row, to next row, to first EVENT or to last EVENT."`
	Steps    [][]string               `json:"steps,omitempty" doc:"Pins the push-pull strategy: the events that sites push, and then those that are pulled in each step."`
	Limit    int                      `json:"partial_matches,omitempty" min:"1" doc:"The most partial matches for one key, beyond which the run fails. By default 10,000."`
	// Filtered reports that a filter ahead of it drops the rows that can be no event.
	Filtered bool
	// Gathers reports that its inputs are the outputs of a [Cache] each. Quiet is as in [pull.Protocol].
	Gathers, Quiet bool
}

// Kind describes the operator.
func (*Pattern) Kind() operator.Kind {
	return operator.Kind{
		Name: "pattern", LeastInputs: 1, MostInputs: operator.Many,
		Summary: "Finds patterns of events in the order of event time. Each match gives its keys, match_start, match_end and the select list.",
		Example: `{name: bolts, type: pattern, input: ais, by: [mmsi], within: 30m, match: "SEQ(slow, fast)", events: {slow: sog < 2, fast: sog > slow.sog + 10}, select: [fast.sog]}`,
	}
}

func (d *Definition) String() string {
	events := make([]string, len(d.Events))
	for i, e := range d.Events {
		events[i] = syntax.QuoteName(e.Key) + ": " + e.Value.String()
	}
	text := fmt.Sprintf("%s %s {%s}%s%s", cmp.Or(d.Selection, Next), d.Match, strings.Join(events, "; "), operator.Clause("by", d.By), operator.Clause("order", d.Order))
	if d.Within > 0 {
		text += " within " + d.Within.String()
	}
	return text
}

func (p *Pattern) String() string {
	text := p.Definition.String()
	for _, part := range []struct {
		has  bool
		text string
	}{{p.Disjoint, "disjoint"}, {p.Skip != "", "skip " + p.Skip}, {p.Steps != nil, fmt.Sprint("steps ", p.Steps)}, {p.Limit > 0, fmt.Sprint("limit ", p.Limit)}} {
		if part.has {
			text += " " + part.text
		}
	}
	if p.Having != nil {
		text += " having " + p.Having.String()
	}
	return text + operator.Clause("select", p.Select)
}

// expressions lists all that the definition evaluates.
func (d *Definition) expressions() []*syntax.Expr {
	all := slices.Clone(d.By)
	for _, key := range d.Order {
		all = append(all, key.Expr)
	}
	for _, e := range d.Events {
		all = append(all, e.Value)
	}
	return all
}

func (p *Pattern) expressions() []*syntax.Expr {
	all := append(p.Definition.expressions(), p.Having)
	for _, item := range p.Select {
		all = append(all, item.Expr)
	}
	return all
}

// names returns an automaton that has only the events' names.
func (d *Definition) names() *automaton.Automaton {
	a := &automaton.Automaton{}
	d.Match.Walk(func(m *syntax.Pattern) {
		if m.Name != "" && len(a.Events) <= automaton.MostEvents && a.Find(m.Name) < 0 {
			a.Events = append(a.Events, m.Name)
		}
	})
	return a
}

// Reads lists what it needs of its input.
func (p *Pattern) Reads() (reads []*syntax.Expr) {
	events := p.names()
	for _, e := range p.expressions() {
		reads = append(reads, unqualified(e, events))
	}
	return reads
}
