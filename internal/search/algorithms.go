package search

import (
	"github.com/weir/weir/internal/search/classic"
	"github.com/weir/weir/internal/search/exact"
	"github.com/weir/weir/internal/search/model"
)

// An algorithm is one way to search.
type algorithm struct {
	name  string
	solve func(*model.Model, model.Control) (model.Outcome, error)
}

// algorithms has the default first.
var algorithms = func() []algorithm {
	all := []algorithm{{"exact", exact.Solve}}
	for _, a := range classic.Algorithms {
		all = append(all, algorithm{a.Name, a.Solve})
	}
	return all
}()

// Algorithms lists the names that [Config] accepts, the default first.
func Algorithms() []string {
	names := make([]string, len(algorithms))
	for i, a := range algorithms {
		names[i] = a.name
	}
	return names
}
