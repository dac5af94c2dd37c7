package provider_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers/gorillamux"
	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/auth"
)

// calls are the operations that each type makes to plan, and those that it adds to apply. The
// acceptance tests see that it makes exactly these, with a token that holds no more than they need.
var calls = map[string]struct{ plan, apply []string }{
	"nigari_outputs":         {plan: []string{"getOutputs"}},
	"data.nigari_workspace":  {plan: []string{"getWorkspace"}},
	"data.nigari_workspaces": {plan: []string{"listWorkspaces", "listAllWorkspaces"}},
	"nigari_workspace":       {[]string{"getWorkspace"}, []string{"getSnapshot", "putSnapshot", "putWorkspace", "getOperation", "deleteWorkspace"}},
	"nigari_provider":        {[]string{"getProvider"}, []string{"putProvider", "deleteProvider", "apply"}},
	"nigari_secret":          {[]string{"getSecret"}, []string{"putSecret", "deleteSecret", "apply"}},
	"nigari_remote_state":    {[]string{"getRemoteState"}, []string{"putRemoteState", "deleteRemoteState", "apply"}},
	"nigari_namespace":       {[]string{"getNamespace"}, []string{"putNamespace", "deleteNamespace"}},
	"nigari_repository":      {[]string{"getRepository"}, []string{"putRepository", "deleteRepository"}},
	"nigari_notification":    {[]string{"getNotification"}, []string{"putNotification", "deleteNotification"}},
	"data.nigari_workers":    {plan: []string{"listWorkers"}},
	"data.nigari_search":     {plan: []string{"find"}},
	"ephemeral.nigari_token": {plan: []string{"whoami", "createToken", "revokeToken"}},
	"nigari_token":           {[]string{"getToken"}, []string{"createToken", "revokeToken"}},
}

// document is the API's, made to refuse any field that it does not describe.
var document = sync.OnceValue(func() *openapi3.T {
	doc, err := openapi3.NewLoader().LoadFromFile("../../tofu/server/openapi.yaml")
	if err != nil {
		panic(err)
	}
	for _, schema := range doc.Components.Schemas {
		if len(schema.Value.Properties) > 0 {
			schema.Value.AdditionalProperties.Has = new(false)
		}
	}
	return doc
})

// needs returns the permissions of some operations, each with the case in which it is needed, if not always.
func needs(operations ...string) map[auth.Permission]string {
	needed := map[auth.Permission]string{}
	for _, path := range document().Paths.Map() {
		for _, op := range path.Operations() {
			if !slices.Contains(operations, op.OperationID) {
				continue
			}
			further, _ := op.Extensions["x-further-permissions"].(map[string]any)
			if op.OperationID == "apply" {
				// The provider applies only one Secret, Provider or RemoteState. It follows the operation if that has any runs.
				further = map[string]any{string(auth.WorkspacesRead): "to wait for reruns", string(auth.Run): "to wait for reruns"}
			} else {
				needed[auth.Permission(op.Extensions["x-permission"].(string))] = ""
			}
			for permission, when := range further {
				if _, seen := needed[auth.Permission(permission)]; !seen {
					needed[auth.Permission(permission)] = when.(string)
				}
			}
		}
	}
	delete(needed, "any")
	return needed
}

func TestTheManualHasThePermissionsThatTheOperationsNeed(t *testing.T) {
	cell := func(needed map[auth.Permission]string) string {
		var items []string
		for _, permission := range slices.Sorted(maps.Keys(needed)) {
			item := strings.TrimSpace("`" + string(permission) + "` " + needed[permission])
			if permission.NeedsElevation() {
				item += " (elevated)"
			}
			items = append(items, item)
		}
		return strings.Join(items, "; ")
	}
	rows := []string{"| type | to plan | to apply, also |", "|---|---|---|"}
	for _, name := range slices.Sorted(maps.Keys(calls)) {
		plan, apply := needs(calls[name].plan...), needs(calls[name].apply...)
		maps.DeleteFunc(apply, func(p auth.Permission, _ string) bool { return slices.Contains(slices.Collect(maps.Keys(plan)), p) })
		rows = append(rows, fmt.Sprintf("| `%s` | %s | %s |", name, cell(plan), cell(apply)))
	}
	table := strings.Join(rows, "\n") + "\n"
	manual, err := os.ReadFile("../../docs/provider.md")
	if !strings.Contains(strings.ReplaceAll(string(manual), "\r", ""), table+"\n") {
		t.Errorf("docs/provider.md (%v) needs this table:\n%s", err, table)
	}
}

// narrowed returns a provider block for some types. Its token holds what the table gives them,
// and each of its requests, and each answer, is held to the document.
func (s *server) narrowed(types ...string) string {
	t := s.t
	var want []string
	for _, name := range types {
		want = slices.Concat(want, calls[name].plan, calls[name].apply)
	}
	grant := auth.Grant{Permissions: slices.Sorted(maps.Keys(needs(want...))), Namespaces: []string{"default", "team-*"}}
	grant.Elevated = slices.ContainsFunc(grant.Permissions, auth.Permission.NeedsElevation)

	router, err := gorillamux.NewRouter(document())
	sure(t, err)
	target, _ := url.Parse(s.url)
	behind := httputil.NewSingleHostReverseProxy(target)
	var mu sync.Mutex
	var got []string
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		route, parameters, err := router.FindRoute(r)
		if err != nil {
			t.Errorf("%s %s: %v", r.Method, r.URL, err)
			return
		}
		request := &openapi3filter.RequestValidationInput{Request: r, PathParams: parameters, Route: route, Options: &openapi3filter.Options{
			AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, IncludeResponseStatus: true, SkipSettingDefaults: true,
		}}
		if err := openapi3filter.ValidateRequest(r.Context(), request); err != nil {
			t.Errorf("%s: %v", route.Operation.OperationID, err)
		}
		answer := httptest.NewRecorder()
		behind.ServeHTTP(answer, r)
		if err := openapi3filter.ValidateResponse(r.Context(), &openapi3filter.ResponseValidationInput{
			RequestValidationInput: request, Options: request.Options,
			Status: answer.Code, Header: answer.Header(), Body: io.NopCloser(bytes.NewReader(answer.Body.Bytes())),
		}); err != nil {
			t.Errorf("%s: %v", route.Operation.OperationID, err)
		}
		mu.Lock()
		got = append(got, route.Operation.OperationID)
		mu.Unlock()
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = w.Write(answer.Body.Bytes())
	}))
	t.Cleanup(func() {
		front.Close()
		slices.Sort(got)
		slices.Sort(want)
		if diff := cmp.Diff(slices.Compact(want), slices.Compact(got)); diff != "" && !t.Failed() && !t.Skipped() {
			t.Errorf("operations (-listed +called):\n%s", diff)
		}
	})
	return fmt.Sprintf("provider \"nigari\" {\n  server_url = %q\n  token = %q\n}\n", front.URL, s.issue("narrow", grant))
}
