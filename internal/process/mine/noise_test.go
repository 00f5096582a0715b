package mine_test

import (
	"math/rand/v2"
	"testing"

	"github.com/weir/weir/internal/process/petri"
	"github.com/weir/weir/internal/process/play"
	"github.com/weir/weir/internal/process/tree/treetest"
)

func TestAThresholdFindsAModelThroughNoise(t *testing.T) {
	for _, c := range []struct {
		noise, threshold float64
		atLeast          int
	}{{0, 0.2, 85}, {0.1, 0.1, 60}} {
		found := 0
		for seed := range 100 {
			model := treetest.Random(rand.New(rand.NewPCG(uint64(seed), 0)), 10, false)
			log, err := play.Log(t.Context(), petri.FromTree(model), play.Options{Noise: c.noise, Seed: seed})
			if err != nil {
				t.Fatal(err)
			}
			if induce(t, log, c.threshold).String() == model.String() {
				found++
			}
		}
		if t.Logf("%+v: found %d of 100 models", c, found); found < c.atLeast {
			t.Fail()
		}
	}
}
