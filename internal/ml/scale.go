package ml

import (
	"math"
	"slices"

	"github.com/weir/weir/internal/matrix"
)

// No stream takes a count or a sum of squares beyond these. A saved model that has more would soon overflow.
const (
	mostRows    = 1e20
	mostSquares = 1e230
)

// Moments describe some numbers.
type Moments struct {
	Count float64 `json:"count"`
	Mean  float64 `json:"mean"`
	// Squares is the sum of their squared distances from the mean.
	Squares float64 `json:"squares"`
}

// Add takes in a number.
func (m *Moments) Add(x float64) {
	m.Count++
	off := x - m.Mean
	m.Mean += off * (1 / m.Count)
	m.Squares += off * (x - m.Mean)
}

// Scale returns how many standard deviations x lies above the mean, or 0 if all numbers were equal.
func (m *Moments) Scale(x float64) float64 {
	if m.Squares < 1e-200 {
		return 0
	}
	return (x - m.Mean) * math.Sqrt(m.Count/m.Squares)
}

// sound reports whether usable numbers could have left it so.
func (m *Moments) sound() bool {
	return m.Count >= 0 && m.Count <= mostRows && math.Abs(m.Mean) <= 2*matrix.Largest && m.Squares >= 0 && m.Squares <= mostSquares
}

// merge takes in the numbers that local has and base has not.
func (m *Moments) merge(base, local Moments) {
	more := local.Count - base.Count
	if more == 0 {
		return
	}
	mean := base.Mean + (local.Mean-base.Mean)*local.Count/more
	squares := local.Squares - base.Squares - (mean-base.Mean)*(mean-base.Mean)*base.Count*more/local.Count
	off, all := mean-m.Mean, m.Count+more
	*m = Moments{all, m.Mean + off*more/all, m.Squares + max(squares, 0) + off*off*m.Count*more/all}
}

// A Scaler has the moments of each feature.
type Scaler []Moments

// Merge is as in [Merger], and exact.
func (s Scaler) Merge(base, local Scaler) {
	for j := range s {
		s[j].merge(base[j], local[j])
	}
}

// Sound is as in [Model].
func (s Scaler) Sound(width int) bool {
	return len(s) == width && !slices.ContainsFunc(s, func(m Moments) bool { return !m.sound() })
}

// Scaled gives another model standardized features. A row that it learns from counts in its own scaling.
type Scaled struct {
	Scaler Scaler `json:"scaler"`
	Inner  Model  `json:"model"`
	width  int
}

// NewScaled wraps a model. It is a [Merger] only if that is.
func NewScaled(width int, inner Model) *Scaled { return &Scaled{make(Scaler, width), inner, width} }

// Train is as in [Model].
func (s *Scaled) Train(b *Block) error {
	for i := range b.Answer {
		row := b.Row(i)
		for j, moments := 0, s.Scaler[:len(row)]; j < len(row); j++ {
			moments[j].Add(row[j])
			row[j] = moments[j].Scale(row[j])
		}
	}
	return s.Inner.Train(b)
}

// Score is as in [Model].
func (s *Scaled) Score(b *Block) {
	for i := range b.Answer {
		for j, x := range b.Row(i) {
			b.Row(i)[j] = s.Scaler[j].Scale(x)
		}
	}
	s.Inner.Score(b)
}

// Bytes is as in [Model].
func (s *Scaled) Bytes() int { return 24*s.width + s.Inner.Bytes() }

// Sound is as in [Model].
func (s *Scaled) Sound(classes int) bool {
	return s.Scaler.Sound(s.width) && s.Inner != nil && s.Inner.Sound(classes)
}

// Copy is as in [Merger].
func (s *Scaled) Copy(of Model) {
	copy(s.Scaler, of.(*Scaled).Scaler)
	s.Inner.(Merger).Copy(of.(*Scaled).Inner)
}

// Merge is as in [Merger].
func (s *Scaled) Merge(base, local Model, others int) {
	s.Scaler.Merge(base.(*Scaled).Scaler, local.(*Scaled).Scaler)
	s.Inner.(Merger).Merge(base.(*Scaled).Inner, local.(*Scaled).Inner, others)
}
