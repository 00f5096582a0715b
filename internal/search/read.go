package search

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/weir/weir/internal/search/jsonscan"
)

// A shape lists the keys of one kind of object, the required ones first.
type shape struct {
	noun     string
	required int
	keys     []string
}

var (
	problemShape = shape{"a problem", 3,
		[]string{"operators", "targets", "options", "links", "resources", "weights", "limits", "version", "name"}}
	operatorShape = shape{"an operator", 1, []string{"name", "inputs", "deadline_ms"}}
	targetShape   = shape{"a target", 6, []string{"name", "site", "cpu", "memory_mb", "handoff_ms", "handoff_cpu"}}
	linkShape     = shape{"a link", 5, []string{"a", "b", "latency_ms", "bandwidth_mb_s", "money"}}
	resourceShape = shape{"a resource", 1, []string{"name", "capacity", "money", "weight", "shared"}}
	optionShape   = shape{"an option", 8, []string{
		"covers", "target", "utilization", "latency_ms", "cpu", "memory_mb", "money", "output_mb_s",
		"parallelism", "error", "pulls", "emits", "accepts", "uses",
	}}
)

// Read parses and validates a problem file. Every error is an [*InputError].
func Read(data []byte) (*Problem, error) {
	c, err := ReadCompiled(data)
	if err != nil {
		return nil, err
	}
	return c.problem, nil
}

// ReadCompiled is [Read] and then [Problem.Compile], in one step.
func ReadCompiled(data []byte) (*Compiled, error) {
	if len(data) > MaxFileBytes {
		return nil, &InputError{Message: fmt.Sprintf("the file is over the limit of %d MiB", MaxFileBytes>>20)}
	}
	r := &reader{Scanner: jsonscan.New(data), offsets: map[string][]int{}}
	// A guess at the number of options spares copying the longest list as it grows.
	p := r.problem(min(bytes.Count(data, []byte(`"covers"`)), MaxOptions))
	if err := r.Finish(); err != nil {
		return nil, r.errorAt(err.Offset, err.Message)
	}
	m, f := compile(p)
	if f != nil {
		return nil, r.errorAt(r.offsets[f.key][f.index-wholeKey], f.message())
	}
	return p.route(m), nil
}

// A reader parses a problem file.
type reader struct {
	*jsonscan.Scanner
	offsets    map[string][]int // by top-level key: where its value starts, then each element
	spareNames []string         // allocated in bulk
}

func (r *reader) errorAt(offset int, message string) error {
	line, column := r.Position(offset)
	return &InputError{Line: line, Column: column, Message: message}
}

func (r *reader) problem(options int) *Problem {
	p := &Problem{Version: 1}
	for o := r.object(&problemShape); o.next(); {
		start := r.Offset()
		r.offsets[o.key] = []int{start}
		switch o.key {
		case "version":
			if version := r.Int(); version != 1 {
				r.Fail(start, "version: %v", unsupportedVersion(version))
			}
		case "name":
			p.Name = r.Text()
		case "operators":
			p.Operators = readList(r, o.key, nil, MaxOperators, r.operator)
		case "targets":
			p.Targets = readList(r, o.key, nil, MaxTargets, r.target)
		case "links":
			p.Links = readList(r, o.key, nil, MaxLinks, r.link)
		case "resources":
			p.Resources = readList(r, o.key, nil, MaxResources, r.resource)
		case "options":
			p.Options = readList(r, o.key, make([]Option, 0, options), MaxOptions, r.option)
		case "weights":
			p.Weights = readMap[Objective](r, r.Number)
		case "limits":
			p.Limits = readMap[Objective](r, r.Number)
		}
	}
	return p
}

func (r *reader) operator() (op Operator) {
	for o := r.object(&operatorShape); o.next(); {
		switch o.key {
		case "name":
			op.Name = r.Text()
		case "inputs":
			op.Inputs = r.names()
		case "deadline_ms":
			op.DeadlineMs = new(r.Number())
		}
	}
	return op
}

func (r *reader) target() (t Target) {
	for o := r.object(&targetShape); o.next(); {
		switch o.key {
		case "name":
			t.Name = r.Text()
		case "site":
			t.Site = r.Text()
		case "cpu":
			t.CPU = r.Number()
		case "memory_mb":
			t.MemoryMB = r.Number()
		case "handoff_ms":
			t.HandoffMs = r.Number()
		case "handoff_cpu":
			t.HandoffCPU = r.Number()
		}
	}
	return t
}

func (r *reader) link() (l Link) {
	for o := r.object(&linkShape); o.next(); {
		switch o.key {
		case "a":
			l.A = r.Text()
		case "b":
			l.B = r.Text()
		case "latency_ms":
			l.LatencyMs = r.Number()
		case "bandwidth_mb_s":
			l.BandwidthMBPerSec = r.Number()
		case "money":
			l.Money = r.Number()
		}
	}
	return l
}

func (r *reader) resource() (res Resource) {
	for o := r.object(&resourceShape); o.next(); {
		switch o.key {
		case "name":
			res.Name = r.Text()
		case "capacity":
			res.Capacity = new(r.Number())
		case "money":
			res.Money = r.Number()
		case "weight":
			res.Weight = r.Number()
		case "shared":
			res.Shared = r.Bool()
		}
	}
	return res
}

func (r *reader) option() (opt Option) {
	for o := r.object(&optionShape); o.next(); {
		switch o.key {
		case "covers":
			opt.Covers = r.names()
		case "target":
			opt.Target = r.Text()
		case "parallelism":
			opt.Parallelism = r.Int()
		case "utilization":
			opt.Utilization = r.Number()
		case "latency_ms":
			opt.LatencyMs = r.Number()
		case "cpu":
			opt.CPU = r.Number()
		case "memory_mb":
			opt.MemoryMB = r.Number()
		case "money":
			opt.Money = r.Number()
		case "output_mb_s":
			opt.OutputMBPerSec = r.Number()
		case "error":
			opt.Error = r.Number()
		case "pulls":
			opt.Pulls = readMap[string](r, r.Number)
		case "emits":
			opt.Emits = r.form()
		case "accepts":
			opt.Accepts = readMap[string](r, r.form)
		case "uses":
			opt.Uses = readMap[string](r, r.Number)
		}
	}
	return opt
}

func (r *reader) form() string {
	start := r.Offset()
	form := r.Text()
	if form == "" {
		r.Fail(start, "a form needs a name; leave it out for plain rows")
	}
	return form
}

// names reads a list of strings. The result has no spare capacity, so appending to it is safe.
func (r *reader) names() []string {
	if cap(r.spareNames) < 8 {
		r.spareNames = make([]string, 0, 256)
	}
	names := r.spareNames
	for r.List(); r.NextElement(); {
		names = append(names, r.Text())
	}
	if len(names) == 0 {
		return nil
	}
	r.spareNames = names[len(names):]
	return names[:len(names):len(names)]
}

// readList appends to list the elements under a top-level key, and notes where each starts.
func readList[T any](r *reader, key string, list []T, most int, element func() T) []T {
	offsets := append(make([]int, 0, 1+cap(list)), r.Offset())
	for r.List(); r.NextElement(); {
		if len(list) == most {
			r.Fail(r.Offset(), "%s: %v", key, tooMany(most))
		}
		offsets = append(offsets, r.Offset())
		list = append(list, element())
	}
	r.offsets[key] = offsets
	return list
}

// readMap reads an object with any keys. It returns nil for an empty one.
func readMap[K ~string, V any](r *reader, value func() V) map[K]V {
	var entries map[K]V
	for r.Object(); r.NextMember(); {
		start := r.Offset()
		key := K(r.Intern(r.Key()))
		if _, repeated := entries[key]; repeated {
			r.Fail(start, "the key %q appears twice", key)
		}
		if entries == nil {
			entries = map[K]V{}
		}
		entries[key] = value()
	}
	return entries
}

// An object steps through the members of a JSON object, and holds them to a shape.
type object struct {
	key    string // of the current member
	reader *reader
	shape  *shape
	start  int
	seen   uint // a bit for each of the shape's keys
}

func (r *reader) object(s *shape) object {
	o := object{reader: r, shape: s, start: r.Offset()}
	r.Object()
	return o
}

// next moves to the next member's value, passing over optional ones that are null.
func (o *object) next() bool {
	r := o.reader
	for r.NextMember() {
		start := r.Offset()
		key := r.Key()
		switch i := o.shape.index(key); {
		case i < 0:
			r.Fail(start, "unknown key %q; %s has %s", key, o.shape.noun, strings.Join(o.shape.keys, ", "))
		case o.seen&(1<<i) != 0:
			r.Fail(start, "the key %q appears twice", key)
		default:
			o.key, o.seen = o.shape.keys[i], o.seen|1<<i
			if i < o.shape.required || !r.Null() {
				return true
			}
		}
	}
	for i, key := range o.shape.keys[:o.shape.required] {
		if o.seen&(1<<i) == 0 {
			r.Fail(o.start, "%s needs the key %q", o.shape.noun, key)
		}
	}
	return false
}

func (s *shape) index(key []byte) int {
	for i, known := range s.keys {
		if known == string(key) {
			return i
		}
	}
	return -1
}
