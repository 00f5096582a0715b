package server

import (
	"fmt"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/weir/weir/internal/promise"
)

func TestPromisedMetricsKeepPrometheussConventions(t *testing.T) {
	var facts []string
	var scrape strings.Builder
	for _, m := range allMetrics {
		facts = append(facts, fmt.Sprintf("%s: %s by {%s}", m.name, m.kind, strings.Join(m.labels, ", ")))
		fmt.Fprintf(&scrape, "# HELP %[1]s %[2]s\n# TYPE %[1]s %[3]s\n%[1]s%[4]s 0\n", m.name, m.help, m.kind, map[metricKind]string{histogram: "_count"}[m.kind])
	}
	if problems, err := promlint.New(strings.NewReader(scrape.String())).Lint(); err != nil || len(problems) > 0 {
		t.Error(problems, err)
	}
	promise.Keep(t, "../../testdata/promised/metrics.txt", facts)
}
