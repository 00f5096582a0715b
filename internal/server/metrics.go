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
	searches       prometheus.Histogram
}

func newMetrics() *metrics {
	buckets := prometheus.ExponentialBuckets(0.001, 4, 9)
	m := &metrics{
		registry: prometheus.NewRegistry(),
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "weir_http_requests_total", Help: "Requests answered."}, []string{"route", "code"}),
		ends:     prometheus.NewCounterVec(prometheus.CounterOpts{Name: "weir_optimizations_ended_total", Help: "Optimizations that have ended."}, []string{"state"}),
		durations: prometheus.NewHistogramVec(
			prometheus.HistogramOpts{Name: "weir_http_request_duration_seconds", Help: "The time to answer a request.", Buckets: buckets}, []string{"route"}),
		searches: prometheus.NewHistogram(prometheus.HistogramOpts{Name: "weir_optimization_duration_seconds", Help: "The time that an optimization had a worker.", Buckets: buckets}),
	}
	m.registry.MustRegister(m.requests, m.ends, m.durations, m.searches, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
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
	m.searches.Observe(p.ElapsedSecs)
}

// standing collects what is so at the moment of a scrape.
type standing struct{ service *service.Service }

// Describe says nothing, since deployments come and go.
func (standing) Describe(chan<- *prometheus.Desc) {}

func (s standing) Collect(out chan<- prometheus.Metric) {
	counts := s.service.Counts()
	for _, state := range service.States() {
		if !state.Ended() {
			put(out, prometheus.GaugeValue, "weir_optimizations", "Optimizations that have not ended.", new(float64(counts[state])), prometheus.Labels{"state": string(state)})
		}
	}
	states := map[platform.State]float64{platform.Running: 0, platform.Failed: 0, pilot.Unattended: 0}
	for _, record := range s.service.Deployments() {
		var live draw.Live
		if states[record.State]++; record.Over() || record.State == pilot.Unattended || json.Unmarshal(s.service.Live(record), &live) != nil || live.Report == nil {
			continue
		}
		put(out, prometheus.CounterValue, "weir_deployment_rows_total", "Rows that its sources have read.", new(float64(live.Report.Rows)), prometheus.Labels{"deployment": record.Name})
		for _, op := range live.Operators {
			labels := prometheus.Labels{"deployment": record.Name, "operator": op.Name}
			put(out, prometheus.GaugeValue, "weir_operator_rows_per_second", "Rows that it yields, or that a sink takes.", op.RowsPerSec, labels)
			put(out, prometheus.GaugeValue, "weir_operator_busy_ratio", "The share of time that its chain's busiest task works.", op.Busy, labels)
			put(out, prometheus.GaugeValue, "weir_operator_blocked_ratio", "The share of time that its chain waits for its readers.", op.Blocked, labels)
			put(out, prometheus.GaugeValue, "weir_operator_state_bytes", "The state that it holds.", new(float64(op.StateBytes)), labels)
		}
	}
	for state, count := range states {
		put(out, prometheus.GaugeValue, "weir_deployments", "Deployments on record.", &count, prometheus.Labels{"state": string(state)})
	}
}

// put collects a value, unless there is none.
func put(out chan<- prometheus.Metric, kind prometheus.ValueType, name, help string, value *float64, labels prometheus.Labels) {
	if value == nil {
		return
	}
	if metric, err := prometheus.NewConstMetric(prometheus.NewDesc(name, help, nil, labels), kind, *value); err == nil {
		out <- metric
	}
}
