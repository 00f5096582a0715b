//go:build integration

package deploy

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/integration/cluster"
)

// receivers starts an agent for each of two receivers and an office, and writes their network.
func (b *bench) receivers() (north, south, office *agent) {
	north, south, office = b.agent(), b.agent(), b.agent()
	b.write("network.yaml", `sites:
  - {name: north, platforms: [{type: embedded, cores: 1%s}]}
  - {name: south, platforms: [{type: embedded, cores: 1%s}]}
  - {name: office, broker: %q, platforms: [{type: embedded, cores: 1%s}]}
defaults: {latency: 10ms, bandwidth: 10Mbit/s}
links: [{between: [north, office]}, {between: [south, office]}]
`, north.endpoint(), south.endpoint(), b.broker(), office.endpoint())
	return north, south, office
}

// reports makes up JSON Lines for two receivers, from one second to another. Few of them turn.
func reports(r *rand.Rand, from, to int) (lines [2][]string) {
	for second := from; second < to; second++ {
		for ship := range 20 {
			site := r.IntN(2)
			lines[site] = append(lines[site], fmt.Sprintf(`{"ship":%d,"t":%q,"sog":%d,"rot":%d}`,
				ship, time.Unix(1_700_000_000+int64(second), 0).UTC().Format(time.RFC3339), r.IntN(20), r.IntN(1000)))
		}
	}
	return lines
}

const flight = `{name: flight, type: pattern, input: ais, by: [ship], within: 10s, match: "SEQ(slow, turn, fast)",
   events: {slow: sog < 10, turn: rot < 3, fast: sog > slow.sog + 5 AND sog >= 10}, select: [slow.sog AS slow, fast.sog AS fast]`

func sortedLines(text string) []string { return slices.Sorted(strings.Lines(text)) }

func TestAgentsPullFarFewerBytesThanTheyWouldPush(t *testing.T) {
	b := benchWith(t, cluster.Kafka)
	b.receivers()
	for site, lines := range reports(rand.New(rand.NewPCG(1, 1)), 0, 3000) {
		b.write([]string{"north", "south"}[site]+".jsonl", "%s\n", strings.Join(lines, "\n"))
	}
	run := func(steps string) (rows []string, said string, bytes int64) {
		b.write("w.yaml", `name: %s
network: network.yaml
goal: {minimize: network}
operators:
- {name: ais, type: source, sites: [north, south], from: "{site}.jsonl", time: t, lateness: 1s}
- %s, site: office%s}
- {name: out, type: sink, input: flight, to: "-", format: jsonl, site: office}
`, b.id, flight, steps)
		stdout, said := b.weir("run", "w.yaml", "--report", "report.json")
		return sortedLines(stdout), said, b.linkBytes("report.json")
	}
	pulled, said, few := run("")
	pushed, _, many := run(", steps: [[slow, turn, fast]]")
	b.contains(said, "push turn, pull ", "office → north")
	if !slices.Equal(pulled, pushed) || len(pushed) < 100 || few == 0 || few > many/4 {
		t.Errorf("pulling gives %d matches for %d bytes, and pushing %d for %d", len(pulled), few, len(pushed), many)
	}
}

// Each agent is killed in turn while reports flow, and one stays down for a while.
func TestPullsOutlastKillsAndASilentSite(t *testing.T) {
	b := benchWith(t, cluster.Kafka)
	north, south, office := b.receivers()
	_, toNorth := b.topic("north", 1)
	_, toSouth := b.topic("south", 1)
	const operators = `
- ` + flight + `%[1]s}
- {name: crowd, type: threshold, input: again, by: [ship], window: {size: 5s}, each: "normal(sog, 2)", above: 70, certainty: 0.8%[2]s}
- {name: sure, type: map, input: crowd, select: [ship, window_start, events, "round(certainty, 6) AS certainty"]}
- {name: flights, type: sink, input: flight, to: "%[3]sflights.jsonl"%[4]s}
- {name: crowds, type: sink, input: sure, to: "%[3]scrowds.jsonl"%[4]s}
`
	const source = `type: source, time: t, lateness: 1s, rate: 1000/s, columns: {ship: integer, t: time, sog: integer, rot: integer}`
	b.write("live.yaml", `name: %[5]s
network: network.yaml
delivery: exactly-once
checkpoint_interval: 100ms
operators:
- {name: ais, `+source+`, sites: [north, south], from: "%[6]s/%[5]s-{site}", idle: 1h}
- {name: again, `+source+`, sites: [south, north], from: "%[6]s/%[5]s-{site}", idle: 1h}`+operators,
		", site: office, steps: [turn, fast, slow]", ", site: office, strategy: in-situ", "", ", site: office", b.id, b.broker())
	b.write("whole.yaml", "operators:\n- {name: ais, "+source+", from: all.jsonl}\n- {name: again, "+source+", from: all.jsonl}"+operators, "", "", "want-", "")
	name := b.detach("live.yaml")

	random, second := rand.New(rand.NewPCG(2, 2)), 0
	var all []string
	send := func(seconds int) {
		for range seconds {
			lines := reports(random, second, second+1)
			toNorth(0, lines[0]...)
			toSouth(0, lines[1]...)
			second, all = second+1, slices.Concat(all, lines[0], lines[1])
		}
	}
	flights := func() string { text, _ := b.tryRead("flights.jsonl"); return text }
	send(200)
	b.eventually("there are matches", func() bool { return flights() != "" })
	for _, a := range []*agent{north, office, south, office, north, south} {
		send(40)
		time.Sleep(rand.N(500 * time.Millisecond))
		a.kill()
		send(20)
		a.start()
	}
	south.kill()
	silent := time.Unix(1_700_000_000+int64(second), 0).UTC().Format(time.RFC3339)
	send(200)
	time.Sleep(time.Second)
	for _, row := range parseRows(t, flights()[:strings.LastIndex(flights(), "\n")+1]) {
		if row["match_end"].(string) >= silent {
			t.Errorf("%v was reported while a site that could have changed it was silent", row)
		}
	}
	south.start()
	for _, to := range []func(int32, ...string){toNorth, toSouth} { // so that the watermarks pass all the rest
		to(0, fmt.Sprintf(`{"ship":0,"t":%q}`, time.Unix(1_700_000_010+int64(second), 0).UTC().Format(time.RFC3339)))
	}

	b.write("all.jsonl", "%s\n", strings.Join(all, "\n"))
	b.weir("run", "whole.yaml")
	for _, file := range []string{"flights.jsonl", "crowds.jsonl"} {
		want := sortedLines(b.read("want-" + file))
		b.eventually(file+" is whole", func() bool { text, _ := b.tryRead(file); return strings.Count(text, "\n") >= len(want) })
		if got := sortedLines(b.read(file)); !slices.Equal(got, want) || len(want) < 20 {
			t.Errorf("%s has\n%q\nand not\n%q", file, got, want)
		}
	}
	b.weir("stop", name)
	b.contains(b.read("home/deployments/"+name+"/log"), "is in trouble", "has recovered", "weir: stopped")
}

// linkBytes adds up what a run's report has measured on its links.
func (b *bench) linkBytes(report string) (bytes int64) {
	var measured struct {
		Links []struct {
			Bytes int64 `json:"measured_bytes"`
		}
	}
	b.must(json.Unmarshal([]byte(b.read(report)), &measured))
	for _, link := range measured.Links {
		bytes += link.Bytes
	}
	return bytes
}
