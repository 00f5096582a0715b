package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/table"
	"github.com/weir/weir/internal/table/hot"
	"github.com/weir/weir/internal/table/spread"
	"github.com/weir/weir/internal/unit"
)

func tableNodesCommand(c *console) *cobra.Command {
	return parentCommand("nodes", "Spread a table's hot tier over PostgreSQL servers, and keep them in balance", `  weir table nodes add ais east 'postgres://weir:${PGPASS}@east/ships'
  weir table nodes balance ais --apply
  weir table nodes show ais`,
		nodesShowCommand(c), nodesAddCommand(c), nodesDrainCommand(c), nodesSetCommand(c), nodesBalanceCommand(c), nodesResumeCommand(c),
		regionCommand(c, "split TABLE KEY", "Start a new region at a value of the key's first column", "split ais 367000000",
			func(ctx context.Context, k *spread.Keeper, key hot.Bound, _ []string) error { return k.Split(ctx, key) }),
		regionCommand(c, "merge TABLE KEY", "Join the region that has a key to the one before it", "merge ais 367000000",
			func(ctx context.Context, k *spread.Keeper, key hot.Bound, _ []string) error { return k.Merge(ctx, key) }),
		regionCommand(c, "move TABLE KEY NODE", "Move the region that has a key to a node", "move ais 367000000 east",
			func(ctx context.Context, k *spread.Keeper, key hot.Bound, rest []string) error {
				return k.Move(ctx, key, rest[0])
			}),
	)
}

func survey(ctx context.Context, v *table.View) (*spread.Survey, error) {
	if _, err := v.Nodes(); err != nil {
		return nil, err
	}
	s, err := v.Survey(ctx)
	if err == nil && s == nil {
		err = diag.Errorf(diag.Pos{}, "table %q: %v", v.Name, spread.NoNodes(v.Name))
	}
	return s, err
}

func nodesShowCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{Use: "show TABLE", Short: "List a table's nodes and regions, with their size and load", Example: "  weir table nodes show ais --json"}
	asJSON := cmd.Flags().Bool("json", false, "Print it as JSON.")
	cmd.RunE = onTable(func(ctx context.Context, v *table.View, _ []string) error {
		s, err := survey(ctx, v)
		if err != nil {
			return err
		} else if *asJSON {
			return c.printValue(s)
		}
		return c.print(draw.Nodes(s))
	})
	return cmd
}

func (c *console) telling(options spread.Options) spread.Options {
	options.Tell = func(news string) { fmt.Fprintln(c.stderr, prose.Printable(news)) }
	options.Warn = func(warning string) { c.warn(warning) }
	return options
}

// keep changes a table's nodes, and tells of each change.
func (c *console) keep(ctx context.Context, v *table.View, options spread.Options, work func(*spread.Keeper) error) error {
	return v.ChangeNodes(ctx, c.telling(options), func(k *spread.Keeper) error {
		if k.Unsettled != nil {
			c.warn(k.Unsettled.Error())
		}
		return work(k)
	})
}

func regionCommand(c *console, use, short, example string, work func(context.Context, *spread.Keeper, hot.Bound, []string) error) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Example: "  weir table nodes " + example}
	cmd.Flags().SetInterspersed(false) // a key may be negative
	cmd.RunE = onTable(func(ctx context.Context, v *table.View, args []string) error {
		key, err := v.Bound(args[0])
		if err != nil {
			return err
		}
		return c.keep(ctx, v, spread.Options{}, func(k *spread.Keeper) error { return work(ctx, k, key, args[1:]) })
	})
	return cmd
}

// limitFlags returns what applies the limits that were given, or nil if none was.
func limitFlags(cmd *cobra.Command) func() func(*spread.Limits) {
	var size unit.Size
	var rate unit.Rate
	limit := func(name, usage string, parse func(string, diag.Pos) error) {
		cmd.Flags().Var(&parsed{typeName: name, parse: func(text string) error {
			if text == "none" {
				return nil
			}
			return parse(text, diag.Pos{})
		}}, name, usage)
	}
	limit("size", "The most that a node's rows may take, such as 100GiB, or none.", size.ParseScalar)
	limit("rate", "The most rows that a node should read and write, such as 5000/s, or none.", rate.ParseScalar)
	return func() func(*spread.Limits) {
		changed := cmd.Flags().Changed
		if !changed("size") && !changed("rate") {
			return nil
		}
		return func(l *spread.Limits) {
			if changed("size") {
				l.MostBytes = float64(size)
			}
			if changed("rate") {
				l.MostRowsPerSec = float64(rate)
			}
		}
	}
}

func nodesAddCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "add TABLE NODE ADDRESS", Short: "Add a PostgreSQL database as a node, or give a node a new address or password",
		Example: "  weir table nodes add ais east 'postgres://weir:${PGPASS}@east/ships' --size 100GiB",
	}
	limits := limitFlags(cmd)
	cmd.RunE = onTable(func(ctx context.Context, v *table.View, args []string) error {
		return c.keep(ctx, v, spread.Options{}, func(k *spread.Keeper) error {
			if err := k.Add(ctx, spread.Node{Name: args[0], Address: hot.Postgres(args[1])}); err != nil || limits() == nil {
				return err
			}
			return k.Limit(ctx, args[0], limits())
		})
	})
	return cmd
}

func nodesSetCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "set TABLE [NODE]", Short: "Set the limits of a node or of all, or where changes are announced",
		Example: "  weir table nodes set ais --size 100GiB --rate 5000/s\n  weir table nodes set ais --webhook '${OPS_HOOK}'",
	}
	limits := limitFlags(cmd)
	webhook := cmd.Flags().String("webhook", "", "Post the start and the end of each change to this `url`, which has any secret as ${VAR}. With none, stop that.")
	cmd.RunE = onTable(func(ctx context.Context, v *table.View, args []string) error {
		hooks := cmd.Flags().Changed("webhook")
		if limits() == nil && !hooks {
			return diag.Errorf(diag.Pos{}, "say what to set, with --size, --rate or --webhook")
		} else if hooks && len(args) > 0 {
			return diag.Errorf(diag.Pos{}, "the webhook is the whole table's; leave out the node")
		} else if *webhook == "none" {
			*webhook = ""
		}
		return c.keep(ctx, v, spread.Options{}, func(k *spread.Keeper) (err error) {
			if hooks {
				err = k.SetWebhook(ctx, *webhook)
			}
			if err != nil || limits() == nil {
				return err
			}
			return k.Limit(ctx, append(args, "")[0], limits())
		})
	})
	return cmd
}

func nodesResumeCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{Use: "resume TABLE", Short: "Finish or undo the changes that have stopped", Example: "  weir table nodes resume ais"}
	cmd.RunE = onTable(func(ctx context.Context, v *table.View, _ []string) error {
		return v.ChangeNodes(ctx, c.telling(spread.Options{}), func(k *spread.Keeper) error {
			if k.Unsettled == nil && k.Untidy() > 0 {
				fmt.Fprintln(c.stderr, "Some rows that have moved are kept for queries that began earlier. Any later change deletes them.")
			}
			return k.Unsettled
		})
	})
	return cmd
}
