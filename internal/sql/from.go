package sql

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/syntax"
	stored "github.com/weir/weir/internal/table"
	"github.com/weir/weir/internal/unit"
)

// A definition is an entry of WITH, and through outer all the others in scope.
// It is compiled when it is first used, so that an unused one reads no file.
type definition struct {
	syntax.NamedQuery
	outer    *definition
	compiled *relation
}

// define brings the entries of a WITH into scope.
func (c *compiler) define(entries []syntax.NamedQuery, scope *definition) *definition {
	seen := map[string]bool{}
	for _, entry := range entries {
		name := strings.ToLower(entry.Name.Text)
		if seen[name] {
			c.mistake(entry.Name.Pos, "WITH already has an entry %q; give this one another name", entry.Name.Text)
		}
		seen[name], scope = true, &definition{NamedQuery: entry, outer: scope}
	}
	return scope
}

func (c *compiler) use(d *definition) relation {
	if d.compiled == nil {
		r := c.rename(c.query(d.Query, d.outer), d.Name.Text, d.Columns)
		d.compiled = &r
	}
	return *d.compiled
}

// table compiles an entry of FROM. The conditions are those of WHERE that hold for all of its rows.
func (c *compiler) table(t *syntax.Table, scope *definition, conditions []*syntax.Expr) relation {
	var r relation
	switch source := t.Source.(type) {
	case *syntax.Query:
		r = c.query(source, scope)
	case *syntax.Join:
		r = c.join(source, t.Pos, scope, conditions)
	case *syntax.Match:
		r = c.recognize(source, t.Pos, scope)
	case *syntax.Window:
		w := c.window(t, source, scope)
		for _, condition := range conditions {
			w.note(c.tryResolve(condition, w.view))
		}
		c.requireTimes(w)
		return c.label(w)
	default:
		r = c.tableNamed(t, scope)
	}
	return c.aliased(r, t)
}

func (c *compiler) aliased(r relation, t *syntax.Table) relation {
	if t.Alias.Text == "" {
		return r
	}
	return c.rename(r, t.Alias.Text, t.Columns)
}

// rename makes r one table with the given name, and new names for its first columns.
func (c *compiler) rename(r relation, name string, first []syntax.Name) relation {
	if len(first) > len(r.columns) && !r.incomplete {
		c.mistake(first[len(r.columns)].Pos, "%s has %s, but this list names %d; take the extra names out", name, unit.Plural(int64(len(r.columns)), "column"), len(first))
		r.incomplete = true
	}
	columns, taken := slices.Clone(r.columns), names{}
	for i := range columns {
		if i < len(first) {
			columns[i].name = first[i].Text
		}
		columns[i].name = taken.take(columns[i].name)
	}
	return r.as(name, columns)
}

// tableNamed compiles a file, or an entry of WITH.
func (c *compiler) tableNamed(t *syntax.Table, scope *definition) relation {
	name, isFile := fileIn(t)
	_, isName := t.Source.(syntax.Path)
	var known []string
	for d := scope; d != nil && isName && c.spend(t.Pos, stepsPerLookup); d = d.outer {
		if strings.EqualFold(d.Name.Text, name) {
			return c.use(d)
		}
		known = append(known, d.Name.Text)
	}
	if isFile {
		return c.read(name, t)
	}
	if catalog, err := stored.Home(); err == nil && catalog.Has(name) {
		return c.read(document.TablePrefix+strings.ToLower(name), t)
	} else if err == nil {
		known = append(known, catalog.Names()...)
	}
	c.mistake(t.Pos, "no table %q%s", name, c.suggestTable(name, known))
	return unknown()
}

// suggestTable offers an entry of WITH, or a file in the working directory.
func (c *compilation) suggestTable(name string, defined []string) string {
	if hint := diag.Hint(name, defined); hint != "" {
		return hint
	}
	example := name + ".csv"
	var entries []os.DirEntry
	if c.options.Guard == nil {
		entries, _ = os.ReadDir(".")
	}
	for _, entry := range entries {
		if stem, _, _ := strings.Cut(entry.Name(), "."); strings.EqualFold(stem, name) && !entry.IsDir() {
			example = entry.Name()
			break
		}
	}
	return fmt.Sprintf("; to read a file, put its name in single quotes, as in '%s', or else define the table earlier in WITH", example)
}
