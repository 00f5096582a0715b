package running

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/synopsis"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/unit"
)

// Frequency counts each value's rows so far.
type Frequency struct {
	Of        []*syntax.Expr `json:"of" doc:"What to count. NULL is a value like any other."`
	Per       unit.Duration  `json:"per,omitempty" above:"0" doc:"The length of the windows in which the counts begin afresh. By default they never do."`
	As        string         `json:"as,omitempty" doc:"The new column. By default, frequency."`
	At        document.Where
	Tolerance operator.Tolerance
}

// Kind describes the operator.
func (*Frequency) Kind() operator.Kind {
	return operator.Kind{
		Name: "frequency", LeastInputs: 1, MostInputs: 1, Example: `{name: counted, type: frequency, input: ais, of: [mmsi], per: 1h, as: reports}`,
		Summary: "Adds to each row how many rows have had its value so far, itself and all of the same event time included.",
	}
}

func (f *Frequency) String() string {
	text := operator.List(f.Of) + " as " + syntax.QuoteName(cmp.Or(f.As, "frequency"))
	if f.Per > 0 {
		text += " per " + f.Per.String()
	}
	return text
}

// Reads lists all that it computes from its input, but for the event time.
func (f *Frequency) Reads() []*syntax.Expr { return f.Of }

// Allowing offers Count-Min too.
func (f Frequency) Allowing(t operator.Tolerance) operator.Spec {
	f.Tolerance = t
	return &f
}

// Bind offers a counter for each value, and one sketch for all.
func (f *Frequency) Bind(inputs []operator.Input) (*operator.Step, error) {
	var errs diag.List
	var err error
	exact := walk[*counter]{in: inputs[0].Stream, fresh: func() *counter { return new(counter) }, until: forEver, visit: countExactly}
	exact.keys, err = operator.BindAll(f.Of, exact.in.Schema)
	errs.Add(err)
	exact.adds, err = addColumn(exact.in.Schema, cmp.Or(f.As, "frequency"), batch.Int.Type(), f.At.Of("as"))
	errs.Add(err)
	if errs.Add(exact.bindTime(f.Per > 0, f.At.Of("per"))); errs.Len() > 0 {
		return operator.NewStep(exact.output()), errs.Err()
	}
	if per := max(f.Per.Micros(), 1); f.Per > 0 {
		exact.until = func(t int64) int64 { return operator.Floor(t, per) + per - 1 }
	}
	step := operator.NewStep(exact.output(), exact.implementation(""))
	for _, e := range f.Tolerance.Errors() {
		spec := synopsis.Spec{Kind: synopsis.CountMin, Error: e, Confidence: f.Tolerance.Confidence}
		if spec.Check() != nil {
			continue
		}
		sketched := walk[*sketch]{
			in: exact.in, time: exact.time, reads: exact.keys, adds: exact.adds, until: exact.until, fresh: func() *sketch { return &sketch{Sketch: spec.New()} }, visit: countRoughly,
		}.implementation(operator.Within("count-min", e))
		sketched.Error, sketched.GroupBytes = e, spec.FixedBytes()
		sketched.Bound = fmt.Sprintf("a count is never low and, with %.12g%% confidence, high by at most %s of all the rows counted", 100*spec.Confidence, unit.Percent(e))
		step.Implementations = append(step.Implementations, sketched)
	}
	step.Growth = operator.Growth{Span: f.Per.Micros()}
	return step, nil
}

type counter int64

func (c *counter) append(dst []byte) []byte { return strconv.AppendInt(dst, int64(*c), 10) }
func (*counter) bytes() int                 { return 8 }

func (c *counter) read(saved string) error {
	n, err := strconv.ParseInt(saved, 10, 64)
	*c = counter(n)
	return err
}

func countExactly(s *stride[*counter], from, to int) {
	for _, c := range s.memories[from:to] {
		*c++
	}
	for row := from; row < to; row++ {
		s.kept, s.added.Ints = append(s.kept, int32(row)), append(s.added.Ints, int64(*s.memories[row]))
	}
}

type sketch struct {
	*synopsis.Sketch
	item synopsis.Item
}

func (s *sketch) append(dst []byte) []byte { return s.Append(dst) }
func (s *sketch) bytes() int               { return s.Bytes() }

func (s *sketch) read(saved string) error {
	other, err := synopsis.Decode(saved)
	if err != nil {
		return err
	}
	return s.Merge(other)
}

// countRoughly has no keys, so it may use the place of their hashes for those of the values.
func countRoughly(s *stride[*sketch], from, to int) {
	if from == 0 {
		s.hashes = batch.Hash(s.hashes, &batch.Batch{Rows: len(s.hashes), Columns: s.values})
	}
	m := s.memories[from]
	for _, m.item.Hash = range s.hashes[from:to] {
		_ = m.Add(&m.item) // Count-Min takes any item, and can tell of any
	}
	for row := from; row < to; row++ {
		m.item.Hash = s.hashes[row]
		n, _ := m.Frequency(&m.item)
		s.kept, s.added.Ints = append(s.kept, int32(row)), append(s.added.Ints, n)
	}
}
