package gp

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Noise follows Student's t, except that a few rows are disturbed: off by a factor of several.
const (
	freedom           = 4
	disturbedShare    = 0.02
	disturbedVariance = 1.5 * 1.5
)

// reweigh gives each row of a solved system the noise that fits its distance from what the others predict.
// A disturbed row makes its neighbours look wrong too, so the worst goes first and the
// rest are judged without it. It updates inverse and alpha, but not lower.
func (s *system) reweigh() {
	n := len(s.y)
	done := make([]bool, n)
	for range n {
		i, worst := -1, 0.0
		for j := range n {
			if surprise := s.alpha[j] * s.alpha[j] / s.inverse[j*n+j]; !done[j] && (i < 0 || surprise > worst) {
				i, worst = j, surprise
			}
		}
		done[i] = true
		precision, before := s.inverse[i*n+i], s.rowNoise(i)
		weight, excess := judge(s.alpha[i]/precision, max(0, 1/precision-before), s.noise)
		change := s.noise*weight + excess - before
		if !(math.Abs(change*precision) > 0.1) {
			continue
		}
		s.weight[i], s.excess[i] = weight, excess
		// The Sherman-Morrison formula, for a change to one element of the diagonal.
		column, scale := s.spare, -change/(1+change*precision)
		copy(column, s.inverse[i*n:])
		floats.AddScaled(s.alpha, scale*s.alpha[i], column)
		for j, v := range column {
			floats.AddScaled(s.inverse[j*n:(j+1)*n], scale*v, column)
		}
	}
}

// judge finds the noise of a row that misses a prediction with the given variance by miss.
func judge(miss, variance, noise float64) (weight, excess float64) {
	weight = 1
	for range 4 {
		own := noise * weight / (noise*weight + variance) // the share of the miss that is noise
		weight = (freedom + (own*own*miss*miss+own*variance)/noise) / (freedom + 1)
	}
	usual := variance + noise*weight
	disturbed := usual + disturbedVariance
	// The odds are taken against the unweighted noise, which a gross miss cannot inflate.
	tight := variance + noise*min(weight, 4)
	odds := disturbedShare * math.Sqrt(tight/disturbed) * math.Exp(min(50, miss*miss/2*(1/tight-1/disturbed)))
	chance := odds / (1 + odds)
	return weight, max(0, 1/((1-chance)/usual+chance/(disturbed+10*miss*miss))-usual)
}
