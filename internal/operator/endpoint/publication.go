package endpoint

import (
	"cmp"
	"context"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector/kafka"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/operator"
)

// A Publication says how a sink writes to Kafka.
type Publication struct {
	Key        string            `json:"key,omitempty" doc:"The column whose text is each Kafka record's key, and so picks its partition. It stays in the value too."`
	Partitions int               `json:"partitions,omitempty" min:"1" doc:"The partitions of a Kafka topic that has to be created. By default the broker chooses."`
	Registry   document.Location `json:"registry,omitempty" doc:"The schema registry for Avro, as in http://host:8081. The subject is TOPIC-value."`
}

// Brokered reports whether the sink writes to Kafka.
func (s *Sink) Brokered() bool { return s.Output == nil && s.Onward == nil && kafka.Is(s.To) }

// MessageFormat is the format of a brokered sink, as package message names it.
func (s *Sink) MessageFormat() string { return messageFormat(s.Format, s.Registry) }

// checkKeys refuses the keys that mean nothing for this kind of output, or for these columns.
func (s *Sink) checkKeys(in operator.Stream) error {
	k := keyCheck{at: s.At, location: s.To}
	if !kafka.Is(s.To) {
		k.refuse("key", s.Key != "", "Kafka topics")
		k.refuse("partitions", s.Partitions != 0, "Kafka topics")
		k.checkFile(s.Format, s.Registry)
	} else if k.checkMessages(s.Format, s.Registry); k.mistakes.Len() == 0 {
		_, err := s.topic(in)
		return err
	}
	return k.mistakes.Err()
}

func (s *Sink) topic(in operator.Stream) (_ *kafka.Sink, err error) {
	out := kafka.Output{Schema: in.Schema, Format: s.MessageFormat(), KeepFormulas: s.Formulas != "escape", Key: -1, Partitions: s.Partitions}
	var mistakes diag.List
	if out.Address, err = kafka.Parse(s.To); !mistakes.Add(err) {
		mistakes.Add(out.Address.NeedTopic())
	}
	out.Registry, err = openRegistry(s.Registry)
	if mistakes.Add(err); s.Key != "" {
		if out.Key = in.Schema.Find(s.Key); out.Key < 0 {
			mistakes.Addf(cmp.Or(s.At.Of("key"), s.To.Pos), "no column %q for the key%s", s.Key, diag.Suggest(s.Key, in.Schema.Names()))
		}
	}
	topic, err := kafka.NewSink(out)
	mistakes.Add(err)
	return topic, diag.Placed(mistakes.Err(), s.To.Pos)
}

// CreateTopic checks the broker of a brokered sink, and creates its topic if that is missing.
// It is for another platform's writer: the sink's own [Sink.Destination] does so itself.
func (s *Sink) CreateTopic(ctx context.Context) error {
	address, err := kafka.Parse(s.To)
	if err == nil {
		err = address.Create(ctx, s.Partitions)
	}
	return diag.Placed(err, s.To.Pos)
}

func (s *Sink) rehearseTopic(in operator.Stream) operator.Operator {
	topic, err := s.topic(in)
	if err != nil {
		return nil
	}
	return topicRehearsal{topic}
}

type topicRehearsal struct{ topic *kafka.Sink }

func (r topicRehearsal) Push(_ int, b *batch.Batch, _ operator.Emitter) error {
	return r.topic.Rehearse(b)
}

func (topicRehearsal) Advance(w int64, _ operator.Emitter) (int64, error) { return w, nil }
