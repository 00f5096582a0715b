package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/optimizer"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/search"
)

// searchFlags leaves a value zero unless its flag is given.
func searchFlags(cmd *cobra.Command, algorithm *string, timeLimit *time.Duration) {
	choiceFlag(cmd, "algorithm", search.Algorithms()[0], search.Algorithms(), "How to search.", func(name string) { *algorithm = name })
	durationFlag(cmd, "time-limit", timeLimit, optimizer.DefaultTimeLimit, "How long to search before taking the best plan so far.")
}

func searchMemoryFlag(cmd *cobra.Command, bytes *int64) {
	sizeFlag(cmd, "memory", bytes, fmt.Sprint(search.DefaultMemoryBytes>>20, "MiB"), "The most that the search may hold besides the problem.")
}

// paretoFlag adds --pareto, which may list objectives as goals or as problems name them.
func paretoFlag(cmd *cobra.Command, asked *bool, over *[]search.Objective) {
	const weighted = "weighted"
	names := []string{"throughput"}
	for _, objective := range search.Objectives() {
		names = append(names, plan.Name(objective))
	}
	cmd.Flags().Var(&parsed{typeName: "objectives", choices: names, list: true, parse: func(text string) (err error) {
		if *asked, *over = true, nil; text != weighted {
			*over, err = parseObjectives(text)
		}
		return err
	}}, "pareto", "List the plans that no other beats on every objective: the weighted ones, or some as in --pareto=money,latency.")
	cmd.Flags().Lookup("pareto").NoOptDefVal = weighted
}

func parseObjectives(text string) (list []search.Objective, err error) {
	for name := range strings.SplitSeq(text, ",") {
		objective, err := plan.ParseObjective(strings.TrimSpace(name))
		if err != nil {
			return nil, err
		}
		list = append(list, objective)
	}
	return list, nil
}

// strayObjectives catches the list of --pareto when a space has made it an argument.
func strayObjectives(cmd *cobra.Command, args []string) error {
	for _, arg := range args {
		if _, err := parseObjectives(arg); err == nil && len(args) > 1 && cmd.Flags().Changed("pareto") {
			return fmt.Errorf("join the objectives to their flag: --pareto=%s", arg)
		}
	}
	return asUsed(cmd, args)
}
