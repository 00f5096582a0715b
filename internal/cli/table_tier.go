package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/connector/kafka"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/table"
	"github.com/weir/weir/internal/unit"
)

func tableTierCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "tier TABLE", Short: "Give a table a hot tier for changes, and move its old rows to the cold one",
		Example: `  weir table tier ais --key mmsi,time --time time --fresh 6h
  weir table tier ais --key mmsi,time --time time --hot 'postgres://weir:${PGPASS}@db/ships'
  weir table tier ais --watch --via kafka://localhost:9092/ais-moves`,
	}
	var asked table.Tier
	fresh, every := time.Duration(0), time.Minute
	cmd.Flags().StringSliceVar(&asked.Key, "key", nil, "The `columns` of the primary key.")
	cmd.Flags().StringVar(&asked.Time, "time", "", "The `column` that tells a row's age.")
	durationFlag(cmd, "fresh", &fresh, table.DefaultFresh, "How far behind the clock a row's time must be for it to move.")
	cmd.Flags().StringVar(&asked.Hot, "hot", "", "The postgres:// `address` of the hot tier, with any password as ${VAR}. By default it is in SQLite, in $WEIR_HOME.")
	watch := cmd.Flags().Bool("watch", false, "Go on moving rows until interrupted.")
	durationFlag(cmd, "interval", &every, every, "With --watch, the time between moves.")
	via := cmd.Flags().String("via", "", "Move the rows through this kafka://host:port/topic `address`.")
	cmd.RunE = onTable(func(ctx context.Context, v *table.View, _ []string) (err error) {
		moving, changed := table.Moving{Warn: c.warn}, cmd.Flags().Changed
		if err := onlyWith(cmd, "watch", "interval"); err != nil {
			return err
		} else if moving.Via, err = route(*via); err != nil {
			return err
		}
		if changed("fresh") {
			asked.FreshSeconds = fresh.Seconds()
		}
		if changed("key") || changed("time") || changed("fresh") || changed("hot") {
			if err := v.SetTier(ctx, asked); err != nil {
				return err
			}
			fmt.Fprintf(c.stderr, "Table %q keeps rows hot for %s, under the key %s.\n", v.Name, unit.Duration(v.Tier.Fresh()), prose.Printable(strings.Join(v.Tier.Key, ",")))
			if changed("key") {
				c.warn(v.OtherTiers(ctx)...)
			}
		}
		if !*watch {
			return c.move(ctx, v, moving, true)
		}
		return c.watchTable(ctx, v.Name, every, func(latest *table.View) error { return c.move(ctx, latest, moving, false) })
	})
	return cmd
}

// route returns the way through a topic, or nil for no address.
func route(via string) (table.Route, error) {
	if via == "" {
		return nil, nil
	}
	var l document.Location
	if err := l.ParseScalar(via, diag.Pos{}); err != nil {
		return nil, err
	} else if !kafka.Is(l) {
		return nil, diag.Errorf(diag.Pos{}, "--via takes an address such as kafka://localhost:9092/moves")
	}
	address, err := kafka.Parse(l)
	if err == nil {
		err = address.NeedTopic()
	}
	address.Topic = address.TopicName()
	return address.Relay, err
}

// move moves the rows that are old now. Unless asked to tell always, it is silent if there are none.
func (c *console) move(ctx context.Context, v *table.View, m table.Moving, always bool) error {
	t, err := v.Tiers(ctx)
	if err != nil {
		return err
	}
	defer t.Close()
	m.Now = time.Now()
	rows, err := t.Move(ctx, m)
	if rows > 0 || always && err == nil {
		fmt.Fprintf(c.stderr, "Moved %s of table %q to the cold tier.\n", unit.Plural(rows, "row"), v.Name)
	}
	return err
}
