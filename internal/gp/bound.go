package gp

import (
	"maps"
	"math"
	"slices"

	"github.com/weir/weir/internal/synopsis"
)

// keep chooses at most most rows, ascending. It picks each as far as can be from those before, then
// trades each for the latest row close to it. Once every distinct point is in, the latest repeats follow.
func keep(d Data, most int) []int {
	rows := make([]int, len(d.X))
	for i := range rows {
		rows[i] = i
	}
	if len(rows) <= most {
		return rows
	}
	if len(rows) > poolFactor*most {
		pool := NewPool(d.Inputs, most)
		for i, x := range d.X {
			pool.Add(x, d.Y[i])
		}
		_, rows = pool.Data()
	}
	z, apart := spread(d.Inputs, pick(d.X, rows))
	// For each row, the nearest of those picked and the squared distance to it.
	nearest, distance := make([]int, len(z)), slices.Repeat([]float64{math.Inf(1)}, len(z))
	picked, next := make([]int, 0, most), len(z)-1
	for len(picked) < most && distance[next] > 0 {
		from := z[next]
		picked = append(picked, next)
		for i, to := range z {
			if squared := squaredDistance(from, to, apart); squared < distance[i] {
				nearest[i], distance[i] = len(picked)-1, squared
			}
		}
		for i := range distance {
			if distance[i] >= distance[next] {
				next = i
			}
		}
	}
	for i := range z {
		if distance[i] <= distance[next]/2 {
			picked[nearest[i]] = max(picked[nearest[i]], i)
		}
	}
	for i := len(z) - 1; i >= 0 && len(picked) < most; i-- {
		if picked[nearest[i]] != i {
			picked = append(picked, i)
		}
	}
	slices.Sort(picked)
	return pick(rows, picked)
}

// spread gives coordinates in which every input spans one.
func spread(inputs []Input, x [][]float64) (z [][]float64, apart []float64) {
	axes := make([]axis, len(inputs))
	for d, in := range inputs {
		axes[d] = newAxis(in, x, d, 1, false)
	}
	k := newKernel(axes)
	for d, a := range axes {
		if a.categorical {
			k.apart[d] = 1
		} else if len(a.shares) > 0 {
			k.rulers[d].lengths[0], k.rulers[d].starts[1] = 1, 1
		}
	}
	for _, places := range locateAll(axes, x) {
		point := make([]float64, len(axes))
		k.embed(point, places)
		z = append(z, point)
	}
	return z, k.apart
}

// poolFactor is how many rows a Pool samples for each that a model keeps.
const poolFactor = 10

// A Pool shortlists any number of rows for [Fit] in bounded memory. It holds the latest rows, the latest at
// each of a sample of distinct points, and the latest in each category and each power of two of every input.
type Pool struct {
	inputs  []Input
	added   int
	latest  []*example // a ring
	points  map[uint64]*example
	ceiling uint64 // the greatest hash that is sampled
	ranges  []map[uint64]*example
}

type example struct {
	number int
	x      []float64
	y      float64
}

// NewPool returns an empty pool for a model that keeps mostRows.
func NewPool(inputs []Input, mostRows int) *Pool {
	p := &Pool{inputs: inputs, latest: make([]*example, mostRows), points: map[uint64]*example{}, ceiling: math.MaxUint64}
	for range inputs {
		p.ranges = append(p.ranges, map[uint64]*example{})
	}
	return p
}

// Add offers the next row. The pool may keep x.
func (p *Pool) Add(x []float64, y float64) {
	e := &example{p.added, x, y}
	p.latest[p.added%len(p.latest)] = e
	p.added++
	hash := uint64(0)
	for d, v := range x {
		bits := math.Float64bits(v)
		if hash = synopsis.Mix(hash ^ bits); !p.inputs[d].Categorical {
			bits >>= 52
		}
		if seen := p.ranges[d]; len(seen) < len(p.latest) || seen[bits] != nil {
			seen[bits] = e
		}
	}
	if hash > p.ceiling {
		return
	}
	if p.points[hash] = e; len(p.points) > poolFactor*len(p.latest) {
		p.ceiling -= p.ceiling / 4
		maps.DeleteFunc(p.points, func(hash uint64, _ *example) bool { return hash > p.ceiling })
	}
}

// Data returns the shortlist, oldest first, and each row's number among those added.
func (p *Pool) Data() (d Data, rows []int) {
	all := slices.AppendSeq(slices.Clone(p.latest[:min(p.added, len(p.latest))]), maps.Values(p.points))
	for _, seen := range p.ranges {
		all = slices.AppendSeq(all, maps.Values(seen))
	}
	slices.SortFunc(all, func(a, b *example) int { return a.number - b.number })
	d.Inputs = p.inputs
	for _, e := range slices.Compact(all) {
		d.X, d.Y, rows = append(d.X, e.x), append(d.Y, e.y), append(rows, e.number)
	}
	return d, rows
}
