package spread

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/weir/weir/internal/table/balance"
	"github.com/weir/weir/internal/table/hot"
)

const (
	// LoadWindow is the time over which load is averaged.
	LoadWindow = time.Minute
	// A node's size is taken from about so many of its pages, as so many ranges of keys.
	sampledPages, sampledRanges = 1000, 1000
	// rowOverhead allows for a row's place in its page and in two indexes.
	rowOverhead = 48
	// piecesPerNode is how finely a node's share can be cut.
	piecesPerNode = 100
	surveyWait    = 5 * time.Second
)

// A Survey is what a tier's nodes and regions hold and do. Its JSON is what weir table nodes show prints.
type Survey struct {
	Version int           `json:"version"`
	Table   string        `json:"table"`
	Key     string        `json:"key"`
	Webhook string        `json:"webhook,omitempty"`
	Nodes   []NodeState   `json:"nodes"`
	Regions []RegionState `json:"regions"`
	// Changing describes the change that is under way, and Untidy those that have stopped or left something to delete.
	Changing string   `json:"changing,omitempty"`
	Untidy   []string `json:"untidy,omitempty"`

	tier   Tier
	layout layout
}

// Use is estimated. RowsPerSec counts those that are read and written.
type Use struct {
	Rows       float64 `json:"rows"`
	Bytes      float64 `json:"bytes"`
	RowsPerSec float64 `json:"rows_per_s"`
}

func (u *Use) add(o Use) {
	u.Rows, u.Bytes, u.RowsPerSec = u.Rows+o.Rows, u.Bytes+o.Bytes, u.RowsPerSec+o.RowsPerSec
}

// A NodeState is a node, and its regions together.
type NodeState struct {
	Node
	// Down says why it could not be asked, and then its rows and bytes are 0.
	Down    string `json:"down,omitempty"`
	Regions int    `json:"regions"`
	Use
}

// A RegionState is one region.
type RegionState struct {
	// From and Below are its bounds, which the first and the last lack. Range has them in words.
	From  *string `json:"from"`
	Below *string `json:"below"`
	Range string  `json:"range"`
	Node  string  `json:"node"`
	Use
	pieces []mark
}

// A mark is the use of the keys from one on.
type mark struct {
	key hot.Bound
	Use
}

// Survey returns nil for a tier that is not spread. A node that is down is no error.
func (t Tier) Survey(ctx context.Context) (*Survey, error) {
	router, err := t.connectRouter(ctx)
	if err != nil {
		return nil, err
	}
	defer router.close()
	return t.survey(ctx, router)
}

// progress describes the journal. A change whose keeper has been killed is not under way.
func (t Tier) progress(ctx context.Context, router *session, l layout) (changing string, untidy []string, err error) {
	var kept bool
	if len(l.changes) > 0 {
		err = router.get(ctx, "SELECT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND granted AND (classid::bigint, objid::bigint) = ("+t.Keys(hot.Changer)+"))", nil, &kept)
	}
	for _, c := range l.changes {
		if kept && !c.ended {
			changing = t.describe(c)
		} else {
			untidy = append(untidy, t.describe(c))
		}
	}
	return changing, untidy, err
}

func (t Tier) survey(ctx context.Context, router *session) (*Survey, error) {
	l, err := t.readLayout(ctx, router)
	if err != nil || l.generation == 0 {
		return nil, err
	}
	s := &Survey{Version: 1, Table: t.Table, Key: t.Columns[t.Key[0]].Name, Webhook: l.webhook, tier: t, layout: l, Nodes: make([]NodeState, len(l.nodes))}
	if s.Changing, s.Untidy, err = t.progress(ctx, router, l); err != nil {
		return nil, err
	}
	marks := make([][]mark, len(l.nodes))
	var asking sync.WaitGroup
	for i, n := range l.nodes {
		asking.Go(func() {
			var err error
			if marks[i], err = t.sampleRows(ctx, n, l.regions); err != nil {
				marks[i], s.Nodes[i].Down = nil, err.Error()
			}
			s.Nodes[i].Node = n
		})
	}
	load, err := t.sampleLoad(ctx, router)
	if asking.Wait(); err != nil {
		return nil, err
	}
	t.gather(s, append(slices.Concat(marks...), load...))
	return s, ctx.Err()
}

// sampleRows leaves out the rows that a node has but does not own, which are a move's.
func (t Tier) sampleRows(ctx context.Context, n Node, all regions) (marks []mark, err error) {
	ctx, cancel := context.WithTimeout(ctx, surveyWait)
	defer cancel()
	s, err := n.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer s.close()
	var pages float64
	if err := s.get(ctx, "SELECT pg_relation_size($1::text::regclass)::float8 / current_setting('block_size')::int", []any{t.Shape.Table("rows")}, &pages); err != nil {
		return nil, err
	}
	column, stored := t.First()
	var bounds []string
	for _, r := range all[1:] {
		bounds = append(bounds, t.Literal(r.low))
	}
	var key any
	var rows, bytes float64
	share := min(1, sampledPages/max(pages, 1))
	err = s.each(ctx, fmt.Sprintf(`SELECT (array_agg(key ORDER BY key))[1], count(*)::float8, sum(size)::float8 FROM (
		SELECT %[1]s AS key, pg_column_size(r.*) AS size, ntile(%[2]d) OVER (ORDER BY %[1]s) AS tile FROM %[3]s r TABLESAMPLE SYSTEM (%[4]v) REPEATABLE (0)) AS sample
		GROUP BY tile, width_bucket(key, ARRAY[%[5]s]::%[6]s[])`, column, sampledRanges, t.Shape.Table("rows"), 100*share, strings.Join(bounds, ","), stored), nil,
		[]any{&key, &rows, &bytes}, func() {
			if first := hot.StoredBound(key); all[all.find(first)].node == n.ID {
				marks = append(marks, mark{first, Use{Rows: rows / share, Bytes: (bytes + rows*rowOverhead) / share}})
			}
		})
	return marks, err
}

// sampleLoad averages over the window or, if the ring has come round within that, over what it holds.
func (t Tier) sampleLoad(ctx context.Context, router *session) (marks []mark, err error) {
	var key []byte
	var rate float64
	err = router.each(ctx, fmt.Sprintf(`WITH recent AS (SELECT * FROM %s WHERE at > now() - make_interval(secs => $1)),
		span AS (SELECT CASE WHEN count(*) < %d THEN $1 ELSE greatest(extract(epoch FROM now() - min(at))::float8, 1) END AS secs FROM recent)
		SELECT key, sum(weight / secs) FROM recent, span GROUP BY key`, t.Shape.Table("load"), hot.LoadSlots), []any{LoadWindow.Seconds()},
		[]any{&key, &rate}, func() { marks = append(marks, mark{hot.Bound(key), Use{RowsPerSec: rate}}) })
	return marks, err
}

// gather adds the marks up by region and by node, and cuts each region into pieces. A busy key is a piece by itself.
func (t Tier) gather(s *Survey, marks []mark) {
	l := s.layout
	text := func(b hot.Bound) *string {
		if b == "" {
			return nil
		}
		return new(t.Text(b))
	}
	for i, r := range l.regions {
		bounds := l.regions.span(i)
		s.Regions = append(s.Regions, RegionState{From: text(bounds.low), Below: text(bounds.high), Range: t.words(bounds), Node: l.nodes[l.place(r.node)].Name, pieces: []mark{{key: r.low}}})
		s.Nodes[l.place(r.node)].Regions++
	}
	var total Use
	for _, m := range marks {
		total.add(m.Use)
	}
	full := func(u Use) bool {
		pieces := float64(piecesPerNode * len(l.nodes))
		return u.Bytes*pieces > total.Bytes || u.RowsPerSec*pieces > total.RowsPerSec
	}
	slices.SortFunc(marks, func(a, b mark) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(b.RowsPerSec, a.RowsPerSec)) })
	for j, m := range marks {
		i := l.regions.find(m.key)
		r := &s.Regions[i]
		if last := r.pieces[len(r.pieces)-1]; last.Use != (Use{}) && m.key != marks[j-1].key && (full(last.Use) || full(m.Use)) {
			r.pieces = append(r.pieces, mark{key: m.key})
		}
		r.pieces[len(r.pieces)-1].add(m.Use)
		r.add(m.Use)
		s.Nodes[l.place(l.regions[i].node)].add(m.Use)
	}
}

func (s *Survey) problem(tolerance float64) balance.Problem {
	p := balance.Problem{Tolerance: tolerance}
	for _, n := range s.Nodes {
		p.Nodes = append(p.Nodes, balance.Node{Name: n.Name, Most: balance.Weight{Bytes: n.MostBytes, Load: n.MostRowsPerSec}, Draining: n.Draining, Down: n.Down != ""})
	}
	for i, r := range s.Regions {
		region := balance.Region{Node: s.layout.place(s.layout.regions[i].node)}
		for _, piece := range r.pieces {
			region.Pieces = append(region.Pieces, balance.Weight{Bytes: piece.Bytes, Load: piece.RowsPerSec})
		}
		p.Regions = append(p.Regions, region)
	}
	return p
}
