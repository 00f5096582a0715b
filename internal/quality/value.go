package quality

import (
	"errors"
	"math"
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/format/cell"
)

// A trait is something that a value may be. Each value has one of those up to words, and one of those after it.
type trait uint8

const (
	blank     trait = iota // NA and the like: missing among numbers, and a value among words
	integer                // 12
	padded                 // 012, which is a number only if its column is known to hold them
	whole                  // 12.0
	fraction               // 12.5, or more than 64 bits hold
	notNumber              // NaN
	infinite
	ambiguous // 1,234
	boolean
	moment
	object
	words

	sound
	misfit // of the wrong type for its feature
	tooLow
	tooHigh
	unexpected // not among its domain's values
	traits
)

// A value is one spelling, and how often it came.
type value struct {
	text   string
	count  int64
	number float64
	kind   trait
	fault  trait // sound if it has none
}

func (t trait) finite() bool  { return t >= integer && t <= fraction }
func (t trait) numeric() bool { return t >= integer && t <= ambiguous }

// A classifier tells what a column's values are, by the rules that Weir reads files by.
type classifier struct {
	parser               cell.Parser
	ints, floats         *batch.Vector
	timesFirst, hasParts bool
	scratch              []byte
	// doubtful says why the first ambiguous number is.
	doubtful error
}

func newClassifier(parser cell.Parser, t batch.Type) classifier {
	one := func(kind batch.Kind) *batch.Vector {
		v := batch.NewVector(kind.Type())
		v.Reset(1)
		return v
	}
	parser.Column = "" // so that no message suggests a type
	return classifier{parser: parser, ints: one(batch.Int), floats: one(batch.Float), timesFirst: t.Temporal(), hasParts: t.Kind == batch.Struct}
}

// classify returns a value's kind, and what it is as a float and, if it is whole, as an integer.
func (c *classifier) classify(text string) (kind trait, x float64, n int64) {
	c.scratch = append(c.scratch[:0], text...)
	trimmed := cell.Trim(c.scratch)
	switch {
	case c.hasParts && strings.HasPrefix(text, "{"):
		return object, 0, 0
	case cell.IsNull(trimmed):
		return blank, 0, 0
	case c.timesFirst && c.parser.IsTime(trimmed):
		return moment, 0, 0
	}
	switch x, form, err := c.parser.Number(trimmed); {
	case errors.Is(err, format.ErrAmbiguous):
		if c.doubtful == nil {
			c.doubtful = c.parser.Parse(c.floats, 0, trimmed)
		}
		return ambiguous, 0, 0
	case err != nil:
	case math.IsNaN(x):
		return notNumber, x, 0
	case math.IsInf(x, 0):
		return infinite, x, 0
	default:
		n, isWhole := c.whole(trimmed, x)
		switch {
		case !isWhole:
			return fraction, x, 0
		case form == cell.Code && !c.parser.Declared:
			return padded, x, n
		case form == cell.Fractional:
			return whole, x, n
		}
		return integer, x, n
	}
	switch {
	case strings.EqualFold(string(trimmed), "true") || strings.EqualFold(string(trimmed), "false"):
		return boolean, 0, 0
	case c.parser.IsTime(trimmed):
		return moment, 0, 0
	}
	return words, 0, 0
}

// whole returns a number as an integer, if it is one that 64 bits hold. Beyond 2^53 only its text can tell.
func (c *classifier) whole(text []byte, x float64) (int64, bool) {
	if x != math.Trunc(x) || math.Abs(x) < 1<<53 {
		return int64(x), x == math.Trunc(x)
	}
	parser := c.parser
	parser.Declared = true
	err := parser.Parse(c.ints, 0, text)
	return c.ints.Ints[0], err == nil
}

// A rule is a feature made ready to judge values by.
type rule struct {
	*Feature
	allowed map[string]bool
}

func newRule(f *Feature) rule {
	r := rule{Feature: f}
	if f != nil && f.StringDomain != nil {
		r.allowed = make(map[string]bool, len(f.StringDomain.Values))
		for _, text := range f.StringDomain.Values {
			r.allowed[text] = true
		}
	}
	return r
}

// spelled reports whether the feature's values are text in which NA is a value like any other.
func (f *Feature) spelled() bool {
	return f.Type == Bytes && f.BoolDomain == nil && f.TimeDomain == nil
}

// judge returns a value's fault, or sound. Its arguments are those of [classifier.classify].
func (r rule) judge(text string, kind trait, x float64, n int64) trait {
	switch {
	case r.Feature == nil || r.Type == "" || kind == blank && !r.spelled():
	case (r.Type == Struct) != (kind == object), r.Type == Float && !kind.numeric(), r.Type == Int && (kind < integer || kind > whole):
		return misfit
	case r.allowed != nil && !r.allowed[text]:
		return unexpected
	case r.TimeDomain != nil && r.Type == Bytes && kind != moment:
		return misfit
	case r.BoolDomain != nil && r.Type == Bytes:
		if yes, no := r.BoolDomain.Words(); !strings.EqualFold(strings.TrimSpace(text), yes) && !strings.EqualFold(strings.TrimSpace(text), no) {
			return unexpected
		}
	case r.BoolDomain != nil && r.Type == Float && x != 0 && x != 1:
		return unexpected
	case r.BoolDomain != nil:
		return outside(x, new(0.0), new(1.0))
	case r.IntDomain != nil:
		return outside(n, r.IntDomain.Min, r.IntDomain.Max)
	case r.FloatDomain != nil:
		return outside(x, r.FloatDomain.Min, r.FloatDomain.Max)
	}
	return sound
}

func outside[T int64 | float64](x T, least, most *T) trait {
	switch {
	case least != nil && x < *least:
		return tooLow
	case most != nil && x > *most:
		return tooHigh
	}
	return sound
}
