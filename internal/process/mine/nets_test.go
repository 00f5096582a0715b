package mine_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir/benchmarks/rig"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/process/mine"
	"github.com/weir/weir/internal/process/petri"
	"github.com/weir/weir/internal/process/tree/treetest"
	"github.com/weir/weir/internal/shared"
)

// places names each by the labels before and after it, as in "a>b,c".
func places(n *petri.Net) (names []string) {
	for p := range n.Places {
		var sides [2][]string
		for _, t := range n.Transitions {
			for side, arcs := range [][]petri.Arc{t.Out, t.In} {
				if slices.Contains(arcs, petri.Arc{Place: int32(p), Weight: 1}) {
					sides[side] = slices.Sorted(slices.Values(append(sides[side], t.Label)))
				}
			}
		}
		names = append(names, strings.Join(sides[0], ",")+">"+strings.Join(sides[1], ","))
	}
	return slices.Sorted(slices.Values(names))
}

func alpha(t *testing.T, l *process.Log) *petri.Net {
	t.Helper()
	n, err := mine.Alpha(t.Context(), l)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

// alphaByDefinition tries every pair of sets, and gives the places between activities.
func alphaByDefinition(l *process.Log) (names []string) {
	n, follows := len(l.Activities), map[[2]int]bool{}
	for _, c := range l.Cases {
		for i := 1; i < len(c.Steps); i++ {
			follows[[2]int{int(c.Steps[i-1]), int(c.Steps[i])}] = true
		}
	}
	valid := func(from, to int) bool {
		for i := range n * n {
			a, b := i/n, i%n
			both := func(x, y int) bool { return x>>a&1 == 1 && y>>b&1 == 1 }
			if ahead := follows[[2]int{a, b}]; both(from, to) && (!ahead || follows[[2]int{b, a}]) || ahead && (both(from, from) || both(to, to)) {
				return false
			}
		}
		return from > 0 && to > 0
	}
	for pair := range 1 << (2 * n) {
		var sides [2][]string
		greatest := valid(pair&(1<<n-1), pair>>n)
		for i := 0; i < 2*n && greatest; i++ {
			if more := pair | 1<<i; more == pair {
				sides[i/n] = append(sides[i/n], l.Activities[i%n])
			} else {
				greatest = !valid(more&(1<<n-1), more>>n)
			}
		}
		if greatest {
			names = append(names, strings.Join(sides[0], ",")+">"+strings.Join(sides[1], ","))
		}
	}
	return slices.Sorted(slices.Values(names))
}

func TestAlphaMeetsItsDefinition(t *testing.T) {
	if got := strings.Join(places(alpha(t, logOf("abcd acbd aed"))), " "); got != ">a a>b,e a>c,e b,e>d c,e>d d>" {
		t.Errorf("the textbook's log gives %s", got)
	}
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 3))
		traces := make([][]string, 1+r.IntN(7))
		for i := range traces {
			for _, letter := range r.Perm(6)[:1+r.IntN(3)] {
				traces[i] = append(traces[i], string(rune('a'+letter)))
			}
		}
		l := process.Of(append(traces, []string{"a", string(rune('a' + r.IntN(3)))})...)
		got := slices.DeleteFunc(places(alpha(t, l)), func(name string) bool { return name[0] == '>' || name[len(name)-1] == '>' })
		if want := alphaByDefinition(l); !slices.Equal(got, want) {
			t.Fatalf("%v: got %v, want %v", traces, got, want)
		}
	}
}

func TestAlphaStopsWherePlacesBlowUp(t *testing.T) {
	var traces [][]string
	for i := range 30 { // a place for each way to pick one of every pair
		a, b := fmt.Sprint("a", i), fmt.Sprint("b", i)
		traces = append(traces, []string{"start", a, b}, []string{"start", b, a})
	}
	if _, err := mine.Alpha(t.Context(), process.Of(traces...)); !diag.IsBadInput(err) || !strings.Contains(err.Error(), "limit of 10000 places") {
		t.Error(err)
	}
}

func TestHeuristics(t *testing.T) {
	for _, c := range []struct{ name, log, arcs, fit, unfit string }{
		{"AND and XOR through noise", "30*abcd 30*acbd 30*aed ad abd", "ab ac ae bd cd ed", "abcd acbd aed", "ad abd abed"},
		{"a loop of one", "9*ac 9*abc 9*abbc", "ab ac bb bc", "ac abc abbbbc", "ab"},
		{"a loop of two", "9*abd 9*abcbd", "ab bc bd cb", "abd abcbcbd", "abcd acbd"},
		{"a skip is no AND", "9*abc 9*ac", "ab ac bc", "abc ac", "acb"},
		{"several starts and ends", "9*abc 9*bac 9*-", "ac bc", "abc bac -", "ac"},
		{"a rare activity stays connected", "99*ac abc", "ab ac bc", "ac abc", "ab"},
	} {
		net, dependencies, err := mine.Heuristics(t.Context(), logOf(c.log), 0.9, 0.05)
		if err != nil {
			t.Fatal(err)
		}
		var arcs []string
		for _, d := range dependencies {
			arcs = append(arcs, d.From+d.To)
		}
		if got := strings.Join(arcs, " "); got != c.arcs {
			t.Errorf("%s: the arcs are %s, want %s", c.name, got, c.arcs)
		}
		for word := range strings.FieldsSeq(c.fit + " " + c.unfit) {
			if got := treetest.NetAccepts(net, strings.Split(strings.Trim(word, "-"), "")); got != slices.Contains(strings.Fields(c.fit), word) {
				t.Errorf("%s: that the net accepts %s is %v", c.name, word, got)
			}
		}
	}
	_, dependencies, _ := mine.Heuristics(t.Context(), logOf("8*ab ba"), 0.5, 0)
	if want := []mine.Dependency{{From: "a", To: "b", Count: 8, Measure: 0.7}}; !slices.Equal(dependencies, want) {
		t.Errorf("got %v, want %v", dependencies, want)
	}
}

func TestHeuristicsStopsOnALogWithNoOrder(t *testing.T) {
	r, traces := rand.New(rand.NewPCG(1, 6)), make([][]string, 200)
	for i := range traces {
		for _, n := range r.Perm(200) {
			traces[i] = append(traces[i], fmt.Sprint(n))
		}
	}
	if _, _, err := mine.Heuristics(t.Context(), process.Of(traces...), 0.5, 0); !diag.IsBadInput(err) || !strings.Contains(err.Error(), "limit of 200000 arcs") {
		t.Error(err)
	}
}

func TestDirectlyFollows(t *testing.T) {
	l := logOf("4*ab b -")
	for i, seconds := range []int64{1, 2, 6} {
		l.Cases[i].Times = []int64{0, seconds * 1e6}
	}
	f := mine.DirectlyFollows(l, 0)
	edges := []mine.Edge{{From: "a", To: "b", Count: 4, Duration: &mine.Duration{Count: 3, Mean: 3, Median: 2, Min: 1, Max: 6, Total: 9, Deviation: 2.645751}}}
	if !reflect.DeepEqual(f.Edges, edges) || fmt.Sprint(f.Activities) != "[{b 5 1 5} {a 4 4 0}]" {
		t.Errorf("got %+v", f)
	}
	if f := mine.DirectlyFollows(logOf("50*abc ac"), 0.1); len(f.Edges) != 2 {
		t.Errorf("a rare edge stays: %v", f.Edges)
	}
}

func TestAGraphsNetHasItsPathsAndStaysConnected(t *testing.T) {
	for seed := range uint64(300) {
		traces := randomTraces(rand.New(rand.NewPCG(seed, 4)))
		l := process.Of(traces...)
		net := mine.DirectlyFollows(l, 0).Net()
		if slices.ContainsFunc(traces, func(trace []string) bool { return !treetest.NetAccepts(net, trace) }) {
			t.Fatalf("%v does not fit its own graph", traces)
		}
		f := mine.DirectlyFollows(l, 1)
		started, ending := map[string]bool{"": true}, map[string]bool{"": true}
		for range l.Activities {
			for _, e := range slices.Concat(f.Edges, f.Rim) {
				started[e.To], ending[e.From] = started[e.To] || started[e.From], ending[e.From] || ending[e.To]
			}
		}
		if slices.ContainsFunc(l.Activities, func(name string) bool { return !started[name] || !ending[name] }) {
			t.Fatalf("%v is cut apart: %v", traces, f)
		}
	}
}

func TestPM4PyOpensEveryMinersNet(t *testing.T) {
	python, folder := shared.Python(t), t.TempDir()
	var paths []string
	var nets []*petri.Net
	for seed := range uint64(15) {
		l := process.Of(append(randomTraces(rand.New(rand.NewPCG(seed, 5))), []string{"a", "prüfen <&> 注文"})...)
		heuristics, _, err := mine.Heuristics(t.Context(), l, 0.5, 0)
		if err != nil {
			t.Fatal(err)
		}
		nets = append(nets, alpha(t, l), heuristics, petri.FromTree(induce(t, l, 0)), mine.DirectlyFollows(l, 0).Net())
	}
	for i, n := range nets {
		paths = append(paths, filepath.Join(folder, fmt.Sprint(i, ".pnml")))
		if err := os.WriteFile(paths[i], n.PNML(), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var theirs [][]string
	if err := rig.Ask(python, "../../../benchmarks/analytics/mining.py", "reopen", &theirs, []any{paths}); err != nil {
		t.Fatal(err)
	}
	for i, n := range nets {
		back, err := petri.Load(t.Context(), paths[i])
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(theirs[i], places(n)) || !slices.Equal(places(back), places(n)) {
			t.Errorf("net %d has the places %v; PM4Py saw %v, and saved %v", i, places(n), theirs[i], places(back))
		}
		if back.Places[slices.Index(back.Initial, 1)] != "source" || back.Places[slices.Index(back.Final, 1)] != "sink" {
			t.Errorf("net %d came back with the markings %v and %v", i, back.Initial, back.Final)
		}
	}
}
