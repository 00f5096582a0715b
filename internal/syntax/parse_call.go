package syntax

import (
	"strings"

	"github.com/weir/weir/internal/diag"
)

// hasOwnGrammar reports whether a function's name, unquoted, begins something other than a plain call.
func hasOwnGrammar(function string) bool {
	switch function {
	case "cast", "try_cast", "extract", "position", "trim", "any":
		return true
	}
	return false
}

func (p *parser) call() *Expr {
	pos, name := p.pos(), p.take()
	p.refuseSubquery()
	p.expect("(")
	var e *Expr
	switch name.key {
	case "cast":
		value := p.expr()
		p.expect("as")
		e = cast(pos, value, p.typeName())
	case "try_cast":
		p.failAt(pos, "TRY_CAST is not supported; use CAST, inside a CASE that tests the value")
		return node(Null, pos)
	case "extract":
		e = p.extract(pos)
	case "position":
		sought := p.operand(matchLevel)
		p.expect("in")
		e = call("strpos", pos, p.expr(), sought)
	case "trim":
		e = p.trim(pos)
	default:
		return p.plainCall(pos, strings.ToLower(name.text))
	}
	p.expect(")")
	return e
}

func (p *parser) plainCall(pos diag.Pos, function string) *Expr {
	e := call(function, pos)
	e.Distinct = !p.accept("all") && p.accept("distinct")
	if star := p.star(); star != nil {
		e.Args = []*Expr{star}
	} else if e.Distinct || !p.at(")") {
		e.Args = list(p, p.expr)
	}
	if function == "substring" && len(e.Args) == 1 && e.Args[0].Op != Star {
		e.Args = append(e.Args, p.substringBounds()...)
	}
	if p.at("order", "by") {
		p.unsupported("ORDER BY among a call's arguments", "for a running value, write OVER (ORDER BY …) after the call")
	}
	p.refuseCallOption()
	p.closeList()
	if (function == "percentile_cont" || function == "percentile_disc") && p.accept("within", "group") {
		e.Args = append([]*Expr{p.withinGroup()}, e.Args...)
	}
	p.refuseCallOption()
	if p.accept("filter", "(") {
		p.expect("where")
		e.Filter = p.expr()
		p.expect(")")
	}
	if p.at("over", "(") || p.at("over") && p.ahead(1).isName() && !needsAs(p.ahead(1).key) {
		p.take()
		e.Over = p.over()
	}
	return e
}

// withinGroup reads (ORDER BY x), which gives a percentile its first argument.
func (p *parser) withinGroup() *Expr {
	p.expect("(")
	p.expect("order")
	p.expect("by")
	value := p.expr()
	if p.at("desc") {
		p.unsupported("DESC in WITHIN GROUP", "count the share from the least value, as 0.95 for the top 0.05")
	}
	p.accept("asc")
	p.expect(")")
	return value
}

// refuseCallOption explains what other dialects allow just before or after a call's closing bracket.
func (p *parser) refuseCallOption() {
	switch {
	case p.at("within", "group"):
		p.unsupported("WITHIN GROUP here", "it follows only percentile_cont(q) and percentile_disc(q)")
	case p.at("ignore", "nulls"):
		p.unsupported("IGNORE NULLS", "remove those rows first with WHERE … IS NOT NULL")
	}
}

// substringBounds reads [FROM start] [FOR length].
func (p *parser) substringBounds() []*Expr {
	var bounds []*Expr
	if p.accept("from") {
		bounds = append(bounds, p.expr())
	} else if p.at("for") {
		bounds = append(bounds, &Expr{Op: Number, Pos: p.pos(), Text: "1"})
	}
	if p.accept("for") {
		bounds = append(bounds, p.expr())
	}
	return bounds
}

func (p *parser) extract(pos diag.Pos) *Expr {
	if t := p.peek(); !t.isName() && t.kind != stringToken {
		p.expected("a part of a time, such as HOUR")
	}
	part := &Expr{Op: String, Pos: p.pos(), Text: strings.ToLower(p.take().text)}
	p.expect("from")
	return call("date_part", pos, part, p.expr())
}

// trim reads [LEADING | TRAILING | BOTH] [characters] FROM text, or plain arguments.
func (p *parser) trim(pos diag.Pos) *Expr {
	e := call("btrim", pos)
	switch after := p.ahead(1).key; {
	case after == ")" || after == ",": // a column, whatever its name
	case p.accept("leading"):
		e.Text = "ltrim"
	case p.accept("trailing"):
		e.Text = "rtrim"
	default:
		p.accept("both")
	}
	if !p.at("from") {
		e.Args = list(p, p.expr)
	}
	if len(e.Args) <= 1 && p.accept("from") {
		e.Args = append(list(p, p.expr), e.Args...)
	}
	return e
}
