package expr

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/weir/weir/internal/batch"
)

func randomShips(t tester) input {
	in := readInput(t, "mmsi integer, sog float, cog float, draught float, price decimal(10,2), name string, time time")
	random := rand.New(rand.NewPCG(1, 2))
	for row := range int64(batch.Size) {
		var draught any
		if random.IntN(4) > 0 {
			draught = random.Float64() * 10
		}
		in.rows.AppendValues(random.Int64N(1000), random.Float64()*5, random.Float64()*360, draught,
			batch.Int128Of(random.Int64N(10000)), fmt.Sprintf("Ship number %d", random.IntN(1000)), row*batch.Second/10)
	}
	return in
}

var (
	typicalConditions = []string{
		"sog > 2.5", "sog > 2.5 AND cog < 180", "sog > 2.5 OR cog < 180", "draught > 5", "sog < draught", "mmsi IN (1, 5, 9, 77)",
		"mmsi > 499.5", "price > 50", "name = 'Ship number 7'", "name LIKE '%er 1%'", "name ILIKE 'ship%7'",
	}
	typicalValues = []string{
		"sog * 1.852 + 1", "mmsi * 2 + 1", "mmsi / 10", "mmsi * 0.5", "sog / cog", "price * (1 - price)", "round(sog, 2)", "sog::decimal(10,2)",
		"CASE WHEN sog > 2.5 THEN cog ELSE 0 END", "coalesce(draught, 0)", "greatest(sog, draught)", "upper(name)", "name || mmsi",
		"date_trunc('minute', time)", "EXTRACT(hour FROM time)", "st_distance(sog, cog, 50, 4)",
	}
	typicalAggregates = []string{
		"count(*)", "sum(mmsi)", "sum(price)", "avg(sog)", "avg(draught)", "max(sog)", "min(name)", "stddev(sog)", "corr(sog, cog)",
		"circular_var(cog)", "count(DISTINCT mmsi)", "count(*) FILTER (WHERE sog > 2.5)",
	}
)

// typicalWork calls run with a function that does one batch of each kind of work.
func typicalWork(t tester, run func(text string, work func() error)) {
	in := randomShips(t)
	var rows []int32
	for _, text := range typicalConditions {
		evaluator := mustBind(t, text, in.schema).NewEvaluator()
		run(text, func() (err error) {
			rows, err = evaluator.Select(rows, in.rows)
			return err
		})
	}
	for _, text := range typicalValues {
		evaluator := mustBind(t, text, in.schema).NewEvaluator()
		run(text, func() error {
			_, err := evaluator.Eval(in.rows)
			return err
		})
	}
	index := batch.NewIndex(takes(integers.Type))
	groups := index.Add(nil, in.rows.Pick([]int{0}))
	for _, text := range typicalAggregates {
		acc := mustBindAggregate(t, text, in.schema).New()
		acc.Grow(index.Len())
		run(text, func() error { return cmp.Or(acc.Load(in.rows), acc.Add(nil, groups)) })
	}
}

func TestABatchAllocatesOnlyItsNewStrings(t *testing.T) {
	blocks := map[string]float64{"upper(name)": 1, "name || mmsi": 1, "name ILIKE 'ship%7'": 1}
	typicalWork(t, func(text string, work func() error) {
		if got := testing.AllocsPerRun(10, func() { must(t, work()) }); got != blocks[text] {
			t.Errorf("%s allocates %v times a batch, not %v", text, got, blocks[text])
		}
	})
}

func BenchmarkTypicalWork(b *testing.B) {
	typicalWork(b, func(text string, work func() error) {
		b.Run(text, func(b *testing.B) {
			for b.Loop() {
				if err := work(); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/batch.Size, "ns/row")
		})
	})
}
