package cli

import (
	"cmp"
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/process/discover"
	"github.com/weir/weir/internal/process/petri"
)

func processDiscoverCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "discover LOG", Short: "Find a model of the process in a log",
		Example: `  weir process discover orders.csv
  weir process discover orders.csv --miner dfg --svg map.svg
  weir process discover orders.csv --miner inductive --noise 0.2 --pnml model.pnml`,
	}
	logs := logFlags(cmd, c)
	var options discover.Options
	keyFlag(cmd, "miner", "name", &options, "miner", "")
	keyFlag(cmd, "noise", "number", &options, "noise", "")
	keyFlag(cmd, "dependency", "number", &options, "dependency", "")
	asJSON := cmd.Flags().Bool("json", false, "Print the model as JSON.")
	asMermaid := cmd.Flags().Bool("mermaid", false, "Print the model as a Mermaid flowchart.")
	pnml, svg := &saved{what: "model of Weir's", start: petri.PNMLStart}, &saved{what: "drawing", start: draw.SVGStart}
	pnml.flag(cmd, "pnml", "Also save the model in this file, as a Petri net that ProM and PM4Py open.")
	svg.flag(cmd, "svg", "Also save a drawing of the model in this file.")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := cmp.Or(options.Validate(), atMostOne(cmd, "json", "mermaid")); err != nil {
			return err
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
