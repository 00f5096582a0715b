package workflow

import (
	"cmp"
	"slices"
	"time"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/unit"
)

// A Dictionary adds platform types, operator types, implementations and declared costs to the built-in ones.
type Dictionary struct {
	document.Versioned
	Platforms []PlatformType `json:"platforms,omitempty" doc:"New types of platform, or other costs for the built-in ones."`
	Operators []OperatorType `json:"operators,omitempty" doc:"New types of operator, which can be planned but not run, or declared costs for the built-in ones."`
	// Tariffs has one for every operator, by its name, or is nil. No file of ours sets it.
	Tariffs map[string]Tariff
}

// A PlatformType says what running on one kind of engine costs.
type PlatformType struct {
	Type     string        `json:"type" doc:"The name that networks use."`
	Slowdown float64       `json:"slowdown,omitempty" above:"0" doc:"The processor time that a row takes, as a multiple of the embedded engine's."`
	Latency  unit.Duration `json:"latency,omitempty" above:"0" doc:"What each chain of operators adds to latency."`
	Memory   unit.Size     `json:"memory,omitempty" above:"0" doc:"What each task takes besides its state."`
	Handoff  unit.Duration `json:"handoff,omitempty" above:"0" doc:"What sending or receiving a stream adds to latency."`
	Chains   string        `json:"chains,omitempty" enum:"any,unkeyed,none" doc:"Which neighbours can share a task: any, only those with no keyed exchange between them, or none."`
}

// builtInPlatforms are defaults, and plans say so.
func builtInPlatforms() []PlatformType {
	const ms = unit.Duration(time.Millisecond)
	return []PlatformType{
		{Type: network.Embedded, Slowdown: 1, Latency: ms / 10, Memory: 2 << 20, Handoff: ms, Chains: "any"},
		{Type: "flink", Slowdown: 20, Latency: 10 * ms, Memory: 256 << 20, Handoff: 5 * ms, Chains: "unkeyed"},
		{Type: "spark", Slowdown: 15, Latency: 250 * ms, Memory: 512 << 20, Handoff: 50 * ms, Chains: "unkeyed"},
	}
}

// Platform returns a type of platform. What the dictionary leaves out is as built in or, for a new type, as for the embedded engine.
func (d *Dictionary) Platform(name string) PlatformType {
	named := func(p PlatformType) bool { return p.Type == name }
	builtIn := builtInPlatforms()
	p := builtIn[max(0, slices.IndexFunc(builtIn, named))]
	if i := slices.IndexFunc(d.Platforms, named); i >= 0 {
		q := d.Platforms[i]
		p = PlatformType{
			Type: name, Slowdown: cmp.Or(q.Slowdown, p.Slowdown), Latency: cmp.Or(q.Latency, p.Latency),
			Memory: cmp.Or(q.Memory, p.Memory), Handoff: cmp.Or(q.Handoff, p.Handoff), Chains: cmp.Or(q.Chains, p.Chains),
		}
	}
	return p
}

func (d *Dictionary) platformTypes() (names []string) {
	for _, p := range append(builtInPlatforms(), d.Platforms...) {
		if !slices.Contains(names, p.Type) {
			names = append(names, p.Type)
		}
	}
	return names
}

// An OperatorType declares what some operators do and cost.
type OperatorType struct {
	Type            string                                `json:"type" doc:"A new type of operator, or a built-in one."`
	Name            string                                `json:"name,omitempty" doc:"Limits this entry to the operator of this name. Such an entry comes before one for the whole type."`
	Inputs          int                                   `json:"inputs,omitempty" min:"1" doc:"How many inputs a new type takes. By default 1."`
	Adds            document.Entries[endpoint.ColumnType] `json:"adds,omitempty" doc:"The columns that a new type adds to those of its first input."`
	Selectivity     *float64                              `json:"selectivity,omitempty" min:"0" doc:"Rows out for each row in."`
	RowSize         unit.Size                             `json:"row_size,omitempty" above:"0" doc:"The size of an output row."`
	Implementations []Cost                                `json:"implementations,omitempty" doc:"The ways to run it. For a built-in type, an entry with no name or a built-in name sets costs, and any other adds a way that can be planned but not run."`
	At              document.Where
}

// A Cost declares what one implementation takes.
type Cost struct {
	Name     string        `json:"name,omitempty" doc:"What plans call it."`
	Platform string        `json:"platform,omitempty" doc:"The type of platform that has it. By default, all."`
	CPU      unit.Duration `json:"cpu" min:"0" doc:"The processor time for each input row."`
	Memory   *unit.Size    `json:"memory,omitempty" doc:"The size of its state."`
	Latency  unit.Duration `json:"latency,omitempty" min:"0" doc:"What it adds to latency."`
	Error    float64       `json:"error,omitempty" min:"0" doc:"The relative error of its results."`
	Serial   bool          `json:"serial,omitempty" doc:"Whether it must run as one task."`
	GPU      bool          `json:"gpu,omitempty" doc:"Whether it can run only on a platform that has a GPU."`
	At       document.Where
}

// Declared returns what the dictionary says of a node. It is the zero value if nothing.
func (d *Dictionary) Declared(n *Node) (declared OperatorType) {
	for _, name := range []string{"", n.Name} {
		for _, entry := range d.Operators {
			if entry.Type == n.Type() && entry.Name == name {
				declared.Selectivity, declared.RowSize = cmp.Or(entry.Selectivity, declared.Selectivity), cmp.Or(entry.RowSize, declared.RowSize)
				if entry.Implementations != nil {
					declared.Implementations = entry.Implementations
				}
			}
		}
	}
	return declared
}

// specs returns an empty spec for each type of operator, built-in ones first.
func (d *Dictionary) specs() []operator.Spec {
	specs := Catalog()
	for _, entry := range d.Operators {
		if entry.Type != "" && !slices.ContainsFunc(specs, func(s operator.Spec) bool { return s.Kind().Name == entry.Type }) {
			specs = append(specs, &Foreign{entry: entry})
		}
	}
	return specs
}

func (d *Dictionary) check() error {
	var errs diag.List
	builtIn, platforms := typeNames(Catalog()), d.platformTypes()
	defined := map[string]bool{}
	for _, entry := range d.Operators {
		switch isNew := !slices.Contains(builtIn, entry.Type) && !defined[entry.Type]; {
		case entry.Type == "":
		case isNew && len(entry.Implementations) == 0:
			errs.Addf(entry.At.Of("type"), "the new type %q needs implementations, with their costs%s", entry.Type, diag.Hint(entry.Type, builtIn))
		case !isNew && (entry.Inputs > 0 || entry.Adds != nil):
			errs.Addf(entry.At.Of("type"), "%q is defined already, so its inputs and columns cannot be set here", entry.Type)
		}
		defined[entry.Type] = true
		for _, cost := range entry.Implementations {
			if cost.Platform != "" && !slices.Contains(platforms, cost.Platform) {
				errs.Addf(cost.At.Of("platform"), "no platform type %q%s", cost.Platform, diag.Suggest(cost.Platform, platforms))
			}
		}
	}
	return errs.Err()
}

func typeNames(specs []operator.Spec) []string {
	names := make([]string, len(specs))
	for i, spec := range specs {
		names[i] = spec.Kind().Name
	}
	return names
}

// Foreign is an operator that only a dictionary knows.
type Foreign struct{ entry OperatorType }

// Kind describes the operator.
func (f *Foreign) Kind() operator.Kind {
	inputs := max(1, f.entry.Inputs)
	return operator.Kind{Name: f.entry.Type, LeastInputs: inputs, MostInputs: inputs}
}

func (*Foreign) String() string { return "" }

// Bind adds the declared columns to the first input's. The implementations are the dictionary's.
func (f *Foreign) Bind(inputs []operator.Input) (*operator.Step, error) {
	out := inputs[0].Stream
	for _, c := range endpoint.SchemaOf(f.entry.Adds) {
		if out.Schema.Index(c.Name) >= 0 {
			return nil, diag.Errorf(diag.Pos{}, "it adds a column %q, which its input has already; rename that first", c.Name)
		}
		out.Schema = append(slices.Clip(out.Schema), c)
	}
	for _, in := range inputs {
		out.Endless = out.Endless || in.Endless
	}
	return operator.NewStep(out), nil
}
