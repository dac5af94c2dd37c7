package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

const reads = "varsFrom: [{varName: in, workspaceOutputRef: {namespace: shop, name: vpc, output: out}}]"

func TestReadersGetWhatIsSharedAndLearnNothingElse(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	ctx := t.Context()
	rival, operator, viewer := s.as(auth.Operator, "rival"), s.as(auth.Operator, "shop"), s.as(auth.Viewer, "shop")
	missing := s.problem(errOf(rival.Outputs(ctx, key("shop/private"))), client.CodeNotFound)
	s.do(s.admin, applying(ws("shop/private", ""), ws("shop/vpc", "outputs: {readers: [{token: '*', namespace: '*'}]}")))
	if diff := cmp.Diff(missing, s.problem(errOf(rival.Outputs(ctx, key("shop/private"))), client.CodeNotFound)); diff != "" {
		t.Errorf("not shared differs from missing:\n%s", diff)
	}
	s.refused(errOf(operator.Outputs(ctx, key("shop/private"))), client.CodeNotShared)

	for name, tc := range map[string]struct {
		got      *workspace.Shared
		withheld []string
	}{
		"another tenant":            {must(rival.Outputs(ctx, key("shop/vpc"))), []string{"password"}},
		"an operator":               {must(operator.Outputs(ctx, key("shop/vpc"))), nil},
		"a viewer":                  {must(viewer.Outputs(ctx, key("shop/vpc"))), []string{"password"}},
		"an owner who asks":         {must(operator.AllOutputs(ctx, key("shop/private"), true)), nil},
		"an owner who does not ask": {must(operator.AllOutputs(ctx, key("shop/private"), false)), []string{"password"}},
	} {
		if !slices.Equal(tc.got.Withheld, tc.withheld) || len(tc.got.Outputs) != 2-len(tc.withheld) {
			t.Errorf("%s: %+v", name, tc.got)
		}
	}
	s.refused(errOf(viewer.AllOutputs(ctx, key("shop/private"), true)), client.CodePermissionDenied)
}

func TestATenantsWorkNeitherTouchesNorNamesAnothers(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	ctx := t.Context()
	vpc := func(in string) workspace.Work {
		return applying(ws("shop/vpc", "deletionPolicy: Destroy, outputs: {readers: ['rival//*']}, vars: {in: "+in+"}"))
	}
	token := s.token("shop", auth.Grant{Role: auth.Admin, Namespaces: []string{"s*"}, Elevated: true})
	shop := s.client(token)
	s.do(shop, applying(ws("shop/vpc", "")))
	s.do(s.admin, applying(ws("rival/project-x", reads)))
	s.do(shop, vpc("a")) // which shares, and so must wake the reader
	s.becomes("rival/project-x", manifest.ReasonApplied)
	s.settle()

	s.tofu.planned = nil
	seen := []any{must(shop.Plan(ctx, vpc("b").Apply.Bundle, workspace.ApplyOptions{}))}
	if slices.Contains(s.tofu.planned, key("rival/project-x")) {
		t.Error("another tenant's Workspace was planned with made-up inputs")
	}
	seen = append(seen, s.do(shop, vpc("b")))
	s.eventually("the scheduler has run the dependent", func() bool {
		return must(s.engine.Outputs(ctx, key("rival/project-x"))).Outputs["out"].Raw() == "b"
	})
	seen = append(seen, must(s.admin.Runs(ctx, key("rival/project-x"), 1))[0].By == "token:shop")
	report := s.do(shop, workspace.Work{Delete: []workspace.Ref{{Kind: manifest.KindWorkspace, Key: key("shop/vpc")}}})
	if report[0].Reason != manifest.ReasonWaitingForDependents {
		t.Errorf("deleting: %+v", report)
	}
	seen = append(seen, report)
	for path := range strings.FieldsSeq("graph tenants workspaces workspaces?limit=1 secrets namespaces/shop/workspaces/vpc namespaces/shop/workspaces/vpc/runs namespaces/shop/audit tokens") {
		seen = append(seen, s.raw(token, "GET /api/v1/"+path, "").body)
	}
	for _, answer := range seen {
		if text := string(must(json.Marshal(answer))); strings.Contains(text, "project-x") || text == "true" {
			t.Errorf("a name has leaked: %s", text)
		}
	}
	if all := s.raw(adminToken, "GET /api/v1/namespaces/shop/workspaces/vpc", "").body; !strings.Contains(all, `"related":[{"namespace":"rival","name":"project-x"}]`) {
		t.Errorf("the operator is not told what it waits for: %s", all)
	}
}

func TestDestroyingNeedsElevationOnEveryRoute(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	ctx, operator := t.Context(), s.as(auth.Operator, "shop")
	labelled := func(name, spec string) string {
		return strings.Replace(ws(name, spec), "metadata: {", "metadata: {labels: {a: b}, ", 1)
	}
	s.do(operator, applying(labelled("shop/db", "deletionPolicy: Destroy"), ws("shop/kept", "")))
	prune := applying(labelled("shop/other", ""))
	prune.Apply.Prune, prune.Apply.Selector = true, must(manifest.ParseSelector("a=b"))
	for _, err := range []error{
		errOf(operator.Workspaces().Delete(ctx, key("shop/db"), client.WriteOptions{})),
		errOf(operator.Workspaces().Delete(ctx, key("shop/db"), client.WriteOptions{DryRun: true})),
		errOf(operator.Submit(ctx, workspace.Work{Delete: bundle(ws("shop/kept", ""), ws("shop/db", "")).Refs()})),
		errOf(operator.Submit(ctx, prune)),
	} {
		if p := s.problem(err, client.CodeElevationRequired); p.Permission != auth.Destroy || !strings.Contains(p.Hint, "--elevated") {
			t.Errorf("%+v", p)
		}
	}
	if left := must(operator.Workspaces().List(ctx, "shop", manifest.Selector{})); len(left) != 2 || left[1].Status.Deleting != nil {
		t.Errorf("left: %+v", left)
	}
	if report := s.wait(operator, must(operator.Workspaces().Delete(ctx, key("shop/kept"), client.WriteOptions{}))); report[0].Outcome != workspace.Deleted {
		t.Errorf("orphaning: %+v", report)
	}
}

func TestAPlannerPlansOnlyWhatIsStored(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	ctx, planner, operator := t.Context(), s.as(auth.Planner, "shop"), s.as(auth.Operator, "shop")
	app, password := ws("shop/app", "varFiles: [a.tfvars]"), secret("shop/s", "k: right")
	withVars := func(vars ...string) *workspace.Bundle {
		b := bundle(app)
		b.Files = map[manifest.Key]workspace.Files{key("shop/app"): {Vars: must(manifest.ParseVarFile("a.tfvars", []byte(strings.Join(vars, "\n"))))}}
		return b
	}
	s.do(s.admin, workspace.Work{Apply: &workspace.ApplyWork{Bundle: withVars(`in = "a"`)}})
	s.do(s.admin, applying(password, ws("shop/healing", "refresh: {mode: apply}")))
	if report := must(planner.Plan(ctx, withVars(`in = "a"`), workspace.ApplyOptions{Replan: true})); report[0].Outcome != workspace.NoChanges {
		t.Errorf("plan: %+v", report)
	}
	for _, b := range []*workspace.Bundle{withVars(`in = "b"`), bundle(ws("shop/new", "")), bundle(password), bundle(secret("shop/s", "k: wrong"))} {
		if p := s.problem(errOf(planner.Plan(ctx, b, workspace.ApplyOptions{})), client.CodePermissionDenied); p.Permission != auth.PlanUnstored {
			t.Errorf("%+v", p)
		}
	}
	s.do(planner, workspace.Work{Refresh: []manifest.Key{key("shop/app")}})
	s.refused(errOf(planner.Submit(ctx, workspace.Work{Refresh: []manifest.Key{key("shop/healing")}})), client.CodePermissionDenied)

	looser := bundle(object("Namespace", "shop", "spec: {allow: {urls: ['s3://*/*']}}"))
	s.refused(errOf(operator.Plan(ctx, looser, workspace.ApplyOptions{})), client.CodePermissionDenied)
	s.refused(errOf(operator.Submit(ctx, workspace.Work{Apply: &workspace.ApplyWork{Bundle: looser}})), client.CodePermissionDenied)
}

func TestOnlyAnApproverApprovesAndNotTheirOwnChange(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	ctx, app := t.Context(), key("shop/app")
	operator, author := s.as(auth.Operator, "shop"), s.as(auth.Admin, "shop")
	s.do(s.admin, applying(object("Namespace", "shop", "spec: {minimumApproval: manual, secondPerson: true}")))

	work := applying(ws("shop/app", ""))
	work.Interactive = true
	report := must(operator.Wait(ctx, must(operator.Submit(ctx, work)).ID, client.WaitOptions{Observe: func(e workspace.Event) {
		if e.Review != nil {
			t.Fatal("a plan that needs approval was put to an operator")
		}
	}}))
	work.Apply.Approvals = map[manifest.Key]workspace.Approval{app: {PlanID: report[0].Plan.ID}}
	s.refused(errOf(operator.Submit(ctx, work)), client.CodePermissionDenied)

	approve := workspace.Work{Approve: &workspace.ApproveWork{Key: app, PlanID: s.do(author, applying(ws("shop/app", "vars: {in: b}")))[0].Plan.ID}}
	_, puppet, err := author.IssueToken(ctx, access.Request{Name: "puppet", Grant: auth.Grant{Role: auth.Approver}})
	s.check(err)
	s.refused(errOf(author.Submit(ctx, approve)), client.CodeRefused)
	s.refused(errOf(s.client(puppet).Submit(ctx, approve)), client.CodeRefused)
	if report := s.do(s.as(auth.Approver, "shop"), approve); report[0].Outcome != workspace.Applied {
		t.Errorf("report: %+v", report)
	}
}

func TestTheRoleThatARefusalNamesAppliesAReviewedPlan(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	work := applying(ws("shop/app", "approval: manual"))
	reviewed := must(s.admin.Plan(t.Context(), work.Apply.Bundle, workspace.ApplyOptions{}))[0]
	work.Apply.Approvals = map[manifest.Key]workspace.Approval{reviewed.Key: {PlanID: reviewed.Plan.ID}}
	for _, role := range []auth.Role{auth.Approver, auth.Operator} {
		refusal := s.problem(errOf(s.as(role, "shop").Submit(t.Context(), work)), client.CodePermissionDenied)
		if !strings.Contains(refusal.Hint, "--role deployer -n shop") {
			t.Errorf("an %s is told: %s", role, refusal.Hint)
		}
	}
	if report := s.do(s.as(auth.Deployer, "shop"), work); report[0].Outcome != workspace.Applied {
		t.Errorf("report: %+v", report)
	}
}

func TestTheAuditLogNamesWhoChangedWasRefusedAndRead(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	ctx, app := t.Context(), key("shop/app")
	operator, approver, rival := s.as(auth.Operator, "shop"), s.as(auth.Approver, "shop"), s.as(auth.Admin, "rival")
	plan := s.do(operator, applying(ws("shop/app", "approval: manual")))[0].Plan.ID
	s.do(approver, workspace.Work{Approve: &workspace.ApproveWork{Key: app, PlanID: plan}})
	password := bundle(secret("shop/s", "same: a, changed: "+hiddenValue)).Set.Secrets[0]
	must(operator.Secrets().Put(ctx, password, client.WriteOptions{}))
	password.Data["changed"] = []byte("guess")
	if dry := must(operator.Secrets().Put(ctx, password, client.WriteOptions{DryRun: true})); !slices.Equal(dry.Difference.Keys, []string{"changed"}) {
		t.Errorf("dry run: %+v", dry)
	}
	s.refused(errOf(approver.Secrets().Put(ctx, password, client.WriteOptions{DryRun: true})), client.CodePermissionDenied)
	if stored, _, _ := operator.Secrets().Get(ctx, key("shop/s")); !cmp.Equal(stored.Data, map[string][]byte{"same": nil, "changed": nil}) {
		t.Errorf("read back: %+v", stored)
	}
	must(operator.AllOutputs(ctx, app, false))
	must(operator.AllOutputs(ctx, app, true))
	must(operator.PullState(ctx, app, 0))
	s.refused(errOf(approver.PullState(ctx, app, 0)), client.CodePermissionDenied)
	s.refused(errOf(rival.PullState(ctx, app, 0)), client.CodeNamespaceDenied)
	s.refused(approver.Reject(ctx, app, plan), client.CodeRefused)

	var got []string
	entries := must(s.admin.Audit(ctx, "", 0))
	for _, e := range slices.Backward(entries) {
		// The engine's entries, whose actions have a dot, race with those of the requests.
		if !strings.Contains(e.Action, ".") {
			got = append(got, fmt.Sprint(e.Namespace, " ", e.Who, " ", e.Action, " ", e.Object, " ", e.Outcome))
		}
	}
	want := []string{
		"shop token:shop-operator apply workspaces/app succeeded",
		"shop token:shop-approver approve workspaces/app succeeded",
		"shop token:shop-operator putSecret secrets/s succeeded",
		"shop token:shop-operator putSecret secrets/s succeeded",
		"shop token:shop-approver putSecret secrets/s denied",
		"shop token:shop-operator getAllOutputs workspaces/app succeeded",
		"shop token:shop-operator pullState workspaces/app succeeded",
		"shop token:shop-approver pullState workspaces/app denied",
		"rival token:rival-admin pullState namespaces/shop/workspaces/app denied",
		"shop token:shop-approver reject workspaces/app failed",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("audit log (-want +got):\n%s", diff)
	}
	if text := fmt.Sprint(entries); strings.Contains(text, hiddenValue) || !strings.Contains(text, plan) {
		t.Errorf("details: %s", text)
	}
}

func TestABrowserSessionWorksOnAnyServerAndOnlyFromItsOwnPages(t *testing.T) {
	t.Parallel()
	first := start(t, setup{})
	s := start(t, setup{backend: first.backend})
	signedIn := first.raw(first.token("alice", auth.Grant{Role: auth.Admin, Namespaces: []string{"shop"}}), "POST /api/v1/session", "")
	cookie := must(http.ParseSetCookie(signedIn.header.Get("Set-Cookie")))
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || strings.Contains(cookie.Value, "nigari_t") {
		t.Errorf("cookie: %+v", cookie)
	}
	jar := cookie.Name + "=" + cookie.Value
	var who struct{ CSRFToken string }
	s.check(json.Unmarshal([]byte(s.raw("", "GET /api/v1/whoami", "", "Cookie", jar).body), &who))

	const change, state = "POST /api/v1/tokens", "GET /api/v1/namespaces/shop/workspaces/app/state"
	for _, tc := range []struct {
		name, line string
		headers    []string
		want       int
	}{
		{"no CSRF token", change, []string{"Cookie", jar}, 403},
		{"a wrong one", change, []string{"Cookie", jar, "Nigari-CSRF-Token", "guess"}, 403},
		{"another site", change, []string{"Cookie", jar, "Nigari-CSRF-Token", who.CSRFToken, "Sec-Fetch-Site", "same-site"}, 403},
		{"an altered cookie", change, []string{"Cookie", jar + "AAAA", "Nigari-CSRF-Token", who.CSRFToken}, 401},
		{"remembered basic credentials", change, []string{"Authorization", "Basic dTp0aGUtb3BlcmF0b3JzLW93bi10b2tlbg=="}, 401},
		{"which are for the backend", state, []string{"Authorization", "Basic dTp0aGUtb3BlcmF0b3JzLW93bi10b2tlbg=="}, 204},
		{"prolonging itself", "POST /api/v1/session", []string{"Cookie", jar, "Nigari-CSRF-Token", who.CSRFToken}, 401},
		{"its own page", change, []string{"Cookie", jar, "Nigari-CSRF-Token", who.CSRFToken, "Sec-Fetch-Site", "same-origin"}, 201},
	} {
		if a := s.raw("", tc.line, `{"name": "new", "role": "viewer"}`, tc.headers...); a.status != tc.want {
			t.Errorf("%s: %d %s", tc.name, a.status, a.body)
		}
	}
	if out := s.raw("", "DELETE /api/v1/session", "", "Cookie", jar, "Nigari-CSRF-Token", who.CSRFToken); !strings.Contains(out.header.Get("Set-Cookie"), "Max-Age=0") {
		t.Errorf("signing out: %v", out.header)
	}
	s.check(s.admin.RevokeToken(t.Context(), "alice"))
	if a := s.raw("", "GET /api/v1/whoami", "", "Cookie", jar); a.status != http.StatusUnauthorized {
		t.Errorf("after its token was revoked: %d", a.status)
	}
}
