// Package spread lays a hot tier out over PostgreSQL servers, and changes that while rows are read and written.
//
// The tier's own server is the router. Each node has one table of rows, and a view of each range of keys that it owns. The router
// has a partitioned table of foreign tables over those views. A move builds the next such table beside the one in use, so it
// waits for no reader, and takes effect by changing one number. Begin with [Tier.Survey] to look, and [Tier.Keep] to change.
package spread

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/table/hot"
)

// A Tier is one in PostgreSQL, which may have been spread.
type Tier struct {
	Table  string
	Router hot.Postgres
	hot.Shape
}

// FirstNode is what the router's own database is called as a node.
const FirstNode = "first"

// A Node is a database that can hold regions.
type Node struct {
	ID   int    `json:"-"`
	Name string `json:"name"`
	// Address has any password as ${VARIABLE}.
	Address hot.Postgres `json:"address"`
	Limits
	// Draining marks one that is to be removed, and Provided one that a provider has lent.
	Draining bool `json:"draining"`
	Provided bool `json:"provided"`
}

// Limits say what a node can take. Zero is no limit.
type Limits struct {
	MostBytes      float64 `json:"max_bytes,omitempty"`
	MostRowsPerSec float64 `json:"max_rows_per_s,omitempty"`
}

// defineMap returns the statements that make the router's tables. They are a stored format, of [hot.SpreadVersion].
func (t Tier) defineMap() []string {
	create := func(suffix, columns string) string {
		return "CREATE TABLE IF NOT EXISTS " + t.Shape.Table(suffix) + " (" + columns + ")"
	}
	return []string{
		"SELECT pg_advisory_xact_lock(2003134834)", // as when a tier is made, since two may not both make the extension
		"CREATE EXTENSION IF NOT EXISTS postgres_fdw",
		create("routing", "one integer PRIMARY KEY, generation bigint NOT NULL, webhook text NOT NULL"),
		"INSERT INTO " + t.Shape.Table("routing") + " VALUES (1, 0, '') ON CONFLICT DO NOTHING",
		create("nodes", "id integer PRIMARY KEY, name text UNIQUE NOT NULL, address text NOT NULL, most_bytes float8 NOT NULL, most_load float8 NOT NULL, draining boolean NOT NULL, provided boolean NOT NULL"),
		create("regions", "low bytea PRIMARY KEY, node integer NOT NULL REFERENCES "+t.Shape.Table("nodes")),
		create("changes", `id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, kind text NOT NULL, low bytea NOT NULL, high bytea NOT NULL, source text NOT NULL, destination text NOT NULL,
			generation bigint NOT NULL, made boolean NOT NULL DEFAULT false, ended boolean NOT NULL DEFAULT false, slots text NOT NULL DEFAULT '', readers text[]`),
		"CREATE UNLOGGED TABLE IF NOT EXISTS " + t.Shape.Table("load") + " (slot integer PRIMARY KEY, at timestamptz NOT NULL, key bytea NOT NULL, weight float8 NOT NULL)",
		"CREATE UNLOGGED SEQUENCE IF NOT EXISTS " + t.Shape.Table("slots"),
	}
}

// A layout is what the router's tables say.
type layout struct {
	generation int64
	webhook    string
	nodes      []Node
	regions    regions
	changes    []change
}

// readLayout returns one of generation 0 for a tier that has not been spread.
func (t Tier) readLayout(ctx context.Context, router *session) (l layout, err error) {
	err = pgx.BeginTxFunc(ctx, router.conn, pgx.TxOptions{IsoLevel: pgx.RepeatableRead}, func(pgx.Tx) error {
		if there, err := router.has(ctx, t.Shape.Table("routing")); err != nil || !there {
			return err
		} else if err := router.get(ctx, "SELECT generation, webhook FROM "+t.Shape.Table("routing"), nil, &l.generation, &l.webhook); err != nil {
			return err
		}
		var low, high []byte
		var n Node
		var c change
		if err := router.each(ctx, "SELECT * FROM "+t.Shape.Table("nodes")+" ORDER BY id", nil,
			[]any{&n.ID, &n.Name, &n.Address, &n.MostBytes, &n.MostRowsPerSec, &n.Draining, &n.Provided}, func() { l.nodes = append(l.nodes, n) }); err != nil {
			return err
		} else if err := router.each(ctx, "SELECT * FROM "+t.Shape.Table("regions")+" ORDER BY low", nil,
			[]any{&low, &n.ID}, func() { l.regions = append(l.regions, region{hot.Bound(low), n.ID}) }); err != nil {
			return err
		}
		return router.each(ctx, "SELECT id, kind, low, high, source, destination, generation, made, ended, slots FROM "+t.Shape.Table("changes")+" ORDER BY id", nil,
			[]any{&c.id, &c.kind, &low, &high, &c.source, &c.destination, &c.generation, &c.made, &c.ended, &c.slots}, func() {
				c.span = span{hot.Bound(low), hot.Bound(high)}
				l.changes = append(l.changes, c)
			})
	})
	return l, router.explain(err)
}

func (l layout) named(name string) (Node, error) {
	var names []string
	for _, n := range l.nodes {
		if names = append(names, n.Name); n.Name == name {
			return n, nil
		}
	}
	return Node{}, diag.Errorf(diag.Pos{}, "it has no node %q%s", name, diag.Suggest(name, names))
}

// place returns the position of the node with an id.
func (l layout) place(id int) int {
	return slices.IndexFunc(l.nodes, func(n Node) bool { return n.ID == id })
}

// condition holds for the rows of a span.
func (t Tier) condition(s span) string {
	column, _ := t.First()
	parts := []string{column + " IS NOT NULL"}
	if s.low != "" {
		parts[0] = column + " >= " + t.Literal(s.low)
	}
	if s.high != "" {
		parts = append(parts, column+" < "+t.Literal(s.high))
	}
	return strings.Join(parts, " AND ")
}

// words describes a span, as in 100 ≤ id < 200.
func (t Tier) words(s span) string {
	switch column := t.Columns[t.Key[0]].Name; {
	case s == span{}:
		return "every " + column
	case s.low == "":
		return fmt.Sprint(column, " < ", t.Text(s.high))
	case s.high == "":
		return fmt.Sprint(column, " ≥ ", t.Text(s.low))
	default:
		return fmt.Sprint(t.Text(s.low), " ≤ ", column, " < ", t.Text(s.high))
	}
}
