package server

import (
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/draw"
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
	}
	parameters := []object{}
	for _, name := range regexp.MustCompile(`\{(\w+)\}`).FindAllStringSubmatch(path, -1) {
		parameters = append(parameters, object{"name": name[1], "in": "path", "required": true, "schema": object{"type": "string"}})
	}
	for _, p := range r.query {
		parameters = append(parameters, object{"name": p.name, "in": "query", "required": p.required, "description": p.doc, "schema": object{"type": p.kind}})
	}
	id := strings.ToLower(r.method) + strings.NewReplacer("/", "_", ".", "_", "{", "", "}", "").Replace(path)
	o := object{"operationId": id, "tags": []string{r.tag}, "summary": r.summary, "description": r.detail, "parameters": parameters, "responses": responses}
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
	t := reflect.TypeOf(value)
	name := strings.ToUpper(t.Name()[:1]) + t.Name()[1:]
	if d.schemas[name] == nil {
		d.schemas[name] = d.infer(t)
	}
	return &jsonschema.Schema{Ref: "#/components/schemas/" + name}
}

func (d *describer) infer(t reflect.Type) *jsonschema.Schema {
	states := &jsonschema.Schema{Type: "string"}
	for _, state := range service.States() {
		states.Enum = append(states.Enum, string(state))
	}
	s, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {Type: "object"}, reflect.TypeFor[document.Node](): {Types: []string{"object", "array", "string", "number", "boolean"}}, reflect.TypeFor[service.State](): states,
	}})
	if err != nil {
		d.err = err
		return &jsonschema.Schema{}
	}
	if t == reflect.TypeFor[service.Deployment]() {
		s.Properties["live"] = d.schema(draw.Live{})
	}
	loosen(s)
	return s
}

// loosen lets every object have more keys, which later versions may add.
func loosen(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if s.Properties != nil {
		s.AdditionalProperties = nil
	}
	loosen(s.Items)
	loosen(s.AdditionalProperties)
	for property := range maps.Values(s.Properties) {
		loosen(property)
	}
}
