package oddity

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/diag"
)

// Options say how to learn.
type Options struct {
	Ignore      []string `json:"ignore,omitempty" doc:"Columns to leave out, such as a label."`
	FalseAlarms float64  `json:"false_alarms,omitempty" above:"0" doc:"The share of clean rows that may count as odd. By default, 0.001."`
	Series      bool     `json:"series,omitempty" doc:"The rows are one source's readings in order of time. Each is then judged with those just before it."`
	Seed        int      `json:"seed,omitempty" min:"0" doc:"Another seed gives another sample and network."`
}

const (
	// LeastRows is the fewest that a model is learned from.
	LeastRows          = 100
	defaultFalseAlarms = 0.001
	mostFalseAlarms    = 0.2
	// The rows are cut into folds, which are held out in turn until enoughHeldOut have been.
	folds, enoughHeldOut = 4, 2000
)

// Learn reads rows that are taken to be clean, and returns their model. It holds a sample of bounded size.
func Learn(ctx context.Context, source connector.Source, o Options) (*Model, error) {
	m := &Model{Kind: kind, Version: version, Units: units, FalseAlarms: cmp.Or(o.FalseAlarms, defaultFalseAlarms)}
	if !positive(m.FalseAlarms) || m.FalseAlarms > mostFalseAlarms {
		return nil, diag.Errorf(diag.Pos{}, "the share of false alarms must be above 0 and at most %v; 0.01 is one row in a hundred", mostFalseAlarms)
	}
	columns, err := m.choose(source.Schema(), o.Ignore)
	if err != nil {
		return nil, err
	}
	run := 1
	if o.Series {
		run = seriesRun
	}
	s := newSample(source.Schema().Pick(columns), run, uint64(o.Seed))
	err = connector.Each(ctx, source, connector.Request{Columns: columns}, func(rows, _ *batch.Batch) error {
		s.add(rows)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if m.Rows = s.rows; m.Rows < LeastRows {
		return nil, diag.Errorf(diag.Pos{}, "learning needs at least %d rows, and the input has %d", LeastRows, m.Rows)
	}
	rows := s.encode(m)
	if len(m.Columns) < 2 {
		return nil, m.tooFewColumns()
	}
	return m, m.fit(ctx, rows, o)
}

// choose returns the positions of the columns whose types can be learned.
func (m *Model) choose(schema batch.Schema, ignore []string) (columns []int, err error) {
	ignored := map[int]bool{}
	for _, name := range ignore {
		if ignored[schema.Find(name)] = true; ignored[-1] {
			return nil, diag.Errorf(diag.Pos{}, "there is no column %q to ignore%s", name, diag.Suggest(name, schema.Names()))
		}
	}
	for i, c := range schema {
		switch {
		case ignored[i]:
		case c.Type.Numeric() || c.Type.Kind == batch.String || c.Type.Kind == batch.Bool:
			columns = append(columns, i)
		case c.Type.Kind == batch.Null:
			m.Skipped = append(m.Skipped, Skipped{c.Name, isEmpty})
		default:
			m.Skipped = append(m.Skipped, Skipped{c.Name, "its type is " + c.Type.Kind.String()})
		}
	}
	if len(columns) > MostColumns {
		return nil, diag.Errorf(diag.Pos{}, "a model has at most %d columns, and the input has %d; ignore some", MostColumns, len(columns))
	}
	return columns, nil
}

func (m *Model) tooFewColumns() error {
	why := ""
	for _, c := range m.Skipped[:min(len(m.Skipped), 5)] {
		why += "; \"" + c.Name + "\" is left out, since " + c.Reason
	}
	return diag.Errorf(diag.Pos{}, "learning needs two columns of numbers or categories that vary, and the input has %d%s", len(m.Columns), why)
}

// fit trains the network, and sets its thresholds from what it makes of rows that it has not seen.
func (m *Model) fit(ctx context.Context, rows [][]float64, o Options) error {
	seed, piece := uint64(o.Seed), seriesPiece
	if !o.Series { // a series is held out in stretches, since a row's neighbours would give it away
		piece = 1
		rand.New(rand.NewPCG(seed, 3)).Shuffle(len(rows), func(a, b int) { rows[a], rows[b] = rows[b], rows[a] })
	}
	s := newShape(m.Columns, m.Units)
	var held []*fold
	for i := max(0, folds-1-(folds*enoughHeldOut-1)/len(rows)); i < folds; i++ {
		from, to := i*len(rows)/folds, (i+1)*len(rows)/folds
		held = append(held, &fold{heldOut: rows[from:to], trainer: newTrainer(s, slices.Concat(rows[:from], rows[to:]), piece, seed)})
	}
	steps, err := trainFolds(ctx, held)
	if err != nil {
		return err
	}
	var heldOut [][]guess
	for _, f := range held {
		p := newPass(s, f.best)
		for _, row := range f.heldOut {
			heldOut = append(heldOut, make([]guess, len(row)))
			p.guess(heldOut[len(heldOut)-1], row)
		}
	}
	weights := held[0].best
	if len(held) > 1 { // the rows are too few to do without any
		whole := newTrainer(s, rows, piece, seed)
		if err := whole.train(ctx, steps); err != nil {
			return err
		}
		weights = whole.average
	}
	for _, w := range weights {
		m.Weights = append(m.Weights, float32(w))
	}
	m.calibrate(heldOut)
	if o.Series {
		m.calibrateSeries(heldOut)
	}
	return nil
}

// calibrate sets each column's spread and then the threshold. It divides the surprises by the spreads.
func (m *Model) calibrate(heldOut [][]guess) {
	const share, normal = 0.001, 3.3 // that share of a normal distribution is beyond so many deviations
	for j := range m.Columns {
		var sizes []float64
		for _, row := range heldOut {
			if z := row[j].surprise; !math.IsNaN(z) {
				sizes = append(sizes, math.Abs(z))
			}
		}
		if len(sizes) > leastTail {
			m.Columns[j].Spread = max(threshold(sizes, share)/normal, 1)
		}
		for _, row := range heldOut {
			row[j].surprise /= m.Columns[j].Spread
		}
	}
	scores := make([]float64, len(heldOut))
	for i, row := range heldOut {
		scores[i], _ = worst(row)
	}
	m.HeldOut, m.Threshold = len(scores), max(threshold(scores, m.FalseAlarms), 1)
}

const leastTail = 10

// threshold returns the score that a share of rows like these exceed. The few highest say
// little, so beyond the top 2%, or the top ten, it follows an exponential tail.
func threshold(scores []float64, share float64) float64 {
	slices.Sort(scores)
	n := len(scores)
	tail, above := max(leastTail, n/50), share*float64(n)
	if above >= float64(tail) {
		return quantile(scores, 1-share)
	}
	base := scores[n-tail-1]
	halving := scores[n-tail/2-1] - base // by the median, which a few bad examples do not move
	return base + halving*math.Log2(float64(tail)/above)
}
