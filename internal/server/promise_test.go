package server_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/weir/weir/internal/promise"
)

var _ = flag.Bool("rewrite", false, "add new routes and metrics to testdata/promised")

func TestPromisedRoutes(t *testing.T) {
	type body struct {
		Content map[string]struct{ Schema *jsonschema.Schema }
	}
	var api struct {
		Paths map[string]map[string]struct {
			OperationID string
			Internal    bool `json:"x-internal"`
			Parameters  []struct {
				Name, In string
				Required bool
				Schema   *jsonschema.Schema
			}
			RequestBody body
			Responses   map[string]body
		}
		Components struct{ Schemas map[string]*jsonschema.Schema }
	}
	r := serve(t, nil)
	r.check(json.Unmarshal([]byte(r.call("GET /openapi.json", "").is(200).text), &api))

	var facts []string
	for path, methods := range api.Paths {
		for method, o := range methods {
			if o.Internal {
				continue
			}
			route := strings.ToUpper(method) + " " + path
			facts = append(facts, route+" is "+o.OperationID)
			for _, p := range o.Parameters {
				if p.In != "query" {
					continue
				}
				if facts = append(facts, fmt.Sprintf("%s ?%s: %s", route, p.Name, p.Schema.Type)); !p.Required {
					facts = append(facts, fmt.Sprintf("%s ?%s: optional", route, p.Name))
				}
			}
			facts = append(facts, promise.Sent(route+" takes", o.RequestBody.Content["application/json"].Schema)...)
			for status, response := range o.Responses {
				if response.Content == nil {
					facts = append(facts, route+" "+status)
				}
				for media, content := range response.Content {
					if content.Schema == nil {
						facts = append(facts, route+" "+status+" "+media)
					}
					facts = append(facts, promise.Given(route+" "+status, content.Schema)...)
				}
			}
		}
	}
	for name, s := range api.Components.Schemas {
		if s.Extra["x-internal"] == nil {
			facts = append(facts, promise.Given(name, s)...)
		}
	}
	promise.Keep(t, "../../testdata/promised/routes.txt", facts)
}
