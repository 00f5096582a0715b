package workflow

import (
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/aggregate"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/operator/join"
	"github.com/weir/weir/internal/operator/order"
	"github.com/weir/weir/internal/operator/row"
)

// Catalog returns an empty spec of each built-in type of operator.
func Catalog() []operator.Spec {
	return []operator.Spec{
		&endpoint.Source{},
		&row.Filter{},
		&row.Map{},
		&aggregate.Aggregate{},
		&join.Join{},
		&row.Union{},
		&order.TopK{},
		&order.Dedupe{},
		&order.Over{},
		&order.Sort{},
		&row.Limit{},
		&row.Window{},
		&endpoint.Sink{},
	}
}
