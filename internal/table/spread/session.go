package spread

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/table/hot"
)

// A session is one connection, which is never made anew: its locks must not lapse unnoticed. Its errors name the server.
type session struct {
	conn    *pgx.Conn
	address hot.Postgres
	what    string
}

// explained marks an error that names its server already.
type explained struct {
	error
	// wiped says that the server answers, and has not the node's database.
	wiped bool
}

func (e explained) Unwrap() error { return e.error }

func wiped(err error) bool {
	e, _ := errors.AsType[explained](err)
	return e.wiped
}

func (s *session) explain(err error) error {
	if err == nil || errors.As(err, new(explained)) {
		return err
	}
	refusal, answered := errors.AsType[*pgconn.PgError](err)
	return explained{s.address.Explain(s.what, err), errors.Is(err, errStranger) || answered && refusal.Code == "3D000"}
}

func connect(ctx context.Context, address hot.Postgres, what string) (*session, error) {
	s := &session{address: address, what: what}
	config, err := address.Config()
	if err == nil {
		// A server soon frees the locks of a machine that has vanished, and a commit is on disk when it returns.
		maps.Copy(config.RuntimeParams, map[string]string{"tcp_keepalives_idle": "5", "tcp_keepalives_interval": "2", "tcp_keepalives_count": "3", "synchronous_commit": "on"})
		s.conn, err = pgx.ConnectConfig(ctx, config)
	}
	if err != nil {
		return nil, s.explain(err)
	}
	return s, nil
}

func (t Tier) connectRouter(ctx context.Context) (*session, error) {
	return connect(ctx, t.Router, "its hot tier")
}

func (n Node) connect(ctx context.Context) (*session, error) {
	return connect(ctx, n.Address, fmt.Sprintf("its node %q", n.Name))
}

func (s *session) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = s.conn.Close(ctx) // the server ends what is open either way
}

func (s *session) exec(ctx context.Context, statement string, args ...any) (rows int64, err error) {
	done, err := s.conn.Exec(ctx, statement, args...)
	return done.RowsAffected(), s.explain(err)
}

// run runs statements that have no parameters, all or none.
func (s *session) run(ctx context.Context, statements ...string) error {
	_, err := s.exec(ctx, strings.Join(statements, ";\n"))
	return err
}

// runSecret is run for statements that hold a password, which it keeps out of the server's log if it may.
func (s *session) runSecret(ctx context.Context, statements ...string) error {
	_ = s.run(ctx, "SET log_statement = none", "SET log_min_error_statement = panic", "SET log_min_duration_statement = -1")
	return s.run(ctx, statements...)
}

func (s *session) get(ctx context.Context, query string, args []any, into ...any) error {
	return s.explain(s.conn.QueryRow(ctx, query, args...).Scan(into...))
}

func (s *session) each(ctx context.Context, query string, args, into []any, use func()) error {
	rows, _ := s.conn.Query(ctx, query, args...) // whose error the rows have
	_, err := pgx.ForEachRow(rows, into, func() error { use(); return nil })
	return s.explain(err)
}

func (s *session) has(ctx context.Context, table string) (there bool, err error) {
	err = s.get(ctx, "SELECT to_regclass($1) IS NOT NULL", []any{table}, &there)
	return there, err
}

func (s *session) strings(ctx context.Context, query string, args ...any) (all []string, err error) {
	var one string
	err = s.each(ctx, query, args, []any{&one}, func() { all = append(all, one) })
	return all, err
}

func literal(text string) string {
	return "E'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text) + "'"
}

func identifier(name string) string { return syntax.Quote(name, `"`) }

// spell lists settings in order, each as spelled by one.
func spell(settings map[string]string, between string, one func(key, value string) string) string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		parts = append(parts, one(key, settings[key]))
	}
	return strings.Join(parts, between)
}

func mistake(format string, args ...any) error { return diag.Errorf(diag.Pos{}, format, args...) }
