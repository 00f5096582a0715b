package minplus

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomSweep(seed uint64, targets, senders int) *Sweep {
	random := rand.New(rand.NewPCG(seed, 1))
	number := func() float64 {
		return []float64{0, 1, math.Inf(1), random.Float64(), random.Float64(), random.Float64(), 9 * random.Float64()}[random.IntN(7)]
	}
	table := NewTable(targets)
	for i := range table.Tiles {
		for lane := range Lanes {
			table.Tiles[i].Cost[lane], table.Tiles[i].Delay[lane] = random.Float64(), number()
		}
	}
	skipped := random.IntN(min(4, Blocks(targets)))
	s := &Sweep{Tiles: table.Tiles[skipped*table.Targets:], Targets: table.Targets, RowWords: 3 + targets/64, First: random.IntN(10), Workers: 3, PerDelay: float64(random.IntN(3))}
	for range Lanes * (Blocks(table.Targets) - skipped) {
		s.Shares, s.Beyond = append(s.Shares, random.Float64()), append(s.Beyond, number()-0.5)
	}
	for index := range int32(2 * senders) {
		for range s.RowWords {
			s.Arcs = append(s.Arcs, random.Uint64())
		}
		if random.IntN(2) == 0 {
			s.Senders = append(s.Senders, Sender{number(), random.Float64(), Origin{random.Int32N(int32(table.Targets)), index}, number()})
		}
	}
	return s
}

func TestVectorLoopsEqualPlainOnes(t *testing.T) {
	for seed := range uint64(500) {
		targets, senders := 1+int(seed)%90, 10
		if seed%100 == 0 {
			targets, senders = 500, 500 // enough for several workers
		}
		a, b := randomSweep(seed, targets, senders), randomSweep(seed, targets, senders)
		n := len(a.Beyond)
		leastA, leastB := slices.Repeat([]float64{1.5}, n), slices.Repeat([]float64{1.5}, n)
		fromA, fromB := make([]Origin, n), make([]Origin, n)
		a.Spread(leastA, fromA)
		spreadPlainly(b, leastB, fromB)
		if !slices.Equal(leastA, leastB) || !slices.Equal(fromA, fromB) {
			t.Fatalf("seed %d: spread gives %v from %v, want %v from %v", seed, leastA, fromA, leastB, fromB)
		}
		a.Gather(2)
		gatherPlainly(b, 2)
		if !slices.Equal(a.Senders, b.Senders) || !slices.Equal(a.Arcs, b.Arcs) {
			t.Fatalf("seed %d: gather gives %v and %x, want %v and %x", seed, a.Senders, a.Arcs, b.Senders, b.Arcs)
		}
	}
}

func TestWorkedExample(t *testing.T) {
	table := NewTable(2)
	tile, lane := table.At(0, 1)
	tile.Cost[lane], tile.Delay[lane] = 3, 10
	s := Sweep{
		Senders: []Sender{{Base: 1, Volume: 2, Least: 99}, {Base: 20, Origin: Origin{1, 1}, Least: 99}},
		Tiles:   table.Tiles, Targets: 2, Arcs: []uint64{0b10, 0b10}, RowWords: 1,
		Shares: []float64{1, 0.5, 7: 0}, Beyond: []float64{0, 4, 7: 0}, PerDelay: 0.5,
	}
	least, from := slices.Repeat([]float64{99}, Lanes), make([]Origin, Lanes)
	if s.Spread(least, from); least[0] != 99 || least[1] != 1+3+5+4 || from[1] != (Origin{}) {
		t.Errorf("spread gives %v from %v", least, from)
	}
	if s.Gather(13); s.Senders[0].Least != 12 || s.Senders[1].Least != 99 || !slices.Equal(s.Arcs, []uint64{0b10, 0}) {
		t.Errorf("gather gives %v and %b", s.Senders, s.Arcs)
	}
}
