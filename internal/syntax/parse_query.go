package syntax

import (
	"strconv"
	"strings"

	"github.com/weir/weir/internal/diag"
)

// ParseStatement reads one statement. Positions count from at, as in [ParseExpr].
// The parameters are literals, or casts of them, that stand for $1, $2 and so on.
func ParseStatement(text string, at diag.Pos, parameters ...*Expr) (*Statement, error) {
	return parse(text, at, func(p *parser) *Statement {
		p.parameters = parameters
		return p.statement()
	})
}

func (p *parser) statement() *Statement {
	p.refuseStatement()
	s := &Statement{Pos: p.pos(), Describe: p.accept("describe") || p.accept("desc")}
	if s.Describe && !p.at("select") && !p.at("with") && !p.at("(") {
		s.Query = selectAll(p.table())
	} else {
		s.Query = p.query()
	}
	if !p.at(";") {
		p.expectEnd("the end of the statement")
	}
	for p.accept(";") {
		if p.peek().kind != endToken && !p.at(";") {
			p.unsupported("more than one statement", "run each by itself, or name the earlier ones with WITH")
		}
	}
	return s
}

func (p *parser) refuseStatement() {
	var instead string
	word := p.peek().key
	switch word {
	case "insert", "update", "delete":
		p.giveUp("%s is not supported here; a change to a stored table is a statement of its own, with nothing before its first word", strings.ToUpper(word))
		return
	case "truncate":
		instead = "DELETE removes a stored table's fresh rows, and weir table drop the whole table"
	case "copy", "create":
		instead = "give weir sql the SELECT alone, with --output FILE or --output table:NAME"
	case "drop":
		instead = "weir table drop forgets a stored table"
	case "show":
		instead = "DESCRIBE lists the columns of a file or a table, and weir table show the tables"
	case "summarize":
		instead = "DESCRIBE lists the columns, and weir quality infer their ranges and values"
	case "merge", "alter":
		instead = "queries only read, so SELECT the rows you want and save those"
	case "explain":
		instead = "give the query alone, with --explain"
	case "values":
		instead = "write SELECT 1, 'a' UNION ALL SELECT 2, 'b'"
	case "set", "use", "pragma", "begin", "commit", "rollback", "call", "grant":
		instead = "a statement begins with SELECT, WITH or DESCRIBE"
	default:
		return
	}
	p.giveUp("%s is not supported; %s", strings.ToUpper(word), instead)
}

func selectAll(from *Table) *Query {
	all := &Select{Pos: from.Pos, Items: []Item{{Expr: node(Star, from.Pos)}}, From: from}
	return &Query{Pos: from.Pos, Terms: []Term{{Pos: from.Pos, Select: all}}}
}

// query reads up to a closing bracket, a semicolon or the end.
func (p *parser) query() *Query { return p.queryAfter(nil) }

// queryAfter reads a query whose first term, unless nil, has been read already.
func (p *parser) queryAfter(first *Query) *Query {
	q := &Query{Pos: p.pos()}
	if p.lost {
		return q
	}
	p.descend()
	defer p.ascend()
	outerDepth, outerWindows := p.clauseDepth, p.windows
	defer func() { p.clauseDepth, p.windows = outerDepth, outerWindows }()
	p.clauseDepth = p.depth()
	earlierFailures := len(p.failures)
	if first != nil {
		q.Pos, q.Terms = first.Pos, []Term{{Pos: first.Pos, Query: first}}
	} else {
		q.With = p.with()
		q.Terms = []Term{p.term()}
	}
	p.unions(q)
	if p.acceptBy("order") {
		q.OrderBy = entries(p, p.order, `ASC, DESC, "," or the next clause`)
	}
	p.limits(q)
	if len(p.failures) > earlierFailures && p.atClauseWord() {
		p.lost = true // the clause may only seem misplaced because of what was skipped
	}
	p.refuseLateClause()
	return q
}

func (p *parser) with() []NamedQuery {
	if !p.accept("with") {
		return nil
	}
	if p.at("recursive") && p.ahead(1).isName() {
		p.unsupported("WITH RECURSIVE", "write each step as its own entry of WITH")
	}
	var named []NamedQuery
	for more := true; more; more = p.accept(",") {
		if len(named) > 0 && p.at("select") {
			p.failAt(p.posOf(p.tokens[p.next-1]), danglingComma, p.peek())
		}
		named = append(named, p.namedQuery())
		p.resume(p.clauseDepth, func() bool { return p.at(",") || p.at("select") })
	}
	if p.peek().isName() && p.ahead(1).key == "as" {
		p.expected(`"," between the entries of WITH`)
		p.resume(p.clauseDepth, func() bool { return p.at("select") })
	}
	return named
}

func (p *parser) namedQuery() NamedQuery {
	named := NamedQuery{Name: p.placedName("a name for the query")}
	if p.at("(") && p.ahead(1).key != "select" {
		named.Columns = p.columnNames()
	}
	p.expect("as")
	_ = p.accept("materialized") || p.accept("not", "materialized") // hints that change no result
	named.Query = p.bracketedQuery()
	return named
}

func (p *parser) placedName(what string) Name { return Name{Pos: p.pos(), Text: p.name(what)} }

func (p *parser) columnNames() []Name {
	p.expect("(")
	names := list(p, func() Name { return p.placedName("a column's name") })
	p.closeList()
	return names
}

func (p *parser) bracketedQuery() *Query {
	p.expect("(")
	q := p.query()
	p.expect(")")
	return q
}

func (p *parser) term() Term {
	term := Term{Pos: p.pos()}
	if p.at("(") {
		term.Query = p.bracketedQuery()
		p.endClause("UNION, ORDER BY, LIMIT or the end of the query")
	} else {
		term.Select = p.selectClauses()
	}
	return term
}

func (p *parser) unions(q *Query) {
	for {
		switch {
		case p.at("intersect"):
			p.unsupported("INTERSECT", "use SELECT DISTINCT over a JOIN on all the columns")
		case p.at("except"):
			p.unsupported("EXCEPT", "use a LEFT JOIN, and keep the rows where the right side IS NULL")
		case !p.accept("union"):
			return
		}
		distinct := p.accept("distinct") || !p.accept("all")
		if p.at("by") {
			p.unsupported("UNION BY NAME", "list the columns in the same order on both sides")
		}
		p.resume(p.clauseDepth, func() bool { return p.at("select") || p.at("(") })
		term := p.term()
		term.Distinct, p.windows = distinct, nil // a union's ORDER BY sees no term's windows
		q.Terms = append(q.Terms, term)
	}
}

// limits reads LIMIT or FETCH, and OFFSET, in either order.
func (p *parser) limits(q *Query) {
	for limited := false; ; p.endClause("the end of the query") {
		switch {
		case q.Offset == nil && p.accept("offset"):
			q.Offset = p.count()
			p.acceptRows()
		case !limited && p.accept("limit", "all"):
			limited = true
		case !limited && p.accept("limit"):
			q.Limit, limited = p.count(), true
			if p.at(",") {
				p.unsupported("LIMIT with two numbers", "write LIMIT count OFFSET skipped")
			}
		case !limited && p.accept("fetch"):
			q.Limit, limited = p.fetch(), true
		default:
			return
		}
	}
}

func (p *parser) acceptRows() bool { return p.accept("rows") || p.accept("row") }

func (p *parser) fetch() *Count {
	if !p.accept("next") {
		p.expect("first")
	}
	count := &Count{Pos: p.pos(), Rows: 1}
	if !p.acceptRows() {
		if count = p.count(); !p.acceptRows() {
			p.expected("ROWS")
		}
	}
	if p.at("with") {
		p.unsupported("WITH TIES", "use QUALIFY rank() OVER (ORDER BY …) <= n")
	}
	p.expect("only")
	return count
}

func (p *parser) count() *Count {
	if p.atParameter() {
		return p.countParameter()
	}
	t := p.peek()
	rows, err := strconv.ParseInt(t.text, 10, 64)
	if t.kind != numberToken || err != nil {
		p.expected("a whole number of rows, from 0 to 9223372036854775807")
	}
	return &Count{Pos: p.posOf(p.take()), Rows: rows}
}

func (p *parser) refuseLateClause() {
	switch {
	case p.at("union"), p.at("intersect"), p.at("except"):
		p.fail("%s cannot follow ORDER BY or LIMIT; put the query before it in brackets", p.peek())
	case p.atClauseWord():
		p.fail("%s is out of place; clauses come once each, in the order "+
			"SELECT, FROM, WHERE, GROUP BY, HAVING, WINDOW, QUALIFY, ORDER BY, LIMIT", p.peek())
	}
}
