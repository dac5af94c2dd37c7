package contract

import (
	"encoding/json"

	"github.com/nigari-dev/nigari/tofu/gateway/internal/model"
)

// These are the JSON Schemas of the general MCP tools, whose size does not depend on the provider.

// GeneralArguments returns the schema of a tool that takes a type, a namespace and the named arguments.
func GeneralArguments(api *model.API, names []string, stateless bool) *Schema {
	s := arguments(api, names, stateless, func(map[string]*Schema) *Schema {
		return &Schema{Type: "object", Description: "The attributes, as describe_type gives them."}
	})
	s.Properties["type"], s.Required = text("A name from list_types."), append(s.Required, "type")
	return s
}

// ListTypesArguments returns the schema of the arguments of list_types.
func ListTypesArguments() *Schema {
	return objectOf(map[string]*Schema{"filter": text("Keep the names that hold this text.")})
}

// DescribeTypeArguments returns the schema of the arguments of describe_type.
func DescribeTypeArguments() *Schema {
	return objectOf(map[string]*Schema{
		"type": text("A name from list_types."), "dataSource": {Type: "boolean", Description: "Describe the data source, if a resource type has the same name."},
	}, "type")
}

// Output returns the schema of a tool's result: Object, Page, Plan, Operation, Types or Description.
func Output(name string) *Schema {
	object := &Schema{Type: "object", Description: "Its attributes, as describe_type gives them."}
	common := commonSchemas()
	common["Operation"].Properties["problem"] = &Schema{Type: "object"}
	common["Object"] = object
	common["Page"] = objectOf(map[string]*Schema{"items": listOf(object), "next": text("The after of the next page."), "tainted": listOf(text(""))}, "items")
	common["Types"] = objectOf(map[string]*Schema{"resources": listOf(text("")), "dataSources": listOf(text(""))}, "resources", "dataSources")
	common["Description"] = objectOf(map[string]*Schema{
		"body": {Type: "object", Description: "The schema of what a caller sends."}, "answer": {Type: "object", Description: "The schema of what it gets."},
		"$defs": {Type: "object", Description: "The schemas that those refer to."},
	}, "body", "answer")
	return common[name]
}

// Describe returns the result of describe_type.
func Describe(t *model.Type) ([]byte, error) {
	const prefix = "#/$defs/"
	named := map[string]*Schema{}
	body := newDescriber(true, prefix, named).object(t.Public(t.Inputs), t.Name+"-spec")
	return json.Marshal(map[string]any{"body": body, "answer": stateOf(t, prefix, named), "$defs": named})
}
