package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/auth"
)

// operation is what the document says of one route.
type operation struct {
	ID            string                     `json:"operationId"`
	Permission    auth.Permission            `json:"x-permission"`
	Or            auth.Permission            `json:"x-or-permission"`
	Further       map[auth.Permission]string `json:"x-further-permissions"`
	AllNamespaces bool                       `json:"x-all-namespaces"`
	method, path  string
}

func operations() []operation {
	var all []operation
	add := func(method, path string, described any) {
		o := operation{method: method, path: path}
		if err := json.Unmarshal(must(json.Marshal(described)), &o); err != nil {
			panic(err)
		}
		all = append(all, o)
	}
	for path, item := range document().Paths.Map() {
		for method, o := range item.Operations() {
			add(method, path, o)
		}
		more, _ := item.Extensions["x-oai-additionalOperations"].(map[string]any)
		for method, o := range more {
			add(method, path, o)
		}
	}
	slices.SortFunc(all, func(a, b operation) int { return strings.Compare(a.ID, b.ID) })
	return all
}

// request returns one for the operation that is about shop's things, and changes none of them.
func (o operation) request(operationID string) (line, body string) {
	name := "classified"
	if o.method != http.MethodGet {
		name = "absent"
	}
	line = o.method + " " + strings.NewReplacer(
		"{namespace}", "shop", "{name}", name, "{id}", operationID, "{number}", "1", "{version}", "0", "{digest}", "sha256:"+strings.Repeat("a", 64),
	).Replace(o.path)
	switch o.ID {
	case "apply", "plan":
		line += map[string]string{"apply": "?dryRun=true"}[o.ID]
		body = `{"bundle": ` + string(must(json.Marshal(bundle(ws("shop/classified", ""))))) + "}"
	case "refresh":
		body = `{"keys": [{"namespace": "shop", "name": "absent"}]}`
	case "delete":
		body = `{"refs": [{"kind": "Workspace", "key": {"namespace": "shop", "name": "absent"}}]}`
	case "createToken":
		body = `{"name": "classified", "permissions": ["tokens:write"], "namespaces": ["shop"]}`
	case "unlockState":
		body = `{"ID": "lock"}`
	case "answer":
		body = `{}`
	}
	return line, body
}

// Every route is tried with no token, with each role, elevated and not, with the route's
// permission alone, with all but that, and with the elevated admin of another tenant.
func TestEveryRouteEnforcesItsPermission(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	op := must(s.admin.Submit(t.Context(), applying(
		ws("shop/classified", ""), secret("shop/classified", "k: v"), object("Provider", "shop/classified", "spec: {}"),
		object("RemoteState", "shop/classified-too", "spec: {url: 's3://b/k'}"), object("Namespace", "shop", "spec: {}"))))
	s.wait(s.admin, op)
	s.token("classified", auth.Grant{Role: auth.Viewer, Namespaces: []string{"shop"}})

	tokens := map[string]string{}
	try := func(o operation, g auth.Grant) answer {
		id := fmt.Sprint(g)
		if tokens[id] == "" {
			tokens[id] = s.token(fmt.Sprint("t", len(tokens)), g)
		}
		line, body := o.request(op.ID)
		return s.raw(tokens[id], line, body)
	}
	shop, everywhere := []string{"shop"}, []string{auth.AllNamespaces}
	for _, o := range operations() {
		line, body := o.request(op.ID)
		if a := s.raw("", line, body); (a.status == http.StatusUnauthorized) != (o.Permission != "none" || o.ID == "exchangeIDToken" || o.ID == "finishLogin") {
			t.Errorf("%s with no token: %d", o.ID, a.status)
		}
		if o.Permission == "none" {
			continue
		}

		grants := []auth.Grant{{Role: auth.Admin, Namespaces: everywhere, Elevated: true}}
		for _, role := range auth.Roles() {
			grants = append(grants, auth.Grant{Role: role, Namespaces: shop}, auth.Grant{Role: role, Namespaces: shop, Elevated: true})
		}
		if o.Permission != "any" {
			others := slices.DeleteFunc(auth.Permissions(), func(p auth.Permission) bool { return p == o.Permission || p == o.Or })
			grants = append(grants,
				auth.Grant{Permissions: []auth.Permission{o.Permission}, Namespaces: everywhere, Elevated: true},
				auth.Grant{Permissions: others, Namespaces: everywhere, Elevated: true})
		}
		for _, g := range grants {
			who, namespace := g.Principal(auth.Identity{}), "shop"
			if o.AllNamespaces {
				namespace = ""
			}
			allowed := o.Permission == "any" || who.Check(o.Permission, namespace) == nil || o.Or != "" && who.Check(o.Or, namespace) == nil
			switch a := try(o, g); {
			case !allowed && (a.status != http.StatusForbidden || a.Permission != o.Permission || !strings.Contains(a.Hint, "nigari token create")):
				t.Errorf("%s for %+v is not refused for want of %s: %d %s", o.ID, g, o.Permission, a.status, a.body)
			case allowed && a.Permission != "" && (o.Further[a.Permission] == "" || who.Check(a.Permission, "shop") == nil),
				allowed && (a.status == http.StatusUnauthorized || a.status == http.StatusTooManyRequests || a.status >= 500):
				t.Errorf("%s for %+v: %d %s", o.ID, g, a.status, a.body)
			}
		}

		a := try(o, auth.Grant{Role: auth.Admin, Namespaces: []string{"rival", "shop-*"}, Elevated: true})
		switch named := strings.Contains(line+body, "shop") || strings.Contains(o.path, "{"); {
		case a.status < 300 && (named || o.AllNamespaces || strings.Contains(a.body, "classified") || strings.Contains(a.body, `"shop"`)):
			t.Errorf("%s for another tenant: %d %s", o.ID, a.status, a.body)
		case named && a.Code != client.CodeNamespaceDenied && a.Code != client.CodeNotFound:
			t.Errorf("%s for another tenant: %d %s", o.ID, a.status, a.body)
		}
	}
}
