package pgwire

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/weir/weir/internal/version"
)

func TestSimpleQueries(t *testing.T) {
	r := newRig(t, Config{})
	conn := r.connect()
	for _, c := range [][2]string{
		{"SELECT * FROM 'ships.csv' WHERE sog > 1", "1|Aurora|2.5|2018-06-02 14:30:00+00\n2|O'Neil|11|2018-06-02 14:41:00+00\nSELECT 2"},
		{"SELECT ';' /* ; */;; -- ;\nSELECT 2;", ";\nSELECT 1\n2\nSELECT 1"},
		{"SELECT 1; SELECT nothing; SELECT 3", "1\nSELECT 1\n42703"},
		{"SELECT 1; SELECT FROM", "42601"},
		{"SELECT $1", "42601"},
		{"DESCRIBE SELECT sog FROM 'ships.csv'", "sog|float\nSELECT 1"},
		{"SELECT version(), current_user AS me, pg_catalog.current_schema()", "PostgreSQL 14.0 protocol, served by Weir " + version.Release() + "|ada|public\nSELECT 1"},
		{"SET application_name TO 'x'; SHOW application_name; RESET ALL; SELECT current_setting('application_name')", "SET\nx\nSHOW\nRESET\n\nSELECT 1"},
		{"SHOW TRANSACTION ISOLATION LEVEL", "read committed\nSHOW"},
		{"SET TIME ZONE 'UTC'; SET TIME ZONE 'Europe/Athens'", "SET\n0A000"},
		{"SET statement_timeout = soon", "22023"},
		{"SET work_mem = 1", "42704"},
		{"BEGIN ISOLATION LEVEL SERIALIZABLE", "0A000"},
		{"BEGIN; SET application_name = x; SELECT 1; ROLLBACK; SHOW application_name", "BEGIN\nSET\n1\nSELECT 1\nROLLBACK\n\nSHOW"},
		{"BEGIN READ ONLY; SHOW transaction_read_only; COMMIT; SHOW transaction_read_only", "BEGIN\non\nSHOW\nCOMMIT\noff\nSHOW"},
		{"SAVEPOINT a", "0A000"},
		{"SELECT * FROM pg_catalog.pg_proc", "0A000"},
		{"SELECT 'bug'", "XX000"},
		{"-- ping", ""},
	} {
		r.equal(c[0], r.simple(conn, c[0]), c[1])
	}
}

func TestRollbackAfterAWriteIsAnError(t *testing.T) {
	r := newRig(t, Config{})
	conn := r.connect()
	r.simple(conn, "BEGIN; SELECT 'write'")
	r.equal("status", string(conn.PgConn().TxStatus()), "T")
	r.equal("rollback", r.simple(conn, "ROLLBACK"), "0A000")
	r.equal("status", string(conn.PgConn().TxStatus()), "I")
	r.equal("the next block", r.simple(conn, "BEGIN; ROLLBACK"), "BEGIN\nROLLBACK")
}

// Each value is wanted as PostgreSQL prints it, and pgx must find its binary form equal.
func TestTypes(t *testing.T) {
	r := newRig(t, Config{})
	r.write("nested.jsonl", `{"tags": ["a b", "", null, "NULL", "q\"\\", "c"], "none": [], "counts": [1, null], "ship": {"id": 1}, "grid": [[1], [2, 3]]}`)
	conn := r.connect()
	for _, c := range [][3]string{
		{"true", "bool", "t"}, {"-9223372036854775807", "int8", "-9223372036854775807"}, {"'é'", "text", "é"}, {"''", "text", ""}, {"NULL", "text", ""},
		{"2::float", "float8", "2"}, {"1e15::float", "float8", "1e+15"}, {"0.00001::float", "float8", "1e-05"},
		{"'NaN'::float", "float8", "NaN"}, {"'-Infinity'::float", "float8", "-Infinity"},
		{"-12345.60", "numeric", "-12345.60"}, {"0.000012", "numeric", "0.000012"}, {"0.0", "numeric", "0.0"}, {"100000000.00000", "numeric", "100000000.00000"},
		{`'\x00ff'::bytes`, "bytea", `\x00ff`},
		{"TIMESTAMP '1969-12-31 23:59:59.25'", "timestamptz", "1969-12-31 23:59:59.25+00"},
		{"DATE '0987-06-02'", "date", "0987-06-02"},
		{"INTERVAL '1 day'", "interval", "1 day"}, {"INTERVAL '-50.5 hours'", "interval", "-2 days -02:30:00"}, {"INTERVAL '0.5' SECOND", "interval", "00:00:00.5"},
		{"tags", "_text", `{"a b","",NULL,"NULL","q\"\\",c}`}, {"none", "_text", "{}"}, {"counts", "_int8", "{1,NULL}"},
		{"ship", "json", `{"id":1}`}, {"grid", "json", "[[1],[2,3]]"},
	} {
		var decoded [2]any
		for format := range int16(2) {
			result := conn.PgConn().ExecParams(t.Context(), "SELECT "+c[0]+" FROM 'nested.jsonl'", nil, nil, nil, []int16{format}).Read()
			r.check(result.Err)
			kind, _ := conn.TypeMap().TypeForOID(result.FieldDescriptions[0].DataTypeOID)
			if format == pgx.TextFormatCode {
				r.equal(c[0], kind.Name+" "+string(result.Rows[0][0]), c[1]+" "+c[2])
			}
			value, err := kind.Codec.DecodeValue(conn.TypeMap(), kind.OID, format, result.Rows[0][0])
			r.check(err)
			switch v := value.(type) {
			case pgtype.Numeric:
				value, _ = v.Float64Value()
			case time.Time:
				value = v.UTC()
			}
			decoded[format] = value
		}
		r.equal(c[0]+" in binary", decoded[1], decoded[0])
	}
}

func TestUntypedParameters(t *testing.T) {
	r := newRig(t, Config{})
	conn := r.connect()
	for _, c := range []struct {
		query string
		args  []any
		want  string
	}{
		{"SELECT mmsi FROM 'ships.csv' WHERE name = $1", []any{"O'Neil"}, "[[2]]"},
		{"SELECT mmsi FROM 'ships.csv' WHERE name = $1", []any{"x' OR name <> 'x"}, "[]"},
		{"SELECT $1, '$1'", []any{"'; SELECT $2 --"}, "[['; SELECT $2 -- $1]]"},
		{"SELECT mmsi + $1 FROM 'ships.csv' WHERE sog > $2 AND time < $3", []any{10, 1.5, time.Date(2018, 6, 2, 14, 35, 0, 0, time.UTC)}, "[[11]]"},
		{"SELECT mmsi FROM 'ships.csv' ORDER BY mmsi DESC LIMIT $1 OFFSET $2", []any{1, 1}, "[[2]]"},
		{"SELECT mmsi FROM 'ships.csv' LIMIT $1", []any{nil}, "[[1] [2] [3]]"},
		{"SELECT mmsi FROM 'ships.csv' LIMIT $1", []any{"1; SELECT 1"}, "42000"},
		{"SELECT mmsi FROM 'ships.csv' WHERE mmsi IN ($1, $2)", []any{3, nil}, "[[3]]"},
		{"SELECT $1::date::text, $1::timestamp::text", []any{"2018-06-02 +03"}, "[[2018-06-02 2018-06-01T21:00:00Z]]"},
		{"SELECT $1::float / 2", []any{3}, "[[1.5]]"},
		{"SELECT * FROM $1", []any{"ships.csv"}, "42601"},
	} {
		rows, _ := conn.Query(t.Context(), c.query, c.args...)
		got, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) ([]any, error) { return row.Values() })
		if err != nil {
			r.equal(fmt.Sprint(c.query, err), codeOf(err), c.want)
		} else {
			r.equal(c.query, got, c.want)
		}
	}
}

func TestTypedParameters(t *testing.T) {
	r := newRig(t, Config{})
	conn := r.connect()
	var price pgtype.Numeric
	r.check(price.Scan("-0.1234567890120"))
	for i, c := range []struct {
		query string
		oid   uint32
		value any
		want  string
	}{
		{"SELECT NOT $1", pgtype.BoolOID, true, "f"},
		{"SELECT 1 -$1", pgtype.Int2OID, -2, "3"},
		{"SELECT round(1.2345, $1)", pgtype.Int4OID, 2, "1.23"},
		{"SELECT mmsi FROM 'ships.csv' ORDER BY $1, mmsi DESC LIMIT $1", pgtype.Int8OID, 1, "3"},
		{"SELECT $1 * 2", pgtype.Float4OID, float32(1.25), "2.5"},
		{"SELECT $1", pgtype.Float8OID, 1e300, "1e+300"},
		{"SELECT $1", pgtype.NumericOID, price, "-0.1234567890120"},
		{"SELECT $1", pgtype.ByteaOID, []byte{0, '\''}, `\x0027`},
		{"SELECT $1", pgtype.VarcharOID, "it's", "it's"},
		{"SELECT $1", pgtype.TimestamptzOID, time.Date(2018, 6, 2, 14, 0, 0, 1000, time.FixedZone("", 7200)), "2018-06-02 12:00:00.000001+00"},
		{"SELECT $1 + 1", pgtype.DateOID, time.Date(2018, 6, 2, 0, 0, 0, 0, time.UTC), "2018-06-03"},
		{"SELECT DATE '2018-01-31' + $1", pgtype.IntervalOID, pgtype.Interval{Months: 1, Valid: true}, "2018-02-28 00:00:00+00"},
		{"SELECT max(window_end) FROM tumble('ships.csv', time, $1)", pgtype.IntervalOID, time.Hour, "2018-06-03 10:00:00+00"},
		{"SELECT $1 IS NULL", pgtype.Int8OID, nil, "t"},
	} {
		name := fmt.Sprint("s", i)
		_, err := conn.PgConn().Prepare(t.Context(), name, c.query, []uint32{c.oid})
		r.equal("prepare "+c.query, err, nil)
		for format := range int16(2) {
			data, err := conn.TypeMap().Encode(c.oid, format, c.value, nil)
			r.check(err)
			result := conn.PgConn().ExecPrepared(t.Context(), name, [][]byte{data}, []int16{format}, nil).Read()
			r.equal(fmt.Sprint(c.query, " in format ", format), fmt.Sprintf("%s %v", result.Rows, result.Err), "[["+c.want+"]] <nil>")
		}
	}
	for oid, want := range map[uint32]string{0: "22P03", pgtype.Int8OID: "22P03", pgtype.NumericOID: "22P03", pgtype.TextOID: "22021", pgtype.PointOID: "0A000"} {
		result := conn.PgConn().ExecParams(t.Context(), "SELECT $1", [][]byte{{0xff}}, []uint32{oid}, []int16{1}, nil).Read()
		r.equal(fmt.Sprint("a bad value of type ", oid), codeOf(result.Err), want)
	}
}

func TestAChangedFileDoesNotChangeTypesUnannounced(t *testing.T) {
	r := newRig(t, Config{})
	conn := r.connect()
	var value any
	ask := func() error { return conn.QueryRow(t.Context(), "SELECT mmsi FROM 'ships.csv'").Scan(&value) }
	r.check(ask())
	r.write("ships.csv", "mmsi\n12345.678\n")
	r.equal("the stale statement", codeOf(ask()), "0A000")
	r.check(ask())
	r.equal("the value", value, 12345.678)
}

func TestErrorsHaveCodesAndPositions(t *testing.T) {
	r := newRig(t, Config{})
	conn := r.connect()
	for _, c := range []struct{ query, code, at string }{
		{"SELECT 'é';\nSELECT 'é',\n  sgo FROM 'ships.csv'", "42703", "sgo"},
		{"SELECT 1; SELECT 'open", "42601", "'open"},
		{"SELECT * FROM fleet", "42P01", "fleet"},
		{"SELECT * FROM 'absent.csv'", "42P01", "'absent"},
		{"SELECT nosuch(1)", "42883", "nosuch"},
		{"SELECT 1 / (mmsi - 2) FROM 'ships.csv'", "22012", "/"},
		{"SELECT 1 EXCEPT SELECT 2", "0A000", "EXCEPT"},
	} {
		_, err := conn.Exec(t.Context(), c.query)
		e, ok := errors.AsType[*pgconn.PgError](err)
		if !ok || e.Code != c.code || e.Position < 1 || !strings.HasPrefix(string([]rune(c.query)[e.Position-1:]), c.at) {
			t.Errorf("%s: got %#v, want %s at %s", c.query, err, c.code, c.at)
		}
	}
}

func TestQueriesReachOnlyWhatIsAllowed(t *testing.T) {
	r := newRig(t, Config{})
	outside := filepath.Join(t.TempDir(), "secret.csv")
	r.check(os.WriteFile(outside, []byte("a\n1\n"), 0o600))
	r.check(os.Symlink(outside, filepath.Join(r.folder, "link.csv")))
	relative, _ := filepath.Rel(r.folder, outside)
	conn := r.connect()
	for _, name := range []string{
		outside, relative, "link.csv", "l*.csv", "file://" + outside, "-", "/dev/stdin", "home/serve.lock", "${PATH}", "${NOT_SET_AT_ALL}",
		"kafka://" + r.address + "/topic", "mqtt://" + r.address + "/topic",
	} {
		for _, form := range []string{"SELECT * FROM '%s'", "DESCRIBE '%s'", "WITH t AS (SELECT * FROM 'ships.csv', '%s') SELECT 1 FROM t"} {
			query := fmt.Sprintf(form, name)
			r.equal(query, r.simple(conn, query), "42501")
		}
	}
	r.equal("without quotes", r.simple(conn, "SELECT * FROM link.csv"), "42501")
}
