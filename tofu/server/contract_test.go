package server_test

import (
	"bytes"
	"context"
	"encoding"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/auth/issuer"
	"github.com/nigari-dev/nigari/auth/sso"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/server/api"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// byHand marks a request that is not the client's, and may be wrong on purpose.
const byHand = "Test-By-Hand"

// document is the OpenAPI document, made strict: an object has no field but those it names.
var document = sync.OnceValue(func() *openapi3.T {
	doc := must(openapi3.NewLoader().LoadFromFile("openapi.yaml"))
	for _, schema := range doc.Components.Schemas {
		if len(schema.Value.Properties) > 0 {
			schema.Value.AdditionalProperties.Has = new(false)
		}
	}
	return doc
})

// contract holds every answer, and every request of the client, to the document.
type contract struct {
	t    testing.TB
	next http.Handler
	used sync.Map // the IDs of the operations that succeeded for the client
}

type recorder struct {
	http.ResponseWriter
	status int
	body   bytes.Buffer
}

func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }
func (r *recorder) WriteHeader(status int)      { r.status = status; r.ResponseWriter.WriteHeader(status) }
func (r *recorder) Write(p []byte) (int, error) { r.body.Write(p); return r.ResponseWriter.Write(p) }

func (c *contract) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	sent := must(io.ReadAll(r.Body))
	r.Body = io.NopCloser(bytes.NewReader(sent))
	got := &recorder{ResponseWriter: w, status: http.StatusOK}
	c.next.ServeHTTP(got, r)

	method, path, routed := strings.Cut(r.Pattern, " ")
	item := document().Paths.Value(path)
	if !routed || item.Operations()[method] == nil {
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(sent))
	options := &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, IncludeResponseStatus: true, SkipSettingDefaults: true}
	request := &openapi3filter.RequestValidationInput{
		Request: r, PathParams: map[string]string{}, Options: options,
		Route: &routers.Route{Spec: document(), Path: path, PathItem: item, Method: method, Operation: item.Operations()[method]},
	}
	for _, p := range item.Parameters {
		request.PathParams[p.Value.Name] = r.PathValue(p.Value.Name)
	}
	id, ctx := request.Route.Operation.OperationID, context.Background()
	if r.Header.Get(byHand) == "" && got.status < 300 {
		c.used.Store(id, true)
		if err := openapi3filter.ValidateRequest(ctx, request); err != nil {
			c.t.Errorf("the client's request for %s: %v", id, err)
		}
	}
	if options.ExcludeResponseBody = w.Header().Get("Content-Type") == "application/x-ndjson"; options.ExcludeResponseBody {
		for line := range bytes.Lines(got.body.Bytes()) {
			var value any
			if err := json.Unmarshal(line, &value); err != nil || request.Route.Operation.Responses.Status(got.status).Value.Content["application/x-ndjson"].Schema.Value.VisitJSON(value) != nil {
				c.t.Errorf("the answer to %s has the line %s", id, line)
			}
		}
	}
	response := &openapi3filter.ResponseValidationInput{RequestValidationInput: request, Status: got.status, Header: w.Header(), Options: options}
	if err := openapi3filter.ValidateResponse(ctx, response.SetBodyBytes(got.body.Bytes())); err != nil {
		c.t.Errorf("the answer %d to %s: %v", got.status, id, err)
	}
	if !slices.Equal(w.Header()[api.VersionHeader], []string{"1"}) { //nolint:staticcheck // it is sent in the documented spelling
		c.t.Errorf("the answer to %s has no version", id)
	}
}

func TestTheServedDocumentIsValid(t *testing.T) {
	t.Parallel()
	served := must(openapi3.NewLoader().LoadFromData([]byte(start(t, setup{}).raw("", "GET /api/v1/openapi.json", "").body)))
	if err := served.Validate(t.Context()); err != nil || served.Paths.Len() != document().Paths.Len() {
		t.Errorf("%d paths: %v", served.Paths.Len(), err)
	}
}

// A field that no other test happens to set is in the document too, and the other way round.
func TestTheSchemasHaveTheFieldsOfTheTypes(t *testing.T) {
	t.Parallel()
	var compare func(where string, typ reflect.Type, schema *openapi3.Schema)
	compare = func(where string, typ reflect.Type, schema *openapi3.Schema) {
		switch pointer := reflect.PointerTo(typ); {
		case pointer.Implements(reflect.TypeFor[json.Marshaler]()), pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		case typ.Kind() == reflect.Pointer:
			compare(where, typ.Elem(), schema)
		case typ.Kind() == reflect.Slice && schema.Items != nil:
			compare(where+"[]", typ.Elem(), schema.Items.Value)
		case typ.Kind() == reflect.Map && schema.AdditionalProperties.Schema != nil:
			compare(where+"{}", typ.Elem(), schema.AdditionalProperties.Schema.Value)
		case typ.Kind() == reflect.Struct:
			unmatched := maps.Clone(schema.Properties)
			for _, field := range reflect.VisibleFields(typ) {
				name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				if name == "-" || !field.IsExported() || field.Anonymous {
					continue
				}
				if delete(unmatched, name); schema.Properties[name] == nil {
					t.Errorf("openapi.yaml lacks %s.%s", where, name)
				} else {
					compare(where+"."+name, field.Type, schema.Properties[name].Value)
				}
			}
			for name, property := range unmatched {
				if !property.Value.WriteOnly {
					t.Errorf("openapi.yaml has %s.%s, and %s does not", where, name, typ)
				}
			}
		}
	}
	for name, value := range map[string]any{
		"WorkspacePage": api.Page[manifest.Workspace]{}, "Provider": manifest.Provider{}, "Secret": manifest.Secret{},
		"RemoteState": manifest.RemoteState{}, "Namespace": manifest.Namespace{}, "Problem": client.Problem{},
		"Repository": manifest.Repository{}, "PullRequestPlan": api.PullRequestPlan{},
		"Notification": manifest.Notification{}, "Found": workspace.Found{}, "PlanDeletionRequest": api.PlanDeletionRequest{},
		"Progress": workspace.Progress{}, "Operation": workspace.Operation{}, "Run": workspace.Run{}, "Outputs": workspace.Shared{},
		"Difference": workspace.Difference{}, "Deletion": workspace.Deletion{}, "Graph": api.Graph{},
		"ApplyRequest": api.ApplyRequest{}, "RefreshRequest": api.RefreshRequest{}, "DeleteRequest": api.DeleteRequest{},
		"RunRequest": api.RunRequest{}, "Answer": api.Answer{}, "PlanLine": api.PlanLine{},
		"ExecRequest": api.ExecRequest{}, "ExecInput": api.ExecInput{}, "ExecLine": api.ExecLine{},
		"StateVersion": api.StateVersion{}, "StoreReport": api.StoreReport{}, "Whoami": api.Whoami{}, "WorkerPage": api.Page[api.Worker]{},
		"TokenRequest": api.TokenRequest{}, "IssuedToken": api.IssuedToken{}, "AuditPage": access.Page{}, "Session": auth.Session{},
		"SSO": api.SSO{}, "Redemption": api.Redemption{}, "SessionPage": api.Page[sso.Session]{},
	} {
		compare(name, reflect.TypeOf(value), document().Components.Schemas[name].Value)
	}
}

func roundTrip[T any](s *site, objects client.Objects[T], o *T, key manifest.Key) (remove func()) {
	ctx := s.Context()
	if dry := must(objects.Put(ctx, o, client.WriteOptions{DryRun: true})); dry.Difference.Action != "create" {
		s.Errorf("dry run of %v: %+v", key, dry)
	}
	written := must(objects.Put(ctx, o, client.WriteOptions{IfAbsent: true}))
	if written.Operation != nil {
		s.check(s.wait(s.admin, written.Operation).Err())
	}
	if _, etag, err := objects.Get(ctx, key); err != nil || etag == "" || etag != written.ETag {
		s.Errorf("%v has the ETag %s, and was written with %s: %v", key, etag, written.ETag, err)
	}
	for _, namespace := range []string{"", key.Namespace} {
		if listed := must(objects.List(ctx, namespace, manifest.Selector{})); len(listed) != 1 {
			s.Errorf("%d listed with %v", len(listed), key)
		}
	}
	s.refused(errOf(objects.Put(ctx, o, client.WriteOptions{IfAbsent: true, DryRun: true})), client.CodePreconditionFailed)
	return func() {
		s.settle()
		s.refused(errOf(objects.Put(ctx, o, client.WriteOptions{IfMatch: `"stale"`})), client.CodePreconditionFailed)
		s.refused(errOf(objects.Delete(ctx, key, client.WriteOptions{IfMatch: `"stale"`})), client.CodePreconditionFailed)
		must(objects.Delete(ctx, key, client.WriteOptions{DryRun: true}))
		if op := must(objects.Delete(ctx, key, client.WriteOptions{IfMatch: written.ETag})); op != nil {
			s.check(s.wait(s.admin, op).Err())
		}
		_, _, err := objects.Get(ctx, key)
		s.refused(err, client.CodeNotFound)
	}
}

func TestTheClientUsesEveryOperationAsTheDocumentSays(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	c, ctx, app := s.admin, t.Context(), key("shop/app")
	set := bundle(
		object("Namespace", "shop", "spec: {minimumApproval: auto, allow: {urls: ['https://chat.test/*']}}"), secret("shop/s", "k: 'https://chat.test/hook'"),
		object("Repository", "shop/git", "spec: {url: 'https://chat.test/a/b'}"),
		object("Notification", "shop/n", "spec: {format: slack, urlFrom: {secretRef: {name: s, key: k}}}"), object("Provider", "shop/p", "spec: {env: {A: b}}"),
		object("RemoteState", "shop/r", "spec: {url: 's3://b/k'}"), ws("shop/first", "vars: {in: x}, outputs: {readers: [{token: '*'}]}")).Set
	set.Secrets[0].APIVersion, set.Secrets[0].Kind = "", ""
	removals := []func(){
		roundTrip(s, c.Namespaces(), set.Namespaces[0], manifest.Key{Name: "shop"}),
		roundTrip(s, c.Secrets(), set.Secrets[0], key("shop/s")),
		roundTrip(s, c.Notifications(), set.Notifications[0], key("shop/n")),
		roundTrip(s, c.Repositories(), set.Repositories[0], key("shop/git")),
		roundTrip(s, c.Providers(), set.Providers[0], key("shop/p")),
		roundTrip(s, c.RemoteStates(), set.RemoteStates[0], key("shop/r")),
		roundTrip(s, c.Workspaces(), set.Workspaces[0], key("shop/first")),
	}
	must(c.Outputs(ctx, key("shop/first")))
	must(c.RequestSync(ctx, key("shop/git")))
	must(c.PullRequestPlan(ctx, key("shop/git"), 1))
	_, err := c.AllOutputs(ctx, key("shop/r"), false)
	s.refused(err, "state_bucket_not_allowed")
	for _, remove := range slices.Backward(removals) {
		remove()
	}

	for range 2 {
		s.check(c.PutSnapshot(ctx, "shop", "sha256:"+strings.Repeat("a", 64), func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("tar")), nil }))
	}
	manual := func(in string) workspace.Work {
		return applying(ws("shop/app", "approval: manual, vars: {in: "+in+"}"))
	}
	if report := must(c.Plan(ctx, manual("a").Apply.Bundle, workspace.ApplyOptions{})); !report.Pending() || report[0].Diff == "" {
		t.Errorf("plan: %+v", report)
	}
	s.do(c, manual("a"))
	s.check(c.Reject(ctx, app, must(c.Show(ctx, app)).Plan.ID))
	waiting := s.do(c, manual("b"))[0]
	applied := s.do(c, workspace.Work{Approve: &workspace.ApproveWork{Key: app, PlanID: waiting.Plan.ID}})[0]
	if run := must(c.Run(ctx, app, applied.RunID)); run.Outcome != workspace.Applied || run.Approval.By != "token:break-glass" {
		t.Errorf("run: %+v", run)
	}
	s.check(c.Log(ctx, app, "", io.Discard, true))
	if runs := must(c.Runs(ctx, app, 2)); len(runs) != 2 || runs[0].ID != applied.RunID {
		t.Errorf("runs: %+v", runs)
	}
	s.do(c, workspace.Work{Refresh: []manifest.Key{app}})
	s.do(c, workspace.Work{Reconcile: &workspace.ReconcileWork{Key: app}})
	must(c.AllOutputs(ctx, app, true))
	must(c.Graph(ctx))
	must(c.Find(ctx, workspace.Query{Text: "a"}))
	must(c.RunsSince(ctx, workspace.RunQuery{All: true}))
	must(c.PlanDeletion(ctx, []manifest.Key{app}, workspace.Caller{}))

	for _, stop := range []func(id string) error{
		func(string) error { return c.Cancel(ctx, app) }, func(id string) error { return c.Withdraw(ctx, id) },
	} {
		s.tofu.block(app)
		interactive := manual("c")
		interactive.Interactive = true
		op := must(c.Submit(ctx, interactive))
		report := must(c.Wait(ctx, op.ID, client.WaitOptions{Observe: func(e workspace.Event) {
			if e.Review != nil {
				s.check(c.Answer(ctx, op.ID, *e.Review, true))
			} else if e.Phase == workspace.PhaseApplying {
				s.refused(c.CancelRun(ctx, app, applied.RunID), client.CodeRefused)
				s.check(stop(op.ID))
			}
		}}))
		if report[0].Outcome != workspace.Interrupted {
			t.Errorf("report: %+v", report)
		}
	}

	s.check(c.Suspend(ctx, app, "incident"))
	must(c.Exec(ctx, app, workspace.Command{Args: []string{"cat"}, Stdin: strings.NewReader("typed")}, nil))
	history := must(c.StateHistory(ctx, app))
	s.refused(c.PushState(ctx, app, fakeState(0, "old"), false), client.CodeStaleState)
	s.check(c.PushState(ctx, app, fakeState(0, "old"), true))
	s.check(c.RestoreState(ctx, app, history[0].Version))
	if archive := must(c.PullFiles(ctx, app, 0)); len(archive) > 0 {
		t.Errorf("files of a module that wrote none: %q", archive)
	}
	if doc := must(c.PullState(ctx, app, 0)); bytes.Contains(doc, []byte("old")) {
		t.Errorf("state: %s", doc)
	}
	s.raw(adminToken, "LOCK /api/v1/namespaces/shop/workspaces/app/state", `{"ID": "theirs"}`)
	s.check(c.Unlock(ctx, app, "theirs"))
	s.check(c.Resume(ctx, app))
	refs := []workspace.Ref{{Kind: manifest.KindWorkspace, Key: app}}
	must(c.Deletions(ctx, refs))

	_, _, err = c.IssueToken(ctx, access.Request{Name: "t", Grant: auth.Grant{Role: auth.Viewer}})
	s.check(err)
	s.check(c.RevokeToken(ctx, "t"))
	if token := must(c.Token(ctx, "t")); token.Status != access.Revoked || len(must(c.Tokens(ctx))) != 1 {
		t.Errorf("token: %+v", token)
	}
	s.check(issuer.Issuer{Store: s.engine.Store()}.SetUp(ctx, s.url))
	must(c.Issuer(ctx))
	s.check(s.client(s.login("alice", false, "shop:viewer")).Logout(ctx))
	s.login("alice", false, "shop:viewer")
	s.check(c.RevokeSession(ctx, must(c.Sessions(ctx))[0].ID))
	must(c.Workers(ctx))
	must(c.Audit(ctx, "", 0))
	must(c.Audit(ctx, "shop", 1))
	must(c.CheckStore(ctx))
	must(c.Prune(ctx))
	job := must(client.New(s.url, client.Options{IDToken: auth.StaticToken(idToken), Token: auth.StaticToken(adminToken)}))
	if who := must(job.Whoami(ctx)); who.Identity.Subject != "job" {
		t.Errorf("a job with a key too is %+v", who)
	}

	var unused []string
	for _, o := range operations() {
		if _, used := s.contract.used.Load(o.ID); !used {
			unused = append(unused, o.ID)
		}
	}
	slices.Sort(unused)
	// These are for probes, browsers, forges and OpenTofu.
	want := strings.Fields("beginLogin finishLogin followChanges getDiscovery getDocument getKeys health listTenants lockState metrics readState ready signIn unlockState webhook writeState")
	if diff := cmp.Diff(want, unused); diff != "" {
		t.Errorf("operations that the client does not use (-want +got):\n%s", diff)
	}
}
