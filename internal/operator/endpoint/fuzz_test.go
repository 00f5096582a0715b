package endpoint_test

import (
	"fmt"
	"math"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/internal/acceptance/fuzztest"
	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector/kafka"
	"github.com/weir/weir/internal/connector/mqtt"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/table/hot"
	"github.com/weir/weir/internal/table/layout"
	"github.com/weir/weir/internal/table/skip"
	"github.com/weir/weir/internal/unit"
)

// FuzzSetting reads one text as each of the short values that sources, sinks and tables are set up with. It connects to nothing.
func FuzzSetting(f *testing.F) {
	for _, seed := range []string{
		"1h30m", "-1.5 days", "1_000e2/min", "8GiB", "100Mbit/s", "list(struct(a decimal(10, 2), b double precision))",
		"0:15, 1:20", "2024-01-31T12:00:00+01:00", "latest", `lat, round("l n", 1)::int:0.5,time:2`, "box(lat, lower(name))",
		"kafka://me:p%40ss@one,[::1]:9093/topic?tls=true&sasl=scram-sha-256&ca=ca.pem", "mqtts://me:${WORD}@host:1883/a/+/#?cert=c&key=k",
		"postgres://me:${WORD}@host:5432/db?sslmode=require", "first name", "", `"a b"(x)`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		checkQuantities(t, text)
		checkFieldName(t, text)
		checkAddresses(t, document.Location{Text: text, Pos: diag.Pos{File: "f"}})
		readsBack(t, text, func(text string, _ diag.Pos) (batch.Type, error) { return batch.ParseType(text) })
		readsBack(t, text, scalar[unit.Duration])
		readsBack(t, text, scalar[kafka.Start])
		readsBack(t, text, layout.Parse)
		readsBack(t, text, skip.Parse)
	})
}

func scalar[T any](text string, at diag.Pos) (value T, err error) {
	err = any(&value).(document.Parser).ParseScalar(text, at)
	return value, err
}

// readsBack checks that a value is parsed from what it prints as, which is how it is stored.
func readsBack[T fmt.Stringer](t *testing.T, text string, parse func(string, diag.Pos) (T, error)) {
	value, err := parse(text, diag.Pos{})
	if err != nil {
		return
	}
	if again, err := parse(value.String(), diag.Pos{}); err != nil || again.String() != value.String() {
		t.Fatalf("%q is the %T %q, which reads back as %q, %v", text, value, value, again, err)
	}
}

// checkFieldName checks that a type reads back whatever a file calls its fields.
func checkFieldName(t *testing.T, name string) {
	typ := batch.ListOf(batch.StructOf(batch.Schema{{Name: name, Type: batch.Int.Type()}, {Name: name + "2", Type: batch.DecimalOf(2)}}))
	if again, err := batch.ParseType(typ.String()); err != nil || !again.Equal(typ) {
		t.Fatalf("%s reads back as %s, %v", typ, again, err)
	}
}

func checkQuantities(t *testing.T, text string) {
	var (
		d         unit.Duration
		rate      unit.Rate
		size      unit.Size
		bandwidth unit.Bandwidth
	)
	if want, err := time.ParseDuration(text); err == nil && d.ParseScalar(text, diag.Pos{}) == nil {
		// The library drops each part's fraction of a nanosecond.
		if math.Abs(float64(time.Duration(d)-want)) > float64(len(text))+math.Abs(float64(want))*1e-14 {
			t.Fatalf("%q is read as %v, not %v", text, d, want)
		}
	}
	for _, x := range []struct {
		parser document.Parser
		value  *float64
	}{{&rate, (*float64)(&rate)}, {&size, (*float64)(&size)}, {&bandwidth, (*float64)(&bandwidth)}} {
		if x.parser.ParseScalar(text, diag.Pos{}) == nil && !(*x.value >= 0 && *x.value <= math.MaxFloat64) {
			t.Fatalf("%q is the %T %v", text, x.parser, *x.value)
		}
	}
}

func checkAddresses(t *testing.T, l document.Location) {
	_, err := mqtt.Parse(l)
	fuzztest.RefusedInFile(t, err)
	fuzztest.Refused(t, hot.Postgres(l.Text).Check())
	address, err := kafka.Parse(l)
	if fuzztest.RefusedInFile(t, err) {
		return
	}
	for _, broker := range address.Brokers {
		if _, _, err := net.SplitHostPort(broker); err != nil && !strings.Contains(broker, "${") {
			t.Fatalf("%q has the broker %q", l.Text, broker)
		}
	}
	if hidden := strings.Contains(l.String(), ":***@"); address.Password != "" && !hidden && !document.IsVariable(address.Password) {
		t.Fatalf("%q shows its password", l)
	}
}
