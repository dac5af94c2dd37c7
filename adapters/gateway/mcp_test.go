package gateway_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type withHeader string

func (h withHeader) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	name, value, _ := strings.Cut(string(h), ": ")
	r.Header.Set(name, value)
	return http.DefaultTransport.RoundTrip(r)
}

func (s *server) agent(authorization string) *mcp.ClientSession {
	s.t.Helper()
	transport := &mcp.StreamableClientTransport{Endpoint: s.url + strings.TrimSuffix(s.base, "namespaces/") + "-/mcp", HTTPClient: &http.Client{Transport: withHeader(authorization)}}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(s.t.Context(), transport, nil)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = session.Close() })
	return session
}

func TestMCPKeepsTheRulesAndPermissions(t *testing.T) {
	t.Parallel()
	s := startSample(t, `
resources: {sample_thing: {attributes: {region: {value: ns, hidden: true}}}}
data_sources: {sample_things: {}}
mcp:
  writes: true
  documents: [{name: names, content: Keep names short.}]`)
	s.do("POST", "/sample/v1/-/mcp", "{}", "Authorization: ").want(401)
	operator, viewer := s.agent(s.token("o", "-n", "a", "--role", "operator")), s.agent(s.token("v", "-n", "a", "--role", "viewer"))
	for _, step := range []struct {
		who             *mcp.ClientSession
		tool, arguments string
		fails           bool
		want            []string
	}{
		{viewer, "create_thing", `"body":{"name":"x"}`, true, []string{"permission_denied"}},
		{operator, "create_thing", `"body":{"name":"x","region":"b"}`, true, []string{"invalid_request"}},
		{operator, "create_thing", `"body":{"name":"x"},"dryRun":true`, true, []string{"not an argument"}},
		{operator, "plan_create_thing", `"body":{"name":"x"}`, false, []string{`"action":"create"`}},
		{operator, "create_thing", `"body":{"name":"x","size":9007199254740993,"secret":"top-secret"}`, false, []string{"9007199254740993", "!region"}},
		{viewer, "get_thing", `"id":"x"`, false, []string{`"name":"x"`, "!top-secret"}},
		{viewer, "list_thing", `"limit":1`, false, []string{`"name":"x"`}},
		{viewer, "read_things", `"body":{"prefix":"x"}`, false, []string{`["x"]`}},
		{operator, "patch_thing", `"id":"x","body":{"note":"n"},"ifMatch":"stale"`, true, []string{"precondition_failed"}},
		{operator, "delete_thing", `"id":"x"`, false, nil},
		{operator, "get_thing", `"id":"x"`, true, []string{"not_found"}},
	} {
		result, err := step.who.CallTool(t.Context(), &mcp.CallToolParams{Name: step.tool, Arguments: json.RawMessage(`{"namespace":"a",` + step.arguments + "}")})
		if err != nil {
			t.Fatal(err)
		}
		text := result.Content[0].(*mcp.TextContent).Text
		if holds(t, step.tool, text, step.want...); result.IsError != step.fails {
			t.Errorf("%s %s: %s", step.tool, step.arguments, text)
		}
	}
	document, err := viewer.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "doc://names"})
	if err != nil || document.Contents[0].Text != "Keep names short." {
		t.Errorf("got %v, %v", document, err)
	}
}

func TestMCPChangesNothingUnlessTheFileSaysSo(t *testing.T) {
	t.Parallel()
	tools, err := startSample(t, plainSample).agent("Authorization: Bearer "+adminToken).ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	var names strings.Builder
	for _, tool := range tools.Tools {
		names.WriteString(" " + tool.Name)
	}
	holds(t, "the tools", names.String(), " get_thing", " plan_create_thing", " read_things", "! create_", "! update_", "! patch_", "! delete_")
}

func TestGeneralToolsAreFewAndKeepToTheirSchemas(t *testing.T) {
	t.Parallel()
	s := startSample(t, plainSample+"mcp: {tools: general, writes: true}")
	agent := s.agent(s.token("o", "-n", "a", "--role", "operator"))
	tools, err := agent.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	// A list that names no type is of one size for all providers.
	listed, _ := json.Marshal(tools.Tools)
	if holds(t, "the tools", string(listed), "!sample", "!_thing"); len(listed) > 20_000 {
		t.Errorf("the list has %d bytes", len(listed))
	}
	t.Logf("%d tools in %d bytes", len(tools.Tools), len(listed))
	outputs := map[string]*openapi3.SchemaRef{}
	for _, tool := range tools.Tools {
		text, _ := json.Marshal(tool.OutputSchema)
		outputs[tool.Name] = &openapi3.SchemaRef{}
		if err := json.Unmarshal(text, outputs[tool.Name]); err != nil || tool.OutputSchema == nil {
			t.Fatalf("%s has the output schema %s: %v", tool.Name, text, err)
		}
	}
	const thing = `"namespace":"a","type":"thing"`
	for _, step := range [][3]string{
		{"list_types", `"filter":"THING"`, `{"dataSources":["things"],"resources":["thing"]}`},
		{"describe_type", `"type":"thing"`, "Changing it replaces the thing."},
		{"describe_type", `"type":"things"`, `"prefix"`},
		{"describe_type", `"type":"thinng"`, `did you mean \"thing\"`},
		{"describe_type", `"type":1`, "must be of type string"},
		{"plan_create", thing + `,"body":{"name":"x"}`, `"action":"create"`},
		{"create", thing + `,"body":{"name":"x"}`, `"id":"x"`},
		{"get", `"namespace":"b","type":"thing","id":"x"`, "namespace_denied"},
		{"patch", thing + `,"id":"x","body":{"size":9007199254740993}`, "9007199254740993"},
		{"list", thing, `"id":"x"`},
		{"read", `"namespace":"a","type":"things"`, `["x"]`},
		{"delete", thing + `,"id":"x"`, "{}"},
	} {
		result, err := agent.CallTool(t.Context(), &mcp.CallToolParams{Name: step[0], Arguments: json.RawMessage("{" + step[1] + "}")})
		if err != nil {
			t.Fatal(err)
		}
		holds(t, step[0], result.Content[0].(*mcp.TextContent).Text, step[2])
		structured, _ := json.Marshal(result.StructuredContent)
		if err := visit(outputs[step[0]], string(structured)); err != nil && !result.IsError {
			t.Errorf("%s: %v", step[0], err)
		}
	}
}
