package sso_test

import (
	"errors"
	"net/url"
	"strings"
	"testing"
	"time"

	"golang.org/x/oauth2"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/auth/sso"
	"github.com/nigari-dev/nigari/internal/person"
	"github.com/nigari-dev/nigari/internal/test/testidp"
)

func TestRolesAddUpAndStayInTheirNamespaces(t *testing.T) {
	s := start(t)
	who := must(s.holder(s.signIn("alice", "developers", "release").Secret))
	if err := errors.Join(who.Check(auth.Run, "dev"), who.Check(auth.Approve, "prod")); err != nil {
		t.Error(err)
	}
	s.lacks(who.Check(auth.Run, "prod"), auth.LacksPermission)
	s.lacks(who.Check(auth.Approve, "dev"), auth.LacksPermission)
	s.lacks(who.Check(auth.WorkspacesRead, "other"), auth.LacksNamespace)
	s.lacks(who.Check(auth.Destroy, "dev"), auth.LacksElevation)
}

func TestBeginAsksForACodeWithPKCEAndTheScopesOnOffer(t *testing.T) {
	s := start(t, func(c *sso.Config) { c.Parameters = map[string]string{"access_type": "offline"} })
	address, _, err := s.Begin(t.Context(), sso.Request{Elevate: true})
	query := must(url.Parse(must(address, err))).Query()
	for name, want := range map[string]string{
		"response_type": "code", "code_challenge_method": "S256", "redirect_uri": "https://nigari.example/api/v1/callback",
		"scope": "openid email offline_access", "prompt": "login", "access_type": "offline",
	} {
		if query.Get(name) != want {
			t.Errorf("%s is %q, want %q", name, query.Get(name), want)
		}
	}
}

func TestWhatTheProviderSaysWronglyIsRefused(t *testing.T) {
	s := start(t)
	s.setGroups("alice", "developers")
	for text, override := range map[string]testidp.Claims{
		"nonce of another sign-in": {"nonce": "another"},
		"has the nonce":            {"nonce": nil},
		"expected audience":        {"aud": "another"},
		"another client":           {"aud": []string{"another", testidp.ClientID}, "azp": "another"},
		"different provider":       {"iss": "https://another.example"},
		"expired":                  {"exp": s.now().Add(-time.Minute).Unix()},
		"with a subject":           {"sub": nil},
		"somebody else":            {"sub": "bob"},
		"is not verified":          {"email": "alice@acme.example", "email_verified": false},
		"verify it":                {"email": "alice@acme.example", "email_verified": "false"},
		"ask the platform team":    {"groups": []string{"sales"}},
	} {
		s.provider.Behave(testidp.Behaviour{Override: override})
		s.refused(errOf(s.try("alice", sso.Request{})), text)
	}
	if keys := must(s.store.Keys(t.Context(), "access/people/", "", 0)); len(keys) > 0 {
		t.Errorf("the refused were stored: %v", keys)
	}
}

func TestWhatTheBrowserBringsWronglyIsRefused(t *testing.T) {
	s := start(t)
	s.setGroups("alice", "developers")
	_, other := s.visit("alice", sso.Request{})
	for text, wrong := range map[string][2]string{
		"the state is not": {"state", other.Get("state")},
		"another issuer":   {"iss", "https://another.example"},
		"access_denied":    {"error", "access_denied"},
		"invalid_grant":    {"code", other.Get("code")}, // whose verifier this browser lacks
	} {
		ticket, query := s.visit("alice", sso.Request{})
		query.Set(wrong[0], wrong[1])
		s.refused(errOf(s.Finish(t.Context(), ticket, query)), text)
	}
	ticket, query := s.visit("alice", sso.Request{})
	s.refused(errOf(s.Finish(t.Context(), "", query)), "began no sign-in")
	s.pass(11 * time.Minute)
	s.refused(errOf(s.Finish(t.Context(), ticket, query)), "began no sign-in")
}

func TestAReplayedCodeIsRefusedEvenIfTheProviderTakesIt(t *testing.T) {
	s := start(t)
	s.setGroups("alice", "developers")
	s.provider.Behave(testidp.Behaviour{ReusesCodes: true})
	ticket, query := s.visit("alice", sso.Request{})
	must(s.Finish(t.Context(), ticket, query))
	s.refused(errOf(s.replica().Finish(t.Context(), ticket, query)), "already used")
}

func TestASignInReturnsToNoOtherSite(t *testing.T) {
	s := start(t)
	for _, r := range []sso.Request{
		{Page: "https://other.example/#/"}, {Page: "//other.example"}, {Page: `/\other.example`}, {Page: "@other.example"},
		{Page: "#/\r\nLocation: https://other.example"}, {Port: 8080}, {Port: 80, Challenge: strings.Repeat("a", 43)}, {Challenge: "short"},
	} {
		if _, _, err := s.Begin(t.Context(), r); !errors.Is(err, access.ErrInvalid) {
			t.Errorf("%+v: %v", r, err)
		}
	}
}

func TestOnlyAVerifiedAddressMatchesARule(t *testing.T) {
	s := start(t)
	s.provider.SetUser("eve", testidp.Claims{"email": "eve@auditors.example"})
	s.refused(errOf(s.try("eve", sso.Request{})), "no rule")
	s.provider.Behave(testidp.Behaviour{UserInfo: testidp.Claims{"email": "eve@home.example", "email_verified": true}})
	s.refused(errOf(s.try("eve", sso.Request{})), "no rule")
	s.provider.Behave(testidp.Behaviour{UserInfo: testidp.Claims{"email": "eve@auditors.example", "email_verified": true}})
	if name := must(s.try("eve", sso.Request{})).Who.Name; !strings.HasPrefix(name, "person:eve@auditors.example#") {
		t.Errorf("she is %s", name)
	}
}

func TestAPersonIsTheirSubjectWhateverTheirName(t *testing.T) {
	s := start(t, func(c *sso.Config) { c.ForgeUsers = map[string]string{"git.example/Al": "alice"} })
	alice := s.signIn("alice", "developers").Who.Name
	named := func(subject, name string) string {
		s.provider.SetUser(subject, testidp.Claims{"name": name, "groups": "developers"})
		return must(s.try(subject, sso.Request{})).Who.Name
	}
	for name, same := range map[string]bool{
		named("alice", "Alice Married"): true, s.OnForge("forge:git.example/al"): true,
		named("eve", "alice"): false, named("eve", strings.TrimPrefix(alice, "person:")): false, s.OnForge("forge:other.example/al"): false,
	} {
		if (person.ID(name) == person.ID(alice)) != same {
			t.Errorf("that %s is %s should be %t", name, alice, same)
		}
	}
}

func TestAProgramsCodeWorksOnceAndOnlyWithItsVerifier(t *testing.T) {
	s := start(t)
	s.setGroups("alice", "developers")
	verifier := oauth2.GenerateVerifier()
	request := sso.Request{Challenge: oauth2.S256ChallengeFromVerifier(verifier)}
	redeem := func(code, verifier string) (string, error) {
		session, _, err := s.Redeem(t.Context(), code, verifier)
		return session.Token, err
	}
	code, late := must(s.try("alice", request)).Secret, must(s.try("alice", request)).Secret
	s.refused(errOf(s.Holder(t.Context(), code)), "does not know")
	s.refused(errOf(redeem(code, "another")), "the code")
	must(s.holder(must(redeem(code, verifier))))
	s.refused(errOf(redeem(code, verifier)), "the code")
	s.pass(6 * time.Minute)
	s.refused(errOf(redeem(late, verifier)), "the code")
}

func TestElevationNeedsAFreshSignInAndLastsMinutes(t *testing.T) {
	s := start(t)
	s.setGroups("alice", "developers")
	elevate := sso.Request{Elevate: true}
	token := must(s.try("alice", elevate)).Secret
	if err := must(s.holder(token)).Check(auth.Destroy, "dev"); err != nil {
		t.Error(err)
	}
	s.pass(10 * time.Minute)
	s.lacks(must(s.holder(token)).Check(auth.Destroy, "dev"), auth.LacksElevation)

	s.provider.Behave(testidp.Behaviour{Override: testidp.Claims{"auth_time": s.now().Add(-5 * time.Minute).Unix()}})
	s.refused(errOf(s.try("alice", elevate)), "needs a fresh sign-in")
	s.provider.Behave(testidp.Behaviour{Override: testidp.Claims{"auth_time": nil}})
	s.refused(errOf(s.try("alice", elevate)), "auth_time")
	s.config.ElevateWithoutAuthTime = true
	s.People = s.replica()
	if !must(s.try("alice", elevate)).Who.Elevated {
		t.Error("elevateWithoutAuthTime did not elevate")
	}
}
