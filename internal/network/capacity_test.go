package network

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/weir/weir/internal/document"
)

const nodes = `{"nodes": [
	{"name": "a", "partitions": ["gpu"], "state": ["MIXED"], "cpus": 8, "alloc_cpus": 2, "real_memory": 4096, "gres": "gpu:3"},
	{"name": "b", "partitions": ["full"], "state": ["ALLOCATED"], "cpus": 8, "alloc_cpus": 8, "real_memory": 4096}]}`

func survey(t *testing.T, platforms string, s Survey) string {
	t.Helper()
	root, err := document.Parse("n.yaml", []byte("sites: [{name: hq, platforms: ["+platforms+"]}]"))
	if err != nil {
		t.Fatal(err)
	}
	var n Network
	if _, err := document.Decode(root, &n); err != nil {
		t.Fatal(err)
	}
	if err := n.Check([]string{"flink", "spark"}); err != nil {
		return err.Error()
	}
	before := fmt.Sprint(n.Targets())
	free, warnings, err := n.Free(t.Context(), s)
	if fmt.Sprint(n.Targets()) != before {
		t.Error("the stated network was changed")
	}
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%d: %s", len(free.Targets()), free.Offer()+strings.Join(warnings, "; "))
}

func TestWhatIsFree(t *testing.T) {
	mux := http.NewServeMux()
	for path, answer := range map[string]string{
		"/overview":             `{"slots-total": 8, "slots-available": 5}`,
		"/busy/overview":        `{"slots-total": 8, "slots-available": 0}`,
		"/other/overview":       `{}`,
		"/openapi/v3":           `{"paths": {"/slurm/v0.0.41/nodes/": {}}}`,
		"/slurm/v0.0.41/nodes/": nodes,
		"/slurm/v0.0.40/nodes":  nodes,
	} {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, answer) })
	}
	mux.HandleFunc("/stale/nodes", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) })
	server, gone := httptest.NewServer(mux), httptest.NewServer(nil)
	defer server.Close()
	gone.Close()
	t.Setenv("UP", server.URL)
	t.Setenv("GONE", gone.URL)
	const refused = "${GONE} refused the connection; check that it runs, and on that port"
	lenient := Survey{Lenient: true}
	for _, c := range []struct {
		keys   string
		survey Survey
		want   string
	}{
		{`cores: 2`, Survey{}, "1: "},
		{`endpoint: "${UP}"`, Survey{}, "1: hq/flink has 5 cores"},
		{`endpoint: "${UP}", cores: 1, memory: 2GB, gpus: 1`, Survey{}, "1: hq/flink has 1 core, 2 GB, 1 GPU"},
		{`endpoint: "${UP}", cores: 32`, Survey{Held: map[string]float64{"hq/flink": 2}}, "1: hq/flink has 7 cores"},
		{`endpoint: "${UP}"`, Survey{Held: map[string]float64{"hq/flink": 6}}, "1: hq/flink has 8 cores"},
		{`endpoint: "${UP}/busy", cores: 4`, Survey{}, "0: hq/flink is left out, since it has nothing free"},
		{`endpoint: "${UP}/other"`, Survey{}, "cannot tell what is free on hq/flink: ${UP}/other does not list its slots; it must be Flink's REST API, which is on port 8081 by default"},
		{`endpoint: "${GONE}", cores: 4`, Survey{}, "cannot tell what is free on hq/flink: " + refused},
		{`endpoint: "${GONE}", cores: 4`, lenient, "1: hq/flink is planned with its stated cores, since it cannot be asked: " + refused},
		{`endpoint: "${GONE}"`, lenient, "0: hq/flink is left out, since it states no cores and cannot be asked: " + refused},
		{`slurm: "${UP}"`, Survey{}, "1: hq/flink has 6 cores, 4.29 GB, 3 GPUs"},
		{`slurm: "${UP}/slurm/v0.0.40/nodes", cores: 9, memory: 1GB, gpus: 0`, Survey{}, "1: hq/flink has 6 cores, 1 GB"},
		{`slurm: "${UP}", endpoint: "${UP}", memory: 9GB, gpus: 9`, Survey{}, "1: hq/flink has 5 cores, 4.29 GB, 3 GPUs"},
		{`slurm: "${UP}", endpoint: "${UP}", partition: full`, Survey{}, "0: hq/flink is left out, since it has nothing free"},
		{`slurm: "${UP}", partition: gpus`, lenient, `n.yaml:1:73: Slurm has no partition "gpus"; did you mean "gpu"?`},
		{`slurm: "${UP}/stale/nodes"`, Survey{}, "cannot tell what is free on hq/flink: ${UP}/stale/nodes could not ask slurmctld (500); check that it runs, and that the token is current: scontrol token makes a new one"},
		{`slurm: absent.json`, lenient, `n.yaml:1:53: slurm: cannot read "absent.json": no such file or directory; give a file, slurmrestd's http:// or https:// URL, or the word sinfo`},
		{`price: 1`, Survey{}, `n.yaml:1:32: key "cores" is missing: the cores that Weir may use`},
		{`cores: 1, partition: gpu`, Survey{}, `n.yaml:1:67: a partition is Slurm's; say where to ask, as in slurm: sinfo`},
		{`cores: 1, token: hunter2`, Survey{}, `n.yaml:1:63: a token cannot be written in a file; put it in an environment variable, and write token: "${MY_TOKEN}"`},
		{`cores: 1, checkpoints: saved`, Survey{}, `n.yaml:1:69: checkpoints is read on the flink machines, so it must be an absolute path or a URL such as s3://bucket/weir`},
	} {
		if got := survey(t, "{type: flink, "+c.keys+"}", c.survey); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.keys, got, c.want)
		}
	}
}

func TestAllAreAskedAtOnce(t *testing.T) {
	var arrived sync.WaitGroup
	arrived.Add(2)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		arrived.Done()
		if arrived.Wait(); r.URL.Path == "/overview" {
			fmt.Fprint(w, `{"slots-available": 5}`)
		} else {
			fmt.Fprint(w, nodes)
		}
	}))
	defer server.Close()
	got := survey(t, fmt.Sprintf(`{type: flink, endpoint: %q}, {type: spark, slurm: "%[1]s/nodes"}`, server.URL), Survey{})
	if want := "2: hq/flink has 5 cores; hq/spark has 6 cores, 4.29 GB, 3 GPUs"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
