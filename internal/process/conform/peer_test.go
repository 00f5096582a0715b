package conform

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/process/petri"
	"github.com/weir/weir/internal/shared"
)

// The benchmark compares many more models. Here, some cases lose an event or have two swapped, so that they deviate.
func TestAgainstPM4Py(t *testing.T) {
	python, folder := shared.Python(t), shared.Path(t, "data/xes")
	pairs := [][2]string{
		{"running-example.xes", "running-example.pnml"}, {"running-example.xes", "running-example-im.ptml"},
		{"roadtraffic100traces.xes", "roadtraffic.pnml"}, {"receipt.xes.gz", "receipt-imf.ptml"},
	}
	var jobs [][]any
	var logs []*process.Log
	rng := rand.New(rand.NewPCG(1, 0))
	for _, pair := range pairs {
		source := endpoint.Source{From: document.Location{Text: filepath.Join(folder, pair[0])}}
		log, err := source.ReadLog(t.Context(), nil, process.Reading{})
		if err != nil {
			t.Fatal(err)
		}
		var traces [][]string
		for i := range 16 {
			trace := namesOf(log, log.Cases[rng.IntN(len(log.Cases))].Steps)
			if at := rng.IntN(len(trace)); i%4 == 0 && at > 0 {
				trace[at], trace[at-1] = trace[at-1], trace[at]
			} else if i%4 == 1 && at > 0 {
				trace = append(trace[:at], trace[at+1:]...)
			}
			traces = append(traces, trace)
		}
		jobs, logs = append(jobs, []any{traces, filepath.Join(folder, pair[1])}), append(logs, process.Of(traces...))
	}
	asked, _ := json.Marshal([]any{jobs}) // strings cannot fail
	peer := exec.CommandContext(t.Context(), python, "../../../benchmarks/analytics/conformance.py", "details")
	var complaints bytes.Buffer
	peer.Stdin, peer.Stderr, peer.Env = bytes.NewReader(asked), &complaints, append(os.Environ(), "PM4PY_SHOW_PROGRESS_BAR=False")
	output, err := peer.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, &complaints)
	}
	var theirs []struct {
		Costs                      []int
		Generalization, Simplicity float64
		Replay, Alignments         Report
	}
	if err := json.Unmarshal(output, &theirs); err != nil {
		t.Fatal(err)
	}
	for i, pair := range pairs {
		net, err := petri.Load(t.Context(), filepath.Join(folder, pair[1]))
		if err != nil {
			t.Fatal(err)
		}
		for method, want := range map[Method]Report{Replay: theirs[i].Replay, Alignments: theirs[i].Alignments} {
			got := check(t, logs[i], net, Options{Method: method})
			scores := map[string][2]float64{
				"fitness": {got.Fitness, want.Fitness}, "mean fitness": {got.MeanFitness, want.MeanFitness},
				"fitting share": {got.FittingShare, want.FittingShare}, "precision": {got.Precision, want.Precision},
			}
			if filepath.Ext(pair[1]) == ".pnml" { // each tool has its own net for a tree
				scores["generalization"] = [2]float64{got.Generalization, theirs[i].Generalization}
				scores["simplicity"] = [2]float64{got.Simplicity, theirs[i].Simplicity}
			}
			for name, both := range scores {
				if !(math.Abs(both[0]-both[1]) <= 0.01) {
					t.Errorf("%s by %s: %s is %.4f, and PM4Py's %.4f", pair[1], method, name, both[0], both[1])
				}
			}
			for n, result := range got.Results() {
				if cost := result.Skipped + result.Unexpected; method == Alignments && cost != theirs[i].Costs[n] {
					t.Errorf("%s: case %s costs %d, and %d by PM4Py", pair[1], result.Case, cost, theirs[i].Costs[n])
				}
			}
		}
	}
}
