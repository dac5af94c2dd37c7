// Package contract describes an API in OpenAPI 3.0. The same API always gives the same bytes.
//
// [Generate] builds the document from a [model.API], with paths for each resource type and data
// source. Equal nested objects share one named schema, because some providers repeat the same blocks
// thousands of times. [Arguments] gives the JSON Schema of an MCP tool from the same model.
package contract

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/nigari-dev/nigari/tofu/gateway/internal/model"
)

const schemaPrefix = "#/components/schemas/"

// Options are the server's settings that callers can tell.
type Options struct {
	Stateless bool // it keeps no records
	NoAuth    bool
}

type document struct {
	OpenAPI    string                           `json:"openapi"`
	Info       map[string]string                `json:"info"`
	Security   []map[string][]string            `json:"security,omitempty"`
	Paths      map[string]map[string]*operation `json:"paths"`
	Components struct {
		SecuritySchemes map[string]map[string]string `json:"securitySchemes,omitempty"`
		Parameters      map[string]parameter         `json:"parameters"`
		Schemas         map[string]*Schema           `json:"schemas"`
	} `json:"components"`

	api     *model.API
	options Options
}

type operation struct {
	ID          string              `json:"operationId"`
	Tags        []string            `json:"tags"`
	Summary     string              `json:"summary"`
	Description string              `json:"description,omitempty"`
	Deprecated  bool                `json:"deprecated,omitempty"`
	Parameters  []parameter         `json:"parameters"`
	Body        *body               `json:"requestBody,omitempty"`
	Responses   map[string]response `json:"responses"`
}

type parameter struct {
	Ref         string  `json:"$ref,omitempty"`
	Name        string  `json:"name,omitempty"`
	In          string  `json:"in,omitempty"`
	Description string  `json:"description,omitempty"`
	Required    bool    `json:"required,omitempty"`
	Schema      *Schema `json:"schema,omitempty"`
	Content     content `json:"content,omitempty"`
}

type body struct {
	Content content `json:"content"`
}

type response struct {
	Description string               `json:"description"`
	Headers     map[string]parameter `json:"headers,omitempty"`
	Content     content              `json:"content,omitempty"`
}

type content map[string]struct {
	Schema *Schema `json:"schema"`
}

func asJSON(s *Schema) content { return content{"application/json": {s}} }

// Generate returns the contract as indented JSON.
func Generate(api *model.API, o Options) ([]byte, error) {
	d := &document{OpenAPI: "3.0.3", Paths: map[string]map[string]*operation{}, api: api, options: o}
	d.Info = map[string]string{"title": api.Name, "version": api.Version}
	if !o.NoAuth {
		d.Security = []map[string][]string{{"bearer": {}}}
		d.Components.SecuritySchemes = map[string]map[string]string{"bearer": {"type": "http", "scheme": "bearer"}}
	}
	d.Components.Parameters, d.Components.Schemas = commonParameters(api), commonSchemas()
	for _, t := range api.Resources {
		d.resource(t)
	}
	for _, t := range api.DataSources {
		d.dataSource(t)
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetIndent("", " ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(d)
	return out.Bytes(), err
}

// add describes an operation that takes the common parameters of these names.
func (d *document) add(t *model.Type, method, suffix, verb, summary string, parameters ...string) *operation {
	op := &operation{
		ID: verb + "_" + t.Route, Tags: []string{t.Route}, Summary: summary, Deprecated: t.Block.Deprecated,
		Responses: map[string]response{"default": {Description: "A problem.", Content: content{"application/problem+json": {named("Problem")}}}},
	}
	for _, name := range append([]string{"namespace"}, parameters...) {
		if !d.options.Stateless || !needsRecords(name) {
			op.Parameters = append(op.Parameters, parameter{Ref: "#/components/parameters/" + name})
		}
	}
	path := d.api.File.API.BasePath + "/" + t.Route + suffix
	if d.Paths[path] == nil {
		d.Paths[path] = map[string]*operation{}
	}
	d.Paths[path][method] = op
	return op
}

func (d *document) resource(t *model.Type) {
	schemas := d.Components.Schemas
	spec := newDescriber(true, schemaPrefix, schemas).object(t.Inputs, t.Name+"-spec")
	state := newDescriber(false, schemaPrefix, schemas).object(t.Outputs, t.Name)
	state.Properties["id"] = &Schema{Type: "string", ReadOnly: true, Nullable: true, Description: "Names the object in its URL."}
	state.Required, state.Description = []string{"id"}, strings.TrimSpace(t.Block.Description)
	schemas[t.Name], schemas[t.Name+"-spec"], schemas[t.Name+"-patch"] = state, spec, patchOf(spec, schemas)
	schemas[t.Name+"-patch"].Nullable = false

	headers := map[string]parameter{"Location": {Schema: &Schema{Type: "string"}}}
	if !d.options.Stateless {
		headers["ETag"] = parameter{Schema: &Schema{Type: "string"}}
	}
	object := response{Description: "The object.", Headers: headers, Content: asJSON(named(t.Name))}
	plan := response{Description: "With dryRun, the plan.", Content: asJSON(named("Plan"))}
	either := response{Description: "The object or, with dryRun, the plan.", Headers: headers, Content: asJSON(&Schema{AnyOf: []*Schema{named(t.Name), named("Plan")}})}

	create := d.add(t, "post", "", "create", "Create an object", "dryRun", "adopt", "Idempotency-Key", "Prefer")
	create.Description, create.Body = state.Description, &body{asJSON(named(t.Name + "-spec"))}
	create.Responses["201"], create.Responses["200"] = object, plan
	d.add(t, "get", "/{id}", "get", "Read an object", "id").Responses["200"] = object
	changing := []string{"id", "dryRun", "allowReplace", "If-Match", "Idempotency-Key", "Prefer"}
	put := d.add(t, "put", "/{id}", "update", "Set all of an object's attributes", changing...)
	put.Body, put.Responses["200"] = create.Body, either
	patch := d.add(t, "patch", "/{id}", "patch", "Change some attributes; null removes one", changing...)
	patch.Body, patch.Responses["200"] = &body{content{"application/merge-patch+json": {named(t.Name + "-patch")}}}, either
	remove := d.add(t, "delete", "/{id}", "delete", "Delete an object", "id", "dryRun", "If-Match", "Idempotency-Key", "Prefer")
	remove.Responses["204"], remove.Responses["200"] = response{Description: "It is deleted."}, plan
	if d.options.Stateless {
		return
	}
	for _, op := range []*operation{create, put, patch, remove} {
		op.Responses["202"] = response{Description: "With Prefer: respond-async, the operation.", Content: asJSON(named("Operation"))}
	}
	suffix := ""
	if d.api.DataSources[t.Route] != nil {
		suffix = "/-/list"
	}
	d.add(t, "get", suffix, "list", "List the recorded objects", "limit", "after").Responses["200"] = response{
		Description: "A page, oldest first.",
		Content: asJSON(objectOf(map[string]*Schema{
			"items": listOf(named(t.Name)), "next": text("The value of after for the next page; absent on the last."),
			"tainted": listOf(text("The ID of an item whose creation failed part of the way.")),
		}, "items")),
	}
	d.add(t, "get", "/-/operations/{operation}", "operation", "Follow an operation", "operation").Responses["200"] =
		response{Description: "The operation.", Content: asJSON(named("Operation"))}
}

func (d *document) dataSource(t *model.Type) {
	name, schemas := t.Name+"-data", d.Components.Schemas
	schemas[name] = newDescriber(false, schemaPrefix, schemas).object(t.Outputs, name)
	op := d.add(t, "get", "", "read", "Read the data source")
	op.Description = strings.TrimSpace(t.Block.Description)
	op.Responses["200"] = response{Description: "What it read.", Content: asJSON(named(name))}
	arguments := newDescriber(true, schemaPrefix, schemas)
	for _, f := range t.Inputs {
		s := arguments.field(f, t.Name+"-query."+f.Name)
		p := parameter{Name: f.Name, In: "query", Required: f.Required, Description: s.Description, Schema: s}
		s.Description = ""
		if _, scalar := f.Scalar(); !scalar {
			p.Schema, p.Content = nil, asJSON(s)
		}
		op.Parameters = append(op.Parameters, p)
	}
}
