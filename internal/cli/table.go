package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/object"
	"github.com/weir/weir/internal/retry"
	"github.com/weir/weir/internal/table"
	"github.com/weir/weir/internal/table/delta"
	"github.com/weir/weir/internal/unit"
)

func tableCommand(c *console) *cobra.Command {
	return parentCommand("table", "Keep rows in tables that read only what a query needs", `  weir table create ais --from ais.csv.gz --layout lat,lon --file-rows 2000
  weir sql "SELECT count(*) FROM ais WHERE st_distance(lat, lon, 34.1, -119.4) < 2000" --stats`,
		tableCreateCommand(c), tableLoadCommand(c), tableShowCommand(c), tableIndexCommand(c), tableLayoutCommand(c),
		tableTierCommand(c), tableNodesCommand(c), tableVacuumCommand(c), tableDropCommand(c))
}

func openTable(name string) (*table.Table, error) {
	catalog, err := table.Home()
	if err != nil {
		return nil, err
	}
	return catalog.Open(name)
}

// onTable makes a command's work on the latest version of the table that it names.
func onTable(work func(ctx context.Context, v *table.View, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		t, err := openTable(args[0])
		if err != nil {
			return err
		}
		v, err := t.View(cmd.Context(), delta.Latest)
		if err != nil {
			return err
		}
		return work(cmd.Context(), v, args[1:])
	}
}

// watchTable does work again and again. It waits out whatever is out of reach, and follows changes to the table's definition.
func (c *console) watchTable(ctx context.Context, name string, every time.Duration, work func(*table.View) error) error {
	for {
		t, err := openTable(name)
		var latest *table.View
		if err == nil {
			latest, err = t.View(ctx, delta.Latest)
		}
		if err == nil {
			err = work(latest)
		}
		if errors.Is(err, connector.ErrUnreachable) || errors.Is(err, object.ErrUnreachable) {
			c.warn(fmt.Sprintf("%v; trying again in %s", err, unit.Duration(every)))
		} else if err != nil && ctx.Err() == nil {
			return err
		}
		if retry.Sleep(ctx, every) != nil {
			return nil
		}
	}
}
