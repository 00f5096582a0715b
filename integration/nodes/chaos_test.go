//go:build integration

package nodes_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/integration/cluster"
	"github.com/weir/weir/internal/table/spread"
)

// Of every five ids, the first is never changed, and each of the others belongs to one writer.
const ids, writers, absent = 5000, 4, -1

var namesAServer = regexp.MustCompile(`its node "(first|second|third)"|its hot tier at|one of its nodes`)

// A writer knows what each of its rows may hold: one value once a statement is acknowledged, and one more for each that failed since.
type writer struct {
	may          map[int][]int
	done, failed int
}

func (w *writer) step(r rig, random *rand.Rand, own int) {
	id, value := 5*random.IntN(ids/5)+1+own, w.done+w.failed+1
	may, statement := w.may[id], fmt.Sprintf("DELETE FROM %s WHERE id = %d", r.name, id)
	switch {
	case len(may) > 1 || may[0] != absent && random.IntN(3) == 0:
		value = absent
	case may[0] == absent:
		statement = fmt.Sprintf("INSERT INTO %s VALUES (%d, '%s', %d)", r.name, id, fresh, value)
	default: // relative, so that a change that is lost or made twice stays visible
		statement, value = fmt.Sprintf("UPDATE %s SET v = v + 1 WHERE id = %d", r.name, id), may[0]+1
	}
	switch out, errs, code := weir("sql", "--no-store", statement); {
	case code == 0 && len(may) == 1 && !strings.HasSuffix(out, " 1\n"), code != 0 && !namesAServer.MatchString(errs):
		r.Errorf("%s printed %s%s", statement, out, errs)
	case code == 0:
		w.may[id], w.done = []int{value}, w.done+1
	default:
		w.may[id], w.failed = append(may, value), w.failed+1
		time.Sleep(100 * time.Millisecond)
	}
}

// read fails unless a query has no row twice and every unchanged one, or else names a server and prints nothing.
func read(r rig) (answered bool) {
	out, errs, code := weir("sql", "--no-store", "SELECT count(*) - count(DISTINCT id), count(*) FILTER (WHERE id % 5 = 0) FROM "+r.name)
	if code == 0 && !strings.HasSuffix(out, fmt.Sprintf("\n0,%d\n", ids/5)) || code != 0 && (out != "" || !namesAServer.MatchString(errs)) {
		r.Errorf("a query printed %s%s", out, errs)
	}
	return code == 0
}

func TestEveryWriteOutlastsChangesAndKills(t *testing.T) {
	r := newRig(t, 2)
	r.fill(0, ids, fresh)
	r.cut(1700, "second")
	r.cut(3400, "third")
	var over atomic.Bool
	var answers atomic.Int64
	var crowd sync.WaitGroup
	defer crowd.Wait()
	defer over.Store(true)
	all := make([]writer, writers)
	for own := range all {
		all[own].may = map[int][]int{}
		for id := 1 + own; id < ids; id += 5 {
			all[own].may[id] = []int{0}
		}
		crowd.Go(func() {
			for random := rand.New(rand.NewPCG(uint64(own), 1)); !over.Load(); time.Sleep(20 * time.Millisecond) {
				all[own].step(r, random, own)
			}
		})
	}
	crowd.Go(func() {
		for ; !over.Load(); time.Sleep(100 * time.Millisecond) {
			if read(r) {
				answers.Add(1)
			}
		}
	})

	random, changes := rand.New(rand.NewPCG(7, 7)), 0
	for i, step := range []spread.Step{
		spread.Begun, spread.Published, spread.Subscribed, spread.Copying, spread.Copied, spread.Routed, spread.Switching, spread.Switched, spread.Parted, spread.Sweeping, spread.Ending,
	} {
		for _, victim := range []string{"weir", "source", "destination"} {
			r.moveAndKill(random, victim, step)
		}
		r.splitAndMerge(random, []spread.Step{"", spread.Begun, spread.Ending}[i%3])
		if changes += 5; t.Failed() {
			t.FailNow()
		}
	}
	over.Store(true)
	crowd.Wait()

	found, done, failed := map[int]int{}, 0, 0
	for _, line := range strings.Fields(r.sql(0, "", "SELECT id, v FROM T "))[1:] {
		var id, v int
		_, err := fmt.Sscanf(line, "%d,%d", &id, &v)
		if _, twice := found[id]; twice || err != nil {
			t.Fatalf("%s came twice, or %v", line, err)
		}
		found[id] = v
	}
	for _, w := range all {
		done, failed = done+w.done, failed+w.failed
		for id, may := range w.may {
			if v, there := found[id]; !there && !slices.Contains(may, absent) || there && !slices.Contains(may, v) {
				t.Errorf("id %d is there (%v) with %d, and may have %v", id, there, v, may)
			}
		}
	}
	if stored := r.sum("SELECT count(*) FROM TIER_rows"); stored != len(found) || !read(r) || done < 500 || answers.Load() < 20 {
		t.Errorf("the nodes store %d rows for %d, after %d writes and %d answers", stored, len(found), done, answers.Load())
	}
	t.Logf("%d changes; %d writes were acknowledged and %d failed; %d queries were answered", changes, done, failed, answers.Load())
}

// killWeir makes a change in another process, which dies at a step.
func (r rig) killWeir(kind, key, node string, step spread.Step) {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), doomVariable+"="+strings.Join([]string{r.name, kind, key, node, string(step)}, " "))
	if out, err := cmd.CombinedOutput(); err == nil || cmd.ProcessState.ExitCode() != -1 {
		r.Fatalf("no %s reached the step %q: %v\n%s", kind, step, err, out)
	}
}

func (r rig) resume() spread.Survey {
	r.Helper()
	r.nodes(0, "", "resume")
	r.checkNoReplication()
	s := r.survey()
	if s.Untidy != nil || s.Changing != "" {
		r.Fatalf("%q and %q are left", s.Untidy, s.Changing)
	}
	return s
}

func (r rig) moveAndKill(random *rand.Rand, victim string, step spread.Step) {
	before := r.survey().Regions
	i, key := random.IntN(len(before)), "0"
	if i > 0 {
		key = *before[i].From
	}
	source := slices.Index(names, before[i].Node)
	destination := (source + 1 + random.IntN(2)) % 3
	var failure error
	if victim == "weir" {
		r.killWeir("move", key, names[destination], step)
	} else {
		server, killed := servers[map[string]int{"source": source, "destination": destination}[victim]], false
		failure = changeWith(r.name, "move", key, names[destination], func(reached spread.Step) {
			if reached == step && !killed {
				cluster.Kill(r, server)
				killed = true
			}
		})
		if !killed {
			r.Fatalf("no move reached the step %q: %v", step, failure)
		}
		cluster.Start(r, server)
	}
	now := r.resume().Regions[i].Node
	r.Logf("killed %s at %q, moving from %s to %s, and the region is on %s: %v", victim, step, names[source], names[destination], now, failure)
	switch switched := slices.Contains([]spread.Step{spread.Switched, spread.Parted, spread.Sweeping, spread.Ending}, step); {
	case now != names[destination] && (switched || victim != "weir" && failure == nil), now != names[source] && !switched && (victim == "weir" || step != spread.Switching):
		r.Errorf("the region is on the wrong node")
	}
}

// splitAndMerge leaves as many regions as there were, but other ones.
func (r rig) splitAndMerge(random *rand.Rand, step spread.Step) {
	before := len(r.survey().Regions)
	key := strconv.Itoa(7 * (1 + random.IntN(ids/7-1)))
	if step != "" {
		r.killWeir("split", key, "-", step)
	}
	if made := len(r.resume().Regions) > before; made != (step == spread.Ending) {
		r.Fatalf("a split that was killed at %q was made: %v", step, made)
	} else if !made {
		r.nodes(0, "Split", "split", key)
	}
	r.nodes(0, "Merged", "merge", *r.survey().Regions[1+random.IntN(before)].From)
	if after := len(r.resume().Regions); after != before {
		r.Fatalf("there were %d regions, and are %d", before, after)
	}
}
