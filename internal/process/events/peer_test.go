package events_test

import (
	"encoding/json"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/process/xes"
	"github.com/weir/weir/internal/shared"
)

// peer takes pairs of an original and a copy. It fails unless they read alike, saves each as CSV, and prints its directly-follows counts.
const peer = `
import json, sys, pandas, pm4py
counts = []
for original, copy in zip(sys.argv[1::2], sys.argv[2::2]):
    log = pm4py.read_xes(original)
    pandas.testing.assert_frame_equal(log, pm4py.read_xes(copy), check_like=True)
    log.to_csv(copy + ".csv", index=False)
    counts.append({a + " > " + b: int(n) for (a, b), n in pm4py.discover_dfg(log)[0].items()})
json.dump(counts, open(sys.argv[2] + ".json", "w"))
`

func readLog(t *testing.T, path string) *process.Log {
	t.Helper()
	log, err := endpoint.Source{From: document.Location{Text: path}}.ReadLog(t.Context(), nil, process.Reading{Whole: true})
	if err != nil {
		t.Fatal(err)
	}
	return log
}

func follows(log *process.Log) map[string]int {
	counts := map[string]int{}
	for _, c := range log.Cases {
		for i := 1; i < len(c.Steps); i++ {
			counts[log.Activities[c.Steps[i-1]]+" > "+log.Activities[c.Steps[i]]]++
		}
	}
	return counts
}

func TestPM4PyAndWeirReadEachOthersLogs(t *testing.T) {
	python, folder := shared.Python(t), t.TempDir()
	var paths []string
	for _, name := range []string{"running-example.xes", "roadtraffic100traces.xes", "receipt.xes.gz"} {
		original, copied := shared.Path(t, "data/xes/"+name), filepath.Join(folder, name)
		if err := file.WriteRaw(file.Output{Path: copied}, func(w io.Writer) error { return xes.Write(t.Context(), w, readLog(t, original)) }); err != nil {
			t.Fatal(err)
		}
		paths = append(paths, original, copied)
	}
	if out, err := exec.Command(python, append([]string{"-c", peer}, paths...)...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	var want []map[string]int
	if text, err := os.ReadFile(paths[1] + ".json"); err != nil || json.Unmarshal(text, &want) != nil || len(want) != len(paths)/2 {
		t.Fatalf("PM4Py answered %s, %v", text, err)
	}
	for i, counts := range want {
		for _, path := range []string{paths[2*i], paths[2*i+1], paths[2*i+1] + ".csv"} {
			if got := follows(readLog(t, path)); !maps.Equal(got, counts) {
				t.Errorf("%s: got %v, want %v", path, got, counts)
			}
		}
	}
}
