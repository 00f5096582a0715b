package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/bench"
	"github.com/weir/weir/internal/cost"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/pilot"
	"github.com/weir/weir/internal/store"
	"github.com/weir/weir/internal/workflow"
)

// calibrateNetwork keeps what it could measure, even if it is interrupted or something fails.
func (c *console) calibrateNetwork(cmd *cobra.Command, s *store.Store, path string, config bench.Config, asJSON bool) error {
	for _, flag := range []string{"rate", "parallelism", "keys", "row-size", "source", "sink", "acquisition", "initial"} {
		if cmd.Flags().Changed(flag) {
			return diag.Errorf(diag.Pos{}, "--%s is for this machine's micro-benchmarks; with --network, choose only --operator and --time-limit", flag)
		}
	}
	sites, err := workflow.LoadNetwork(cmd.Context(), path)
	if err != nil {
		return err
	}
	home, _ := store.Home() // the store is in it
	config.Platform, config.Progress = pilot.Deployer{Home: home}, func(p bench.Progress) {
		if isTerminal(c.stderr) {
			c.progress(draw.Calibrating(p))
		} else {
			fmt.Fprintln(c.stderr, draw.Calibrating(p))
		}
	}
	found, err := bench.CalibrateNetwork(cmd.Context(), sites, cost.Open(s), config)
	if c.progress(""); err != nil {
		return err
	}
	if err := errors.Join(found.Keep(s, time.Now()), cmd.Context().Err()); err != nil {
		return err
	}
	if found.Missed != nil {
		c.warn("there was no time for " + strings.Join(found.Missed, ", ") + "; allow more with --time-limit")
	}
	if asJSON {
		err = c.printJSON(draw.NetworkJSON(found, cost.Open(s)))
	} else {
		err = c.print(draw.Network(found, cost.Open(s)))
	}
	for _, failure := range found.Failures {
		err = errors.Join(err, errors.New(failure))
	}
	return err
}
