package server_test

import (
	"fmt"
	"testing"
)

func TestDetectorsLearnScoreAndWatch(t *testing.T) {
	r := serve(t, nil)
	clean, stuck := "a,b,c\n", ""
	for i := range 200 {
		x := i * i % 101
		clean, stuck = clean+fmt.Sprintf("%d,%d,%d\n", x, 2*x+i%3, 100-x+i%5), stuck+fmt.Sprintf("%d,7,%d\n", x, 100-x+i%5)
	}
	r.write("clean.csv", clean)
	r.write("stuck.csv", clean+stuck)
	r.write("odd.csv", "a,b,c\n10,180,92\n")
	model := r.call("POST /quality/learn?from=clean.csv&false_alarms=0.01", "").is(200, "version=1", "rows=200", "false_alarms=0.01").text
	r.write("model.json", model)
	r.call("POST /quality/score?from=odd.csv", `{"model": `+model+`}`).is(200, "id=1", "errors=1", "anomalies.anomalyInfo.b.description~b is 180")
	r.call("POST /quality/score?from=clean.csv&model=model.json", "").is(200, "errors=0")
	r.call("POST /quality/health?from=stuck.csv", "").is(200, "errors=1", "anomalies.anomalyInfo.b.description~stuck since row 201")
	r.call("GET /quality/reports", "").is(200, "reports.0.kind=health", "reports.2.kind=score")

	r.call("POST /quality/score?from=odd.csv", `{"model": {"version": 1}}`).is(400, "errors.0.field=model", "errors.0.message~not a model")
	r.call("POST /quality/score?from=odd.csv&model="+t.TempDir()+"/model.json", "").is(400, "errors.0.message~may not read")
	r.call("POST /quality/learn?from=odd.csv", "").is(400, "errors.0.message~at least 100 rows")
	r.call("POST /quality/health?from=stuck.csv&by=d", "").is(400, "errors.0.message~no column")
}
