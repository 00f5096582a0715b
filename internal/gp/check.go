package gp

import (
	"errors"
	"fmt"
	"math"
)

func finite(x float64) bool   { return math.Abs(x) <= math.MaxFloat64 }
func positive(x float64) bool { return x > 0 && finite(x) }

// check names the first thing that makes d or c unfit to learn from. Rows count from 1.
func check(d Data, c Config) error {
	least := 2
	if d.Mean != nil || c.Hyper != nil {
		least = 1
	}
	switch {
	case len(d.X) != len(d.Y):
		return fmt.Errorf("there are inputs for %d rows, and costs for %d", len(d.X), len(d.Y))
	case d.Mean != nil && len(d.Mean) != len(d.Y):
		return fmt.Errorf("there are means for %d rows, and costs for %d", len(d.Mean), len(d.Y))
	case len(d.Y) < least:
		return fmt.Errorf("too few rows to learn from: found %d, and need at least %d", len(d.Y), least)
	case c.MostRows != 0 && c.MostRows < least:
		return fmt.Errorf("a bound of %d leaves too few rows to learn from; allow at least %d", c.MostRows, least)
	}
	for i, x := range d.X {
		switch {
		case len(x) != len(d.Inputs):
			return fmt.Errorf("row %d has %d values for %d inputs", i+1, len(x), len(d.Inputs))
		case !positive(d.Y[i]):
			return fmt.Errorf("row %d: the cost is %v, but must be a finite number above zero", i+1, d.Y[i])
		case d.Mean != nil && !positive(d.Mean[i]):
			return fmt.Errorf("row %d: the mean is %v, but must be a finite number above zero", i+1, d.Mean[i])
		}
		for j, v := range x {
			if !finite(v) {
				return fmt.Errorf("row %d: input %q is %v, but must be a finite number", i+1, d.Inputs[j].Name, v)
			}
		}
	}
	if c.Hyper != nil {
		return c.Hyper.check(d.Inputs)
	}
	return nil
}

func (h *Hyper) check(inputs []Input) error {
	if len(h.Scales) != len(inputs) {
		return fmt.Errorf("there are %d length scales for %d inputs", len(h.Scales), len(inputs))
	}
	for i, scale := range h.Scales {
		if !(scale > 0) || !finite(1/scale) {
			return fmt.Errorf("the length scale of input %q is %v, but must be above zero", inputs[i].Name, scale)
		}
	}
	for _, sd := range []float64{h.Level, h.Signal, h.Noise} {
		if sd < 0 || !(sd < 1e6) {
			return fmt.Errorf("level, signal and noise are standard deviations of a logarithm, which cannot be %v", sd)
		}
	}
	if max(h.Level, h.Signal, h.Noise) < 1e-100 {
		return errors.New("the kernel is singular, as level, signal and noise are all zero; raise one of them")
	}
	return nil
}
