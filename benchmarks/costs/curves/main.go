// Command curves replays Bayesian optimization on a grid that was measured in full, for benchmarks/costs/curves.py.
// It reads a request as JSON from standard input, and prints a learning curve for each way to choose.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/weir/weir/internal/gp"
)

// A larger grid is sampled, so that a replay stays short.
const mostRows = 600

type request struct {
	gp.Data
	Maximize     bool
	Start, Picks int
	Seeds        uint64
}

// A curve has a value for each number of measurements from the start onwards.
type curve struct {
	Acquisition gp.Acquisition
	Sobol       bool
	L1, R2      []float64 // on the rows held out
	Best        []float64 // the factor by which the best found falls short of the best candidate
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	var r request
	if err := json.NewDecoder(os.Stdin).Decode(&r); err != nil {
		return fmt.Errorf("read the request: %w", err)
	}
	var curves []*curve
	var group sync.WaitGroup
	for _, a := range gp.Acquisitions() {
		for _, sobol := range []bool{false, true} {
			for seed := range r.Seeds {
				c := &curve{Acquisition: a, Sobol: sobol}
				curves = append(curves, c)
				group.Go(func() {
					if err := r.replay(c, seed); err != nil {
						log.Fatal(err)
					}
				})
			}
		}
	}
	group.Wait()
	return json.NewEncoder(os.Stdout).Encode(curves)
}

// split holds a fifth of the rows out.
func (r *request) split(seed uint64) (held, open gp.Data) {
	rows := rand.New(rand.NewPCG(seed, 0)).Perm(len(r.Y))[:min(len(r.Y), mostRows)]
	for i, row := range rows {
		d := &open
		if i < len(rows)/5 {
			d = &held
		}
		d.X, d.Y = append(d.X, r.X[row]), append(d.Y, r.Y[row])
	}
	return held, open
}

func (r *request) replay(c *curve, seed uint64) (err error) {
	held, open := r.split(seed)
	best := floats.Min
	if r.Maximize {
		best = floats.Max
	}
	chooser := gp.Chooser{Acquisition: c.Acquisition, Sobol: c.Sobol, Start: r.Start, Maximize: r.Maximize, Seed: seed}
	seen := gp.Data{Inputs: r.Inputs}
	var model *gp.Model
	var tried []int
	for len(tried) < min(r.Picks, len(open.Y)) {
		i := chooser.Next(model, open.X, nil, nil, tried)
		tried, seen.X, seen.Y = append(tried, i), append(seen.X, open.X[i]), append(seen.Y, open.Y[i])
		if len(tried) < r.Start {
			continue
		}
		if model, err = gp.Fit(seen, gp.Config{Quick: true}); err != nil {
			return err
		}
		l1, r2 := score(model, held)
		c.L1, c.R2 = append(c.L1, l1), append(c.R2, r2)
		c.Best = append(c.Best, math.Exp(math.Abs(math.Log(best(seen.Y)/best(open.Y)))))
	}
	return nil
}

// score gives the mean absolute error as a share of the mean cost, and the share of the variance that is explained.
func score(model *gp.Model, held gp.Data) (l1, r2 float64) {
	total := floats.Sum(held.Y)
	var missed, spread float64
	for i, y := range held.Y {
		miss, off := model.Predict(held.X[i], 0).Median-y, y-total/float64(len(held.Y))
		l1 += math.Abs(miss) / total
		missed, spread = missed+miss*miss, spread+off*off
	}
	if spread == 0 {
		return l1, 0
	}
	return l1, 1 - missed/spread
}
