package endpoint

import (
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/connector/kafka"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/operator"
)

// Sink writes rows.
type Sink struct {
	To document.Location `json:"to" doc:"A file, \"-\" for standard output, table:NAME, or kafka://host:port/topic. A file is replaced, and a table added to, only when the whole run succeeds."`
	format.WriteOptions
	Publication
	At document.Where

	// Output, if set, takes the rows in place of To.
	Output connector.Sink `json:"-"`
	// Onward, if set, takes the stream in place of To, on its way to another nest.
	Onward connector.Destination `json:"-"`
	// Outlet, if set, is the link that Onward writes.
	Outlet *kafka.Link
}

// Kind describes the operator.
func (*Sink) Kind() operator.Kind {
	return operator.Kind{
		Name: "sink", Summary: "Writes CSV, TSV, JSON Lines or Parquet. A name that ends in .gz or .zst is compressed. To Kafka it writes JSON, CSV or Avro.",
		Example: `{name: out, type: sink, input: ais, to: copy.parquet}`, LeastInputs: 1, MostInputs: 1,
	}
}

func (s *Sink) String() string { return strings.TrimSpace(s.To.String() + " " + s.Format) }

// Bind checks the keys. A sink has no outputs.
func (s *Sink) Bind(in []operator.Input) (*operator.Step, error) {
	return &operator.Step{Implementations: []operator.Implementation{{Serial: true}}}, s.checkKeys(in[0].Stream)
}

// Destination returns where a spool is to deliver the rows, or nil if the sink is one to [Sink.Create].
// With exact, each delivery is all or nothing.
func (s *Sink) Destination(in operator.Stream, exact bool) (connector.Destination, error) {
	if name, is := s.To.Table(); is && in.Endless && s.Output == nil {
		return s.tableDestination(name, in)
	} else if !s.Brokered() {
		return s.Onward, nil
	}
	topic, err := s.topic(in)
	if err != nil {
		return nil, err
	}
	return topic.Destination(exact), nil
}

// FileDestination returns the sink's file as a destination that keeps its notes in folder, for a job with
// checkpoints. It is nil unless the sink writes a regular file or a table.
func (s *Sink) FileDestination(in operator.Stream, folder string) (connector.Destination, error) {
	if name, is := s.To.Table(); is && s.Output == nil {
		return s.tableDestination(name, in)
	}
	if s.Output != nil || s.Onward != nil || !s.To.IsFile() || !file.Revocable(s.To.Reveal()) {
		return nil, nil
	}
	to, err := file.NewDestination(s.output(Streams{}, in), folder)
	if err != nil {
		return nil, diag.Placed(err, s.To.Pos)
	}
	return to, nil
}

// Create starts the output.
func (s *Sink) Create(streams Streams, in operator.Stream) (connector.Sink, error) {
	switch name, isTable := s.To.Table(); {
	case s.Output != nil:
		return s.Output, nil
	case isTable:
		return s.tableSink(name, in)
	case !s.To.IsFile():
		return nil, diag.Errorf(s.To.Pos, "there is no connector for %s: Weir writes files, standard output, table: and kafka://", s.To)
	}
	sink, err := file.CreateSink(s.output(streams, in))
	return sink, diag.Placed(err, s.To.Pos)
}

func (s *Sink) output(streams Streams, in operator.Stream) file.Output {
	if _, is := s.To.Table(); is { // which costs about the same
		return file.Output{Path: "table.parquet", Schema: in.Schema}
	}
	return file.Output{
		Path: s.To.Reveal(), Show: s.To.Redact, Stdout: streams.Stdout, Terminal: streams.Terminal,
		Live: in.Endless, Options: s.WriteOptions, Schema: in.Schema,
	}
}

// Withheld is [file.Output.Withheld] on this machine.
func (s *Sink) Withheld(in operator.Stream) bool {
	return s.Output == nil && s.To.IsFile() && s.output(Streams{}, in).Withheld()
}

// Encoding names how the rows are written, as [connector.Source.Format] would.
func (s *Sink) Encoding() string {
	if s.Output != nil {
		return "none"
	}
	if s.Brokered() {
		return kafka.FormatName(s.MessageFormat())
	}
	return s.output(Streams{}, operator.Stream{}).Format()
}

// Rehearse returns an operator that encodes rows as the sink would, and writes them nowhere. It is nil if there can be none.
func (s *Sink) Rehearse(in operator.Stream) operator.Operator {
	if s.Brokered() {
		return s.rehearseTopic(in)
	}
	out := s.output(Streams{}, in)
	out.Discard = true
	sink, err := file.CreateSink(out)
	if err != nil || s.Output != nil {
		return nil
	}
	return rehearsal{sink}
}

type rehearsal struct{ sink connector.Sink }

func (r rehearsal) Push(_ int, b *batch.Batch, _ operator.Emitter) error { return r.sink.Write(b) }

func (r rehearsal) Advance(w int64, _ operator.Emitter) (int64, error) {
	if w == operator.End {
		return w, r.sink.Finish()
	}
	return w, nil
}
