package workflow_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/promise"
	"github.com/weir/weir/internal/workflow"
)

func TestPromisedKeys(t *testing.T) {
	facts := keyFacts("operator", document.Reference(reflect.TypeFor[workflow.Common]()))
	for _, kind := range workflow.FileKinds() {
		facts = append(facts, keyFacts(kind, workflow.KeyReference(kind))...)
	}
	for _, spec := range workflow.Catalog() {
		name := spec.Kind().Name
		if strings.HasPrefix(name, "x_") {
			t.Errorf("%s: names that begin with x_ are left to users", name)
		}
		for _, settings := range operator.Settings(spec) {
			facts = append(facts, keyFacts("operator "+name, document.Reference(reflect.TypeOf(settings)))...)
		}
	}
	t.Run("outputs", func(t *testing.T) { facts = append(facts, outputFacts(t)...) })
	promise.Keep(t, "../../testdata/promised/files.txt", facts)
}

// keyFacts reads a reference table, which tells a duration from a size where a JSON Schema has two strings.
func keyFacts(owner, table string) (facts []string) {
	for _, line := range slices.Collect(strings.Lines(table))[2:] {
		cells := strings.Split(strings.ReplaceAll(line, "`", ""), " | ")
		key := owner + " " + strings.TrimPrefix(cells[0], "| ") + ": "
		holds, required := strings.CutSuffix(cells[1], ", required")
		if !required {
			facts = append(facts, key+"optional")
		}
		for one := range strings.SplitSeq(holds, ", ") {
			facts = append(facts, key+one)
		}
	}
	return facts
}

// everyExample loads a workflow of each operator's example, from the repository's root.
func everyExample(t *testing.T) *workflow.Workflow {
	t.Chdir("../..")
	text := "operators:\n"
	for _, spec := range workflow.Catalog() {
		example := spec.Kind().Example
		name, _, _ := strings.Cut(strings.TrimPrefix(example, "{name: "), ",")
		if text += "- " + example + "\n"; spec.Kind().Name != "sink" {
			text += fmt.Sprintf("- {name: %s_out, type: sink, input: %[1]s, to: %[1]s.jsonl}\n", name)
		}
	}
	w, err := workflow.Parse(t.Context(), "flow.yaml", []byte(text), workflow.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = w.Close() })
	return w
}

// An agent refuses keys that it does not know, so each operator must read all that it writes.
func TestEveryOperatorsSettingsReachAnAgent(t *testing.T) {
	var arrived plan.Packed
	if err := json.Unmarshal(packed(t, everyExample(t)), &arrived); err != nil {
		t.Fatal(err)
	}
	p, err := arrived.Unpack(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	_ = p.Workflow.Close()
}

// outputFacts lists each operator's outputs, and the columns that its example adds to them.
func outputFacts(t *testing.T) (facts []string) {
	w := everyExample(t)
	given := w.Nodes()[0].Main().Stream().Schema.Names() // the source's
	for _, n := range w.Nodes() {
		if !strings.HasPrefix(n.Spec.Kind().Example, "{name: "+n.Name+",") {
			continue
		}
		for i, output := range n.Step.Outputs {
			port := fmt.Sprintf("operator %s yields NAME%s", n.Type(), strings.TrimPrefix(workflow.Port{Node: n, Output: i}.Name(), n.Name))
			facts = append(facts, port)
			for _, c := range output.Schema {
				_, column, qualified := strings.Cut(c.Name, ".")
				if !slices.Contains(given, c.Name) && (!qualified || !slices.Contains(given, column)) {
					facts = append(facts, fmt.Sprintf("%s, in its example with %s %s", port, c.Name, c.Type))
				}
			}
		}
	}
	return facts
}
