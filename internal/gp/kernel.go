package gp

import "math"

// A kernel gives the covariance of two points. It sums a constant and a Matérn 5/2 term.
type kernel struct {
	level, signal float64 // variances
	rulers        []ruler
	// apart is, for each input, the distance between unequal categories, or 0 if it is a number.
	apart []float64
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

func squaredDistance(a, b, apart []float64) (sum float64) {
	b, apart = b[:len(a)], apart[:len(a)]
	for d := range a {
		g := gap(a[d], b[d], apart[d])
		sum += g * g
	}
	return sum
}

// matern returns the Matérn term at a squared distance, and its slope there.
func (k *kernel) matern(squared float64) (value, slope float64) {
	if !(squared < 1e4) {
		return 0, 0
	}
	r := math.Sqrt(5 * squared)
	decay := k.signal * math.Exp(-r)
	return (1 + r + 5.0/3*squared) * decay, -5.0 / 6 * (1 + r) * decay
}

// variance is the covariance of a point with itself.
func (k *kernel) variance() float64 { return k.level + k.signal }
