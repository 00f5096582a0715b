package petri

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/weir/weir/internal/diag"
)

// PNMLStart is how every [Net.PNML] begins.
const PNMLStart = xml.Header + "<pnml>\n" + `  <net id="net"`

// Writable refuses a net with a label that [Net.PNML] would change, so that it matched its activity no longer.
func (n *Net) Writable() error {
	const replaced = "\ufffd"
	for _, t := range n.Transitions {
		if strings.Count(escape(t.Label), replaced) > strings.Count(t.Label, replaced) {
			return diag.Errorf(diag.Pos{}, "PNML cannot hold the activity %.80q, since XML allows no control characters and only valid Unicode; remove them first", t.Label)
		}
	}
	return nil
}

// PNML returns the net as ProM and PM4Py write one: the standard's core model, with their marks for silent
// transitions and the final marking.
func (n *Net) PNML() []byte {
	var b bytes.Buffer
	b.WriteString(PNMLStart + ` type="http://www.pnml.org/version-2009/grammar/pnmlcoremodel">` + "\n")
	fmt.Fprintf(&b, "    %s\n    <page id=\"page\">\n", label("name", cmp.Or(n.Name, "model")))
	for p, id := range n.Places {
		fmt.Fprintf(&b, `      <place id="%s">%s`, escape(id), label("name", id))
		if n.Initial[p] > 0 {
			b.WriteString(label("initialMarking", n.Initial[p]))
		}
		b.WriteString("</place>\n")
	}
	for i, t := range n.Transitions {
		fmt.Fprintf(&b, `      <transition id="%s">%s`, escape(t.ID), label("name", cmp.Or(t.Label, t.ID)))
		if t.Silent { // ProM heeds the mark only with this very version, and wants a UUID of its own for the node
			fmt.Fprintf(&b, `<toolspecific tool="ProM" version="6.4" activity="%s" localNodeID="00000000-0000-4000-8000-%012x"/>`, invisible, i+1)
		}
		b.WriteString("</transition>\n")
	}
	count := 0
	arc := func(from, to string, weight int32) {
		count++
		fmt.Fprintf(&b, `      <arc id="arc%d" source="%s" target="%s"`, count, escape(from), escape(to))
		if weight == 1 {
			b.WriteString("/>\n")
		} else {
			b.WriteString(">" + label("inscription", weight) + "</arc>\n")
		}
	}
	for _, t := range n.Transitions {
		for _, a := range t.In {
			arc(n.Places[a.Place], t.ID, a.Weight)
		}
		for _, a := range t.Out {
			arc(t.ID, n.Places[a.Place], a.Weight)
		}
	}
	b.WriteString("    </page>\n    <finalmarkings>\n      <marking>\n")
	for p, tokens := range n.Final {
		if tokens > 0 {
			fmt.Fprintf(&b, "        <place idref=\"%s\"><text>%d</text></place>\n", escape(n.Places[p]), tokens)
		}
	}
	b.WriteString("      </marking>\n    </finalmarkings>\n  </net>\n</pnml>\n")
	return b.Bytes()
}

func label(kind string, value any) string {
	return fmt.Sprintf("<%s><text>%s</text></%[1]s>", kind, escape(fmt.Sprint(value)))
}

func escape(text string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(text)) // a Builder does not fail
	return b.String()
}
