package web

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/nearest"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/contract"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/model"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/problem"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/service"
)

// addGeneralTools adds tools that take the type as an argument, so their list is short for any provider.
func (m *mount) addGeneralTools(server *mcp.Server) {
	addGeneral(server, "list_types", "List the resource types and data sources.", tool{action: service.List}, contract.ListTypesArguments(), "Types",
		func(_ context.Context, _ service.Request, arguments cty.Value) service.Answer {
			return m.listTypes(textOf(arguments, "filter"))
		})
	addGeneral(server, "describe_type", "Give the schema of a type's body and answer. Call it before you write a body.", tool{action: service.Get},
		contract.DescribeTypeArguments(), "Description", m.describeType)
	for _, t := range append(resourceTools(), readTool()) {
		if !m.offers(t) {
			continue
		}
		description := strings.NewReplacer("of type %s", "of a type", "the data source %s", "a data source", "%s", "resource").Replace(t.description)
		addGeneral(server, t.prefix, description, t, contract.GeneralArguments(m.API, t.arguments, m.Records == nil), t.output(),
			func(ctx context.Context, request service.Request, arguments cty.Value) service.Answer {
				var p *problem.Problem
				if request.Type, p = m.typeNamed(textOf(arguments, "type"), t.action == service.Read); p != nil {
					return service.Answer{Problem: p}
				}
				return m.Do(ctx, request)
			})
	}
}

// output names the schema of the tool's result. A change answers with an object or, if asked to, an operation.
func (t tool) output() string {
	switch {
	case t.dryRun:
		return "Plan"
	case t.action == service.List:
		return "Page"
	case t.action == service.Operation:
		return "Operation"
	}
	return "Object"
}

func addGeneral(server *mcp.Server, name, description string, t tool, schema *contract.Schema, output string, do toolFunc) {
	server.AddTool(&mcp.Tool{
		Name: name, Description: description, Annotations: t.annotations(),
		InputSchema: json.RawMessage(encode(schema)), OutputSchema: json.RawMessage(encode(contract.Output(output))),
	}, func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		answer := t.answer(ctx, call, schema, do)
		result := toolResult(answer)
		if answer.Problem == nil {
			result.StructuredContent = json.RawMessage(answerText(answer))
		}
		return result, nil
	})
}

func textOf(arguments cty.Value, name string) string {
	if v := model.Attribute(arguments, name); !v.IsNull() {
		return v.AsString()
	}
	return ""
}

func (m *mount) listTypes(filter string) service.Answer {
	matching := func(types map[string]*model.Type) []string {
		return slices.DeleteFunc(append([]string{}, model.Sorted(types)...), func(route string) bool {
			return !strings.Contains(types[route].Name, strings.ToLower(filter))
		})
	}
	return service.Answer{Body: encode(map[string][]string{"resources": matching(m.API.Resources), "dataSources": matching(m.API.DataSources)})}
}

func (m *mount) describeType(_ context.Context, _ service.Request, arguments cty.Value) service.Answer {
	name := textOf(arguments, "type")
	data := model.Attribute(arguments, "dataSource").RawEquals(cty.True) || m.API.Resources[name] == nil && m.API.DataSources[name] != nil
	t, p := m.typeNamed(name, data)
	if p != nil {
		return service.Answer{Problem: p}
	}
	body, err := contract.Describe(t)
	if err != nil {
		return service.Answer{Problem: problem.New(http.StatusInternalServerError, "internal", "the type cannot be described: %v", err)}
	}
	return service.Answer{Body: body}
}

func (m *mount) typeNamed(name string, data bool) (*model.Type, *problem.Problem) {
	types, kind := m.API.Resources, "resource type"
	if data {
		types, kind = m.API.DataSources, "data source"
	}
	if types[name] == nil {
		return nil, problem.NotFound("there is no %s %.100q%s", kind, name, nearest.Hint(name, model.Sorted(types))).WithHint("list_types has the names")
	}
	return types[name], nil
}
