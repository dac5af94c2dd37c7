package oidc_test

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/oidc"
	"github.com/nigari-dev/nigari/state"
)

func TestTheFirstMatchingRuleDecides(t *testing.T) {
	ci := newIssuer()
	defer ci.Close()
	ci.use(must(rsa.GenerateKey(rand.Reader, 1024)), jose.RS256)
	server := ci.trust(state.NewMemory())
	for role, c := range map[auth.Role]claims{
		auth.Operator: {"sub": "job"},
		auth.Viewer:   {"sub": "job", "ref": "refs/pull/1/merge", "aud": []string{"other", audience}},
		auth.Deployer: {"sub": "job", "repository": nil, "groups": []string{"dev", "sre"}, "verified": true, "id": json.Number("12345678901234567890")},
	} {
		want := auth.Principal{
			Identity: auth.Identity{Kind: auth.OIDC, Namespace: "shop", Issuer: ci.URL, Subject: "job"}, Name: "oidc:" + ci.URL + "#job",
			Namespaces: []string{"shop"}, Permissions: role.Permissions(), Expires: ci.now().Add(5 * time.Minute),
		}
		got := must(server.AuthenticateToken(t.Context(), ci.sign(c)))
		sharing := auth.Sharing{Readers: []auth.Reader{{Issuer: ci.URL, Claims: map[string]string{"id": "12345678901234567890"}}}}
		if sharing.Admits(got.IdentityIn("infra")) != (role == auth.Deployer) {
			t.Errorf("%s as a reader, with the claims %v", role, got.Claims)
		}
		got.Claims = nil
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s:\n%s", role, diff)
		}
	}
}

func TestBadTokensAreRefused(t *testing.T) {
	ci, stranger := newIssuer(), newIssuer()
	defer ci.Close()
	defer stranger.Close()
	server := ci.trust(state.NewMemory())
	id := ci.key.Load().KeyID
	unsigned := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + strings.Split(ci.sign(nil), ".")[1] + "."
	for token, want := range map[string]string{
		ci.sign(claims{"aud": "other"}):                        "expected audience",
		ci.sign(claims{"aud": nil}):                            "not valid",
		ci.sign(claims{"exp": ci.now().Unix() - 1}):            "expired at",
		ci.sign(claims{"nbf": ci.now().Add(time.Hour).Unix()}): "nbf",
		ci.sign(claims{"sub": ""}):                             "no subject",
		ci.sign(claims{"repository": "acme-fan/infra"}):        "no rule",
		ci.sign(claims{"repository": claims{"a": "acme/x"}}):   "no rule",
		stranger.sign(nil):                                     "does not trust",
		unsigned:                                               "not valid",
		"a.b.c":                                                "not an ID token",
		ci.signWith(jose.JSONWebKey{Key: stranger.key.Load().Key, KeyID: id, Algorithm: "ES256"}, nil): "no key of its issuer",
		ci.signWith(jose.JSONWebKey{Key: make([]byte, 32), KeyID: id, Algorithm: "HS256"}, nil):        "not valid",
	} {
		_, err := server.AuthenticateToken(t.Context(), token)
		if !errors.Is(err, auth.ErrUnauthenticated) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "eyJ") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if stranger.requests.Load() != 0 {
		t.Error("an issuer that only a token named was contacted")
	}
}

func TestATokenIsAcceptedOnceAcrossServers(t *testing.T) {
	ci := newIssuer()
	defer ci.Close()
	store := state.NewMemory()
	token := ci.sign(nil)
	// The last character of a signature has bits to spare.
	respelt := token[:len(token)-1] + string(token[len(token)-1]+1)
	var accepted atomic.Int32
	var wg sync.WaitGroup
	for _, token := range []string{token, token, token, respelt} {
		server := ci.trust(store)
		wg.Go(func() {
			if _, err := server.AuthenticateToken(t.Context(), token); err == nil {
				accepted.Add(1)
			} else if !errors.Is(err, auth.ErrUnauthenticated) || !strings.Contains(err.Error(), "already used") {
				t.Error(err)
			}
		})
	}
	if wg.Wait(); accepted.Load() != 1 {
		t.Errorf("accepted %d times", accepted.Load())
	}
}

func TestKeysFollowTheIssuerThroughOutagesAndRotation(t *testing.T) {
	ci := newIssuer()
	defer ci.Close()
	ci.down.Store(true)
	server := ci.trust(state.NewMemory())
	if ci.requests.Load() != 0 {
		t.Error("the issuer was contacted at the start")
	}
	expect := func(when string, key *jose.JSONWebKey, want error, requests int32) {
		t.Helper()
		before := ci.requests.Load()
		for range 3 {
			if _, err := server.AuthenticateToken(t.Context(), ci.signWith(*key, nil)); !errors.Is(err, want) {
				t.Fatalf("%s: got %v, want %v", when, err, want)
			}
		}
		if got := ci.requests.Load() - before; got != requests {
			t.Errorf("%s: %d requests, want %d", when, got, requests)
		}
	}
	first := ci.key.Load()
	expect("down from the start", first, oidc.ErrUnavailable, 1)
	ci.down.Store(false)
	ci.wait(5 * time.Second)
	expect("up", first, nil, 2)

	ci.rotate()
	second := ci.key.Load()
	ci.wait(5 * time.Second)
	expect("a new key", second, nil, 2)
	expect("an unknown key", first, auth.ErrUnauthenticated, 0)

	ci.rotate()
	ci.wait(15 * time.Minute)
	expect("a withdrawn key", second, auth.ErrUnauthenticated, 2)

	ci.down.Store(true)
	ci.wait(23 * time.Hour)
	expect("an outage", ci.key.Load(), nil, 1)
	ci.wait(2 * time.Hour)
	expect("a long outage", ci.key.Load(), oidc.ErrUnavailable, 1)
}

func FuzzNoMadeUpTokenIsAccepted(f *testing.F) {
	ci := newIssuer()
	defer ci.Close()
	server := ci.trust(state.NewMemory())
	f.Add([]byte(`{"alg":"ES256"}`), []byte(`"repository":"acme/infra"`), make([]byte, 64))
	f.Add([]byte(`{"alg":"none","kid":7}`), []byte(`"exp":"x"`), []byte{})
	f.Fuzz(func(t *testing.T, header, fields, signature []byte) {
		encode := base64.RawURLEncoding.EncodeToString
		payload := `{"iss":"` + ci.URL + `","sub":"s","exp":3000000000,"aud":"` + audience + `",` + string(fields) + "}"
		if _, err := server.AuthenticateToken(t.Context(), encode(header)+"."+encode([]byte(payload))+"."+encode(signature)); !errors.Is(err, auth.ErrUnauthenticated) {
			t.Errorf("got %v", err)
		}
	})
}
