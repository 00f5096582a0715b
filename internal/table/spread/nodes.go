package spread

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/table/hot"
	"github.com/weir/weir/internal/table/provider"
)

// leastVersion is the first PostgreSQL whose publications can filter rows.
const leastVersion = 15

// Add adds a node, with no regions. The first time, the router becomes a node too, with all the rows.
// Given the name of a node that it has, it takes a new address or password for that, and stops draining it.
func (k *Keeper) Add(ctx context.Context, n Node) error {
	if !regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,62}$`).MatchString(n.Name) {
		return mistake("%q cannot name a node; use up to 63 letters, digits, dots, hyphens and underscores", n.Name)
	} else if err := n.Address.Check(); err != nil {
		return err
	} else if err := k.found(ctx, n); err != nil {
		return err
	}
	if was, err := k.named(n.Name); err == nil {
		was.Address, was.Draining = n.Address, false
		if err = k.enrol(ctx, was, true); err == nil {
			k.tell("Node %s is at %s.", n.Name, n.Address)
		}
		return errors.Join(err, k.refresh(ctx))
	}
	err := k.change(ctx, change{kind: add, destination: n.Name}, func(c *change) error {
		n.ID = int(c.id) + 1 // which no other has had
		return k.enrol(ctx, n, false, k.making(c))
	})
	if err == nil {
		k.tell("Added the node %s.", n.Name)
	}
	return err
}

// found spreads the tier over its own server, unless it is spread. That is for good, so it first looks at the node that is to follow.
func (k *Keeper) found(ctx context.Context, next Node) error {
	if k.generation > 0 {
		return nil
	} else if err := k.checkServer(ctx, k.router); err != nil {
		return err
	} else if err := k.checkNext(ctx, next); err != nil {
		return err
	} else if err := k.router.run(ctx, k.tier.defineMap()...); err != nil {
		return err
	}
	first, all := Node{ID: 1, Name: FirstNode, Address: k.tier.Router}, regions{{node: 1}}
	var generation int64
	if err := k.enrol(ctx, first, false, "INSERT INTO "+k.table("regions")+" VALUES ('', 1) ON CONFLICT DO NOTHING"); err != nil {
		return err
	} else if err := k.makeViews(ctx, k.router, first.ID, all); err != nil {
		return err
	} else if err := k.router.get(ctx, "SELECT nextval(pg_get_serial_sequence($1, 'id'))", []any{k.table("changes")}, &generation); err != nil {
		return err
	} else if err := k.route(ctx, generation, all, span{}); err != nil {
		return err
	} else if err := k.router.run(ctx, "SELECT pg_advisory_xact_lock("+k.tier.Keys(hot.Gate)+")", k.switching(generation),
		fmt.Sprint("UPDATE ", k.table("state"), " SET version = ", hot.SpreadVersion)); err != nil {
		return err
	}
	return k.refresh(ctx)
}

func (k *Keeper) checkNext(ctx context.Context, n Node) error {
	s, err := n.connect(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	if err := k.checkServer(ctx, s); err != nil {
		return err
	}
	routes, err := s.has(ctx, k.table("state"))
	if routes && n.Name != FirstNode {
		if other, err := k.routesAnother(ctx, s); err == nil && !other {
			return s.explain(mistake("that database is the node %q already", FirstNode))
		}
	}
	return err
}

func (k *Keeper) checkServer(ctx context.Context, s *session) error {
	var version int
	var level, schema, wanted string
	var standby bool
	if err := k.router.get(ctx, "SELECT current_schema()", nil, &wanted); err != nil {
		return err
	}
	switch err := s.get(ctx, "SELECT current_setting('server_version_num')::int / 10000, current_setting('wal_level'), current_schema(), pg_is_in_recovery()", nil, &version, &level, &schema, &standby); {
	case err != nil:
		return err
	case version < leastVersion:
		return s.explain(mistake("it is PostgreSQL %d, and a node needs %d or later", version, leastVersion))
	case standby:
		return s.explain(mistake("it is a standby, and a node has to take writes"))
	case level != "logical":
		return s.explain(mistake("its wal_level is %s, and moving rows needs logical; run ALTER SYSTEM SET wal_level = logical, and restart it", level))
	case schema != wanted:
		return s.explain(mistake("its tables would be in the schema %q, and replication needs them in the router's, %q", schema, wanted))
	}
	return nil
}

// enrol prepares a node's database, and then has the router take it on, together with some more statements.
func (k *Keeper) enrol(ctx context.Context, n Node, known bool, more ...string) error {
	s, err := k.enter(ctx, n)
	if err != nil {
		return err
	}
	defer s.close()
	if err := k.checkServer(ctx, s); err != nil {
		return err
	} else if err := k.checkIdentity(ctx, s, n, known); err != nil {
		return err
	}
	there, err := s.has(ctx, k.table("rows"))
	if err == nil && !there { // asking for an index that is there would hold up the writers
		err = s.run(ctx, k.tier.DefineRows()...)
	}
	if err == nil && !known {
		err = s.run(ctx, "CREATE TABLE IF NOT EXISTS "+k.table("marks")+" (change bigint, mark integer, PRIMARY KEY (change, mark))",
			"CREATE TABLE IF NOT EXISTS "+k.table("node")+" (id integer PRIMARY KEY)", "DELETE FROM "+k.table("node"), fmt.Sprintf("INSERT INTO %s VALUES (%d)", k.table("node"), n.ID))
	}
	if err != nil {
		return err
	}
	statements, err := k.defineServer(ctx, n)
	if err != nil {
		return err
	}
	return k.router.runSecret(ctx, slices.Concat(statements, []string{k.saving(n)}, more)...)
}

// checkIdentity keeps one database from being two nodes, of which each would delete the other's rows.
func (k *Keeper) checkIdentity(ctx context.Context, s *session, n Node, known bool) error {
	id, err := k.identify(ctx, s)
	switch {
	case err != nil || id == n.ID:
		return err
	case k.place(id) >= 0:
		return s.explain(mistake("that database is the node %q already", k.nodes[k.place(id)].Name))
	case known:
		return s.explain(mistake("that database does not have this node's rows; add it under another name"))
	case k.generation == 0: // it is the router
		return nil
	}
	used, err := s.has(ctx, k.table("rows"))
	if used {
		err = s.get(ctx, "SELECT EXISTS (SELECT FROM "+k.table("rows")+")", nil, &used)
	}
	if err == nil && !used {
		used, err = k.routesAnother(ctx, s)
	}
	if err == nil && used {
		return s.explain(mistake("that database has a tier of this table already; drop the tables there whose names begin with %s", k.tier.Name))
	}
	return err
}

// routesAnother reports whether a database is the router of another tier of the same table.
func (k *Keeper) routesAnother(ctx context.Context, s *session) (bool, error) {
	var own, its string
	routes, err := s.has(ctx, k.table("state"))
	if routes {
		err = errors.Join(s.get(ctx, "SELECT id FROM "+k.table("state"), nil, &its), k.router.get(ctx, "SELECT id FROM "+k.table("state"), nil, &own))
	}
	return own != its, err
}

// defineServer returns the statements that give the router its way to a node, and try that.
func (k *Keeper) defineServer(ctx context.Context, n Node) ([]string, error) {
	settings, err := n.Address.Keywords()
	if err != nil {
		return nil, err
	}
	login, server := map[string]string{}, k.tier.Server(n.ID)
	for _, key := range []string{"user", "password"} {
		if value, given := settings[key]; given {
			login[key] = value
			delete(settings, key)
		}
	}
	// No server sees a deadlock that spans several, so a statement gives up on a locked row, and is tried again.
	settings["options"] += " -c lock_timeout=1s"
	settings["fetch_size"], settings["batch_size"], settings["parallel_commit"] = "4096", "1000", "true"
	old, err := k.router.strings(ctx, `SELECT 'DROP ' || quote_ident(option_name) FROM pg_foreign_server, pg_options_to_table(srvoptions) WHERE '"' || srvname || '"' = $1`, server)
	statements := []string{"CREATE SERVER IF NOT EXISTS " + server + " FOREIGN DATA WRAPPER postgres_fdw"}
	if old != nil {
		statements = append(statements, "ALTER SERVER "+server+" OPTIONS ("+strings.Join(old, ", ")+")")
	}
	option, trial := func(key, value string) string { return identifier(key) + " " + literal(value) }, k.table("trial")
	return append(statements,
		"ALTER SERVER "+server+" OPTIONS ("+spell(settings, ", ", option)+")",
		"DROP USER MAPPING IF EXISTS FOR CURRENT_USER SERVER "+server,
		"CREATE USER MAPPING FOR CURRENT_USER SERVER "+server+" OPTIONS ("+spell(login, ", ", option)+")",
		"CREATE FOREIGN TABLE "+trial+" (id integer) SERVER "+server+" OPTIONS (table_name "+literal(k.tier.Name+"_node")+")",
		fmt.Sprintf("DO $$BEGIN IF NOT EXISTS (SELECT FROM %s WHERE id = %d) THEN RAISE 'from there, the node''s address leads to another database'; END IF; END$$", trial, n.ID),
		"DROP FOREIGN TABLE "+trial,
	), err
}

func (k *Keeper) saving(n Node) string {
	return fmt.Sprintf(`INSERT INTO %s VALUES (%d, %s, %s, %v, %v, %v, %v) ON CONFLICT (id) DO UPDATE
		SET address = excluded.address, most_bytes = excluded.most_bytes, most_load = excluded.most_load, draining = excluded.draining`,
		k.table("nodes"), n.ID, literal(n.Name), literal(string(n.Address)), n.MostBytes, n.MostRowsPerSec, n.Draining, n.Provided)
}

// Limit changes the limits of a node or, with no name, of all.
func (k *Keeper) Limit(ctx context.Context, name string, change func(*Limits)) error {
	if err := k.needNodes(); err != nil {
		return err
	} else if _, err := k.named(name); name != "" && err != nil {
		return err
	}
	var statements []string
	for _, n := range k.nodes {
		if name == "" || name == n.Name {
			change(&n.Limits)
			statements = append(statements, k.saving(n))
		}
	}
	return errors.Join(k.router.run(ctx, statements...), k.refresh(ctx))
}

// SetWebhook says where to announce changes. Empty is nowhere.
func (k *Keeper) SetWebhook(ctx context.Context, url string) error {
	if err := k.needNodes(); err != nil {
		return err
	} else if err := provider.CheckWebhook(url); url != "" && err != nil {
		return err
	}
	_, err := k.router.exec(ctx, "UPDATE "+k.table("routing")+" SET webhook = $1", url)
	return errors.Join(err, k.refresh(ctx))
}

// remove forgets a node that has no regions, and gives it back if it was lent. The router's own database keeps its empty table.
func (k *Keeper) remove(ctx context.Context, n Node) error {
	involved := func(c change) bool { return c.kind == move && (c.source == n.Name || c.destination == n.Name) }
	s, err := k.visit(ctx, n.Name)
	up := err == nil
	if up {
		s.close()
		err = k.await(ctx, involved)
	} else if wiped(err) {
		err = nil
	} else if errors.Is(err, connector.ErrUnreachable) {
		k.warn("%v; if it comes back, drop the subscriptions, replication slots and tables there whose names begin with %s", err, k.tier.Name)
		err = nil
	}
	if err != nil {
		return err
	}
	err = k.change(ctx, change{kind: remove, source: n.Name}, func(c *change) error {
		if up {
			if err := k.clear(ctx, n); err != nil {
				return err
			}
		}
		if n.Provided && k.options.Provider != nil {
			if err := k.options.Provider.Release(ctx, k.tier.Table, provider.Node{Name: n.Name, Address: string(n.Address)}); err != nil {
				return err
			}
		} else if n.Provided {
			k.warn("a provider lent %s, and none was named to take it back", n.Name)
		}
		return k.router.run(ctx, "DROP SERVER IF EXISTS "+k.tier.Server(n.ID)+" CASCADE", fmt.Sprint("DELETE FROM ", k.table("nodes"), " WHERE id = ", n.ID), k.making(c))
	})
	if err == nil {
		k.tell("Removed the node %s.", n.Name)
		err = k.await(ctx, involved)
	}
	return err
}

// clear drops a node's tables, if its address still leads to them.
func (k *Keeper) clear(ctx context.Context, n Node) error {
	s, err := k.enter(ctx, n)
	if err != nil {
		return err
	}
	defer s.close()
	id, err := k.identify(ctx, s)
	if err != nil || id != n.ID {
		return err
	}
	routes, err := s.has(ctx, k.table("state"))
	tables, views := k.table("marks")+", "+k.table("node"), []string(nil)
	if err == nil && routes {
		views, err = s.strings(ctx, listViews, k.tier.Name)
	} else {
		tables += ", " + k.table("rows")
	}
	if err != nil {
		return err
	}
	statements := []string{"DROP TABLE " + tables + " CASCADE"}
	for _, view := range views {
		statements = append(statements, "DROP VIEW "+identifier(view))
	}
	return s.run(ctx, statements...)
}

// Destroy deletes all that spreading has added to a tier, and the rows on its other nodes. It waits for the queries that are reading them.
func (t Tier) Destroy(ctx context.Context) error {
	k, err := t.Keep(ctx, Options{})
	if err != nil {
		return err
	}
	defer k.Close()
	if there, err := k.router.has(ctx, k.table("routing")); !there {
		return err
	}
	// With the state gone, nobody can start on the tier.
	statements := []string{"DROP TABLE " + k.table("state"), "DROP TABLE IF EXISTS " + t.Routes(k.generation)}
	for _, c := range k.changes {
		statements = append(statements, "DROP TABLE IF EXISTS "+t.Routes(c.generation)+", "+t.Routes(c.id))
	}
	for _, n := range k.nodes {
		statements = append(statements, "DROP SERVER IF EXISTS "+t.Server(n.ID)+" CASCADE")
	}
	for _, suffix := range []string{"routing", "regions", "nodes", "changes", "load"} {
		statements = append(statements, "DROP TABLE "+k.table(suffix))
	}
	if err := k.router.run(ctx, append(statements, "DROP SEQUENCE "+k.table("slots"))...); err != nil {
		return err
	}
	left := k.Unsettled
	for _, n := range k.nodes {
		left = errors.Join(left, k.clear(ctx, n))
	}
	if k.Unsettled != nil {
		left = fmt.Errorf("%w; a move had stopped, so look for a subscription, a publication and replication slots of its too", left)
	}
	return left
}
