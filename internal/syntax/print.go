package syntax

import (
	"strings"
	"unicode/utf8"
)

// String gives canonical SQL, with only the brackets that precedence needs. Equal
// strings mean equal expressions. Within the parser's limits the text parses back to
// an equal tree, except that an And directly inside an And is flattened, as is an Or in an Or.
func (e *Expr) String() string {
	var w printer
	w.expr(e, notAnOperator)
	return w.String()
}

// String gives the item as it stands in a select list.
func (it Item) String() string {
	if it.Alias == "" {
		return it.Expr.String()
	}
	return it.Expr.String() + " AS " + QuoteName(it.Alias)
}

// String gives the sort key, leaving out what is the default.
func (o Order) String() string {
	var w printer
	w.order(o)
	return w.String()
}

// QuoteName writes a name as SQL: in double quotes if it is not a plain word, or could be taken for a keyword.
func QuoteName(name string) string {
	first, _ := utf8.DecodeRuneInString(name)
	if isNameStart(first) && strings.TrimLeftFunc(name, isNamePart) == "" && !needsAs(strings.ToLower(name)) {
		return name
	}
	return Quote(name, `"`)
}

// Quote puts text between two marks, and doubles any within it, as SQL does with strings and names.
func Quote(text, mark string) string { return mark + strings.ReplaceAll(text, mark, mark+mark) + mark }

type printer struct{ strings.Builder }

func (w *printer) write(parts ...string) {
	for _, part := range parts {
		w.WriteString(part)
	}
}

// isTest reports whether e has a negated form of its own, such as NOT IN.
func isTest(e *Expr) bool {
	return e.Op == IsNull || e.Op == In || e.Op == Binary && (e.Text == distinctFrom || levelOf(e.Text) == matchLevel)
}

// level is the precedence of e as it is printed.
func level(e *Expr) precedence {
	switch e.Op {
	case Or:
		return orLevel
	case And:
		return andLevel
	case Not:
		if isTest(e.Args[0]) {
			return level(e.Args[0])
		}
		return notLevel
	case IsNull:
		return isLevel
	case In:
		return matchLevel
	case Binary:
		return levelOf(e.Text)
	case Negate:
		return signLevel
	}
	return atomLevel
}

// expr writes e, in brackets if it binds less tightly than least.
func (w *printer) expr(e *Expr, least precedence) {
	if level(e) < least {
		w.bracketed(e)
		return
	}
	switch e.Op {
	case Column, Star:
		w.path(e)
	case Null:
		w.write("NULL")
	case Bool:
		w.write(strings.ToUpper(e.Text))
	case Number:
		w.write(e.Text)
	case String:
		w.write(Quote(e.Text, "'"))
	case Interval:
		w.write("INTERVAL ", Quote(e.Text, "'"))
	case Cast:
		w.cast(e)
	case Call:
		w.call(e)
	case Binary, IsNull, In:
		w.operator(e, "")
	case Negate:
		w.negate(e.Args[0])
	case Not:
		w.not(e.Args[0])
	case And:
		w.join(e.Args, " AND ", andLevel)
	case Or:
		w.join(e.Args, " OR ", orLevel)
	case Case:
		w.caseExpr(e.Args)
	case Field, Element:
		w.selection(e)
	}
}

func (w *printer) bracketed(list ...*Expr) {
	w.write("(")
	w.join(list, ", ", notAnOperator)
	w.write(")")
}

func (w *printer) join(list []*Expr, separator string, least precedence) {
	for i, e := range list {
		if i > 0 {
			w.write(separator)
		}
		w.expr(e, least)
	}
}

func (w *printer) path(e *Expr) {
	for i, name := range e.Path {
		w.write(QuoteName(name))
		if i < len(e.Path)-1 || e.Op == Star {
			w.write(".")
		}
	}
	if e.Op == Star {
		w.write("*")
	}
}

func (w *printer) cast(e *Expr) {
	if value := e.Args[0]; value.Op == String && isLiteralType(e.Text) {
		w.write(strings.ToUpper(e.Text), " ", Quote(value.Text, "'"))
		return
	}
	w.write("CAST(")
	w.expr(e.Args[0], notAnOperator)
	w.write(" AS ", e.Text, ")")
}

// operator writes a Binary, IsNull or In. Not is "NOT " or empty.
func (w *printer) operator(e *Expr, not string) {
	own := level(e)
	if own > matchLevel {
		w.expr(e.Args[0], own)
	} else {
		w.expr(e.Args[0], own+1) // comparisons and tests do not associate
	}
	switch {
	case e.Op == IsNull:
		w.write(" IS ", not, "NULL")
	case e.Op == In:
		w.write(" ", not, "IN ")
		w.bracketed(e.Args[1:]...)
	case e.Text == distinctFrom:
		w.write(" IS ", not, "DISTINCT FROM ")
		w.expr(e.Args[1], own+1)
	default:
		w.write(" ", not, strings.ToUpper(e.Text), " ")
		w.join(e.Args[1:], " ESCAPE ", own+1)
	}
}

func (w *printer) not(operand *Expr) {
	if isTest(operand) {
		w.operator(operand, "NOT ")
		return
	}
	w.write("NOT ")
	w.expr(operand, notLevel)
}

// negate keeps the sign from folding into a number, and from making a comment with another.
func (w *printer) negate(operand *Expr) {
	w.write("-")
	if operand.Op == Number || operand.Op == Negate {
		w.bracketed(operand)
		return
	}
	w.expr(operand, signLevel)
}

func (w *printer) caseExpr(args []*Expr) {
	w.write("CASE")
	for ; len(args) > 1; args = args[2:] {
		w.write(" WHEN ")
		w.join(args[:2], " THEN ", notAnOperator)
	}
	if args[0].Op != Null {
		w.write(" ELSE ")
		w.expr(args[0], notAnOperator)
	}
	w.write(" END")
}

// selection writes a Field or an Element. A column before a field needs brackets, or the two would read as one path.
func (w *printer) selection(e *Expr) {
	if base := e.Args[0]; base.Op == Field || base.Op == Element || base.Op == Column && e.Op == Element {
		w.expr(base, postfixLevel)
	} else {
		w.bracketed(base)
	}
	if e.Op == Field {
		w.write(".", QuoteName(e.Text))
		return
	}
	w.write("[")
	w.expr(e.Args[1], notAnOperator)
	w.write("]")
}

func (w *printer) call(e *Expr) {
	switch {
	case e.Text == "left" || e.Text == "right":
		w.write(e.Text)
	case hasOwnGrammar(e.Text):
		w.write(Quote(e.Text, `"`))
	default:
		w.write(QuoteName(e.Text))
	}
	w.write("(")
	if e.Distinct {
		w.write("DISTINCT ")
	}
	w.join(e.Args, ", ", notAnOperator)
	w.write(")")
	if e.Filter != nil {
		w.write(" FILTER (WHERE ")
		w.expr(e.Filter, notAnOperator)
		w.write(")")
	}
	if e.Over != nil {
		w.over(e.Over)
	}
}

func (w *printer) over(over *Over) {
	w.write(" OVER (")
	space := ""
	if len(over.Partition) > 0 {
		w.write("PARTITION BY ")
		w.join(over.Partition, ", ", notAnOperator)
		space = " "
	}
	before := space + "ORDER BY "
	for _, key := range over.Order {
		w.write(before)
		w.order(key)
		before, space = ", ", " "
	}
	if over.Frame != (Frame{}) {
		w.write(space)
		w.frame(over.Frame)
	}
	w.write(")")
}

func (w *printer) frame(frame Frame) {
	if frame.Rows {
		w.write("ROWS BETWEEN ")
	} else {
		w.write("RANGE BETWEEN ")
	}
	switch distance := frame.Preceding; {
	case distance == nil:
		w.write("UNBOUNDED")
	case distance.Op == Number || distance.Op == Interval:
		w.expr(distance, notAnOperator)
	default:
		w.bracketed(distance) // it might begin with a column named unbounded
	}
	w.write(" PRECEDING AND CURRENT ROW")
}

func (w *printer) order(key Order) {
	w.expr(key.Expr, notAnOperator)
	if key.Descending {
		w.write(" DESC")
	}
	switch {
	case key.NullsFirst && !key.Descending:
		w.write(" NULLS FIRST")
	case !key.NullsFirst && key.Descending:
		w.write(" NULLS LAST")
	}
}
