package flink

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/weir/weir/internal/acceptance/fuzztest"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/network"
)

// FuzzReplies changes one of a recorded cluster's replies. A reading of the job then either fails, or is whole and can be saved.
func FuzzReplies(f *testing.F) {
	text, err := os.ReadFile("testdata/2.2/query.jsonl")
	fuzztest.Must(f, err)
	id := regexp.MustCompile(`GET /jobs/(\w{32})`).FindStringSubmatch(string(text))[1]
	var recorded []reply
	for line := range strings.Lines(string(text)) {
		var r reply
		fuzztest.Must(f, json.Unmarshal([]byte(line), &r))
		f.Add(uint8(len(recorded)), []byte(r.Reply), uint16(0))
		if huge := regexp.MustCompile(`("RUNNING"|"start-time"):\d{13}`).ReplaceAll(r.Reply, []byte("$1:9223372036854775807")); len(huge) > len(r.Reply) {
			f.Add(uint8(len(recorded)), huge, uint16(0))
		}
		if wide := bytes.Replace(r.Reply, []byte(`"parallelism":`), []byte(`"parallelism":9999`), 1); bytes.Contains(wide, []byte(`"vertices"`)) {
			f.Add(uint8(len(recorded)), wide, uint16(0))
		}
		recorded = append(recorded, r)
	}
	var changed atomic.Pointer[reply]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		found := reply{Code: http.StatusOK, Reply: []byte("[]")}
		for _, r := range append(recorded[:len(recorded):len(recorded)], *changed.Load()) {
			if r.Ask == request.Method+" "+request.RequestURI {
				found = r
			}
		}
		w.WriteHeader(found.Code)
		_, _ = w.Write(found.Reply) // the client reports what it does not get
	}))
	defer server.Close()
	client, err := network.Platform{Endpoint: document.Location{Text: server.URL}}.Client()
	fuzztest.Must(f, err)
	f.Fuzz(func(t *testing.T, which uint8, text []byte, twist uint16) {
		text = fuzztest.Twist(t, text, twist)
		was := recorded[int(which)%len(recorded)]
		changed.Store(&reply{was.Ask, was.Code, text})
		s, err := (&Cluster{client: client}).Job(id).Vitals(t.Context())
		if err != nil {
			return
		}
		for _, v := range s.Vertices {
			if len(v.Tasks) != v.Parallelism || v.Parallelism > mostTasks {
				t.Fatalf("%q has %d of %d tasks", v.Name, len(v.Tasks), v.Parallelism)
			}
		}
		_, err = json.Marshal(s)
		fuzztest.Must(t, err)
	})
}
