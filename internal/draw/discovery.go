package draw

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weir/weir/internal/process/conform"
	"github.com/weir/weir/internal/process/discover"
	"github.com/weir/weir/internal/process/mine"
	"github.com/weir/weir/internal/process/petri"
	"github.com/weir/weir/internal/process/tree"
	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/unit"
)

// mostListed is the rows of a model's table that are printed. JSON has them all.
const mostListed = 40

// Discovery tells what was found in a log: how the miners did, if they competed, and the model.
func Discovery(r *discover.Result) string {
	text := fmt.Sprintf("%s with %s, in %s\n\n", unit.Plural(int64(r.Cases), "case"), unit.Plural(int64(r.Events), "event"), unit.Plural(int64(r.Variants), "variant"))
	if r.Candidates != nil {
		text += contest(r) + "\n"
	}
	switch {
	case r.Follows != nil:
		return text + followsTables(r.Follows)
	case r.Root != nil:
		var outline strings.Builder
		outlineTree(&outline, r.Root, "  ", "  ")
		text += outline.String()
	case r.Miner == discover.Heuristics:
		text += dependencyTable(r.Dependencies)
	default:
		text += placeTable(r.Net)
	}
	return text + fmt.Sprintf("\nThe net has %s and %s, %d of them silent.\n", unit.Plural(int64(r.Size.Places), "place"), unit.Plural(int64(r.Size.Transitions), "transition"), r.Size.Silent)
}

// DiscoveryJSON is [Discovery] for programs.
func DiscoveryJSON(r *discover.Result) ([]byte, error) { return indented(r) }

func contest(r *discover.Result) string {
	var rows [][]string
	for _, c := range r.Candidates {
		row := []string{c.Name}
		for _, score := range []float64{c.Fitness, c.Precision, c.Generalization, c.Simplicity, c.Merit} {
			row = append(row, fmt.Sprintf("%.3f", score))
		}
		rows = append(rows, append(row, c.Objection))
	}
	text := grid([]string{"miner", ">fitness", ">precision", ">generalization", ">simplicity", ">merit", "but"}, rows)
	for _, c := range r.Candidates {
		for _, warning := range c.Warnings {
			text += fmt.Sprintf("  %s: %s\n", c.Name, prose.Printable(warning))
		}
	}
	for _, f := range r.Failures {
		text += fmt.Sprintf("  %s: %s\n", f.Options, prose.Printable(f.Reason))
	}
	return text + fmt.Sprintf("\nRecommended: --miner %s, %s.\n", r.Options, conform.Rule)
}

func followsTables(f *mine.Follows) string {
	var activities, edges [][]string
	for _, a := range f.Activities {
		activities = append(activities, []string{a.Name, some(a.Count), some(a.Starts), some(a.Ends)})
	}
	for _, e := range f.Edges {
		row := []string{e.From, e.To, some(e.Count), "", "", ""}
		if d := e.Duration; d != nil {
			row[3], row[4], row[5] = unit.Seconds(d.Median), unit.Seconds(d.Mean), unit.Seconds(d.Max)
		}
		edges = append(edges, row)
	}
	text := shortGrid(mostListed, []string{"activity", ">events", ">starts", ">ends"}, activities)
	if edges == nil {
		return text + "No event follows another.\n"
	}
	return text + "\n" + shortGrid(mostListed, []string{"from", "to", ">count", ">median", ">mean", ">longest"}, edges)
}

func dependencyTable(dependencies []mine.Dependency) string {
	var rows [][]string
	for _, d := range slices.SortedStableFunc(slices.Values(dependencies), func(a, b mine.Dependency) int { return b.Count - a.Count }) {
		rows = append(rows, []string{d.From, d.To, some(d.Count), fmt.Sprintf("%.3f", d.Measure)})
	}
	return shortGrid(mostListed, []string{"from", "to", ">count", ">dependency"}, rows)
}

func placeTable(n *petri.Net) string {
	before, after := make([][]string, len(n.Places)), make([][]string, len(n.Places))
	for _, t := range n.Transitions {
		for _, a := range t.Out {
			before[a.Place] = append(before[a.Place], t.Label)
		}
		for _, a := range t.In {
			after[a.Place] = append(after[a.Place], t.Label)
		}
	}
	list := func(labels []string) string { return prose.Few(labels, 3) }
	var rows [][]string
	for p, id := range n.Places {
		rows = append(rows, []string{id, list(before[p]), list(after[p])})
	}
	return shortGrid(mostListed, []string{"place", "after one of", "comes one of"}, rows)
}

// outlineTree writes a node after first, and the lines of its children after rest.
func outlineTree(out *strings.Builder, n *tree.Node, first, rest string) {
	if n.Operator == tree.Step {
		fmt.Fprintf(out, "%s%s\n", first, prose.Printable(n.Label))
		return
	}
	heading, children := blockHeading(n)
	if len(children) == 1 && children[0].Operator == tree.Step {
		outlineTree(out, children[0], first+"["+heading+"] ", rest)
		return
	}
	fmt.Fprintf(out, "%s[%s]\n", first, heading)
	for i, c := range children {
		if i < len(children)-1 {
			outlineTree(out, c, rest+"├─ ", rest+"│  ")
		} else {
			outlineTree(out, c, rest+"└─ ", rest+"   ")
		}
	}
}

// blockHeading puts a block in words, which take the place of its skips.
func blockHeading(n *tree.Node) (heading string, children []*tree.Node) {
	children = slices.DeleteFunc(slices.Clone(n.Children), func(c *tree.Node) bool { return c.Operator == tree.Skip })
	switch skips := len(children) < len(n.Children); {
	case n.Operator == tree.Choice && len(children) == 1:
		heading = "optional"
	case n.Operator == tree.Choice && skips:
		heading = "one or none of"
	case n.Operator == tree.Loop && n.Children[0].Operator == tree.Skip:
		heading = "any number of times"
	case n.Operator == tree.Loop && skips:
		heading = "once or more"
	default:
		heading = [...]string{
			tree.Skip: "nothing", tree.Sequence: "in order", tree.Choice: "one of", tree.Parallel: "in parallel",
			tree.Loop: "the first, and again after each of the second", tree.Any: "one or more of",
		}[n.Operator]
	}
	return heading, children
}
