// Package minplus prices all the streams from some senders to a run of targets at once, and keeps the
// cheapest. The search spends much of its time here, so on amd64 the two loops use vector instructions.
package minplus

import (
	"math"
	"sync"
)

// Lanes is how many receivers make one block.
const Lanes = 8

// A Table holds, for each pair of targets, what a unit of volume costs and how long it takes.
// It is stored a block of receivers at a time, in the order that [Sweep.Spread] reads it.
type Table struct {
	Tiles   []Tile // by block of receivers, then sender
	Targets int
}

// A Tile describes the ways from one sender to a block of receivers.
type Tile struct{ Cost, Delay [Lanes]float64 }

// Blocks returns how many blocks hold the given number of receivers.
func Blocks(receivers int) int { return (receivers + Lanes - 1) / Lanes }

// NewTable returns a table of zeros.
func NewTable(targets int) Table {
	return Table{make([]Tile, Blocks(targets)*targets), targets}
}

// At returns where the way between two targets is kept.
func (t Table) At(from, to int32) (_ *Tile, lane int32) {
	return &t.Tiles[int(to/Lanes)*t.Targets+int(from)], to % Lanes
}

// An Origin names a sender.
type Origin struct {
	Target int32
	Index  int32 // of its row of arcs
}

// A Sender has a volume to send, which has cost Base so far.
type Sender struct {
	Base, Volume float64
	Origin
	Least float64 // see [Sweep.Gather]
}

// A Sweep is the arcs from some senders to some blocks of receivers, on consecutive targets. The arc
// from sender s to receiver r costs s.Volume*Cost*Shares[r] + PerDelay*Delay, and Beyond[r] after that.
// An arc whose cost is not a number counts as absent.
type Sweep struct {
	Senders  []Sender
	Tiles    []Tile // from the first block on
	Targets  int    // of the table
	Arcs     []uint64
	RowWords int // Arcs has this many words for each sender's index, with a bit for each arc that exists
	First    int // the block within such a row at which the sweep begins
	Shares   []float64
	Beyond   []float64 // its length, a multiple of Lanes, is the number of receivers
	PerDelay float64
	// Workers is how many goroutines may share a large sweep. The result is the same for any number.
	Workers int
}

// leastShared is the fewest arcs that are worth a goroutine.
const leastShared = 1 << 16

// share runs a loop over n things, in as many stretches as pay. It reports false, having done nothing, if that is one.
func (s *Sweep) share(n int, run func(part Sweep, from, to int)) bool {
	parts := min(s.Workers, n, len(s.Senders)*len(s.Beyond)/leastShared)
	if parts < 2 {
		return false
	}
	var running sync.WaitGroup
	for i := 1; i < parts; i++ {
		running.Go(func() { run(*s, i*n/parts, (i+1)*n/parts) })
	}
	run(*s, 0, n/parts)
	running.Wait()
	return true
}

// Spread lowers least[r] to the cheapest way from any sender, its Base included, and notes that sender in from[r].
func (s *Sweep) Spread(least []float64, from []Origin) {
	if n := len(s.Beyond); n > 0 && len(s.Senders) > 0 && (s.Workers < 2 || !s.spreadShared(least, from)) {
		spread(s, least[:n], from[:n])
	}
}

func (s *Sweep) spreadShared(least []float64, from []Origin) bool {
	return s.share(len(s.Beyond)/Lanes, func(part Sweep, firstBlock, endBlock int) {
		first, end := Lanes*firstBlock, Lanes*endBlock
		part.Tiles, part.First = part.Tiles[firstBlock*part.Targets:], part.First+firstBlock
		part.Shares, part.Beyond = part.Shares[first:end], part.Beyond[first:end]
		spread(&part, least[first:end], from[first:end])
	})
}

// Gather removes the arcs that cost more than limit, with their sender's Base. It lowers
// each sender's Least to its cheapest remaining arc, without the Base.
func (s *Sweep) Gather(limit float64) {
	if len(s.Beyond) > 0 && len(s.Senders) > 0 && (s.Workers < 2 || !s.gatherShared(limit)) {
		gather(s, limit)
	}
}

func (s *Sweep) gatherShared(limit float64) bool {
	return s.share(len(s.Senders), func(part Sweep, first, end int) {
		part.Senders = part.Senders[first:end]
		gather(&part, limit)
	})
}

// bit locates an arc.
func (s *Sweep) bit(sender *Sender, r int) (word *uint64, mask uint64) {
	at := s.First*Lanes + r
	return &s.Arcs[int(sender.Index)*s.RowWords+at/64], 1 << (at % 64)
}

// cost rounds each product, so that no machine fuses it with the sum and all agree to the last bit.
func (s *Sweep) cost(sender *Sender, r int) float64 {
	tile := &s.Tiles[r/Lanes*s.Targets+int(sender.Target)]
	return float64(sender.Volume*tile.Cost[r%Lanes]*s.Shares[r]) + float64(s.PerDelay*tile.Delay[r%Lanes])
}

func spreadPlainly(s *Sweep, least []float64, from []Origin) {
	for r, beyond := range s.Beyond {
		best, origin := math.Inf(1), Origin{}
		for i := range s.Senders {
			sender := &s.Senders[i]
			if word, mask := s.bit(sender, r); *word&mask != 0 {
				if cost := s.cost(sender, r) + sender.Base; cost < best {
					best, origin = cost, sender.Origin
				}
			}
		}
		if best += beyond; best < least[r] {
			least[r], from[r] = best, origin
		}
	}
}

func gatherPlainly(s *Sweep, limit float64) {
	for i := range s.Senders {
		sender := &s.Senders[i]
		for r, beyond := range s.Beyond {
			word, mask := s.bit(sender, r)
			if *word&mask == 0 {
				continue
			}
			if cost := s.cost(sender, r) + beyond; !(cost+sender.Base <= limit) {
				*word &^= mask
			} else if cost < sender.Least {
				sender.Least = cost
			}
		}
	}
}
