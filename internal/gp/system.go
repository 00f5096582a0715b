package gp

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
	lapack "gonum.org/v1/gonum/lapack/gonum"
)

// A system is the linear algebra of some rows under one kernel. Matrices are square and stored by row.
type system struct {
	kernel
	places [][]place
	y      []float64
	z      [][]float64

	// A row's noise has the variance noise × weight + excess. See [system.reweigh].
	noise          float64
	weight, excess []float64

	value, slope []float64 // what [kernel.matern] gave for each pair, in the order of the loops
	lower        []float64 // the Cholesky factor of the covariance, with noise
	inverse      []float64 // the inverse of the covariance, with noise
	alpha        []float64 // inverse × y
	spare        []float64
}

func newSystem(axes []axis, places [][]place, y []float64) *system {
	n := len(y)
	s := &system{
		kernel: newKernel(axes), places: places, y: y, z: make([][]float64, n),
		weight: slices.Repeat([]float64{1}, n), excess: make([]float64, n),
		value: make([]float64, n*(n-1)/2), slope: make([]float64, n*(n-1)/2),
		lower: make([]float64, n*n), inverse: make([]float64, n*n), alpha: make([]float64, n), spare: make([]float64, n),
	}
	all := make([]float64, n*len(axes))
	for i := range s.z {
		s.z[i] = all[i*len(axes) : (i+1)*len(axes)]
	}
	return s
}

func (s *system) rowNoise(i int) float64 { return s.noise*s.weight[i] + s.excess[i] }

// factor finds lower. A trace of noise keeps duplicate rows from making the covariance singular.
func (s *system) factor() error {
	n, variance := len(s.y), s.variance()
	s.noise = max(s.noise, variance*1e-10)
	pair := 0
	for i := range n {
		s.embed(s.z[i], s.places[i])
		for j := range i {
			s.value[pair], s.slope[pair] = s.matern(squaredDistance(s.z[i], s.z[j], s.apart))
			s.lower[i*n+j] = s.level + s.value[pair]
			pair++
		}
		s.lower[i*n+i] = variance + s.rowNoise(i)
	}
	if !(lapack.Implementation{}).Dpotf2(blas.Lower, n, s.lower, n) {
		return errors.New("the kernel is singular, as rows lie too close together for so little noise; allow more noise")
	}
	return nil
}

// solve finds lower, inverse and alpha.
func (s *system) solve() error {
	if err := s.factor(); err != nil {
		return err
	}
	// Row i of the upper triangle first holds column i of the factor's inverse. Every product then runs along rows.
	n := len(s.y)
	for i := range n {
		row := s.inverse[i*n : (i+1)*n]
		row[i] = 1 / s.lower[i*n+i]
		for j := i + 1; j < n; j++ {
			row[j] = -floats.Dot(s.lower[j*n+i:j*n+j], row[i:j]) / s.lower[j*n+j]
		}
	}
	for i := range n {
		row := s.inverse[i*n : (i+1)*n]
		for j := i; j < n; j++ {
			row[j] = floats.Dot(row[j:], s.inverse[j*n+j:(j+1)*n])
			s.inverse[j*n+i] = row[j]
		}
		s.alpha[i] = floats.Dot(row, s.y)
	}
	return nil
}

// A posterior is what predictions need of a solved system.
type posterior struct {
	kernel
	columns                    []float64 // the rows' coordinates, by input
	lower                      []float64 // packed by row, with the reciprocals of the diagonal
	alpha, precision, rowNoise []float64
	noise                      float64 // the variance that a new observation adds
}

// posterior takes over the system's memory. lower must be up to date.
func (s *system) posterior(noise float64) *posterior {
	n := len(s.y)
	p := &posterior{kernel: s.kernel, alpha: s.alpha, noise: noise, lower: make([]float64, 0, n*(n+1)/2)}
	for i := range n {
		p.lower = append(append(p.lower, s.lower[i*n:i*n+i]...), 1/s.lower[i*n+i])
		p.precision = append(p.precision, s.inverse[i*n+i])
		p.rowNoise = append(p.rowNoise, s.rowNoise(i))
	}
	for d := range s.apart {
		for _, z := range s.z {
			p.columns = append(p.columns, z[d])
		}
	}
	return p
}

// at gives the mean and variance of the process at s.places.
func (p *posterior) at(s *scratch) (mean, variance float64) {
	p.embed(s.z, s.places)
	squares := s.cross
	clear(squares)
	for d, at := range s.z {
		column := p.columns[d*len(squares):][:len(squares)]
		if apart := p.apart[d]; apart != 0 {
			for i, z := range column {
				if z != at {
					squares[i] += apart * apart
				}
			}
			continue
		}
		for i, z := range column {
			squares[i] += (z - at) * (z - at)
		}
	}
	for i, squared := range squares {
		value, _ := p.matern(squared)
		s.cross[i] = p.level + value
	}
	mean = floats.Dot(s.cross, p.alpha)
	lower := p.lower
	for i := range s.cross {
		s.cross[i] = (s.cross[i] - floats.Dot(lower[:i], s.cross[:i])) * lower[i]
		lower = lower[i+1:]
	}
	return mean, max(0, p.variance()-floats.Dot(s.cross, s.cross))
}
