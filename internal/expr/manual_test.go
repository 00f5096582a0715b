package expr

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

const (
	manualPath      = "../../docs/functions.md"
	generatedMarker = "<!-- The rest is generated: go test ./internal/expr -rewrite -->\n"
)

func TestManualIsFresh(t *testing.T) {
	old, err := os.ReadFile(manualPath)
	must(t, err)
	prose, _, _ := strings.Cut(string(old), generatedMarker)
	fresh := prose + generatedMarker + referenceTables()
	if flag.Lookup("rewrite").Value.String() == "true" {
		must(t, os.WriteFile(manualPath, []byte(fresh), 0o644))
	} else if string(old) != fresh {
		t.Error("docs/functions.md is stale: run go test ./internal/expr -rewrite")
	}
}

func referenceTables() string {
	var out strings.Builder
	topic := ""
	for _, doc := range Reference() {
		if doc.Topic == registeredTopic {
			continue
		}
		if doc.Topic != topic {
			topic = doc.Topic
			fmt.Fprintf(&out, "\n## %s\n\n| Name | Types | Gives |\n|---|---|---|\n", topic)
		}
		names := strings.Join(append([]string{doc.Name}, doc.Synonyms...), "`, `")
		fmt.Fprintf(&out, "| `%s` | %s | %s |\n", names, strings.Join(doc.Signatures, "<br>"), doc.Summary)
	}
	return out.String()
}
