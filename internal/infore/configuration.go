package infore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/workflow"
)

// algorithms gives our name for each of INFORE's that differs, in lower case and without its prefix.
var algorithms = map[string]string{"auto": "exact", "a*": "astar", "dag*": "astar", "es": "exhaustive", "gs": "greedy", "hs": "heuristic"}

// longestMs keeps a time-out within what a duration holds.
const longestMs = 1e12

// configure takes the algorithm and the time-out from the configuration or, failing that, from the workflow's own parameters.
func (r *reader) configure(w *workflow.Workflow, configuration, own *document.Node) {
	configuration = cmp.Or(get(configuration, "optimizationParameters"), configuration)
	r.is(configuration, "the configuration", document.Mapping)
	r.is(own, "optimizationParameters", document.Mapping)
	for _, key := range []string{"minimize", "maximize", "weights", "limits"} {
		if value := get(configuration, key); value != nil {
			r.errs.Addf(value.Pos, "an INFORE workflow has one cost and no other objective, so %s has no meaning; its configuration may name an algorithm and a timeout_ms", key)
		}
	}
	setting := func(key string) *document.Node { return cmp.Or(get(configuration, key), get(own, key)) }
	if name := setting("algorithm"); r.is(name, "algorithm", document.Scalar) && name.Text != "" {
		bare := strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(name.Text), "op-"), "p-")
		if w.Algorithm = cmp.Or(algorithms[bare], bare); !slices.Contains(search.Algorithms(), w.Algorithm) {
			r.errs.Addf(name.Pos, "no algorithm %q%s", name.Text, diag.Suggest(name.Text, search.Algorithms()))
		}
	}
	w.TimeLimit = time.Duration(min(r.number(setting("timeout_ms"), "timeout_ms"), longestMs) * float64(time.Millisecond))
	if plans := r.number(setting("numOfPlans"), "numOfPlans"); plans > 1 {
		r.warnings = append(r.warnings, fmt.Sprintf("numOfPlans asks for %v plans, and only the best is given", plans))
	}
}
