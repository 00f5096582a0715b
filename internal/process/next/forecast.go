package next

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/process"
)

// mostChances bounds a forecast, which is held in memory.
const mostChances = 5_000_000

// A Chance is one thing that may come next: an activity, or the end of the case.
type Chance struct {
	Activity    string  `json:"activity,omitempty"`
	End         bool    `json:"end,omitempty"`
	Probability float64 `json:"probability"`
}

// A Prediction is for one running case, or for a prefix, which has no name.
type Prediction struct {
	Case string   `json:"case,omitempty"`
	Next []Chance `json:"next"`
}

// A Forecast is what weir process predict prints.
type Forecast struct {
	Version     int          `json:"version"`
	Predictions []Prediction `json:"predictions"`
	Warnings    []string     `json:"warnings"`
}

// Next lists what may follow the first steps of a case, the likeliest first. With a top above 0, it lists only so many.
func (m *Model) Next(steps []process.Activity, top int) []Chance {
	chances := make([]Chance, m.End()+1)
	for i, p := range m.Probabilities(steps) {
		if chances[i] = (Chance{End: i == len(m.Activities), Probability: p}); !chances[i].End {
			chances[i].Activity = m.Activities[i]
		}
	}
	slices.SortStableFunc(chances, func(a, b Chance) int { return cmp.Compare(b.Probability, a.Probability) })
	if top > 0 && top < len(chances) {
		return slices.Clone(chances[:top])
	}
	return chances
}

// A Question is about a prefix, unless it has running cases.
type Question struct {
	Prefix  []string
	Running *process.Log
	// Top, if above 0, is how many chances to list for each.
	Top int
}

// Predict learns from a log, and answers a question.
func Predict(ctx context.Context, log *process.Log, q Question) (*Forecast, error) {
	if log.Events() == 0 {
		return nil, diag.Errorf(diag.Pos{}, "the log has no events to learn from")
	}
	m, err := Learn(ctx, log)
	if err != nil {
		return nil, err
	}
	f := &Forecast{Version: 1, Predictions: []Prediction{}, Warnings: []string{}}
	if q.Running != nil {
		return f, m.forecast(ctx, f, q)
	}
	steps := make([]process.Activity, len(q.Prefix))
	for i, name := range q.Prefix {
		if steps[i] = m.Step(name); steps[i] == Unknown {
			return nil, diag.Errorf(diag.Pos{}, "the log has no activity %q%s", name, diag.Suggest(name, m.Activities))
		}
	}
	f.Predictions = append(f.Predictions, Prediction{Next: m.Next(steps, q.Top)})
	return f, nil
}

func (m *Model) forecast(ctx context.Context, f *Forecast, q Question) error {
	if each := len(m.Activities) + 1; len(q.Running.Cases)*min(each, cmp.Or(q.Top, each)) > mostChances {
		return diag.Errorf(diag.Pos{}, "that is more than the limit of %d probabilities; set top to list fewer for each case, or ask about fewer cases", mostChances)
	}
	known := make([]process.Activity, len(q.Running.Activities))
	var strangers []string
	for i, name := range q.Running.Activities {
		if known[i] = m.Step(name); known[i] == Unknown {
			strangers = append(strangers, name)
		}
	}
	if len(strangers) > 0 {
		f.Warnings = append(f.Warnings, fmt.Sprintf("the log lacks some activities of the running cases, so only the steps after them count (%d in all, the first is %.60q)", len(strangers), strangers[0]))
	}
	var steps []process.Activity
	for _, c := range q.Running.Cases {
		if err := ctx.Err(); err != nil {
			return err
		}
		steps = steps[:0]
		for _, step := range c.Steps {
			steps = append(steps, known[step])
		}
		f.Predictions = append(f.Predictions, Prediction{Case: c.ID, Next: m.Next(steps, q.Top)})
	}
	return nil
}
