package endpoint

import (
	"context"
	"errors"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/table"
)

// openTable opens the latest version of a stored table. Its columns may be declared, as a plan that is sent does, but not changed.
func (s *Source) openTable(ctx context.Context, name string) (*Input, error) {
	if s.ReadOptions != (format.ReadOptions{}) {
		return nil, diag.Errorf(s.From.Pos, "a table knows its own format; leave out the keys that are for files")
	}
	catalog, err := table.Home()
	if err != nil {
		return nil, err
	}
	t, err := catalog.Open(name)
	if err != nil {
		return nil, diag.Placed(err, s.From.Pos)
	}
	scan, err := t.Rows(ctx)
	if err != nil {
		return nil, diag.Placed(err, s.From.Pos)
	}
	for _, declared := range s.Columns {
		if c := scan.Schema().Find(declared.Key); c < 0 || !scan.Schema()[c].Type.Equal(declared.Value.Type) {
			_ = scan.Close() // nothing was read
			return nil, diag.Errorf(s.From.Pos, "table %q has no column %q of the type %s, and its types cannot be declared; CAST it after reading", name, declared.Key, declared.Value.Type)
		}
	}
	if tiers, is := scan.(*table.TierScan); is && s.Replay {
		scan = tiers.InOrder()
	}
	rows, err := s.replayed(scan)
	if err != nil {
		return nil, errors.Join(err, scan.Close())
	}
	return &Input{Rows: rows, Schema: rows.Schema(), Endless: rows.Endless(), Closer: scan}, nil
}

// Skips reports whether the source can leave out what a condition does not need. One that judges lateness cannot, since that goes by all the rows before.
func (s *Source) Skips() bool {
	_, can := s.Input.Rows.(connector.Skipper)
	return can && s.Inlet == nil && s.Lateness == nil
}

// narrowed returns the input less what Where rules out.
func (s *Source) narrowed() *Input {
	if tiers, is := s.Input.Rows.(*table.TierScan); is && s.Lateness != nil { // so that no plan changes which rows are late
		return &Input{Rows: tiers.InOrder(), Schema: s.Input.Schema, Closer: s.Input.Closer}
	}
	if s.Where == nil || !s.Skips() {
		return s.Input
	}
	in := *s.Input
	in.Rows = in.Rows.(connector.Skipper).Where(s.Where)
	return &in
}

// tableDestination commits a stream as it goes.
func (s *Sink) tableDestination(name string, in operator.Stream) (connector.Destination, error) {
	catalog, err := table.Home()
	if err != nil {
		return nil, err
	}
	to, err := catalog.NewDestination(name, in.Schema, in.Endless)
	return to, diag.Placed(err, s.To.Pos)
}

// tableSink commits all the rows at once.
func (s *Sink) tableSink(name string, in operator.Stream) (connector.Sink, error) {
	catalog, err := table.Home()
	if err != nil {
		return nil, err
	}
	sink, err := catalog.NewSink(name, in.Schema)
	return sink, diag.Placed(err, s.To.Pos)
}
