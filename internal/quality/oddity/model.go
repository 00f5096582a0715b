// Package oddity finds values that are odd only beside the rest of their row. A small neural network learns to
// predict each column from the others, and a row's score is how far its worst value is from that prediction.
//
// Begin with [Learn] or [Load], and then [Model.Bind]. The same rows and seed give the same model.
package oddity

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/matrix"
)

// Limits on a model.
const (
	MostColumns    = 100
	mostCategories = 48
	mostUnits      = 256
	mostFileBytes  = 16 << 20
)

const (
	kind    = "weir oddity model"
	version = 1
)

// FileStart is how every file of [Model.Text] begins.
const FileStart = `{"kind":"` + kind + `"`

// A Model is what was learned. It never changes, so goroutines may share it. Its JSON is a stored format.
type Model struct {
	Kind    string `json:"kind"`
	Version int    `json:"version"`
	// Rows counts those of the input, and HeldOut those that were scored by a network that had not seen them.
	Rows    int64 `json:"rows"`
	HeldOut int   `json:"held_out"`
	// FalseAlarms is the share of clean rows that are meant to score above Threshold.
	FalseAlarms float64   `json:"false_alarms"`
	Threshold   float64   `json:"threshold"`
	Columns     []Column  `json:"columns"`
	Skipped     []Skipped `json:"skipped,omitempty"`
	// Series is nil unless the rows were learned as one.
	Series  *Series   `json:"series,omitempty"`
	Units   int       `json:"units"`
	Weights []float32 `json:"weights"`
}

// Skipped is a column of the input that the model leaves out.
type Skipped struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Load reads a model's file.
func Load(path string) (*Model, error) {
	text, err := document.ReadText(path, "model", mostFileBytes)
	if err != nil {
		return nil, err
	}
	return Parse(path, []byte(text))
}

// Parse reads a model from the text of the file with the given name.
func Parse(name string, text []byte) (*Model, error) {
	m := new(Model)
	if err := m.UnmarshalJSON(text); err != nil {
		return nil, diag.Errorf(diag.Pos{File: name}, "%v", err)
	}
	return m, nil
}

// Text returns the model's file.
func (m *Model) Text() ([]byte, error) {
	text, err := json.Marshal(m)
	return append(text, '\n'), err
}

// UnmarshalJSON refuses a model that could not score.
func (m *Model) UnmarshalJSON(text []byte) error {
	type plain Model
	var read plain
	err := json.Unmarshal(text, &read)
	switch {
	case read.Kind != kind:
		return errors.New("this is not a model, or only part of one; make one with weir quality learn")
	case read.Version > version:
		return fmt.Errorf("the model has version %d, and this Weir reads version %d; learn it again, or use the Weir that made it", read.Version, version)
	case err != nil || read.Version != version || !(*Model)(&read).sound():
		return errors.New("the model is damaged; make it again with weir quality learn")
	}
	*m = Model(read)
	return nil
}

func (m *Model) sound() bool {
	return len(m.Columns) >= 2 && len(m.Columns) <= MostColumns && m.Units >= 1 && m.Units <= mostUnits &&
		positive(m.Threshold, m.FalseAlarms) && m.FalseAlarms < 1 && m.HeldOut > 0 && (m.Series == nil || m.Series.sound(len(m.Columns))) &&
		!slices.ContainsFunc(m.Columns, func(c Column) bool { return !c.sound() }) &&
		len(m.Weights) == newShape(m.Columns, m.Units).size
}

// positive reports whether each value can be divided by.
func positive(values ...float64) bool {
	return matrix.Usable(values...) && slices.Min(values) >= 1/matrix.Largest
}
