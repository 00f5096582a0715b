package cli

import (
	"context"
	"io/fs"
	"log/slog"
	"net"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/pgwire"
	"github.com/weir/weir/internal/server"
	"github.com/weir/weir/internal/service"
	"github.com/weir/weir/internal/store"
	"github.com/weir/weir/internal/version"
)

// Examples are the files that the service's page offers to open.
var Examples fs.FS

const (
	serveToken = "WEIR_SERVE_TOKEN"
	orderName  = "run-order"
	mostAtOnce = 100_000
)

func serveCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "serve", Short: "Serve the optimizer over HTTP, with a page to see and steer plans",
		Example: "  weir serve\n  weir serve --allow-read . --allow-write results --allow-host localhost\n" +
			"  weir serve --listen :7410 --token-file token --tls-cert cert.pem --tls-key key.pem",
	}
	l := newListener(cmd, "127.0.0.1:7410", serveToken, "the service can run workflows")
	config, flags := service.Config{Examples: Examples, DeployArgs: []string{orderName}}, cmd.Flags()
	flags.StringArrayVar(&config.Reach.Read, "allow-read", nil, "A `folder` that requests may read. Their relative paths start from the first.")
	flags.StringArrayVar(&config.Reach.Write, "allow-write", nil, "A `folder` that requests may write and read.")
	flags.StringArrayVar(&config.Reach.Hosts, "allow-host", nil, "A `host` or host:port that requests may reach. It may have * in it.")
	flags.StringArrayVar(&config.Reach.Variables, "allow-env", nil, "The `name` of an environment variable that requests may use. It may have * in it.")
	flags.StringArrayVar(&config.Reach.Tables, "allow-change", nil, "A stored `table` that sinks and SQL may write to, or * for all.")
	countFlag(cmd, "workers", &config.Workers, 0, 1, mostAtOnce, "How many optimizations search at once. By default, one for each core, and at least 4.")
	countFlag(cmd, "queue", &config.Queue, service.DefaultQueue, 1, mostAtOnce, "How many more may wait, be held or be paused.")
	countFlag(cmd, "deployments", &config.Deployments, service.DefaultDeployments, 1, mostAtOnce, "How many deployments may run at once.")
	durationFlag(cmd, "time-limit", &config.TimeLimit, service.DefaultTimeLimit, "The longest search that a request may ask for.")
	postgres := pgwire.Config{}
	postgresAddress := flags.String("postgres", "", "Also answer SQL in PostgreSQL's protocol on this `address`, such as 127.0.0.1:7432. The token is the password.")
	countFlag(cmd, "queries", &postgres.Queries, pgwire.DefaultQueries, 1, mostAtOnce, "How many queries may be open at once, with --postgres. They share the memory equally.")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if err := onlyWith(cmd, "postgres", "queries"); err != nil {
			return err
		}
		if config.Home, err = store.Home(); err != nil {
			return err
		}
		config.Log = slog.New(slog.NewJSONHandler(c.stderr, nil))
		warn := func(warnings ...string) { config.Log.Warn(warnings[0]) }
		socket, token, err := l.open(warn)
		if err != nil {
			return err
		}
		defer socket.Close()
		var postgresSocket net.Listener
		if flags.Changed("postgres") {
			if postgresSocket, postgres.Token, postgres.TLS, err = l.bind("--postgres", *postgresAddress, warn); err != nil {
				return err
			}
			defer postgresSocket.Close()
		}
		config.Reach.BarredVariables = []string{serveToken}
		config.Reach.BarredPaths = slices.DeleteFunc([]string{l.tokenFile, l.key}, func(path string) bool { return path == "" })
		s, err := server.Open(config, token)
		if err != nil {
			return err
		}
		address := map[bool]string{false: "http://", true: "https://"}[l.cert != ""] + socket.Addr().String()
		config.Log.Info("listening", "address", address, "home", config.Home, "version", version.Release())
		_ = c.print("Weir is at " + address + "\n") // nobody need read it
		var others []func(context.Context) error
		if postgresSocket != nil {
			postgres.Log = config.Log
			others = append(others, func(ctx context.Context) error { return pgwire.Serve(ctx, postgresSocket, s.Service(), postgres) })
			config.Log.Info("listening", "address", "postgresql://"+postgresSocket.Addr().String())
			_ = c.print("Its SQL is at postgresql://" + postgresSocket.Addr().String() + "\n")
		}
		// Plans leave much garbage and little else. Memory that is never touched costs nothing, and makes collections rarer.
		defer runtime.KeepAlive(make([]byte, 32<<20))
		return s.Serve(cmd.Context(), socket, others...)
	}
	return cmd
}
