package next

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weir/weir/internal/process"
)

// logOf takes each letter for an activity.
func logOf(cases ...string) *process.Log {
	var traces [][]string
	for _, c := range cases {
		traces = append(traces, strings.Split(c, ""))
	}
	return process.Of(traces...)
}

func learn(log *process.Log) *Model {
	m, _ := Learn(context.Background(), log) // only its context fails it
	return m
}

func (m *Model) steps(letters string) (steps []process.Activity) {
	for _, letter := range letters {
		steps = append(steps, m.Step(string(letter)))
	}
	return steps
}

// textbook is interpolated Kneser-Ney by its definition, on strings in which ^ begins a case and $ ends it.
func textbook(cases []string, outcomes, past string, outcome rune) float64 {
	lower := 1 / float64(len(outcomes))
	if past != "" {
		lower = textbook(cases, outcomes, past[1:], outcome)
	}
	counts, total, seen := map[rune]float64{}, 0.0, map[string]bool{}
	for _, c := range cases {
		c = "^" + c + "$"
		for i := 1; i < len(c); i++ {
			if !strings.HasSuffix(c[:i], past) {
				continue
			}
			longest, gram := len(past) == Order || len(past) == i, c[max(0, i-len(past)-1):i+1]
			if longest || !seen[gram] {
				counts[rune(c[i])]++
				total, seen[gram] = total+1, true
			}
		}
	}
	if total == 0 {
		return lower
	}
	return (max(counts[outcome]-discount, 0) + discount*float64(len(counts))*lower) / total
}

func TestProbabilitiesAreKneserNeysAndSumToOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cases := rapid.SliceOf(rapid.StringMatching("(a{11})?[abc]{0,6}")).Draw(t, "cases")
		prefix := rapid.StringMatching("(a{11})?[abcx]{0,4}").Draw(t, "prefix")
		m, past, sum := learn(logOf(cases...)), "^"+prefix, 0.0
		outcomes := strings.Join(m.Activities, "") + "$"
		for i, got := range m.Probabilities(m.steps(prefix)) {
			if want := textbook(cases, outcomes, past[max(0, len(past)-Order):], rune(outcomes[i])); !(got > 0) || math.Abs(got-want) > 1e-12 {
				t.Fatalf("%c: got %v, want %v", outcomes[i], got, want)
			}
			sum += got
		}
		if math.Abs(sum-1) > 1e-12 {
			t.Fatalf("they sum to %v", sum)
		}
	})
}

func TestItRemembersWhatAFirstOrderChainForgets(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var cases []string
	for range 2000 {
		cases = append(cases, []string{"ammmx", "ammmx", "ammmx", "ammm", "bmmmy"}[random.IntN(5)])
	}
	m := learn(logOf(cases...))
	if got := m.Next(m.steps("ammm"), 2); got[0].Activity != "x" || !got[1].End || math.Abs(got[0].Probability-0.75) > 0.03 {
		t.Errorf("after a: %+v", got)
	}
	if got := m.Next(m.steps("bmmm"), 1); got[0].Activity != "y" || got[0].Probability < 0.99 {
		t.Errorf("after b: %+v", got)
	}
	slices.Reverse(cases)
	if other := learn(logOf(cases...)); !reflect.DeepEqual(m, other) {
		t.Error("the order of the cases changed the model")
	}
}

func TestRunningCasesHaveTheirOwnActivities(t *testing.T) {
	f, err := Predict(t.Context(), logOf("bcd", "bcd"), Question{Running: logOf("b", "ac", ""), Top: 1})
	if err != nil {
		t.Fatal(err)
	}
	got := ""
	for _, p := range f.Predictions {
		got += p.Case + p.Next[0].Activity
	}
	if got != "1c2d3b" || len(f.Warnings) != 1 {
		t.Errorf("got %s, and the warnings %q", got, f.Warnings)
	}
}

func TestLearningHeedsItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Learn(ctx, logOf("ab")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
