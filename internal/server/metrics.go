package server

import (
	"encoding/json"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/pilot"
	"github.com/weir/weir/internal/platform"
	"github.com/weir/weir/internal/service"
)

type metrics struct {
	registry       *prometheus.Registry
	requests, ends *prometheus.CounterVec
	durations      *prometheus.HistogramVec
	searches       *prometheus.HistogramVec
}

func newMetrics() *metrics {
	m := &metrics{
		registry:  prometheus.NewRegistry(),
		requests:  httpRequestsTotalMetric.counters(),
		ends:      optimizationsEndedTotalMetric.counters(),
		durations: httpRequestDurationSecondsMetric.histograms(),
		searches:  optimizationDurationSecondsMetric.histograms(),
	}
	m.registry.MustRegister(m.requests, m.ends, m.durations, m.searches, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.searches.WithLabelValues() // a series is there from the start
	for _, state := range service.States() {
		if state.Ended() {
			m.ends.WithLabelValues(string(state))
		}
	}
	return m
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

func (m *metrics) ended(p service.Progress) {
	m.ends.WithLabelValues(string(p.State)).Inc()
	m.searches.WithLabelValues().Observe(p.ElapsedSecs)
}

// standing collects what is so at the moment of a scrape.
type standing struct{ service *service.Service }

// Describe says nothing, since deployments come and go.
func (standing) Describe(chan<- *prometheus.Desc) {}

func (s standing) Collect(out chan<- prometheus.Metric) {
	counts := s.service.Counts()
	for _, state := range service.States() {
		if !state.Ended() {
			optimizationsMetric.put(out, new(float64(counts[state])), string(state))
		}
	}
	states := map[platform.State]float64{platform.Running: 0, platform.Failed: 0, pilot.Unattended: 0}
	for _, record := range s.service.Deployments() {
		var live draw.Live
		if states[record.State]++; record.Over() || record.State == pilot.Unattended || json.Unmarshal(s.service.Live(record), &live) != nil || live.Report == nil {
			continue
		}
		deploymentRowsTotalMetric.put(out, new(float64(live.Report.Rows)), record.Name)
		for _, op := range live.Operators {
			operatorRowsPerSecondMetric.put(out, op.RowsPerSec, record.Name, op.Name)
			operatorBusyRatioMetric.put(out, op.Busy, record.Name, op.Name)
			operatorBlockedRatioMetric.put(out, op.Blocked, record.Name, op.Name)
			operatorStateBytesMetric.put(out, new(float64(op.StateBytes)), record.Name, op.Name)
		}
	}
	for state, count := range states {
		deploymentsMetric.put(out, &count, string(state))
	}
}
