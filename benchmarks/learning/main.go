// Learning measures a learner beside River, the fused Lasso beside the unfused one, and the matrix kernels beside NumPy.
package main

import (
	"flag"
	"fmt"
	"math/rand/v2"

	"github.com/weir/weir/benchmarks/rig"
	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/operator"
)

var python = flag.String("python", ".tools/venv/bin/python", "an interpreter that has River and NumPy")

func main() {
	rig.Main(rig.Part{Name: "kernels", Run: kernels}, rig.Part{Name: "lasso", Run: lasso}, rig.Part{Name: "river", Run: river})
}

// askPeer calls a function of peers.py, on one thread.
func askPeer(function string, answer any, arguments ...any) error {
	return rig.Ask(*python, "benchmarks/learning/peers.py", function, answer, arguments, "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1")
}

// linear returns normal features, and a last column y that is the sum of every fourth, with noise.
func linear(rows, features int) *rig.Table {
	var schema batch.Schema
	for j := range features {
		schema = append(schema, batch.Column{Name: fmt.Sprint("x", j+1), Type: batch.Float.Type()})
	}
	t, random := rig.NewTable(append(schema, batch.Column{Name: "y", Type: batch.Float.Type()})), rand.New(rand.NewPCG(*rig.Seed, 1))
	for c := t.Rows.Columns; t.Rows.Rows < rows; t.Rows.Rows++ {
		y := 0.5 * random.NormFloat64()
		for j := range features {
			x := random.NormFloat64()
			if c[j].Floats = append(c[j].Floats, x); j%4 == 0 {
				y += x
			}
		}
		c[features].Floats = append(c[features].Floats, y)
	}
	return t
}

// An outcome is that of a workflow with one learner.
type outcome struct {
	*rig.Job
	rowsPerSec, figure float64
	tasks              int
}

// learn runs a learner with some keys on so many cores. It reads the table, or else the file, and must answer for every row.
func learn(keys, file string, table *rig.Table, cores int) (o outcome, err error) {
	var answered int64
	o.Job, err = rig.NewJob(fmt.Sprintf(`version: 1
goal: {maximize: throughput}
network: {sites: [{name: here, platforms: [{type: embedded, cores: %d, memory: 8GiB}]}]}
operators:
  - {name: rows, type: source, from: %q}
  - {name: model, input: rows, %s}
  - {name: answers, type: map, input: model, select: [predicted]}
  - {name: out, type: sink, input: answers, to: "-"}
`, cores, file, keys), map[string]*rig.Table{"rows": table}, func(b *batch.Batch) { answered += int64(b.Rows) })
	if err != nil {
		return o, err
	}
	took, err := rig.Median(cores, func() { answered = 0 }, o.Run)
	if err != nil {
		return o, err
	}
	var learning *operator.Learning
	for node, op := range o.Plan.Owners() {
		if l := o.Observed.Operators[node].Learning; l != nil {
			learning, o.tasks = l, op.Chain.Parallelism
		}
	}
	if rows := o.Observed.SourceRows(); learning.Learned != rows || answered != rows {
		return o, fmt.Errorf("of %d rows, %d were learned and %d answered", rows, learning.Learned, answered)
	}
	o.rowsPerSec, o.figure = float64(answered)/took.Seconds(), learning.Figures[0].Value
	return o, nil
}
