package mine_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/process/mine"
	"github.com/weir/weir/internal/process/petri"
	"github.com/weir/weir/internal/process/tree"
	"github.com/weir/weir/internal/process/tree/treetest"
)

// logOf reads cases such as "abc 40*acb -": a letter is an activity, and a dash a case with none.
func logOf(text string) *process.Log {
	var traces [][]string
	for field := range strings.FieldsSeq(text) {
		count := 1
		if times, word, repeated := strings.Cut(field, "*"); repeated {
			count, _ = strconv.Atoi(times)
			field = word
		}
		traces = append(traces, slices.Repeat([][]string{strings.Split(strings.Trim(field, "-"), "")}, count)...)
	}
	return process.Of(traces...)
}

func induce(t *testing.T, l *process.Log, noise float64) *tree.Node {
	t.Helper()
	root, err := mine.Inductive(t.Context(), l, noise)
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func TestInductive(t *testing.T) {
	for _, c := range []struct {
		name, log string
		noise     float64
		want      string
	}{
		{"no cases", "", 0, "skip"},
		{"no events", "- -", 0, "skip"},
		{"all four cuts", "abcd acbd aed abcfbcd acbfed aefcbd abcfcbd acbfbcd abcfed aefed", 0, "sequence(a, loop(choice(parallel(b, c), e), f), d)"},
		{"a skip", "abc ac", 0, "sequence(a, choice(skip, b), c)"},
		{"a skip within a skip", "a ab abc", 0, "sequence(a, choice(skip, sequence(b, choice(skip, c))))"},
		{"once or more", "a aa", 0, "loop(a, skip)"},
		{"any number of times", "- a aa", 0, "loop(skip, a)"},
		{"an activity once in each case", "abcd dab adc bcd", 0, "parallel(sequence(choice(skip, a), choice(skip, b), choice(skip, c)), d)"},
		{"an activity in the way", "ab cd xab axb abx xcd cxd cdx xaxbx ab", 0, "parallel(choice(sequence(a, b), sequence(c, d)), loop(skip, x))"},
		{"a silent way back", "ab abab", 0, "loop(sequence(a, b), skip)"},
		{"a rare skip", "50*abc ac", 0.2, "sequence(a, b, c)"},
		{"a rare repeat", "50*abc abbc", 0.2, "sequence(a, b, c)"},
		{"a rare swap", "50*abcd cabd abdc", 0.2, "sequence(a, b, c, d)"},
		{"a rare stray", "50*ab 50*cd abc cda", 0.2, "choice(sequence(a, b), sequence(c, d))"},
		{"strays that make a cut of their own", "50*ab 50*cd acb cad", 0.2, "choice(sequence(a, b), sequence(c, d))"},
		{"a skip that is not rare", "50*abc 20*ac", 0.2, "sequence(a, choice(skip, b), c)"},
	} {
		if got := strings.ReplaceAll(induce(t, logOf(c.log), c.noise).String(), `"`, ""); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func randomTraces(r *rand.Rand) (traces [][]string) {
	letters, longest := 1+r.IntN(7), 1+r.IntN(9)
	for range 1 + r.IntN(12) {
		trace := make([]string, r.IntN(longest+1))
		for i := range trace {
			trace[i] = string(rune('a' + r.IntN(letters)))
		}
		traces = append(traces, trace)
	}
	return traces
}

func TestWithNoNoiseEveryCaseFits(t *testing.T) {
	for seed := range uint64(800) {
		r := rand.New(rand.NewPCG(seed, 0))
		traces := randomTraces(r)
		if seed%2 == 0 { // a few cases of a model leave gaps that noise does not
			model := treetest.Random(r, 1+r.IntN(9), true)
			for i := range traces {
				traces[i] = treetest.Play(r, model)
			}
		}
		root := induce(t, process.Of(traces...), 0)
		net := petri.FromTree(root)
		for _, trace := range traces {
			if !treetest.Accepts(root, trace) || !treetest.NetAccepts(net, trace) {
				t.Fatalf("seed %d: %v does not fit %s", seed, trace, root)
			}
		}
	}
}

func TestEveryCaseFitsAmongManyActivities(t *testing.T) {
	for seed := range uint64(4) {
		r, traces := rand.New(rand.NewPCG(seed, 7)), make([][]string, 25)
		for i := range traces {
			for at := r.IntN(3); at >= 0 && at < 150 && r.IntN(30) > 0; at += r.IntN(16) - int(seed) {
				traces[i] = append(traces[i], strconv.Itoa(at))
			}
		}
		root := induce(t, process.Of(traces...), 0)
		if at := slices.IndexFunc(traces, func(trace []string) bool { return !treetest.Accepts(root, trace) }); at >= 0 {
			t.Fatalf("seed %d: %v does not fit %s", seed, traces[at], root)
		}
	}
}

func TestAModelIsFoundAgainInItsLog(t *testing.T) {
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 1))
		model := treetest.Random(r, 2+r.IntN(10), false)
		traces := make([][]string, 3000)
		for i := range traces {
			traces[i] = treetest.Play(r, model)
		}
		if got := induce(t, process.Of(traces...), 0); got.String() != model.String() {
			t.Errorf("seed %d: found %s in a log of %s", seed, got, model)
		}
	}
}

func TestTheOrderOfCasesDoesNotMatter(t *testing.T) {
	for seed := range uint64(500) {
		r := rand.New(rand.NewPCG(seed, 2))
		traces, noise := randomTraces(r), float64(seed%5)/4
		want := induce(t, process.Of(traces...), noise).String()
		slices.Reverse(traces)
		if got := induce(t, process.Of(traces...), noise).String(); got != want {
			t.Fatalf("seed %d: %s, and reversed %s", seed, want, got)
		}
	}
}

func TestMinersStop(t *testing.T) {
	var many []string
	for i := range mine.MaxActivities + 1 {
		many = append(many, fmt.Sprint(i))
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for name, run := range map[string]func(context.Context, *process.Log) error{
		"alpha": func(ctx context.Context, l *process.Log) error { _, err := mine.Alpha(ctx, l); return err },
		"heuristics": func(ctx context.Context, l *process.Log) error {
			_, _, err := mine.Heuristics(ctx, l, 0.5, 0)
			return err
		},
		"inductive": func(ctx context.Context, l *process.Log) error { _, err := mine.Inductive(ctx, l, 0); return err },
	} {
		if err := run(t.Context(), process.Of(many)); !diag.IsBadInput(err) || !strings.Contains(err.Error(), "limited to 1000") {
			t.Errorf("%s with too many activities: %v", name, err)
		}
		if err := run(cancelled, logOf("abc")); !errors.Is(err, context.Canceled) {
			t.Errorf("%s when cancelled: %v", name, err)
		}
	}
}
