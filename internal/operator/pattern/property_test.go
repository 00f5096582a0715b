package pattern_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/pattern"
	"github.com/weir/weir/internal/operator/pull/pulltest"
	"github.com/weir/weir/internal/shared"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/unit"
)

var seeds = flag.Uint64("seeds", 1500, "how many random patterns to try")

var input = operator.Input{Name: "in", Stream: operator.Stream{Times: []int{2}, Watermarked: true, Schema: batch.Schema{
	{Name: "id", Type: batch.Int.Type()}, {Name: "key", Type: batch.Int.Type()}, {Name: "time", Type: batch.Time.Type()},
	{Name: "kind", Type: batch.Int.Type()}, {Name: "v", Type: batch.Int.Type()},
}}}

func parse[T any, P interface {
	*T
	document.Parser
}](t testing.TB, text string) P {
	t.Helper()
	parsed := P(new(T))
	if err := parsed.ParseScalar(text, diag.Pos{}); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return parsed
}

func (p *puzzle) spec(t testing.TB) *pattern.Pattern {
	s := &pattern.Pattern{Skip: p.skip, Disjoint: p.disjoint, Limit: 1 << 20}
	s.Match, s.Selection, s.Within, s.By = p.match, p.selection, unit.Duration(time.Duration(p.within)*time.Second), []*syntax.Expr{syntax.Ref("key")}
	for _, name := range p.names() {
		s.Events = append(s.Events, document.Entry[*syntax.Expr]{Key: name, Value: parse[syntax.Expr](t, p.conditions[name].sql)})
		s.Select = append(s.Select, *parse[syntax.Item](t, fmt.Sprintf("coalesce(sum(%s.id * %[1]s.id), 0) AS %[1]s", name)))
	}
	if p.having != nil {
		s.Having = parse[syntax.Expr](t, p.having.sql)
	}
	return s
}

// randomPuzzle draws until it has one that binds.
func randomPuzzle(t testing.TB, r *rand.Rand, selections ...string) (*puzzle, *operator.Step) {
	for {
		p := &puzzle{selection: selections[r.IntN(len(selections))], conditions: map[string]condition{}, within: int64(r.IntN(9))}
		preferring := p.selection == "sql"
		p.match = parse[syntax.Pattern](t, randomMatch(r, 1+r.IntN(2), preferring))
		names := p.names()
		for _, name := range names {
			p.conditions[name] = randomCondition(r, name, names, preferring)
		}
		if name := names[r.IntN(len(names))]; preferring {
			p.selection, p.skip = "strict", []string{"past last row", "past last row", "to next row", "to next row", "to first " + name, "to last " + name}[r.IntN(6)]
		} else if p.disjoint = r.IntN(4) == 0; r.IntN(4) == 0 {
			p.having = &condition{"sum(v) > 9", func(w word, _ []tuple) bool { return total(w.values("")) > 9 }}
		}
		if p.selection == "any" && p.within == 0 {
			continue // too many for brute force
		}
		if step, err := p.spec(t).Bind([]operator.Input{input}); err == nil {
			return p, step
		}
	}
}

// randomRows are in order. Ties go by id, which is the first by name of the columns that the patterns read.
func randomRows(r *rand.Rand, n, keys int) (rows []tuple) {
	now := int64(-20)
	for id := range n {
		now += int64([]int{0, 0, 1, 1, 1, 2, 3, 12}[r.IntN(8)])
		rows = append(rows, tuple{id: id + 1, key: r.IntN(keys), time: now, kind: min(r.IntN(5), r.IntN(6)), v: r.IntN(10)})
	}
	return rows
}

func batchOf(rows []tuple) *batch.Batch {
	b := batch.New(input.Schema.Types())
	for _, row := range rows {
		b.AppendValues(row.id, row.key, row.time*batch.Second, row.kind, row.v)
	}
	return b
}

func lines(batches []*batch.Batch) (all []string) {
	for _, b := range batches {
		for i := range b.Rows {
			var values []string
			for _, v := range b.Columns {
				value := v.Ints[i]
				if v.Type.Kind == batch.Time {
					value /= batch.Second
				}
				values = append(values, fmt.Sprint(value))
			}
			all = append(all, strings.Join(values, " "))
		}
	}
	slices.Sort(all)
	return all
}

func (p *puzzle) answer(rows []tuple, keys int) (all []string, sound bool) {
	for key := range keys {
		own := slices.DeleteFunc(slices.Clone(rows), func(row tuple) bool { return row.key != key })
		var matches []found
		if p.skip == "" {
			matches = p.every(own)
		} else if matches, sound = p.preferred(own); !sound {
			return nil, false
		}
		for _, f := range matches {
			all = append(all, f.String(p.names()))
		}
	}
	slices.Sort(all)
	return all, true
}

func TestMatchesEqualBruteForce(t *testing.T) {
	shared.Long(t)
	matches := map[string]int{}
	for seed := range *seeds {
		r := rand.New(rand.NewPCG(seed, 1))
		p, step := randomPuzzle(t, r, "strict", "next", "next", "any", "sql", "sql")
		keys, n := 1+r.IntN(3), 40
		if seed%25 == 0 && p.within > 0 { // enough for the state to be compacted
			keys, n = []int{4, 400}[r.IntN(2)], 2000
		} else if p.within == 0 && p.selection == "next" {
			n = 8 * keys
		}
		rows := randomRows(r, n, keys)
		want, sound := p.answer(rows, keys)
		got, err := pulltest.Alone(r, step.Implementations[0], pulltest.Shuffle(r, batchOf(rows), input.Times[0], 5*batch.Second), step.Outputs[0].Times[0])
		if (err == nil) != sound || sound && !slices.Equal(lines(got), want) {
			t.Fatalf("seed %d: %s\nrows %v\nerror %v\n got %q\nwant %q", seed, step.Spec, rows, err, lines(got), want)
		}
		matches[cmp.Or(p.skip[:min(len(p.skip), 4)], p.selection)] += len(want)
	}
	for _, mode := range []string{"strict", "next", "any", "past", "to n", "to l"} {
		if matches[mode] < int(*seeds)/50 {
			t.Errorf("only %d matches under %q", matches[mode], mode)
		}
	}
}

func TestEveryStrategyGivesTheMatchesOfPushing(t *testing.T) {
	shared.Long(t)
	strategies, spared := 0, 0
	for seed := range *seeds / 15 {
		r := rand.New(rand.NewPCG(seed, 2))
		p, step := randomPuzzle(t, r, "next", "next", "any")
		sites, keys, n := 1+r.IntN(3), 1+r.IntN(4), 80
		if seed%25 == 0 {
			keys, n = []int{4, 400}[r.IntN(2)], 2000
		}
		each, centre := step.Spec.(*pattern.Pattern).Split(input, make([]string, sites), seed%4 > 0)
		if each == nil {
			continue
		}
		caches, err := each[0].Bind([]operator.Input{input})
		askers, other := centre.Bind(slices.Repeat([]operator.Input{input}, sites))
		if err := cmp.Or(err, other); err != nil {
			t.Fatal(err)
		}
		rows, heard := randomRows(r, n, keys), make([][]tuple, sites)
		for _, row := range rows {
			site := r.IntN(sites)
			heard[site] = append(heard[site], row)
		}
		want, _ := p.answer(rows, keys)
		for i, asker := range askers.Implementations[1:] {
			talk := pulltest.Talk{Cache: caches.Implementations[i+1], Asker: asker, Time: askers.Outputs[0].Times[0], Rollbacks: seed%3 == 0 && p.selection == "any" && !p.disjoint && p.simple()}
			for _, own := range heard {
				talk.Sites = append(talk.Sites, pulltest.Shuffle(r, batchOf(own), input.Times[0], 5*batch.Second))
			}
			out, sent, err := talk.Run(r)
			got := lines(out)
			if talk.Rollbacks { // rows may come twice, and make more matches, but none may be lost
				got = slices.DeleteFunc(slices.Clone(want), func(line string) bool { return !slices.Contains(got, line) })
			}
			if err != nil || !slices.Equal(got, want) {
				t.Fatalf("seed %d: %s\n%s\nrows %v\nerror %v\n got %q\nwant %q", seed, step.Spec, asker.Name, heard, err, got, want)
			}
			if strategies++; sent < n/2 && len(want) > 0 {
				spared++
			}
		}
	}
	if strategies < int(*seeds)/5 || spared < strategies/20 {
		t.Errorf("%d strategies were tried, of which %d found matches with less than half the rows", strategies, spared)
	}
}

// simple reports that no event is negated, so that a row which comes twice can spoil nothing.
func (p *puzzle) simple() bool { return !strings.Contains(p.match.String(), "NOT") }
