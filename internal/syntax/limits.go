package syntax

import "github.com/weir/weir/internal/diag"

// The parser refuses text beyond these limits, so a recursive walk over any tree
// from it neither overflows the stack nor takes exponential time.
const (
	// MaxLength is the longest query or expression, in bytes.
	MaxLength = 1 << 20
	// MaxNesting is how deeply brackets, calls, prefix operators and subqueries may nest.
	MaxNesting = 200
	// MaxDepth is the tallest expression, which bounds chains such as a + b + c,
	// and the most joins in a statement. AND, OR, IN and UNION add one level at any length.
	MaxDepth = 2000
	// MaxSize bounds the nodes, plus the bytes of their names and literals, in all of a
	// text's expressions. A branch that BETWEEN, CASE x or WINDOW shares counts at each use.
	MaxSize = 2 * MaxLength
	// MaxErrors is the most syntax errors reported for one text.
	MaxErrors = 20
)

// A sizer measures trees as if they shared nothing, and stops at the first limit passed.
type sizer struct {
	size int
	err  error
}

func (s *sizer) measure(e *Expr, depth int) {
	if e == nil || s.err != nil {
		return
	}
	s.size += 1 + len(e.Text)
	for _, name := range e.Path {
		s.size += len(name)
	}
	switch {
	case depth > MaxDepth:
		s.err = diag.Errorf(e.Pos, "the expression chains more than %d operators; compute it in several steps", MaxDepth)
	case s.size > MaxSize:
		s.err = diag.Errorf(e.Pos, "the expression is too large once the operands that BETWEEN, CASE and WINDOW "+
			"repeat are written out; compute them in an earlier step")
	}
	for _, arg := range e.Args {
		s.measure(arg, depth+1)
	}
	s.measure(e.Filter, depth+1)
	if e.Over != nil {
		for _, key := range e.Over.Partition {
			s.measure(key, depth+1)
		}
		for _, key := range e.Over.Order {
			s.measure(key.Expr, depth+1)
		}
		s.measure(e.Over.Frame.Preceding, depth+1)
	}
}
