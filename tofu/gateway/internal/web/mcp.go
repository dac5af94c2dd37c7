package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/internal/nearest"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/config"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/contract"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/model"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/problem"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/service"
)

type principalKey struct{}

// mcp keeps no sessions, so each call is authenticated anew and any gateway can answer it.
func (s *server) mcp(m *mount) guardedFunc {
	tools := sync.OnceValue(m.tools)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools() },
		// The SDK's guard against DNS rebinding would refuse a proxy on loopback. A token guards instead, or the server's own check.
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, DisableLocalhostProtection: true})
	return func(w http.ResponseWriter, r *http.Request, who auth.Principal) {
		handler.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), principalKey{}, who)))
	}
}

// A tool is one action on any type.
type tool struct {
	prefix, description string
	action              service.Action
	dryRun              bool
	arguments           []string // beside the namespace
}

func (t tool) writes() bool {
	return !t.dryRun && t.action != service.Get && t.action != service.List && t.action != service.Read && t.action != service.Operation
}

func resourceTools() []tool {
	return []tool{
		{"get", "Read one %s.", service.Get, false, []string{"id"}},
		{"list", "List the recorded objects of type %s.", service.List, false, []string{"limit", "after"}},
		{"operation", "Follow an asynchronous change to a %s.", service.Operation, false, []string{"id"}},
		{"plan_create", "Show what creating a %s would do.", service.Create, true, []string{"body"}},
		{"plan_update", "Show what setting all attributes of a %s would do.", service.Update, true, []string{"id", "body"}},
		{"plan_patch", "Show what a merge patch to a %s would do.", service.Patch, true, []string{"id", "body"}},
		{"plan_delete", "Check that a %s can be deleted.", service.Delete, true, []string{"id"}},
		{"create", "Create a %s.", service.Create, false, []string{"body", "adopt", "idempotencyKey", "async"}},
		{"update", "Set all attributes of a %s.", service.Update, false, []string{"id", "body", "allowReplace", "ifMatch", "idempotencyKey", "async"}},
		{"patch", "Change some attributes of a %s; null removes one.", service.Patch, false, []string{"id", "body", "allowReplace", "ifMatch", "idempotencyKey", "async"}},
		{"delete", "Delete a %s.", service.Delete, false, []string{"id", "ifMatch", "idempotencyKey", "async"}},
		{"forget", "Drop the record of a %s, and leave the object.", service.Forget, false, []string{"id", "ifMatch"}},
		{"untaint", "Accept a %s whose creation failed part of the way.", service.Untaint, false, []string{"id", "ifMatch"}},
	}
}

func readTool() tool {
	return tool{"read", "Read the data source %s.", service.Read, false, []string{"body"}}
}

func (m *mount) offers(t tool) bool {
	needsRecords := slices.Contains([]service.Action{service.List, service.Operation, service.Forget, service.Untaint}, t.action)
	return (m.API.File.MCP.Writes || !t.writes() && t.action != service.Operation) && (m.Records != nil || !needsRecords)
}

func (t tool) annotations() *mcp.ToolAnnotations {
	return &mcp.ToolAnnotations{ReadOnlyHint: !t.writes(), DestructiveHint: new(t.writes() && t.action != service.Create)}
}

func (m *mount) tools() *mcp.Server {
	settings := m.API.File.MCP
	instructions := fmt.Sprintf("These tools manage objects of the %s provider. Each object lives in a namespace. "+
		"A plan_ tool changes nothing. An error is a JSON problem: read its code, errors and hint.", m.API.Name)
	if !settings.Writes {
		instructions += " This server offers no tool that changes anything."
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "nigari-gateway-" + m.API.Name, Version: m.API.Version},
		&mcp.ServerOptions{Instructions: strings.TrimSpace(instructions + "\n\n" + settings.Instructions)})
	if settings.Tools == config.GeneralTools {
		m.addGeneralTools(server)
	} else {
		m.addToolsPerType(server)
	}
	for _, d := range settings.Documents {
		uri := "doc://" + d.Name
		server.AddResource(&mcp.Resource{URI: uri, Name: d.Name, Title: d.Title, MIMEType: "text/markdown"},
			func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
				return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: uri, MIMEType: "text/markdown", Text: d.Content}}}, nil
			})
	}
	for _, p := range settings.Prompts {
		server.AddPrompt(&mcp.Prompt{Name: p.Name, Description: p.Description}, func(context.Context, *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: p.Text}}}}, nil
		})
	}
	return server
}

func (m *mount) addToolsPerType(server *mcp.Server) {
	for _, t := range m.API.Resources {
		for _, tool := range resourceTools() {
			if m.offers(tool) {
				m.addTool(server, tool, t)
			}
		}
	}
	for _, t := range m.API.DataSources {
		m.addTool(server, readTool(), t)
	}
}

func (m *mount) addTool(server *mcp.Server, tool tool, t *model.Type) {
	schema := contract.Arguments(m.API, t, tool.arguments, tool.action == service.Patch, m.Records == nil)
	server.AddTool(&mcp.Tool{
		Name: tool.prefix + "_" + t.Route, Description: strings.TrimSpace(fmt.Sprintf(tool.description, t.Name) + " " + t.Block.Description),
		InputSchema: json.RawMessage(encode(schema)),
		Annotations: tool.annotations(),
	}, func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return toolResult(tool.answer(ctx, call, schema, func(ctx context.Context, request service.Request, _ cty.Value) service.Answer {
			request.Type = t
			return m.Do(ctx, request)
		})), nil
	})
}

// A toolFunc carries out a call whose arguments match the tool's schema. The request has no type yet.
type toolFunc func(ctx context.Context, request service.Request, arguments cty.Value) service.Answer

// answer reads the JSON as it was sent, so numbers keep their digits.
func (t tool) answer(ctx context.Context, call *mcp.CallToolRequest, schema *contract.Schema, do toolFunc) service.Answer {
	who, _ := ctx.Value(principalKey{}).(auth.Principal)
	request := service.Request{Who: who, Action: t.action, DryRun: t.dryRun, Limit: defaultLimit}
	arguments, err := model.ParseBody(call.Params.Arguments)
	if err == nil {
		err = readArguments(arguments, schema, &request)
	}
	if err != nil {
		p, _ := errors.AsType[*problem.Problem](err) // both return nothing else
		return service.Answer{Problem: p}
	}
	return do(ctx, request, arguments)
}

func readArguments(arguments cty.Value, schema *contract.Schema, r *service.Request) error {
	body := cty.EmptyObjectVal
	r.Input = func() (cty.Value, error) { return body, nil }
	texts := map[string]*string{"namespace": &r.Namespace, "id": &r.ID, "adopt": &r.Adopt, "after": &r.After, "ifMatch": &r.IfMatch, "idempotencyKey": &r.IdempotencyKey}
	flags := map[string]*bool{"allowReplace": &r.AllowReplace, "async": &r.Async}
	for _, name := range schema.Required {
		if model.Attribute(arguments, name).IsNull() {
			return problem.At(name, "is required")
		}
	}
	for _, name := range model.Sorted(arguments.Type().AttributeTypes()) {
		switch v := arguments.GetAttr(name); {
		case schema.Properties[name] == nil:
			return problem.At(fmt.Sprintf("%.100s", name), "is not an argument of this tool%s", nearest.Hint(name, model.Sorted(schema.Properties)))
		case v.IsNull():
		case texts[name] != nil && v.Type() == cty.String:
			*texts[name] = v.AsString()
		case flags[name] != nil && v.Type() == cty.Bool:
			*flags[name] = v.True()
		case name == "limit" && v.Type() == cty.Number:
			limit, _ := v.AsBigFloat().Int64()
			r.Limit = int(max(0, min(limit, 1<<20)))
		case name == "body" && v.Type().IsObjectType():
			body = v
		case (name == "type" || name == "filter") && v.Type() == cty.String, name == "dataSource" && v.Type() == cty.Bool:
			// A general tool reads these itself.
		default:
			return problem.At(name, "must be of type %s", schema.Properties[name].Type)
		}
	}
	return nil
}

func answerText(answer service.Answer) string {
	if answer.Problem != nil {
		return string(encode(answer.Problem))
	}
	return cmp.Or(string(answer.Body), "{}")
}

// toolResult holds the answer as text, which no client rounds on its way to the model.
func toolResult(answer service.Answer) *mcp.CallToolResult {
	result := &mcp.CallToolResult{IsError: answer.Problem != nil, Content: []mcp.Content{&mcp.TextContent{Text: answerText(answer)}}}
	if answer.ETag != "" {
		result.Content = append(result.Content, &mcp.TextContent{Text: "ETag: " + answer.ETag})
	}
	return result
}
