package layout

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

// order sorts each layer by where its slots' neighbours are, sweeping down and up, and keeps the order with the fewest
// crossings. A small graph gets further tries, from shuffled orders.
func (d *drawing) order() {
	var best [][]*slot
	const sweeps = 8
	fewest, random := math.MaxInt, rand.New(rand.NewPCG(1, 1))
	tries := 1 + min(30, 30_000/len(slices.Concat(d.layers...)))
	for sweep := 0; sweep < tries*sweeps && fewest > 0; sweep++ {
		if sweep > 0 && sweep%sweeps == 0 {
			for _, layer := range d.layers {
				random.Shuffle(len(layer), func(i, j int) { layer[i], layer[j] = layer[j], layer[i] })
				number(layer)
			}
		}
		for i := range d.layers {
			if sweep%2 == 1 {
				i = len(d.layers) - 1 - i
			}
			sortByNeighbours(d.layers[i], sweep%2 == 0)
		}
		for range 4 {
			for _, layer := range d.layers {
				swapNeighbours(layer, sweep%4 >= 2)
			}
		}
		if n := d.crossings(); n < fewest {
			best, fewest = nil, n
			for _, layer := range d.layers {
				best = append(best, slices.Clone(layer))
			}
		}
	}
	d.layers = best
	for _, layer := range d.layers {
		number(layer)
	}
}

func sortByNeighbours(layer []*slot, above bool) {
	for _, s := range layer {
		links, sum := s.down, 0
		if above {
			links = s.up
		}
		for _, l := range links {
			sum += l.other(s).order
		}
		if s.x = float64(s.order); len(links) > 0 {
			s.x = float64(sum) / float64(len(links))
		}
	}
	slices.SortStableFunc(layer, func(a, b *slot) int { return cmp.Compare(a.x, b.x) })
	number(layer)
}

func number(layer []*slot) {
	for i, s := range layer {
		s.order = i
	}
}

func (l *link) other(s *slot) *slot {
	if l.top == s {
		return l.bottom
	}
	return l.top
}

// swapNeighbours swaps slots where that saves crossings. Taking ties too lets a crossing travel to where it can be undone.
func swapNeighbours(layer []*slot, ties bool) {
	for i := 1; i < len(layer); i++ {
		a, b := layer[i-1], layer[i]
		if now, then := crossed(a, b), crossed(b, a); then < now || ties && then == now && now > 0 {
			layer[i-1], layer[i], a.order, b.order = b, a, i, i-1
		}
	}
}

// crossed counts the crossings of two slots' links, with a on the left.
func crossed(a, b *slot) (n int) {
	for _, side := range [2][2][]*link{{a.up, b.up}, {a.down, b.down}} {
		for _, left := range side[0] {
			for _, right := range side[1] {
				if left.other(a).order > right.other(b).order {
					n++
				}
			}
		}
	}
	return n
}

func (d *drawing) crossings() (n int) {
	for _, layer := range d.layers {
		var ends []int // of the links so far, sorted
		for _, s := range layer {
			for _, l := range s.down {
				at, _ := slices.BinarySearch(ends, l.bottom.order+1)
				n += len(ends) - at
			}
			for _, l := range s.down {
				at, _ := slices.BinarySearch(ends, l.bottom.order+1)
				ends = slices.Insert(ends, at, l.bottom.order)
			}
		}
	}
	return n
}

// spread sets every x, a layer at a time, and returns the width. Its first rounds shorten the squares of the
// links' sideways runs, which centres things. Its last shorten the runs themselves, which straightens them.
func (d *drawing) spread() float64 {
	const rounds = 120
	for round := range rounds {
		slack := 400 * math.Pow(0.5/400, float64(round)/rounds)
		for i := range d.layers {
			if round%2 == 1 {
				i = len(d.layers) - 1 - i
			}
			pack(d.layers[i], slack)
		}
	}
	d.straighten()
	left, right := math.Inf(1), math.Inf(-1)
	all := slices.Concat(d.layers...)
	for _, s := range all {
		left, right = min(left, s.x-s.left), max(right, s.x+s.right)
	}
	for _, s := range all {
		s.x -= left
	}
	return max(0, right-left)
}

// wanted returns where a slot's links pull it, and how hard. Within slack, a link pulls like a spring.
func (s *slot) wanted(slack float64) (x, pull float64) {
	pull = 1e-9
	sum := s.x * pull
	for _, links := range [2][]*link{s.up, s.down} {
		for _, l := range links {
			other := l.other(s)
			w := l.weight / (slack + math.Abs(other.x-s.x))
			if s.node == nil && other.node == nil {
				w *= 4
			}
			sum, pull = sum+w*other.x, pull+w
		}
	}
	return sum / pull, pull
}

// pack moves a layer's slots as near where they are wanted as their order and sizes allow, by pooling those that collide.
func pack(layer []*slot, slack float64) {
	type pool struct {
		first       int
		shift, pull float64
	}
	var pools []pool
	offsets := make([]float64, len(layer)) // if all were packed tight
	for i, s := range layer {
		if i > 0 {
			offsets[i] = offsets[i-1] + apart(layer[i-1], s)
		}
		x, pull := s.wanted(slack)
		p := pool{i, x - offsets[i], pull}
		for len(pools) > 0 && pools[len(pools)-1].shift > p.shift {
			last := pools[len(pools)-1]
			p, pools = pool{last.first, (last.shift*last.pull + p.shift*p.pull) / (last.pull + p.pull), last.pull + p.pull}, pools[:len(pools)-1]
		}
		pools = append(pools, p)
	}
	for i, s := range layer {
		if len(pools) > 1 && pools[1].first == i {
			pools = pools[1:]
		}
		s.x = pools[0].shift + offsets[i]
	}
}
