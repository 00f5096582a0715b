package sql

import (
	"errors"
	"strings"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/syntax"
)

// mostMistakes is how many mistakes are reported before the rest of a query is left unread.
const mostMistakes = 100

// nowhere is the position of a [faulty] expression.
var nowhere = diag.Pos{Line: -1}

// faulty returns what stands for a part whose mistake has been reported. It names no
// column, so binding says nothing about what is built on it, and the one complaint that
// binding does make is dropped for its position.
func faulty() *syntax.Expr {
	return &syntax.Expr{Op: syntax.Column, Pos: nowhere, Path: []string{"\x00"}}
}

func isFaulty(e *syntax.Expr) bool {
	return contains(e, func(node *syntax.Expr) bool { return node.Pos == nowhere })
}

// mistakes gathers each mistake once, although both passes find most of them.
type mistakes struct {
	list diag.List
	seen map[string]bool
	// spellings pairs each column that the compiler made up, quoted, with the SQL that it stands for.
	spellings []string
}

func (m *mistakes) any() bool { return m.list.Len() > 0 }

func (m *mistakes) err() error { return m.list.Err() }

// spell makes messages show a made-up column as the given text.
func (m *mistakes) spell(field, text string) {
	if quoted := syntax.QuoteName(field); quoted != field {
		m.spellings = append(m.spellings, quoted, text)
	}
}

func (m *mistakes) add(err error) {
	var mistake *diag.Error
	if errors.As(err, &mistake) && mistake.Pos == nowhere || m.seen[err.Error()] {
		return
	}
	if m.seen == nil {
		m.seen = map[string]bool{}
	}
	m.seen[err.Error()] = true
	m.list.Add(err)
}

// mistake records a mistake, and returns a [faulty] expression to go on with.
func (c *compilation) mistake(at diag.Pos, format string, args ...any) *syntax.Expr {
	if !c.exhausted {
		c.mistakes.add(diag.Errorf(at, format, args...))
		c.exhausted = c.mistakes.list.Len() >= mostMistakes
	}
	return faulty()
}

// report records the mistakes that another package found, and reports whether there were any.
func (c *compilation) report(err error) bool {
	switch e := err.(type) { //nolint:errorlint // only the outermost error is taken apart
	case nil:
	case interface{ Unwrap() []error }:
		for _, one := range e.Unwrap() {
			c.report(one)
		}
	case *diag.Error:
		if e.Pos != nowhere && !c.exhausted {
			c.mistake(e.Pos, "%s", strings.NewReplacer(c.mistakes.spellings...).Replace(e.Message))
		}
	default:
		c.mistakes.add(err)
	}
	return err != nil
}
