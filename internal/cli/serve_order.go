package cli

import (
	"encoding/json"
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/learn"
	"github.com/weir/weir/internal/pilot"
	"github.com/weir/weir/internal/service"
	"github.com/weir/weir/internal/steer"
	"github.com/weir/weir/internal/workflow"
)

// orderCommand is the process of a deployment that the service starts.
func orderCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{Use: orderName, Hidden: true}
	r, home := newRunning(cmd, c), homeFlag(cmd, c)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var order service.Order
		if r.platform.Name = os.Getenv(pilot.DetachedVariable); r.platform.Name == "" || json.NewDecoder(c.stdin).Decode(&order) != nil {
			return errors.New("only weir serve runs this command")
		}
		prepared, config, asked, err := order.Load(cmd.Context(), workflow.Options{Streams: c.streams()})
		if err != nil {
			return err
		}
		defer prepared.Workflow.Close()
		if asked.Adapt {
			if err := r.adapt(&steering{config: steer.Config{Window: time.Duration(asked.Window)}}, &config); err != nil {
				return err
			}
		}
		return home(func(home *learn.Home) error {
			config.Knowledge = home.Knowledge
			p, err := prepared.Optimize(cmd.Context(), config)
			if err != nil {
				return err
			}
			return r.run(cmd.Context(), p, home, false)
		})
	}
	return cmd
}
