package server

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/pilot"
	"github.com/weir/weir/internal/quality"
	"github.com/weir/weir/internal/service"
	"github.com/weir/weir/internal/version"
)

type object = map[string]any

// either is a body that has one of several types.
type either []any

// A describer gathers the schemas that routes refer to.
type describer struct {
	schemas map[string]*jsonschema.Schema
	err     error
}

// describe returns the OpenAPI document of some routes.
func describe(routes []route) (object, error) {
	d, paths, tags := describer{schemas: map[string]*jsonschema.Schema{}}, map[string]object{}, []object{}
	for i, r := range routes {
		path := strings.NewReplacer("{$}", "", "...}", "}").Replace(r.path)
		if paths[path] == nil {
			paths[path] = object{}
		}
		if i == 0 || r.tag != routes[i-1].tag {
			tags = append(tags, object{"name": r.tag})
		}
		operation := d.operation(r, path)
		operation["x-order"], paths[path][strings.ToLower(r.method)] = i, operation
	}
	return object{
		"openapi": "3.1.0", "tags": tags, "paths": paths, "security": []object{{"token": []string{}}, {}},
		"info":       object{"title": "Weir", "version": version.Release(), "description": "Plans streaming workflows, and runs them. Answers may gain keys, so pass over those that you do not know."},
		"components": object{"schemas": d.schemas, "securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}}},
	}, d.err
}

func (d *describer) operation(r route, path string) object {
	responses := object{"default": d.response(answer{"400 for a mistake, 401 without the token, 403 from another site, 404, 409, 413 past the limit on size, 429 when full, 503 at shutdown.", failure{}})}
	for status, a := range r.answers {
		responses[strconv.Itoa(status)] = d.response(a)
		if a.body != nil && r.internal {
			d.markInternal(a.body)
		}
	}
	parameters := []object{}
	for _, name := range regexp.MustCompile(`\{(\w+)\}`).FindAllStringSubmatch(path, -1) {
		parameters = append(parameters, object{"name": name[1], "in": "path", "required": true, "schema": object{"type": "string"}})
	}
	for _, p := range r.query {
		parameters = append(parameters, object{"name": p.name, "in": "query", "required": p.required, "description": p.doc, "schema": object{"type": p.kind}})
	}
	id := strings.ToLower(r.method) + strings.NewReplacer("/", "_", ".", "_", "{", "", "}", "").Replace(path)
	if path == "/" {
		id += "page"
	}
	o := object{"operationId": id, "tags": []string{r.tag}, "summary": r.summary, "description": r.detail, "parameters": parameters, "responses": responses}
	if r.internal {
		o["x-internal"], o["description"] = true, strings.TrimSpace("This route serves only the page, and may change in any release. "+r.detail)
	}
	if r.public {
		o["security"] = []object{}
	}
	var types []reflect.Type
	for _, part := range r.request {
		types = append(types, reflect.TypeOf(part))
	}
	sent := &jsonschema.Schema{Description: r.sent}
	if types != nil {
		sent = document.Schema(types...)
	}
	if slices.Contains(types, reflect.TypeFor[service.Request]()) {
		sent = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{sent, {Type: "object", Required: []string{"operators"}, Description: "The workflow itself."}}}
	}
	if types != nil || r.sent != "" {
		o["requestBody"] = object{"description": r.sent, "required": types == nil, "content": object{"application/json": object{"schema": sent}, "application/yaml": object{"schema": sent}}}
	}
	return o
}

func (d *describer) response(a answer) object {
	response := object{"description": a.doc}
	if kind, ok := a.body.(media); ok {
		response["content"] = object{string(kind): object{}}
	} else if a.body != nil {
		response["content"] = object{"application/json": object{"schema": d.schema(a.body)}}
	}
	return response
}

// schema returns a reference to that of a value's type.
func (d *describer) schema(value any) *jsonschema.Schema {
	switch value := value.(type) {
	case json.RawMessage:
		return &jsonschema.Schema{Description: "Any JSON."}
	case either:
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{d.schema(value[0]), d.schema(value[1])}}
	}
	name := schemaName(value)
	if d.schemas[name] == nil {
		d.schemas[name] = d.infer(reflect.TypeOf(value))
	}
	return &jsonschema.Schema{Ref: "#/components/schemas/" + name}
}

// schemaName becomes that of a type in the clients that users generate.
func schemaName(value any) string {
	switch value.(type) {
	case quality.Report:
		return "QualityReport"
	case pilot.Summary:
		return "DeploymentSummary"
	}
	name := reflect.TypeOf(value).Name()
	return strings.ToUpper(name[:1]) + name[1:]
}

func (d *describer) markInternal(body any) {
	if s := d.schemas[schemaName(body)]; s != nil {
		s.Extra = object{"x-internal": true}
	}
}

func (d *describer) infer(t reflect.Type) *jsonschema.Schema {
	states := &jsonschema.Schema{Type: "string"}
	for _, state := range service.States() {
		states.Enum = append(states.Enum, string(state))
	}
	s, err := draw.Schema(t, map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[service.State](): states})
	if err != nil {
		d.err = err
		return &jsonschema.Schema{}
	}
	if t == reflect.TypeFor[service.Deployment]() {
		s.Properties["live"] = d.schema(draw.Live{})
	}
	return s
}
