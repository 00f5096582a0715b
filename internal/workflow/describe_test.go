package workflow_test

import (
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/weir/weir/internal/workflow"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func schemaText(t *testing.T, kind string) []byte {
	t.Helper()
	text, err := workflow.Schema(kind)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// fill replaces what stands between a page's marks for one generated part.
func fill(t *testing.T, page, part, text string) string {
	t.Helper()
	before, rest, opened := strings.Cut(page, "<!-- generated: "+part+" -->\n")
	_, after, closed := strings.Cut(rest, "<!-- end -->\n")
	if !opened || !closed {
		t.Fatalf("the page has no marks for %q", part)
	}
	return before + "<!-- generated: " + part + " -->\n" + text + "<!-- end -->\n" + after
}

func TestManualIsFresh(t *testing.T) {
	const docs = "../../docs/"
	want := map[string]string{"operators.md": fill(t, read(t, docs+"operators.md"), "operators", workflow.OperatorReference()), "files.md": read(t, docs+"files.md")}
	for _, kind := range workflow.FileKinds() {
		want["files.md"] = fill(t, want["files.md"], kind, workflow.KeyReference(kind))
		want["schemas/"+kind+".json"] = string(schemaText(t, kind))
	}
	for name, text := range want {
		if flag.Lookup("rewrite").Value.String() == "true" {
			write(t, docs+name, text)
		} else if read(t, docs+name) != text {
			t.Errorf("docs/%s is stale: run make generate", name)
		}
	}
}

// validate checks YAML against a kind of file's schema.
func validate(t *testing.T, kind, text string) error {
	t.Helper()
	var schema jsonschema.Schema
	var value any
	asJSON, err := yaml.YAMLToJSON([]byte(text))
	if err != nil || json.Unmarshal(asJSON, &value) != nil || json.Unmarshal(schemaText(t, kind), &schema) != nil {
		t.Fatalf("cannot read %s or its schema: %v", text, err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	return resolved.Validate(value)
}

// The manual's test plans them, as docs/operators.md shows them.
func TestEachOperatorsExampleFitsTheSchema(t *testing.T) {
	text := "operators:\n"
	for _, spec := range workflow.Catalog() {
		kind := spec.Kind()
		if text += "  - " + kind.Example + "\n"; !strings.Contains(kind.Example, "type: "+kind.Name+",") {
			t.Errorf("the example of %s is of another type: %s", kind.Name, kind.Example)
		}
	}
	if err := validate(t, "workflow", text); err != nil {
		t.Error(err)
	}
}

func TestSchemas(t *testing.T) {
	for _, c := range []struct {
		kind, text string
		fits       bool
	}{
		{"workflow", read(t, "../../examples/ships/workflow.yaml"), true},
		{"network", read(t, "../../examples/ships/network.yaml"), true},
		{"goal", "{weights: {latency: 0.7, money: 0.3}, limits: {latency: 500ms}}", true},
		{"dictionary", "operators: [{type: classify, adds: {kind: string}, implementations: [{cpu: 5us}]}]", true},
		{"workflow", "operators: [{name: a, type: classify, input: b, site: c}]", true},
		{"workflow", "operators: [{name: a, type: filter, input: b}]", false},
		{"workflow", "operators: [{name: a, type: filter, input: b, where: c, k: 3}]", false},
		{"workflow", "operators: [{name: a, type: source, from: b, lateness: 5}]", false},
		{"network", "sites: [{name: a, platforms: [{type: flink, cores: 0}]}]", false},
		{"goal", "minimize: mony", false},
	} {
		if err := validate(t, c.kind, c.text); (err == nil) != c.fits {
			t.Errorf("%s: got %v, want fits=%v", c.text, err, c.fits)
		}
	}
}
