//go:build integration

package nodes_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weir/weir/internal/table/provider"
	"github.com/weir/weir/internal/table/spread"
)

func TestMistakesAreRefusedAndChangeNothing(t *testing.T) {
	r := newRig(t, 0)
	r.nodes(2, "has no nodes; add one", "show")
	r.nodes(2, "has no nodes; add one", "split", "5")
	r.nodes(2, "would be kept with its password", "add", "second", "postgres://weir:secret@127.0.0.1/x")
	r.nodes(2, "cannot name a node", "add", "a b", r.Nodes()[1])
	r.nodes(2, `that database is the node "first" already`, "add", "twin", r.Nodes()[0]+"&application_name=twin")
	r.nodes(0, "Added", "add", "second", r.Nodes()[1])
	r.nodes(2, `that database is the node "second" already`, "add", "twin", r.Nodes()[1])
	r.nodes(2, "does not have this node's rows", "add", "second", r.Nodes()[2])
	r.nodes(0, "Node second is at", "add", "second", r.Nodes()[1]+"&application_name=again")
	r.nodes(2, `its regions go by id: cannot convert 'x'`, "split", "x")
	r.nodes(2, `no node "secnod"; did you mean "second"?`, "move", "1", "secnod")
	r.nodes(2, "no region comes before", "merge", "1")
	r.nodes(0, "Split every id at -5", "split", "-5")
	r.nodes(2, "starts there already", "split", "-5")
	r.nodes(2, "not a web address", "set", "--webhook", "ftp://127.0.0.1")
	r.on(1, "WITH stray AS (INSERT INTO TIER_rows VALUES (9, 0, 0)) SELECT 0")
	r.nodes(1, "has rows of id ≥ -5 that the router does not know of", "move", "1", "second")
	if s := r.survey(); len(s.Nodes) != 2 || len(s.Regions) != 2 || s.Untidy != nil || r.on(1, "SELECT count(*) FROM TIER_rows") != 1 {
		t.Errorf("%+v", s)
	}
}

func TestBusyKeysAreSharedOutAndAnnounced(t *testing.T) {
	r := newRig(t, 1)
	var mu sync.Mutex
	var events []string
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		var e provider.Event
		err := json.NewDecoder(request.Body).Decode(&e)
		v, _ := view(r.name)
		tier, _ := v.Nodes()
		now, _ := tier.Activity(request.Context())
		mu.Lock()
		defer mu.Unlock()
		if events = append(events, strings.TrimSpace(fmt.Sprint(e.Change, " ", e.Phase, " ", e.Outcome))); err != nil || e.Table != r.name || !strings.Contains(now.Changing, e.Range) {
			t.Errorf("%+v came during %q: %v", e, now.Changing, err)
		}
	}))
	defer hook.Close()
	r.nodes(0, "", "set", "--webhook", hook.URL)
	r.fill(0, 5000, fresh)
	for range 40 {
		r.sql(0, "UPDATE 1000", "UPDATE T SET v = v + 1 WHERE id < 1000")
	}
	r.nodes(0, "It takes 1 move", "balance")
	if mu.Lock(); events != nil {
		t.Errorf("a proposal made %q", events)
	}
	mu.Unlock()
	r.nodes(0, "Made 1 move", "balance", "--apply")
	r.nodes(0, "The nodes are in balance", "balance")
	// The second node has about half of the busy keys, whatever else it has.
	if busy := r.on(1, "SELECT count(*) FROM TIER_rows WHERE c0 < 1000"); busy < 380 || busy > 620 {
		t.Errorf("it has %d", busy)
	}
	r.killWeir("move", "0", map[bool]string{true: "first", false: "second"}[r.survey().Regions[0].Node == "second"], spread.Copied)
	r.nodes(0, "Undoing the move", "resume")
	mu.Lock()
	defer mu.Unlock()
	if want := []string{"split start", "split end done", "move start", "move end done", "move start", "move end undone"}; !slices.Equal(events[max(0, len(events)-6):], want) {
		t.Errorf("announced %q", events)
	}
	r.sql(0, "\n5000,40000\n", "SELECT count(*), sum(v) FROM T ")
}

func TestNodesAreBorrowedAndGivenBack(t *testing.T) {
	r := newRig(t, 1)
	dir := t.TempDir()
	lender, calls := filepath.Join(dir, "lend"), filepath.Join(dir, "calls")
	r.must(os.WriteFile(lender, fmt.Appendf(nil, `#!/bin/sh
echo "$1" >>%s
case $1 in
acquire) echo 'third %s' ;;
releasable) echo third ;;
esac
`, calls, r.Nodes()[2]), 0o700))
	r.fill(0, 9000, fresh)
	size := r.survey().Nodes[0].Bytes
	r.nodes(0, "", "set", "--size", fmt.Sprintf("%.0fB", 0.6*size))
	r.nodes(0, "overloaded", "show")
	r.nodes(0, "Made 1 move", "balance", "--apply")
	r.nodes(3, `its node "second" cannot be released`, "drain", "second")

	r.fill(9000, 13_000, fresh)
	r.nodes(3, "No arrangement fits", "balance")
	r.nodes(0, "Added the node third", "balance", "--apply", "--provider", lender)
	for _, n := range r.survey().Nodes {
		if n.Bytes > n.MostBytes || n.Draining || n.Provided != (n.Name == "third") {
			t.Errorf("%+v", n)
		}
	}
	r.nodes(0, "The nodes are in balance", "balance", "--apply", "--provider", lender)
	r.sql(0, "DELETE 9750", "DELETE FROM T WHERE id % 4 > 0")
	r.nodes(0, "Removed the node third", "balance", "--apply", "--provider", lender)
	if said, err := os.ReadFile(calls); err != nil || strings.Count(string(said), "acquire") != 1 || strings.Count(string(said), "release\n") != 1 {
		t.Errorf("the provider was called for %q, %v", said, err)
	}

	r.nodes(0, "Removed the node first", "drain", "first") // which goes on routing
	r.nodes(3, "cannot be released", "drain", "second")
	r.sql(0, "\n3250\n", "SELECT count(*) FROM T ")
	if r.on(2, "SELECT count(*) FROM pg_class WHERE relname LIKE 'TIER%'") > 0 || r.on(1, "SELECT count(*) FROM TIER_rows") != 3250 {
		t.Error("the rows are not all on the second node")
	}
	r.nodes(0, "Added", "add", "first", r.Nodes()[0])
	r.nodes(0, "Removed the node second", "drain", "second")
	r.sql(0, "\n3250\n", "SELECT count(*) FROM T ")
}
