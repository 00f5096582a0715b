package quality

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/shared"
)

// ask calls a function of testdata/tfdv.py.
func ask(t *testing.T, function string, question, answer any) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), shared.Python(t), "testdata/tfdv.py", function)
	var complaint bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(must(json.Marshal(question))), &complaint
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, &complaint)
	}
	must(0, json.Unmarshal(out, answer))
}

func TestTheRealProtosParseWhatWeWriteAndWeReadWhatTheyDo(t *testing.T) {
	a, b := "n,x,kind,at,paid\n1,0.5,a,2024-01-01,true\n2,1.5,b,,false\n", "n,x,kind,more\nno,-1,c,1\n1,2,3,4,5\n7,2,c,1\n"
	inferred := must(Infer(t.Context(), piped(t, a), []string{"paid"}))
	question := struct {
		Schemas   []*Schema
		Anomalies []Anomalies
		Codes     []string
	}{Schemas: []*Schema{inferred, must(parseSchema(everyKey))}, Anomalies: []Anomalies{
		must(Check(t.Context(), piped(t, a), inferred, "")).Anomalies,
		must(Check(t.Context(), piped(t, b), inferred, "")).Anomalies,
		must(Drift(t.Context(), piped(t, a), piped(t, b), nil, Comparing{LInfinity: new(0.0)})).Anomalies,
		must(Drift(t.Context(), piped(t, a), piped(t, b), inferred, Comparing{Skew: true})).Anomalies,
	}}
	for _, name := range []string{"check.go", "drift.go", "report.go"} {
		for _, match := range regexp.MustCompile(`"([A-Z]+(_[A-Z]+)+)"`).FindAllSubmatch(must(os.ReadFile(name)), -1) {
			question.Codes = append(question.Codes, string(match[1]))
		}
	}
	var answer struct {
		Camel, Snake []*Schema
		Unknown      []string
	}
	ask(t, "protos", question, &answer)
	if len(answer.Unknown) > 0 || len(question.Codes) < 20 {
		t.Errorf("of %d codes, TFDV lacks %v", len(question.Codes), answer.Unknown)
	}
	for i, ours := range question.Schemas {
		for _, theirs := range []*Schema{answer.Camel[i], answer.Snake[i]} {
			if !bytes.Equal(must(theirs.JSON()), must(ours.JSON())) {
				t.Errorf("%s\ncame back as\n%s", must(ours.JSON()), must(theirs.JSON()))
			}
		}
	}
}

func TestDistancesAreSciPys(t *testing.T) {
	folder := shared.Path(t, "data/quality")
	a, b := filepath.Join(folder, "taxi_train.csv"), filepath.Join(folder, "taxi_unlabelled.csv")
	r := must(Drift(t.Context(), opener(t, file.Input{Path: a}), opener(t, file.Input{Path: b}), nil, Comparing{}))
	edges := map[string][]float64{}
	for _, c := range r.Columns {
		edges[c.Name] = c.Edges
	}
	var want map[string]struct {
		Distances []float64
		// Deciles has those of the two files together.
		Deciles []float64
	}
	ask(t, "distances", map[string]any{"Paths": []string{a, b}, "Edges": edges}, &want)
	if len(r.Anomalies.DriftSkew) != 16 {
		t.Errorf("%d columns have distances", len(r.Anomalies.DriftSkew))
	}
	for _, info := range r.Anomalies.DriftSkew {
		name := info.Path.Steps[0]
		for i, m := range info.Drift {
			if !(math.Abs(m.Value-want[name].Distances[i]) < 1e-9) {
				t.Errorf("%s: %v, want %v", name, m, want[name].Distances[i])
			}
		}
		deciles := want[name].Deciles
		if len(deciles) != len(edges[name]) {
			t.Fatalf("%s is cut at %v, and its deciles are %v", name, edges[name], deciles)
		}
		for i, edge := range edges[name] {
			if edge < deciles[i] || edge > deciles[i]+(deciles[len(deciles)-1]-deciles[0])/10 {
				t.Errorf("%s is cut at %v, and its deciles are %v", name, edges[name], deciles)
			}
		}
	}
}
