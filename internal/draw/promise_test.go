package draw

import (
	"flag"
	"reflect"
	"testing"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/process/conform"
	"github.com/weir/weir/internal/process/discover"
	"github.com/weir/weir/internal/process/next"
	"github.com/weir/weir/internal/promise"
	"github.com/weir/weir/internal/quality"
	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/steer"
	"github.com/weir/weir/internal/table"
	"github.com/weir/weir/internal/table/provider"
	"github.com/weir/weir/internal/table/spread"
	"github.com/weir/weir/internal/tune"
	"github.com/weir/weir/internal/version"
)

var _ = flag.Bool("rewrite", false, "add new keys to testdata/promised")

func TestPromisedJSON(t *testing.T) {
	var facts []string
	for name, value := range map[string]any{
		"calibrate, model show": machineJSON{},
		"calibrate --network":   networkJSON{},
		"plan":                  PlanDocument{},
		"plan (none fits)":      noPlanJSON{},
		"process check":         conform.Report{},
		"process discover":      discover.Result{},
		"process predict":       next.Forecast{},
		"quality (anomalies)":   quality.Anomalies{},
		"quality reports":       reportsJSON{},
		"run --report":          RunDocument{},
		"solve":                 Solution{},
		"solve (a plan fits)":   search.Result{},
		"sql --stats":           connector.Usage{},
		"status":                statusJSON{},
		"table layout":          table.Advice{},
		"table nodes balance":   spread.Proposal{},
		"table nodes show":      spread.Survey{},
		"table show":            table.Description{},
		"tune":                  tune.Report{},
		"tune --watch":          steer.Decision{},
		"version":               version.Build{},
		"webhook":               provider.Event{},
	} {
		s, err := Schema(reflect.TypeOf(value), nil)
		if err != nil {
			t.Fatal(name, err)
		}
		if name == "solve" { // an alternative has the keys of its embedded plan only if there is one
			s.Properties["alternatives"].Items.Required = []string{"operator", "status", "bound"}
		}
		facts = append(facts, promise.Given(name, s)...)
	}
	promise.Keep(t, "../../testdata/promised/json.txt", facts)
}
