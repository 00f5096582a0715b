package operator

import (
	"strings"

	"github.com/weir/weir/internal/unit"
)

// A Tolerance is the error that a goal allows. The zero value allows none.
type Tolerance struct{ Error, Confidence float64 }

// An Approximable spec has implementations that are not exact, once it is told that it may.
type Approximable interface {
	// Allowing returns a copy with a tolerance.
	Allowing(Tolerance) Spec
}

// Errors lists those that are worth offering: the whole allowance, and parts of it for when others need some, or it grows downstream.
func (t Tolerance) Errors() (all []float64) {
	for _, parts := range []float64{1, 2, 5} {
		if t.Error > 0 {
			all = append(all, min(t.Error, 0.5)/parts)
		}
	}
	return all
}

// Within names an implementation or a form with an error.
func Within(name string, err float64) string { return name + "-" + unit.Percent(err) }

// IsSketch reports whether [Within] made a name.
func IsSketch(name string) bool { return strings.HasSuffix(name, "%") }
