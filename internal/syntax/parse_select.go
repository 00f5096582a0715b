package syntax

import "strings"

// selectClauses reads from SELECT to QUALIFY.
func (p *parser) selectClauses() *Select {
	s := &Select{Pos: p.pos()}
	p.windows = &windowScope{}
	p.selectList(s)
	if p.accept("from") {
		s.From = p.from()
	}
	s.Where = p.condition("where")
	p.groupBy(s)
	s.Having = p.condition("having")
	p.windowClause()
	s.Qualify = p.condition("qualify")
	return s
}

func (p *parser) selectList(s *Select) {
	p.refuseStatement()
	if p.at("from") {
		p.giveUp("a query begins with SELECT; write SELECT * FROM …")
	}
	p.expect("select")
	s.Distinct = !p.accept("all") && p.accept("distinct")
	switch {
	case s.Distinct && p.at("on"):
		p.unsupported("DISTINCT ON", "use QUALIFY row_number() OVER (PARTITION BY … ORDER BY …) = 1")
	case p.at("top") && p.ahead(1).kind == numberToken:
		p.unsupported("TOP", "end the query with LIMIT")
	}
	s.Items = entries(p, func() Item {
		item := p.item()
		if p.at("into") {
			p.unsupported("SELECT INTO", "redirect the query's output, or use a workflow with a sink")
		}
		return item
	}, `"," or FROM`)
}

func (p *parser) condition(keyword string) *Expr {
	if !p.accept(keyword) {
		return nil
	}
	e := p.expr()
	p.endClause("AND, OR or the next clause")
	return e
}

// acceptBy takes GROUP BY or ORDER BY.
func (p *parser) acceptBy(keyword string) bool {
	if !p.accept(keyword) {
		return false
	}
	p.expect("by")
	return true
}

func (p *parser) groupBy(s *Select) {
	pos := p.pos()
	if !p.acceptBy("group") {
		return
	}
	s.GroupPos = pos
	if s.GroupByAll = p.accept("all"); s.GroupByAll {
		p.endClause("the next clause")
		return
	}
	s.GroupBy = entries(p, func() *Expr {
		const instead = "write one query for each grouping, with UNION ALL between them"
		switch {
		case p.at("grouping", "sets"):
			p.unsupported("GROUPING SETS", instead)
		case p.at("rollup", "("), p.at("cube", "("):
			p.unsupported(strings.ToUpper(p.peek().key), instead)
		}
		return p.expr()
	}, `"," or the next clause`)
}

func (p *parser) windowClause() {
	if !p.accept("window") {
		return
	}
	scope := p.windows
	scope.byName = map[string]*Over{}
	p.windows = nil // a call inside a definition must not use one, or a window could contain itself
	entries(p, func() *Over {
		name := p.placedName("a name for the window")
		key := strings.ToLower(name.Text)
		if scope.byName[key] != nil {
			p.failAt(name.Pos, "window %q is defined twice; rename one", name.Text)
		}
		p.expect("as")
		over := p.namedWindowDefinition(scope)
		scope.names, scope.byName[key] = append(scope.names, name.Text), over
		return over
	}, `"," or the next clause`)
	p.windows = scope
}

// entries reads a clause that is a list. Follows says what may come after an entry.
func entries[T any](p *parser, entry func() T, follows string) []T {
	all := list(p, func() T {
		one := entry()
		if !p.at(",") {
			p.expectClauseEnd(follows)
		}
		return one
	})
	p.endClause(follows)
	return all
}

// endClause requires that a clause ends here, and after a mistake finds the next one.
func (p *parser) endClause(follows string) {
	p.expectClauseEnd(follows)
	p.resume(p.clauseDepth, p.atClause)
}

func (p *parser) expectClauseEnd(follows string) {
	if !p.atClauseWord() && !p.at(")") && !p.at(";") {
		p.expectEnd(follows)
	}
}

// atClauseWord reports whether the next word begins a clause, given that no name can stand here.
func (p *parser) atClauseWord() bool {
	switch p.peek().key {
	case "from", "where", "group", "having", "window", "qualify", "union", "intersect", "except",
		"order", "limit", "offset", "fetch":
		return true
	}
	return false
}

// atClause reports whether a clause begins here, where a name could stand too: it
// goes by what follows the word.
func (p *parser) atClause() bool {
	switch after := p.ahead(1); p.peek().key {
	case "group", "order":
		return after.key == "by"
	case "limit", "offset":
		return after.kind == numberToken
	case "fetch":
		return after.key == "first" || after.key == "next"
	case "window":
		return after.isName() && p.ahead(2).key == "as"
	case "from":
		if p.next > 1 && p.tokens[p.next-1].key == "distinct" && p.tokens[p.next-2].key != "select" {
			return false // IS DISTINCT FROM
		}
	}
	return p.atClauseWord() && !p.atMisusedWord()
}

// atMisusedWord reports whether a reserved word stands where only a column would.
func (p *parser) atMisusedWord() bool {
	after := p.ahead(1).key
	return isReserved(p.peek().key) && (after == "," || after == "from" || levelOf(after) == compareLevel)
}
