package cli

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/platform/agent"
	"github.com/weir/weir/internal/platform/embedded"
	"github.com/weir/weir/internal/store"
	"github.com/weir/weir/internal/version"
)

const agentToken = "WEIR_AGENT_TOKEN"

func agentCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "agent", Short: "Run the nests that weir run sends to this site",
		Example: "  weir agent\n  weir agent --listen :7411 --token-file token --tls-cert cert.pem --tls-key key.pem",
	}
	l := newListener(cmd, "127.0.0.1:7411", agentToken, "an agent can read and write its files")
	var engine embedded.Platform
	data := cmd.Flags().String("data", "", "The `folder` for its jobs, checkpoints and spools. By default, agent in $WEIR_HOME.")
	memoryFlag(cmd, &engine.MemoryBytes)
	spoolFlag(cmd, &engine.SpoolBytes)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *data == "" {
			home, err := store.Home()
			if err != nil {
				return err
			}
			*data = filepath.Join(home, "agent")
		}
		socket, token, err := l.open(c.warn)
		if err != nil {
			return err
		}
		defer socket.Close()
		log := slog.New(slog.NewTextHandler(c.stderr, nil))
		jobs, err := agent.Open(*data, engine, log)
		if err != nil {
			return err
		}
		log.Info("listening", "address", socket.Addr().String(), "tls", l.cert != "", "data", *data, "version", version.Release())
		server := &http.Server{Handler: jobs.Handler(token), ReadHeaderTimeout: 30 * time.Second, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn)}
		context.AfterFunc(cmd.Context(), func() { _ = server.Close() })
		if err = server.Serve(socket); errors.Is(err, http.ErrServerClosed) {
			err = nil
		}
		return errors.Join(err, jobs.Close())
	}
	return cmd
}
