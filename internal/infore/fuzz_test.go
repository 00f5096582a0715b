package infore_test

import (
	"testing"

	"github.com/weir/weir/internal/acceptance/fuzztest"
)

// FuzzLoad changes one of the four documents of a sound request. Each mistake must say where it is, and what loads must be a graph.
func FuzzLoad(f *testing.F) {
	kinds, sound := []string{"workflow", "dictionary", "network", "configuration"}, texts{}
	for i, kind := range kinds {
		if kind != "configuration" {
			sound[kind] = fuzztest.Inputs(f, "testdata/plans", kind)[0]
		}
		for _, seed := range fuzztest.Inputs(f, "testdata/*", kind) {
			f.Add(uint8(i), seed, uint16(0))
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, text string, twist uint16) {
		text = fuzztest.Twist(t, text, twist)
		if text == "" {
			return // which stands for no document
		}
		request := texts{"workflow": sound["workflow"], "dictionary": sound["dictionary"], "network": sound["network"]}
		request[kinds[int(which)%len(kinds)]] = text
		w, err := request.load()
		if fuzztest.RefusedInFile(t, err) {
			return
		}
		seen := map[string]bool{}
		for _, n := range w.Nodes() {
			for _, in := range n.Inputs {
				if !seen[in.Node.Name] || seen[n.Name] {
					t.Fatalf("%q is there twice, or comes before its input:\n%s", n.Name, w)
				}
			}
			seen[n.Name] = true
		}
		if len(seen) == 0 || len(w.Network.Targets()) == 0 {
			t.Fatal("a request with nothing to place, or nowhere to place it, was accepted")
		}
	})
}
