package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/learn"
	"github.com/weir/weir/internal/load"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/optimizer"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/table"
	"github.com/weir/weir/internal/unit"
)

// loading holds what weir table create and weir table load share.
type loading struct {
	*running
	source   endpoint.Source
	withHome func(func(*learn.Home) error) error
}

func newLoading(cmd *cobra.Command, c *console) *loading {
	l := &loading{running: &running{console: c}, withHome: homeFlag(cmd, c)}
	l.platform.Local.Streams = c.streams()
	keyFlag(cmd, "from", "data", &l.source, "from", "The rows to load: "+anyRows+".")
	rejectsFlag(cmd, &l.source)
	readFlags(cmd, &l.source)
	return l
}

func tableLoadCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{Use: "load TABLE --from DATA", Short: "Add rows to a table, all or none", Example: "  weir table load ais --from 'june/*.csv.gz'"}
	l := newLoading(cmd, c)
	again := cmd.Flags().Bool("again", false, "Load the files even if they have been loaded as they are.")
	cmd.RunE = onTable(func(ctx context.Context, v *table.View, _ []string) error {
		if l.source.From.Text == "" {
			return diag.Errorf(diag.Pos{}, "say what to load, with --from")
		}
		passed := int64(0)
		l.source.Expected, l.source.PassOver = v.Schema, func(digest string) bool {
			if *again || !v.Loaded(digest) {
				return false
			}
			passed++
			return true
		}
		return l.load(ctx, *again, func(_ *endpoint.Input, digests []string) (*table.View, error) {
			if passed > 0 && !v.Loaded(digests...) {
				c.tell(fmt.Sprintf("passing over %s that table %q has had already", unit.Plural(passed, "file"), v.Name))
			}
			return v, nil
		})
	})
	return cmd
}

// load runs a workflow from the source to the table that target gives.
func (l *loading) load(ctx context.Context, again bool, target load.Target) error {
	began := time.Now()
	f, err := load.Table(ctx, &l.source, l.streams(), again, target)
	if err != nil {
		return err
	} else if f.Workflow == nil {
		l.tell(fmt.Sprintf("table %q has had these files already, so nothing was added; weir table load --again adds them once more", f.Table.Name))
		return nil
	}
	err = l.withHome(func(home *learn.Home) error {
		return withPlan(ctx, f.Workflow, optimizer.Config{}, home, func(p *plan.Plan) error { return l.run(ctx, p, home, false) })
	})
	if err == nil {
		fmt.Fprintf(l.stderr, "Added %s to table %q, in %s, in %s.\n",
			unit.Plural(f.Writer.Rows, "row"), f.Table.Name, unit.Plural(int64(f.Writer.Files), "file"), unit.Seconds(time.Since(began).Seconds()))
	}
	return err
}
