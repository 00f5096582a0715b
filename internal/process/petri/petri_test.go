package petri_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/process/petri"
	"github.com/weir/weir/internal/process/tree"
	"github.com/weir/weir/internal/process/tree/treetest"
)

// describe gives the markings, and each transition's label between its arcs.
func describe(n *petri.Net) string {
	text := fmt.Sprint(n.Initial, n.Final)
	for _, t := range n.Transitions {
		if t.Silent {
			t.Label = "τ"
		}
		text += fmt.Sprintf("; %v%s%v", t.In, t.Label, t.Out)
	}
	return text
}

func pnml(inner string) string { return `<pnml><net id="n">` + inner + `</net></pnml>` }

func ptml(inner string) string {
	return `<ptml><processTree root="r">` + inner + `</processTree></ptml>`
}

// step is p → t → q.
const step = `<place id="p"/><place id="q"/><transition id="t"/><arc source="p" target="t"/><arc source="t" target="q"/>`

func final(markings ...string) string {
	return "<finalmarkings><marking>" + strings.Join(markings, "</marking><marking>") + "</marking></finalmarkings>"
}

func edges(children ...string) (text string) {
	for _, id := range children {
		text += `<manualTask id="` + id + `" name="` + id + `"/><parentsNode sourceId="r" targetId="` + id + `"/>`
	}
	return text
}

var models = []struct{ name, text, want string }{
	{"no markings", pnml(step), "[1 0] [0 1]; [{0 1}]t[{1 1}]"},
	{"a final marking of zeros", pnml(step + final(`<place idref="q"><text>0</text></place>`)), "[1 0] [0 1]; [{0 1}]t[{1 1}]"},
	{
		"weights and markings",
		pnml(`<place id="p"><initialMarking><text> 4 </text></initialMarking></place><place id="q"/><transition id="t"/>
		<arc source="p" target="t"><inscription><text>2</text></inscription></arc><arc source="t" target="q"/><arc source="t" target="q"/>` +
			final(`<place idref="q"><text>4</text></place>`)),
		"[4 0] [0 4]; [{0 2}]t[{1 2}]",
	},
	{
		"a cycle ends where it began",
		pnml(`<place id="p"><initialMarking><value>Default,1</value></initialMarking></place><transition id="t"/><arc source="p" target="t"/><arc source="t" target="p"/>`),
		"[1] [1]; [{0 1}]t[{0 1}]",
	},
	{
		"two final markings", pnml(step + final(`<place idref="p"><text>1</text></place>`, `<place idref="q"><text>1</text></place>`)),
		"[1 0 0] [0 0 1]; [{0 1}]t[{1 1}]; [{0 1}]τ[{2 1}]; [{1 1}]τ[{2 1}]",
	},
	{
		"nested pages and references",
		pnml(`<page><arc source="r" target="t"/><place id="p"/><page><referencePlace id="r" ref="p"/><transition id="t"><name><text>
			pay &amp; go
		</text></name></transition></page></page><page><place id="q"/><referenceTransition id="u" ref="t"/><arc source="u" target="q"/></page>`),
		"[1 0] [0 1]; [{0 1}]pay & go[{1 1}]",
	},
	{
		"silent transitions",
		pnml(step + `<transition id="a"><name><text>tau</text></name><toolspecific tool="ProM" activity="$invisible$"/></transition>
		<transition id="b"><name><text/></name></transition>
		<transition id="c"><toolspecific><property key="invisible">true</property></toolspecific></transition>
		<transition id="d"><toolspecific><property key="invisible">false</property></toolspecific></transition>`),
		"[1 0] [0 1]; [{0 1}]t[{1 1}]; []τ[]; []τ[]; []τ[]; []d[]",
	},
	{"a loop with a way out", ptml(`<xorLoop id="r"/>` + edges("a", "b", "c")), "[1 0 0 0] [0 1 0 0]; [{0 1}]τ[{2 1}]; [{2 1}]a[{3 1}]; [{3 1}]b[{2 1}]; [{3 1}]c[{1 1}]"},
}

func TestParse(t *testing.T) {
	for _, c := range models {
		if n, err := petri.Parse(t.Context(), "m", []byte(c.text)); err != nil {
			t.Errorf("%s: %v", c.name, err)
		} else if got := describe(n); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"":                               "m: the file has no model",
		"<log/>":                         "m:1: this is an event log",
		"<definitions/>":                 "not <pnml> or <ptml>",
		"<pnml>\n<net>\n<pla":            "m:3: the model is truncated",
		"<pnml></net>":                   "not valid XML",
		"<pnml/>":                        "has no <net>",
		"<pnml><net/>\n<net/></pnml>":    "m:2: a second net",
		pnml(""):                         "no places",
		strings.Repeat("<a>", 2000):      "deeper than the limit",
		strings.Repeat(" \n", 9<<20):     "limit of 16 MiB",
		pnml(step + "\n<place id='t'/>"): `m:2: the id "t" is taken by the transition on line 1`,

		`<!DOCTYPE pnml [<!ENTITY e "x">]>` + "\n" + pnml(`<place id="&e;"/>`):                    "m:2: &e; is not one of XML's own entities",
		pnml(step + "\n\n<arc source='p' target='z'/>"):                                           `m:3: this arc's target is "z"`,
		pnml(step + "<arc source='p' target='q'/>"):                                               "joins two places",
		pnml(step + "<arc source='q' target='t'><arctype><text>inhibitor</text></arctype></arc>"): `type is "inhibitor"`,
		pnml(step + "<arc source='q' target='t'><inscription><text>0</text></inscription></arc>"): "from 1 to 10000",
		pnml(step + "<referencePlace id='r' ref='r'/><arc source='r' target='t'/>"):               "only to other references",
		pnml(step + "<arc source='t' target='p'/>"):                                               "nowhere to start",
		pnml(step + final("<place idref='t'/>")):                                                  "only places hold tokens",
		ptml(`<xorLoop id="r"/>` + edges("a")):                                                    "this has 1 children",
		ptml(`<interleaved id="r"/>` + edges("a", "b")):                                           "<interleaved> is not supported",
		ptml(`<xor id="r"/><parentsNode sourceId="r" targetId="r"/>`):                             "already has its place",
		ptml(edges("a")): `the root is "r"`,
	} {
		if _, err := petri.Parse(t.Context(), "m", []byte(text)); !diag.IsBadInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.200s: got %v, want %s", text, err, want)
		}
	}
}

func TestAnyWayOfSaving(t *testing.T) {
	want := petri.FromTree(tree.New(tree.Choice, tree.Leaf(" prüfen <&>\t\"x\""), tree.Nothing()))
	want.Name = "café"
	plain := want.PNML()
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(plain)
	latin, _ := charmap.ISO8859_1.NewEncoder().Bytes(bytes.Replace(plain, []byte("UTF-8"), []byte("ISO-8859-1"), 1))
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write(plain) // a Buffer does not fail
	packer.Close()
	for i, data := range [][]byte{plain, wide, latin, packed.Bytes(), append([]byte("\ufeff"), bytes.ReplaceAll(plain, []byte("\n"), []byte("\r\n"))...)} {
		if got, err := petri.Parse(t.Context(), "m", data); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("form %d: got %v, %v", i, got, err)
		}
	}
}

func TestADeclaredEncodingIsHeeded(t *testing.T) {
	want := petri.FromTree(tree.Leaf("zapłać"))
	want.Name = "model"
	declaring := func(encoding string) []byte {
		data, _ := charmap.ISO8859_2.NewEncoder().Bytes(bytes.Replace(want.PNML(), []byte("UTF-8"), []byte(encoding), 1))
		return data
	}
	if got, err := petri.Parse(t.Context(), "m", declaring("ISO-8859-2")); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := petri.Parse(t.Context(), "m", declaring("Shift_JIS")); err == nil || !strings.HasPrefix(err.Error(), `m:1: Weir cannot read the encoding "Shift_JIS"`) {
		t.Errorf("got %v", err)
	}
}

func TestAnEarlierFileOpensAndIsWrittenAlike(t *testing.T) {
	n, err := petri.Load(t.Context(), "testdata/orders.pnml")
	if err != nil {
		t.Fatal(err)
	}
	if saved, _ := os.ReadFile("testdata/orders.pnml"); !bytes.Equal(n.PNML(), saved) {
		t.Errorf("it is now written as\n%s", n.PNML())
	}
	if !treetest.NetAccepts(n, []string{"receive order", "check order", "cancel order", "close order"}) {
		t.Error("a cancelled order does not fit")
	}
}

func normal(n *tree.Node) *tree.Node {
	if len(n.Children) == 0 {
		return n
	}
	var children []*tree.Node
	for _, c := range n.Children {
		children = append(children, normal(c))
	}
	return tree.New(n.Operator, children...)
}

func TestATreeItsNormalFormAndItsNetAgree(t *testing.T) {
	accepted := 0
	for seed := range uint64(500) {
		r := rand.New(rand.NewPCG(seed, 0))
		root := treetest.Random(r, 1+r.IntN(4), true)
		tidy := normal(root)
		nets := []*petri.Net{petri.FromTree(root), petri.FromTree(tidy)}
		for i := range 16 {
			trace := treetest.Play(r, root)
			trace = trace[:min(len(trace), 8)]
			if at := r.IntN(len(trace) + 1); i%3 == 0 {
				trace = slices.Insert(trace, at, string(rune('a'+r.IntN(4))))
			} else if i%3 == 1 {
				trace = slices.Concat(trace[at:], trace[:at/2])
			}
			want := treetest.Accepts(root, trace)
			if treetest.Accepts(tidy, trace) != want || treetest.NetAccepts(nets[0], trace) != want || treetest.NetAccepts(nets[1], trace) != want {
				t.Fatalf("seed %d: %s accepts %v is %v, but not so for %s or their nets", seed, root, trace, want, tidy)
			} else if want {
				accepted++
			}
		}
	}
	if accepted < 2000 || accepted > 7000 {
		t.Errorf("%d of 8000 were accepted, which tests little", accepted)
	}
}

func TestNeedlessSilentTransitionsGo(t *testing.T) {
	a, b, c, d := tree.Leaf("a"), tree.Leaf("b"), tree.Leaf("c"), tree.Leaf("d")
	for _, middle := range []*tree.Node{tree.New(tree.Parallel, b, c), tree.New(tree.Loop, b, c), tree.New(tree.Loop, tree.Nothing(), b, c)} {
		if n := petri.FromTree(tree.New(tree.Sequence, a, middle, d)); len(n.Transitions) != 4 {
			t.Errorf("%s: %s", middle, describe(n))
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range models {
		f.Add([]byte(c.text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		n, err := petri.Parse(t.Context(), "m", data)
		if err != nil {
			if !diag.IsBadInput(err) {
				t.Fatal(err)
			}
			return
		}
		if len(n.Initial) != len(n.Places) || len(n.Final) != len(n.Places) {
			t.Fatalf("the markings do not match the places: %s", describe(n))
		}
		if again, err := petri.Parse(t.Context(), "m", n.PNML()); err != nil || len(again.Transitions) != len(n.Transitions) || !slices.Equal(again.Initial, n.Initial) {
			t.Fatalf("%s does not read back: %v", n.PNML(), err)
		}
	})
}
