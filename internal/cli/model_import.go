package cli

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/cost"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/store"
	"github.com/weir/weir/internal/unit"
)

func modelImportCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use: "import FILE", Short: "Add the measurements that weir model export wrote",
		Example: "  weir model import costs.jsonl",
		RunE: func(_ *cobra.Command, args []string) error {
			name, in := "stdin", c.stdin
			if args[0] != "-" {
				file, err := os.Open(args[0])
				if err != nil {
					return diag.Errorf(diag.Pos{File: args[0]}, "cannot read it: %v", errors.Unwrap(err))
				}
				defer file.Close()
				name, in = args[0], file
			}
			return withStore(store.Open, func(s *store.Store) error {
				n, err := cost.Import(s, name, in, time.Now())
				if err != nil {
					return err
				}
				fmt.Fprintf(c.stderr, "Imported %s, and skipped %s known or expired.\n", counted(n), unit.Count(int64(n.Skipped)))
				return nil
			})
		},
	}
}
