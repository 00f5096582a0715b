package search_test

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/shared"
)

// knownResults returns what a MILP solver found for each problem of a tier.
func knownResults(t testing.TB, tier string) map[string]search.Result {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(shared.Path(t, "placement/corpus"), tier, "known.json"))
	var known map[string]search.Result
	if err == nil {
		err = json.Unmarshal(data, &known)
	}
	if err != nil || len(known) == 0 {
		t.Fatalf("no known results for %s: %v", tier, err)
	}
	return known
}

func corpusFile(t testing.TB, tier, name string) []byte {
	t.Helper()
	file, err := os.Open(filepath.Join(shared.Path(t, "placement/corpus"), tier, name+".json.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	data, err := io.ReadAll(unpacked)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestCorpus(t *testing.T) {
	t.Parallel()
	const slack = 1e-5 // the MILP solver has tolerances of its own
	tiers := []string{"small", "full", "medium"}
	if testing.Short() {
		tiers = tiers[:2]
	}
	for _, tier := range tiers {
		for name, known := range knownResults(t, tier) {
			t.Run(name, func(t *testing.T) {
				p, err := search.Read(corpusFile(t, tier, name))
				if err != nil {
					t.Fatal(err)
				}
				got := solve(t, p, search.Config{})
				checkPlan(t, p, got)
				if known.Status == search.Infeasible {
					expect(t, "status", got.Status, search.Infeasible)
					return
				}
				if got.Status != search.Optimal || got.Cost > known.Cost*(1+slack) || got.Cost < known.Bound*(1-slack) {
					t.Errorf("got %+v, but %+v is known", got, known)
				}
				if s := score(t, p, known.Options...); math.Abs(s.Cost-known.Cost) > slack*known.Cost || len(s.Violations) > 0 {
					t.Errorf("the known plan costs %v, but scores %+v", known.Cost, s)
				}
			})
		}
	}
}

// BenchmarkCorpus reads and solves every problem of a tier.
func BenchmarkCorpus(b *testing.B) {
	for _, tier := range []string{"small", "full", "medium"} {
		b.Run(tier, func(b *testing.B) {
			var files [][]byte
			for _, name := range slices.Sorted(maps.Keys(knownResults(b, tier))) {
				files = append(files, corpusFile(b, tier, name))
			}
			for b.Loop() {
				for _, file := range files {
					p, err := search.Read(file)
					if err == nil {
						_, err = search.Solve(context.Background(), p, search.Config{})
					}
					if err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}

// These run long enough for scouts and for many jobs at once.
func TestCorpusResultsDoNotDependOnWorkers(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"dag-40x17-fast-1", "dag-40x17-thrifty-1", "tree-30x13-roomy-1"} {
		p, err := search.Read(corpusFile(t, "medium", name))
		if err != nil {
			t.Fatal(err)
		}
		want := solve(t, p, search.Config{Workers: 1})
		for _, workers := range []int{2, 7} {
			expect(t, name, solve(t, p, search.Config{Workers: workers}), want)
		}
	}
}
