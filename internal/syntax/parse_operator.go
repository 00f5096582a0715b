package syntax

import "github.com/weir/weir/internal/diag"

// A precedence says how tightly an operator binds. The levels are PostgreSQL's.
type precedence uint8

const (
	notAnOperator precedence = iota
	orLevel
	andLevel
	notLevel
	isLevel
	compareLevel
	matchLevel // BETWEEN, IN, LIKE
	otherLevel // ||, ~
	sumLevel
	productLevel
	powerLevel
	signLevel
	postfixLevel // ::, [], and .field
	atomLevel
)

const distinctFrom = "is distinct from"

// levelOf takes the key of an operator's first token, or the Text of a Binary.
func levelOf(operator string) precedence {
	switch operator {
	case "or":
		return orLevel
	case "and":
		return andLevel
	case "is", distinctFrom:
		return isLevel
	case "=", "<>", "<", "<=", ">", ">=":
		return compareLevel
	case "between", "in", "like", "ilike":
		return matchLevel
	case "||", "~", "!~", "~*", "!~*":
		return otherLevel
	case "+", "-":
		return sumLevel
	case "*", "/", "%":
		return productLevel
	case "^":
		return powerLevel
	case "::", "[", ".":
		return postfixLevel
	}
	return notAnOperator
}

func (p *parser) expr() *Expr {
	if p.inExpr {
		return p.operand(notAnOperator)
	}
	p.inExpr = true
	root := p.operand(notAnOperator)
	p.inExpr = false
	p.roots = append(p.roots, root)
	return root
}

// operand reads an expression whose operators all bind more tightly than outer.
func (p *parser) operand(outer precedence) *Expr {
	p.descend()
	defer p.ascend()
	left := p.prefix()
	for p.nextLevel() > outer {
		left = p.infix(left)
	}
	p.refuseOperator()
	return left
}

func (p *parser) nextLevel() precedence {
	if p.at("not") && levelOf(p.ahead(1).key) == matchLevel {
		return matchLevel
	}
	return levelOf(p.peek().key)
}

// refuseOperator explains operators from other dialects.
func (p *parser) refuseOperator() {
	switch {
	case p.at("not", "null"):
		p.fail("expected IS before NOT NULL")
	case p.at("isnull"), p.at("notnull"):
		p.unsupported(p.peek().text, "write IS NULL or IS NOT NULL")
	case p.at("similar", "to"), p.at("not", "similar", "to"):
		p.unsupported("SIMILAR TO", "use LIKE, or ~ with a regular expression")
	case p.at("at", "time", "zone"):
		p.unsupported("AT TIME ZONE", "for the local time write convert_timezone('UTC', 'Europe/Berlin', t), and for the instant at which a local day starts, date_trunc('day', t, 'Europe/Berlin')")
	}
}

func (p *parser) prefix() *Expr {
	pos := p.pos()
	switch {
	case p.accept("not"):
		return node(Not, pos, p.operand(notLevel))
	case p.accept("+"):
		return p.operand(signLevel)
	case !p.accept("-"):
		return p.primary()
	case p.peek().kind == numberToken:
		return &Expr{Op: Number, Pos: pos, Text: "-" + p.take().text}
	}
	return node(Negate, pos, p.operand(signLevel))
}

// infix reads the operator that follows left, and its other operands. The node's position is the operator's.
func (p *parser) infix(left *Expr) *Expr {
	pos, level := p.pos(), p.nextLevel()
	negated := p.accept("not")
	switch operator := p.take().key; operator {
	case "or":
		return connect(Or, left, p.operand(level))
	case "and":
		return connect(And, left, p.operand(level))
	case "is":
		return p.isTest(pos, left)
	case "in":
		return negateIf(negated, p.in(pos, left))
	case "between":
		return negateIf(negated, p.between(pos, left))
	case "like", "ilike":
		like := binary(operator, pos, left, p.operand(level))
		if p.accept("escape") {
			like.Args = append(like.Args, p.operand(level))
		}
		return negateIf(negated, like)
	case "~", "!~":
		return negateIf(operator == "!~", call("regexp_like", pos, left, p.operand(level)))
	case "~*", "!~*":
		p.failAt(pos, "%s is not supported; use ~ and begin the pattern with (?i)", operator)
		return left
	case "::":
		return cast(pos, left, p.typeName())
	case "[":
		element := node(Element, pos, left, p.expr())
		p.expect("]")
		return element
	case ".":
		return &Expr{Op: Field, Pos: p.pos(), Text: p.label(), Args: []*Expr{left}}
	default:
		if operator == "-" && p.at(">") {
			p.failAt(pos, "-> and ->> are not supported; an object in JSON is a struct, so write its field as in http.status")
		}
		e := binary(operator, pos, left, p.operand(level))
		if level == compareLevel && p.nextLevel() == compareLevel {
			p.fail("comparisons do not chain; write a < b AND b < c, or use BETWEEN")
		}
		return e
	}
}

// label reads the name after a dot.
func (p *parser) label() string {
	if !p.peek().isLabel() {
		p.expected(`a name after "."`)
	}
	return p.take().text
}

func (p *parser) isTest(pos diag.Pos, left *Expr) *Expr {
	negated := p.accept("not")
	switch {
	case p.accept("null"), p.accept("unknown"):
		return negateIf(negated, node(IsNull, pos, left))
	case p.at("true"), p.at("false"):
		return negateIf(!negated, binary(distinctFrom, pos, left, p.primary()))
	case p.accept("distinct"):
		p.expect("from")
		return negateIf(negated, binary(distinctFrom, pos, left, p.operand(isLevel)))
	}
	p.expected("NULL, TRUE, FALSE or DISTINCT FROM after IS")
	return left
}

func (p *parser) in(pos diag.Pos, left *Expr) *Expr {
	p.refuseSubquery()
	if !p.accept("(") {
		p.expected("a list in round brackets after IN")
	}
	e := node(In, pos, append([]*Expr{left}, list(p, p.expr)...)...)
	p.closeList()
	return e
}

func (p *parser) closeList() {
	if !p.accept(")") {
		p.expected(`"," or ")"`)
	}
}

func (p *parser) between(pos diag.Pos, left *Expr) *Expr {
	if p.at("symmetric") && p.ahead(1).key != "and" {
		p.unsupported("BETWEEN SYMMETRIC", "write BETWEEN least(a, b) AND greatest(a, b)")
	}
	low := p.operand(matchLevel)
	p.expect("and")
	return node(And, pos, binary(">=", pos, left, low), binary("<=", pos, left, p.operand(matchLevel)))
}

// connect joins with And or Or, keeping the list flat. It extends left, which nothing else holds yet.
func connect(op Op, left, right *Expr) *Expr {
	if left.Op != op {
		left = node(op, left.Pos, left)
	}
	if right.Op == op {
		left.Args = append(left.Args, right.Args...)
	} else {
		left.Args = append(left.Args, right)
	}
	return left
}

func node(op Op, pos diag.Pos, args ...*Expr) *Expr { return &Expr{Op: op, Pos: pos, Args: args} }

func binary(operator string, pos diag.Pos, left, right *Expr) *Expr {
	return &Expr{Op: Binary, Pos: pos, Text: operator, Args: []*Expr{left, right}}
}

func call(function string, pos diag.Pos, args ...*Expr) *Expr {
	return &Expr{Op: Call, Pos: pos, Text: function, Args: args}
}

func cast(pos diag.Pos, value *Expr, typeName string) *Expr {
	return &Expr{Op: Cast, Pos: pos, Text: typeName, Args: []*Expr{value}}
}

func negateIf(negated bool, e *Expr) *Expr {
	if negated {
		return node(Not, e.Pos, e)
	}
	return e
}
