package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/learn"
	"github.com/weir/weir/internal/load"
	"github.com/weir/weir/internal/optimizer"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/platform/agent"
	"github.com/weir/weir/internal/workflow"
)

// planning holds the flags that weir plan and weir run share.
type planning struct {
	*console
	load   workflow.Options
	config optimizer.Config
	home   func(func(*learn.Home) error) error
}

func newPlanning(cmd *cobra.Command, c *console) *planning {
	p := &planning{console: c, load: workflow.Options{Streams: c.streams(), From: map[string]string{}, Survey: agent.Survey}, home: homeFlag(cmd, c)}
	cmd.Flags().StringVar(&p.load.Network, "network", "", "A network `file` to use instead of the workflow's.")
	cmd.Flags().StringVar(&p.load.Goal, "goal", "", "A goal `file` to use instead of the workflow's.")
	cmd.Flags().StringVar(&p.load.Dictionary, "dictionary", "", "A dictionary `file` to use instead of the workflow's.")
	pairsFlag(cmd, "from", "source=path", nil, "Have a source read something else. Without {site} in the path, only the source's first site reads.",
		func(name, path string) error { p.load.From[name] = path; return nil })
	searchFlags(cmd, &p.config.Algorithm, &p.config.TimeLimit)
	return p
}

// with plans the workflows together, and uses the plan while their sources are open.
func (p *planning) with(ctx context.Context, paths []string, use func(*plan.Plan, *learn.Home) error) error {
	w, members, err := load.Workflows(ctx, paths, p.load)
	if err != nil {
		return err
	}
	config, watcher := p.config, p.watch()
	defer watcher.stop()
	if config.Members = members; watcher != nil {
		config.Progress = watcher.tell
	}
	return p.home(func(home *learn.Home) error {
		return withPlan(ctx, w, config, home, func(best *plan.Plan) error {
			watcher.stop()
			return use(best, home)
		})
	})
}

func withPlan(ctx context.Context, w *workflow.Workflow, config optimizer.Config, home *learn.Home, use func(*plan.Plan) error) error {
	config.Knowledge = home.Knowledge
	p, err := optimizer.Optimize(ctx, w, config)
	if err == nil {
		err = use(p)
	}
	return errors.Join(err, w.Close())
}
