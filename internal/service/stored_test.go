package service

import (
	"flag"
	"testing"

	"github.com/weir/weir/internal/promise"
)

var _ = flag.Bool("rewrite", false, "write the fixtures that are absent")

func TestAStoredOptimizationIsReadWhole(t *testing.T) {
	promise.JSON[shelved](t, "testdata/optimization.v1.json")
}
