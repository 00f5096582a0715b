package server_test

import (
	"strings"
	"testing"
)

func TestDataIsCheckedAgainstAKeptSchemaAndTheReportsOutliveARestart(t *testing.T) {
	r := serve(t, nil)
	r.write("new.csv", "k\na\n<c>\n")
	r.call("POST /quality/infer?from=rows.csv&label=v&name=rows", "").is(200, "schema.feature.1.notInEnvironment.0=SERVING", "schema.stringDomain.0.value.1=b")
	r.call("POST /quality/infer?from=rows.csv&name=rows", "").is(409)
	r.call("POST /quality/check?from=rows.csv&schema=rows", "").is(200, "id=1", "errors=0")
	checked := r.call("POST /quality/check", `{"from": "new.csv", "schema": "rows"}`).is(200, "errors=2",
		"anomalies.anomalyInfo.v.reason.0.type=SCHEMA_MISSING_COLUMN", "anomalies.anomalyInfo.k.description~new.csv:3")
	r.call("PUT /dataschema/rows/stringDomain/k/value", `[a, b, "<c>"]`).is(200)
	r.call("PUT /dataschema/rows/feature/k/type", "INT").is(400, "errors.0.message~needs the type BYTES")
	r.call("POST /quality/check?from=new.csv&schema=rows&environment=SERVING", "").is(200, "errors=0")
	r.call("POST /quality/drift?from=new.csv&against=rows.csv&schema=rows&environment=SERVING&skew=true&l_infinity=0.2", "").is(200,
		"errors=1", "inputs.0.name=rows.csv", "anomalies.driftSkewInfo.0.skewMeasurements.0.value=0.5")

	r.stop()
	r.start("")
	r.call("GET /quality/reports?limit=3", "").is(200, "reports.0.kind=drift", "reports.2.id=2", "reports.3=")
	if again := r.call("GET /quality/"+checked.header.Get("Location"), "").is(200); again.text != checked.text {
		t.Errorf("%s\nwas\n%s", again.text, checked.text)
	}
	page := r.call("GET /quality/reports/2/html", "").is(200)
	if !strings.Contains(page.text, "&lt;c&gt;") || !strings.Contains(page.header.Get("Content-Security-Policy"), "default-src 'none'") {
		t.Error(page.header, page.text)
	}
	if text := r.call("GET /quality/reports/2/text", "").is(200).text; !strings.Contains(text, "2 anomalies") {
		t.Error(text)
	}
	r.call("GET /quality/reports/9", "").is(404)
}

func TestMistakesInARequestAboutDataHaveTheirFields(t *testing.T) {
	r := serve(t, nil)
	r.call("POST /quality/check?from=rows.csv", `{"schema": {"feature": [{"name": "k", "type": "TEXT"}]}}`).is(400, "errors.0.field=schema.feature[0].type")
	r.call("POST /quality/check?from=rows.csv", `{"schema": {"feature": [{"name": "k", "urlDomain": {}}, {"name": "v"}]}}`).is(200, "notes.0=body:1:40: Weir does not enforce urlDomain")
	r.call("POST /quality/check?from=rows.csv&schema=none", "").is(400, "errors.0.field=schema")
	r.call("POST /quality/check?from=rows.csv", "").is(400, "errors.0.message~schema")
	r.call("POST /quality/infer?from=-", "").is(400, "errors.0.message~no standard input")
	r.call("POST /quality/drift?from=rows.csv&against="+t.TempDir()+"/other.csv", "").is(400, "errors.0.field=against", "errors.0.message~may not read")
}
