package server

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/weir/weir/internal/table"
	"github.com/weir/weir/internal/table/spread"
)

const (
	// scrapeWait is how long a scrape waits for fresh surveys, before it makes do with the last ones.
	scrapeWait = time.Second
	// surveyLimit leaves a survey the time to give up on a silent node.
	surveyLimit = 10 * time.Second
)

// nodes collects the nodes of the tables that there are at each scrape. A table has one survey at a time, however many scrape.
type nodes struct {
	log *slog.Logger

	mu     sync.Mutex
	tables map[string]*surveyed
}

type surveyed struct {
	// ended is closed when the survey that is under way ends. It is nil if none is.
	ended chan struct{}
	// The rest is the last survey's. at is zero if there has been none, or the table is not in PostgreSQL.
	at     time.Time
	survey *spread.Survey
	err    error
}

// Describe says nothing, since tables and nodes come and go.
func (*nodes) Describe(chan<- *prometheus.Desc) {}

func (n *nodes) Collect(out chan<- prometheus.Metric) {
	catalog, err := table.Home()
	if err != nil {
		return
	}
	patience, cancel := context.WithTimeout(context.Background(), scrapeWait)
	defer cancel()
	for _, ended := range n.begin(catalog) {
		select {
		case <-ended:
		case <-patience.Done():
		}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	for name, t := range n.tables {
		t.collect(out, name)
	}
}

// begin forgets the tables that have been dropped, and sees that each of the others is being surveyed.
func (n *nodes) begin(catalog table.Catalog) (ends []chan struct{}) {
	names := catalog.Names()
	n.mu.Lock()
	defer n.mu.Unlock()
	maps.DeleteFunc(n.tables, func(name string, _ *surveyed) bool { return !slices.Contains(names, name) })
	for _, name := range names {
		if n.tables[name] == nil {
			n.tables[name] = &surveyed{}
		}
		t := n.tables[name]
		if t.ended == nil {
			t.ended = make(chan struct{})
			go n.survey(catalog, name, t)
		}
		ends = append(ends, t.ended)
	}
	return ends
}

func (n *nodes) survey(catalog table.Catalog, name string, into *surveyed) {
	ctx, cancel := context.WithTimeout(context.Background(), surveyLimit)
	defer cancel()
	var next surveyed
	v, err := catalog.ViewInPostgres(ctx, name)
	if v != nil {
		next.survey, err = v.Survey(ctx)
	}
	if next.err = err; v != nil || err != nil {
		next.at = time.Now()
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if err != nil && into.err == nil {
		n.log.Warn("a table's nodes cannot be surveyed", "table", name, "error", err.Error())
	}
	close(into.ended)
	*into = next
}

func (t *surveyed) collect(out chan<- prometheus.Metric, name string) {
	if t.at.IsZero() {
		return
	}
	tableUpMetric.put(out, new(oneIf(t.err == nil)), name)
	tableSurveyAgeSecondsMetric.put(out, new(time.Since(t.at).Seconds()), name)
	if t.err != nil || t.survey == nil {
		return
	}
	tableChangingMetric.put(out, new(oneIf(t.survey.Changing != "")), name)
	tableUntidyChangesMetric.put(out, new(float64(len(t.survey.Untidy))), name)
	for _, node := range t.survey.Nodes {
		nodeUpMetric.put(out, new(oneIf(node.Down == "")), name, node.Name)
		nodeDrainingMetric.put(out, new(oneIf(node.Draining)), name, node.Name)
		nodeRegionsMetric.put(out, new(float64(node.Regions)), name, node.Name)
		nodeRowsPerSecondMetric.put(out, new(node.RowsPerSec), name, node.Name)
		if node.Down == "" {
			nodeRowsMetric.put(out, new(node.Rows), name, node.Name)
			nodeBytesMetric.put(out, new(node.Bytes), name, node.Name)
		}
	}
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
