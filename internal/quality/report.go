package quality

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// reportVersion is that of a [Report] as it is stored.
const reportVersion = 1

// A Report is what one look at some data found. Its JSON is a stored format, and the service's answer.
type Report struct {
	Version int `json:"version"`
	Summary
	Anomalies Anomalies `json:"anomalies"`
	// Notes tell what else the reader should know, such as a key that was not enforced.
	Notes []string `json:"notes,omitempty"`
	// Listings detail the anomalies, as a table of the oddest rows does.
	Listings []Listing `json:"listings,omitempty"`
	Columns  []Column  `json:"columns,omitempty"`
}

// A Summary is what a list of reports shows of one.
type Summary struct {
	// ID and At are set once the store has it.
	ID int64     `json:"id,omitempty"`
	At time.Time `json:"at,omitzero"`
	// Kind is the command that made it, such as "check".
	Kind string `json:"kind"`
	// Inputs has the data that was judged, after any that it was compared with.
	Inputs []Input `json:"inputs"`
	// Errors counts the anomalies of that severity. With none, the data passes.
	Errors int `json:"errors"`
}

// An Input is a source that was read.
type Input struct {
	Name string `json:"name"`
	Rows int64  `json:"rows"`
}

// A Listing is a table for people to read. A heading that begins with ">" is that of numbers.
type Listing struct {
	Title  string     `json:"title"`
	Header []string   `json:"header"`
	Rows   [][]string `json:"rows"`
}

// A Column has a column's distribution in each input, over the same bins.
type Column struct {
	Name string   `json:"name"`
	Bins []string `json:"bins,omitempty"`
	// Edges, if the bins are ranges of numbers, has the greatest number that each but the last may hold.
	Edges []float64 `json:"edges,omitempty"`
	Sides []Side    `json:"sides"`
}

// A Side is a column in one input.
type Side struct {
	// Type is empty if the input lacks the column, or has no value in it.
	Type Type `json:"type,omitempty"`
	// Present is the share of the rows that have a value.
	Present  float64 `json:"present"`
	Distinct int64   `json:"distinct"`
	// Range has the least, the median and the greatest of its numbers.
	Range []float64 `json:"range,omitempty"`
	// Shares has that of the values in each bin.
	Shares []float64 `json:"shares,omitempty"`
}

// Anomalies is TFDV's message of that name.
type Anomalies struct {
	// ByColumn is never nil.
	ByColumn map[string]*Anomaly `json:"anomalyInfo"`
	// Dataset has what is wrong with no column in particular.
	Dataset   *Anomaly    `json:"datasetAnomalyInfo,omitempty"`
	DriftSkew []DriftSkew `json:"driftSkewInfo,omitempty"`
}

// An Anomaly is all that is wrong with one column.
type Anomaly struct {
	Path             *Path    `json:"path,omitempty"`
	Severity         Severity `json:"severity"`
	ShortDescription string   `json:"shortDescription"`
	Description      string   `json:"description"`
	Reasons          []Reason `json:"reason"`
}

// A Path names a column.
type Path struct {
	Steps []string `json:"step"`
}

// A Severity says whether an anomaly fails the data.
type Severity string

// The severities.
const (
	Warning Severity = "WARNING"
	Error   Severity = "ERROR"
)

// A Reason is one fault. Its type is one of TFDV's codes.
type Reason struct {
	Type             string `json:"type"`
	ShortDescription string `json:"shortDescription"`
	Description      string `json:"description"`
}

// Custom is the type of a reason that TFDV has no code for.
const Custom = "CUSTOM_VALIDATION"

// DriftSkew has a column's distances, whether or not they are too great.
type DriftSkew struct {
	Path  Path          `json:"path"`
	Drift []Measurement `json:"driftMeasurements,omitempty"`
	Skew  []Measurement `json:"skewMeasurements,omitempty"`
}

// A Measurement is one distance.
type Measurement struct {
	Type      string  `json:"type"`
	Value     float64 `json:"value"`
	Threshold float64 `json:"threshold"`
}

// The types of measurement.
const (
	LInfinity     = "L_INFTY"
	JensenShannon = "JENSEN_SHANNON_DIVERGENCE"
)

// NewReport returns one with no anomaly.
func NewReport(kind string, inputs ...Input) *Report {
	return &Report{Version: reportVersion, Summary: Summary{Kind: kind, Inputs: inputs}, Anomalies: Anomalies{ByColumn: map[string]*Anomaly{}}}
}

// Add records a fault in a column or, if that is empty, in the data as a whole. Descriptions are whole sentences.
func (r *Report) Add(column string, severity Severity, reason Reason) {
	a := r.Anomalies.ByColumn[column]
	switch {
	case column == "" && r.Anomalies.Dataset == nil:
		r.Anomalies.Dataset = &Anomaly{}
		fallthrough
	case column == "":
		a = r.Anomalies.Dataset
	case a == nil:
		a = &Anomaly{Path: &Path{[]string{column}}}
		r.Anomalies.ByColumn[column] = a
	}
	if a.Severity != Error {
		if a.Severity = severity; severity == Error {
			r.Errors++
		}
	}
	a.ShortDescription, a.Description = reason.ShortDescription, strings.TrimSpace(a.Description+" "+reason.Description)
	if a.Reasons = append(a.Reasons, reason); len(a.Reasons) > 1 {
		a.ShortDescription = "Multiple errors"
	}
}

// Each yields the anomalies: that of the data as a whole, under no name, and then the columns' by name.
func (a *Anomalies) Each(yield func(column string, a *Anomaly) bool) {
	if a.Dataset != nil && !yield("", a.Dataset) {
		return
	}
	for _, column := range slices.Sorted(maps.Keys(a.ByColumn)) {
		if !yield(column, a.ByColumn[column]) {
			return
		}
	}
}

// JSON returns what TFDV's parser reads.
func (a *Anomalies) JSON() ([]byte, error) { return indented(a) }

// DecodeReport reads a report as it was stored.
func DecodeReport(data []byte) (*Report, error) {
	r := &Report{}
	err := json.Unmarshal(data, r)
	if r.Version > reportVersion {
		return nil, fmt.Errorf("the report is of version %d, and this Weir reads up to %d; upgrade Weir", r.Version, reportVersion)
	} else if err != nil {
		return nil, fmt.Errorf("the report is garbled: %w", err)
	}
	return r, nil
}
