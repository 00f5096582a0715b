// Command plans runs every plan of a query, and sets the one that Weir chose beside the quickest: plans QUERY
//
// The quickest of many noisy runs is mostly luck. So the first round only picks finalists, and the second
// the best of them, which then runs in turns with the chosen plan. It prints JSON, and reads the store in $WEIR_HOME.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/estimate"
	"github.com/weir/weir/internal/learn"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/optimizer"
	"github.com/weir/weir/internal/pilot"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/platform/embedded"
	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/sql"
)

const finalists, heats, turns = 5, 5, 11

var streams = endpoint.Streams{Stdout: io.Discard}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

type entrant struct {
	plan  *plan.Plan
	times []float64
}

func (e *entrant) run() {
	debug.FreeOSMemory()
	e.times = append(e.times, must(pilot.Run(context.Background(), e.plan, embedded.Platform{Streams: streams}, nil, nil)).Elapsed.Seconds())
}

// race has some plans run in turns, and forgets their earlier times.
func race(rounds int, field ...*entrant) {
	for _, e := range field {
		e.times = nil
	}
	for range rounds {
		for _, e := range field {
			e.run()
		}
	}
}

func (e *entrant) median() float64 { return slices.Sorted(slices.Values(e.times))[len(e.times)/2] }

func quicker(a, b *entrant) int { return cmp.Compare(a.median(), b.median()) }

func (e *entrant) String() string {
	var chains []string
	for _, c := range e.plan.Chains {
		var names []string
		for _, op := range c.Operators {
			names = append(names, strings.TrimSuffix(op.Type()+"/"+op.Implementation.Name, "/"))
		}
		chains = append(chains, fmt.Sprintf("[%s]×%d", strings.Join(names, " "), c.Parallelism))
	}
	return strings.Join(chains, " ")
}

// covers adds to all every way to finish a choice of options, in which the operators in taken are covered.
func covers(p *search.Problem, chosen []int, taken []string, all *[][]int) {
	next := slices.IndexFunc(p.Operators, func(op search.Operator) bool { return !slices.Contains(taken, op.Name) })
	if next < 0 {
		if _, err := p.Score(chosen); err == nil { // the forms agree
			*all = append(*all, chosen)
		}
		return
	}
	for i, o := range p.Options {
		if o.Covers[0] == p.Operators[next].Name {
			covers(p, append(slices.Clip(chosen), i), slices.Concat(taken, o.Covers), all)
		}
	}
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: plans QUERY")
	}
	ctx, home := context.Background(), learn.Open(os.Getenv("WEIR_HOME"))
	query := must(sql.Compile(ctx, os.Args[1], diag.Pos{File: "query"}, sql.Options{Streams: streams, Sink: endpoint.Sink{To: document.Location{Text: "-"}}}))
	chosen := &entrant{plan: must(optimizer.Optimize(ctx, query.Workflow, optimizer.Config{Knowledge: home.Knowledge}))}
	must(0, home.Fault())

	w := chosen.plan.Workflow
	space := must(estimate.Options(w, nil, estimate.Config{}))
	var all [][]int
	covers(space.Problem, nil, nil, &all)
	field := make([]*entrant, len(all))
	for i, options := range all {
		field[i] = &entrant{plan: optimizer.Assemble(w, space, options)}
		field[i].run()
	}
	slices.SortFunc(field, quicker)
	typical, slowest, final := field[len(field)/2].median(), field[len(field)-1].median(), field[:min(finalists, len(field))]
	race(heats, final...)
	best := slices.MinFunc(final, quicker)
	if best.String() == chosen.String() {
		best = chosen
	}
	race(turns, slices.Compact([]*entrant{chosen, best})...)
	best = slices.MinFunc([]*entrant{chosen, best}, quicker)
	must(0, json.NewEncoder(os.Stdout).Encode(map[string]any{
		"plans": len(field), "chosen": chosen.String(), "best": best.String(),
		"chosen_s": chosen.median(), "best_s": best.median(), "median_s": typical, "slowest_s": slowest,
	}))
}
