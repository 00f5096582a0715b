package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/table"
	"github.com/weir/weir/internal/table/provider"
	"github.com/weir/weir/internal/table/spread"
)

// providerFlags returns what gives the provider that the flags name, if any.
func providerFlags(cmd *cobra.Command) func() (spread.Options, error) {
	program := cmd.Flags().String("provider", "", "A `program` that lends nodes and takes them back.")
	set := cmd.Flags().String("statefulset", "", "The `name` of a Kubernetes StatefulSet that does so instead, with any namespace and a slash before it.")
	address := cmd.Flags().String("pod-address", "", "With --statefulset, the postgres:// `address` of a pod, with {pod} for its name.")
	return func() (o spread.Options, err error) {
		if err = cmp.Or(atMostOne(cmd, "provider", "statefulset"), onlyWith(cmd, "statefulset", "pod-address"), onlyWith(cmd, "pod-address", "statefulset")); err != nil {
			return o, err
		} else if *program != "" {
			o.Provider = provider.Command(*program)
		} else if *set != "" {
			o.Provider, err = provider.StatefulSet(*set, *address)
		}
		return o, err
	}
}

func nodesDrainCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{Use: "drain TABLE NODE", Short: "Move a node's regions to the others, and remove it", Example: "  weir table nodes drain ais east"}
	options := providerFlags(cmd)
	cmd.RunE = onTable(func(ctx context.Context, v *table.View, args []string) error {
		o, err := options()
		if err != nil {
			return err
		}
		return c.keep(ctx, v, o, func(k *spread.Keeper) error {
			_, err := k.Drain(ctx, args[0], 0)
			return err
		})
	})
	return cmd
}

func nodesBalanceCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "balance TABLE", Short: "Propose the fewest moves that even out a table's nodes, or make them",
		Example: "  weir table nodes balance ais\n  weir table nodes balance ais --watch --provider ./lend-node",
	}
	var tolerance float64
	every, options := spread.LoadWindow, providerFlags(cmd)
	apply := cmd.Flags().Bool("apply", false, "Carry the proposal out.")
	watch := cmd.Flags().Bool("watch", false, "Go on doing so until interrupted.")
	asJSON := cmd.Flags().Bool("json", false, "Print the proposal as JSON.")
	durationFlag(cmd, "interval", &every, every, "With --watch, the time between looks.")
	numberFlag(cmd, "tolerance", &tolerance, "0.15", func(x float64) bool { return x > 0 && x < 1 }, "a number between 0 and 1, as 0.2 is for 20%",
		"How far from its fair share a node may be.")
	cmd.RunE = onTable(func(ctx context.Context, v *table.View, _ []string) error {
		o, err := options()
		switch err := cmp.Or(err, atMostOne(cmd, "watch", "json"), onlyWith(cmd, "watch", "interval")); {
		case err != nil:
			return err
		case o.Provider != nil && !*apply && !*watch:
			return diag.Errorf(diag.Pos{}, "a provider is asked only with --apply or --watch")
		case *watch:
			return c.keepBalancing(ctx, v.Name, o, tolerance, every)
		}
		p, err := c.balance(ctx, v, o, tolerance, *apply)
		if p != nil && *asJSON {
			err = errors.Join(err, c.printValue(p))
		} else if p != nil && err == nil {
			err = c.print(draw.Proposal(p, *apply))
		}
		if err == nil && !p.Fits {
			return exit(exitNoPlan)
		}
		return err
	})
	return cmd
}

func (c *console) balance(ctx context.Context, v *table.View, o spread.Options, tolerance float64, apply bool) (p *spread.Proposal, err error) {
	if apply {
		err = c.keep(ctx, v, o, func(k *spread.Keeper) (err error) {
			p, err = k.Balance(ctx, tolerance)
			return err
		})
		return p, err
	}
	s, err := survey(ctx, v)
	if err != nil {
		return nil, err
	}
	return s.Propose(ctx, tolerance), nil
}

// keepBalancing outlasts whatever goes wrong but a mistake at the start, and says each thing that is wrong once.
func (c *console) keepBalancing(ctx context.Context, name string, o spread.Options, tolerance float64, every time.Duration) error {
	said, first := "", true
	return c.watchTable(ctx, name, every, func(v *table.View) error {
		p, err := c.balance(ctx, v, o, tolerance, true)
		if first && diag.IsBadInput(err) && p == nil || ctx.Err() != nil {
			return err
		}
		wrong := ""
		if first = false; err != nil {
			wrong = fmt.Sprintf("%v; trying again", err)
		} else if p.Why != "" {
			wrong = p.Why
		}
		if wrong != said && wrong != "" {
			c.warn(wrong)
		}
		said = wrong
		return nil
	})
}
