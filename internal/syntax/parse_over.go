package syntax

import (
	"strings"

	"github.com/weir/weir/internal/diag"
)

// A windowScope holds the WINDOW clause of one SELECT.
type windowScope struct {
	names  []string
	byName map[string]*Over // in lower case
}

// A windowUse is a window that builds on a named one, which may be defined later in the text.
type windowUse struct {
	over    *Over
	base    token
	scope   *windowScope
	extends bool // more than the name was written
}

// over reads a window's name, or its definition in brackets.
func (p *parser) over() *Over {
	use := windowUse{over: &Over{}, scope: p.windows}
	if p.at("(") {
		p.windowDefinition(&use)
	} else {
		use.base = p.take()
	}
	if use.base.isName() {
		p.windowUses = append(p.windowUses, use)
	}
	return use.over
}

// namedWindowDefinition reads a window of the WINDOW clause, which may build on an earlier one.
func (p *parser) namedWindowDefinition(scope *windowScope) *Over {
	use := windowUse{over: &Over{}, scope: scope}
	if p.windowDefinition(&use); use.base.isName() {
		if err := use.resolve(); err != nil {
			p.failAt(p.posOf(use.base), "%v", err)
		}
	}
	return use.over
}

// windowDefinition reads a window in brackets into use.
func (p *parser) windowDefinition(use *windowUse) {
	over := use.over
	p.expect("(")
	switch p.peek().key {
	case "partition", "order", "rows", "range", "groups":
	default:
		if p.peek().isName() {
			use.base = p.take()
			use.extends = !p.at(")")
		}
	}
	if p.accept("partition") {
		p.expect("by")
		over.Partition = list(p, p.expr)
	}
	if p.accept("order") {
		p.expect("by")
		over.Order = list(p, p.order)
	}
	if p.at("groups") {
		p.unsupported("a GROUPS frame", "use ROWS or RANGE")
	}
	if p.at("rows") || p.at("range") {
		over.Frame = p.frame()
	}
	if !p.accept(")") {
		p.expected(`PARTITION BY, ORDER BY, ROWS, RANGE or ")", in that order`)
	}
}

func (p *parser) frame() Frame {
	frame := Frame{Rows: p.take().key == "rows"}
	between := p.accept("between")
	frame.Preceding = p.frameBound()
	if between {
		p.expect("and")
		if pos := p.pos(); !p.accept("current", "row") {
			p.frameBound()
			p.failAt(pos, "a frame that ends before the current row is not supported; "+
				"end it at CURRENT ROW, and take lag() of the result")
		}
	}
	if p.at("exclude") {
		p.unsupported("EXCLUDE in a frame", "subtract the row's own value from the result")
	}
	return frame
}

// frameBound returns how far back a bound lies, or nil if it is unbounded.
func (p *parser) frameBound() *Expr {
	pos := p.pos()
	if p.accept("current", "row") {
		return &Expr{Op: Number, Pos: pos, Text: "0"}
	}
	var distance *Expr
	if !p.accept("unbounded") {
		distance = p.expr()
	}
	if p.at("following") {
		p.failAt(pos, "a FOLLOWING frame is not supported, because a stream's later rows have not arrived; "+
			"end the frame at CURRENT ROW")
	}
	p.expect("preceding")
	return distance
}

// resolveWindows copies each named window into the windows that use it.
func (p *parser) resolveWindows(errs *diag.List) {
	for _, use := range p.windowUses {
		if errs.Len() < MaxErrors {
			errs.Add(diag.Within(use.resolve(), p.posOf(use.base), ""))
		}
	}
}

// resolve completes the window from its base. A mistake has no position yet.
func (use windowUse) resolve() error {
	if use.scope == nil || len(use.scope.names) == 0 {
		return diag.Errorf(diag.Pos{}, "no window %q is defined here; write OVER (PARTITION BY … ORDER BY …)", use.base.text)
	}
	base, over := use.scope.byName[strings.ToLower(use.base.text)], use.over
	switch {
	case base == nil:
		return diag.Errorf(diag.Pos{}, "no window %q is defined%s", use.base.text, diag.Suggest(use.base.text, use.scope.names))
	case over.Partition != nil:
		return diag.Errorf(diag.Pos{}, "a window built on %q takes its PARTITION BY; write the window out in full", use.base.text)
	case over.Order != nil && base.Order != nil:
		return diag.Errorf(diag.Pos{}, "window %q already has an ORDER BY; write the window out in full", use.base.text)
	case use.extends && base.Frame != Frame{}:
		return diag.Errorf(diag.Pos{}, "window %q has a frame, so nothing can be added to it; write the window out in full",
			use.base.text)
	}
	over.Partition = base.Partition
	if over.Order == nil {
		over.Order = base.Order
	}
	if !use.extends {
		over.Frame = base.Frame
	}
	return nil
}
