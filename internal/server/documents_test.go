package server_test

import (
	"encoding/json"
	"strings"
	"testing"
)

const oneSite = "# the office\nsites:\n  - {name: office, platforms: [{type: embedded, cores: 4}]}\n"

func TestDocumentsAreAddedFoundUpdatedAndDeleted(t *testing.T) {
	t.Parallel()
	r := serve(t, nil)
	for kind, text := range map[string]string{
		"network": oneSite, "dictionary": "operators: [{type: filter, name: office, selectivity: 0.5}]", "optcfg": "# office\nminimize: latency\ntime_limit: 2s\n",
	} {
		path := "/" + kind + "/my%20one"
		r.call("POST /"+kind, text).is(400, "errors.0.field=name")
		r.call("POST /"+kind+"?name=my+one", text).is(201)
		r.call("POST /"+kind+"?name=my+one", text).is(409)
		r.call("PUT "+path, "nonsense: 1").is(400, "errors.0.field=nonsense")
		if got := r.call("GET "+path, "").is(200).text; got != text {
			t.Errorf("got back %q", got)
		}
		r.call("GET /"+kind+"?q=OFFICE", "").is(200, "documents.0.name=my one")
		r.call("GET /"+kind+"?q=%25", "").is(200, "documents=[]")
		r.call("POST /workflow?"+kind+"=my+one", summing).is(200)
		r.call("PUT "+path, text+"\n").is(200)
		r.call("GET "+path+"s", "").is(404, `errors.0.message~did you mean "my one"`)
		r.call("DELETE "+path, "").is(204)
		r.call("DELETE "+path, "").is(404)
	}
}

func TestEntriesGoByName(t *testing.T) {
	t.Parallel()
	r := serve(t, nil)
	r.call("PUT /network/n", oneSite).is(201)
	r.call("PUT /network/n/sites/cloud", `{"name": "cloud"}`).is(201)
	r.call("PUT /network/n/sites/office/platforms/embedded/cores", "8").is(200)
	r.call("PUT /network/n/sites/office/platforms/embedded/cores", "-8").is(400, "errors.0.field=sites[0].platforms[0].cores")
	r.call("PUT /network/n/sites/west", "name: east").is(400, "errors.0.field=name")
	r.call("PUT /network/n/sites/office", "").is(400)
	r.call("GET /network/n/sites/office", "").is(200, "platforms.0.cores=8")
	r.call("POST /workflow?network=n", summing).is(200, "plan.targets.0.cores=8")
	r.call("DELETE /network/n/sites/cloud", "").is(200)
	r.call("GET /network/n/sites/cloud", "").is(404)
	if got := r.call("GET /network/n", "").text; got != strings.Replace(oneSite, "4", "8", 1) {
		t.Errorf("got\n%s", got)
	}
}

func TestCheckEditsAWorkflowAndFindsItsMistakes(t *testing.T) {
	t.Parallel()
	r := serve(t, nil)
	check := func(text, edits string) answer {
		quoted, _ := json.Marshal(text)
		return r.call("POST /check", `{"workflow": `+string(quoted)+`, "edits": [`+edits+`]}`)
	}
	check(summing, "").is(200, "errors=[]", "columns.total.1.name=v", "document.operators.1.by.0=k", "text="+summing)
	check(summing, `{"path": ["operators", 1, "by"], "value": ["z"]}`).is(200, "errors.0.field=workflow.operators[1].by[0]", "text~by: [z]")
	check(summing, strings.Repeat(`{"path": ["a"]},`, 500)+`{"path": ["a"]}`).is(400, "errors.0.field=edits")
	check("a: [", "").is(200, "errors.0.line=1", "document=")
	check("", "").is(200, "errors.0.message~empty")
	check("a: [", `{"path": ["a"]}`).is(400)
	check("# 😀 \\ \t \u2028\n"+summing, "").is(200, "text~# 😀 \\ \t \u2028\n")
	r.call("POST /check", `{"workflow": "# \ud83d\ude00 a\/b\n"}`).is(200, "text=# 😀 a/b\n")
	r.call("POST /check?edits=x", "").is(400)

	r.write("deep/flow.yaml", summing)
	r.write(".hidden/flow.yaml", summing)
	r.write("network.yaml", oneSite)
	r.call("GET /files", "").is(200, "files.0.example=true", "files.6.shown=stocks/workflow.yaml", "files.7.shown=deep/flow.yaml", "files.8=")
}
