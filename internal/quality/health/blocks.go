package health

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Level and noise are judged a block of readings at a time, by measures that a spike or two does not move.
const (
	blockSize = 32
	// A fault begins when so many blocks in a row are bad, and ends when twice as many are good.
	confirming = 2
	// lag is the blocks over which a level's pace is measured.
	lag = 6
)

// A Block is the readings since the last judgement.
type Block struct {
	Since  int64     `json:"since"`
	Values []float64 `json:"values"`
	// Kinks has how far each reading lay from the line between its neighbours, which no trend or uneven spacing adds to.
	Kinks []float64 `json:"kinks"`
	// Done counts the earlier blocks, and Ended is the last one's end.
	Done  int   `json:"done"`
	Ended int64 `json:"ended"`
}

func (b *Block) reset() { b.Values, b.Kinks = b.Values[:0], b.Kinks[:0] }

// An Alarm turns judgements of blocks into a fault.
type Alarm struct {
	// Streak counts the blocks in a row that speak for a change.
	Streak int `json:"streak,omitempty"`
	// Doubted says that all blocks from Since on looked amiss, if not yet bad.
	Doubted bool   `json:"doubted,omitempty"`
	Since   int64  `json:"since,omitempty"`
	Fault   *Fault `json:"fault,omitempty"`
}

// Level is the range in which a source's level has been.
type Level struct {
	Alarm
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// The rest are means over the baseline: the variance within a block, the squared change of level
	// over one block and over lag blocks, and a block's length in time.
	Within float64   `json:"within"`
	Near   float64   `json:"near"`
	Far    float64   `json:"far"`
	Length float64   `json:"length"`
	Recent []float64 `json:"recent,omitempty"`
}

// Noise describes the baseline's blocks.
type Noise struct {
	Alarm
	Mean    float64 `json:"mean"`
	Highest float64 `json:"highest"`
}

func (s *Source) gather(r Reading, baseline int) {
	b := &s.Block
	if len(b.Values) == 0 {
		b.Since = r.At
	}
	share := 0.5
	if s.Before.At <= s.Last.At && s.Last.At <= r.At && s.Before.At < r.At {
		share = float64(s.Last.At-s.Before.At) / float64(r.At-s.Before.At)
	}
	b.Values = append(b.Values, r.Value)
	b.Kinks = append(b.Kinks, math.Abs(s.Last.Value-s.Before.Value-share*(r.Value-s.Before.Value)))
	if len(b.Values) < blockSize || len(b.Kinks) < blockSize {
		return
	}
	slices.Sort(b.Values)
	slices.Sort(b.Kinks)
	// A spike makes three kinks. The factor makes the noise of normal readings their standard deviation.
	level, noise := stat.Mean(b.Values[4:blockSize-4], nil), 1.38*stat.Mean(b.Kinks[:blockSize-6], nil)
	if b.Done < baseline {
		s.learn(level, noise, r.At, min(lag, baseline/2))
	} else {
		s.judgeNoise(noise, r.At)
		s.judgeLevel(level, noise, r.At, min(lag, baseline/2))
	}
	b.Done, b.Ended = b.Done+1, r.At
	b.reset()
}

func average(mean *float64, x float64, count int) { *mean += (x - *mean) / float64(count) }

func square(x float64) float64 { return x * x }

// learn takes in a block of the baseline.
func (s *Source) learn(level, noise float64, at int64, lag int) {
	b, l := &s.Block, &s.Level
	if b.Done == 0 {
		l.Low, l.High = level, level
	}
	l.Low, l.High, s.Noise.Highest = min(l.Low, level), max(l.High, level), max(s.Noise.Highest, noise)
	average(&s.Noise.Mean, noise, b.Done+1)
	average(&l.Within, 1.3*stat.Variance(b.Values[1:blockSize-1], nil), b.Done+1) // the factor makes up for the ends
	average(&l.Length, math.Abs(float64(at-b.Since)), b.Done+1)
	if n := len(l.Recent); n > 0 {
		average(&l.Near, square(level-l.Recent[n-1]), b.Done)
		if n >= lag {
			average(&l.Far, square(level-l.Recent[0]), b.Done-lag+1)
			l.Recent = slices.Delete(l.Recent, 0, 1)
		}
	}
	l.Recent = append(l.Recent, level)
}

func (s *Source) judgeNoise(noise float64, at int64) {
	n := &s.Noise
	limit := max(2.5*n.Mean, 1.5*n.Highest, 1.5*s.Step, math.Sqrt(s.Level.Within), 1e-9*math.Abs(s.Last.Value))
	s.judge(&n.Alarm, noise > 0.7*limit, noise > limit, Fault{Kind: Noisy, Noticed: at, Seen: noise, Usual: n.Mean})
}

// judgeLevel holds a level to its range. A source whose level moved in the baseline, by a trend, a cycle or at random,
// may widen the range at twice that pace. One that stood still may not, so the slowest drift shows in the end.
func (s *Source) judgeLevel(level, noise float64, at int64, lag int) {
	l := &s.Level
	if byNoise := 2 * square(s.Noise.Mean) / blockSize; l.Far > 3*byNoise {
		pace := math.Sqrt(max(l.Far-l.Near, l.Far/4)) / float64(lag)
		if l.Length > 0 {
			pace *= max(1, float64(at-s.Block.Ended)/l.Length)
		}
		l.Low, l.High = min(l.Low, max(level, l.Low-2*pace)), max(l.High, min(level, l.High+2*pace))
	}
	edge := min(max(level, l.Low), l.High)
	// Present noise counts too, or a noisy source would seem to drift as well.
	deviation := max(math.Sqrt(l.Within+l.Near/2), s.Step, noise/4, 1e-9*math.Abs(edge))
	beyond := math.Abs(level - edge)
	s.judge(&l.Alarm, beyond > deviation, beyond > 4*deviation, Fault{Kind: Drifting, Noticed: at, Seen: level, Usual: edge})
}

// judge takes in the verdict on a block, and f is the fault that it would show.
func (s *Source) judge(a *Alarm, amiss, bad bool, f Fault) {
	if amiss != a.Doubted {
		a.Doubted, a.Since = amiss, s.Block.Since
	}
	if a.Streak++; a.Fault == nil && !bad || a.Fault != nil && amiss {
		a.Streak = 0
	}
	switch {
	case a.Fault == nil && a.Streak >= confirming:
		begun := f
		begun.Since, a.Streak, a.Fault = a.Since, 0, &begun
	case a.Fault == nil:
	case a.Streak >= 2*confirming:
		a.Streak = 0
		s.end(&a.Fault, a.Since)
	case bad && math.Abs(f.Seen-a.Fault.Usual) > math.Abs(a.Fault.Seen-a.Fault.Usual):
		a.Fault.Seen = f.Seen
	}
}
