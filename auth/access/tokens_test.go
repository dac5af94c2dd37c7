package access_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/state/filestate"
)

func TestTheStoreHoldsNoSecret(t *testing.T) {
	b := newBackend()
	who, secret := plain(t, b).issue(root(), "deploy", auth.Viewer, "shop")
	if !b.contains(t, "deploy") || b.contains(t, secret[20:50]) {
		t.Error("the store should hold the name and not the secret")
	}
	if diff := cmp.Diff(who, plain(t, b).admits(secret)); diff != "" {
		t.Errorf("on another server:\n%s", diff)
	}
}

func TestATokenExpiresNoLaterThanItsIssuer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := plain(t, newBackend())
		parent, secret := s.issue(root(), "parent", auth.Admin)
		time.Sleep(access.DefaultLifetime - time.Hour)
		_, child := s.issue(parent, "child", auth.Viewer)
		_, _, err := s.Issue(t.Context(), parent, access.Request{Name: "long", Grant: auth.Grant{Role: auth.Viewer}, Lifetime: 2 * time.Hour})
		if denied, ok := errors.AsType[*auth.DeniedError](err); !ok || denied.Lacks != auth.LacksLifetime {
			t.Errorf("outliving the issuer: %v", err)
		}
		time.Sleep(time.Hour - time.Nanosecond)
		s.admits(child)
		time.Sleep(time.Nanosecond)
		s.refuses(secret, "expired at")
		s.refuses(child, "expired at")
		s.issue(root(), "child", auth.Viewer)
	})
}

func TestRevocationEndsDescendantsOnEveryServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBackend()
		here, there := plain(t, b), plain(t, b)
		alice, first := here.issue(root(), "alice", auth.Admin)
		bob, second := here.issue(alice, "bob", auth.Admin)
		bot, third := here.issue(bob, "bot", auth.Viewer)
		_, other := here.issue(root(), "other", auth.Viewer)
		if diff := cmp.Diff([]string{"token:bob", "token:alice", "root"}, bot.Issuers); diff != "" {
			t.Error(diff)
		}
		there.admits(third)

		here.revoke(root(), "alice")
		for _, s := range []server{here, there} {
			for _, secret := range []string{first, second, third} {
				s.refuses(secret, "revoked")
			}
			s.admits(other)
			time.Sleep(time.Second)
		}
		if _, _, err := here.Issue(t.Context(), bob, access.Request{Name: "late", Grant: auth.Grant{Role: auth.Viewer}}); !errors.Is(err, auth.ErrUnauthenticated) {
			t.Errorf("issuing after revocation: %v", err)
		}
		here.revoke(root(), "alice")

		here.issue(root(), "alice", auth.Admin)
		here.refuses(third, "revoked")
		got := map[string]access.Status{}
		for _, token := range must(there.List(t.Context(), root())) {
			got[token.Name] = token.Status
		}
		if diff := cmp.Diff(map[string]access.Status{"alice": "active", "bob": "revoked", "bot": "revoked", "other": "active"}, got); diff != "" {
			t.Error(diff)
		}
	})
}

func TestANameIssuedAnewWorksAtOnceOnEveryServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBackend()
		here, there, yonder := plain(t, b), plain(t, b), plain(t, b)
		_, old := here.issue(root(), "ci", auth.Admin)
		there.admits(old)
		yonder.admits(old)
		here.revoke(root(), "ci")
		ci, secret := here.issue(root(), "ci", auth.Admin)
		_, child := here.issue(ci, "child", auth.Viewer)
		there.admits(secret)
		yonder.admits(child)
		there.refuses(old, "issued again")
	})
}

func TestOneOfManyGetsAName(t *testing.T) {
	b := newBackend()
	var won atomic.Int32
	var wg sync.WaitGroup
	for range 8 {
		s := plain(t, b)
		wg.Go(func() {
			if _, _, err := s.Issue(t.Context(), root(), access.Request{Name: "ci", Grant: auth.Grant{Role: auth.Viewer}}); err == nil {
				won.Add(1)
			} else if !errors.Is(err, access.ErrExists) {
				t.Error(err)
			}
		})
	}
	if wg.Wait(); won.Load() != 1 {
		t.Errorf("%d got the name", won.Load())
	}
}

func TestServersThatStartTogetherYieldOneAdminToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBackend()
		servers := []server{plain(t, b), plain(t, b), plain(t, b)}
		secrets := make([]string, len(servers))
		b.gate = make(chan struct{})
		var wg sync.WaitGroup
		for i, s := range servers {
			wg.Go(func() { secrets[i] = must(s.Bootstrap(t.Context())) })
		}
		synctest.Wait() // each has seen an empty store
		close(b.gate)
		wg.Wait()

		s := servers[0]
		admin := s.admits(strings.Join(secrets, ""))
		if err := admin.Check(auth.Destroy, ""); err != nil {
			t.Error(err)
		}
		s.revoke(admin, "first-admin")
		if must(s.Bootstrap(t.Context())) != "" {
			t.Error("a second admin token after the first was revoked")
		}
	})
}

func TestAStoreWithATokenYieldsNoAdminToken(t *testing.T) {
	s := plain(t, newBackend())
	s.issue(root(), "mine", auth.Admin)
	if must(s.Bootstrap(t.Context())) != "" {
		t.Error("it did")
	}
}

func TestATenantManagesOnlyItsOwnTokens(t *testing.T) {
	ctx := t.Context()
	s := plain(t, newBackend())
	tenant, _ := s.issue(root(), "tenant", auth.Admin, "shop")
	viewer, secret := s.issue(tenant, "viewer", auth.Viewer)
	_, wide := s.issue(root(), "wide", auth.Viewer, "shop", "bank")

	if list := must(s.List(ctx, tenant)); len(list) != 2 || list[1].Name != "viewer" || !cmp.Equal(list[1].Namespaces, []string{"shop"}) {
		t.Errorf("listed %+v", list)
	}
	for _, name := range []string{"wide", "absent", "../x"} {
		if _, err := s.Get(ctx, tenant, name); !errors.Is(err, access.ErrNotFound) {
			t.Errorf("get %s: %v", name, err)
		}
		if err := s.Revoke(ctx, tenant, name); !errors.Is(err, access.ErrNotFound) {
			t.Errorf("revoke %s: %v", name, err)
		}
	}
	s.admits(wide)

	_, listErr := s.List(ctx, viewer)
	_, getErr := s.Get(ctx, viewer, "tenant")
	for _, err := range []error{listErr, getErr, s.Revoke(ctx, viewer, "tenant")} {
		if _, ok := errors.AsType[*auth.DeniedError](err); !ok {
			t.Errorf("a viewer got %v", err)
		}
	}
	s.revoke(viewer, "viewer")
	s.refuses(secret, "revoked")
	s.issue(tenant, "viewer", auth.Viewer)
	if err := s.Revoke(ctx, viewer, "viewer"); !errors.Is(err, access.ErrNotFound) {
		t.Errorf("revoking a successor: %v", err)
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	s := plain(t, newBackend())
	viewer := auth.Grant{Role: auth.Viewer}
	for _, r := range []access.Request{
		{Grant: viewer}, {Name: "A", Grant: viewer}, {Name: "a/b", Grant: viewer}, {Name: "-a", Grant: viewer},
		{Name: strings.Repeat("a", 129), Grant: viewer}, {Name: "break-glass", Grant: viewer}, {Name: "first-admin", Grant: viewer},
		{Name: "a"}, {Name: "a", Grant: viewer, Lifetime: -time.Hour},
	} {
		if _, _, err := s.Issue(t.Context(), root(), r); !errors.Is(err, access.ErrInvalid) {
			t.Errorf("%+v: %v", r, err)
		}
	}
	issuer := root()
	for i := range 8 {
		issuer, _ = s.issue(issuer, fmt.Sprint(i), auth.Admin)
	}
	if _, _, err := s.Issue(t.Context(), issuer, access.Request{Name: "deep", Grant: viewer}); !errors.Is(err, access.ErrInvalid) {
		t.Errorf("nine deep: %v", err)
	}
}

func TestNoTokenCanBurdenTheStore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBackend()
		s := plain(t, b)
		_, foreign := plain(t, newBackend()).issue(root(), "ci", auth.Admin)
		_, replaced := s.issue(root(), "ci", auth.Admin)
		s.revoke(root(), "ci")
		_, secret := s.issue(root(), "ci", auth.Admin)

		before := b.requests()
		for i := range len(secret) {
			s.admits(secret)
			s.refuses(replaced, "issued again")
			s.refuses(secret[:i]+string(secret[i]^1)+secret[i+1:], "")
		}
		for _, token := range []string{foreign, secret + "\n", "nigari_t_AAAA", "nigari_s_AAAA", strings.Repeat("a", 1<<20)} {
			s.refuses(token, "does not know")
		}
		if n := b.requests() - before; n != 0 {
			t.Errorf("%d requests", n)
		}
	})
}

func TestWhileTheStoreIsDownOnlyTheAdminTokenWorks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const glass = "0123456789abcdef"
		b := newBackend()
		s := start(t, b, access.AuthenticatorOptions{AdminToken: glass + "\n"})
		_, secret := s.issue(s.admits(glass), "ci", auth.Admin)
		b.down.Store(true)
		time.Sleep(time.Second)
		if _, err := s.AuthenticateToken(t.Context(), secret); !errors.Is(err, errDown) || errors.Is(err, auth.ErrUnauthenticated) {
			t.Errorf("got %v", err)
		}
		if who := s.admits(glass); who.Name != "token:break-glass" || who.Check(auth.Unlock, "") != nil {
			t.Errorf("%+v", who)
		}
		s.refuses(glass[1:], "does not know")
		if _, err := access.NewAuthenticator(s.Tokens, access.AuthenticatorOptions{AdminToken: glass[1:]}); err == nil {
			t.Error("a short admin token was accepted")
		}
	})
}

func TestATokenIsTakenFromTheHeaderAlone(t *testing.T) {
	s := plain(t, newBackend())
	_, secret := s.issue(root(), "ci", auth.Viewer)
	basic := httptest.NewRequest(http.MethodGet, "/", nil)
	basic.SetBasicAuth("anyone", secret)
	for header, want := range map[string]bool{
		"Bearer " + secret: true, "bearer  " + secret: true, basic.Header.Get("Authorization"): true,
		"": false, "Bearer": false, secret: false, "Token " + secret: false,
	} {
		r := httptest.NewRequest(http.MethodGet, "/?token="+secret, nil)
		r.Header.Set("Authorization", header)
		if _, err := s.Authenticate(r); (err == nil) != want {
			t.Errorf("%q: %v", header, err)
		}
	}
}

func FuzzNoMadeUpTokenIsAdmitted(f *testing.F) {
	_, foreign := plain(f, newBackend()).issue(root(), "ci", auth.Admin)
	s := start(f, newBackend(), access.AuthenticatorOptions{OIDC: verifier{}})
	s.issue(root(), "ci", auth.Admin)
	for _, seed := range []string{"", foreign, strings.Replace(foreign, "_t_", "_s_", 1), "a.b.c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, token string) {
		if _, err := s.AuthenticateToken(t.Context(), token); !errors.Is(err, auth.ErrUnauthenticated) {
			t.Errorf("got %v", err)
		}
	})
}

func BenchmarkAuthenticate(b *testing.B) {
	s := plain(b, must(filestate.Open(b.TempDir())))
	admin, _ := s.issue(root(), "admin", auth.Admin)
	_, secret := s.issue(admin, "ci", auth.Viewer)
	b.ReportAllocs()
	for b.Loop() {
		if err := must(s.AuthenticateToken(b.Context(), secret)).Check(auth.OutputsRead, "shop"); err != nil {
			b.Fatal(err)
		}
	}
}
