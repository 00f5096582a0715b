package agent

import (
	"encoding/json"
	"io"
	"net/http"
	"regexp"

	"github.com/weir/weir/internal/diag"
)

// An agent and its caller may be of different releases. Within a version of the protocol, which begins each
// path, a release may add routes and keys. So an agent refuses what it does not know, and never runs a job in part.
const (
	protocol = "/v1"
	upgrade  = "give the agent the same release of Weir as its caller"
)

// decode reads a request, all of whose keys must be known.
func decode(body io.Reader, request any) error {
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(request); err != nil {
		return diag.Errorf(diag.Pos{}, "the agent cannot read the request (%v); %s", err, upgrade)
	}
	return nil
}

// unknownRoute answers whatever no route does.
func unknownRoute(w http.ResponseWriter, r *http.Request) {
	switch asked := regexp.MustCompile(`^/v\d+\b`).FindString(r.URL.Path); asked {
	case "":
		http.NotFound(w, r)
	case protocol:
		reply(w, nil, diag.Errorf(diag.Pos{}, "the agent has no route %s %q; %s", r.Method, r.URL.Path, upgrade))
	default:
		reply(w, nil, diag.Errorf(diag.Pos{}, "the agent speaks protocol %s, and its caller %s; %s", protocol[1:], asked[1:], upgrade))
	}
}
