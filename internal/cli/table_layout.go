package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/table"
	"github.com/weir/weir/internal/table/delta"
	"github.com/weir/weir/internal/unit"
)

func tableLayoutCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "layout TABLE", Short: "Lay a table's files out anew, or recommend how",
		Example: `  weir table layout ais --layout lat,lon,time:2
  weir table layout ais --where "time >= DATE '2018-06-03'"
  weir table layout ais --recommend --apply`,
	}
	var d table.Definition
	layoutFlags(cmd, &d, 0, " By default, as the table has it.")
	where := cmd.Flags().String("where", "", "Rewrite only the files that this `condition` may need.")
	recommend := cmd.Flags().Bool("recommend", false, "Print the layout and the indexes that suit the latest queries, and change nothing.")
	apply := cmd.Flags().Bool("apply", false, "With --recommend, carry the advice out.")
	asJSON := cmd.Flags().Bool("json", false, "With --recommend, print it as JSON.")
	cmd.RunE = onTable(func(ctx context.Context, v *table.View, _ []string) (err error) {
		keyed := cmd.Flags().Changed("layout")
		if err := cmp.Or(atMostOne(cmd, "layout", "recommend"), onlyWith(cmd, "recommend", "apply", "json")); err != nil {
			return err
		}
		var condition *syntax.Expr
		if *where != "" {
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

func layoutFlags(cmd *cobra.Command, d *table.Definition, fileRows int, otherwise string) {
	cmd.Flags().StringVar(&d.Layout, "layout", "", "The `keys` that files are cut by: columns or expressions, each with an optional priority, as in lat,lon,time:2."+otherwise)
	countFlag(cmd, "file-rows", &d.FileRows, fileRows, 1, table.MostFileRows, "The most rows in a file."+otherwise)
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
