package topology_test

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/shared"
	"github.com/weir/weir/internal/workflow"
)

// load returns the network of a workflow that has the given value for that key.
func load(t *testing.T, value string) (*network.Network, error) {
	t.Helper()
	text := "network:\n  " + strings.ReplaceAll(value, "\n", "\n  ") + `
operators:
- {name: in, type: source, from: absent.csv, columns: {k: int}, rate: 1/s}
- {name: out, type: sink, input: in, to: "-"}`
	w, err := workflow.Parse(t.Context(), "w.yaml", []byte(text), workflow.Options{PlanOnly: true})
	if err != nil {
		return nil, err
	}
	return w.Network, w.Close()
}

func describe(n *network.Network, err error) string {
	if err != nil {
		return err.Error()
	}
	var out strings.Builder
	for _, site := range n.Sites {
		out.WriteString(site.Name + ":")
		for _, p := range site.Platforms {
			fmt.Fprintf(&out, " %s×%v", p.Type, p.Cores)
		}
		out.WriteString("\n")
	}
	for _, l := range n.Links {
		fmt.Fprintf(&out, "%s: %.2f ms, %.6g Mbit/s, %v\n", strings.Join(l.Between, " – "), l.Latency.Millis(), float64(l.Bandwidth)*8/1e6, l.Price)
	}
	return out.String()
}

// TestCases runs testdata. "file name=F" writes a file, and "load" reads a network beside it.
func TestCases(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		dir := t.TempDir()
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) (output string) {
			t.Run("", func(t *testing.T) {
				t.Chdir(dir)
				if d.Cmd == "load" {
					output = describe(load(t, d.Input))
				} else if err := os.WriteFile(d.CmdArgs[0].Vals[0], []byte(d.Input+"\n"), 0o600); err != nil {
					t.Fatal(err)
				}
			})
			return output
		})
	})
}

func TestRealFiles(t *testing.T) {
	dir := shared.Path(t, "data/topologies") + "/"
	for _, c := range []struct {
		network               string
		sites, targets, links int
		a, b                  string
		ms, mbits, price      float64
	}{
		{dir + "zoo/Abilene.graphml", 11, 11, 14, "New York", "Chicago", 1146.0 / 200, 9953.28, 0},
		{dir + "zoo/Geant2012.graphml", 40, 40, 61, "NL", "BE", 173.5 / 200, 1000, 0},
		{dir + "zoo/Cogentco.graphml", 197, 186, 243, "Miami", "Boca Raton", 65.9 / 200, 2000, 0}, // two parallel edges
		{dir + "zoo/Kdl.graphml", 754, 726, 895, "Rolla", "Union", 86.7 / 200, 1000, 0},
		{"from: " + dir + "latency_aws_2020-06-05.csv\nprices: " + dir + "aws_transfer_costs.csv", 19, 19, 171, "af-south-1", "eu-west-1", (150.619 + 150.624) / 4, 1000, 0.147},
	} {
		n, err := load(t, c.network)
		if err != nil {
			t.Fatal(err)
		}
		if got, want := [3]int{len(n.Sites), len(n.Targets()), len(n.Links)}, [3]int{c.sites, c.targets, c.links}; got != want {
			t.Errorf("%s: got %v sites, targets and links, want %v", c.network, got, want)
		}
		i := slices.IndexFunc(n.Links, func(l network.Link) bool { return slices.Contains(l.Between, c.a) && slices.Contains(l.Between, c.b) })
		if i < 0 {
			t.Fatalf("%s: no link between %s and %s", c.network, c.a, c.b)
		}
		if l := n.Links[i]; math.Abs(l.Latency.Millis()-c.ms) > 0.01 || math.Abs(float64(l.Bandwidth)*8/1e6-c.mbits) > 0.01 || l.Price != c.price {
			t.Errorf("%s: got %v, %v and %v, want %v ms, %v Mbit/s and %v", l.Between, l.Latency, l.Bandwidth, l.Price, c.ms, c.mbits, c.price)
		}
	}
}
