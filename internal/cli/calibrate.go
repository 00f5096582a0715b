package cli

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/bench"
	"github.com/weir/weir/internal/cost"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/gp"
	"github.com/weir/weir/internal/platform/embedded"
	"github.com/weir/weir/internal/store"
	"github.com/weir/weir/internal/unit"
)

func calibrateCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "calibrate", Short: "Measure this machine and its operators, for better plans",
		Example: `  weir calibrate
  weir calibrate --operator join --keys 1000,1000000 --rate max,50000/s --time-limit 20s
  weir calibrate --operator '{type: filter, where: sqrt(value) > 5}' --source csv,parquet
  weir calibrate --network cluster.yaml`,
	}
	config := bench.Config{Platform: embedded.Platform{}}
	calibrateFlags(cmd, &config)
	gridFlags(cmd, &config.Grid)
	asJSON := cmd.Flags().Bool("json", false, "Print the results as JSON, with every micro-benchmark.")
	sites := cmd.Flags().String("network", "", "Measure the links and the Flink and Spark clusters of this network `file`, in place of this machine.")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return withStore(store.Open, func(s *store.Store) error {
			if err := cost.Open(s).Err(); err != nil { // rather now than in a minute
				return err
			}
			if *sites != "" {
				return c.calibrateNetwork(cmd, s, *sites, config, *asJSON)
			}
			config.Progress, config.Seed = c.calibrating(), rand.Uint64() // another calibration tries other trials
			found, err := bench.Calibrate(cmd.Context(), config)
			if c.progress(""); err != nil {
				return err
			}
			if err := found.Keep(s, time.Now()); err != nil {
				return err
			}
			if cmd.Context().Err() != nil {
				fmt.Fprintf(c.stderr, "weir: interrupted; kept %s\n", unit.Plural(int64(len(found.Results)-found.Disturbed), "micro-benchmark"))
				return exit(exitInterrupted)
			}
			return c.calibrated(cost.Open(s), found, config.Subjects != nil, *asJSON)
		})
	}
	return cmd
}

// calibrating shows progress: on a terminal in one line, and elsewhere in a line for each tenth.
func (c *console) calibrating() func(bench.Progress) {
	tenths := -1
	return func(p bench.Progress) {
		if isTerminal(c.stderr) {
			c.progress(draw.Calibrating(p))
		} else if now := int(10 * p.Elapsed / p.Budget); now > tenths && now < 10 {
			tenths = now
			fmt.Fprintln(c.stderr, draw.Calibrating(p))
		}
	}
}

func (c *console) calibrated(k *cost.Knowledge, found *bench.Calibration, listTrials, asJSON bool) error {
	if found.Disturbed > 0 {
		c.warn(fmt.Sprintf("%d of %d micro-benchmarks were disturbed, and are left out", found.Disturbed, len(found.Results)))
	}
	if c.warn(found.Failures...); found.Missed != nil {
		c.warn("there was no time for " + strings.Join(found.Missed, ", ") + "; allow more with --time-limit")
	}
	kinds := k.Here().Summaries()
	text := draw.Machine(k.Here(), kinds)
	switch {
	case k.Err() != nil:
		return k.Err()
	case asJSON:
		return c.printJSON(draw.MachineJSON(k.Here(), kinds, found.Results))
	case listTrials:
		text = draw.Trials(found.Results)
	}
	return c.print(fmt.Sprintf("%s\nRan %s in %s. Plans will use them from now on.\n", text, unit.Plural(int64(len(found.Results)), "micro-benchmark"), unit.Seconds(found.Took.Seconds())))
}

func calibrateFlags(cmd *cobra.Command, config *bench.Config) {
	durationFlag(cmd, "time-limit", &config.Budget, bench.DefaultBudget, "How long to measure. With --network it is for each cluster, and 2m unless given.")
	cmd.Flags().Var(&parsed{typeName: "operator", repeats: true, parse: func(text string) error {
		subjects, err := bench.Choose(text)
		config.Subjects = append(config.Subjects, subjects...)
		return err
	}}, "operator", "Measure only this type of operator, or this entry of a workflow file. An entry reads the columns "+bench.Columns+".")
	var known []string
	for _, a := range gp.Acquisitions() {
		known = append(known, string(a))
	}
	choiceFlag(cmd, "acquisition", string(gp.Uncertainty), known, "How to choose each next micro-benchmark.", func(name string) { config.Acquisition = gp.Acquisition(name) })
	choiceFlag(cmd, "initial", "sobol", []string{"sobol", "random"}, "How to choose the first few micro-benchmarks.", func(name string) { config.Random = name == "random" })
}

func gridFlags(cmd *cobra.Command, grid *bench.Grid) {
	count := func(most int) func(string) (int, error) {
		return func(text string) (int, error) { return wholeNumber(text, 1, most) }
	}
	among := func(known []string) func(string) (string, error) {
		return func(text string) (string, error) { return text, checkChoice(text, known) }
	}
	listFlag(cmd, "rate", "rates", nil, &grid.Rates, "The rates to try, as in 5000/s,max.", func(text string) (float64, error) {
		var rate unit.Rate
		if text == "max" {
			return 0, nil
		} else if err := rate.ParseScalar(text, diag.Pos{}); err != nil || rate >= 10 {
			return float64(rate), err
		}
		return 0, errors.New("a rate must be at least 10/s")
	})
	listFlag(cmd, "parallelism", "numbers", nil, &grid.Parallelism, "The numbers of tasks to try.", count(batch.KeyGroups))
	listFlag(cmd, "keys", "numbers", nil, &grid.Keys, "The numbers of distinct keys to try.", count(bench.MostKeys))
	listFlag(cmd, "row-size", "sizes", nil, &grid.RowBytes, "The sizes of a row to try, as in 50B,1kB.", func(text string) (int, error) {
		var size unit.Size
		if err := size.ParseScalar(text, diag.Pos{}); err != nil || size >= bench.LeastRowBytes && size <= bench.MostRowBytes {
			return int(size), err
		}
		return 0, fmt.Errorf("a row must have from %d to %d bytes", bench.LeastRowBytes, bench.MostRowBytes)
	})
	listFlag(cmd, "source", "names", bench.Sources, &grid.Sources, "The types of source to try.", among(bench.Sources))
	listFlag(cmd, "sink", "names", bench.Sinks, &grid.Sinks, "The types of sink to try.", among(bench.Sinks))
}
