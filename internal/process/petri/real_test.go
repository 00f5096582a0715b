package petri_test

import (
	"reflect"
	"testing"

	"github.com/weir/weir/internal/process/petri"
	"github.com/weir/weir/internal/shared"
)

func TestOtherToolsModelsLoad(t *testing.T) {
	for file, activities := range map[string]int{"running-example.pnml": 8, "running-example-im.ptml": 8, "roadtraffic.pnml": 11, "receipt-imf.ptml": 25} {
		n, err := petri.Load(t.Context(), shared.Path(t, "data/xes/"+file))
		if err != nil {
			t.Fatal(err)
		}
		for _, transition := range n.Transitions {
			if !transition.Silent {
				activities--
			}
		}
		if activities != 0 {
			t.Errorf("%s: %d activities are missing", file, activities)
		}
		if again, err := petri.Parse(t.Context(), file, n.PNML()); err != nil || !reflect.DeepEqual(n, again) {
			t.Errorf("%s: written and read again, it is %v, %v; want %v", file, again, err, n)
		}
	}
}
