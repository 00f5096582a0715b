package learner_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/weir/weir/internal/acceptance/fuzztest"
	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/ml"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/workflow"
)

var learners = []string{
	"arma, by: [k], value: x, p: 2, q: 1",
	"k-means, features: [x, y], k: 2",
	"birch, features: [x, y], radius: 3",
	"pa-classifier, features: [x, y], label: k",
	"pa-regressor, features: [x], label: y, standardize: true",
	"ridge, by: [k], features: [x], label: y",
	"lasso, features: [x], label: y, alpha: 0.01",
	"svm, features: [x, y], label: x > 2",
	"standardize, features: [x, y]",
	"hoeffding-tree, features: [x, y], label: x > 2",
}

// learn runs a learner over some rows, and saves its model in the folder.
func learn(t testing.TB, folder, settings string, rows int) error {
	w, err := workflow.Parse(t.Context(), filepath.Join(folder, "flow.yaml"), []byte(`operators:
- {name: in, type: source, from: absent.csv, columns: {k: int, x: float, y: float}, rate: 1/s}
- {name: model, input: in, save: saved.json, type: `+settings+`}
- {name: out, type: sink, input: model, to: "-"}`), workflow.Options{PlanOnly: true})
	if err != nil {
		return err
	}
	defer w.Close()
	n := w.Sinks[0].Inputs[0].Node
	b := batch.New(n.Inputs[0].Stream().Schema.Types())
	for i := range rows {
		b.AppendValues(i%2, float64(i%7), float64(i%5))
	}
	task, out := n.Step.Implementations[0].New(), new(operator.Collector)
	if err := task.Push(0, b, out); err != nil {
		return err
	} else if _, err := task.Advance(operator.End, out); err != nil {
		return err
	}
	return task.(interface{ Keep() error }).Keep()
}

// FuzzModel checks that a model file is either refused as bad input, or learns more: until it diverges, or can be saved.
func FuzzModel(f *testing.F) {
	folder := f.TempDir()
	for i, settings := range learners {
		fuzztest.Must(f, learn(f, folder, settings, 500))
		saved, err := os.ReadFile(filepath.Join(folder, "saved.json"))
		fuzztest.Must(f, err)
		f.Add(uint8(i), string(saved), uint16(0))
		for _, key := range []string{"mean", "size", "count"} {
			if damaged := regexp.MustCompile(`"`+key+`":[^,]+`).ReplaceAllString(string(saved), `"`+key+`":1e308`); damaged != string(saved) {
				f.Add(uint8(i), damaged, uint16(0))
			}
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, text string, twist uint16) {
		text = fuzztest.Twist(t, text, twist)
		fuzztest.Write(t, folder, "model.json", text)
		if err := learn(t, folder, learners[int(which)%len(learners)]+", load: model.json", 40); !errors.Is(err, ml.ErrDiverged) {
			fuzztest.Refused(t, err)
		}
	})
}
