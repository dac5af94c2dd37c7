// Package contract describes an API in OpenAPI 3.0. The same API always gives the same bytes.
//
// [Generate] builds the document from a [model.API], with paths for each resource type and data
// source. Equal nested objects share one named schema, because some providers repeat the same blocks
// thousands of times. [Arguments] gives the JSON Schema of an MCP tool from the same model.
package contract

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/tofu/gateway/internal/config"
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

// describe adds the schemas of a resource type: what is answered, what is sent, and a patch.
func (d *document) describe(t *model.Type) {
	schemas := d.Components.Schemas
	requests := newDescriber(true, schemaPrefix, schemas)
	requests.resent = true
	spec := requests.object(t.Public(slices.Concat(t.Inputs, t.ReadOnly())), t.Name+"-spec")
	state := stateOf(t, schemaPrefix, schemas)
	if spec.Properties["id"] == nil {
		spec.Properties["id"] = state.Properties["id"]
	}
	schemas[t.Name], schemas[t.Name+"-spec"], schemas[t.Name+"-patch"] = state, spec, patchOf(spec, schemas)
	schemas[t.Name+"-patch"].Nullable = false
}

func stateOf(t *model.Type, prefix string, schemas map[string]*Schema) *Schema {
	state := newDescriber(false, prefix, schemas).object(t.Public(t.Outputs), t.Name)
	if !t.Data {
		state.Properties["id"] = &Schema{Type: "string", ReadOnly: true, Nullable: true, Description: "Names the object in its URL."}
		state.Required = []string{"id"}
	}
	state.Description = strings.TrimSpace(t.Block.Description)
	return state
}

// A change is an operation that has a dry run.
type change struct {
	method, suffix, verb, summary string
	body                          *body
	status                        string
	answer                        response
	parameters                    []string
}

// change describes a change with its dry run: as a parameter, or as an operation of its own so
// that each operation has one type of answer.
func (d *document) change(t *model.Type, c change) *operation {
	parameters := slices.Concat(c.parameters, []string{"Idempotency-Key", "Prefer"})
	if d.api.File.API.DryRuns == config.AsOperations {
		isDryRun := func(name string) bool { return name == "dryRun" }
		plan := d.add(t, c.method, c.suffix+"/-/plan", "plan_"+c.verb, "Show what this would do: "+c.summary, slices.DeleteFunc(c.parameters, isDryRun)...)
		plan.Body, plan.Responses["200"] = c.body, response{Description: "The plan.", Content: asJSON(named("Plan"))}
		op := d.add(t, c.method, c.suffix, c.verb, c.summary, slices.DeleteFunc(parameters, func(name string) bool { return isDryRun(name) || name == "Prefer" })...)
		op.Body, op.Responses[c.status] = c.body, c.answer
		return op
	}
	op := d.add(t, c.method, c.suffix, c.verb, c.summary, parameters...)
	op.Body, op.Responses[c.status] = c.body, c.answer
	op.Responses["200"] = response{Description: "With dryRun, the plan.", Content: asJSON(named("Plan"))}
	if c.status == "200" {
		op.Responses["200"] = response{
			Description: "The object or, with dryRun, the plan.", Headers: c.answer.Headers, Content: asJSON(&Schema{AnyOf: []*Schema{named(t.Name), named("Plan")}}),
		}
	}
	if !d.options.Stateless {
		op.Responses["202"] = response{Description: "With Prefer: respond-async, the operation.", Content: asJSON(named("Operation"))}
	}
	return op
}

func (d *document) resource(t *model.Type) {
	d.describe(t)
	headers := map[string]parameter{"Location": {Schema: &Schema{Type: "string"}}}
	if !d.options.Stateless {
		headers["ETag"] = parameter{Schema: &Schema{Type: "string"}}
	}
	object := response{Description: "The object.", Headers: headers, Content: asJSON(named(t.Name))}
	spec, patch := &body{asJSON(named(t.Name + "-spec"))}, &body{content{"application/merge-patch+json": {named(t.Name + "-patch")}}}

	d.change(t, change{"post", "", "create", "Create an object", spec, "201", object, []string{"dryRun", "adopt"}}).Description = strings.TrimSpace(t.Block.Description)
	d.add(t, "get", "/{id}", "get", "Read an object", "id").Responses["200"] = object
	d.change(t, change{"put", "/{id}", "update", "Set all of an object's attributes", spec, "200", object, []string{"id", "dryRun", "allowReplace", "If-Match"}})
	d.change(t, change{"patch", "/{id}", "patch", "Change some attributes; null removes one", patch, "200", object, []string{"id", "dryRun", "allowReplace", "If-Match"}})
	d.change(t, change{"delete", "/{id}", "delete", "Delete an object", nil, "204", response{Description: "It is deleted."}, []string{"id", "dryRun", "forget", "If-Match"}})
	if d.options.Stateless {
		return
	}
	d.add(t, "post", "/{id}/-/untaint", "untaint", "Accept an object whose creation failed part of the way", "id", "If-Match").Responses["200"] = object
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
	d.add(t, "get", "/-/operations/{operation}", "operation", "Follow an operation", "operationId").Responses["200"] =
		response{Description: "The operation.", Content: asJSON(named("Operation"))}
}

func (d *document) dataSource(t *model.Type) {
	name, schemas := t.Name+"-data", d.Components.Schemas
	schemas[name] = newDescriber(false, schemaPrefix, schemas).object(t.Public(t.Outputs), name)
	op := d.add(t, "get", "", "read", "Read the data source")
	op.Description = strings.TrimSpace(t.Block.Description)
	op.Responses["200"] = response{Description: "What it read.", Content: asJSON(named(name))}
	arguments := newDescriber(true, schemaPrefix, schemas)
	for _, f := range t.Public(t.Inputs) {
		s := arguments.field(f, t.Name+"-query."+f.Name)
		p := parameter{Name: f.Name, In: "query", Required: f.Required, Description: s.Description, Schema: s}
		s.Description = ""
		if _, scalar := f.Scalar(); !scalar {
			p.Schema, p.Content = nil, asJSON(s)
		}
		op.Parameters = append(op.Parameters, p)
	}
}
