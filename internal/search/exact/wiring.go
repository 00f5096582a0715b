package exact

import (
	"cmp"
	"slices"

	"github.com/weir/weir/internal/search/minplus"
	"github.com/weir/weir/internal/search/model"
)

const lanes = minplus.Lanes

type outlet struct {
	target, form int32
	mbPerSec     float64
}

type inlet struct {
	edge, target, form int32 // the form is none for one that only fills its band
	pull               bool
	share              float64 // of the output, over all the streams that a pull opens
}

// A band is a run of one edge's inlets that lie on consecutive targets and differ in nothing else
// but their shares, so that [minplus] can price them together. It begins and ends with a whole block.
type band struct {
	form                 int32
	pull                 bool
	firstBlock, endBlock int32 // of targets
	firstInlet           int32
}

func (b *band) inletOn(target int32) int32 { return b.firstInlet + target - lanes*b.firstBlock }

// A wire locates an edge's arcs in [node.arcs]: for each outlet of the producer,
// a run of words with a bit for each inlet of the edge.
type wire struct {
	firstInlet, endInlet int32
	firstBand, endBand   int32
	firstOutlet          int32
	offset, end, words   int32
}

// numberOutlets gives each useful option its outlet.
func (sp *space) numberOutlets() {
	sp.firstOutlet = make([]int32, len(sp.Operators)+1)
	distinct, rest := newNumbering[outlet](len(sp.Targets)), sp.useful
	for v := range sp.Operators {
		for distinct.startGroup(); len(rest) > 0 && int(sp.choices[rest[0]].last) == v; rest = rest[1:] {
			option := &sp.Options[rest[0]]
			sp.choices[rest[0]].outlet = distinct.number(outlet{option.Target, option.Emits, option.OutputMBPerSec}, option.Target)
		}
		sp.firstOutlet[v+1] = int32(len(distinct.values))
	}
	sp.outlets = distinct.values
}

// numberInlets gives each useful option its inlets, and lays out the arcs, up to the given number of words.
func (sp *space) numberInlets(mostWords int64) bool {
	type entry struct{ cover, input int32 }
	entries, total := make([][]entry, len(sp.Edges)), 0
	byCover := sp.usefulByCover()
	for c, cover := range sp.Covers {
		total += len(cover.Inputs) * len(byCover[c])
		for input, edge := range cover.Inputs {
			entries[edge] = append(entries[edge], entry{int32(c), int32(input)})
		}
	}
	spare := make([]int32, total)
	for _, i := range sp.useful {
		n := len(sp.Options[i].Intakes)
		sp.choices[i].inlets, spare = spare[:n], spare[n:]
	}
	sp.inlets = make([]inlet, 0, min(len(sp.Edges)*lanes*minplus.Blocks(len(sp.Targets)), 8*total))
	distinct, places := newNumbering[inlet](len(sp.Targets)), []int32(nil)
	for edge := range int32(len(sp.Edges)) {
		distinct.reset()
		for _, e := range entries[edge] {
			for _, i := range byCover[e.cover] {
				in := sp.newInlet(edge, sp.Options[i].Target, sp.Options[i].Intakes[e.input])
				sp.choices[i].inlets[e.input] = distinct.number(in, in.target)
			}
		}
		if places = sp.layOut(edge, distinct.values, places[:0]); int64(sp.arcWords)+20*int64(len(sp.inlets)) > mostWords {
			return false
		}
		for _, e := range entries[edge] {
			for _, i := range byCover[e.cover] {
				r := &sp.choices[i].inlets[e.input]
				*r = places[*r]
			}
		}
	}
	sp.shares = make([]float64, len(sp.inlets))
	for r, in := range sp.inlets {
		sp.shares[r] = in.share
	}
	return true
}

func (sp *space) newInlet(edge, target int32, intake model.Intake) inlet {
	in := inlet{edge: edge, target: target, form: intake.Form, pull: intake.Pull, share: intake.Share}
	if in.pull {
		in.share *= float64(sp.Edges[edge].Count)
	}
	return in
}

func (sp *space) usefulByCover() [][]int32 {
	counts := make([]int, len(sp.Covers))
	for _, i := range sp.useful {
		counts[sp.choices[i].cover]++
	}
	lists, spare := make([][]int32, len(counts)), make([]int32, len(sp.useful))
	for c, n := range counts {
		lists[c], spare = spare[:0:n], spare[n:]
	}
	for _, i := range sp.useful {
		c := sp.choices[i].cover
		lists[c] = append(lists[c], i)
	}
	return lists
}

// layOut adds an edge's wire, bands and inlets, and appends the number of each inlet to places.
func (sp *space) layOut(edge int32, inlets []inlet, places []int32) []int32 {
	producer, w := sp.Edges[edge].Producer, &sp.wires[edge]
	w.firstInlet, w.firstBand, w.firstOutlet = int32(len(sp.inlets)), int32(len(sp.bands)), sp.firstOutlet[producer]
	places = sp.addBands(inlets, places)
	w.endBand = int32(len(sp.bands))
	for b := range sp.bands[w.firstBand:] {
		sp.fillBand(edge, &sp.bands[int(w.firstBand)+b])
	}
	for i, in := range inlets {
		places[i] = sp.bands[places[i]].inletOn(in.target)
		sp.inlets[places[i]] = in
	}
	w.endInlet = int32(len(sp.inlets))
	w.offset, w.words = int32(sp.arcWords), (w.endInlet-w.firstInlet+63)/64
	sp.arcWords += int(w.words) * int(sp.firstOutlet[producer+1]-w.firstOutlet)
	w.end = int32(sp.arcWords)
	return places
}

// addBands sorts inlets into new bands, and appends the band of each to bands.
func (sp *space) addBands(inlets []inlet, bands []int32) []int32 {
	first := len(sp.bands)
	var pulls map[int32][]int32 // bands, by form
	var taken map[[2]int32]int  // how many of those have an inlet, by form and target
	for _, in := range inlets {
		b := len(sp.bands)
		if in.pull {
			if pulls == nil {
				pulls, taken = map[int32][]int32{}, map[[2]int32]int{}
			}
			key := [2]int32{in.form, in.target}
			if taken[key]++; taken[key] > len(pulls[in.form]) {
				pulls[in.form] = append(pulls[in.form], int32(b))
			}
			b = int(pulls[in.form][taken[key]-1])
		} else if i := slices.IndexFunc(sp.bands[first:], func(b band) bool { return !b.pull && b.form == in.form }); i >= 0 {
			b = first + i
		}
		block := in.target / lanes
		if b == len(sp.bands) {
			sp.bands = append(sp.bands, band{form: in.form, pull: in.pull, firstBlock: block})
		}
		sp.bands[b].firstBlock, sp.bands[b].endBlock = min(sp.bands[b].firstBlock, block), max(sp.bands[b].endBlock, block+1)
		bands = append(bands, int32(b))
	}
	return bands
}

// fillBand gives a band its run of inlets. Where readers may share a push, their bands for it all begin
// with the first target and with a word of arcs, so that a [fanout] can intersect them word by word.
func (sp *space) fillBand(edge int32, b *band) {
	if readers := len(sp.Operators[sp.Edges[edge].Producer].Out); !b.pull && readers > 1 && readers <= maxExactReaders {
		for b.firstBlock = 0; (int32(len(sp.inlets))-sp.wires[edge].firstInlet)%64 != 0; {
			sp.inlets = append(sp.inlets, inlet{edge: edge, form: none})
		}
	}
	b.firstInlet = int32(len(sp.inlets))
	for range lanes * (b.endBlock - b.firstBlock) {
		sp.inlets = append(sp.inlets, inlet{edge: edge, form: none})
	}
}

// pushBand returns the band by which an edge takes a push of some form, or none.
func (sp *space) pushBand(edge, form int32) int32 {
	for b := sp.wires[edge].firstBand; b < sp.wires[edge].endBand; b++ {
		if !sp.bands[b].pull && sp.bands[b].form == form {
			return b
		}
	}
	return none
}

// connect adds an edge's arcs that agree on the form and do not break a limit on the network by
// themselves. It leaves those without a route for [windows] to drop.
func (sp *space) connect(n *node, edge int32) {
	w, producer := &sp.wires[edge], sp.Edges[edge].Producer
	mostLoad := sp.networkLimit()
	for o := w.firstOutlet; o < sp.firstOutlet[producer+1]; o++ {
		out, arcs := &sp.outlets[o], sp.arcsFrom(n, edge, o)
		if o > w.firstOutlet && out.form == sp.outlets[o-1].form && mostLoad == unlimited {
			copy(arcs.words, sp.arcsFrom(n, edge, o-1).words)
			continue
		}
		routes := sp.Fabric.From(out.target)
		for r := w.firstInlet; r < w.endInlet; r++ {
			if in := &sp.inlets[r]; in.form == out.form && out.mbPerSec*in.share*routes[in.target].Hops <= mostLoad {
				arcs.add(r)
			}
		}
	}
}

// tabulateRoutes fills the tables that are laid out for [minplus].
func (sp *space) tabulateRoutes() {
	n := len(sp.Targets)
	sp.strains = minplus.NewTable(n)
	sp.routeEnds = make([][lanes]int32, len(sp.strains.Tiles))
	for from := range int32(n) {
		for to, route := range sp.Fabric.From(from) {
			at, lane := to/lanes*n+int(from), to%lanes
			tile := &sp.strains.Tiles[at]
			tile.Delay[lane], sp.routeEnds[at][lane] = route.DelayMs, max(route.End, 0)
			tile.Cost[lane] = 1 / cmp.Or(route.BandwidthMBPerSec, infinity())
			raise(&sp.mostStrain, tile.Cost[lane])
		}
	}
}
