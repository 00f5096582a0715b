package conform

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/process/petri"
	"github.com/weir/weir/internal/process/tree"
)

// orders takes a, then b and c in any order, then d.
func orders() *petri.Net { return netOf("a: start -> p q", "b: p -> r", "c: q -> s", "d: r s -> end") }

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) < 1e-12) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestAlignmentsByHand(t *testing.T) {
	r := check(t, logOf("a b c d", "a b c d", "a b d", "a b x c d", "a b d"), orders(), Options{})
	near(t, "fitness", r.Fitness, 1-3.0/(8+8+7+9+7))
	near(t, "mean fitness", r.MeanFitness, (2+2*6.0/7+8.0/9)/5)
	near(t, "fitting share", r.FittingShare, 0.4)
	near(t, "precision", r.Precision, 1-5.0/(5+10+5+2)) // after a, no case takes c
	near(t, "generalization", r.Generalization, 1-(3/math.Sqrt(5)+1/math.Sqrt(3))/4)
	near(t, "simplicity", r.Simplicity, 1)
	if want := []ActivityFault{{"c", 2, 0, 2, false}, {"x", 0, 1, 1, true}}; !slices.Equal(r.Activities, want) {
		t.Errorf("got %v, want %v", r.Activities, want)
	}
	worst, want := r.Variants[0], []Move{{"a", Matched}, {"b", Matched}, {"c", Skipped}, {"d", Matched}}
	if len(r.Variants) != 2 || worst.Example != "3" || worst.Cases != 2 || !slices.Equal(worst.Moves, want) {
		t.Errorf("the worst of %d variants is %+v", len(r.Variants), worst)
	}
	if last := r.Results()[4]; last.Case != "5" || last.Example != "3" || last.Verdict != Deviates || last.Skipped != 1 {
		t.Errorf("the last result is %+v", last)
	}
}

func TestReplayByHand(t *testing.T) {
	for _, c := range []struct {
		name, trace string
		net         *petri.Net
		want        Tokens
		verdict     Verdict
	}{
		{"a run", "a c b d", orders(), Tokens{6, 6, 0, 0}, Fits},
		{"a step left out", "a b d", orders(), Tokens{5, 5, 1, 1}, Deviates},
		{"no events", "", orders(), Tokens{1, 1, 1, 1}, Deviates},
		{"an unknown activity moves no token", "a b x c d", orders(), Tokens{6, 6, 0, 0}, Deviates},
		{"weights", "a b c", netOf("a: start -> p*3", "b: p -> q", "c: q*3 -> end"), Tokens{6, 6, 2, 2}, Deviates},
		{"the heaviest weights", "a a", netOf("a: start -> start p*2147483647"), Tokens{1<<32 + 1, 3, 1, 1<<32 - 1}, Deviates},
		{"the second of two labels", "a c", netOf("a: start -> p", "a: start -> q", "b: p -> end", "c: q -> end"), Tokens{3, 3, 0, 0}, Fits},
		{"the longer silent path", "a", netOf("_: start -> p trap", "_: start -> q", "_: q -> p", "a: p -> end"), Tokens{4, 4, 0, 0}, Fits},
		{
			"the longer path, beside silent transitions that never stop", "a",
			netOf("_: start -> p trap", "_: start -> start junk", "_: junk ->", "_: start -> q", "_: q -> p", "a: p -> end"), Tokens{4, 4, 0, 0}, Fits,
		},
	} {
		r := check(t, logOf(c.trace), c.net, Options{Method: Replay})
		if verdict := r.Results()[0].Verdict; *r.Tokens != c.want || verdict != c.verdict {
			t.Errorf("%s: it %s with %+v, want %+v", c.name, verdict, *r.Tokens, c.want)
		}
	}
	r := check(t, logOf("a b d", "a b c d"), orders(), Options{Method: Replay})
	near(t, "fitness", r.Fitness, 1-1.0/11)
	near(t, "mean fitness", r.MeanFitness, 0.9)
	if want := []PlaceFault{{"q", 0, 1}, {"s", 1, 0}}; !slices.Equal(r.Places, want) || r.Activities[0] != (ActivityFault{"d", 0, 1, 1, false}) {
		t.Errorf("got %v and %v", r.Places, r.Activities)
	}
}

// 3^60 markings are no trouble while the branches are independent.
func TestWideConcurrency(t *testing.T) {
	var branches []*tree.Node
	var trace []string
	for i := range 60 {
		first, second := fmt.Sprint("a", i), fmt.Sprint("b", i)
		branches = append(branches, tree.New(tree.Sequence, tree.Leaf(first), tree.New(tree.Choice, tree.Nothing(), tree.Leaf(second))))
		if trace = append(trace, second); i%20 > 0 {
			trace = slices.Insert(trace, 0, first)
		}
	}
	r := check(t, process.Of(trace), petri.FromTree(tree.New(tree.Parallel, branches...)), Options{})
	if v := r.Variants[0]; v.Skipped != 3 || v.Unexpected != 0 || r.Warnings != nil {
		t.Errorf("got %+v with %v", v, r.Warnings)
	}
}

// endless accepts "a". After b, silent transitions make pairs of tokens for ever, but an odd number is needed.
func endless() *petri.Net {
	return netOf("a: start -> end", "b: start -> p", "_: p -> p q*2", "_: q*2 ->", "_: q*2 -> q*4", "c: p q -> end")
}

func TestLimitForOneCase(t *testing.T) {
	log := logOf("a", "a", "b c", "a a")
	r := check(t, log, endless(), Options{States: 2000})
	near(t, "fitness", r.Fitness, 1-1.0/7)
	if left := r.Results()[2]; r.Fitting != 2 || r.Deviating != 1 || r.Undecided != 1 || left.Verdict != Undecided || left.Fitness != nil {
		t.Errorf("got %+v and %+v", r, left)
	}
	if want := "fitness leaves out 1 of 4 cases, whose alignments stopped at the limit of 2000 states for a case or 400000 in all"; !slices.Contains(r.Warnings, want) {
		t.Errorf("got %q", r.Warnings)
	}
	if r = check(t, log, endless(), Options{Method: Replay, States: 2000}); r.Undecided != 1 || !strings.Contains(r.Warnings[0], "fitness may be too low: 1 of 4") {
		t.Errorf("got %+v", r)
	}
}

func TestLimitForAllCasesIsTheSameOnAnyCores(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	var cases []string
	for range 5000 {
		trace := ""
		for range 12 {
			trace += " " + string(rune('a'+rng.IntN(4)))
		}
		cases = append(cases, trace)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	alone := check(t, logOf(cases...), orders(), Options{States: 1000})
	runtime.GOMAXPROCS(8)
	if together := check(t, logOf(cases...), orders(), Options{States: 1000}); !reflect.DeepEqual(alone, together) {
		t.Errorf("%d cases are undecided on one core, and %d on eight", alone.Undecided, together.Undecided)
	}
	if few := check(t, logOf(cases[:100]...), orders(), Options{States: 1000}); few.Undecided > 0 || alone.Undecided == 0 {
		t.Errorf("%d of a few cases are undecided, and %d of many", few.Undecided, alone.Undecided)
	}
}

func TestPrecisionSaysWhatItLeavesOut(t *testing.T) {
	net := netOf("a: start -> end", "b: start -> p", "_: p -> p q*2", "c: p q -> end")
	if r := check(t, logOf("a", "b c a"), net, Options{Method: Replay}); len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0], `precision leaves out the later steps of 1 of 2 cases, such as "2"`) {
		t.Errorf("got %q", r.Warnings)
	}
}

func TestRefusals(t *testing.T) {
	noWayOut := endless()
	noWayOut.Transitions = noWayOut.Transitions[1:]
	for _, c := range []struct {
		log  *process.Log
		net  *petri.Net
		o    Options
		want string
	}{
		{logOf("a"), netOf("a: start -> p"), Options{}, "no run of the model reaches its final marking"},
		{logOf("a"), netOf("a: start -> p", "b: start -> q", "c: p q -> end", "d: -> r", "e: r ->"), Options{}, "no run of the model reaches its final marking"},
		{logOf("a"), noWayOut, Options{States: 1000}, "any run to the model's final marking stopped at the limit of 1000 states"},
		{logOf("b c"), endless(), Options{States: 100}, "every alignment stopped at the limit of 100 states"},
		{logOf(), orders(), Options{}, "the log has no cases"},
		{logOf("a"), orders(), Options{Method: "guess"}, `there is no method "guess"`},
	} {
		if _, err := Check(t.Context(), c.log, c.net, c.o); !diag.IsBadInput(err) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, method := range []Method{Alignments, Replay} {
		if _, err := Check(ctx, logOf("b c"), endless(), Options{Method: method}); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", method, err)
		}
	}
}

func TestFlaws(t *testing.T) {
	for want, net := range map[string]*petri.Net{
		"":                                     orders(),
		"a case can get stuck before the end":  netOf("a: start -> p", "b: start -> q", "c: p q -> end", "d: start -> end"),
		"a case can end with tokens left over": netOf("a: start -> p q", "b: p -> end", "c: q ->"),
		"tokens can pile up without end":       netOf("a: start -> start p", "b: p ->", "c: start -> q", "d: q -> end"),
		`"c" can never happen`:                 netOf("a: start -> p", "b: p -> end", "c: start p -> end"),
	} {
		if got := newModel(net, nil).flaw(t.Context()); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRank(t *testing.T) {
	log := logOf("a b c d", "a c b d", "a b c d", "a b d")
	standings, err := Rank(t.Context(), log, []Candidate{
		{Name: "unsound", Net: netOf("a: start -> p q", "b: p -> r", "c: q -> s", "_: q -> s", "d: r s -> end", "_: r -> trap")},
		{Name: "flower", Net: netOf("_: start -> p", "a: p -> p", "b: p -> p", "c: p -> p", "d: p -> p", "_: p -> end"), Sound: true},
		{Name: "ignorant", Net: netOf("a: start -> end")},
		{Name: "good", Net: orders()},
	})
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, s := range standings {
		names = append(names, s.Name)
	}
	if !slices.Equal(names, []string{"good", "ignorant", "flower", "unsound"}) || standings[0].Candidate != 3 {
		t.Fatalf("got %+v", standings)
	}
	// The last two lose though they have more merit, and the one that knows little though it fits.
	if ignorant := standings[1]; ignorant.Fitness != 1 || standings[2].Merit < ignorant.Merit || standings[3].Merit < standings[0].Merit {
		t.Errorf("got %+v", standings)
	}
}
