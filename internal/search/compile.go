package search

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// A place is a top-level key of a problem file, or an element of the list under it.
type place struct {
	key   string
	index int // wholeKey, unless an element is meant
}

const wholeKey = -1

// A fault is why a problem is invalid, and the place that is to blame.
type fault struct {
	place
	err error
}

func (f *fault) message() string {
	if f.index == wholeKey {
		return fmt.Sprintf("%s: %v", f.key, f.err)
	}
	return fmt.Sprintf("%s[%d]: %v", f.key, f.index, f.err)
}

// A compiler checks a problem while it turns names into indices.
type compiler struct {
	problem                       *Problem
	model                         *model.Model
	operators, targets, resources names
	forms                         map[string]int32
	coversEndingAt                [][]int32
	plainIntakes                  []model.Intake // shared by options that neither pull nor accept
	spareUses                     []model.Use    // allocated in bulk
}

// compile returns p's model without its network, or the first fault.
func compile(p *Problem) (*model.Model, *fault) {
	c := &compiler{problem: p, model: &model.Model{}, operators: names{}, targets: names{}, resources: names{}}
	if p.Version != 0 && p.Version != 1 {
		return nil, &fault{place{"version", wholeKey}, unsupportedVersion(p.Version)}
	}
	if len(p.Operators) == 0 {
		return nil, &fault{place{"operators", wholeKey}, errors.New("a problem needs at least one")}
	}
	c.model.Options = make([]model.Option, 0, min(len(p.Options), MaxOptions))
	f := cmp.Or(
		each("operators", p.Operators, MaxOperators, c.addOperator),
		each("targets", p.Targets, MaxTargets, c.addTarget),
		each("links", p.Links, MaxLinks, checkLink),
		each("resources", p.Resources, MaxResources, c.addResource),
		c.setGoal(),
	)
	if f != nil {
		return nil, f
	}
	c.coversEndingAt = make([][]int32, len(p.Operators))
	return c.model, cmp.Or(each("options", p.Options, MaxOptions, c.addOption), c.checkCovered())
}

func unsupportedVersion(version int) error {
	return fmt.Errorf("%d is not supported; use 1", version)
}

// each adds the elements of a list, up to the first fault.
func each[T any](key string, list []T, most int, add func(*T) error) *fault {
	if len(list) > most {
		return &fault{place{key, wholeKey}, tooMany(most)}
	}
	for i := range list {
		if err := add(&list[i]); err != nil {
			return &fault{place{key, i}, err}
		}
	}
	return nil
}

func tooMany(most int) error {
	return fmt.Errorf("too many: the limit is %d", most)
}

// names numbers things in the order of their declaration.
type names map[string]int32

func (n names) declare(name string) error {
	if name == "" {
		return errors.New("the name is empty")
	}
	if _, taken := n[name]; taken {
		return fmt.Errorf("the name %q is used twice", name)
	}
	n[name] = int32(len(n))
	return nil
}

func (c *compiler) addOperator(op *Operator) error {
	m, reader := c.model, int32(len(c.model.Operators))
	added := model.Operator{DeadlineMs: orUnlimited(op.DeadlineMs)}
	for _, input := range op.Inputs {
		producer, ok := c.operators[input]
		if !ok {
			return fmt.Errorf("%q reads %q, which is not an operator listed before it", op.Name, input)
		}
		out := &m.Operators[producer].Out
		if n := len(*out); n > 0 && m.Edges[(*out)[n-1]].Reader == reader {
			m.Edges[(*out)[n-1]].Count++
			continue
		}
		edge := int32(len(m.Edges))
		m.Edges = append(m.Edges, model.Edge{Producer: producer, Reader: reader, Count: 1})
		added.In, *out = append(added.In, edge), append(*out, edge)
	}
	m.Operators = append(m.Operators, added)
	return cmp.Or(c.operators.declare(op.Name), checkOptional("deadline_ms", op.DeadlineMs))
}

func (c *compiler) addTarget(t *Target) error {
	c.model.Targets = append(c.model.Targets,
		model.Target{CPU: t.CPU, MemoryMB: t.MemoryMB, HandoffMs: t.HandoffMs, HandoffCPU: t.HandoffCPU})
	return cmp.Or(
		c.targets.declare(t.Name),
		checkDivisor("cpu", t.CPU),
		checkNumber("memory_mb", t.MemoryMB),
		checkNumber("handoff_ms", t.HandoffMs),
		checkNumber("handoff_cpu", t.HandoffCPU),
	)
}

func checkLink(l *Link) error {
	return cmp.Or(
		checkNumber("latency_ms", l.LatencyMs),
		checkDivisor("bandwidth_mb_s", l.BandwidthMBPerSec),
		checkNumber("money", l.Money),
	)
}

func (c *compiler) addResource(r *Resource) error {
	c.model.Resources = append(c.model.Resources,
		model.Resource{Capacity: orUnlimited(r.Capacity), Money: r.Money, Weight: r.Weight, Shared: r.Shared})
	return cmp.Or(
		c.resources.declare(r.Name),
		checkOptional("capacity", r.Capacity),
		checkNumber("money", r.Money),
		checkNumber("weight", r.Weight),
	)
}

func (c *compiler) setGoal() *fault {
	for i := range c.model.Limits {
		c.model.Limits[i] = math.Inf(1)
	}
	c.model.Limits[model.Utilization] = 1
	return cmp.Or(
		setObjectives("weights", &c.model.Weights, c.problem.Weights),
		setObjectives("limits", &c.model.Limits, c.problem.Limits),
	)
}

func setObjectives(key string, into *[model.Objectives]float64, values map[Objective]float64) *fault {
	err := firstError(values, func(name Objective, value float64) error {
		i := slices.Index(objectives[:], name)
		if i < 0 {
			return fmt.Errorf("no objective %q; use one of %v", name, objectives)
		}
		into[i] = value
		return checkNumber(string(name), value)
	})
	if err != nil {
		return &fault{place{key, wholeKey}, err}
	}
	return nil
}

// firstError visits a map's entries in any order. Of those that fail, it reports
// the one with the least key, so that a problem always gives the same message.
func firstError[K cmp.Ordered, V any](entries map[K]V, visit func(K, V) error) error {
	for key, value := range entries {
		if visit(key, value) == nil {
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			if err := visit(key, entries[key]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *compiler) checkCovered() *fault {
	covered := make([]bool, len(c.model.Operators))
	for _, cover := range c.model.Covers {
		for _, v := range cover.Operators {
			covered[v] = true
		}
	}
	if v := slices.Index(covered, false); v >= 0 {
		return &fault{place{"operators", v}, fmt.Errorf("no option covers %q", c.problem.Operators[v].Name)}
	}
	return nil
}

func checkNumber(name string, value float64) error {
	if value >= 0 && value <= MaxNumber {
		return nil
	}
	return fmt.Errorf("%s is %v; it must be a number from 0 to %v", name, value, MaxNumber)
}

func checkDivisor(name string, value float64) error {
	if value >= 1/MaxNumber && value <= MaxNumber {
		return nil
	}
	return fmt.Errorf("%s is %v; it must be a positive number, from %v to %v", name, value, 1/MaxNumber, MaxNumber)
}

func checkOptional(name string, value *float64) error {
	if value == nil {
		return nil
	}
	return checkNumber(name, *value)
}

func orUnlimited(limit *float64) float64 {
	if limit == nil {
		return math.Inf(1)
	}
	return *limit
}
