package endpoint

import (
	"strings"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/operator"
)

// Sink writes rows.
type Sink struct {
	To document.Location `json:"to" doc:"A file, or \"-\" for standard output. A file is replaced only when the whole run succeeds."`
	format.WriteOptions
}

// Kind describes the operator.
func (*Sink) Kind() operator.Kind {
	return operator.Kind{
		Name: "sink", Summary: "Writes CSV, TSV, JSON Lines or Parquet. A name that ends in .gz or .zst is compressed.",
		Example: `{name: out, type: sink, input: ais, to: copy.parquet}`, LeastInputs: 1, MostInputs: 1,
	}
}

func (s *Sink) String() string { return strings.TrimSpace(s.To.String() + " " + s.Format) }

// Bind has nothing to check. A sink has no outputs.
func (*Sink) Bind([]operator.Input) (*operator.Step, error) {
	return &operator.Step{Implementations: []operator.Implementation{{Serial: true}}}, nil
}

// Create starts the output.
func (s *Sink) Create(streams Streams, in operator.Stream) (connector.Sink, error) {
	if !s.To.IsFile() {
		return nil, diag.Errorf(s.To.Pos, "there is no connector for %s: Weir writes files and standard output", s.To)
	}
	sink, err := file.CreateSink(file.Output{
		Path: s.To.Reveal(), Show: s.To.Redact, Stdout: streams.Stdout, Terminal: streams.Terminal,
		Live: in.Endless, Options: s.WriteOptions, Schema: in.Schema,
	})
	return sink, placed(err, s.To.Pos)
}
