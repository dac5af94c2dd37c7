package sso_test

import (
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/auth/sso"
	"github.com/nigari-dev/nigari/internal/test/testidp"
)

func TestALostGroupIsLostAtTheNextRenewal(t *testing.T) {
	s := start(t)
	alice := s.signIn("alice", "developers", "release")
	s.setGroups("alice", "release")
	s.pass(4 * time.Minute)
	if err := must(s.holder(alice.Secret)).Check(auth.Run, "dev"); err != nil || s.provider.Refreshes() > 0 {
		t.Errorf("%d renewals before one was due: %v", s.provider.Refreshes(), err)
	}
	s.pass(time.Minute)
	s.lacks(must(s.holder(alice.Secret)).Check(auth.Run, "dev"), auth.LacksNamespace)
	s.refused(s.authenticator.Recheck(t.Context(), alice.Who), "lost a right")

	s.setGroups("alice")
	s.pass(5 * time.Minute)
	s.refused(errOf(s.holder(alice.Secret)), "session has ended")
	s.signIn("alice", "release")
	s.refused(errOf(s.holder(alice.Secret)), "session has ended")
}

func TestASessionEndsWithItsLengthOrTheProvidersWord(t *testing.T) {
	s := start(t)
	stays, leaves := s.signIn("alice", "developers").Secret, s.signIn("bob", "developers").Secret
	s.provider.Behave(testidp.Behaviour{NoRefreshToken: true})
	unrenewable := s.signIn("carol", "developers").Secret
	s.provider.Behave(testidp.Behaviour{})
	s.provider.SetUser("bob", nil)
	s.pass(29 * time.Minute)
	s.refused(errOf(s.holder(leaves)), "session has ended")
	must(s.holder(unrenewable))
	s.pass(11 * time.Hour)
	s.refused(errOf(s.holder(unrenewable)), "session has ended")
	must(s.holder(stays))
	s.pass(time.Hour)
	s.refused(errOf(s.holder(stays)), "session has ended")
}

func TestAnOutageAdmitsNobodyAndEndsNoSession(t *testing.T) {
	s := start(t)
	token := s.signIn("alice", "developers").Secret
	for i, outage := range []testidp.Behaviour{{Down: true}, {UserInfoDown: true}} {
		s.pass(5 * time.Minute)
		s.provider.Behave(outage)
		for range 3 {
			if _, err := s.holder(token); !errors.Is(err, sso.ErrUnavailable) || s.provider.Refreshes() != 2*i+1 {
				t.Errorf("%+v, after %d tries: %v", outage, s.provider.Refreshes(), err)
			}
		}
		s.provider.Behave(testidp.Behaviour{})
		s.pass(5 * time.Second)
		must(s.holder(token))
	}
}

func TestServersRenewASessionOnceBetweenThem(t *testing.T) {
	s := start(t)
	token := s.signIn("alice", "developers", "release").Secret
	s.setGroups("alice", "release")
	s.pass(time.Hour)
	var requests sync.WaitGroup
	for range 16 {
		requests.Go(func() {
			if who, err := s.replica().Holder(t.Context(), token); err != nil || who.Reaches("dev") {
				t.Errorf("%v: %v", who.Namespaces, err)
			}
		})
	}
	requests.Wait()
	if n := s.provider.Refreshes(); n != 1 {
		t.Errorf("%d renewals", n)
	}
}

func TestTokensLoseWhatTheirPersonLosesEvenAfterSigningOut(t *testing.T) {
	s := start(t)
	s.setGroups("alice", "admins", "release")
	alice := must(s.try("alice", sso.Request{Elevate: true})).Who
	parent := must(s.issue(alice, access.Request{Name: "parent", Grant: auth.Grant{Role: auth.Admin}}))
	before := must(s.holder(parent))
	child := must(s.issue(before, access.Request{Name: "child", Grant: auth.Grant{Role: auth.Deployer, Namespaces: []string{"dev", "prod"}}}))
	must(0, s.Revoke(t.Context(), alice, alice.SessionID))
	s.pass(48 * time.Hour)
	must(0, must(s.holder(child)).Check(auth.Run, "prod"))

	s.setGroups("alice", "release")
	s.pass(5 * time.Minute)
	for _, token := range []string{parent, child} {
		who := must(s.holder(token))
		must(0, who.Check(auth.Approve, "prod"))
		s.lacks(who.Check(auth.Run, "prod"), auth.LacksPermission)
		s.lacks(who.Check(auth.WorkspacesRead, "dev"), auth.LacksNamespace)
	}
	s.refused(s.authenticator.Recheck(t.Context(), before), "lost a right")
	withoutSSO := must(access.NewAuthenticator(s.tokens, access.AuthenticatorOptions{}))
	s.refused(errOf(withoutSSO.AuthenticateToken(t.Context(), child)), "no single sign-on")

	s.provider.SetUser("alice", nil)
	s.pass(5 * time.Minute)
	s.refused(errOf(s.holder(child)), "no longer vouches")
	s.signIn("alice", "admins")
	must(0, must(s.holder(child)).Check(auth.Run, "prod"))
}

func TestOnlyElevationLetsATokenOutlastTheSessionAndNoneOutlastsElevation(t *testing.T) {
	s := start(t)
	plain := s.signIn("alice", "admins").Who
	elevated := must(s.try("alice", sso.Request{Elevate: true})).Who
	long := access.Request{Name: "long", Grant: auth.Grant{Role: auth.Operator}, Lifetime: 24 * time.Hour}
	s.lacks(errOf(s.issue(plain, long)), auth.LacksLifetime)
	must(s.issue(elevated, long))
	long.Name, long.Elevated = "repair", true
	s.lacks(errOf(s.issue(elevated, long)), auth.LacksLifetime)
	long.Lifetime = 0
	if ends := must(s.holder(must(s.issue(elevated, long)))).Expires; !ends.Equal(elevated.ElevatedUntil) {
		t.Errorf("an elevated token lasts until %s", ends)
	}
}

func TestAnAdminManagesOnlyTheSessionsAndTokensOfTheirNamespaces(t *testing.T) {
	s, ctx := start(t), t.Context()
	admin := s.signIn("alice", "dev-admins", "release").Who
	developer, approver := s.signIn("bob", "developers"), s.signIn("carol", "developers", "release").Who
	if seen, own := must(s.Sessions(ctx, admin)), must(s.Sessions(ctx, developer.Who)); len(seen) != 2 || len(own) != 1 {
		t.Errorf("the admin sees %+v, and the developer %+v", seen, own)
	}
	for _, err := range []error{s.Revoke(ctx, admin, approver.SessionID), s.Revoke(ctx, approver, developer.Who.SessionID)} {
		if !errors.Is(err, sso.ErrNotFound) {
			t.Errorf("revoking another's: %v", err)
		}
	}
	must(0, s.Revoke(ctx, admin, developer.Who.SessionID))
	s.refused(errOf(s.holder(developer.Secret)), "session has ended")
	s.refused(s.authenticator.Recheck(ctx, developer.Who), "session has ended")

	inProd := access.Request{Name: "prod", Grant: auth.Grant{Role: auth.Viewer, Namespaces: []string{"prod"}}}
	s.lacks(errOf(s.issue(admin, inProd)), auth.LacksNamespace)
	must(s.issue(auth.Root("root"), inProd))
	if must(s.holder(must(s.issue(admin, access.Request{Name: "dev", Grant: auth.Grant{Role: auth.Admin}})))).Reaches("prod") {
		t.Error("a token that names no namespace reaches prod")
	}
	if err := s.tokens.Revoke(ctx, admin, "prod"); !errors.Is(err, access.ErrNotFound) || len(must(s.tokens.List(ctx, admin))) != 1 {
		t.Errorf("prod's token is seen: %v", err)
	}
}
