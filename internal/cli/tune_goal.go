package cli

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/unit"
	"github.com/weir/weir/internal/workflow"
)

// goalFlags adds --goal, --weight and --limit, and returns the goal that they make together.
func goalFlags(cmd *cobra.Command) func() (*workflow.Goal, error) {
	path := cmd.Flags().String("goal", "", "A goal `file`. By default, the goal is the least money.")
	weights := keysFlag(cmd, "weight", &workflow.Weights{}, []string{"money", "latency", "throughput", "cpu"},
		"How much money, latency, throughput or cpu (tasks) matters, as in --weight money=3 --weight latency=1.")
	limits := keysFlag(cmd, "limit", &workflow.Limits{}, []string{"utilization", "backlog", "latency", "throughput", "money", "cpu"},
		"A limit on utilization, backlog, latency, throughput, money or cpu (tasks), as in --limit backlog=5m.")
	return func() (goal *workflow.Goal, err error) {
		if goal = (&workflow.Goal{}); *path != "" {
			if goal, err = workflow.ReadGoal(*path); err != nil {
				return nil, err
			}
		}
		if cmd.Flags().Changed("weight") {
			goal.Minimize, goal.Maximize, goal.Weights = "", "", &workflow.Weights{}
			weights(goal.Weights)
		}
		limits(&goal.Limits)
		return goal, goal.Check()
	}
}

// keysFlag adds a flag of KEY=VALUE for some keys of a struct. It checks each on trial, and returns what sets them all.
func keysFlag(cmd *cobra.Command, name string, trial any, keys []string, usage string) func(target any) {
	fields, values := map[string]document.Field{}, map[string]string{}
	for _, field := range document.Fields(reflect.TypeOf(trial)) {
		fields[field.Key] = field
	}
	pairsFlag(cmd, name, "name=value", keys, usage, func(key, value string) error {
		values[key] = value
		return fields[key].Set(trial, value)
	})
	return func(target any) {
		for _, key := range slices.Sorted(maps.Keys(values)) {
			_ = fields[key].Set(target, values[key]) // it passed on trial
		}
	}
}

// rateFlag adds --rate, and returns what makes the rate to plan for of the present one. That is 0 without the flag.
func rateFlag(cmd *cobra.Command) func(present float64) float64 {
	var times float64
	var rate unit.Rate
	cmd.Flags().Var(&parsed{typeName: "rate", parse: func(text string) (err error) {
		times, rate = 0, 0
		if number := strings.TrimRight(text, "xX×"); number != text {
			times, err = strconv.ParseFloat(number, 64)
		} else {
			err = rate.ParseScalar(text, diag.Pos{})
		}
		if err != nil || !(times > 0 && times <= 1e6 || rate > 0 && rate <= 1e12) {
			return errors.New("write a multiple of the present rate, such as 3x, or a rate, such as 5000/s")
		}
		return nil
	}}, "rate", "Size it for another rate: 3x, or 5000/s.")
	return func(present float64) float64 { return float64(rate) + times*present }
}
