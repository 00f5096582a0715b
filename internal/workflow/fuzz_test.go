package workflow_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weir/weir/internal/acceptance/fuzztest"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/workflow"
)

const reports = "mmsi,time,sog,cog,lat,lon\n1,2018-06-01T00:00:00Z,2.5,90.5,34.4,-119.7\n"

// exampleWorkflows has a small one for each type of operator: its example, and those that it reads.
func exampleWorkflows() (texts []string) {
	for _, spec := range workflow.Catalog() {
		example := spec.Kind().Example
		if spec.Kind().Name == "source" {
			continue
		}
		name, _, _ := strings.Cut(strings.TrimPrefix(example, "{name: "), ",")
		text := "- " + example + "\n"
		if spec.Kind().Name != "sink" {
			text += "- {name: end, type: sink, input: " + name + ", to: end.jsonl}\n"
		}
		for _, input := range [][2]string{{" moving]", "filter"}, {"input: typical", "chain-sample"}, {"input: paces", "series"}} {
			for _, other := range workflow.Catalog() {
				if other.Kind().Name == input[1] && spec.Kind().Name != input[1] && strings.Contains(text, input[0]) {
					text = "- " + other.Kind().Example + "\n" + text
				}
			}
		}
		texts = append(texts, "operators:\n- {name: ais, type: source, from: ais.csv, time: time, lateness: 5s}\n"+text)
	}
	return texts
}

// loadWithin lets a workflow name only standard input and the files of one folder.
func loadWithin(t testing.TB, folder, text string) (*workflow.Workflow, error) {
	root, err := document.Parse(filepath.Join(folder, "flow.yaml"), []byte(text))
	if root == nil {
		return nil, err
	}
	root.Confine(func(_ string, l document.Location) error {
		if l.IsStandard() || l.Variables() == nil && l.IsFile() && !strings.Contains(l.Text, "..") && filepath.Dir(l.Reveal()) == folder {
			return nil
		}
		return errors.New("it is outside the test's folder")
	})
	return workflow.Decode(t.Context(), root, err, workflow.Options{PlanOnly: true, Streams: endpoint.Streams{Stdin: strings.NewReader(reports)}})
}

// FuzzLoad checks that a workflow, with its network, goal and dictionary, either loads or has mistakes that say where they are.
func FuzzLoad(f *testing.F) {
	for _, seed := range append(exampleWorkflows(), fuzztest.Inputs(f, "testdata/*", "load")...) {
		f.Add(seed, uint16(0))
	}
	f.Add(`version: 1
delivery: exactly-once
goal: {weights: {latency: 0.7, money: 0.3}, limits: {latency: 500ms, utilization: 0.8}}
dictionary: {operators: [{type: classify, adds: {kind: string}, implementations: [{cpu: 5us}]}]}
network:
  sites: [{name: a, platforms: [{type: embedded, cores: 2, memory: 2GiB}]}, {name: b, platforms: [{type: flink, cores: 4, price: 0.04}]}]
  links: [{between: [a, b], latency: 40ms, bandwidth: 20Mbit/s, price: 0.09}]
operators:
- {name: in, type: source, from: "{site}.csv", sites: [a, b], columns: {k: "list(int)"}, rate: 2k/s, stay: [a, b]}
- {name: kinds, type: classify, input: in, platform: embedded, parallelism: 2}
- {name: out, type: sink, input: kinds, to: "-", site: b}`, uint16(0))
	f.Add(`operators: [{name: a, type: ""}]`, uint16(0))
	folder := f.TempDir()
	fuzztest.Write(f, folder, "ais.csv", reports)
	f.Fuzz(func(t *testing.T, text string, twist uint16) {
		text = fuzztest.Twist(t, text, twist)
		w, err := loadWithin(t, folder, text)
		if fuzztest.RefusedInFile(t, err) {
			return
		}
		defer w.Close()
		if len(w.Sinks) == 0 || w.String() == "" {
			t.Fatalf("a workflow with no result was accepted:\n%s", w)
		}
	})
}

// packed returns a workflow as an agent gets it.
func packed(t testing.TB, w *workflow.Workflow) []byte {
	var chains []*plan.Chain
	for _, n := range w.Nodes() {
		op, err := plan.Implement(n, n.Step.Implementations[0].Name)
		fuzztest.Must(t, err)
		chains = append(chains, &plan.Chain{Target: w.Network.Targets()[0], Parallelism: 1, Operators: []*plan.Operator{op}})
	}
	p, err := plan.Pack(plan.New(w, chains, plan.NoRoute))
	fuzztest.Must(t, err)
	text, err := json.Marshal(p)
	fuzztest.Must(t, err)
	return text
}

// reachesOut reports whether any string in some JSON could name more than a file of the working directory.
func reachesOut(text []byte) bool {
	for tokens := json.NewDecoder(bytes.NewReader(text)); ; {
		token, err := tokens.Token()
		if err != nil {
			return false
		}
		if s, _ := token.(string); strings.ContainsAny(s, `/\$`) || strings.Contains(s, "..") || strings.HasPrefix(s, document.TablePrefix) || strings.EqualFold(s, "brokers") {
			return true
		}
	}
}

// FuzzUnpack checks that a plan which is sent to an agent, or kept by one, is either bound or refused as bad input.
func FuzzUnpack(f *testing.F) {
	folder := f.TempDir()
	fuzztest.Write(f, folder, "ais.csv", reports)
	for _, text := range exampleWorkflows() {
		w, err := loadWithin(f, folder, text)
		fuzztest.Must(f, err)
		sent := bytes.ReplaceAll(packed(f, w), []byte(filepath.Join(folder, "flow.yaml")), nil)
		f.Add(sent, uint16(0))
		if bytes.Contains(sent, []byte(`"step":`)) {
			f.Add(bytes.Replace(sent, []byte(`"step":`), []byte(`"stop":`), 1), uint16(0))
		}
		fuzztest.Must(f, w.Close())
	}
	f.Fuzz(func(t *testing.T, text []byte, twist uint16) {
		text = fuzztest.Twist(t, text, twist)
		var arrived plan.Packed
		if json.Unmarshal(text, &arrived) != nil || reachesOut(text) || bytes.Contains(text, []byte(`"-"`)) {
			return
		}
		t.Chdir(folder)
		if p, err := arrived.Unpack(t.Context()); !fuzztest.Refused(t, err) {
			defer p.Workflow.Close()
			_, err := plan.Pack(p)
			fuzztest.Refused(t, err)
		}
	})
}
