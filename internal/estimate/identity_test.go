package estimate

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"testing"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/workflow"
)

func TestADigestIsOfItsPartsAsQuoted(t *testing.T) {
	for _, parts := range [][]string{nil, {""}, {"2", "filter", "a b"}, {`"`, `\`, "größe\n", "\xff\x7f"}} {
		if got, want := digest(parts...), fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", parts))); got != want {
			t.Errorf("%q: got %s, want %s", parts, got, want)
		}
	}
}

func TestOnePathAtTwoAgentsIsLearnedTwice(t *testing.T) {
	w, err := workflow.Parse(t.Context(), "w.yaml", []byte(`network:
  sites:
    - {name: north, platforms: [{type: embedded, cores: 1, endpoint: "http://north"}]}
    - {name: south, platforms: [{type: embedded, cores: 1, endpoint: "http://south"}]}
operators:
  - {name: in, type: source, from: rows.csv, sites: [north, south]}
  - {name: out, type: sink, input: in, to: "-"}`), workflow.Options{
		Survey: func(context.Context, network.Target, *endpoint.Source, bool) (*endpoint.Input, error) {
			return &endpoint.Input{Schema: batch.Schema{{Name: "n", Type: batch.Type{Kind: batch.Int}}}, Closer: io.NopCloser(nil)}, nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	nodes := w.Nodes()
	all := identify(nodes)
	if north, south := all[nodes[0]], all[nodes[1]]; north.subject != south.subject || north.lineage == south.lineage {
		t.Errorf("%s is %v and %s is %v; they should share their costs, and not their rows", nodes[0].Name, north, nodes[1].Name, south)
	}
}
