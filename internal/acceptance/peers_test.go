package acceptance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/shared"
)

// learning runs a workflow, and returns what its operator "model" reports.
func learning(t *testing.T, dir, text string) operator.Learning {
	t.Helper()
	path := filepath.Join(dir, "report.json")
	if _, stderr, code := weir(t, "", "run", "-q", "--report", path, inFolder(t, dir, text)); code != 0 {
		t.Fatalf("exit %d: %s\nin: %s", code, stderr, text)
	}
	var report struct {
		Operators []struct {
			Name     string
			Learning operator.Learning
		}
	}
	readJSON(t, path, &report)
	for _, op := range report.Operators {
		if op.Name == "model" {
			return op.Learning
		}
	}
	t.Fatalf("no model in %+v", report)
	return operator.Learning{}
}

func readJSON(t *testing.T, path string, into any) {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	must(t, json.Unmarshal(text, into))
}

// TestLearnersScoreAsRiverAndScikitLearnDo holds each to one point of the peer's accuracy, or 5% of its error, on real streams.
func TestLearnersScoreAsRiverAndScikitLearnDo(t *testing.T) {
	shared.Long(t)
	type match struct {
		File        string `json:"file"`
		Label       string `json:"label"`
		Standardize bool   `json:"standardize"`
		Peer        string `json:"peer"`
		Settings    []any  `json:"settings"`
		ours        string
	}
	var matches []match
	add := func(file, label string, standardize bool, ours, peer string, settings ...any) {
		matches = append(matches, match{shared.Path(t, "data/ml/"+file), label, standardize, peer, settings, ours})
	}
	for file, label := range map[string]string{"phishing.csv.gz": "is_phishing", "segment.csv": "category"} {
		add(file, label, true, "pa-classifier", "passive_aggressive", 1, 1)
		add(file, label, true, "pa-classifier, c: 0.01, loss: squared", "passive_aggressive", 0.01, 2)
		add(file, label, true, "svm", "svm", 0.01, 1e-4, 0)
		add(file, label, false, "hoeffding-tree", "hoeffding", 200, 1e-7)
		add(file, label, false, "hoeffding-tree, grace: 50, delta: 0.01", "hoeffding", 50, 0.01)
	}
	add("phishing.csv.gz", "is_phishing", false, "pa-classifier, c: 0.1", "passive_aggressive", 0.1, 1)
	add("phishing.csv.gz", "is_phishing", false, "svm, rate: 0.5, alpha: 0.01, decay: 0.5", "svm", 0.5, 0.01, 0.5)
	add("segment.csv", "category", true, "k-means, k: 7", "means", 7)
	add("segment.csv", "category", true, "k-means, k: 7, rate: 0.5", "drifting_means", 7, 0.5)
	add("segment.csv", "category", true, "birch, radius: 1.2, branching: 10", "birch", 1.2, 10)
	const polls, approval = "trump_approval.csv.gz", "five_thirty_eight"
	add(polls, approval, true, "pa-regressor", "pa_regressor", 1, 1)
	add(polls, approval, true, "pa-regressor, c: 0.1, loss: squared", "pa_regressor", 0.1, 2)
	add(polls, approval, true, "lasso, rate: 0.05, alpha: 0.1", "lasso", 0.05, 0.1)
	add(polls, approval, true, "ridge, alpha: 10", "ridge", 10)
	add(polls, approval, false, "ridge", "ridge", 1)
	add(polls, approval, false, "arma, p: 3", "arma", 3, 0)
	add(polls, approval, false, "arma, p: 2, q: 1", "arma", 2, 1)

	asked, err := json.Marshal(matches)
	must(t, err)
	command := exec.CommandContext(t.Context(), shared.Python(t), "-B", filepath.Join(packageDir, "testdata", "learners.py"))
	command.Stdin, command.Stderr, command.Env = bytes.NewReader(asked), os.Stderr, append(os.Environ(), "OMP_NUM_THREADS=1")
	output, err := command.Output()
	must(t, err)
	var theirs []float64
	must(t, json.Unmarshal(output, &theirs))
	for i, m := range matches {
		keys := fmt.Sprintf(`features: "*", label: %s, standardize: %v`, m.Label, m.Standardize)
		if m.Peer == "arma" {
			keys = "value: " + m.Label
		} else if strings.HasSuffix(m.Peer, "means") || m.Peer == "birch" {
			keys = `features: "*", standardize: true`
		}
		got := learning(t, t.TempDir(), fmt.Sprintf(`operators:
  - {name: rows, type: source, from: %q}
  - {name: model, input: rows, type: %s, %s}
  - {name: out, type: sink, input: model, to: out.csv}`, m.File, m.ours, keys)).Figures[0]
		allowed := 0.05 * theirs[i]
		if got.Name == operator.Accuracy {
			allowed = 0.01
		}
		if t.Logf("%s on %s: %s %.4f, and the peer's %.4f", m.ours, filepath.Base(m.File), got.Name, got.Value, theirs[i]); !(math.Abs(got.Value-theirs[i]) <= allowed) {
			t.Errorf("%s is too far from its peer", m.ours)
		}
	}
}
