package endpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/connector/kafka"
	"github.com/weir/weir/internal/connector/message"
	"github.com/weir/weir/internal/connector/mqtt"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/remote"
	"github.com/weir/weir/internal/unit"
)

// A Subscription says how a source reads from a broker.
type Subscription struct {
	Key      string            `json:"key,omitempty" doc:"Names a last column, for each Kafka record's key or each MQTT message's topic."`
	Start    kafka.Start       `json:"start,omitempty" doc:"Where to start in a Kafka topic: earliest (the default), latest, a time, an offset, or partitions and offsets as in \"0:15,1:20\"."`
	Stop     string            `json:"stop,omitempty" enum:"latest" doc:"Stops at the end that a Kafka topic has when the run begins, which makes the input finite."`
	Idle     unit.Duration     `json:"idle,omitempty" above:"0" doc:"How long a Kafka partition with nothing to read holds the watermark back. The default is 10s."`
	Registry document.Location `json:"registry,omitempty" doc:"The schema registry for Avro, as in http://host:8081."`

	// Complete says that the source's Columns are all of them, in order, so that none is inferred.
	Complete bool
}

// IdleAfter is Idle, or its default.
func (s Subscription) IdleAfter() time.Duration {
	return cmp.Or(time.Duration(s.Idle), kafka.DefaultIdle)
}

func (s Subscription) identity() string {
	return fmt.Sprintf("%q %v %q %v %q %v", s.Key, s.Start, s.Stop, s.Idle, s.Registry.Reveal(), s.Complete)
}

// Brokered reports whether the source reads from Kafka or MQTT.
func (s *Source) Brokered() bool { return kafka.Is(s.From) || mqtt.Is(s.From) }

// OnItsMachine reports whether the source reads something of the machine that opens it: a file, a table, or a broker on loopback.
func (s *Source) OnItsMachine() bool {
	switch {
	case kafka.Is(s.From):
		address, err := kafka.Parse(s.From)
		return err == nil && remote.Loopback(address.Brokers[0])
	case mqtt.Is(s.From):
		address, err := mqtt.Parse(s.From)
		return err == nil && remote.Loopback(address.Host())
	}
	return s.From.IsLocal() && !s.From.IsStandard()
}

// Fleeting reports whether the source reads from a broker that gives each message only once.
func (s *Source) Fleeting() bool { return mqtt.Is(s.From) }

// MessageFormat is the format of a brokered source, as package message names it.
func (s *Source) MessageFormat() string { return messageFormat(s.Format, s.Registry) }

// checkKeys refuses the keys that mean nothing for this kind of input.
func (s *Source) checkKeys() error {
	k := keyCheck{at: s.At, location: s.From}
	if !kafka.Is(s.From) {
		k.refuse("start", s.At.Has("start") || s.Start.String() != "earliest", "Kafka topics")
		k.refuse("stop", s.Stop != "", "Kafka topics")
		k.refuse("idle", s.Idle != 0, "Kafka topics")
	}
	if s.Brokered() {
		k.refuse("replay", s.Replay, "files")
		k.refuse("header", s.Header != nil && *s.Header != 0, "files")
		k.refuse("encoding", s.Encoding != "" && s.Encoding != "utf-8", "files")
		k.checkMessages(s.Format, s.Registry, "tsv")
	} else {
		k.refuse("key", s.Key != "", "Kafka and MQTT")
		k.checkFile(s.Format, s.Registry)
	}
	return k.mistakes.Err()
}

type closingSource interface {
	connector.Source
	io.Closer
}

func (s *Source) subscribe(ctx context.Context, canStandIn bool) (*Input, error) {
	rows, err := s.openBroker(ctx)
	switch {
	case err == nil:
		return &Input{Rows: rows, Schema: rows.Schema(), Endless: rows.Endless(), Closer: rows}, nil
	case canStandIn && (errors.Is(err, connector.ErrUnreachable) || errors.Is(err, fs.ErrNotExist)):
		schema := SchemaOf(s.Columns)
		key := batch.Column{Name: s.Key, Type: batch.String.Type()}
		if i := schema.Index(s.Key); i >= 0 {
			key, schema = schema[i], slices.Delete(schema, i, i+1)
		}
		if s.Key != "" {
			schema = append(schema, key)
		}
		return &Input{Schema: schema, Endless: s.Stop == "", Closer: io.NopCloser(nil)}, nil
	}
	return nil, diag.Placed(err, s.From.Pos)
}

func (s *Source) openBroker(ctx context.Context) (_ closingSource, err error) {
	options := message.Options{Format: s.MessageFormat(), Text: s.ReadOptions, Columns: SchemaOf(s.Columns), Complete: s.Complete, Key: s.Key}
	if options.Registry, err = openRegistry(s.Registry); err != nil {
		return nil, err
	}
	if mqtt.Is(s.From) {
		address, err := mqtt.Parse(s.From)
		if err != nil {
			return nil, err
		}
		return mqtt.OpenSource(ctx, address, options)
	}
	address, err := kafka.Parse(s.From)
	if err != nil {
		return nil, err
	}
	return kafka.OpenSource(ctx, kafka.Input{Address: address, Message: options, Start: s.Start, Finite: s.Stop != "", Idle: s.IdleAfter()})
}
