package workflow

import (
	"strings"

	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/process/events"
)

// OutlineOf reads the shape of a workflow file, which need not be sound. It leaves out inputs that name no operator.
func OutlineOf(root *document.Node) events.Outline {
	operators := root.Get("operators")
	if operators == nil {
		return nil
	}
	entries := itemsOf(operators)
	outline, positions := make(events.Outline, len(entries)), map[string]int{}
	for i, entry := range entries {
		outline[i] = events.Operator{Name: entry.Name("name"), Type: entry.Name("type")}
		positions[outline[i].Name] = i
	}
	for i, entry := range entries {
		for _, input := range itemsOf(entry.Get("input")) {
			at, found := positions[input.Text]
			if dot := strings.LastIndexByte(input.Text, '.'); !found && dot >= 0 { // a named output
				at, found = positions[input.Text[:dot]]
			}
			if found {
				outline[i].Inputs = append(outline[i].Inputs, at)
			}
		}
	}
	return outline
}

// itemsOf takes a single value for a list of one.
func itemsOf(n *document.Node) []*document.Node {
	switch {
	case n == nil || n.Shape == document.Empty:
		return nil
	case n.Shape == document.List:
		return n.Items
	}
	return []*document.Node{n}
}
