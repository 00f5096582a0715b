package server_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestGenerateAndDiscover(t *testing.T) {
	r := serve(t, nil)
	r.write("orders.ptml", payThenShip)
	generate := func(body string) answer { return r.call("POST /process/generate", body) }
	for _, format := range []string{"xes", "csv"} {
		log := r.call("POST /process/generate?model=orders.ptml&cases=5&format="+format, "").is(200, "cases=5", "events=10").at("log_text")
		r.write("orders."+format, log)
		r.call("POST /process/discover", fmt.Sprintf(`{"log_text": %q, "miner": "dfg"}`, log)).is(200, "edges.0.from=pay", "edges.0.to=ship", "edges.0.count=5", "pnml=")
	}
	found := r.call("POST /process/discover?log=orders.xes&pnml=true&svg=true&mermaid=true", "").is(200,
		"miner=inductive", `tree=sequence("pay", "ship")`, "candidates.0.fitness=1", "svg~</svg>", "mermaid~flowchart LR")
	generate(fmt.Sprintf(`{"model_text": %q, "noise": 1}`, found.at("pnml"))).is(200, "cases=1000", "log_text~swapped")

	const latin = `<?xml version="1.0" encoding="ISO-8859-1"?><log><trace><event><string key="concept:name" value="prüfen"/></event></trace></log>`
	r.call("POST /process/discover", fmt.Sprintf(`{"log_text": %q, "miner": "dfg"}`, latin)).is(200, "activities.0.name=prüfen")
	r.call("POST /process/discover", `{"log_text": "case,activity\n1,ring\u0007\n", "pnml": true}`).is(400, "errors.0.message~PNML cannot hold")

	r.call("POST /process/discover?log=orders.csv&miner=guess", "").is(400, "errors.0.field=miner")
	r.call("POST /process/discover?log=orders.csv&miner=alpha&noise=0.1", "").is(400, "errors.0.message~noise is a setting")
	generate(`{}`).is(400, "errors.0.field=model")
	generate(`{"model": "orders.ptml", "cases": 500000}`).is(400, "errors.0.message~at most 100000 cases")
	generate(fmt.Sprintf(`{"model_text": %q}`, strings.Replace(payThenShip, "pay", strings.Repeat("pay", 20_000), 1))).is(400, "errors.0.message~limit of 32 MiB")
	generate(fmt.Sprintf(`{"model": %q}`, filepath.Join(t.TempDir(), "outside.pnml"))).is(400, "errors.0.message~may not")
}
