package spread

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
)

// mostRuns keeps a query of every partition within the locks that PostgreSQL has by default.
const mostRuns = 1000

// view names a node's view of a span.
func (t Tier) view(s span) string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%x-%x", string(s.low), string(s.high)))
	return fmt.Sprintf("%s_v%x", t.Name, digest[:10])
}

const listViews = "SELECT relname::text FROM pg_class WHERE relkind = 'v' AND starts_with(relname, $1 || '_v') AND pg_table_is_visible(oid)"

// makeViews gives a node those that it needs for some regions, and leaves alone the ones that are in use.
func (k *Keeper) makeViews(ctx context.Context, s *session, node int, all regions) error {
	have, err := s.strings(ctx, listViews, k.tier.Name)
	runs := all.runs()
	for i := 0; i < len(runs) && err == nil; i++ {
		if name := k.tier.view(runs.span(i)); runs[i].node == node && !slices.Contains(have, name) {
			err = s.run(ctx, fmt.Sprintf("CREATE VIEW %s AS SELECT * FROM %s WHERE %s WITH CHECK OPTION", identifier(name), k.table("rows"), k.tier.condition(runs.span(i))))
		}
	}
	return err
}

// dropViews drops those of a node that no generation leads to.
func (k *Keeper) dropViews(ctx context.Context, s *session, node int) error {
	used, err := k.router.strings(ctx, `SELECT option_value FROM pg_foreign_table, pg_options_to_table(ftoptions)
		WHERE option_name = 'table_name' AND ftserver = (SELECT oid FROM pg_foreign_server WHERE '"' || srvname || '"' = $1)`, k.tier.Server(node))
	if err != nil {
		return err
	}
	have, err := s.strings(ctx, listViews, k.tier.Name)
	for i := 0; i < len(have) && err == nil; i++ {
		if !slices.Contains(used, have[i]) {
			err = s.run(ctx, "DROP VIEW "+identifier(have[i]))
		}
	}
	return err
}

// route makes a generation's partitioned table, which nobody uses yet, and tries the way to a span.
func (k *Keeper) route(ctx context.Context, generation int64, all regions, tried span) error {
	var schema string
	if err := k.router.get(ctx, "SELECT current_schema()", nil, &schema); err != nil {
		return err
	}
	column, _ := k.tier.First()
	parent, runs := k.tier.Routes(generation), all.runs()
	statements := []string{fmt.Sprintf("CREATE TABLE %s (%s) PARTITION BY RANGE (%s)", parent, k.tier.DefineColumns(), column)}
	for i, run := range runs {
		s, low, high := runs.span(i), "MINVALUE", "MAXVALUE"
		if s.low != "" {
			low = k.tier.Literal(s.low)
		}
		if s.high != "" {
			high = k.tier.Literal(s.high)
		}
		statements = append(statements, fmt.Sprintf("CREATE FOREIGN TABLE %s PARTITION OF %s FOR VALUES FROM (%s) TO (%s) SERVER %s OPTIONS (schema_name %s, table_name %s)",
			k.table(fmt.Sprint("g", generation, "_", i)), parent, low, high, k.tier.Server(run.node), literal(schema), literal(k.tier.view(s))))
	}
	return k.router.run(ctx, append(statements, "SELECT FROM "+parent+" WHERE "+k.tier.condition(tried)+" AND move > 0 LIMIT 1")...)
}

// switching is the statement that puts a generation in use.
func (k *Keeper) switching(generation int64) string {
	return fmt.Sprintf("UPDATE %s SET generation = %d", k.table("routing"), generation)
}
