package estimate

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/workflow"
)

// harbour reads 10,000 rows of 100 bytes a second. Half pass a filter that takes 10 µs for each.
const harbour = `goal: {minimize: money}
network:
  sites:
  - {name: edge, platforms: [{type: embedded, cores: 1, price: 2}]}
  - {name: cloud, platforms: [{type: embedded, cores: 3}, {type: flink, cores: 2}, {type: fpga, cores: 1}]}
  links: [{between: [edge, cloud], latency: 20ms, bandwidth: 80Mbit/s, price: 0.5}]
dictionary:
  platforms: [{type: fpga, chains: none}]
  operators:
  - {type: source, row_size: 100B}
  - {type: filter, selectivity: 0.5, implementations: [{cpu: 10us, latency: 3ms, memory: 5MB}]}
operators:
- {name: in, type: source, from: absent.csv, columns: {k: int}, rate: 10000/s, site: edge, SOURCE}
- {name: f, type: filter, input: in, where: k > 0, FILTER}
- {name: g, type: aggregate, input: f, by: [k], select: [count(*) AS n]}
- {name: out, type: sink, input: g, to: "-"}`

func options(t *testing.T, sourceKeys, filterKeys string) (*Space, error) {
	t.Helper()
	text := strings.NewReplacer("SOURCE", sourceKeys, "FILTER", filterKeys).Replace(harbour)
	w, err := workflow.Parse(t.Context(), "w.yaml", []byte(text), workflow.Options{PlanOnly: true})
	if err != nil {
		t.Fatal(err)
	}
	return Options(w, nil, Config{Wait: 10 * time.Millisecond})
}

func TestAnOptionByHand(t *testing.T) {
	s, err := options(t, "", "")
	if err != nil {
		t.Fatal(err)
	}
	o := s.Problem.Options[slices.IndexFunc(s.Problem.Options, func(o search.Option) bool {
		return o.Target == "edge/embedded" && slices.Equal(o.Covers, []string{"f"})
	})]
	// On a typical machine, a row from another task takes 9 cycles and a copy, and each batch of 100 wakes the filter's.
	const taking, sending, starting = 9/3e9 + 2*100/10e9 + 31.2e-6/100, 9/3e9 + 2*4/10e9, 200e-6 / 3600
	const cores, busy = 10_000*(10e-6+taking) + starting, 10_000*10e-6 + 5000*sending + starting
	for what, pair := range map[string][2]float64{
		"cores":      {o.CPU, cores},
		"money":      {o.Money, 2 * cores},
		"output":     {o.OutputMBPerSec, 5000 * 4 / 1e6},
		"memory":     {o.MemoryMB, 5 + 2.097152},
		"latency":    {o.LatencyMs, 0.1 + 3 + 100*(0.01+1000*taking)/(1-busy)}, // the chain, the filter, and a queue of 100 rows
		"bandwidth":  {s.Problem.Links[0].BandwidthMBPerSec, 10},
		"link price": {s.Problem.Links[0].Money, 0.5 * 3.6},
	} {
		if math.Abs(pair[0]-pair[1]) > 1e-6 {
			t.Errorf("%s is %v, want %v", what, pair[0], pair[1])
		}
	}
}

func TestWhichOptionsThereAre(t *testing.T) {
	for _, c := range []struct{ source, filter, target, want string }{
		{"", "", "cloud/embedded", "[f]×1 [f]×2 [f]×3 [f g]×1 [f g out]×1"},
		{"", "", "cloud/flink", "[f]×1 [f]×2"},
		{"", "", "cloud/fpga", "[f]×1"},
		{"", "parallelism: 5", "cloud/embedded", "[f]×5"},
		{"", "platform: flink", "cloud/embedded", ""},
		{"stay: [edge]", "", "cloud/embedded", ""},
		{"stay: [edge]", "", "edge/embedded", "[f]×1 [in f]×1 [f g]×1 [in f g]×1 [f g out]×1 [in f g out]×1"},
	} {
		s, err := options(t, c.source, c.filter)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, o := range s.Problem.Options {
			if o.Target == c.target && slices.Contains(o.Covers, "f") {
				got = append(got, fmt.Sprintf("%v×%d", o.Covers, o.Parallelism))
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestAnOperatorThatCanRunNowhere(t *testing.T) {
	for keys, want := range map[string]string{
		"site: cloud":   "it is pinned at cloud, and the rows that reach it must stay within edge",
		"stay: [cloud]": "it is pinned within cloud, and the rows that reach it must stay within sites that have none in common",
	} {
		if _, err := options(t, "stay: [edge]", keys); fmt.Sprint(err) != `w.yaml:14:3: operator "f" can run nowhere: `+want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
