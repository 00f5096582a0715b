// Package validate judges each row of a stream by rules, a schema and a model of how its columns go together.
// Every row leaves by exactly one of two outputs: as it was or repaired, or rejected with the reason. Begin with [Validate].
package validate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/operator"
)

// The outputs after the main one.
const (
	Rejected = iota + 1
	Repaired
)

// Validate repairs the rows that it has a rule for, and rejects those that are still bad.
type Validate struct {
	Rules       []Rule            `json:"rules,omitempty" doc:"What each row must satisfy. Their repairs are made first, in order, and then every rule is checked."`
	Schema      document.Location `json:"schema,omitempty" doc:"A file from weir quality infer. A row must have its required columns, and keep to its types, domains and ranges."`
	Environment string            `json:"environment,omitempty" doc:"The schema's environment, such as SERVING."`
	Model       document.Location `json:"model,omitempty" doc:"A file from weir quality learn. A row must not be odd by it."`
	Rejects     document.Location `json:"rejects,omitempty" doc:"A file for the rejected rows. They are also the output NAME.rejected, and one of the two must take them."`
	At          document.Where

	// Loaded is what the files held when the workflow was read. It goes with the plan to other machines.
	Loaded *Loaded
}

// Kind describes the operator.
func (*Validate) Kind() operator.Kind {
	return operator.Kind{
		Name: "validate",
		Summary: "Passes on the good rows, repairing those that it has a rule for. The rest leave as they came by NAME.rejected, with a reason. " +
			"NAME.repaired has each repaired row as it came, likewise.",
		Example:     `{name: clean, type: validate, input: ais, rejects: bad.csv, rules: [{check: sog < 100}, {check: cog < 360, repair: [NULL AS cog]}]}`,
		LeastInputs: 1, MostInputs: 1, SameColumns: true,
	}
}

func (v *Validate) String() string {
	var parts []string
	for _, r := range v.Rules {
		parts = append(parts, r.String())
	}
	if v.Schema.Text != "" {
		parts = append(parts, strings.TrimSpace(fmt.Sprint("schema ", v.Schema, " ", v.Environment)))
	}
	if v.Model.Text != "" {
		parts = append(parts, fmt.Sprint("model ", v.Model))
	}
	return strings.Join(parts, "; ")
}

// Asides is as in [operator.Sorter].
func (v *Validate) Asides() []*document.Location {
	return []*document.Location{Rejected: &v.Rejects}
}

// Bind checks the rules, and reads the files.
func (v *Validate) Bind(inputs []operator.Input) (*operator.Step, error) {
	var errs diag.List
	in, explicit := inputs[0].Stream, *v
	out, aside := in, in
	out.Schema = widened(in.Schema, v.Rules)
	aside.Schema = append(slices.Clip(in.Schema), batch.Column{Name: in.Schema.Unused("reason"), Type: batch.String.Type()})
	if v.Rules == nil && v.Schema.Text == "" && v.Model.Text == "" {
		errs.Addf(diag.Pos{}, "there is nothing to check; give it rules, a schema or a model")
	}
	var rules []*rule
	for _, r := range v.Rules {
		bound, err := r.bind(out)
		if !errs.Add(diag.Within(err, cmp.Or(r.At.Pos, v.At.Pos), "")) {
			rules = append(rules, bound)
		}
	}
	judges, err := explicit.bindFiles(out.Schema)
	errs.Add(err)
	return &operator.Step{
		Spec: &explicit, Warnings: explicit.warnings(),
		Outputs: []operator.Output{
			operator.Main: {Stream: out},
			Rejected:      {Name: "rejected", Stream: aside, Needed: true},
			Repaired:      {Name: "repaired", Stream: aside},
		},
		Implementations: []operator.Implementation{{New: func() operator.Operator { return newSieve(rules, judges, out.Schema, aside.Schema) }}},
	}, errs.Err()
}
