package workflow

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/aggregate"
	"github.com/weir/weir/internal/operator/alarm"
	"github.com/weir/weir/internal/operator/custom"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/operator/join"
	"github.com/weir/weir/internal/operator/learner"
	"github.com/weir/weir/internal/operator/order"
	"github.com/weir/weir/internal/operator/outlook"
	"github.com/weir/weir/internal/operator/pattern"
	"github.com/weir/weir/internal/operator/row"
	"github.com/weir/weir/internal/operator/running"
	"github.com/weir/weir/internal/operator/series"
	"github.com/weir/weir/internal/operator/uncertain"
	"github.com/weir/weir/internal/operator/validate"
)

// Catalog returns an empty spec of each type of operator: the built-in ones, and then those that the program has registered.
func Catalog() []operator.Spec {
	return append([]operator.Spec{
		&endpoint.Source{},
		&row.Filter{},
		&row.Map{},
		&aggregate.Aggregate{},
		&join.Join{},
		&join.AsOf{},
		&row.Union{},
		&order.TopK{},
		&order.Dedupe{},
		&order.Over{},
		&order.Sort{},
		&row.Limit{},
		&row.Window{},
		&row.Unnest{},
		&running.Frequency{},
		&running.ChainSample{},
		&running.Trajectory{},
		&series.Series{},
		&series.Correlate{},
		&pattern.Pattern{},
		&alarm.Alarm{},
		&validate.Validate{},
		&outlook.Forecast{},
		&uncertain.Threshold{},
		&learner.Standardize{},
		&learner.Polynomial{},
		&learner.PAClassifier{},
		&learner.PARegressor{},
		&learner.Ridge{},
		&learner.Lasso{},
		&learner.SVM{},
		&learner.HoeffdingTree{},
		&learner.KMeans{},
		&learner.Birch{},
		&learner.ARMA{},
		&learner.Matrix{},
		&endpoint.Sink{},
	}, custom.Specs()...)
}

// Register adds a type of operator, unless its name or one of its keys is taken.
func Register(t *custom.Type) error {
	// The last few name what the optimizer makes, or prices.
	if slices.Contains(append(typeNames(Catalog()), "partial", "cache", "summary", "lookup", "exchange", "workflow", "own"), t.Name) {
		return errors.New("there is such a type already")
	}
	var keys []string
	for _, settings := range append(operator.Settings(t.Spec()), &Common{}) {
		for _, field := range document.Fields(reflect.TypeOf(settings)) {
			if slices.Contains(keys, field.Key) {
				return fmt.Errorf("a setting cannot be called %q, which is taken", field.Key)
			}
			keys = append(keys, field.Key)
		}
	}
	custom.Add(t)
	return nil
}
