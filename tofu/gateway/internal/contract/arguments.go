package contract

import "github.com/nigari-dev/nigari/tofu/gateway/internal/model"

// Arguments returns the JSON Schema of an MCP tool that takes a namespace and the named arguments.
func Arguments(api *model.API, t *model.Type, names []string, patch, stateless bool) *Schema {
	return arguments(api, names, stateless, func(named map[string]*Schema) *Schema {
		body := newDescriber(true, "#/$defs/", named).object(t.Public(t.Inputs), t.Route)
		if patch {
			return patchOf(body, named)
		}
		return body
	})
}

func arguments(api *model.API, names []string, stateless bool, body func(named map[string]*Schema) *Schema) *Schema {
	s := objectOf(map[string]*Schema{})
	s.Definitions = map[string]*Schema{}
	common := commonParameters(api)
	headers := map[string]string{"ifMatch": "If-Match", "idempotencyKey": "Idempotency-Key", "async": "Prefer"}
	for _, name := range append([]string{"namespace"}, names...) {
		parameter := name
		if headers[name] != "" {
			parameter = headers[name]
		}
		required := common[parameter].Required
		switch {
		case stateless && needsRecords(parameter):
		case name == "async":
			s.Properties[name] = &Schema{Type: "boolean", Description: "Answer at once, with an operation to follow."}
		case name == "body":
			s.Properties[name] = body(s.Definitions)
		default:
			s.Properties[name] = common[parameter].Schema
			s.Properties[name].Description = common[parameter].Description
		}
		if required {
			s.Required = append(s.Required, name)
		}
	}
	if s.Properties["id"] != nil && s.Properties["body"] != nil {
		s.Required = append(s.Required, "body")
	}
	return s
}
