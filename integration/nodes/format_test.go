//go:build integration

package nodes_test

import (
	"net/url"
	"os"
	"strings"
	"testing"
)

func TestFormatVersion2StillOpens(t *testing.T) {
	r := newRig(t, 0)
	words := []string{"PASSWORD", r.Password}
	for i, digit := range []string{"0", "1"} {
		address, err := url.Parse(r.PostgresNodes[i])
		r.must(err)
		words = append(words, "ADDRESS"+digit, r.Nodes()[i], "PORT"+digit, address.Port())
	}
	r.session(0)("DROP TABLE TIER_state, TIER_streams, TIER_rows")
	for server, name := range []string{"router", "node"} {
		dump, err := os.ReadFile("testdata/v2/" + name + ".sql")
		r.must(err)
		r.session(server)(strings.NewReplacer(words...).Replace(string(dump)))
	}
	r.sql(0, "id,v\n-5,1\n7,2\n70,\n", "SELECT id, v FROM T ORDER BY id")
	if s := r.survey(); len(s.Regions) != 3 || s.Regions[1].Range != "0 ≤ id < 50" || s.Regions[1].Node != "second" || s.Nodes[1].MostBytes != 1<<30 {
		t.Errorf("it has %+v", s)
	}
	r.nodes(0, "Moved id ≥ 50", "move", "70", "second")
	r.sql(0, "UPDATE 3", "UPDATE T SET v = 1")
}
