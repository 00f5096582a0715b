package spread

import (
	"slices"
	"sort"

	"github.com/weir/weir/internal/table/hot"
)

// A span has the keys from low up to high, which it leaves out. An empty bound is no bound.
type span struct{ low, high hot.Bound }

func (s span) holds(key hot.Bound) bool { return key >= s.low && (s.high == "" || key < s.high) }
func (s span) meets(o span) bool        { return s.holds(o.low) || o.holds(s.low) }

// A region reaches up to the next one.
type region struct {
	low  hot.Bound
	node int
}

// regions are in order, and the first has no bound.
type regions []region

// find returns the position of the region that has a key.
func (all regions) find(key hot.Bound) int {
	return sort.Search(len(all), func(i int) bool { return all[i].low > key }) - 1
}

func (all regions) span(i int) span {
	if i+1 == len(all) {
		return span{low: all[i].low}
	}
	return span{all[i].low, all[i+1].low}
}

// whole reports whether a span is made of whole regions, all on one node.
func (all regions) whole(s span) bool {
	first := all.find(s.low)
	for i := first; all[first].low == s.low && i < len(all) && all[i].node == all[first].node; i++ {
		if all.span(i).high == s.high {
			return true
		}
	}
	return false
}

// with returns a copy in which a node has the regions of a span.
func (all regions) with(s span, node int) regions {
	all = slices.Clone(all)
	for i := range all {
		if s.holds(all[i].low) {
			all[i].node = node
		}
	}
	return all
}

// runs joins the neighbours that share a node. The router needs to know no more.
func (all regions) runs() regions {
	return slices.CompactFunc(slices.Clone(all), func(a, b region) bool { return a.node == b.node })
}
