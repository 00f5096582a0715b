package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/table"
	"github.com/weir/weir/internal/table/delta"
	"github.com/weir/weir/internal/unit"
)

func tableCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "table", Short: "Keep rows in tables that read only what a query needs", Args: cobra.NoArgs,
		Example: `  weir table create ais --from ais.csv.gz --layout lat,lon --file-rows 2000
  weir sql "SELECT count(*) FROM ais WHERE st_distance(lat, lon, 34.1, -119.4) < 2000" --stats`,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(tableCreateCommand(c), tableLoadCommand(c), tableShowCommand(c), tableIndexCommand(c), tableLayoutCommand(c), tableTierCommand(c), tableNodesCommand(c), tableVacuumCommand(c), tableDropCommand(c))
	return cmd
}

func openTable(name string) (*table.Table, error) {
	catalog, err := table.Home()
	if err != nil {
		return nil, err
	}
	return catalog.Open(name)
}

// onTable makes a command's work on the latest version of the table that it names.
func onTable(work func(ctx context.Context, v *table.View, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		t, err := openTable(args[0])
		if err != nil {
			return err
		}
		v, err := t.View(cmd.Context(), delta.Latest)
		if err != nil {
			return err
		}
		return work(cmd.Context(), v, args[1:])
	}
}

func tableShowCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{Use: "show [NAME]", Short: "List the tables, or describe one", Args: cobra.MaximumNArgs(1), Example: "  weir table show\n  weir table show ais --json"}
	asJSON := cmd.Flags().Bool("json", false, "Print it as JSON.")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 {
			return onTable(func(ctx context.Context, v *table.View, _ []string) error {
				d, err := v.DescribeTiers(ctx)
				if err != nil {
					return err
				} else if *asJSON {
					return c.printValue(d)
				}
				return c.print(draw.StoredTable(d))
			})(cmd, args)
		}
		catalog, err := table.Home()
		if err != nil {
			return err
		} else if *asJSON {
			return c.printValue(map[string]any{"version": 1, "tables": append([]string{}, catalog.Names()...)})
		} else if catalog.Names() == nil {
			c.tell("there are no tables; weir table create makes one")
		}
		return c.print(strings.Join(append(catalog.Names(), ""), "\n"))
	}
	return cmd
}

func tableIndexCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "index NAME [INDEX]...", Short: "Add skipping indexes, and bring all of a table's up to date", Args: some("a table's name, and any indexes"),
		Example: `  weir table index ais "bloom(mmsi)" "box(lat, lon)"
  weir table index ais --drop "bloom(mmsi)"`,
	}
	drop := cmd.Flags().StringArray("drop", nil, "Remove this `index`.")
	cmd.RunE = onTable(func(ctx context.Context, v *table.View, add []string) error {
		if err := v.Redefine(ctx, func(d *table.Definition) error { return d.ChangeIndexes(v.Schema, add, *drop) }); err != nil {
			return err
		}
		return c.reindex(ctx, v)
	})
	return cmd
}

func (c *console) reindex(ctx context.Context, v *table.View) error {
	files, err := v.Reindex(ctx)
	if err == nil {
		fmt.Fprintf(c.stderr, "Indexed %s of %d, by %s.\n", unit.Plural(int64(files), "file"), len(v.Files), prose.Printable(cmp.Or(strings.Join(v.Indexes, ", "), "nothing")))
	}
	return err
}

func tableLayoutCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "layout NAME", Short: "Lay a table's files out anew, or recommend how", Args: one("a table's name"),
		Example: `  weir table layout ais --layout lat,lon,time:2
  weir table layout ais --where "time >= DATE '2018-06-03'"
  weir table layout ais --recommend --apply`,
	}
	var d table.Definition
	layoutFlags(cmd, &d)
	where := cmd.Flags().String("where", "", "Rewrite only the files that this `condition` may need.")
	recommend := cmd.Flags().Bool("recommend", false, "Print the layout and the indexes that suit the latest queries, and change nothing.")
	apply := cmd.Flags().Bool("apply", false, "With --recommend, carry the advice out.")
	asJSON := cmd.Flags().Bool("json", false, "With --recommend, print it as JSON.")
	cmd.RunE = onTable(func(ctx context.Context, v *table.View, _ []string) (err error) {
		keyed := cmd.Flags().Changed("layout")
		var condition *syntax.Expr
		switch {
		case *recommend && keyed || !*recommend && (*apply || *asJSON):
			return diag.Errorf(diag.Pos{}, "give --layout, or else --recommend with any of --apply and --json")
		case *where != "":
			if condition, err = syntax.ParseExpr(*where, diag.Pos{File: "where"}); err == nil {
				_, err = expr.BindCondition(condition, v.Schema)
			}
		}
		before := v.Definition
		if v.FileRows = cmp.Or(d.FileRows, v.FileRows); err == nil && *recommend {
			advice, err := c.advise(ctx, v, *asJSON)
			if err != nil || !*apply || !advice.Helps() {
				return err
			}
			d.Layout, d.Indexes = advice.Layout, advice.Indexes
		} else if !keyed {
			d.Layout = v.Layout
		}
		if err == nil {
			err = v.Redesign(ctx, d.Layout, v.FileRows, d.Indexes)
		}
		if err != nil {
			return err
		}
		return c.layOut(ctx, v, before, condition, d.Indexes != nil)
	})
	return cmd
}

func layoutFlags(cmd *cobra.Command, d *table.Definition) {
	cmd.Flags().StringVar(&d.Layout, "layout", "", "The `keys` that files are cut by: columns or expressions, each with an optional priority, as in lat,lon,time:2.")
	cmd.Flags().Var(&parsed{typeName: "rows", shown: fmt.Sprint(table.DefaultFileRows), parse: func(text string) (err error) {
		if d.FileRows, err = strconv.Atoi(text); err != nil || d.FileRows < 1 || d.FileRows > table.MostFileRows {
			return fmt.Errorf("it must be a whole number from 1 to %d", table.MostFileRows)
		}
		return nil
	}}, "file-rows", "The most rows in a file.")
}

func (c *console) advise(ctx context.Context, v *table.View, asJSON bool) (*table.Advice, error) {
	advice, err := v.Advise(ctx)
	if err != nil {
		return nil, err
	} else if asJSON {
		return advice, c.printValue(advice)
	}
	return advice, c.print(draw.Advice(advice))
}

// layOut rewrites some files, unless they are someone else's. If that fails, the layout is as before, since keys that fail on a row would stop loads too.
func (c *console) layOut(ctx context.Context, v *table.View, before table.Definition, where *syntax.Expr, reindex bool) error {
	if v.Folder == nil {
		w, replaced, err := v.Rewrite(ctx, where)
		if err != nil {
			if !errors.Is(err, delta.ErrConflict) { // or else the keys are those of the writer that won
				_ = v.Redesign(context.WithoutCancel(ctx), before.Layout, before.FileRows, nil) // the first error is the one to tell
			}
			return err
		}
		c.warn(w.Warnings()...)
		fmt.Fprintf(c.stderr, "Laid out %s anew: %s in place of %d.\n", unit.Plural(w.Rows, "row"), unit.Plural(int64(w.Files), "file"), replaced)
		v = w.Committed
	}
	if !reindex {
		return nil
	}
	return c.reindex(ctx, v)
}

func tableVacuumCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use: "vacuum NAME", Short: "Delete the files that have been unused for the table's retention time", Args: one("a table's name"), Example: "  weir table vacuum ais",
		RunE: onTable(func(ctx context.Context, v *table.View, _ []string) error {
			files, bytes, err := v.Vacuum(ctx, time.Now())
			if err == nil {
				fmt.Fprintf(c.stderr, "Deleted %s, of %s. Unused files are kept for %s.\n", unit.Plural(int64(files), "file"), unit.Size(bytes), unit.Duration(v.Snapshot.Retention()))
			}
			return err
		}),
	}
}

func tableDropCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{Use: "drop NAME", Short: "Forget a table", Args: one("a table's name"), Example: "  weir table drop ais --delete-rows"}
	rows := cmd.Flags().Bool("delete-rows", false, "Agree to delete the rows that are in Weir's own folder. Those at another place always stay.")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		t, err := openTable(args[0])
		switch {
		case err != nil:
			return err
		case t.OwnsFiles() && !*rows:
			return diag.Errorf(diag.Pos{}, "the rows of table %q are in Weir's own folder, and would go with it; add --delete-rows to delete them", t.Name)
		case t.Tier != nil && t.Tier.Hot == "" && !*rows:
			return diag.Errorf(diag.Pos{}, "the hot rows of table %q are in Weir's own folder, and would go with it; add --delete-rows to delete them", t.Name)
		case t.Tier != nil && t.Tier.Hot != "" && !t.OwnsFiles():
			c.tell("its files stay at " + t.Where() + ", and its hot rows at " + t.WhereHot())
		case !t.OwnsFiles():
			c.tell("its files stay at " + t.Where())
		}
		left, err := t.DropTiers(cmd.Context())
		if left != nil {
			c.warn("its hot rows could not be deleted: " + left.Error())
		}
		return err
	}
	return cmd
}

func (c *console) printValue(value any) error {
	text, err := json.MarshalIndent(value, "", "  ")
	return c.printJSON(append(text, '\n'), err)
}
