package plan

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/workflow"
)

// place makes a plan in which operator i is alone in a chain at site sites[i], and reads inputs[i].
func place(sites string, inputs [][]int) *Plan {
	var chains []*Chain
	for i, site := range sites {
		n := &workflow.Node{Name: fmt.Sprint(i)}
		for _, from := range inputs[i] {
			n.Inputs = append(n.Inputs, chains[from].Head().Main())
		}
		chains = append(chains, &Chain{Target: network.Target{Site: string(site)}, Operators: []*Operator{{Node: n}}})
	}
	return New(nil, chains, func(_, _ string) []search.Hop { return nil })
}

func TestNestsAndStreams(t *testing.T) {
	for _, c := range []struct {
		sites  string
		inputs [][]int
		want   string
	}{
		{"aaa", [][]int{{}, {}, {0, 1}}, "a012 "},
		{"aa", [][]int{{}, {}}, "a0 a1 "},
		{"abb", [][]int{{}, {0}, {0}}, "a0 b1 b2 0→b "},
		{"aba", [][]int{{}, {0}, {0, 1}}, "a0 b1 a2 0→b 1→a "},
		{"aaaa", [][]int{{}, {0}, {0}, {1, 2}}, "a0123 "},
	} {
		p, got := place(c.sites, c.inputs), ""
		for _, nest := range p.Nests {
			got += nest.Target.Site
			for _, chain := range nest.Chains {
				got += chain.Head().Name
			}
			got += " "
		}
		for _, s := range p.Streams {
			got += s.From.Name() + "→" + s.Receiver.Site + " "
		}
		if got != c.want {
			t.Errorf("%s %v gives %q, want %q", c.sites, c.inputs, got, c.want)
		}
	}
}

func TestAnyPlacementNestsSoundly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sites := rapid.StringMatching("[aab]{6,14}c?a{0,3}").Draw(t, "sites")
		inputs := make([][]int, len(sites))
		for i := 1; i < len(sites); i++ {
			inputs[i] = rapid.SliceOfN(rapid.IntRange(0, i-1), 0, 3).Draw(t, "inputs")
		}
		p := place(sites, inputs)
		seen, owners, crossings := map[*Chain]bool{}, p.Owners(), map[string]bool{}
		for _, nest := range p.Nests {
			for _, c := range nest.Chains {
				if seen[c] || c.Target.Site != nest.Target.Site {
					t.Fatalf("chain %s is in the wrong nest", c.Head().Name)
				}
				seen[c] = true
				for _, in := range c.Head().Inputs {
					from := owners[in.Node].Chain
					if !seen[from] { // with every nest after those it reads, no path can come back
						t.Fatalf("chain %s comes before its input", c.Head().Name)
					}
					if from.Target.Site != c.Target.Site {
						crossings[in.Name()+c.Target.Site] = true
					}
				}
			}
			if !connected(nest.Chains) {
				t.Fatal("a nest is in pieces")
			}
		}
		if len(seen) != len(sites) || len(p.Streams) != len(crossings) {
			t.Fatalf("%d chains and %d streams, want %d and %d", len(seen), len(p.Streams), len(sites), len(crossings))
		}
	})
}

func connected(chains []*Chain) bool {
	reads := func(a, b *Chain) bool { return slices.Contains(a.Head().Inputs, b.Head().Main()) }
	reached := []*Chain{chains[0]}
	for i := 0; i < len(reached); i++ {
		for _, c := range chains {
			if !slices.Contains(reached, c) && (reads(c, reached[i]) || reads(reached[i], c)) {
				reached = append(reached, c)
			}
		}
	}
	return len(reached) == len(chains)
}
