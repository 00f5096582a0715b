package topology_test

import (
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weir/weir/internal/acceptance/fuzztest"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/workflow"
)

// FuzzImport checks that GraphML, round-trip times or prices give either a network that can be planned on, or mistakes with their place.
func FuzzImport(f *testing.F) {
	for _, seed := range fuzztest.Inputs(f, "testdata/*", "file") {
		f.Add(seed, false)
	}
	f.Add("cost;from;to\n0,02;a;b\n0,09;b;a\n", true)
	f.Add(`<graphml><node id=" "/></graphml>`, false)
	f.Add("src,dst,avg_ms\n\" \",b,1\n", false)
	f.Add(`<graphml><node id="a"/><node id="a "/></graphml>`, false)
	f.Add(`<graphml><node id="a"/><node id="b"/>`+strings.Repeat(`<edge source="a" target="b"><data key="bandwidth">1e308B/s</data></edge>`, 2)+`</graphml>`, false)
	folder := f.TempDir()
	fuzztest.Write(f, folder, "times.csv", "src,dst,avg_ms\na,b,10\n")
	f.Fuzz(func(t *testing.T, text string, prices bool) {
		fuzztest.Write(t, folder, "input", text)
		settings := map[bool]string{false: "from: input", true: "{from: times.csv, prices: input}"}[prices]
		root, err := document.Parse(filepath.Join(folder, "network.yaml"), []byte(settings))
		fuzztest.Must(t, err)
		n, err := workflow.DecodeNetwork(t.Context(), root)
		if fuzztest.RefusedInFile(t, err) {
			return
		}
		for _, site := range n.Sites {
			if site.Name == "" {
				t.Fatalf("a site has no name:\n%s", describe(n, nil))
			}
		}
		for _, l := range n.Links {
			if l.Latency < 0 || !(l.Bandwidth > 0 && l.Bandwidth <= math.MaxFloat64) || !(l.Price >= 0 && l.Price <= math.MaxFloat64) {
				t.Fatalf("a link is impossible:\n%s", describe(n, nil))
			}
		}
	})
}
