package server

import "github.com/prometheus/client_golang/prometheus"

// A metric is one of Weir's own. Dashboards are written against its name, its kind and its labels.
type metric struct {
	kind       metricKind
	name, help string
	labels     []string
}

type metricKind string

const (
	counter   metricKind = "counter"
	gauge     metricKind = "gauge"
	histogram metricKind = "histogram"
)

var allMetrics []metric

func define(kind metricKind, name, help string, labels ...string) metric {
	m := metric{kind, name, help, labels}
	allMetrics = append(allMetrics, m)
	return m
}

var (
	httpRequestsTotalMetric           = define(counter, "weir_http_requests_total", "Requests answered.", "route", "code")
	optimizationsEndedTotalMetric     = define(counter, "weir_optimizations_ended_total", "Optimizations that have ended.", "state")
	httpRequestDurationSecondsMetric  = define(histogram, "weir_http_request_duration_seconds", "The time to answer a request.", "route")
	optimizationDurationSecondsMetric = define(histogram, "weir_optimization_duration_seconds", "The time that an optimization had a worker.")
	optimizationsMetric               = define(gauge, "weir_optimizations", "Optimizations that have not ended.", "state")
	deploymentRowsTotalMetric         = define(counter, "weir_deployment_rows_total", "Rows that its sources have read.", "deployment")
	operatorRowsPerSecondMetric       = define(gauge, "weir_operator_rows_per_second", "Rows that it yields, or that a sink takes.", "deployment", "operator")
	operatorBusyRatioMetric           = define(gauge, "weir_operator_busy_ratio", "The share of time that its chain's busiest task works.", "deployment", "operator")
	operatorBlockedRatioMetric        = define(gauge, "weir_operator_blocked_ratio", "The share of time that its chain waits for its readers.", "deployment", "operator")
	operatorStateBytesMetric          = define(gauge, "weir_operator_state_bytes", "The state that it holds.", "deployment", "operator")
	deploymentsMetric                 = define(gauge, "weir_deployments", "Deployments on record.", "state")
	tableUpMetric                     = define(gauge, "weir_table_up", "Whether its log and its router could be read.", "table")
	tableSurveyAgeSecondsMetric       = define(gauge, "weir_table_survey_age_seconds", "The age of the figures of the table and its nodes.", "table")
	tableChangingMetric               = define(gauge, "weir_table_changing", "Whether a change to its regions or nodes is under way.", "table")
	tableUntidyChangesMetric          = define(gauge, "weir_table_untidy_changes", "Changes that have stopped, or left something to delete.", "table")
	nodeUpMetric                      = define(gauge, "weir_node_up", "Whether it answered.", "table", "node")
	nodeDrainingMetric                = define(gauge, "weir_node_draining", "Whether it is to be removed.", "table", "node")
	nodeRegionsMetric                 = define(gauge, "weir_node_regions", "The regions that it holds.", "table", "node")
	nodeRowsPerSecondMetric           = define(gauge, "weir_node_rows_per_second", "Rows read and written, estimated over the last minute.", "table", "node")
	nodeRowsMetric                    = define(gauge, "weir_node_rows", "The rows that it holds, estimated.", "table", "node")
	nodeBytesMetric                   = define(gauge, "weir_node_bytes", "The size of its rows and their indexes, estimated.", "table", "node")
)

func (m metric) counters() *prometheus.CounterVec {
	return prometheus.NewCounterVec(prometheus.CounterOpts{Name: m.name, Help: m.help}, m.labels)
}

// histograms have buckets from a millisecond to a minute.
func (m metric) histograms() *prometheus.HistogramVec {
	return prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: m.name, Help: m.help, Buckets: prometheus.ExponentialBuckets(0.001, 4, 9)}, m.labels)
}

// put collects a counter's or a gauge's value, unless there is none.
func (m metric) put(out chan<- prometheus.Metric, value *float64, labels ...string) {
	if value == nil {
		return
	}
	kind := prometheus.GaugeValue
	if m.kind == counter {
		kind = prometheus.CounterValue
	}
	if sample, err := prometheus.NewConstMetric(prometheus.NewDesc(m.name, m.help, m.labels, nil), kind, *value, labels...); err == nil {
		out <- sample
	}
}
