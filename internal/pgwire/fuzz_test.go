package pgwire

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/weir/weir/internal/acceptance/fuzztest"
	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/service"
	"github.com/weir/weir/internal/syntax"
)

// An echo is a backend that answers any statement with one row of its parameters.
type echo struct {
	columns batch.Schema
	values  []*expr.Expr
}

func (echo) QueryFile() string { return "query" }
func (echo) Tables() []string  { return []string{"ports"} }

func (echo) Compile(_ context.Context, _ string, parameters []*syntax.Expr) (service.Query, error) {
	var e echo
	for _, p := range parameters {
		value, err := expr.Bind(p, nil)
		if err != nil {
			return nil, err
		}
		e.columns, e.values = append(e.columns, batch.Column{Name: "value", Type: value.Type()}), append(e.values, value)
	}
	return e, nil
}

func (e echo) Columns() batch.Schema { return e.columns }
func (echo) Close() error            { return nil }

func (e echo) Run(_ context.Context, _ int64, emit func(*batch.Batch) error) (service.Outcome, error) {
	row, err := expr.NewProjection(e.values).Eval(&batch.Batch{Rows: 1})
	if err == nil {
		err = emit(row)
	}
	return service.Outcome{}, err
}

func encoded(messages ...pgproto3.FrontendMessage) (data []byte) {
	for _, m := range messages {
		data, _ = m.Encode(data) // only a huge one fails
	}
	return data
}

// prepared returns the messages that run a statement with one parameter, whose format is also the result's.
func prepared(text string, oid uint32, format int16, value string) []byte {
	return encoded(
		&pgproto3.Parse{Name: "s", Query: text, ParameterOIDs: []uint32{oid}}, &pgproto3.Describe{ObjectType: 'S', Name: "s"},
		&pgproto3.Bind{PreparedStatement: "s", ParameterFormatCodes: []int16{format}, Parameters: [][]byte{[]byte(value)}, ResultFormatCodes: []int16{format}},
		&pgproto3.Execute{MaxRows: 1}, &pgproto3.Close{ObjectType: 'P'}, &pgproto3.Sync{},
	)
}

// FuzzSession sends a simple query, a statement with a parameter, and then any bytes.
// Each reply must be well formed, and none may blame the server.
func FuzzSession(f *testing.F) {
	const eight = "\x00\x02\x10\x80\x00\x00\x00\x01"
	for _, seed := range []struct {
		text   string
		oid    uint16
		binary bool
		value  string
	}{
		{"BEGIN READ ONLY; SET LOCAL statement_timeout = '1h'; SHOW ALL; ROLLBACK", pgtype.NumericOID, true, "\x00\x02\x00\x00\x40\x00\x00\x02\x00\x0c\x0d\x48"},
		{"SET TIME ZONE 'UTC'; SET DateStyle TO ISO, MDY; RESET ALL; DISCARD ALL", pgtype.NumericOID, false, "-1.25e3"},
		{"SELECT version(), current_setting('search_path') AS p; DEALLOCATE s", pgtype.TimestamptzOID, true, eight},
		{"SELECT c.oid, n.nspname, c.relname FROM pg_catalog.pg_class c LEFT JOIN x WHERE c.relname OPERATOR(pg_catalog.~) '^(p.*)$'", pgtype.IntervalOID, true, eight + "\x00\x00\x00\x01\x00\x00\x00\x00"},
		{`SELECT nspname AS "TABLE_SCHEM", current_database() AS "TABLE_CATALOG" FROM pg_catalog.pg_namespace WHERE nspname LIKE E'p\\_%'`, pgtype.DateOID, true, eight[:4]},
		{"INSERT INTO ports VALUES (1)", pgtype.Float8OID, true, eight},
		{"SELECT é FROM", pgtype.ByteaOID, false, `\x00ff`},
	} {
		f.Add(seed.text, seed.oid, seed.binary, seed.value, prepared(seed.text, pgtype.Int8OID, pgproto3.BinaryFormat, eight))
	}
	f.Fuzz(func(t *testing.T, text string, oid uint16, binary bool, value string, more []byte) {
		format := map[bool]int16{true: pgproto3.BinaryFormat}[binary]
		asked := append(encoded(&pgproto3.Query{String: text}), prepared("SELECT $1", uint32(oid), format, value)...)
		asked = append(append(asked, encoded(&pgproto3.Close{ObjectType: 'S', Name: "s"})...), more...)
		var log bytes.Buffer
		replies := pgproto3.NewFrontend(answer(t, asked, &log), nil)
		for {
			reply, err := replies.Receive()
			if errors.Is(err, io.ErrUnexpectedEOF) {
				return
			}
			fuzztest.Must(t, err)
			if e, ok := reply.(*pgproto3.ErrorResponse); ok && (e.Code == internalError || e.Code == systemError || len(e.Code) != len(warning) || e.UnknownFields != nil) {
				t.Fatalf("%+v\n%s", e, &log)
			}
		}
	})
}

// answer returns what a session that has begun replies to some messages, up to the first that ends it.
func answer(t *testing.T, asked []byte, log io.Writer) io.Reader {
	conn, _ := net.Pipe()
	config := Config{Queries: mostPortals + 2, Patience: time.Minute, Log: slog.New(slog.NewTextHandler(log, nil))}
	c := newSession(t.Context(), &server{Config: config, backend: echo{}, turns: make(chan struct{}, config.Queries)}, conn)
	defer c.leave()
	var replies bytes.Buffer
	c.in, c.out, c.initial = pgproto3.NewBackend(bytes.NewReader(asked), nil), bufio.NewWriter(&replies), c.snapshot()
	c.in.SetMaxBodyLen(len(asked))
	for {
		if message, err := c.in.Receive(); err != nil || c.handle(message) != nil {
			fuzztest.Must(t, c.out.Flush())
			return &replies
		}
	}
}
