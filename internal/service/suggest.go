package service

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/process/events"
	"github.com/weir/weir/internal/process/next"
	"github.com/weir/weir/internal/workflow"
)

const (
	suggestedTypes = 3
	suggestingRuns = 1000
)

// A Suggestion is a type of operator that may read another.
type Suggestion struct {
	Type        string  `json:"type"`
	Probability float64 `json:"probability"`
}

// habits are a model of the paths through the examples and the latest runs.
type habits struct {
	mu    sync.Mutex
	model *next.Model
	// latest is the start of the last run that it knew of, and learned when that was.
	latest, learned time.Time
}

// habitsNow learns anew after a run. A long one may end after a later one, and runs may be forgotten, so it does not keep a model for long.
func (s *Service) habitsNow(ctx context.Context) (*next.Model, error) {
	h := &s.habits
	h.mu.Lock()
	defer h.mu.Unlock()
	var latest time.Time
	if runs, _, _ := events.Runs(s.store, 1); len(runs) > 0 { // without the store, the examples will do
		latest = runs[0].Started
	}
	if h.model != nil && latest.Equal(h.latest) && time.Since(h.learned) < time.Minute {
		return h.model, nil
	}
	paths := examplePaths(s.config.Examples)
	runs, _, _ := events.Runs(s.store, suggestingRuns)
	for _, run := range runs {
		paths = append(paths, run.Outline.Paths()...)
	}
	model, err := next.Learn(ctx, process.Of(paths...))
	h.model, h.latest, h.learned = model, latest, time.Now()
	return model, err
}

func examplePaths(examples fs.FS) (paths [][]string) {
	if examples == nil {
		return nil
	}
	_ = fs.WalkDir(examples, ".", func(name string, _ fs.DirEntry, _ error) error { // what cannot be read teaches nothing
		if path.Ext(name) == ".yaml" {
			text, _ := fs.ReadFile(examples, name)
			if root, _ := document.Parse(name, text); isWorkflow(root) {
				paths = append(paths, workflow.OutlineOf(root).Paths()...)
			}
		}
		return nil
	})
	return paths
}

// suggest gives the likeliest readers of each operator but the sinks, by its name. An operator with several inputs goes by its first.
func (s *Service) suggest(ctx context.Context, root *document.Node) map[string][]Suggestion {
	model, err := s.habitsNow(ctx)
	if err != nil {
		return nil
	}
	all, outline := map[string][]Suggestion{}, workflow.OutlineOf(root)
	for i, op := range outline {
		if op.Type == "sink" || ctx.Err() != nil {
			continue
		}
		var steps []process.Activity
		for _, name := range outline.PathsTo(i, 1)[0] {
			steps = append(steps, model.Step(name))
		}
		// Only a sink ends a path, and a source reads nothing, so the others share what smoothing gave those.
		chances, total := slices.DeleteFunc(model.Next(steps, 0), func(c next.Chance) bool { return c.End || c.Activity == "source" }), 0.0
		for _, c := range chances {
			total += c.Probability
		}
		all[op.Name] = []Suggestion{}
		for _, c := range chances[:min(len(chances), suggestedTypes)] {
			all[op.Name] = append(all[op.Name], Suggestion{c.Activity, c.Probability / total})
		}
	}
	return all
}
