package provider

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestAnnouncePostsTheDocumentedJSON(t *testing.T) {
	got := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, password, _ := r.BasicAuth()
		got <- strings.Join([]string{r.Method, r.URL.Path, password, r.Header.Get("Content-Type"), string(body)}, " ")
	}))
	defer server.Close()
	t.Setenv("TOKEN", secret)
	e := Event{
		ID: "7", Table: "ais", Change: "move", Phase: "end", Outcome: "done", Range: "[10, 20)", From: "a", To: "b",
		At: time.Date(2026, 6, 1, 14, 0, 0, 0, time.FixedZone("", 7200)),
	}
	if err := Announce(t.Context(), strings.Replace(server.URL, "//", "//weir:${TOKEN}@", 1)+"/hooks/${TOKEN}", e); err != nil {
		t.Fatal(err)
	}
	want := "POST /hooks/" + secret + " " + secret + ` application/json {"version":1,"id":"7","table":"ais","change":"move","phase":"end",` +
		`"outcome":"done","range":"[10, 20)","from":"a","to":"b","at":"2026-06-01T12:00:00Z"}`
	if request := <-got; request != want {
		t.Errorf("got  %s\nwant %s", request, want)
	}
}

func TestAnnounceTriesAgainOnlyWhatMayPass(t *testing.T) {
	const silence = 0
	for _, c := range []struct {
		answers []int
		want    string
	}{
		{[]int{503, 429, 204}, ""},
		{[]int{silence, 200}, ""},
		{[]int{500, 500, 500}, "${HOOK} answered 500 Internal Server Error"},
		{[]int{404}, "answered 404"},
		{[]int{307}, "follows no redirect"},
	} {
		var calls atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			w.Header().Set("Location", "/elsewhere")
			if code := c.answers[min(int(calls.Add(1)), len(c.answers))-1]; code != silence {
				w.WriteHeader(code)
			} else {
				<-r.Context().Done()
			}
		}))
		t.Setenv("HOOK", server.URL+"/"+secret)
		if err := Announce(t.Context(), "${HOOK}", Event{}); c.want != "" {
			wantError(t, err, c.want)
		} else if err != nil {
			t.Errorf("%v: %v", c.answers, err)
		}
		if server.Close(); int(calls.Load()) != len(c.answers) {
			t.Errorf("%v: %d calls", c.answers, calls.Load())
		}
	}
}

func TestAnnounceShowsNoPartOfASecretAddress(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	t.Setenv("HOOK", server.URL+"/"+secret)
	untrusted := Announce(t.Context(), "${HOOK}", Event{})
	server.Close()
	for want, err := range map[string]error{"not trusted": untrusted, "connection refused": Announce(t.Context(), "${HOOK}", Event{})} {
		if wantError(t, err, want); err != nil && strings.Contains(err.Error(), "127.0.0.1") {
			t.Errorf("%v shows the host", err)
		}
	}
}

func TestCheckWebhook(t *testing.T) {
	for webhook, want := range map[string]string{
		"example.com/hook":                      "not a web address",
		"ftp://example.com":                     "not a web address",
		"https://example.com/${NO_SUCH_TOKEN}":  "NO_SUCH_TOKEN is not set",
		"https://me:" + secret + "@example.com": "would be kept with its password",
	} {
		wantError(t, CheckWebhook(webhook), want)
	}
}
