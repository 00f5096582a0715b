package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/cost"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/store"
)

func modelShowCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "show [OPERATOR]", Short: "Print what is known of the hardware and of each kind of operator",
		Example: "  weir model show\n  weir model show aggregate",
	}
	name := cmd.Flags().String("hardware", "", "The `name` of another kind of machine, whose calibration was imported.")
	asJSON := cmd.Flags().Bool("json", false, "Print it as JSON.")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return withStore(store.OpenExisting, func(s *store.Store) error {
			k := cost.Open(s)
			m, err := k.Machine(*name)
			if err != nil {
				return errors.Join(k.Err(), diag.Errorf(diag.Pos{}, "%v", err))
			}
			kinds, err := ofKind(m.Summaries(), args)
			switch {
			case k.Err() != nil:
				return k.Err()
			case err != nil:
				return err
			case *asJSON:
				return c.printJSON(draw.MachineJSON(m, kinds, nil))
			}
			return c.print(draw.Known(m, kinds, len(args) > 0, k.Calibrated()) + draw.Engines(k, args))
		})
	}
	return cmd
}

// ofKind keeps the kinds that an argument names, in full or by their type.
func ofKind(all []cost.Summary, args []string) ([]cost.Summary, error) {
	if len(args) == 0 {
		return all, nil
	}
	var known []string
	all = slices.DeleteFunc(all, func(s cost.Summary) bool {
		known = append(known, s.Kind)
		return s.Kind != args[0] && !strings.HasPrefix(s.Kind, args[0]+"/")
	})
	if len(all) == 0 {
		return nil, diag.Errorf(diag.Pos{}, "nothing is known of %q%s", args[0], diag.Suggest(args[0], known))
	}
	return all, nil
}
