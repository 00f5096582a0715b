package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/optimizer"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/search"
)

// solving holds the flags of weir solve.
type solving struct {
	config      search.Config
	why, pareto bool
	over        []search.Objective
}

func solveCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "solve PROBLEM", Short: "Solve a placement problem", Args: strayObjectives,
		Example: "  weir plan workflow.yaml --problem problem.json\n  weir solve problem.json --json\n  weir solve problem.json --pareto=money,latency",
	}
	s := solving{config: search.Config{TimeLimit: optimizer.DefaultTimeLimit}}
	searchFlags(cmd, &s.config.Algorithm, &s.config.TimeLimit)
	searchMemoryFlag(cmd, &s.config.MemoryBytes)
	paretoFlag(cmd, &s.pareto, &s.over)
	cmd.Flags().BoolVar(&s.why, "why", false, "Also find each operator's best alternative site, and what that would cost.")
	asJSON := cmd.Flags().Bool("json", false, "Print the result as JSON.")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		started := time.Now()
		problem, err := readProblem(cmd.Context(), args[0])
		if err != nil {
			return problemError(args[0], err)
		}
		s.config.TimeLimit -= min(time.Since(started), s.config.TimeLimit/2) // reading counts, unless it would leave too little
		defer limitHeap(problem.Problem(), s.config.MemoryBytes)()
		if s.pareto && s.over == nil {
			if s.over = problem.Problem().Weighted(); len(s.over) == 0 {
				return diag.Errorf(diag.Pos{File: args[0]}, "no objective has a weight; name some, as in --pareto=money,latency")
			}
		}
		watcher := c.watch()
		solution, err := s.solve(cmd.Context(), problem, watcher)
		switch watcher.stop(); {
		case err != nil:
			return problemError(args[0], err)
		case *asJSON:
			err = c.printJSON(solution.JSON())
		default:
			err = c.print(solution.Text())
		}
		switch {
		case err != nil:
			return err
		case solution.Result.Status == search.Infeasible:
			return exit(exitNoPlan)
		case cmd.Context().Err() != nil:
			fmt.Fprintln(c.stderr, "weir: interrupted; that is the best so far")
			return exit(exitInterrupted)
		}
		return nil
	}
	return cmd
}

// solve searches, and then answers what else was asked. Each of those takes up to the time limit again.
func (s *solving) solve(ctx context.Context, problem *search.Compiled, watcher *watcher) (draw.Solution, error) {
	config := s.config
	if watcher != nil {
		config.Progress = func(r search.Result) { watcher.tell(optimizer.Progress{Stage: optimizer.Searching, Best: r}) }
	}
	watcher.tell(optimizer.Progress{Stage: optimizer.Searching})
	result, err := problem.Solve(ctx, config)
	solution := draw.Solution{Problem: problem.Problem(), Result: result}
	if result.Status == search.Infeasible {
		watcher.tell(optimizer.Progress{Stage: optimizer.Diagnosing})
		solution.Diagnosis = problem.Diagnose(ctx, config)
		solution.Reasons = plan.Explain(solution.Diagnosis, plan.ProblemTerms{})
	}
	if result.Options == nil {
		return solution, err
	}
	if s.why {
		watcher.tell(optimizer.Progress{Stage: optimizer.Explaining})
		var names []string
		for _, op := range problem.Problem().Operators {
			names = append(names, op.Name)
		}
		solution.Alternatives = problem.Alternatives(ctx, result, names, config)
	}
	if s.pareto {
		watcher.tell(optimizer.Progress{Stage: optimizer.Surveying})
		config.Start, solution.Front = result.Options, &search.Front{}
		*solution.Front, err = problem.Pareto(ctx, s.over, config, func(plans int) { watcher.tell(optimizer.Progress{Stage: optimizer.Surveying, Front: plans}) })
	}
	return solution, err
}
