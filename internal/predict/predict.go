// Package predict learns one column of a file from its other columns, and predicts it for the rows
// of another. Its memory does not grow with either file. Begin with [Learn].
package predict

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/gp"
)

// mostInputs bounds the time that a fit takes. A few hundred rows could not tell more inputs apart.
const mostInputs = 200

// A Model predicts a column.
type Model struct {
	process *gp.Model
	inputs  batch.Schema
	known   []map[float64]bool // for each input of text, the categories that the process saw
	warn    func(...string)
}

// Learn reads examples, oldest first. It and the model tell warn what the user should know.
func Learn(ctx context.Context, in file.Input, target string, warn func(...string)) (*Model, error) {
	t, err := openTable(ctx, in)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	columns, err := t.inputsThen(target)
	if err != nil {
		return nil, err
	}
	last := len(columns) - 1
	m := &Model{inputs: t.Schema().Pick(columns[:last]), warn: warn}
	var inputs []gp.Input
	var proofreaders []*proofreader
	for _, c := range m.inputs {
		inputs = append(inputs, gp.Input{Name: c.Name, Categorical: !ordered(c.Type)})
		proofreaders = append(proofreaders, newProofreader(c.Name))
	}
	pool, count := gp.NewPool(inputs, gp.DefaultMostRows), 0
	err = t.each(ctx, columns, func(vectors []*batch.Vector, rows [][]float64) error {
		for d, p := range proofreaders {
			p.read(vectors[d], warn)
		}
		for _, row := range rows {
			if row[last] <= 0 {
				return t.mistake(ctx, count, columns[last], "the target is %v, but must be above zero, as its logarithm is modelled; leave the row out", row[last])
			}
			pool.Add(row[:last], row[last])
			count++
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	data, _ := pool.Data()
	if m.process, err = gp.Fit(data, gp.Config{}); err != nil {
		return nil, diag.Errorf(t.pos(), "%v", err)
	}
	kept := m.process.Rows()
	if len(kept) < count {
		warn(fmt.Sprintf("learned from %d of the %d rows, chosen to cover the inputs and to favour later rows", len(kept), count))
	}
	m.known = make([]map[float64]bool, len(inputs))
	for d := range inputs {
		if inputs[d].Categorical {
			m.known[d] = map[float64]bool{}
			for _, row := range kept {
				m.known[d][data.X[row][d]] = true
			}
		}
	}
	return m, nil
}

// inputsThen lists the positions of every other column, and then that of the target.
// They go by name, so that their order in the file changes no prediction.
func (t *table) inputsThen(target string) ([]int, error) {
	schema := t.Schema()
	at := schema.Find(target)
	switch {
	case at < 0:
		return nil, diag.Errorf(t.pos(), "no column %q to predict%s", target, diag.Suggest(target, schema.Names()))
	case len(schema) == 1:
		return nil, diag.Errorf(t.pos(), "there is no column besides %q to learn from", target)
	case len(schema)-1 > mostInputs:
		return nil, diag.Errorf(t.pos(), "there are %d columns to learn from, and the most is %d; pick some with weir sql", len(schema)-1, mostInputs)
	case !schema[at].Type.Numeric() && schema[at].Type.Kind != batch.Null:
		return nil, diag.Errorf(t.pos(), "the target %q holds %s values, not numbers; to find the first that is no number, add --columns '%s=float'",
			target, schema[at].Type, schema[at].Name)
	}
	var columns []int
	for c := range schema {
		if c != at {
			columns = append(columns, c)
		}
	}
	slices.SortFunc(columns, func(a, b int) int { return strings.Compare(schema[a].Name, schema[b].Name) })
	return append(columns, at), nil
}

// Schema describes predictions: the median, and the ends of the 90% interval.
func Schema() batch.Schema {
	float := batch.Float.Type()
	return batch.Schema{{Name: "predicted", Type: float}, {Name: "low", Type: float}, {Name: "high", Type: float}}
}

// Predict writes a row to out for each row of in, which has the model's inputs in any order, and perhaps other columns.
func (m *Model) Predict(ctx context.Context, in file.Input, out connector.Sink) error {
	t, columns, err := openAs(ctx, in, m.inputs)
	if err != nil {
		return err
	}
	defer t.Close()
	known := slices.Clone(m.known)
	return t.each(ctx, columns, func(vectors []*batch.Vector, rows [][]float64) error {
		for d := range known {
			if i := slices.IndexFunc(rows, func(row []float64) bool { return known[d] != nil && !known[d][row[d]] }); i >= 0 {
				m.warn(fmt.Sprintf("no row learned from has %.40q in column %q, so its prediction rests on the other values",
					vectors[d].AppendText(nil, i), m.inputs[d].Name))
				known[d] = nil // once is enough
			}
		}
		if err := out.Write(m.predictAll(rows)); err != nil {
			return err
		}
		return out.Flush()
	})
}

func (m *Model) predictAll(rows [][]float64) *batch.Batch {
	b := batch.New(Schema().Types())
	b.Rows = len(rows)
	for _, v := range b.Columns {
		v.Reset(len(rows))
	}
	var group sync.WaitGroup
	workers := runtime.GOMAXPROCS(0)
	for w := range workers {
		group.Go(func() {
			for i := w * len(rows) / workers; i < (w+1)*len(rows)/workers; i++ {
				p := m.process.Predict(rows[i], 0)
				for c, value := range []float64{p.Median, p.Quantile(0.05), p.Quantile(0.95)} {
					b.Columns[c].Floats[i], _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 6, 64), 64)
				}
			}
		})
	}
	group.Wait()
	return b
}
