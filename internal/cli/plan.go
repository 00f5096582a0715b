package cli

import (
	"bytes"
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/optimizer"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/workflow"
)

// planning holds the flags that weir plan and weir run share.
type planning struct {
	load   workflow.Options
	config optimizer.Config
}

func newPlanning(cmd *cobra.Command, c *console) *planning {
	p := &planning{load: workflow.Options{Streams: c.streams(), From: map[string]string{}}}
	cmd.Flags().StringVar(&p.load.Network, "network", "", "A network `file` to use instead of the workflow's.")
	cmd.Flags().StringVar(&p.load.Goal, "goal", "", "A goal `file` to use instead of the workflow's.")
	cmd.Flags().StringVar(&p.load.Dictionary, "dictionary", "", "A dictionary `file` to use instead of the workflow's.")
	pairsFlag(cmd, "from", "Has a source read something else: `SOURCE=PATH`. Without {site} in the path, only the source's first site reads.",
		func(name, path string) error { p.load.From[name] = path; return nil })
	searchFlags(cmd, &p.config.Algorithm, &p.config.TimeLimit)
	return p
}

// with plans the workflow at path, and uses the plan while its sources are open.
func (p *planning) with(ctx context.Context, path string, use func(*plan.Plan) error) error {
	w, err := loadWorkflow(ctx, path, p.load)
	if err != nil {
		return err
	}
	return withPlan(ctx, w, p.config, use)
}

func withPlan(ctx context.Context, w *workflow.Workflow, config optimizer.Config, use func(*plan.Plan) error) error {
	p, err := optimizer.Optimize(ctx, w, config)
	if err == nil {
		err = use(p)
	}
	return errors.Join(err, w.Close())
}

func planCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "plan WORKFLOW", Short: "Print a workflow's best plan, and why", Args: one("a workflow file"),
		Example: "  weir plan examples/ships/workflow.yaml\n  weir plan examples/ships/workflow.yaml --mermaid",
	}
	planning := newPlanning(cmd, c)
	planning.load.PlanOnly = true
	asJSON := cmd.Flags().Bool("json", false, "Print the plan as JSON.")
	asMermaid := cmd.Flags().Bool("mermaid", false, "Print the plan as a Mermaid flowchart.")
	problem := cmd.Flags().String("problem", "", "Save the placement problem in this `file`, for weir solve.")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *asJSON && *asMermaid {
			return diag.Errorf(diag.Pos{}, "choose --json or --mermaid, not both")
		}
		if *problem != "" {
			planning.config.SaveProblem = func(p *search.Problem) error { return saveProblem(*problem, p) }
		}
		return planning.with(cmd.Context(), args[0], func(p *plan.Plan) error {
			c.warn(p.Warnings...)
			switch {
			case *asJSON:
				text, err := draw.JSON(p)
				if err != nil {
					return err
				}
				return c.print(string(text))
			case *asMermaid:
				return c.print(draw.Mermaid(p))
			}
			return c.print(draw.Text(p, true))
		})
	}
	return cmd
}

func saveProblem(path string, p *search.Problem) error {
	var text bytes.Buffer
	if err := p.Write(&text); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o666)
}
