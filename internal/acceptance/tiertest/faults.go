package tiertest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/table"
)

// count reads all the ids, closes the rows, and fails unless they are those below some number, each once.
func count(t *testing.T, rows table.Rows) (int, error) {
	defer rows.Close()
	seen, greatest := map[int64]bool{}, int64(-1)
	err := connector.Each(t.Context(), rows, connector.Request{Columns: []int{0}}, func(b, _ *batch.Batch) error {
		for _, id := range b.Columns[0].Ints {
			if seen[id] {
				return fmt.Errorf("id %d came twice", id)
			}
			seen[id], greatest = true, max(greatest, id)
		}
		return nil
	})
	if err == nil && greatest+1 != int64(len(seen)) {
		err = errors.New("some are missing")
	}
	if err != nil {
		return 0, fmt.Errorf("after %d ids up to %d: %w", len(seen), greatest, err)
	}
	return len(seen), nil
}

// Snapshots reads the log at each step of two moves, the hot tier at each later one, and the rows only when all is over.
// A second mover overtakes the first at each step in turn.
func (s Suite) Snapshots(t *testing.T) {
	for _, overtaken := range []table.Step{"", table.Frozen, table.Written, table.Committed} {
		name, inserted := s.create(t, "id"), 0
		var views []*table.View
		snapshots := map[table.Rows]int{}
		look := func(step table.Step) {
			v, err := view(name)
			check(t, err)
			if views = append(views, v); overtaken != "" {
				views = views[len(views)-1:]
			}
			for i, v := range views {
				if i == 0 || v.Snapshot.Version != views[i-1].Snapshot.Version {
					rows, err := v.Rows(t.Context())
					check(t, err)
					snapshots[rows] = inserted
				}
			}
			if step == overtaken {
				check(t, s.move(name, time.Now(), nil))
			}
		}
		for range 2 {
			expect(t, "INSERT 10", "INSERT INTO %s VALUES %s, %s", name, values(inserted, inserted+7, "'"+old+"'"), values(inserted+7, inserted+10, "'"+fresh+"'"))
			inserted += 10
			check(t, s.move(name, time.Now(), look))
		}
		for rows, want := range snapshots {
			if got, err := count(t, rows); err != nil || got != want {
				t.Errorf("overtaken at %q: got %d rows, %v; want %d", overtaken, got, err, want)
			}
		}
		expect(t, tally(inserted), tallyQuery, name)
	}
}

// Kills has a mover die of SIGKILL at each step, and checks queries, changes and the next mover after it.
func (s Suite) Kills(t *testing.T) {
	name, n := s.create(t, "id"), 0
	for _, step := range []table.Step{table.Freezing, table.Frozen, table.Written, table.Committed, table.Dropping, table.Dropped} {
		expect(t, "INSERT 50", "INSERT INTO %s VALUES %s", name, values(n, n+50, "'"+old+"'"))
		n += 50
		if mover := child(t, "move", name, s.Via, string(step)); !killed(t, mover, mover.Run()) {
			t.Fatalf("no move reached the step %q", step)
		}
		expect(t, tally(n), tallyQuery, name)
		if _, err := ask("UPDATE %s SET id = id WHERE id = %d", name, n-1); (err == nil) != (step == table.Freezing) {
			t.Errorf("%s: an UPDATE of a row of the move gave %v", step, err)
		}
		if _, err := ask("INSERT INTO %s VALUES (%d, '%s')", name, n-1, fresh); err == nil {
			t.Errorf("%s: the key of a row of the move was free", step)
		}
		expect(t, "INSERT 1", "INSERT INTO %s VALUES (%d, '%s')", name, n, old) // as old as those, but not of their move
		n++
		expect(t, tally(n), tallyQuery, name)
		must(t, "table", "tier", name, "--via", s.Via)
		expect(t, tally(n), tallyQuery, name)
		if shown := must(t, "table", "show", name); !strings.Contains(shown, "has 0 rows more") || strings.Contains(shown, "under way") {
			t.Errorf("%s: after another move: %s", step, shown)
		}
	}
}

// Crowd has writers, movers and readers at work together, while some of the first two are killed at random.
func (s Suite) Crowd(t *testing.T) {
	const rounds, each = 18, 20
	name := s.create(t, "id", "n=integer")
	expect(t, "INSERT 1", "INSERT INTO %s VALUES (0, '%s', 0)", name, fresh)
	first, err := view(name)
	check(t, err)
	var acknowledged, raised atomic.Int64
	var over atomic.Bool
	var crowd sync.WaitGroup
	defer crowd.Wait()
	defer over.Store(true)
	repeat := func(work func() error) {
		crowd.Go(func() {
			for ; !over.Load(); time.Sleep(5 * time.Millisecond) {
				if err := work(); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	doom := func(within time.Duration, args ...string) (died bool) {
		cmd := child(t, args...)
		if err := cmd.Start(); err != nil {
			t.Error(err)
			return false
		}
		defer time.AfterFunc(rand.N(within), func() { _ = cmd.Process.Kill() }).Stop()
		return killed(t, cmd, cmd.Wait())
	}
	repeat(func() error {
		doom(500*time.Millisecond, "table", "tier", name, "--watch", "--interval", "5ms", "--via", s.Via)
		return nil
	})
	repeat(func() error { return s.move(name, time.Now(), nil) })
	for range 2 {
		repeat(func() error {
			_, err := ask("UPDATE %s SET n = n + 1 WHERE id = 0", name)
			raised.Add(1)
			return err
		})
	}
	repeat(func() error { // the older its view, the longer a move has to overtake it
		least := acknowledged.Load()
		rows, err := first.Rows(t.Context())
		if err != nil {
			return err
		}
		n, err := count(t, rows)
		if err == nil && (n%each != 1 || int64(n) < least) {
			err = fmt.Errorf("read %d rows, after %d were acknowledged", n, least)
		}
		return err
	})
	for n := 1; n < rounds*each && !t.Failed(); n += each {
		insert := fmt.Sprintf("INSERT INTO %s VALUES %s", name, values(n, n+each, "'"+old+"', 0"))
		if n%3 != 0 || doom(80*time.Millisecond, "sql", insert) {
			if _, err := ask("%s", insert); err != nil && (n%3 != 0 || !strings.Contains(err.Error(), "has the key")) {
				t.Fatal(err)
			}
		}
		acknowledged.Store(int64(n + each))
		expect(t, tally(n+each), tallyQuery, name)
	}
	over.Store(true)
	crowd.Wait()
	expect(t, fmt.Sprint(raised.Load()), "SELECT sum(n) FROM %s", name)
}

// Stream kills a job that writes a live stream, each time once it has got further, while the rows move on.
func (s Suite) Stream(t *testing.T) {
	const rows = 3000
	name, dir, text := s.create(t, "id"), t.TempDir(), []byte("id,time\n")
	for id := range rows {
		text = fmt.Appendf(text, "%d,%sT00:00:00Z\n", id, old)
	}
	check(t, os.WriteFile(filepath.Join(dir, "rows.csv"), text, 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "job.yaml"), []byte(`delivery: exactly-once
checkpoint_interval: 5ms
operators:
- {name: rows, type: source, from: rows.csv, replay: true, rate: 2000/s}
- {name: out, type: sink, input: rows, to: "table:`+name+`"}
`), 0o600))
	run, had := []string{"run", "-q", "--checkpoint", filepath.Join(dir, "state"), filepath.Join(dir, "job.yaml")}, 0
	for kills := 0; kills < 3 && had < rows; kills++ {
		job := child(t, run...)
		check(t, job.Start())
		for before, began := had, time.Now(); had == before; time.Sleep(10 * time.Millisecond) {
			if time.Since(began) > time.Minute {
				t.Fatal("the job has written nothing")
			}
			v, err := view(name)
			check(t, err)
			snapshot, err := v.Rows(t.Context())
			check(t, err)
			had, err = count(t, snapshot)
			check(t, err)
		}
		_ = job.Process.Kill() // unless it has ended
		killed(t, job, job.Wait())
		check(t, s.move(name, time.Now(), nil))
	}
	must(t, run...)
	expect(t, tally(rows), tallyQuery, name)
}
