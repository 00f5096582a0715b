//go:build integration

package serve_test

import (
	"bytes"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/jsonschema-go/jsonschema"
)

const token = "a-token-for-these-tests"

// secure starts the service with TLS and a token.
func (s *service) secure(flags ...string) *service {
	s.write("token", token+"\n")
	openssl := exec.Command("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "key.pem", "-out", "cert.pem",
		"-subj", "/CN=weir", "-addext", "subjectAltName=IP:127.0.0.1")
	openssl.Dir = s.folder
	s.check(openssl.Run())
	return s.start(append(flags, "--token-file", "token", "--tls-cert", "cert.pem", "--tls-key", "key.pem")...)
}

func (s *service) curl(method, path string, args ...string) (status int, body []byte) {
	s.Helper()
	curl := exec.Command("curl", append([]string{"-sS", "--noproxy", "*", "--cacert", "cert.pem", "-H", "Authorization: Bearer " + token, "-w", "%{http_code}", "-X", method, s.url + path}, args...)...)
	curl.Dir = s.folder
	out, err := curl.CombinedOutput()
	if err != nil {
		s.Fatalf("%s %s: %v: %s", method, path, err, out)
	}
	status, _ = strconv.Atoi(string(out[len(out)-3:]))
	return status, out[:len(out)-3]
}

// A driver holds each answer against the OpenAPI document, and notes which of its operations are left.
type driver struct {
	*service
	paths   map[string]map[string]operation
	schemas map[string]*jsonschema.Schema
	left    map[string]bool
}

type operation struct {
	Responses map[string]struct {
		Content map[string]struct{ Schema *jsonschema.Schema }
	}
}

func newDriver(s *service) *driver {
	_, text := s.curl("GET", "/openapi.json")
	loaded, err := openapi3.NewLoader().LoadFromData(text)
	s.check(err)
	s.check(loaded.Validate(s.Context()))
	api := decode[struct {
		Paths      map[string]map[string]operation
		Components struct{ Schemas map[string]*jsonschema.Schema }
	}](s.T, bytes.ReplaceAll(text, []byte("#/components/schemas/"), []byte("#/$defs/")))
	d := &driver{s, api.Paths, api.Components.Schemas, map[string]bool{}}
	for path, methods := range d.paths {
		for method := range methods {
			d.left[strings.ToUpper(method)+" "+path] = true
		}
	}
	return d
}

// do calls "METHOD /path", and wants a status and a part of the body.
func (d *driver) do(line string, status int, part string, args ...string) []byte {
	d.Helper()
	method, target, _ := strings.Cut(line, " ")
	got, body := d.curl(method, target, args...)
	if got != status || !bytes.Contains(body, []byte(part)) {
		d.Fatalf("%s: got %d, want %d with %s: %.500s", line, got, status, part, body)
	}
	path, _, _ := strings.Cut(target, "?")
	for pattern, methods := range d.paths {
		if !regexp.MustCompile("^" + regexp.MustCompile(`\{\w+\}`).ReplaceAllString(strings.Replace(pattern, "{entry}", ".+", 1), "[^/]+") + "$").MatchString(path) {
			continue
		}
		delete(d.left, method+" "+pattern)
		response, described := methods[strings.ToLower(method)].Responses[strconv.Itoa(status)]
		if !described && status < 400 {
			d.Errorf("%s: the document lacks status %d", line, status)
		} else if !described {
			response = methods[strings.ToLower(method)].Responses["default"]
		}
		if schema := response.Content["application/json"].Schema; schema != nil {
			resolved, err := (&jsonschema.Schema{AllOf: []*jsonschema.Schema{schema}, Defs: d.schemas}).Resolve(nil)
			if d.check(err); resolved.Validate(decode[any](d.T, body)) != nil {
				d.Errorf("%s is not as described: %v", line, resolved.Validate(decode[any](d.T, body)))
			}
		}
	}
	return body
}

// copy puts a file of the repository's examples where the service may read it, and returns its name.
func (d *driver) copy(example string) string {
	data, err := os.ReadFile(filepath.Join("../../examples", example))
	d.check(err)
	return filepath.Base(d.write(filepath.Base(example), string(data)))
}

// detectFaults finds two that Tuesday's readings were given: a flow that is wrong for its speed, and a stuck thermometer.
func (d *driver) detectFaults() {
	monday, tuesday := "from="+d.copy("pumps/data/monday.csv.gz"), "from="+d.copy("pumps/data/tuesday.csv.gz")
	d.write("pumps.json", string(d.do("POST /quality/learn?"+monday, 200, `"rows":4320`)))
	d.do("POST /quality/score?model=pumps.json&"+monday, 200, `"errors":0`)
	d.do("POST /quality/score?model=pumps.json&"+tuesday, 200, "row 1203, flow is 23.1")
	d.do("POST /quality/health?by=pump&"+monday, 200, `"errors":0`)
	d.do("POST /quality/health?by=pump&"+tuesday, 200, "stuck since")
}

// mineOrders finds the model behind a noisy log, and holds to it a clean one that the true model makes.
func (d *driver) mineOrders() {
	log, model := "log="+d.copy("orders/log.csv"), "model="+d.copy("orders/model.ptml")
	found := decode[struct{ PNML string }](d.T, d.do("POST /process/discover?pnml=true&"+log, 200, `"miner":"inductive","noise":0.1`))
	made := decode[struct {
		Text string `json:"log_text"`
	}](d.T, d.do("POST /process/generate?cases=50&"+model, 200, `"cases":50`))
	d.write("found.pnml", found.PNML)
	d.write("clean.xes", made.Text)
	d.do("POST /process/check?log=clean.xes&model=found.pnml", 200, `"fitting":50,"deviating":0`)
	d.do("POST /process/check?results=true&"+log+"&"+model, 200, `"fitting":284,"deviating":16`)
	d.do("POST /process/predict?top=1&"+log, 200, `"next":[{"activity":"check order"`, "-d", `{"prefix": ["receive order"]}`)
	d.do("POST /process/check?log=clean.xes&model=token", 400, "service's own")
}

func TestCurlAloneDrivesEveryRoute(t *testing.T) {
	s := newService(t).secure()
	d := newDriver(s)
	for path, part := range map[string]string{
		"/": "<title>Weir", "/docs": "<title>Weir", "/page/app.js": "import", "/openapi.json": "3.1.0", "/healthz": "ok", "/metrics": "go_goroutines",
		"/files": "zigzag", "/schema/goal": "minimize",
	} {
		d.do("GET "+path, 200, part)
	}
	for kind, c := range map[string][3]string{
		"network":    {"@" + s.example("network.yaml"), "sites/region/platforms/embedded/price", "0.01"},
		"dictionary": {"operators: [{type: filter}]", "operators/filter/selectivity", "0.25"},
		"dataschema": {"feature: [{name: sog, type: FLOAT, presence: {minCount: 1}}]", "feature/sog/presence/minFraction", "0.5"},
		"optcfg":     {`{"minimize": "latency"}`, "algorithm", "astar"},
	} {
		one := "/" + kind + "/mine"
		d.do("POST /"+kind+"?name=mine", 201, "mine", "--data-binary", c[0])
		d.do("PUT "+one+"2", 201, "mine2", "--data-binary", c[0])
		d.do("DELETE "+one+"2", 204, "")
		d.do("GET /"+kind+"?q=min", 200, "mine")
		d.do("DELETE "+one+"/"+c[1], map[bool]int{true: 200, false: 404}[kind == "network"], "")
		d.do("PUT "+one+"/"+c[1], 201, "mine", "-d", c[2])
		d.do("DELETE "+one+"/"+c[1], 200, "mine")
		d.do("PUT "+one+"/"+c[1], 201, "mine", "-d", c[2])
		d.do("GET "+one+"/"+c[1], 200, c[2])
	}

	rows := url.QueryEscape(s.example("data/*.csv.gz"))
	d.do("POST /quality/infer?name=ships&from="+rows, 200, "floatDomain")
	d.do("POST /quality/check?schema=mine&from="+rows, 200, "SCHEMA_NEW_COLUMN")
	d.do("POST /quality/drift?schema=ships&against="+rows+"&from="+rows, 200, `"errors":0`)
	d.do("GET /quality/reports", 200, "drift")
	for suffix, part := range map[string]string{"": "anomalyInfo", "/text": "New column", "/html": "<svg"} {
		d.do("GET /quality/reports/1"+suffix, 200, part)
	}

	d.detectFaults()
	d.mineOrders()

	file := "file=" + url.QueryEscape(s.example("workflow.yaml"))
	type named struct{ ID, Name string }
	done := decode[named](t, d.do("POST /workflow?pareto=money,latency&"+file, 200, `"status":"optimal"`)).ID
	held := decode[named](t, d.do("POST /workflow?start=false&network=mine&dictionary=mine&optcfg=mine&"+file, 202, "held")).ID
	killed := decode[named](t, d.do("POST /workflow?start=false&"+file, 202, "held")).ID
	d.do("POST /pause?id="+killed, 200, killed)
	d.do("POST /kill?id="+killed, 200, "killed")
	d.do("POST /workflow?"+file, 422, "infeasible", "-d", `{"optcfg": {"limits": {"latency": "1ms"}}}`)
	d.do("POST /check?"+file, 200, "name: other", "-d", `{"edits": [{"path": ["name"], "value": "other"}]}`)
	d.do("POST /check?file=token", 400, "service's own")
	d.do("GET /network", 403, "another site", "-H", "Origin: https://other.example")
	job := "/deployments/" + decode[named](t, d.do("POST /deployments?adapt=true&window=1s&file="+url.QueryEscape(s.example("live.yaml")), 201, "running")).Name

	if s.end(syscall.SIGKILL) == nil {
		t.Fatal("it outlived SIGKILL")
	}
	s.secure()
	d.do("GET /network/mine", 200, "0.01")
	d.do("GET /dictionary/mine", 200, "0.25")
	d.do("GET /optcfg/mine", 200, "astar")
	d.do("GET /dataschema/mine", 200, "0.5")
	d.do("GET /quality/reports/2", 200, "driftSkewInfo")
	d.do("GET /plan?id="+done, 200, `"pareto"`)
	d.do("GET /progress?id="+killed, 200, "killed")
	d.do("POST /start?id="+held, 200, held)
	eventually(t, "the held one", func() bool {
		return bytes.Contains(d.do("GET /plan?id="+held, 200, held), []byte(`"algorithm":"astar"`))
	})
	d.do("GET /progress", 200, done)
	eventually(t, "its rates", func() bool { return bytes.Contains(d.do("GET "+job, 200, "running"), []byte("planned_rows_per_s")) })
	d.do("GET /deployments", 200, "harbour-watch")
	d.do("GET "+job+"/decisions", 200, "hold")
	d.do("GET /pilots", 200, "harbour-watch")
	d.do("POST "+job+"/stop", 200, "stopped")
	d.do("GET "+job+"/events", 200, "event: status")
	d.do("GET "+job+"/output", 200, "")
	d.do("GET "+job+"/log", 200, "stopped")
	d.do("DELETE "+job, 200, "stopped")
	if len(d.left) > 0 {
		t.Errorf("never called: %v", slices.Sorted(maps.Keys(d.left)))
	}

	s.check(s.end(syscall.SIGTERM))
	for line := range bytes.Lines(s.log.Bytes()) {
		if entry := decode[map[string]any](t, line); entry["level"] != "INFO" || bytes.Contains(line, []byte(token)) {
			t.Errorf("it logged %s", line)
		}
	}
}

func TestPrometheusScrapesIt(t *testing.T) {
	s := newService(t).secure()
	s.curl("POST", "/workflow?file="+url.QueryEscape(s.example("workflow.yaml")))
	s.curl("POST", "/deployments?file="+url.QueryEscape(s.example("live.yaml")))
	s.write("prometheus.yml", fmt.Sprintf(`scrape_configs:
  - job_name: weir
    scrape_interval: 1s
    scheme: https
    authorization: {credentials_file: token}
    tls_config: {ca_file: cert.pem}
    static_configs: [{targets: [%q]}]
`, strings.TrimPrefix(s.url, "https://")))
	free, err := net.Listen("tcp", "127.0.0.1:0")
	s.check(err)
	s.check(free.Close())
	prometheus := exec.Command("prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address="+free.Addr().String())
	prometheus.Dir = s.folder
	s.check(prometheus.Start())
	defer func() { _, _ = prometheus.Process.Kill(), prometheus.Wait() }()
	for _, query := range []string{
		`up{job="weir"} == 1`, `weir_optimizations_ended_total{state="done"} == 1`, `weir_http_requests_total{route="POST /workflow",code="200"} == 1`,
		`weir_deployments{state="running"} == 1`, `weir_operator_rows_per_second{operator="ais"} > 50 < 200`, `weir_optimization_duration_seconds_count == 1`,
	} {
		eventually(t, query, func() bool {
			out, _ := exec.Command("curl", "-s", "--noproxy", "*", "--data-urlencode", "query="+query, free.Addr().String()+"/api/v1/query").Output()
			return bytes.Contains(out, []byte(`"value"`))
		})
	}
}
