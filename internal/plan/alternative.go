package plan

import (
	"fmt"

	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/unit"
)

// Elsewhere tells what another site would do to a plan of the given cost.
func Elsewhere(a search.Alternative, cost float64) string {
	const same = 1e-5
	switch {
	case a.Confined:
		return "it can run at no other site"
	case a.Status == search.Infeasible:
		return "no other site keeps the limits"
	case a.Elsewhere == nil && a.Bound > cost*(1+same) && cost > 0:
		return "elsewhere the plan costs at least " + dearer(a.Bound/cost) + " (no such plan was found in the time)"
	case a.Elsewhere == nil:
		return "no plan with it elsewhere was found in the time"
	case a.Cost < cost*(1-same):
		return fmt.Sprintf("at %s a plan costs %s less", a.Site, unit.Percent(1-a.Cost/cost))
	case a.Cost <= cost*(1+same):
		return a.Site + " would do as well"
	}
	text := "at " + a.Site + " it would not be free"
	if cost > 0 {
		text = "at " + a.Site + " the plan costs " + dearer(a.Cost/cost)
	}
	if a.Status != search.Optimal {
		text += " (the best found)"
	}
	return text
}

func dearer(ratio float64) string {
	if ratio >= 2 {
		return unit.Number(ratio) + "× as much"
	}
	return unit.Percent(ratio-1) + " more"
}
