package compat

import (
	"fmt"
	"path"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"
)

// OpenAPI spells out a document's operations and schemas.
func OpenAPI(doc *openapi3.T) (facts []string) {
	for name, schema := range doc.Components.Schemas {
		facts = append(facts, schemaFacts("#"+name, schema)...)
	}
	for where, item := range doc.Paths.Map() {
		for method, op := range item.Operations() {
			facts = append(facts, operationFacts(method+" "+where, op, item.Parameters)...)
		}
		more, _ := item.Extensions["x-oai-additionalOperations"].(map[string]any)
		for method := range more {
			facts = append(facts, method+" "+where)
		}
	}
	return facts
}

func operationFacts(route string, op *openapi3.Operation, shared openapi3.Parameters) []string {
	facts := []string{route, route + " is named " + op.OperationID}
	if permission, ok := op.Extensions["x-permission"]; ok {
		facts = append(facts, fmt.Sprint(route, " needs ", permission))
	}
	for _, ref := range slices.Concat(shared, op.Parameters) {
		p := ref.Value
		facts = append(facts, schemaFacts(route+" "+p.In+" "+p.Name, p.Schema)...)
		if p.Required {
			facts = append(facts, route+requires+p.In+" "+p.Name)
		}
	}
	if op.RequestBody != nil {
		for media, body := range op.RequestBody.Value.Content {
			facts = append(facts, schemaFacts(route+" takes "+media+" ", body.Schema)...)
		}
		if op.RequestBody.Value.Required {
			facts = append(facts, route+requires+"a body")
		}
	}
	for status, response := range op.Responses.Map() {
		facts = append(facts, route+" answers "+status)
		for header := range response.Value.Headers {
			facts = append(facts, route+" answers "+status+" with "+header)
		}
		for media, body := range response.Value.Content {
			facts = append(facts, schemaFacts(route+" answers "+status+" "+media+" ", body.Schema)...)
		}
	}
	return facts
}

func schemaFacts(subject string, ref *openapi3.SchemaRef) (facts []string) {
	if ref == nil {
		return nil
	}
	if ref.Ref != "" {
		return []string{subject + "=#" + path.Base(ref.Ref)}
	}
	s := ref.Value
	if len(s.Properties) > 0 {
		facts = append(facts, subject)
	}
	for _, kind := range s.Type.Slice() {
		facts = append(facts, subject+"="+kind)
	}
	for _, value := range s.Enum {
		facts = append(facts, fmt.Sprintf("%s=%q", subject, fmt.Sprint(value)))
	}
	for _, name := range s.Required {
		facts = append(facts, subject+requires+name)
	}
	for name, property := range s.Properties {
		facts = append(facts, subject+" has "+name)
		facts = append(facts, schemaFacts(subject+"."+name, property)...)
	}
	for _, part := range slices.Concat(s.AllOf, s.AnyOf, s.OneOf) {
		facts = append(facts, schemaFacts(subject, part)...)
	}
	return slices.Concat(facts, schemaFacts(subject+"[]", s.Items), schemaFacts(subject+".*", s.AdditionalProperties.Schema))
}
