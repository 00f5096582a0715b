package expr

import (
	"strings"
	"testing"

	"github.com/weir/weir/internal/promise"
)

func TestPromisedFunctions(t *testing.T) {
	var facts []string
	for _, doc := range Reference() {
		if doc.Topic == registeredTopic {
			continue
		}
		for _, name := range append(doc.Synonyms, doc.Name) {
			if strings.HasPrefix(name, "x_") {
				t.Errorf("%s: names that begin with x_ are left to users", name)
			}
			for _, signature := range doc.Signatures {
				facts = append(facts, name+signature)
			}
		}
	}
	promise.Keep(t, "../../testdata/promised/functions.txt", facts)
}
