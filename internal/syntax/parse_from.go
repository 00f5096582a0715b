package syntax

import (
	"slices"
	"strings"

	"github.com/weir/weir/internal/diag"
)

// from reads the tables after FROM. A comma binds less tightly than JOIN.
func (p *parser) from() *Table {
	var joined *Table
	entries(p, func() *Table {
		comma := p.posOf(p.tokens[p.next-1])
		if table := p.joinsAfter(p.table()); joined == nil {
			joined = table
		} else {
			joined = p.joinTable(comma, &Join{Kind: CrossJoin, Left: joined, Right: table})
		}
		return joined
	}, `JOIN, "," or the next clause`)
	return joined
}

func (p *parser) joinTable(pos diag.Pos, join *Join) *Table {
	if p.joins++; p.joins > MaxDepth {
		p.giveUp("the statement has more than %d joins; compute it in several steps", MaxDepth)
	}
	return &Table{Pos: pos, Source: join}
}

// joinsAfter reads any joins that follow a table.
func (p *parser) joinsAfter(left *Table) *Table {
	for {
		pos, depth := p.pos(), p.depth()
		asOf := p.atAsOf() && p.accept("asof")
		if asOf && (p.at("right") || p.at("full") || p.at("cross")) {
			p.unsupported("this kind of ASOF join", "write ASOF JOIN or ASOF LEFT JOIN, with the table whose rows all count on the left")
		}
		kind := p.joinKind()
		if kind == "" {
			return left
		}
		join := &Join{Kind: kind, Left: left, Right: p.table(), AsOf: asOf}
		p.joinCondition(join)
		left = p.joinTable(pos, join)
		p.resume(depth, func() bool { return p.at("join") || p.at("cross", "join") || p.at(",") || p.atClause() })
	}
}

func (p *parser) atAsOf() bool {
	return p.at("asof", "join") || slices.ContainsFunc(joinKinds, func(kind string) bool { return p.at("asof", kind) })
}

var joinKinds = []string{string(InnerJoin), string(LeftJoin), string(RightJoin), string(FullJoin), string(CrossJoin)}

// joinKind reads the keywords of a join, and returns "" if none comes next.
func (p *parser) joinKind() JoinKind {
	p.refuseJoin()
	if p.accept("join") {
		return InnerJoin
	}
	if !slices.Contains(joinKinds, p.peek().key) {
		return ""
	}
	kind := JoinKind(p.take().key)
	if kind != InnerJoin && kind != CrossJoin {
		p.accept("outer")
	}
	p.refuseJoin()
	p.expect("join")
	return kind
}

// refuseJoin explains other dialects' joins, whose first word would otherwise pass for an alias.
func (p *parser) refuseJoin() {
	switch {
	case p.at("natural"):
		p.unsupported("NATURAL JOIN", "list the columns with JOIN … USING (a, b)")
	case p.at("outer", "join"):
		p.expected("LEFT, RIGHT or FULL")
	case p.at("semi", "join"):
		p.unsupported("SEMI JOIN", "JOIN a subquery that selects the DISTINCT keys")
	case p.at("anti", "join"):
		p.unsupported("ANTI JOIN", "use a LEFT JOIN, and keep the rows where the right side IS NULL")
	case p.at("for", "system_time"):
		p.unsupported("FOR SYSTEM_TIME", "write ASOF JOIN, with a.time >= b.time among its conditions")
	case p.at("positional", "join"):
		p.unsupported("POSITIONAL JOIN", "JOIN on a key")
	}
}

func (p *parser) joinCondition(join *Join) {
	switch {
	case join.Kind == CrossJoin:
		if p.at("on") || p.at("using") {
			p.fail("a CROSS JOIN takes no condition; remove CROSS")
		}
	case p.accept("on"):
		join.On = p.expr()
	case p.accept("using"):
		join.Using = p.columnNames()
	default:
		p.expected("ON or USING")
	}
}

// table reads one table, with its alias and any MATCH_RECOGNIZE.
func (p *parser) table() *Table {
	table := p.aliased(p.bareTable())
	if p.atMatch() {
		return p.aliased(p.matched(table))
	}
	return table
}

func (p *parser) aliased(table *Table) *Table {
	p.refuseJoin()
	if p.atMisspeltJoin() {
		p.expected("a kind of join, or AS before an alias")
	}
	pos := p.pos()
	if p.at("as") {
		pos = p.posOf(p.ahead(1))
	}
	if alias := p.alias(); alias != "" {
		table.Alias = Name{Pos: pos, Text: alias}
		if p.at("(") {
			table.Columns = p.columnNames()
		}
	}
	return table
}

// atMisspeltJoin catches "a LFET JOIN b", which is valid SQL for an inner join with
// an alias. A word that qualifies a column somewhere is taken to be an alias indeed.
func (p *parser) atMisspeltJoin() bool {
	if p.ahead(1).key != "join" || len(lookalikes(p.peek(), joinKinds)) == 0 {
		return false
	}
	if p.qualifiers == nil {
		p.qualifiers = map[string]bool{}
		for i, t := range p.tokens[1:] {
			if t.key == "." {
				p.qualifiers[strings.ToLower(p.tokens[i].text)] = true
			}
		}
	}
	return !p.qualifiers[p.peek().key]
}

func (p *parser) bareTable() *Table {
	p.descend()
	defer p.ascend()
	t, after := p.peek(), p.ahead(1)
	table := &Table{Pos: p.pos()}
	switch {
	case t.kind == stringToken:
		if t.text == "" {
			p.fail("the file's name is empty; write one such as 'data.csv', or '-' for standard input")
		}
		table.Source = File(p.take().text)
	case p.at("("):
		return p.bracketedTable()
	case p.at("lateral") && (after.key == "(" || p.ahead(2).key == "("):
		p.unsupported("LATERAL", "JOIN a subquery that does not refer to the other tables")
	case p.at("table") && (after.key == "(" || after.kind == stringToken || after.isName() && !needsAs(after.key)):
		p.take()
		return p.bareTable()
	case t.isName() && after.key == "(":
		table.Source = p.window()
	case t.isName() && !p.atClause():
		table.Source = Path(p.column().Path)
		p.refuseUnquotedFile()
	default:
		p.refuseUnquotedFile()
		p.expected("a table, a subquery, or a file's name in single quotes")
	}
	return table
}

func (p *parser) refuseUnquotedFile() {
	t := p.peek()
	if t.kind == symbolToken && strings.Contains(`./\-:*~`, t.text) || t.kind == numberToken && t.text[0] == '.' {
		p.fail("unexpected %s in a table's name; put a file's name in single quotes, as in 'data/ships.csv'", t)
	}
}

// bracketedTable reads a subquery, or tables in brackets.
func (p *parser) bracketedTable() *Table {
	pos := p.pos()
	if p.at("(", "select") || p.at("(", "with") || p.at("(", "values", "(") {
		return &Table{Pos: pos, Source: p.bracketedQuery()}
	}
	p.expect("(")
	table := p.joinsAfter(p.table())
	// Only now is it plain that "((SELECT …) UNION …)" is a query.
	if first, ok := table.Source.(*Query); ok && table.Alias.Text == "" && p.atClauseWord() {
		table = &Table{Pos: pos, Source: p.queryAfter(first)}
	}
	p.expect(")")
	return table
}

func (p *parser) window() *Window {
	w := &Window{Kind: WindowKind(strings.ToLower(p.peek().text))}
	var usage string
	var durations []**Expr
	switch w.Kind {
	case Tumble:
		usage, durations = "tumble(table, time, size)", []**Expr{&w.Size}
	case Hop:
		usage, durations = "hop(table, time, slide, size)", []**Expr{&w.Slide, &w.Size}
	case Session:
		usage, durations = "session(table, time, gap)", []**Expr{&w.Gap}
	default:
		p.unknownTableFunction()
		return w
	}
	punctuate := func(symbol string) {
		if !p.accept(symbol) {
			p.fail("expected %q, found %s; write %s", symbol, p.peek(), usage)
		}
	}
	p.take()
	punctuate("(")
	w.Input = p.windowInput()
	punctuate(",")
	w.Time = p.timeColumn(usage)
	for _, duration := range durations {
		punctuate(",")
		*duration = p.expr()
	}
	punctuate(")")
	return w
}

func (p *parser) unknownTableFunction() {
	name := p.peek()
	if strings.HasPrefix(name.key, "read_") {
		p.unsupported(name.key, "name the file itself, as in FROM 'data.csv'")
	}
	known := []string{string(Tumble), string(Hop), string(Session)}
	p.fail("no table function %s%s", name, diag.Suggest(name.text, known))
}

func (p *parser) windowInput() *Table {
	if p.at("select") || p.at("with") {
		p.fail("a subquery needs brackets of its own here")
	}
	input := p.matched(p.bareTable())
	if p.at("partition", "by") {
		p.unsupported("PARTITION BY in a window function", "list the keys in the query's GROUP BY")
	}
	return input
}

func (p *parser) timeColumn(usage string) *Expr {
	wrapped := p.accept("descriptor", "(")
	time := p.expr()
	if time.Op == Call || time.Op == Cast {
		p.failAt(time.Pos, "a window's time must be a column; compute it in a subquery, as in (SELECT *, %s AS t FROM …), and give t here", time)
	} else if time.Op != Column {
		p.failAt(time.Pos, "expected the name of the time column; write %s", usage)
	}
	if wrapped {
		p.expect(")")
	}
	return time
}
