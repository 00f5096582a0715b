package infore_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// These types and the methods on them price a placement straight from INFORE's JSON, and share nothing with the package.
type (
	target struct{ site, platform string }

	request struct {
		Operators   []node `json:"operators"`
		Connections []edge `json:"operatorConnections"`
		Pins        []site `json:"placementSites"`
	}
	node struct {
		Name     string `json:"name"`
		ClassKey string `json:"classKey"`
	}
	edge struct {
		From string `json:"fromOperator"`
		To   string `json:"toOperator"`
	}
	site struct {
		Name      string     `json:"siteName"`
		Platforms []platform `json:"availablePlatforms"`
	}
	platform struct {
		Name      string   `json:"platformName"`
		Operators []string `json:"operators"`
	}
	class struct {
		Key       string           `json:"classKey"`
		C         [4]float64       `json:"costCoefficients"`
		Rate      float64          `json:"inputRate"`
		Sites     map[string]costs `json:"sites"`
		Platforms map[string]costs `json:"platforms"`
	}
	costs struct {
		Static    float64            `json:"staticCost"`
		Migration map[string]float64 `json:"migrationCosts"`
	}
	problem struct {
		request
		classes map[string]class // by operator
		targets []target
		pins    map[string]target
	}
)

func (p *problem) settings(name string) bool {
	fed := slices.ContainsFunc(p.Connections, func(e edge) bool { return e.To == name && p.settings(e.From) })
	return p.classes[name].Key == "retrieve" || p.classes[name].Key == "multiply" && fed
}

// price is what one operator adds, with the edges that reach it.
func (p *problem) price(name string, where map[string]target) float64 {
	c, at := p.classes[name], where[name]
	if pin, pinned := p.pins[name]; pinned && pin != at {
		return math.Inf(1)
	}
	sum := float64(int(c.C[0])+int(c.C[1]*math.Log(c.Rate))+int(c.C[2]*c.Rate)+int(c.C[3]*c.Rate*c.Rate)) + c.Sites[at.site].Static + c.Platforms[at.platform].Static
	for _, e := range p.Connections {
		if e.To != name || p.settings(e.From) {
			continue
		}
		if from := where[e.From]; from.site != at.site {
			sum += c.Sites[from.site].Migration[at.site]
		}
		if from := where[e.From]; from.platform != at.platform {
			sum += c.Platforms[from.platform].Migration[at.platform]
		}
	}
	return sum
}

// least tries every placement of the operators from the given one on, leaving a branch only when it is too dear already.
// Each operator must be listed after those whose rows it reads.
func (p *problem) least(next int, where map[string]target, spent, best float64) float64 {
	if spent >= best || next == len(p.Operators) {
		return min(spent, best)
	}
	name := p.Operators[next].Name
	for _, where[name] = range p.targets {
		best = p.least(next+1, where, spent+p.price(name, where), best)
	}
	return best
}

func marshal(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// check plans p with the given dictionary and network, and returns the number of streams.
func (p *problem) check(t *testing.T, x texts) int {
	t.Helper()
	p.Pins = nil
	for name, at := range p.pins {
		p.Pins = append(p.Pins, site{at.site, []platform{{at.platform, []string{name}}}})
	}
	x["workflow"] = marshal(t, p.request)
	w, err := x.load()
	if err != nil {
		t.Fatal(err)
	}
	found, err := best(t, w)
	if err != nil {
		t.Fatal(err)
	}
	where, cost := placed(t, found)
	priced := 0.0
	for _, op := range p.Operators {
		priced += p.price(op.Name, where)
	}
	if want := p.least(0, map[string]target{}, 0, math.Inf(1)); cost != want || priced != want || len(where) != len(p.Operators) {
		t.Fatalf("got %v, said to cost %v and costing %v; want %v\n%v", where, cost, priced, want, x)
	}
	return len(found.Streams)
}

func TestMaritimeCrossingsEqualBruteForce(t *testing.T) {
	x := realTexts(t, "maritime/workflow", "maritime/dictionary", "maritime/network")
	p := problem{classes: map[string]class{}}
	var dictionary struct{ Operators []class }
	if json.Unmarshal([]byte(x["workflow"]), &p.request) != nil || json.Unmarshal([]byte(x["dictionary"]), &dictionary) != nil {
		t.Fatal("cannot read the files")
	}
	for _, op := range p.Operators {
		p.classes[op.Name] = dictionary.Operators[slices.IndexFunc(dictionary.Operators, func(c class) bool { return c.Key == op.ClassKey })]
	}
	for i := range 6 {
		p.targets = append(p.targets, target{fmt.Sprint("site_", i/2), fmt.Sprint("platform_", i%2)})
	}
	// Pinning the retrieves keeps the brute force short, and shows that their edges are free.
	retrieves := map[string]target{"Retrieve kafka_1": p.targets[5], "Retrieve kafka_1 (2)": p.targets[0], "Retrieve kafka_1 (4)": p.targets[3]}
	for _, pins := range []map[string]int{
		{"Kafka AIS": 2, "Kafka Sink": 5},
		{"Duplicate Stream": 0, "Avg Direction": 3, "Join Streams": 3},
		{"Kafka AIS": 1, "Avg Direction": 4, "Map Stream": 2, "Kafka Sink": 0},
	} {
		p.pins = maps.Clone(retrieves)
		for name, i := range pins {
			p.pins[name] = p.targets[i]
		}
		if p.check(t, x) == 0 {
			t.Errorf("nothing crosses with the pins %v", pins)
		}
	}
}

// random returns a problem in which every class has its own, lopsided tables. With wide, the last operator reads all the others.
func random(t *testing.T, seed uint64, wide bool) (*problem, texts) {
	t.Helper()
	r := rand.New(rand.NewPCG(seed, 1))
	sites, platforms := []string{"quay", "office", "cloud"}, []string{"flink", "spark"}
	table := func(names []string) map[string]costs {
		all := map[string]costs{}
		for _, from := range names {
			all[from] = costs{float64(r.IntN(100)), map[string]float64{}}
			for _, to := range names {
				all[from].Migration[to] = float64(r.IntN(60))
			}
		}
		return all
	}
	p := &problem{classes: map[string]class{}, pins: map[string]target{}}
	var network []site
	for _, name := range sites {
		network = append(network, site{name, []platform{{Name: platforms[0]}, {Name: platforms[1]}}})
		p.targets = append(p.targets, target{name, platforms[0]}, target{name, platforms[1]})
	}
	const size = 6
	var classes []class
	for i := range size {
		name, key := fmt.Sprint("op", i), fmt.Sprint("class", i)
		if i < 2 && !wide && r.IntN(3) == 0 {
			key = []string{"retrieve", "multiply"}[i]
		}
		c := class{key, [4]float64{9 * r.Float64(), 9 * r.Float64(), r.Float64(), r.Float64() / 50}, 1 + 99*r.Float64(), table(sites), table(platforms)}
		p.Operators, p.classes[name], classes = append(p.Operators, node{name, key}), c, append(classes, c)
		for j := range i {
			for range 2 { // an operator may read another twice
				if r.IntN(5) == 0 {
					p.Connections = append(p.Connections, edge{fmt.Sprint("op", j), name})
				}
			}
			if wide && i == size-1 {
				p.Connections = append(p.Connections, edge{fmt.Sprint("op", j), name})
			}
		}
		if r.IntN(4) == 0 {
			p.pins[name] = p.targets[r.IntN(len(p.targets))]
		}
	}
	return p, texts{"dictionary": marshal(t, map[string]any{"operators": classes}), "network": marshal(t, map[string]any{"sites": network})}
}

func TestRandomProblemsEqualBruteForce(t *testing.T) {
	streams := 0
	for seed := range uint64(60) {
		p, x := random(t, seed, seed%4 == 0)
		streams += p.check(t, x)
	}
	if streams < 60 {
		t.Errorf("only %d streams crossed, which tests little", streams)
	}
}
