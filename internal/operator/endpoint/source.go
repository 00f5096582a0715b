// Package endpoint holds the operators at a workflow's ends: source and sink.
package endpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/unit"
)

// A source's outputs after the main one.
const (
	Late = iota + 1
	Rejected
)

// Streams are what "-" stands for.
type Streams struct {
	Stdin    io.Reader
	Stdout   io.Writer
	Terminal bool // whether Stdout is one
}

// Source reads rows.
type Source struct {
	From     document.Location            `json:"from" doc:"A file, a glob, \"-\" for standard input, table:NAME, kafka://host:port/topic or mqtt://host:port/filter."`
	Time     *syntax.Item                 `json:"time,omitempty" doc:"The event-time column, or an expression for a new one, as in epoch_ms(ms) AS time. Every row must have a time."`
	Lateness *unit.Duration               `json:"lateness,omitempty" min:"0" doc:"How far a row may lag the latest time before it; one that lags more is late. By default no row of a finite input is late, and an endless input allows no lag."`
	Rate     unit.Rate                    `json:"rate,omitempty" above:"0" doc:"The rate to plan for, at each site. By default it is taken from the rows' own times."`
	Sites    []string                     `json:"sites,omitempty" doc:"Makes a copy of the source at each site, with the site's name for {site} in from, and the union of them."`
	Columns  document.Entries[ColumnType] `json:"columns,omitempty" doc:"The types of some columns, as in {zip: string}. The rest are inferred. With all of them and a rate, a source that is out of reach can still be planned."`
	Late     document.Location            `json:"late,omitempty" doc:"A file for the late rows. They are also the output NAME.late, and are counted in any case."`
	Rejects  document.Location            `json:"rejects,omitempty" doc:"A file for rows that do not fit the columns. They are also the output NAME.rejected. If nothing takes them, the first stops the run."`
	Load
	format.ReadOptions
	Subscription
	At document.Where

	// Input is what [Source.Open] found.
	Input *Input `json:"-"`
	// Inlet, if set, is what the source reads in place of From.
	Inlet *Inlet
	// Keep, unless nil, names the only columns that the main output needs.
	Keep []string
	// PassOver is as in [file.Input].
	PassOver func(digest string) bool `json:"-"`
	// Expected has the types of those columns of a file that are not declared, if it has them.
	Expected batch.Schema `json:"-"`
	// Where, unless nil, holds for every row that is wanted. It is only for skipping.
	Where *syntax.Expr

	reading *Reading
	// tier says which part of a table it reads, after [Source.Split].
	tier string
}

// A ColumnType is a type as a file spells it.
type ColumnType struct{ batch.Type }

// ParseScalar reads a type's name.
func (t *ColumnType) ParseScalar(text string, _ diag.Pos) (err error) {
	t.Type, err = batch.ParseType(text)
	return err
}

// DescribeScalar names the type.
func (ColumnType) DescribeScalar() (name, pattern string) { return "type", "" }

// SchemaOf lists declared columns.
func SchemaOf(columns document.Entries[ColumnType]) (schema batch.Schema) {
	for _, c := range columns {
		schema = append(schema, batch.Column{Name: c.Key, Type: c.Value.Type})
	}
	return schema
}

// Declare makes the source read the columns that it was found to have, so that nothing is inferred anew.
func (s *Source) Declare(schema batch.Schema) {
	s.Columns, s.Complete = nil, s.Brokered()
	for _, c := range schema {
		if c.Type.Kind != batch.Null {
			s.Columns = append(s.Columns, document.Entry[ColumnType]{Key: c.Name, Value: ColumnType{c.Type}})
		}
	}
}

// An Input is an opened source. Several sources may share one.
type Input struct {
	// Rows is nil if the input is out of reach, and is known only by its declared columns.
	Rows    connector.Source
	Schema  batch.Schema
	Endless bool
	// Site is that of the agent which opened it, or empty if this process did.
	Site string
	io.Closer
}

// Digests has one for each of the input's files, or for its table, which differs once that does. It is empty for any other input.
func (in *Input) Digests() ([]string, error) {
	switch rows := in.Closer.(type) {
	case *file.Source:
		return rows.Digests()
	case interface{ Digest() (string, error) }:
		digest, err := rows.Digest()
		return []string{digest}, err
	}
	return nil, nil
}

// Kind describes the operator.
func (*Source) Kind() operator.Kind {
	return operator.Kind{
		Name: "source", Summary: "Reads CSV, TSV, JSON Lines or Parquet, plain or compressed; a stored table; or JSON, CSV or Avro from Kafka or MQTT.",
		Example: `{name: ais, type: source, from: examples/ships/data/north.csv.gz, time: time, lateness: 3m}`,
	}
}

func (s *Source) String() string {
	text := s.From.String() + s.tier
	if s.Replay {
		text += " replayed"
	}
	if s.Time != nil {
		text += " by " + s.Time.String()
	}
	if s.Lateness != nil {
		text += ", up to " + s.Lateness.String() + " late"
	}
	if s.Where != nil {
		text += " for " + s.Where.String()
	}
	return text + operator.Keeping(s.Keep)
}

// Identity is equal for sources that can share an [Input]. It holds secrets.
func (s *Source) Identity() string {
	options, header := s.ReadOptions, -1
	if options.Header != nil {
		header, options.Header = *options.Header, nil
	}
	identity := fmt.Sprintf("%q %q %d %q %s", s.From.Reveal(), fmt.Sprint(options), header, SchemaOf(s.Columns), s.identity())
	if s.Replay {
		identity += fmt.Sprint(" replayed at ", float64(s.Rate))
	}
	return identity
}

// Open finds out what the source holds. With planOnly, declared columns and a rate
// stand in for an input that is out of reach.
func (s *Source) Open(ctx context.Context, streams Streams, planOnly bool) (*Input, error) {
	declared := &Input{Schema: SchemaOf(s.Columns), Endless: !s.From.IsLocal() || s.Replay, Closer: io.NopCloser(nil)}
	canStandIn := planOnly && len(s.Columns) > 0 && s.Rate > 0
	name, isTable := s.From.Table()
	switch err := s.checkKeys(); {
	case err != nil:
		return nil, err
	case isTable:
		if in, err := s.openTable(ctx, name); err == nil || !canStandIn {
			return in, err
		}
		return declared, nil
	case s.Brokered():
		return s.subscribe(ctx, canStandIn)
	case !s.From.IsFile() && canStandIn:
		return declared, nil
	case !s.From.IsFile():
		return nil, diag.Errorf(s.From.Pos, "there is no connector for %s: Weir reads files, standard input, table:, kafka:// and mqtt://, and s3:// as a table; to plan for it all the same, declare its columns and rate", s.From)
	}
	in := file.Input{Path: s.From.Reveal(), Show: s.From.Redact, Stdin: streams.Stdin, Options: s.ReadOptions, Columns: declared.Schema, Expected: s.Expected, PassOver: s.PassOver}
	files, err := file.OpenSource(ctx, in)
	switch {
	case errors.Is(err, fs.ErrNotExist) && canStandIn:
		return declared, nil
	case err != nil:
		return nil, diag.Placed(err, s.From.Pos)
	}
	rows, err := s.replayed(files)
	if err != nil {
		return nil, errors.Join(err, files.Close())
	}
	return &Input{Rows: rows, Schema: rows.Schema(), Endless: rows.Endless(), Closer: files}, nil
}

// Bind checks the event time, and settles which columns to read.
func (s *Source) Bind([]operator.Input) (*operator.Step, error) {
	if s.Inlet != nil {
		return s.Inlet.bind(*s), nil
	}
	whole := operator.Stream{Schema: s.Input.Schema, Endless: s.Input.Endless}
	r, err := s.bindTime(&whole)
	main, _ := whole.Keep(s.Keep)
	explicit := *s
	explicit.Input = s.narrowed()
	if explicit.reading = r; err == nil {
		err = cmp.Or(r.prepare(s, main.Schema), s.checkLoad())
	}
	serial := s.Brokered() || s.Input.Rows != nil && (s.Input.Endless || !s.Input.Rows.Splittable())
	return &operator.Step{
		Spec: &explicit, Implementations: []operator.Implementation{{Serial: serial}},
		Outputs: []operator.Output{
			operator.Main: {Stream: main},
			Late:          {Name: "late", Stream: operator.Stream{Schema: main.Schema, Endless: main.Endless}},
			Rejected:      {Name: "rejected", Stream: operator.Stream{Schema: connector.RejectSchema(), Endless: main.Endless}},
		},
	}, err
}

// Asides is as in [operator.Sorter].
func (s *Source) Asides() []*document.Location {
	return []*document.Location{Late: &s.Late, Rejected: &s.Rejects}
}

// Reads reports whether a file is among those that the source reads.
func (s *Source) Reads(path document.Location) bool {
	return !path.IsStandard() && file.Reads(s.From.Reveal(), path.Reveal())
}

// bindTime gives the stream its event time, which may be a new column.
func (s *Source) bindTime(stream *operator.Stream) (*Reading, error) {
	r := &Reading{}
	if s.Time == nil {
		if s.Lateness != nil {
			return r, diag.Errorf(s.At.Of("lateness"), "lateness needs an event time; name its column with time:")
		}
		if s.Late.Text != "" {
			return r, diag.Errorf(s.Late.Pos, "no row is late without an event time; name its column with time:")
		}
		return r, nil
	}
	if s.Lateness != nil {
		r.lateness = s.Lateness.Micros()
	}
	r.Watermarked = s.Lateness != nil || stream.Endless
	time, err := expr.Bind(s.Time.Expr, stream.Schema)
	if err != nil {
		return r, err
	}
	column, plain := time.Column()
	if plain && time.Type().Kind == batch.Null { // a file with no rows has no types
		stream.Schema = slices.Clone(stream.Schema)
		stream.Schema[column].Type = batch.Time.Type()
	} else if !time.Type().Temporal() {
		return r, s.explainTime(time)
	}
	if !plain || s.Time.Alias != "" {
		var errs diag.List
		if _, stream.Schema = operator.BindItem(*s.Time, stream.Schema, stream.Schema, &errs); errs.Len() > 0 {
			return r, errs.Err()
		}
		column = len(stream.Schema) - 1
	}
	stream.Times, stream.Watermarked, r.timeName = []int{column}, r.Watermarked, stream.Schema[column].Name
	return r, nil
}

// explainTime says why the event time is not a time. For a column of text, the file knows best.
func (s *Source) explainTime(time *expr.Expr) error {
	column, plain := time.Column()
	if explainer, ok := s.Input.Rows.(connector.TimeExplainer); ok && plain && time.Type().Kind == batch.String {
		if err := explainer.WhyNotTime(column); err != nil {
			return err
		}
	}
	return operator.NotATime(s.Time.Expr, time.Type())
}

// Reading returns how to read a bound source.
func (s *Source) Reading() *Reading { return s.reading }
