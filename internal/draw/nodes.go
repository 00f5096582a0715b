package draw

import (
	"fmt"
	"math"
	"strings"

	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/table/spread"
	"github.com/weir/weir/internal/unit"
)

const mostRegionsShown = 100

func useCells(u spread.Use) []string {
	return []string{unit.Count(int64(math.Round(u.Rows))), unit.Size(max(u.Bytes, 0)).String(), unit.Rate(math.Round(10*max(u.RowsPerSec, 0)) / 10).String()}
}

// Nodes lists a table's nodes and regions.
func Nodes(s *spread.Survey) string {
	var nodes, regions [][]string
	var notes string
	for _, n := range s.Nodes {
		var state []string
		for _, is := range []struct {
			so   bool
			word string
		}{
			{n.Down != "", "down"}, {n.Draining, "draining"}, {n.Provided, "lent"},
			{n.MostBytes > 0, "up to " + unit.Size(n.MostBytes).String()}, {n.MostRowsPerSec > 0, "up to " + unit.Rate(n.MostRowsPerSec).String()},
			{n.MostBytes > 0 && n.Bytes > n.MostBytes || n.MostRowsPerSec > 0 && n.RowsPerSec > n.MostRowsPerSec, "overloaded"},
		} {
			if is.so {
				state = append(state, is.word)
			}
		}
		cells := useCells(n.Use)
		if n.Down != "" {
			cells[0], cells[1], notes = "", "", notes+prose.Printable(n.Down)+"\n"
		}
		nodes = append(nodes, append(append([]string{n.Name, unit.Count(int64(n.Regions))}, cells...), string(n.Address), strings.Join(state, ", ")))
	}
	for _, r := range s.Regions[:min(len(s.Regions), mostRegionsShown)] {
		regions = append(regions, append([]string{r.Range, r.Node}, useCells(r.Use)...))
	}
	if more := len(s.Regions) - len(regions); more > 0 {
		notes += fmt.Sprintf("--json lists the other %s.\n", unit.Plural(int64(more), "region"))
	}
	if s.Changing != "" {
		notes += "Under way: " + prose.Printable(s.Changing) + ".\n"
	}
	for _, what := range s.Untidy {
		notes += fmt.Sprintf("Not tidied up: %s. Run weir table nodes resume %s.\n", prose.Printable(what), s.Table)
	}
	text := grid([]string{"node", ">regions", ">rows", ">size", ">load", "address", ""}, nodes) + "\n" + grid([]string{"region", "node", ">rows", ">size", ">load"}, regions)
	return strings.TrimSuffix(text+"\n"+notes, "\n") + strings.Repeat("\n", min(1, len(notes)))
}

// Proposal tells what would balance a table's nodes, or has.
func Proposal(p *spread.Proposal, applied bool) string {
	var nodes, moves [][]string
	var down string
	for _, n := range p.Nodes {
		before, after := useCells(n.Before), useCells(n.After)
		if n.Down != "" {
			nodes, down = append(nodes, []string{n.Name, "", "", before[2], after[2], "down"}), down+prose.Printable(n.Down)+"\n"
			continue
		}
		nodes = append(nodes, []string{n.Name, before[1], after[1], before[2], after[2], map[bool]string{true: "overloaded"}[n.Overloaded && !applied]})
	}
	for _, m := range p.Moves {
		moves = append(moves, append([]string{m.Range, m.From, m.To}, useCells(m.Use)...))
	}
	text := grid([]string{"node", ">size", ">after", ">load", ">after", ""}, nodes) + "\n"
	if moves != nil && !applied {
		text += grid([]string{"move", "from", "to", ">rows", ">size", ">load"}, moves) + "\n"
	}
	work := fmt.Sprintf("%s, %s and %s", unit.Plural(int64(len(moves)), "move"), unit.Plural(int64(len(p.Splits)), "split"), unit.Plural(int64(len(p.Merges)), "merge"))
	switch idle := len(moves)+len(p.Splits)+len(p.Merges) == 0; {
	case idle && p.Why == "" && down != "":
		text += "The nodes that are up are in balance.\n"
	case idle && p.Why == "":
		text += "The nodes are in balance.\n"
	case idle:
	case applied:
		text += "Made " + work + ".\n"
	case !p.Fits:
		text += "It proposes " + work + ", which are not enough. --apply makes them.\n"
	case len(moves) <= p.LeastMoves:
		text += "It takes " + work + ", and no fewer moves would do. --apply makes them.\n"
	default:
		text += fmt.Sprintf("It takes %s; no plan has under %s. --apply makes them.\n", work, unit.Plural(int64(p.LeastMoves), "move"))
	}
	if p.Why != "" {
		text += map[bool]string{true: "Not in balance: ", false: "No arrangement fits: "}[p.Fits] + prose.Printable(p.Why) + ".\n"
	}
	return text + down
}
