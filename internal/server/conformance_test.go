package server_test

import (
	"fmt"
	"path/filepath"
	"testing"
)

const payThenShip = `<ptml><processTree id="tree" name="orders" root="both">
<sequence id="both" name=""/><manualTask id="first" name="pay"/><manualTask id="second" name="ship"/>
<parentsNode id="e1" sourceId="both" targetId="first"/><parentsNode id="e2" sourceId="both" targetId="second"/>
</processTree></ptml>`

func TestConformance(t *testing.T) {
	const unpaid = "case,activity,time\na,pay,2024-01-01\na,ship,2024-01-02\nb,ship,2024-01-03\n"
	r := serve(t, nil)
	r.write("orders.csv", unpaid)
	r.write("orders.ptml", payThenShip)
	post := func(body string) answer { return r.call("POST /process/check", body) }

	r.call("POST /process/check?log=orders.csv&model=orders.ptml", "").is(200,
		"method=alignments", "fitness~0.857", "deviating=1", "activities.0.activity=pay", "variants.0.example=b", "variants.0.moves.0.kind=skipped", "results=")
	post(fmt.Sprintf(`{"log_text": %q, "model_text": %q, "method": "replay", "results": true}`, unpaid, payThenShip)).is(200,
		"fitness=0.8", "tokens.missing=1", "results.0.verdict=fits", "results.1.case=b", "results.1.unexpected=1")

	post(`{"log": "orders.csv"}`).is(400, "errors.0.field=model")
	post(`{"log": "orders.csv", "model": "table:orders"}`).is(400, "errors.0.field=model")
	post(`{"log": "orders.csv", "model": "absent.pnml"}`).is(400, "errors.0.field=model")
	post(`{"log": "orders.csv", "model_text": "<pnml>\n<net"}`).is(400, "errors.0.field=model_text", "errors.0.line=2")
	post(`{"log": "orders.csv", "model": "orders.ptml", "method": "guess"}`).is(400, "errors.0.field=method")
	post(`{"log": "orders.csv", "model": "orders.ptml", "max_states": 5000000}`).is(400, "errors.0.field=max_states")
	post(`{"log": "orders.csv", "model": "orders.ptml", "max_states": 1}`).is(400, "errors.0.message~limit of 1 states")
	post(fmt.Sprintf(`{"log": "orders.csv", "model": %q}`, filepath.Join(t.TempDir(), "outside.pnml"))).is(400, "errors.0.message~may not")
}
