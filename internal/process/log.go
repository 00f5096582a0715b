// Package process is what the parts of process mining share: an event log, as cases of activities in order.
// Its sub-packages read and write logs, find models in them, and judge one by the other.
package process

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
)

// An Activity is a position in [Log.Activities].
type Activity = int32

// NoTime is the time of an event that has none.
const NoTime = math.MinInt64

// A Log does not change once it has been read.
type Log struct {
	Name string
	// Activities are distinct and sorted, so that no result depends on the order of a file's cases.
	Activities []string
	Cases      []Case
	// Warnings tell what was assumed in reading it.
	Warnings []string
	// Declarations and Attributes are kept only by a [Reading] that is whole.
	Declarations []Declaration
	Attributes   []Attribute
}

// A Case has its events in the order in which they happened. It may have none.
type Case struct {
	ID    string
	Steps []Activity
	// Times has each step's microseconds since 1970, or [NoTime].
	Times []int64
	// Attributes are the case's, and Details has each step's. Only a [Reading] that is whole keeps them.
	Attributes []Attribute
	Details    [][]Attribute
}

// An Attribute is as XES has it. Its type is the name of its element, such as string, date or list.
type Attribute struct {
	Type, Key, Value string
	Nested           []Attribute
}

// A Declaration is an extension, a classifier or a set of global attributes in the head of an XES file.
type Declaration struct {
	Element string
	// Settings are names and values.
	Settings   [][2]string
	Attributes []Attribute
}

// A Variant is a sequence of steps, and how many cases took it.
type Variant struct {
	Steps []Activity
	Count int
	// First is the position of the first of those cases.
	First int
}

// Variants lists the distinct sequences, the most frequent first. They share their steps with the cases.
func (l *Log) Variants() []Variant {
	var variants []Variant
	var key []byte
	seen := map[string]int{}
	for i, c := range l.Cases {
		key = key[:0]
		for _, step := range c.Steps {
			key = binary.AppendUvarint(key, uint64(step))
		}
		at, known := seen[string(key)]
		if !known {
			at, seen[string(key)] = len(variants), len(variants)
			variants = append(variants, Variant{Steps: c.Steps, First: i})
		}
		variants[at].Count++
	}
	slices.SortFunc(variants, func(a, b Variant) int { return cmp.Or(b.Count-a.Count, slices.Compare(a.Steps, b.Steps)) })
	return variants
}

// Events counts the steps of all cases.
func (l *Log) Events() (n int) {
	for _, c := range l.Cases {
		n += len(c.Steps)
	}
	return n
}

// Find returns the activity of a name, if the log has it.
func (l *Log) Find(name string) (Activity, bool) {
	at, found := slices.BinarySearch(l.Activities, name)
	return Activity(at), found
}

// Of makes a log of sequences of names, with no times. Cases are numbered from 1.
func Of(traces ...[]string) *Log {
	l := &Log{Activities: slices.Compact(slices.Sorted(slices.Values(slices.Concat(traces...))))}
	for i, trace := range traces {
		c := Case{ID: strconv.Itoa(i + 1), Times: slices.Repeat([]int64{NoTime}, len(trace))}
		for _, name := range trace {
			step, _ := l.Find(name)
			c.Steps = append(c.Steps, step)
		}
		l.Cases = append(l.Cases, c)
	}
	return l
}
