package hot

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
)

// Postgres is a postgres:// address, with any password as ${VARIABLE}.
type Postgres string

const connectWait = 10 * time.Second

var errAddress = errors.New("the address is not valid; check its port, and write any @ in the user's name as %40")

// Text is stored as bytes, which may be any, and are compared as Weir compares them whatever the database's collation.
var postgresDialect = dialect{
	integer: "bigint", float: "double precision", text: "bytea", bytes: "bytea", nan: math.NaN(), parameters: 4096,
	exclude: "SELECT pg_advisory_xact_lock(2003134834)", lock: " FOR UPDATE", numbered: true, declares: true, gated: true,
}

func (Postgres) dialect() *dialect { return &postgresDialect }

// split takes the password out of the address, so that it needs no escaping. It refuses one that is written out.
func (p Postgres) split() (address, password string, err error) {
	address = string(p)
	if parts := regexp.MustCompile(`(?s)^(\w+://[^:/@]*):(.*)(@[^@]*)$`).FindStringSubmatch(address); parts != nil {
		address, password = parts[1]+parts[3], parts[2]
	}
	hidden := document.Location{Text: address}.String() // after a user's name that has an @
	if password != "" && !document.IsVariable(password) || hidden != address || strings.Contains(strings.ToLower(address), "password=") {
		return "", "", diag.Errorf(diag.Pos{}, "the address would be kept with its password; write postgres://USER:${VARIABLE}@HOST/DATABASE, in single quotes")
	}
	if address, err = document.Expand(address); err == nil {
		password, err = document.Expand(password)
	}
	if err != nil {
		return "", "", diag.Errorf(diag.Pos{}, "%v", err)
	}
	if u, err := url.Parse(address); err != nil || u.Scheme != "postgres" && u.Scheme != "postgresql" || u.Host == "" && !u.Query().Has("host") {
		return "", "", diag.Errorf(diag.Pos{}, "a hot tier's address is like postgres://USER:${VARIABLE}@HOST:5432/DATABASE; with none, the tier is in SQLite")
	}
	return address, password, nil
}

// Check says what is wrong with the address, if anything. It contacts nothing.
func (p Postgres) Check() error {
	_, _, err := p.split()
	return err
}

// Config returns how to connect. It holds the password.
func (p Postgres) Config() (*pgx.ConnConfig, error) {
	address, password, err := p.split()
	if err != nil {
		return nil, err
	}
	config, err := pgx.ParseConfig(address)
	if err != nil {
		return nil, diag.Errorf(diag.Pos{}, "%v", cmp.Or(errors.Unwrap(err), errAddress)) // the error itself repeats the address
	}
	if password != "" {
		config.Password = password
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectWait
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec // few statements come twice
	return config, nil
}

func (p Postgres) connect(bool) (*sql.DB, error) {
	config, err := p.Config()
	if err != nil {
		return nil, err
	}
	return stdlib.OpenDB(*config), nil
}

// Keywords returns the address as libpq's settings, for one server to reach another by. It holds the password only if the address does:
// one from PGPASSWORD or .pgpass is this machine's own.
func (p Postgres) Keywords() (map[string]string, error) {
	config, err := p.Config()
	if err != nil {
		return nil, err
	}
	keywords := map[string]string{"connect_timeout": "5", "keepalives_idle": "5", "keepalives_interval": "2", "keepalives_count": "3", "tcp_user_timeout": "15000"}
	u, _ := url.Parse(config.ConnString()) // as split has
	for key, values := range u.Query() {
		keywords[key] = values[0]
	}
	keywords["host"], keywords["port"], keywords["user"], keywords["dbname"] = config.Host, strconv.Itoa(int(config.Port)), config.User, cmp.Or(config.Database, config.User)
	_, password, _ := p.split() // as Config has
	if within, _ := u.User.Password(); password != "" || within != "" {
		keywords["password"] = config.Password
	}
	return keywords, nil
}

// begin lets a writer see all that was committed before it had the lock.
func (Postgres) begin(ctx context.Context, db *sql.DB, write bool) (*sql.Tx, error) {
	if write {
		return db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	}
	return db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
}

func (p Postgres) explain(err error) error { return p.Explain("its hot tier", err) }

// Explain words an error of the server's for the user, who knows that as what. It marks one that waiting may cure.
func (p Postgres) Explain(what string, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	at := document.Location{Text: string(p)}
	where, text := what+" at "+at.String(), strings.Join(strings.Fields(at.Redact(err.Error())), " ")
	refusal, answered := errors.AsType[*pgconn.PgError](err)
	_, broken := errors.AsType[net.Error](err)
	switch {
	case answered && ofClass(refusal, "28", "3D", "42501"), diag.IsBadInput(err): // the login, the database or a privilege
		return diag.Errorf(diag.Pos{}, "%s: %s", where, text)
	case answered && ofClass(refusal, "08", "57P", "53300"), // the connection, a restart or too many clients
		!answered && (broken || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, driver.ErrBadConn) || errors.Is(err, context.DeadlineExceeded) || pgconn.SafeToRetry(err)):
		return fmt.Errorf("%s is %w: %s", where, connector.ErrUnreachable, text)
	}
	return fmt.Errorf("%s: %s", where, text)
}

func ofClass(e *pgconn.PgError, classes ...string) bool {
	for _, class := range classes {
		if strings.HasPrefix(e.Code, class) {
			return true
		}
	}
	return false
}
