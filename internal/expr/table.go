package expr

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/syntax"
)

// A function is an operator, a scalar function or an aggregate. To add one, add an
// entry to the list for its topic: binding, messages and the manual all follow from it.
type function struct {
	names     []string // the first, and then its synonyms
	topic     string
	doc       string
	overloads []overload
}

// define describes a function by its names, which spaces separate, and one line of manual.
func define(names, doc string, overloads ...overload) *function {
	return &function{names: strings.Fields(names), doc: doc, overloads: overloads}
}

func (f *function) isAggregate() bool { return f.overloads[0].summarize != nil }

// An overload is what a function does with one list of types. It has either bind or
// summarize, which get arguments already converted to params.
type overload struct {
	params    []batch.Type
	variadic  bool // the last parameter may repeat
	result    batch.Type
	bind      func(at site, args []*Expr) (*Expr, error)
	summarize func(at site, args []*Expr) summaryPlan
}

func takes(params ...batch.Type) []batch.Type { return params }

func (o overload) param(i int) batch.Type { return o.params[min(i, len(o.params)-1)] }

func (o overload) cost(args []*Expr) (total int, ok bool) {
	if len(args) < len(o.params) || len(args) > len(o.params) && !o.variadic {
		return 0, false
	}
	for i, arg := range args {
		cost, ok := coercionCost(arg, o.param(i))
		if !ok {
			return 0, false
		}
		total += cost
	}
	return total, true
}

// spell gives the overload's parameters in brackets.
func (o overload) spell() string {
	names := make([]string, len(o.params))
	for i, t := range o.params {
		names[i] = patternName(t)
	}
	if o.variadic {
		names = append(names, "…")
	}
	return "(" + strings.Join(names, ", ") + ")"
}

func patternName(t batch.Type) string {
	switch {
	case t.Equal(anything):
		return "any"
	case isPattern(t):
		return t.Kind.String()
	}
	return t.String()
}

const operatorTopic = "Operators"

// table holds every function. It is filled on first use.
var table struct {
	fill sync.Once
	sync.RWMutex
	list   []*function
	byName map[string]*function
}

func fillTable() {
	table.byName = map[string]*function{}
	addFunctions(operatorTopic, operators()...)
	addFunctions("Numbers", numberFunctions()...)
	addFunctions("Choices and lists", append(choiceFunctions(), pointFunction(), fourierFunction())...)
	addFunctions("Strings", stringFunctions()...)
	addFunctions("Times", timeFunctions()...)
	addFunctions("Aggregates", aggregates()...)
	addFunctions("Sketches", append(sketchAggregates(), sketchFunctions()...)...)
}

func addFunctions(topic string, functions ...*function) {
	for _, f := range functions {
		f.topic = topic
		table.list = append(table.list, f)
		for _, name := range f.names {
			table.byName[name] = f
		}
	}
}

// lookup returns the function with this name, or nil.
func lookup(name string) *function {
	table.fill.Do(fillTable)
	table.RLock()
	defer table.RUnlock()
	return table.byName[name]
}

// resolve picks the overload that suits args best, the earliest among equals, and converts them for it.
func (f *function) resolve(at site, args []*Expr) (best overload, converted []*Expr, err error) {
	least := math.MaxInt
	for _, o := range f.overloads {
		if cost, ok := o.cost(args); ok && cost < least {
			best, least = o, cost
		}
	}
	if least == math.MaxInt {
		return best, nil, f.mismatch(at, args)
	}
	var mistakes diag.List
	converted = make([]*Expr, len(args))
	for i, arg := range args {
		converted[i], err = pass(arg, best.param(i))
		mistakes.Add(err)
	}
	return best, converted, mistakes.Err()
}

func (f *function) mismatch(at site, args []*Expr) error {
	types, names := make([]batch.Type, len(args)), make([]string, len(args))
	for i, arg := range args {
		types[i], names[i] = arg.typ, arg.typ.String()
	}
	var hint string
	switch {
	case f.topic != operatorTopic:
		forms := make([]string, len(f.overloads))
		for i, o := range f.overloads {
			forms[i] = o.spell()
		}
		hint = "; it takes " + strings.Join(forms, " or ") + f.hintForString(types)
	case f.overloads[0].params[0].Kind == batch.String:
		hint = "; it takes strings, which CAST(… AS string) makes"
	default:
		hint = castHint(types...)
	}
	return diag.Errorf(at.pos, "cannot compute %s%s", at.spell(names), hint)
}

// hintForString suggests a conversion if a string stands where only a number or a time may.
func (f *function) hintForString(types []batch.Type) string {
	for i, t := range types {
		allows := func(param batch.Type) bool {
			return slices.ContainsFunc(f.overloads, func(o overload) bool { return len(o.params) == len(types) && o.params[i].Equal(param) })
		}
		choices := takes(floats.Type, integers.Type, times.Type)
		if best := slices.IndexFunc(choices, allows); best >= 0 && t.Kind == batch.String && !allows(t) {
			return stringHint(choices[best])
		}
	}
	return ""
}

const topRow = "keep each group's first row in some order, with QUALIFY row_number() OVER (PARTITION BY … ORDER BY …) = 1"

// elsewhere says what to write for functions that other dialects have, and whose names may be close to unrelated ones.
var elsewhere = map[string]string{
	"ifnull": "use coalesce", "nvl": "use coalesce", "if": "use CASE WHEN … THEN … ELSE … END", "iif": "use CASE WHEN … THEN … ELSE … END",
	"strftime": "use to_char", "date_format": "use to_char", "len": "use length", "instr": "use strpos",
	"date_diff": "subtract the times, and take epoch of that for seconds", "datediff": "subtract the times, and take epoch of that for seconds",
	"date_add": "add an INTERVAL", "dateadd": "add an INTERVAL", "now": "a result never depends on the clock, so write the time itself",
	"timezone": "use convert_timezone('UTC', zone, t)", "dayname": "use to_char(t, 'FMDay')", "monthname": "use to_char(t, 'FMMonth')",
	"arg_max": topRow, "max_by": topRow, "arg_min": topRow, "min_by": topRow, "any_value": "use min or max",
	"regexp_extract": `use regexp_replace(s, '.*?(pattern).*', '\1')`,
}

func unknownFunction(call *syntax.Expr) error {
	var names []string
	for _, doc := range Reference() {
		names = append(append(names, doc.Name), doc.Synonyms...)
	}
	hint := cmp.Or(diag.Hint(call.Text, names), "; docs/functions.md lists them all")
	if instead := elsewhere[call.Text]; instead != "" {
		hint = "; " + instead
	}
	return diag.Errorf(call.Pos, "no function %q%s", call.Text, hint)
}

// A FunctionDoc is the manual's entry for a function or an aggregate.
type FunctionDoc struct {
	Name       string
	Synonyms   []string
	Topic      string
	Signatures []string // such as "(float, integer) → float"
	Summary    string
}

// Reference describes every function and aggregate, topic by topic.
func Reference() []FunctionDoc {
	table.fill.Do(fillTable)
	table.RLock()
	defer table.RUnlock()
	var docs []FunctionDoc
	for _, f := range table.list {
		if f.topic == operatorTopic {
			continue
		}
		doc := FunctionDoc{Name: f.names[0], Synonyms: slices.Clone(f.names[1:]), Topic: f.topic, Summary: f.doc}
		for _, o := range f.overloads {
			doc.Signatures = append(doc.Signatures, o.spell()+" → "+patternName(o.result))
		}
		docs = append(docs, doc)
	}
	return docs
}
