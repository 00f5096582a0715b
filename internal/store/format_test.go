package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// holdsTheSample checks that s holds what every file in testdata does.
func holdsTheSample(t *testing.T, s *Store) {
	t.Helper()
	equal(t, "machines", must(s.Machines()), []Machine{{"5f2c", noon, json.RawMessage(`{"cores":2,"cpu":"<Ærø & Co>"}`)}})
	equal(t, "records", must(s.Records(Filter{})), []Record{
		{"5f2c", "embedded", "aggregate/paned", "", "", Calibrated, noon.Add(time.Second),
			map[string]string{}, map[string]float64{"cpu": 1.25e-7, "keys": 1000}},
		{"5f2c", "embedded", "filter", "9a41", "größe > 2", Learned, noon.Add(2*time.Second + 5),
			map[string]string{"source": "csv"}, map[string]float64{"rate": 2500000.5}},
	})
}

func sampleExport(version int) string {
	return string(must(os.ReadFile(fmt.Sprintf("testdata/v%d.jsonl", version))))
}

// sampleStore returns a folder with a copy of the store that a version wrote.
func sampleStore(t *testing.T, version int) string {
	dir := t.TempDir()
	succeed(os.WriteFile(filepath.Join(dir, fileName), must(os.ReadFile(fmt.Sprintf("testdata/v%d.db", version))), 0o644))
	return dir
}

// The files in testdata are never written again: they are what users have.
func TestEveryVersionOpensWhole(t *testing.T) {
	for version := 1; version <= currentFormat().version(); version++ {
		s := openAt(t, sampleStore(t, version))
		holdsTheSample(t, s)
		equal(t, "records keep their identity", must(importText(s, sampleExport(1))), Counts{Skipped: 3})
		succeed(s.Add(noon, learned("a", 1)))
		if version >= 2 {
			equal(t, "jobs", must(s.Jobs()), []Job{orders})
			equal(t, "decisions", must(s.Decisions(orders.ID, -1)), []Decision{decided(3, "change", "gain", "more")})
			equal(t, "memory", string(must(s.Memory(orders.ID))), `{"version":1}`)
		}
		if version >= 3 {
			equal(t, "document", must(s.Document("network", "harbour")), Document{"network", "harbour", noon, []byte("sites: [{name: a}]\n")})
			equal(t, "open", must(s.OpenOptimizations()), []Optimization{{"a", true, []byte(`{"state":"held"}`), []byte(`{"submission":{}}`)}})
			equal(t, "ended", must(s.Optimization("b")), Optimization{"b", false, []byte(`{"state":"done"}`), []byte(`{"id":"b"}`)})
		}
		if version >= 4 {
			equal(t, "report", must(s.Report(1)), Report{1, noon, []byte(`{"kind":"check"}`), []byte(`{"version":1}`)})
		}
		must(s.AddReport(Report{At: noon, Summary: []byte("{}"), Body: []byte("{}")}))
		succeed(s.Decide(orders, decided(4, "hold", "steady", ""), true, nil))
	}
	for version := 1; version <= exportVersion; version++ {
		s := fresh(t)
		equal(t, "counts", must(importText(s, sampleExport(version))), Counts{Machines: 1, Records: 2})
		holdsTheSample(t, s)
	}
}

func TestAReleasedMigrationNeverChanges(t *testing.T) {
	schema := func(s *Store) (text string) {
		succeed(s.db.QueryRow("SELECT group_concat(sql, char(10) ORDER BY name) FROM sqlite_schema").Scan(&text))
		return text
	}
	for version := 1; version <= currentFormat().version(); version++ {
		equal(t, "schema", schema(fresh(t)), schema(openAt(t, sampleStore(t, version))))
	}
}

func TestMigrationsApplyInOrderOrNotAtAll(t *testing.T) {
	dir := sampleStore(t, 1)
	old := openAt(t, dir)
	before := snapshot(dir)
	later := append(currentFormat(), "CREATE TABLE later (a)")
	_, err := open(dir, true, append(later, "ALTER TABLE absent ADD b"))
	mentions(t, err, "absent")
	untouched(t, dir, before)

	s := must(open(dir, false, append(later, "ALTER TABLE later ADD b")))
	defer s.Close()
	holdsTheSample(t, s)
	must(s.db.Exec("INSERT INTO later (a, b) VALUES (1, 2)"))
	if err := old.Add(noon, learned("a", 1)); !errors.Is(err, ErrNewer) {
		t.Errorf("a store that was upgraded while open gave %v", err)
	}
}
