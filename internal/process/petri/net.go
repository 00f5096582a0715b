// Package petri has Petri nets with a first and a last marking, and their files.
package petri

// A Net is a model of a process. It accepts the labels along any run from Initial to Final.
type Net struct {
	Name string
	// Places has each one's id.
	Places         []string
	Transitions    []Transition
	Initial, Final Marking
}

// A Marking has the number of tokens in each place.
type Marking []int32

// A Transition is a step of the process. Several may have one label.
type Transition struct {
	ID string
	// Label is its activity, unless it is Silent: then it only routes tokens, and no event stands for it.
	Label  string
	Silent bool
	// In and Out name each place at most once.
	In, Out []Arc
}

// An Arc takes so many tokens from a place, or gives it so many.
type Arc struct{ Place, Weight int32 }

// Enabled reports whether a marking has the tokens that t takes.
func (t *Transition) Enabled(m Marking) bool {
	for _, a := range t.In {
		if m[a.Place] < a.Weight {
			return false
		}
	}
	return true
}

// Fire changes m, in which t must be enabled.
func (t *Transition) Fire(m Marking) {
	for _, a := range t.In {
		m[a.Place] -= a.Weight
	}
	for _, a := range t.Out {
		m[a.Place] += a.Weight
	}
}
