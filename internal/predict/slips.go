package predict

import (
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/weir/weir/internal/batch"
)

// mostSpellings bounds the values of a column that a proofreader remembers.
const mostSpellings = 1000

// A proofreader looks over a column of text for slips of typing that would make categories by accident.
type proofreader struct {
	column string
	seen   map[string]bool
	first  map[string]string // the first spelling of each value, by what stays of it when it is retyped
	done   bool
}

func newProofreader(column string) *proofreader {
	return &proofreader{column: column, seen: map[string]bool{}, first: map[string]string{}}
}

// read takes the column's next values, and warns at most once in all.
func (p *proofreader) read(v *batch.Vector, warn func(...string)) {
	if p.done || v.Type.Kind != batch.String {
		return
	}
	if len(p.seen) == 0 {
		if stray, ok := strayAmongNumbers(v); ok {
			warn(fmt.Sprintf("column %q holds mostly numbers, but also %.40q, so each value counts as a category", p.column, stray))
			p.done = true
		}
	}
	for i, text := range v.Strings {
		if p.done || v.IsNull(i) || p.seen[text] {
			continue
		}
		text = strings.Clone(text)
		folded := strings.Trim(strings.ToLower(norm.NFKC.String(text)), ". \t")
		other, slipped := p.first[folded]
		if slipped {
			warn(fmt.Sprintf("column %q has both %+.40q and %+.40q, which count as two categories", p.column, other, text))
		}
		p.seen[text], p.first[folded] = true, text
		p.done = slipped || len(p.seen) == mostSpellings
	}
}

// strayAmongNumbers finds the first word in a column that is mostly numbers.
func strayAmongNumbers(v *batch.Vector) (stray string, found bool) {
	numbers := 0
	for i, text := range v.Strings {
		if v.IsNull(i) {
			continue
		}
		if _, err := strconv.ParseFloat(text, 64); err == nil {
			numbers++
		} else if stray == "" {
			stray = text
		}
	}
	return stray, stray != "" && 2*numbers > v.Len()
}
