package cli

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/store"
)

func modelExportCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use: "export [FILE]", Short: "Write all measurements to a file or to standard output, for a teammate",
		Example: "  weir model export costs.jsonl",
		RunE: func(_ *cobra.Command, args []string) error {
			return withStore(store.OpenExisting, func(s *store.Store) error {
				if s == nil {
					return errors.New("there is nothing to export yet; run weir calibrate first")
				}
				var whole bytes.Buffer // a fault halfway must not replace a file
				n, err := s.Export(&whole)
				switch {
				case err != nil:
				case len(args) == 0 || args[0] == "-":
					err = c.print(whole.String())
				default:
					err = saved{path: args[0], what: "export", start: `{"type":"weir-export"`}.write(whole.Bytes())
				}
				if err == nil {
					fmt.Fprintf(c.stderr, "Exported %s.\n", counted(n))
				}
				return err
			})
		},
	}
}
