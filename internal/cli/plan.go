package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/infore"
	"github.com/weir/weir/internal/learn"
	"github.com/weir/weir/internal/optimizer"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/search"
)

// defaultMovePrice lets an operator move when that gains a hundredth of the goal.
const defaultMovePrice = 0.01

func planCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "plan WORKFLOW...", Short: "Print the best plan for a workflow, or for several together, and why",
		Args: strayObjectives,
		Example: `  weir plan workflow.yaml
  weir plan workflow.yaml --pareto=money,latency
  weir plan workflow.yaml --json > running.json
  weir plan workflow.yaml --current running.json --move-price 0.05`,
	}
	planning := newPlanning(cmd, c)
	planning.load.PlanOnly, planning.config.PlanOnly = true, true
	config := &planning.config
	asJSON := cmd.Flags().Bool("json", false, "Print the plan as JSON.")
	asMermaid := cmd.Flags().Bool("mermaid", false, "Print the plan as a Mermaid flowchart.")
	asINFORE := cmd.Flags().Bool("infore", false, "Print the plan as INFORE's placementSites, in JSON.")
	problem := &saved{what: "problem", start: "{"}
	problem.flag(cmd, "problem", "Save the placement problem in this file, for weir solve.")
	drawing := htmlFlag(cmd)
	export := cmd.Flags().String("export", "", "Save the SQL of each nest on Flink or Spark in this `folder`.")
	current := cmd.Flags().String("current", "", "Re-plan from the plan that is running: a `file` that weir plan --json printed.")
	config.MovePrice = defaultMovePrice
	numberFlag(cmd, "move-price", &config.MovePrice, fmt.Sprint(defaultMovePrice), func(x float64) bool { return x >= 0 && x <= search.MaxNumber },
		"a plain number, 0 or more; 0.05 is 5% of the least that an objective can be",
		"What each operator that leaves its place in --current adds to the cost, in which an objective at its best counts as its weight.")
	paretoFlag(cmd, &config.Pareto, &config.ParetoOver)
	searchMemoryFlag(cmd, &config.MemoryBytes)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if err := cmp.Or(atMostOne(cmd, "json", "mermaid", "infore"), atMostOne(cmd, "pareto", "mermaid", "infore"),
			atMostOne(cmd, "pareto", "current"), onlyWith(cmd, "current", "move-price")); err != nil {
			return err
		}
		if cmd.Flags().Changed("current") {
			if config.Current, err = plan.ReadPlacements(*current); err != nil {
				return err
			}
		}
		if files := planning.load; problem.path != "" {
			if err := c.spare(problem.path, append([]string{files.Network, files.Goal, files.Dictionary, *current}, args...)...); err != nil {
				return err
			}
			config.SaveProblem = problem.writeProblem
		}
		err = planning.with(cmd.Context(), args, func(p *plan.Plan, _ *learn.Home) error {
			if c.warn(p.Warnings...); *export != "" {
				if err := c.export(p, *export); err != nil {
					return err
				}
			}
			if err := drawing("plan", p.Workflow.Name, draw.Document(p)); err != nil {
				return err
			}
			switch {
			case *asINFORE:
				return c.printJSON(infore.Placement(p))
			case *asJSON:
				return c.printJSON(draw.JSON(p))
			case *asMermaid:
				return c.print(draw.Mermaid(p))
			}
			return c.print(draw.Text(p, true))
		})
		if infeasible, ok := errors.AsType[*optimizer.Infeasible](err); ok && *asJSON {
			return errors.Join(err, c.printJSON(draw.NoPlanJSON(infeasible)))
		}
		return err
	}
	return cmd
}
