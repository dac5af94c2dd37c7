package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/oauth2"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/auth/sso"
	"github.com/nigari-dev/nigari/internal/test/testidp"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// startSSO gives the group "NAMESPACE:ROLE" that role, for the namespaces shop and dev.
func (s *site) startSSO(store *state.Store) *sso.People {
	s.provider = testidp.Start(time.Now)
	s.Cleanup(s.provider.Close)
	config := sso.Config{Issuer: s.provider.URL, ClientID: testidp.ClientID, Contact: "the platform team"}
	for _, namespace := range []string{"shop", "dev"} {
		for _, role := range auth.Roles() {
			config.Rules = append(config.Rules, sso.Rule{Group: namespace + ":" + string(role), Role: role, Namespaces: []string{namespace}})
		}
	}
	return must(sso.New(store, config, sso.Options{PublicURL: s.url, ClientSecret: testidp.ClientSecret}))
}

// browse signs in from an address of the server's, and returns the answer to the callback.
func (s *site) browse(address, subject string, groups ...string) (*http.Client, answer) {
	s.provider.SetUser(subject, testidp.Claims{"name": subject, "groups": groups})
	browser := &http.Client{Jar: must(cookiejar.New(nil)), CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	visit := func(address string) answer {
		response, err := browser.Get(address)
		if err != nil {
			s.Fatal(err)
		}
		defer response.Body.Close()
		return answer{status: response.StatusCode, header: response.Header}
	}
	return browser, visit(s.provider.Authorize(visit(address).header.Get("Location"), subject).String())
}

// login returns a session's token, got as the command line gets one.
func (s *site) login(subject string, elevate bool, groups ...string) string {
	verifier := oauth2.GenerateVerifier()
	request := sso.Request{Challenge: oauth2.S256ChallengeFromVerifier(verifier), Port: 4000, Elevate: elevate}
	_, back := s.browse(must(s.admin.LoginURL(s.Context(), request)), subject, groups...)
	return must(s.admin.RedeemLogin(s.Context(), must(url.Parse(back.header.Get("Location"))).Query().Get("code"), verifier)).Token
}

// Every route is tried by a person who is an admin of dev, and has each role in shop, or none. The
// answer must be that to a token with the role in shop alone.
func TestEveryRouteTreatsASessionAsItsRoleInThatNamespace(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	op := must(s.admin.Submit(t.Context(), applying(
		ws("shop/classified", ""), secret("shop/classified", "k: v"), object("Provider", "shop/classified", "spec: {}"), object("Namespace", "shop", "spec: {}"))))
	s.wait(s.admin, op)
	s.token("classified", auth.Grant{Role: auth.Viewer, Namespaces: []string{"shop"}})
	for _, role := range append(auth.Roles(), "") {
		for _, elevated := range []bool{false, true} {
			name, grant := fmt.Sprint("p", role, elevated), auth.Grant{Role: role, Namespaces: []string{"shop"}, Elevated: elevated}
			if role == "" {
				grant.Role, grant.Namespaces = auth.Admin, []string{"dev"}
			}
			session, token := s.login(name, elevated, "dev:admin", "shop:"+string(role)), s.token(name, grant)
			for _, o := range operations() {
				line, body := o.request(op.ID)
				if o.Permission == "none" || o.ID == "signOut" {
					continue
				}
				got, want := s.raw(session, line, body), s.raw(token, line, body)
				aboutShop := strings.Contains(line+body, "shop") || strings.Contains(o.path, "{")
				shows := func(a answer) bool { return a.status < 300 && strings.Contains(a.body, "classified") }
				// A token that one may not see is refused to those who manage none, and missing for the others.
				refused := func(a answer) bool {
					return a.status == http.StatusForbidden || strings.HasSuffix(o.ID, "Token") && a.status == http.StatusNotFound
				}
				if got.status == http.StatusUnauthorized || got.status >= 500 || shows(got) != shows(want) || (aboutShop || o.AllNamespaces) && refused(got) != refused(want) {
					t.Errorf("%s for %s: %d %s\nbut for a token: %d %s", o.ID, name, got.status, got.body, want.status, want.body)
				}
			}
		}
	}
}

func TestARightInOneNamespaceReachesNothingInAnother(t *testing.T) {
	t.Parallel()
	s, ctx := start(t, setup{}), t.Context()
	readers := fmt.Sprintf("outputs: {readers: [{issuer: %q, claims: {groups: 'dev:*'}}]}", s.provider.URL)
	source := func(in string) string { return ws("dev/source", "outputs: {readers: ['shop//*']}, vars: {in: "+in+"}") }
	dependent := ws("shop/dependent", "approval: manual, varsFrom: [{varName: in, workspaceOutputRef: {namespace: dev, name: source, output: out}}]")
	s.do(s.admin, applying(source("a"), dependent, ws("shop/vpc", readers)))
	s.settle()
	alice := s.client(s.login("alice", false, "dev:deployer", "shop:planner"))

	if shared := must(alice.Outputs(ctx, key("shop/vpc"))); !slices.Equal(shared.Withheld, []string{"password"}) {
		t.Errorf("outputs: %+v", shared)
	}
	s.refused(errOf(s.client(s.login("bob", false, "shop:operator")).Outputs(ctx, key("shop/vpc"))), client.CodeNotShared)

	if report := must(alice.Plan(ctx, bundle(source("b")), workspace.ApplyOptions{})); len(report) != 1 {
		t.Errorf("shop's Workspace was planned with made-up inputs: %+v", report)
	}
	s.refused(errOf(alice.Plan(ctx, bundle(source("b"), dependent), workspace.ApplyOptions{})), client.CodePermissionDenied)
	if report := s.do(alice, applying(source("b"))); len(report) != 1 {
		t.Errorf("her work ran in shop: %+v", report)
	}
}

func TestAYesApprovesOnlyWhereThePersonMayApprove(t *testing.T) {
	t.Parallel()
	s, ctx := start(t, setup{}), t.Context()
	alice := s.client(s.login("alice", false, "dev:deployer", "shop:operator"))
	work := applying(ws("dev/app", "approval: manual"), ws("shop/app", "approval: manual"))
	work.Interactive = true
	op := must(alice.Submit(ctx, work))
	report := must(alice.Wait(ctx, op.ID, client.WaitOptions{Observe: func(e workspace.Event) {
		if e.Review == nil {
			return
		}
		if e.Key.Namespace != "dev" {
			t.Errorf("she was asked about %s", e.Key)
		}
		s.check(alice.Answer(ctx, op.ID, *e.Review, e.Key.Namespace == "dev"))
	}}))
	for _, result := range report {
		if (result.Outcome == workspace.Applied) != (result.Key.Namespace == "dev") {
			t.Errorf("%+v", result)
		}
	}
}

func TestAPersonIsNotTheirOwnSecondPerson(t *testing.T) {
	t.Parallel()
	s, ctx := start(t, setup{}), t.Context()
	s.do(s.admin, applying(object("Namespace", "shop", "spec: {secondPerson: true}")))
	alice := s.client(s.login("alice", false, "shop:admin"))
	tokenOf := func(name string) *client.Client {
		_, secret, err := alice.IssueToken(ctx, access.Request{Name: name, Grant: auth.Grant{Role: auth.Deployer}})
		return s.client(must(secret, err))
	}
	plan := s.do(tokenOf("author"), applying(ws("shop/app", "approval: manual")))[0].Plan
	s.settle()
	approval := workspace.Work{Approve: &workspace.ApproveWork{Key: key("shop/app"), PlanID: plan.ID}}
	for _, same := range []*client.Client{alice, tokenOf("sibling"), s.client(s.login("alice", false, "shop:approver"))} {
		if p := s.problem(errOf(same.Submit(ctx, approval)), client.CodeRefused); !strings.Contains(p.Detail, "second person") {
			t.Errorf("%+v", p)
		}
	}
	if report := s.do(s.client(s.login("bob", false, "shop:approver")), approval); report[0].Outcome != workspace.Applied {
		t.Errorf("a second person's approval: %+v", report)
	}
}

func TestTheConsoleReturnsToItsPageAndSigningOutEndsACopiedCookie(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	browser, back := s.browse(s.url+"/api/v1/login?page=%23/plans", "alice", "shop:viewer")
	if to := back.header.Get("Location"); to != s.url+"/?signed-in#/plans" {
		t.Errorf("it goes to %s", to)
	}
	cookies := browser.Jar.Cookies(must(url.Parse(s.url + "/api/v1/whoami")))
	var me struct{ CSRFToken string }
	s.check(json.Unmarshal([]byte(s.raw("", "GET /api/v1/whoami", "", "Cookie", cookies[0].String()).body), &me))
	for _, want := range []int{http.StatusNoContent, http.StatusUnauthorized} {
		if a := s.raw("", "DELETE /api/v1/session", "", "Cookie", cookies[0].String(), "Nigari-CSRF-Token", me.CSRFToken); a.status != want {
			t.Errorf("signing out: %d %s, want %d", a.status, a.body, want)
		}
	}
	if a := s.raw("", "GET /api/v1/login?page=https://other.example/", ""); a.status != http.StatusBadRequest {
		t.Errorf("a return to another site: %d", a.status)
	}
	if _, back := s.browse(s.url+"/api/v1/login", "eve"); back.status != http.StatusForbidden {
		t.Errorf("a stranger: %d", back.status)
	}
	var logged []string
	for _, e := range must(s.admin.Audit(t.Context(), "", 0)) {
		who, _, _ := strings.Cut(e.Who, "#")
		logged = append(logged, fmt.Sprint(who, " ", e.Action, " ", e.Outcome))
	}
	slices.Sort(logged)
	if want := []string{"person:alice finishLogin succeeded", "person:alice signOut succeeded", "person:eve finishLogin denied"}; !slices.Equal(logged, want) {
		t.Errorf("the audit log has %q", logged)
	}
}
