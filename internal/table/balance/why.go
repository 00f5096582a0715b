package balance

import (
	"fmt"
	"math"

	"github.com/weir/weir/internal/unit"
)

func amount(k int, x float64) string {
	if k == bytes {
		return unit.Size(math.Round(x)).String()
	}
	return unit.Number(x) + " rows/s"
}

// cannotFit gives a reason that rules out every arrangement, if there is a plain one, and tells whether more nodes would help.
func (t *table) cannotFit() (why string, grow bool) {
	for k := range t.movable {
		together, largest := t.limits(k)
		if piece, size := t.heaviest(k); size > largest && largest > 0 {
			// More nodes still help if the rest is too much for the others.
			return fmt.Sprintf("a key range on node %q has %s and cannot be split, but no node may have more than %s; raise a node's limit, or choose a key that spreads those rows",
				t.Nodes[t.home[piece]].Name, amount(k, size), amount(k, largest)), t.overflows(k, largest, together)
		}
		if total := t.movable[k]; total > together && largest > 0 {
			return fmt.Sprintf("the table has %s, which is %s more than the live nodes may have together; add a node, or raise their limits",
				amount(k, total), amount(k, total-together)), true
		}
	}
	for i, n := range t.home {
		if len(t.takers) == 0 && !t.stuck(i) {
			return fmt.Sprintf("node %q is draining, and no live node is left to take its %s; add a node", t.Nodes[n].Name, amount(bytes, t.holdings(t.home)[n].vec[bytes])), true
		}
	}
	return "", false
}

// overflows reports whether the pieces add up to more than together, if none counts for more than largest.
func (t *table) overflows(k int, largest, together float64) bool {
	for i := range t.home {
		if !t.stuck(i) {
			together -= min(t.piece(i)[k], largest)
		}
	}
	return together < 0
}

// whyNoFit explains holdings that do not fit, and tells whether the reason rules out every arrangement.
func (t *table) whyNoFit(after []holding) (why string, certain, grow bool) {
	if why, grow = t.cannotFit(); why != "" {
		return why, true, grow
	}
	for n, h := range after {
		if t.fits(n, h) {
			continue
		}
		node := t.Nodes[n]
		fault := fmt.Sprintf("is draining but keeps %s and %s", amount(bytes, h.vec[bytes]), amount(load, h.vec[load]))
		for k, most := range t.most[n] {
			if h.vec[k] > most && !node.Draining {
				fault = fmt.Sprintf("is %s over its limit of %s", amount(k, h.vec[k]-most), amount(k, most))
			}
		}
		if !node.Down {
			return fmt.Sprintf("node %q %s, and no way was found to fit that on the others; add a node, or raise their limits", node.Name, fault), false, true
		}
		why = fmt.Sprintf("node %q %s, and nothing can move while it is down; bring it back", node.Name, fault)
	}
	return why, true, false
}

// whyUneven explains holdings that fit but are not balanced, and tells whether the reason rules out every arrangement.
func (t *table) whyUneven(g *goal, owner []int, after []holding) (why string, certain bool) {
	worst, widest := t.takers[0], t.takers[0]
	for _, n := range t.takers {
		if g.outside(n, after[n]) > g.outside(worst, after[worst]) {
			worst = n
		}
		if g.aims[n].high > g.aims[widest].high {
			widest = n
		}
	}
	if piece, size := t.heaviest(g.by); size > g.aims[widest].high {
		return fmt.Sprintf("one key, or a range too narrow to split, has %s on node %q, where a fair share is at most %s; no move helps with that, so choose a key that spreads those rows",
			amount(g.by, size), t.Nodes[owner[piece]].Name, amount(g.by, g.aims[widest].share)), true
	}
	has, share, side := after[worst].vec[g.by], g.aims[worst].share, "above"
	if has < share {
		side = "below"
	}
	cause := "the key ranges are too coarse to share out more evenly; raise the tolerance"
	_, largest := t.heaviest(1 - g.by)
	for _, n := range t.takers {
		if after[n].vec[1-g.by]+largest > t.most[n][1-g.by] && after[n].vec[g.by] < g.aims[n].share {
			cause = fmt.Sprintf("node %q is near its limit of %s; raise that, or the tolerance", t.Nodes[n].Name, amount(1-g.by, t.most[n][1-g.by]))
		}
	}
	return fmt.Sprintf("node %q is left with %s, %.0f%% %s its share of %s: %s",
		t.Nodes[worst].Name, amount(g.by, has), 100*math.Abs(has-share)/share, side, amount(g.by, share), cause), false
}
