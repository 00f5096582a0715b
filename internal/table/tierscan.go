package table

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/table/delta"
	"github.com/weir/weir/internal/table/hot"
)

// Rows are all of a table's at one moment, until they are closed.
type Rows interface {
	connector.Source
	io.Closer
}

// Rows returns the latest: a [Scan] or, if the table has a hot tier, a [TierScan].
func (t *Table) Rows(ctx context.Context) (Rows, error) {
	v, err := t.View(ctx, delta.Latest)
	if err != nil {
		return nil, err
	}
	return v.Rows(ctx)
}

// Rows is [Table.Rows], from a version that is no older than the view.
func (v *View) Rows(ctx context.Context) (Rows, error) {
	if v.Tier == nil {
		return v.Scan(), nil
	}
	s, err := v.scanTiers(ctx)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// A TierScan has a table's cold rows and then its hot ones, each tier less what a condition rules out there.
type TierScan struct {
	*pairing
	cold *Scan
	// hot is nil in a scan of the cold tier alone.
	hot *hotRows
}

// A pairing is what the scans of one moment share.
type pairing struct {
	db *hot.DB
	tx *hot.Tx
	// view is the cold tier that goes with the snapshot.
	view *View

	mu     sync.Mutex
	narrow map[string]*hotRows
}

func (v *View) scanTiers(ctx context.Context) (*TierScan, error) {
	db, err := v.connect(ctx, v.Tier, false)
	if err != nil {
		return nil, v.blame(err)
	}
	cold, tx, err := v.pair(ctx, db)
	if err != nil {
		db.Close()
		return nil, v.blame(err)
	}
	p := &pairing{db: db, tx: tx, view: cold, narrow: map[string]*hotRows{}}
	return &TierScan{p, cold.Scan(), p.rows(nil)}, nil
}

func (p *pairing) filter(where *syntax.Expr) hot.Filter {
	if p.view.moved(p.tx.State) > p.tx.Dropped { // the frozen rows are in the cold tier too
		return p.tx.Filter(where).Without(p.tx.Begun)
	}
	return p.tx.Filter(where)
}

func (p *pairing) rows(where *syntax.Expr) *hotRows {
	f := p.filter(where)
	return &hotRows{
		of:     p,
		schema: p.db.Columns,
		query:  func(columns []int) *hot.Cursor { return p.tx.Select(columns, f) },
		count:  func() (int64, error) { return p.tx.Count(f, mostCounted) },
	}
}

// Where is as in [connector.Skipper].
func (s *TierScan) Where(condition *syntax.Expr) connector.Source {
	narrower := &TierScan{pairing: s.pairing, cold: s.cold.Where(condition).(*Scan)}
	if s.hot != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		text := condition.String()
		if s.narrow[text] == nil {
			s.narrow[text] = s.rows(condition)
		}
		narrower.hot = s.narrow[text]
	}
	return narrower
}

// Schema gives the table's columns.
func (s *TierScan) Schema() batch.Schema { return s.cold.Schema() }

// Format is the cold tier's.
func (s *TierScan) Format() string { return s.cold.Format() }

// Endless is false.
func (*TierScan) Endless() bool { return false }

// Splittable is false.
func (*TierScan) Splittable() bool { return false }

// Usage is the cold tier's.
func (s *TierScan) Usage() connector.Usage { return s.cold.Usage() }

// Digest differs once the table's rows may.
func (s *TierScan) Digest() (string, error) {
	cold, err := s.cold.Digest()
	if s.tx.Spread() { // whose writers count nothing in common
		return rand.Text(), err
	}
	return fmt.Sprint(cold, " ", s.tx.Writes), err
}

// Close gives up the hot snapshot, for all the scans that share it.
func (s *TierScan) Close() error {
	s.tx.Close()
	s.db.Close()
	return nil
}

// Sample has hot rows only if there are too few cold ones, but counts them in any case.
func (s *TierScan) Sample(columns []int, rows int) (connector.Sample, error) {
	sample, err := s.cold.Sample(columns, rows)
	if err != nil || s.hot == nil {
		return sample, err
	}
	taken := countRows(sample.Batches)
	fresh, err := s.hot.Sample(columns, max(rows-taken, 1))
	if err != nil || fresh.Batches == nil {
		return sample, s.cold.view.blame(err)
	} else if taken == 0 {
		return fresh, nil
	}
	total := float64(taken)/sample.Share + float64(countRows(fresh.Batches))/fresh.Share
	if sample.Share == 1 {
		sample.Batches = append(sample.Batches, fresh.Batches...)
	}
	sample.Share = float64(countRows(sample.Batches)) / total
	return sample, nil
}

func countRows(batches []*batch.Batch) (rows int) {
	for _, b := range batches {
		rows += b.Rows
	}
	return rows
}

// Open starts reading.
func (s *TierScan) Open(request connector.Request) (connector.Reader, error) {
	r, err := s.resume(request.From, s.hot != nil)
	if err != nil || r.stage() == afterRows {
		return r, err
	}
	request.From = r.from.Cold
	if r.cold, err = s.cold.Open(request); err != nil {
		return nil, err
	}
	if r.cursor = r.cold.NewCursor(); s.hot != nil {
		r.next = s.hot.open(request.Columns)
	}
	return r, nil
}

// InOrder returns the whole table with its hot rows in order of time. Otherwise their order is the database's choice.
func (s *TierScan) InOrder() *TierScan {
	rows := s.rows(nil)
	unordered := rows.query
	rows.query = func(columns []int) *hot.Cursor { return unordered(columns).ByTime() }
	return &TierScan{s.pairing, s.cold, rows}
}

// Cold returns the scan less its hot rows.
func (s *TierScan) Cold() *TierScan { return &TierScan{pairing: s.pairing, cold: s.cold} }

const (
	// rowsPerGroup is the least for which it is cheaper to have the database make groups than to fetch their rows.
	rowsPerGroup = 8
	// widenedPerFetched is about how many cold integers can be made decimals, as a sum in two parts needs, for the cost of fetching one hot row.
	widenedPerFetched = 100
)

// Summary returns the hot rows that satisfy a condition as groups, which the database computes: the keys, then the calls' partial
// results, under the given names. It is nil unless that is exact and, by the first rows, cheaper. read are the columns that it spares.
func (s *TierScan) Summary(where *syntax.Expr, by []int, calls []hot.Call, names []string, read []int) connector.Source {
	f, schema := s.filter(where), s.Schema().Pick(by)
	if s.hot == nil || f.Loose || s.tx.Spread() || slices.ContainsFunc(schema.Types(), func(t batch.Type) bool { return !hot.CanGroup(t) }) {
		return nil
	}
	for _, call := range calls {
		t, can := call.Type(s.Schema())
		if schema = append(schema, batch.Column{Type: t}); !can {
			return nil
		}
	}
	for i := range schema {
		schema[i].Name = names[i]
	}
	first, all, err := s.hot.head(read, 1)
	if err != nil || all { // reading the rows will tell of the error
		return nil
	}
	if slices.ContainsFunc(calls, func(c hot.Call) bool { return c.Function == "sum" }) {
		_, cold := s.view.Measure(s.cold.kept())
		if fresh, err := s.tx.Count(f, max(cold, 0)/widenedPerFetched); err != nil || fresh < cold/widenedPerFetched {
			return nil
		}
	}
	if len(by) > 0 {
		places := make([]int, len(by))
		for i, c := range by {
			places[i] = slices.Index(read, c)
		}
		groups := batch.NewIndex(s.Schema().Pick(by).Types())
		if groups.Add(nil, first[0].Pick(places)); groups.Len()*rowsPerGroup > first[0].Rows {
			return nil
		}
	}
	return &hotRows{of: s.pairing, schema: schema, query: func([]int) *hot.Cursor { return s.tx.Summarise(by, calls, f) }}
}

// mostCounted bounds the work of counting hot rows for a plan.
const mostCounted = 100_000

// hotRows are the result of a query on the hot tier. The rows that a sample has fetched are kept for the first reader, which goes on from there.
type hotRows struct {
	of     *pairing
	schema batch.Schema
	query  func(columns []int) *hot.Cursor
	// count is nil for a summary, which must be read with all its columns.
	count func() (int64, error)

	mu      sync.Mutex
	columns []int
	cursor  *hot.Cursor
	fetched []*batch.Batch
	ended   bool
}

func (h *hotRows) Schema() batch.Schema { return h.schema }
func (*hotRows) Format() string         { return "parquet" }
func (*hotRows) Endless() bool          { return false }
func (*hotRows) Splittable() bool       { return false }

// head returns at least so many rows, or else all.
func (h *hotRows) head(columns []int, rows int) (_ []*batch.Batch, all bool, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.cursor == nil || !slices.Equal(columns, h.columns) {
		h.columns, h.cursor, h.fetched, h.ended = columns, h.query(columns), nil, false
	}
	for !h.ended && countRows(h.fetched) < rows {
		b, err := h.cursor.Next(context.Background())
		if err == nil {
			h.fetched = append(h.fetched, b)
		} else if !errors.Is(err, io.EOF) {
			h.cursor = nil
			return nil, false, err
		}
		h.ended = err != nil || b.Rows < batch.Size
	}
	return h.fetched, h.ended, nil
}

func (h *hotRows) Sample(columns []int, rows int) (connector.Sample, error) {
	first, all, err := h.head(columns, rows)
	sample := connector.Sample{Share: 1}
	for _, b := range first {
		sample.Batches = append(sample.Batches, b.Clone())
	}
	if err != nil || all {
		return sample, err
	}
	taken := int64(countRows(first))
	total := 2 * taken
	if h.count != nil {
		total, err = h.count()
	}
	sample.Share = float64(taken) / float64(max(total, taken+1))
	return sample, err
}

// open returns what gives one batch after another, and then io.EOF.
func (h *hotRows) open(columns []int) func(context.Context) (*batch.Batch, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.cursor == nil || !slices.Equal(columns, h.columns) {
		return h.query(columns).Next
	}
	cursor, fetched := h.cursor, h.fetched
	h.cursor, h.fetched = nil, nil
	return func(ctx context.Context) (b *batch.Batch, err error) {
		if len(fetched) == 0 {
			return cursor.Next(ctx)
		}
		b, fetched = fetched[0], fetched[1:]
		return b, nil
	}
}

func (h *hotRows) Open(request connector.Request) (connector.Reader, error) {
	r, err := h.of.resume(request.From, false)
	if err == nil && r.stage() != afterRows {
		r.next = h.open(request.Columns)
	}
	return r, err
}
