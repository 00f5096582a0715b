package cli

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/search"
)

func solveCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "solve PROBLEM", Short: "Solve a placement problem", Args: one("a problem file"),
		Example: "  weir plan examples/ships/workflow.yaml --problem ships.json\n  weir solve ships.json --json",
	}
	var config search.Config
	searchFlags(cmd, &config.Algorithm, &config.TimeLimit)
	asJSON := cmd.Flags().Bool("json", false, "Print the result as JSON.")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		problem, err := readProblem(args[0])
		if err != nil {
			return problemError(args[0], err)
		}
		result, err := problem.Solve(cmd.Context(), config)
		if err != nil {
			return problemError(args[0], err)
		}
		if *asJSON {
			err = json.NewEncoder(c.stdout).Encode(result)
		} else {
			err = c.print(draw.Solution(problem.Problem(), result))
		}
		if err == nil && result.Status == search.Infeasible {
			return exit(exitNoPlan)
		}
		return err
	}
	return cmd
}
