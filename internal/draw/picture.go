package draw

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/weir/weir/internal/process/discover"
	"github.com/weir/weir/internal/process/mine"
	"github.com/weir/weir/internal/process/petri"
	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/unit"
)

// A Picture is a model of a process, ready to be drawn as SVG or Mermaid.
type Picture struct {
	title    string
	sideways bool
	figures  []figure // a case starts at the first
	arrows   []arrow
}

type outline uint8

const (
	activityBox outline = iota
	silentBar
	placeCircle
	startCircle
	endCircle
)

type figure struct {
	outline    outline
	text, note string
	// strength, here and in an arrow, is from 0 for the rarest to 1 for the most frequent.
	strength float64
}

type arrow struct {
	from, to   int
	text, note string
	strength   float64
	dashed     bool
}

// ProcessPicture shows a directly-follows graph from top to bottom, and any other model as its net, from left to right.
func ProcessPicture(m *discover.Model) *Picture {
	p := &Picture{title: fmt.Sprintf("The process that %s found", m.Options)}
	if m.Follows != nil {
		p.addFollows(m.Follows)
	} else {
		p.addNet(m.Net)
	}
	return p
}

func (p *Picture) addFollows(f *mine.Follows) {
	p.figures = []figure{{outline: startCircle}, {outline: endCircle}}
	at, edges, most := map[string]int{}, slices.Concat(f.Rim, f.Edges), 1
	for _, a := range f.Activities {
		at[a.Name] = len(p.figures)
		p.figures = append(p.figures, figure{text: a.Name, note: unit.Count(int64(a.Count)), strength: math.Sqrt(float64(a.Count) / float64(f.Activities[0].Count))})
	}
	for _, e := range edges {
		most = max(most, e.Count)
	}
	for _, e := range edges {
		a := arrow{
			from: at[e.From], to: max(1, at[e.To]), text: unit.Count(int64(e.Count)),
			strength: math.Sqrt(float64(e.Count) / float64(most)), dashed: e.From == "" || e.To == "",
		}
		if e.Duration != nil {
			a.note = unit.Seconds(e.Duration.Median)
		}
		p.arrows = append(p.arrows, a)
	}
}

// addNet takes a mined net, which starts at its first place and has no weights.
func (p *Picture) addNet(n *petri.Net) {
	p.sideways = true
	for place := range n.Places {
		f := figure{outline: placeCircle}
		if n.Initial[place] > 0 {
			f.outline = startCircle
		} else if n.Final[place] > 0 {
			f.outline = endCircle
		}
		p.figures = append(p.figures, f)
	}
	for _, t := range n.Transitions {
		f := figure{text: t.Label}
		if t.Silent {
			f.outline = silentBar
		}
		for _, a := range t.In {
			p.arrows = append(p.arrows, arrow{from: int(a.Place), to: len(p.figures)})
		}
		for _, a := range t.Out {
			p.arrows = append(p.arrows, arrow{from: len(p.figures), to: int(a.Place)})
		}
		p.figures = append(p.figures, f)
	}
}

// Mermaid draws the picture as a flowchart.
func (p *Picture) Mermaid() string {
	var out strings.Builder
	if p.sideways {
		out.WriteString("flowchart LR\n")
	} else {
		out.WriteString("flowchart TB\n")
	}
	lines := func(text, note string) string {
		if note == "" {
			return label(prose.Printable(text))
		}
		return label(prose.Printable(text)) + "<br/>" + label(note)
	}
	for i, f := range p.figures {
		shape := [...]string{
			activityBox: `["` + lines(f.text, f.note) + `"]`, silentBar: `[" "]:::silent`, placeCircle: `((" "))`, startCircle: `(("start"))`, endCircle: `((("end")))`,
		}[f.outline]
		fmt.Fprintf(&out, "  n%d%s\n", i, shape)
	}
	for _, a := range p.arrows {
		line := "-->"
		if a.dashed {
			line = "-.->"
		}
		if a.text != "" {
			line += `|"` + lines(a.text, a.note) + `"|`
		}
		fmt.Fprintf(&out, "  n%d %s n%d\n", a.from, line, a.to)
	}
	if p.sideways {
		out.WriteString("  classDef silent fill:#586876,stroke:#586876\n")
	}
	return out.String()
}
