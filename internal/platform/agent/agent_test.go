package agent

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/platform"
	"github.com/weir/weir/internal/platform/embedded"
)

func open(t *testing.T) *Server {
	t.Helper()
	s, err := Open("agent", embedded.Platform{}, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func TestOnlyThoseWhoMayAreServed(t *testing.T) {
	t.Chdir(t.TempDir())
	s := open(t)
	for _, c := range []struct {
		token, header, value, request, body string
		want                                int
	}{
		{"secret", "Authorization", "Bearer secret", "GET http://harbour/v1/capacity", "", http.StatusOK},
		{"secret", "Authorization", "Bearer secre", "GET http://harbour/v1/capacity", "", http.StatusUnauthorized},
		{"secret", "Accept", "*/*", "GET http://127.0.0.1/v1/capacity", "", http.StatusUnauthorized},
		{"", "Accept", "*/*", "GET http://[::1]:7411/v1/capacity", "", http.StatusOK},
		{"", "Origin", "http://example.org", "POST http://127.0.0.1/v1/survey", "{}", http.StatusForbidden},
		{"", "Accept", "*/*", "GET http://example.org/v1/capacity", "", http.StatusForbidden},
		{"", "Accept", "*/*", "POST http://localhost/v1/survey", "{}", http.StatusBadRequest},
		{"", "Accept", "*/*", "POST http://localhost/v1/check", `{"version": 2}`, http.StatusBadRequest},
		{"", "Accept", "*/*", "POST http://localhost/v1/check", `{"version": 1, "chains": [{"parallelism": 1, "operators": [{"type": "filter", "settings": {}}]}]}`, http.StatusBadRequest},
		{"", "Accept", "*/*", "PUT http://localhost/v1/jobs/..%2Fx", `{"version": 1}`, http.StatusBadRequest},
	} {
		method, url, _ := strings.Cut(c.request, " ")
		request, answer := httptest.NewRequest(method, url, strings.NewReader(c.body)), httptest.NewRecorder()
		request.Header.Set(c.header, c.value)
		if s.Handler(c.token).ServeHTTP(answer, request); answer.Code != c.want {
			t.Errorf("%+v: got %d %s", c, answer.Code, answer.Body)
		}
	}
	if _, err := Open("agent", embedded.Platform{}, nil); !strings.Contains(fmt.Sprint(err), "another agent is using") {
		t.Errorf("a second agent on the folder: %v", err)
	}
}

// The fixture is what an agent kept of a job with every type of operator. It must run in every later release.
func TestAJobOfVersion1RunsWhenTheAgentStarts(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/v1")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	s := open(t)
	var r platform.Report
	for began := time.Now(); !r.State.Ended() && time.Since(began) < time.Minute; {
		r, _ = s.next(t.Context(), "kept-1")
	}
	got, _ := os.ReadFile("out.csv")
	if want, _ := os.ReadFile("want.csv"); r.State != platform.Complete || string(got) != string(want) {
		t.Errorf("the job is %s (%s), and wrote\n%s", r.State, r.Trouble, got)
	}
}

func TestACallerOfALaterReleaseIsToldSo(t *testing.T) {
	t.Chdir(t.TempDir())
	server := httptest.NewServer(open(t).Handler(""))
	defer server.Close()
	host, err := New(network.Target{Platform: network.Platform{Endpoint: document.Location{Text: server.URL}}})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ path, body, want string }{
		{"/v2/check", `{}`, "speaks protocol v1, and its caller v2"},
		{"/v1/jobs/a/rewind", `{}`, `no route POST "/v1/jobs/a/rewind"`},
		{"/v1/check", `{"version": 1, "priority": 3}`, `unknown field "priority"`},
		{"/v1/check", `{"version": 1, "chains": [{"parallelism": 1, "operators": [{"type": "limit", "settings": {"rows": 1, "ties": true}}]}]}`, `unknown field "ties"`},
	} {
		err := explain(host.client.JSON(t.Context(), http.MethodPost, c.path, json.RawMessage(c.body), nil))
		if text := fmt.Sprint(err); !diag.IsBadInput(err) || !strings.Contains(text, c.want) || !strings.Contains(text, "the same release") {
			t.Errorf("%s %s: got %v, want %s", c.path, c.body, err, c.want)
		}
	}
}
