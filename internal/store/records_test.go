package store

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestFiltersPickRecordsOldestFirst(t *testing.T) {
	s := fresh(t)
	all := []Record{learned("a", 0), calibrated("join", 1), learned("b", 2), learned("a", 3), learned("a", 4), learned("a", 5)}
	all[4].Machine, all[5].Platform = "other", "flink"
	succeed(s.Add(noon, all[3], all[5], all[0], all[4], all[2], all[1], all[0]))
	for f, want := range map[Filter][]Record{
		{}:                   all,
		{Newest: 2}:          all[4:],
		{Machine: "other"}:   {all[4]},
		{Platform: "flink"}:  {all[5]},
		{Kind: "join"}:       {all[1]},
		{Origin: Calibrated}: {all[1]},
		{Subject: "none"}:    nil,
		{Machine: "m", Platform: "embedded", Subject: "a"}:                               {all[0], all[3]},
		{Machine: "m", Platform: "embedded", Kind: "filter", Origin: Learned, Newest: 2}: all[2:4],
	} {
		equal(t, fmt.Sprintf("%+v", f), must(s.Records(f)), want)
	}
	equal(t, "forgotten", must(s.Forget(Filter{Subject: "a", Newest: 3})), 3)
	equal(t, "left", must(s.Records(Filter{})), all[:3])
	equal(t, "forgotten", must(s.Forget(Filter{})), 3)
}

func TestPlanningReadsThroughIndexes(t *testing.T) {
	s := fresh(t)
	for index, f := range map[string]Filter{
		"records_by_kind":    {Machine: "m", Platform: "p", Kind: "k", Origin: Learned, Newest: 9},
		"records_by_subject": {Machine: "m", Platform: "p", Subject: "s", Kind: "k", Origin: Learned},
	} {
		query, args := f.query(rowColumns)
		rows := must(s.db.Query("EXPLAIN QUERY PLAN "+query, args...))
		var steps []string
		for rows.Next() {
			var step string
			succeed(rows.Scan(new(int), new(int), new(int), &step))
			steps = append(steps, step)
		}
		if len(steps) != 1 || !strings.Contains(steps[0], "SEARCH records USING INDEX "+index) {
			t.Errorf("got %q, want one search of %s and no sort", steps, index)
		}
	}
}

func TestOneBadRecordAddsNone(t *testing.T) {
	s := fresh(t)
	for want, spoil := range map[string]func(*Record){
		`"n" is NaN`:         func(r *Record) { r.Numbers["n"] = math.NaN() },
		`"n" is -Inf`:        func(r *Record) { r.Numbers["n"] = math.Inf(-1) },
		`"origin" is "told"`: func(r *Record) { r.Origin = "told" },
		`"kind" is empty`:    func(r *Record) { r.Kind = "" },
		"year 2426":          func(r *Record) { r.At = r.At.AddDate(400, 0, 0) },
		"more than 100 kB":   func(r *Record) { r.Name = strings.Repeat("x", maxEntryBytes) },
	} {
		bad := learned("a", 2)
		spoil(&bad)
		mentions(t, s.Add(noon, learned("a", 1), bad), want)
	}
	equal(t, "records", must(s.Records(Filter{})), nil)
}

func TestARecordWithNoTimeGetsNow(t *testing.T) {
	s, r := fresh(t), learned("a", 0)
	r.At = time.Time{}
	succeed(s.Add(noon, r))
	equal(t, "records", must(s.Records(Filter{})), []Record{learned("a", 0)})
}

func TestASubjectKeepsItsNewest32(t *testing.T) {
	s := fresh(t)
	benchmark, elsewhere := calibrated("filter", -2), learned("a", -1)
	benchmark.Subject, elsewhere.Machine = "a", "other"
	succeed(s.Add(noon, benchmark, elsewhere, learned("b", 0)))
	succeed(s.Add(noon, series(learned, "a", 1, 30)...))
	succeed(s.Add(noon, series(learned, "a", 30, 50)...))
	want := slices.Concat([]Record{benchmark, elsewhere, learned("b", 0)}, series(learned, "a", 19, 50))
	equal(t, "records", must(s.Records(Filter{})), want)
}

func TestAKindKeepsItsNewest512Calibrations(t *testing.T) {
	s := fresh(t)
	others := []Record{learned("a", -2), calibrated("join", -1)}
	succeed(s.Add(noon, others...))
	succeed(s.Add(noon, series(calibrated, "filter", 0, 520)...))
	equal(t, "records", must(s.Records(Filter{})), append(others, series(calibrated, "filter", 8, 520)...))
}

func TestOnlyLearnedRecordsExpire(t *testing.T) {
	s := fresh(t)
	succeed(s.Add(noon, calibrated("filter", -2), learned("a", -1), learned("a", 0)))
	succeed(s.Add(noon.AddDate(0, 0, 180)))
	equal(t, "records", must(s.Records(Filter{})), []Record{calibrated("filter", -2), learned("a", 0)})
}

func TestAFloodNeverEvictsCalibrations(t *testing.T) {
	s := fresh(t)
	equal(t, "limit", s.limits.total, 100_000)
	s.limits.total = 20
	succeed(s.Add(noon, series(calibrated, "join", 0, 15)...))
	succeed(s.Add(noon, series(learned, "", 100, 200)...))
	equal(t, "flooded", must(s.Records(Filter{})), append(series(calibrated, "join", 0, 15), series(learned, "", 195, 200)...))
	succeed(s.Add(noon, series(calibrated, "join", 15, 25)...))
	equal(t, "calibrated again", must(s.Records(Filter{})), series(calibrated, "join", 5, 25))
	must(s.Forget(Filter{Newest: 1}))
	succeed(s.Add(noon, learned("a", 300)))
	equal(t, "after making room", must(s.Records(Filter{})), append(series(calibrated, "join", 5, 24), learned("a", 300)))
}

// BenchmarkFullStore does what a query does: plan from the store, and add to it afterwards.
func BenchmarkFullStore(b *testing.B) {
	dir, next := b.TempDir(), 0
	batch := func(size int) []Record {
		records := make([]Record, size)
		for i := range records {
			next++
			records[i] = learned(fmt.Sprintf("%016x", uint64(next%5000)*0x9e3779b97f4a7c15), next)
			records[i].Kind = fmt.Sprint("kind", next%20)
			records[i].Numbers = map[string]float64{"rate": 1e6 / 7, "keys": 5000, "parallelism": 2, "row_bytes": 100. / 3, "cpu": 1e-7 / 3}
		}
		return records
	}
	succeed(openAt(b, dir).Add(noon, batch(retention().total)...))
	for _, size := range []int{1, 20} {
		b.Run(fmt.Sprint("add", size), func(b *testing.B) {
			for b.Loop() {
				s := must(Open(dir))
				succeed(s.Add(noon, batch(size)...))
				succeed(s.Close())
			}
		})
	}
	b.Run("read20", func(b *testing.B) {
		for b.Loop() {
			s := must(OpenExisting(dir))
			for _, r := range batch(20) {
				must(s.Records(Filter{Machine: r.Machine, Platform: r.Platform, Subject: r.Subject}))
			}
			succeed(s.Close())
		}
	})
}
