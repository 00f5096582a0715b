package cli

import (
	"errors"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/process/discover"
	"github.com/weir/weir/internal/process/petri"
	"github.com/weir/weir/internal/process/play"
)

func discoverCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "discover LOG", Short: "Find a model of the process in a log", Args: one("one event log"),
		Example: `  weir process discover examples/orders/log.csv
  weir process discover examples/orders/log.csv --miner dfg --svg map.svg
  weir process discover examples/orders/log.csv --miner inductive --noise 0.2 --pnml model.pnml`,
	}
	logs := logFlags(cmd, c)
	var options discover.Options
	for _, key := range []string{"miner", "noise", "dependency"} {
		keyFlag(cmd, key, &options, key, "")
	}
	asJSON := cmd.Flags().Bool("json", false, "Print the model as JSON.")
	asMermaid := cmd.Flags().Bool("mermaid", false, "Print the model as a Mermaid flowchart.")
	pnml, svg := &saved{what: "model of Weir's", start: petri.PNMLStart}, &saved{what: "drawing", start: draw.SVGStart}
	pnml.flag(cmd, "pnml", "Also save the model in this file, as a Petri net that ProM and PM4Py open.")
	svg.flag(cmd, "svg", "Also save a drawing of the model in this file.")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := options.Validate(); err != nil {
			return err
		} else if *asJSON && *asMermaid {
			return diag.Errorf(diag.Pos{}, "choose --json or --mermaid, not both")
		} else if pnml.path != "" && filepath.Clean(pnml.path) == filepath.Clean(svg.path) {
			return diag.Errorf(diag.Pos{}, "--pnml and --svg name the same file; give each its own")
		}
		log, err := logs.load(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		r, err := discover.Run(cmd.Context(), log, options)
		if err != nil {
			return err
		}
		// A model too large to draw is still saved and printed.
		picture := draw.ProcessPicture(&r.Model)
		err = errors.Join(pnml.replace(func() ([]byte, error) { return r.Net.PNML(), r.Net.Writable() }), svg.replace(picture.SVG))
		switch {
		case *asJSON:
			return errors.Join(err, c.printJSON(draw.DiscoveryJSON(r)))
		case *asMermaid:
			return errors.Join(err, c.print(picture.Mermaid()))
		}
		return errors.Join(err, c.print(draw.Discovery(r)))
	}
	return cmd
}

// replace makes the file's contents if it was asked for, and writes them all or not at all.
func (s saved) replace(contents func() ([]byte, error)) error {
	if s.path == "" {
		return nil
	}
	text, err := contents()
	if err != nil {
		return err
	}
	return file.WriteRaw(file.Output{Path: s.path}, func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	})
}

func generateCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "generate MODEL", Short: "Make up a log by running a model at random", Args: one("a model in PNML or PTML"),
		Long: "Make up a log by running a model at random. The MODEL is a Petri net in PNML, or a process tree in PTML.",
		Example: `  weir process generate examples/orders/model.ptml --output orders.xes.gz --cases 5000 --noise 0.1
  weir process generate examples/orders/model.ptml --seed 7 | weir process discover -`,
	}
	var options play.Options
	output := cmd.Flags().String("output", "-", "Write the log to this `file`, whose name tells its format: XES, CSV, JSON Lines or Parquet.")
	for _, key := range []string{"cases", "noise", "seed"} {
		keyFlag(cmd, key, &options, key, "")
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		streams := c.streams()
		out := file.Output{Path: *output, Stdout: streams.Stdout, Terminal: streams.Terminal}
		if file.Reads(args[0], out.Path) {
			return diag.Errorf(diag.Pos{File: out.Path}, "this is the model that is being read, so it will not be replaced; name another file")
		} else if namesModel(out.Path) {
			return diag.Errorf(diag.Pos{File: out.Path}, "this names a model, and the output is a log; end its name with .xes or .csv")
		}
		net, err := petri.Load(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		log, err := play.Log(cmd.Context(), net, options)
		if err != nil {
			return err
		}
		if c.warn(log.Warnings...); plainEnding(out.Path) == ".xes" {
			return c.writeLog(cmd.Context(), out.Path, log)
		}
		warnings, err := play.WriteRows(cmd.Context(), log, out)
		c.warn(warnings...)
		return err
	}
	return cmd
}
