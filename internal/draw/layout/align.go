package layout

import (
	"cmp"
	"math"
	"slices"
)

// A column is slots that share an x, one below the other, so that the links between them are straight.
type column struct {
	slots []*slot
	x     float64
}

// straighten joins into columns the slots along each edge, and others that nearly line up. No two columns cross,
// so pushing them apart to the right parts them all, as does pushing to the left, and so does the mean of the two.
func (d *drawing) straighten() {
	of := d.columns()
	var sorted []*column // each after those on its left
	seen := map[*column]bool{}
	var visit func(c *column)
	visit = func(c *column) {
		if !seen[c] {
			seen[c] = true
			for _, s := range c.slots {
				if s.order > 0 {
					visit(of[d.layers[s.layer][s.order-1]])
				}
				c.x += s.x / float64(len(c.slots))
			}
			sorted = append(sorted, c)
		}
	}
	for _, s := range slices.Concat(d.layers...) {
		visit(of[s])
	}
	pushed := make([]float64, len(sorted))
	for i, c := range sorted {
		least, _ := d.room(c)
		pushed[i] = c.move(max(c.x, least))
	}
	for _, c := range slices.Backward(sorted) {
		_, most := d.room(c)
		c.move(min(c.x, most))
	}
	for i, c := range sorted {
		c.move((c.slots[0].x + pushed[i]) / 2)
	}
	for range 20 {
		for _, c := range sorted {
			least, most := d.room(c)
			c.move(min(max(c.wanted(of), least), most))
		}
		slices.Reverse(sorted)
	}
}

func (d *drawing) columns() map[*slot]*column {
	const nearly = 12
	of := map[*slot]*column{}
	for _, layer := range d.layers {
		var links, straight []*link
		for _, s := range layer {
			links = append(links, s.up...)
		}
		bend := func(l *link) float64 {
			if l.top.node == nil && l.bottom.node == nil {
				return -l.weight
			}
			return math.Abs(l.top.x - l.bottom.x)
		}
		slices.SortStableFunc(links, func(a, b *link) int { return cmp.Compare(bend(a), bend(b)) })
		for _, l := range links {
			if bend(l) < nearly && !slices.ContainsFunc(straight, func(other *link) bool {
				return (l.top.order-other.top.order)*(l.bottom.order-other.bottom.order) <= 0
			}) {
				straight, of[l.bottom] = append(straight, l), of[l.top]
			}
		}
		for _, s := range layer {
			if of[s] == nil {
				of[s] = &column{}
			}
			of[s].slots = append(of[s].slots, s)
		}
	}
	return of
}

func (c *column) move(x float64) float64 {
	for _, s := range c.slots {
		s.x = x
	}
	return x
}

// room returns how far a column could go each way.
func (d *drawing) room(c *column) (least, most float64) {
	least, most = math.Inf(-1), math.Inf(1)
	for _, s := range c.slots {
		layer := d.layers[s.layer]
		if s.order > 0 {
			least = max(least, layer[s.order-1].x+apart(layer[s.order-1], s))
		}
		if s.order+1 < len(layer) {
			most = min(most, layer[s.order+1].x-apart(s, layer[s.order+1]))
		}
	}
	return least, most
}

// wanted returns where the links to other columns pull it.
func (c *column) wanted(of map[*slot]*column) float64 {
	x, sum, pull := c.slots[0].x, 0.0, 1e-9
	for _, s := range c.slots {
		for _, l := range slices.Concat(s.up, s.down) {
			if other := l.other(s); of[other] != c {
				w := l.weight / (1 + math.Abs(other.x-x))
				sum, pull = sum+w*(other.x-x), pull+w
			}
		}
	}
	return x + sum/pull
}

// apart is the least distance between two neighbours in a layer.
func apart(left, right *slot) float64 {
	if left.node == nil && right.node == nil {
		return left.right + lineGap + right.left
	}
	return left.right + nodeGap + right.left
}
