package gp

import "math"

// A kernel gives the covariance of two points. It sums a constant, a Matérn 5/2 term
// over all inputs, and perhaps a term for each input by itself.
type kernel struct {
	level, signal float64 // variances
	rulers        []ruler
	// apart is, for each input, the distance between unequal categories, or 0 if it is a number.
	apart []float64
	// alone is nil, or the variance of each input's own term, whose squared distances are multiplied by sharp.
	alone []float64
	sharp float64
}

func newKernel(axes []axis) kernel {
	k := kernel{rulers: make([]ruler, len(axes)), apart: make([]float64, len(axes))}
	for d, a := range axes {
		k.rulers[d] = ruler{make([]float64, len(a.shares)+1), make([]float64, len(a.shares)+1), 1}
	}
	return k
}

// embed writes a point's coordinates into z. That of a category is its code.
func (k *kernel) embed(z []float64, places []place) {
	for d, p := range places {
		z[d] = k.rulers[d].measure(p)
	}
}

// gap is the signed distance between two coordinates of one input.
func gap(a, b, apart float64) float64 {
	if apart != 0 && a != b {
		return apart
	}
	return a - b
}

// between returns the covariance of two points, and the Matérn term's share of it with that term's slope in the squared distance.
func (k *kernel) between(a, b []float64) (covariance, matern, slope float64) {
	b, apart := b[:len(a)], k.apart[:len(a)]
	covariance = k.level
	squared := 0.0
	if k.alone == nil {
		for d := range a {
			g := gap(a[d], b[d], apart[d])
			squared += g * g
		}
	}
	for d, variance := range k.alone {
		g := gap(a[d], b[d], apart[d])
		squared += g * g
		covariance += variance / (1 + k.sharp*g*g)
	}
	if !(squared < 1e4) {
		return covariance, 0, 0
	}
	r := math.Sqrt(5 * squared)
	decay := k.signal * math.Exp(-r)
	matern = (1 + r + 5.0/3*squared) * decay
	return covariance + matern, matern, -5.0 / 6 * (1 + r) * decay
}

// variance is the covariance of a point with itself.
func (k *kernel) variance() float64 {
	sum := k.level + k.signal
	for _, v := range k.alone {
		sum += v
	}
	return sum
}
