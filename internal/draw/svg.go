package draw

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/draw/layout"
	"github.com/weir/weir/internal/prose"
)

// SVGStart is how every [Picture.SVG] begins.
const SVGStart = `<svg xmlns="http://www.w3.org/2000/svg" class="weir"`

const (
	// mostDrawn limits a picture's boxes, and its arrows.
	mostDrawn = 1500

	svgMargin, lineHeight, noteHeight = 20.0, 15.0, 13.0
	// A name wraps at lineWidth, and is cut short after mostLines.
	lineWidth, mostLines = 150.0, 4

	inkColour, faintColour, accentColour = "#17232e", "#586876", "#0b7285"
)

// SVG draws the picture in a file that needs no script, style sheet or font of its own.
func (p *Picture) SVG() ([]byte, error) {
	if len(p.figures) > mostDrawn || len(p.arrows) > mostDrawn {
		return nil, diag.Errorf(diag.Pos{}, "the model has %d nodes and %d arrows, and a drawing is limited to %d of each; leave out rare behaviour, with a noise of 0.2 or so",
			len(p.figures), len(p.arrows), mostDrawn)
	}
	nodes, edges := make([]layout.Node, len(p.figures)), make([]layout.Edge, len(p.arrows))
	for i, f := range p.figures {
		nodes[i] = layout.Node{Size: p.turn(f.size()), Round: f.outline >= placeCircle}
	}
	for i, a := range p.arrows {
		if edges[i] = (layout.Edge{From: a.from, To: a.to, Weight: 1 + 9*a.strength}); a.text != "" {
			edges[i].Label = p.turn(layout.Point{X: max(textWidth(a.text), textWidth(a.note))*0.9 + 10, Y: 2 * noteHeight})
		}
	}
	size := p.turn(layout.Place(nodes, edges))
	var c canvas
	width, height := math.Ceil(size.X+2*svgMargin), math.Ceil(size.Y+2*svgMargin)
	c.printf(`%s width="%.0f" height="%.0f" viewBox="0 0 %.0[2]f %.0[3]f" font-family="Helvetica, Arial, sans-serif" font-size="12" text-anchor="middle">`, SVGStart, width, height)
	c.printf(`<title>%s</title><rect width="100%%" height="100%%" fill="#fff"/><g transform="translate(%v %[2]v)">`, markup(p.title), svgMargin)
	for i, a := range p.arrows {
		for j, point := range edges[i].Curve {
			edges[i].Curve[j] = p.turn(point)
		}
		c.arrow(a, edges[i].Curve)
	}
	for i, f := range p.figures {
		c.figure(f, p.turn(nodes[i].Centre))
	}
	for i, a := range p.arrows {
		c.caption(a, p.turn(edges[i].LabelCentre))
	}
	c.printf("</g></svg>")
	return c.Bytes(), nil
}

// turn goes between the picture's axes and the layout's.
func (p *Picture) turn(at layout.Point) layout.Point {
	if p.sideways {
		at.X, at.Y = at.Y, at.X
	}
	return at
}

func (f figure) size() layout.Point {
	if f.outline == silentBar {
		return layout.Point{X: 8, Y: 24}
	} else if f.outline != activityBox {
		return layout.Point{X: 22, Y: 22}
	}
	size := layout.Point{X: textWidth(f.note) + 20, Y: 18}
	for _, line := range wrapName(f.text) {
		size.X, size.Y = max(size.X, textWidth(line)+20), size.Y+lineHeight
	}
	if f.note != "" {
		size.X, size.Y = max(size.X, 90), size.Y+noteHeight
	}
	return size
}

// textWidth errs on the wide side, since the viewer's font is not known.
func textWidth(text string) (width float64) {
	for g := uniseg.NewGraphemes(text); g.Next(); {
		switch r := g.Runes()[0]; {
		case g.Width() > 1 || strings.ContainsRune("MW@%", r):
			width += 12.5
		case strings.ContainsRune(" fijlrtI.,:;'()", r):
			width += 4.2
		case unicode.IsUpper(r) || strings.ContainsRune("mw&", r):
			width += 9.2
		default:
			width += 7.1
		}
	}
	return width
}

// wrapName breaks a name after spaces and underscores, and within a word only if that is far too long.
func wrapName(name string) (lines []string) {
	var line, word string
	for g := uniseg.NewGraphemes(prose.Printable(name)); g.Next(); {
		if word += g.Str(); len(line) > 3 && textWidth(strings.TrimSpace(line+word)) > lineWidth {
			if lines, line = append(lines, strings.TrimSpace(line)), ""; len(lines) == mostLines {
				lines[mostLines-1] += "…"
				return lines
			}
		}
		if strings.Contains(" _-/+", g.Str()) || textWidth(word) > 1.4*lineWidth {
			line, word = line+word, ""
		}
	}
	return append(lines, strings.TrimSpace(line+word))
}

// markup makes text safe within an element or an attribute.
func markup(text string) string {
	return html.EscapeString(strings.Map(func(r rune) rune {
		if r == 0xfffe || r == 0xffff { // which XML forbids
			return unicode.ReplacementChar
		}
		return r
	}, prose.Printable(text)))
}

// blend returns the colour that is a share of the way from one to another.
func blend(from, to int, share float64) string {
	colour := 0
	for shift := 0; shift < 24; shift += 8 {
		colour |= int(float64(from>>shift&0xff)*(1-share)+float64(to>>shift&0xff)*share+0.5) << shift
	}
	return fmt.Sprintf("#%06x", colour)
}

type canvas struct{ bytes.Buffer }

func (c *canvas) printf(format string, args ...any) { fmt.Fprintf(c, format+"\n", args...) }

func (c *canvas) arrow(a arrow, curve []layout.Point) {
	colour, width, dashes := blend(0x8b9aa8, 0x1f3a48, a.strength), 1.1+3*a.strength, ""
	if a.dashed {
		dashes = ` stroke-dasharray="5 4"`
	}
	// The line stops at the base of its head.
	last := len(curve) - 1
	tip, before, head := curve[last], curve[last-1], 5.5+1.3*width
	length := math.Hypot(tip.X-before.X, tip.Y-before.Y)
	dx, dy := head*(tip.X-before.X)/length, head*(tip.Y-before.Y)/length
	base := layout.Point{X: tip.X - dx, Y: tip.Y - dy}
	if curve[last] = base; len(curve) > 4 { // it ends straight
		curve[last-1], curve[last-2] = base, base
	}
	path := fmt.Sprintf("M%.1f %.1fC", curve[0].X, curve[0].Y)
	for _, point := range curve[1:] {
		path += fmt.Sprintf(" %.1f %.1f", point.X, point.Y)
	}
	c.printf(`<path d="%s" fill="none" stroke="%s" stroke-width="%.1f"%s/>`, path, colour, width, dashes)
	c.printf(`<path d="M%.1f %.1fL%.1f %.1f %.1f %.1fZ" fill="%s"/>`, tip.X, tip.Y, base.X-dy/2, base.Y+dx/2, base.X+dy/2, base.Y-dx/2, colour)
}

func (c *canvas) caption(a arrow, at layout.Point) {
	if a.note != "" {
		c.printf(`<text x="%.1f" y="%.1f" font-size="10" fill="%s">%s</text>`, at.X, at.Y+10, faintColour, markup(a.note))
		at.Y -= 6
	}
	if a.text != "" {
		c.printf(`<text x="%.1f" y="%.1f" font-size="11" fill="%s">%s</text>`, at.X, at.Y+4, inkColour, markup(a.text))
	}
}

func (c *canvas) figure(f figure, at layout.Point) {
	size := f.size()
	box := fmt.Sprintf(`x="%.1f" y="%.1f" width="%.1f" height="%.1f"`, at.X-size.X/2, at.Y-size.Y/2, size.X, size.Y)
	circle := func(radius float64, fill, stroke string) {
		c.printf(`<circle cx="%.1f" cy="%.1f" r="%v" fill="%s" stroke="%s" stroke-width="1.3"/>`, at.X, at.Y, radius, fill, stroke)
	}
	switch f.outline {
	case silentBar:
		c.printf(`<rect %s rx="1.5" fill="%s"/>`, box, faintColour)
	case placeCircle:
		circle(size.X/2, "#fff", faintColour)
	case startCircle:
		circle(size.X/2, "#fff", accentColour)
		circle(4.5, accentColour, accentColour)
	case endCircle:
		circle(size.X/2, "#fff", inkColour)
		circle(7.5, "#fff", inkColour)
	case activityBox:
		c.printf(`<g><title>%s</title><rect %s rx="6" fill="%s" stroke="%s" stroke-width="1.2"/>`, markup(f.text), box, blend(0xedf7f9, 0x8fd3df, f.strength), accentColour)
		y := at.Y - size.Y/2 + 6
		for _, line := range wrapName(f.text) {
			y += lineHeight
			c.printf(`<text x="%.1f" y="%.1f" fill="%s">%s</text>`, at.X, y, inkColour, markup(line))
		}
		if f.note != "" {
			c.printf(`<text x="%.1f" y="%.1f" font-size="11" fill="#33505e">%s</text>`, at.X, y+noteHeight+1, markup(f.note))
		}
		c.printf("</g>")
	}
}
