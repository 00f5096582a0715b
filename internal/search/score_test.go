package search_test

import (
	"os"
	"reflect"
	"testing"

	"github.com/weir/weir/internal/search"
)

func harbourText(t testing.TB) string {
	t.Helper()
	data, err := os.ReadFile("testdata/harbour.json")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func harbour(t testing.TB) *search.Problem {
	t.Helper()
	p, err := search.Read([]byte(harbourText(t)))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func score(t *testing.T, p *search.Problem, options ...int) search.Score {
	t.Helper()
	s, err := p.Score(options)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func expect(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

var harbourToOffice = []search.Hop{{Link: 0, From: "harbour", To: "mast"}, {Link: 1, From: "mast", To: "office"}}

func TestReadersOnOneTargetShareAPush(t *testing.T) {
	expect(t, "score", score(t, harbour(t), 2, 3, 4), search.Score{
		Objectives: map[search.Objective]float64{
			search.Utilization: 2.0 / 4,                   // the first link
			search.Latency:     2 + 1 + 10 + 30 + 4 + 20,  // chain, handoff, links, handoff, count
			search.CPU:         2 + 2*0.125 + 2*0.25,      // options, sending, receiving
			search.Memory:      32 + 1000 + 100,           // options
			search.Network:     2 * 2,                     // over two links
			search.Money:       2 + 1 + 2*0.5 + max(3, 2), // options, first link, shared slots
			search.Error:       0,
		},
		Cost:    10*7 + 67 + 3*2, // money, latency, moves
		Streams: []search.Stream{{Producer: "moving", From: "quay", To: "flink", MBPerSec: 2, Route: harbourToOffice}},
	})
}

func TestEachMentionOfAnInputPullsItsOwnStream(t *testing.T) {
	s := score(t, harbour(t), 2, 3, 5)
	push := search.Stream{Producer: "moving", From: "quay", To: "flink", MBPerSec: 2, Route: harbourToOffice}
	pull := search.Stream{Producer: "moving", Reader: "alert", From: "quay", To: "flink", MBPerSec: 0.5, Route: harbourToOffice}
	expect(t, "streams", s.Streams, []search.Stream{push, pull, pull})
	expect(t, "violations", s.Violations, []search.Violation{{What: "error", Value: 0.5, Limit: 0.1}, {What: "slots", Value: 5, Limit: 4}})
}

func TestScoreListsBrokenLimits(t *testing.T) {
	expect(t, "violations", score(t, harbour(t), 0, 1, 6, 4).Violations, []search.Violation{
		{What: "utilization", Value: 8.0 / 4, Limit: 1}, // the way back has bandwidth of its own
		{What: "memory_mb on quay", Value: 1016, Limit: 512},
		{What: "latency_ms at alert", Value: 1 + 45 + 60 + 5, Limit: 100},
	})
}

func TestLimitsHaveARelativeTolerance(t *testing.T) {
	p := harbour(t)
	for limit, broken := range map[float64]int{67: 0, 67 - 6e-5: 0, 67 - 7e-5: 1} {
		p.Limits[search.Latency] = limit
		expect(t, "violations", len(score(t, p, 2, 3, 4).Violations), broken)
	}
}

func TestLatencyOfAChainFallsOnItsLastOperator(t *testing.T) {
	p := harbour(t)
	p.Operators[0].DeadlineMs, p.Operators[1].DeadlineMs = new(0.0), new(1.0)
	expect(t, "violations", score(t, p, 2, 3, 4).Violations, []search.Violation{{What: "latency_ms at moving", Value: 2, Limit: 1}})
}

func TestScoreRefusesWhatIsNoPlan(t *testing.T) {
	for want, options := range map[string][]int{
		`no option 9: the problem has 9`:                                {2, 3, 9},
		`no option -1: the problem has 9`:                               {-1},
		`operator "ships" is covered twice, by options 0 and 2`:         {0, 2, 3, 4},
		`operator "count" is not covered`:                               {2, 4},
		`operator "count" does not accept the form that "moving" emits`: {2, 7, 4},
		`no route from "quay" to "buoy", where "count" reads "moving"`:  {2, 8, 4},
	} {
		if _, err := harbour(t).Score(options); err == nil || err.Error() != want {
			t.Errorf("options %v: got %v, want %s", options, err, want)
		}
	}
}

func TestRoutes(t *testing.T) {
	link := func(a, b string, ms float64) search.Link { return search.Link{A: a, B: b, LatencyMs: ms} }
	for name, test := range map[string]struct {
		links []search.Link
		want  []int // from a to z; nil if there is no route
	}{
		"least latency":       {[]search.Link{link("a", "z", 3), link("b", "a", 1), link("b", "z", 1)}, []int{1, 2}},
		"then fewest hops":    {[]search.Link{link("a", "b", 1), link("b", "z", 1), link("z", "a", 2)}, []int{2}},
		"then the first link": {[]search.Link{link("a", "a", 0), link("z", "a", 2), link("a", "z", 2)}, []int{1}},
		"counted from the start": {
			[]search.Link{link("c", "z", 2), link("a", "b", 2), link("a", "c", 1), link("b", "z", 1)}, []int{1, 3},
		},
		"disconnected": {[]search.Link{link("a", "b", 1), link("c", "z", 1)}, nil},
		"no links":     {nil, nil},
	} {
		routes := (&search.Problem{Links: test.links}).Routes()
		hops, ok := routes.Between("a", "z")
		var got []int
		for _, hop := range hops {
			got = append(got, hop.Link)
		}
		expect(t, name, got, test.want)
		expect(t, name, ok, test.want != nil)
		if hops, ok := routes.Between("a", "a"); len(hops) > 0 || !ok {
			t.Errorf("%s: a site reaches itself by %v, %v", name, hops, ok)
		}
	}
}
