package draw

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/unit"
)

// The most that the text of a front shows.
const (
	mostPlans = 20
	mostMoves = 60 // characters
)

// A frontView is a Pareto front, ready to be laid out.
type frontView struct {
	headings []string
	complete bool
	points   []pointView
}

type pointView struct {
	values []float64
	cells  []string
	cost   float64
	proven bool
	places []place
}

// A place says where an operator is, and how it runs there.
type place struct {
	operator, where, how string
	chained              bool // to the operator before it
}

func planFront(p *plan.Plan) string {
	f := frontView{complete: p.Front.Complete}
	for _, o := range p.Front.Objectives {
		f.headings = append(f.headings, strings.Replace(plan.Name(o), string(search.Utilization), "throughput", 1))
	}
	platforms := map[string]int{}
	for _, t := range p.Workflow.Network.Targets() {
		platforms[t.Site]++
	}
	for _, point := range p.Front.Points {
		v := pointView{cost: point.Cost, proven: point.Proven}
		for _, o := range p.Front.Objectives {
			cell := plan.Value(o, point.Objectives[o])
			if o == search.Utilization {
				cell = rows(point.Throughput())
			}
			v.values, v.cells = append(v.values, point.Objectives[o]), append(v.cells, cell)
		}
		for i, op := range point.Placements {
			at := place{op.Name, op.Site, strings.TrimSpace(fmt.Sprintf("%s ×%d", op.Implementation, op.Parallelism)), i > 0 && point.Placements[i-1].Chain == op.Chain}
			if platforms[op.Site] > 1 {
				at.where = op.Target()
			}
			if !op.Idle {
				v.places = append(v.places, at)
			}
		}
		f.points = append(f.points, v)
	}
	return f.String()
}

func problemFront(p *search.Problem, front *search.Front) string {
	f := frontView{complete: front.Complete}
	for _, o := range front.Objectives {
		f.headings = append(f.headings, string(o))
	}
	for _, point := range front.Points {
		v := pointView{cost: point.Cost, proven: point.Proven}
		for _, o := range front.Objectives {
			v.values, v.cells = append(v.values, point.Objectives[o]), append(v.cells, strconv.FormatFloat(point.Objectives[o], 'g', 6, 64))
		}
		for _, i := range point.Options {
			o := &p.Options[i]
			for j, name := range o.Covers {
				v.places = append(v.places, place{name, o.Target, fmt.Sprint("×", max(o.Parallelism, 1)), j > 0})
			}
		}
		f.points = append(f.points, v)
	}
	return f.String()
}

func (f frontView) String() string {
	text := fmt.Sprintf("Pareto front of %s: %s", prose.And(f.headings), unit.Plural(int64(len(f.points)), "plan"))
	if f.complete {
		text += ", and there are no others.\n"
	} else {
		text += " so far. There may be others: allow more with --time-limit.\n"
	}
	if len(f.points) == 0 {
		return text
	}
	cheapest := 0
	for i, point := range f.points {
		if point.cost < f.points[cheapest].cost {
			cheapest = i
		}
	}
	shown, header, notes := f.spread(cheapest), []string{">plan"}, "  * is the best of them for the goal's weights."
	for _, heading := range f.headings {
		header = append(header, ">"+heading)
	}
	var lines [][]string
	var above []place
	for _, i := range shown {
		point, label := f.points[i], fmt.Sprint(i+1)
		if !point.proven {
			label = "? " + label
		}
		if i == cheapest {
			label = "* " + label
		}
		lines, above = append(lines, slices.Concat([]string{label}, point.cells, []string{differences(above, point.places)})), point.places
	}
	if slices.ContainsFunc(shown, func(i int) bool { return !f.points[i].proven }) {
		notes += " ? may be beaten by a plan that was not found."
	}
	if len(shown) < len(f.points) {
		notes += fmt.Sprintf("\n  These %d are spread over the front; --json lists them all.", len(shown))
	}
	if len(f.headings) == 1 {
		notes = "  One objective leaves nothing to trade. Name more, as in --pareto=money,latency."
	}
	return text + "\n" + grid(append(header, "differs from the plan above"), lines) + notes + "\n"
}

// spread picks the plans to show: the given one, the best on each objective, and then always
// the furthest from those picked. It leaves out one whose values would print like another's.
func (f frontView) spread(first int) []int {
	picked, spans := []int{first}, make([]float64, len(f.headings))
	for axis := range spans {
		least, most := 0, 0.0
		for i, point := range f.points {
			if most = max(most, point.values[axis]); point.values[axis] < f.points[least].values[axis] {
				least = i
			}
		}
		if spans[axis] = most - f.points[least].values[axis]; !slices.Contains(picked, least) {
			picked = append(picked, least)
		}
	}
	distance := func(a, b pointView) (sum float64) {
		for axis, span := range spans {
			if d := a.values[axis] - b.values[axis]; span > 0 {
				sum += d / span * d / span
			}
		}
		return sum
	}
	for len(picked) < min(mostPlans, len(f.points)) {
		furthest, most := -1, -1.0
		for i, point := range f.points {
			nearest := distance(point, f.points[first])
			for _, j := range picked {
				if nearest = min(nearest, distance(point, f.points[j])); slices.Equal(point.cells, f.points[j].cells) {
					nearest = -1
				}
			}
			if nearest > most {
				furthest, most = i, nearest
			}
		}
		if furthest < 0 {
			break
		}
		picked = append(picked, furthest)
	}
	slices.Sort(picked)
	return picked
}

// differences tells briefly how one plan places operators otherwise than another.
func differences(before, after []place) string {
	if before == nil {
		return ""
	}
	was := map[string]place{}
	for _, p := range before {
		was[p.operator] = p
	}
	var moves, others []string
	for _, p := range after {
		if old := was[p.operator]; old.where != p.where {
			moves = append(moves, p.operator+" at "+p.where)
		} else if old.how != p.how {
			others = append(others, p.operator+" "+p.how)
		} else if old.chained != p.chained {
			others = append(others, p.operator+map[bool]string{true: " chained", false: " unchained"}[p.chained])
		}
	}
	all := append(moves, others...)
	if len(all) == 0 {
		return "in the options that it takes"
	}
	text := all[0]
	for i, next := range all[1:] {
		if len(text)+len(next) > mostMoves {
			return fmt.Sprintf("%s and %d more", text, len(all)-1-i)
		}
		text += ", " + next
	}
	return text
}

type frontJSON struct {
	Objectives []search.Objective `json:"objectives"`
	Complete   bool               `json:"complete"`
	Plans      []pointJSON        `json:"plans"`
}

type pointJSON struct {
	Objectives amounts          `json:"objectives"`
	Throughput float64          `json:"throughput_rows_per_s"`
	Cost       float64          `json:"cost"`
	Proven     bool             `json:"proven"`
	Operators  []plan.Placement `json:"operators"`
}

func describeFront(f *plan.Front) *frontJSON {
	if f == nil {
		return nil
	}
	doc := &frontJSON{Objectives: f.Objectives, Complete: f.Complete, Plans: []pointJSON{}}
	for _, p := range f.Points {
		doc.Plans = append(doc.Plans, pointJSON{p.Objectives, p.Throughput(), p.Cost, p.Proven, p.Placements})
	}
	return doc
}
