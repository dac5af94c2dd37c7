package oidc_test

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/auth/oidc"
	"github.com/nigari-dev/nigari/state"
)

const audience = "https://nigari.acme.example/?a&b"

type claims map[string]any

// issuer signs ID tokens on loopback, and hands them out as GitHub Actions does.
type issuer struct {
	*httptest.Server
	key      atomic.Pointer[jose.JSONWebKey]
	down     atomic.Bool
	requests atomic.Int32
	elapsed  atomic.Int64
}

func newIssuer() *issuer {
	i := &issuer{}
	i.rotate()
	i.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		i.requests.Add(1)
		var answer any
		switch {
		case i.down.Load():
			w.WriteHeader(http.StatusBadGateway)
		case r.URL.Path == "/.well-known/openid-configuration":
			answer = claims{"issuer": i.URL, "jwks_uri": i.URL + "/keys"}
		case r.URL.Path == "/keys":
			answer = claims{"keys": []any{claims{"kty": "unheard-of"}, i.key.Load().Public()}}
		case r.URL.Path == "/moved":
			http.Redirect(w, r, "/mint?api-version=2", http.StatusFound)
		case r.URL.Query().Get("api-version") == "2" && r.Header.Get("Authorization") == "Bearer hush":
			answer = claims{"value": i.sign(claims{"aud": r.URL.Query().Get("audience")})}
		default:
			w.WriteHeader(http.StatusForbidden)
		}
		_ = json.NewEncoder(w).Encode(answer)
	}))
	return i
}

func (i *issuer) now() time.Time       { return time.Unix(2e9, i.elapsed.Load()) }
func (i *issuer) wait(d time.Duration) { i.elapsed.Add(int64(d)) }
func (i *issuer) rotate()              { i.use(must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), jose.ES256) }

func (i *issuer) use(key crypto.Signer, algorithm jose.SignatureAlgorithm) {
	i.key.Store(&jose.JSONWebKey{Key: key, KeyID: rand.Text(), Algorithm: string(algorithm)})
}

func (i *issuer) sign(changes claims) string { return i.signWith(*i.key.Load(), changes) }

func (i *issuer) signWith(key jose.JSONWebKey, changes claims) string {
	all := claims{
		"iss": i.URL, "aud": audience, "sub": "repo:acme/infra:ref:refs/heads/main", "jti": rand.Text(),
		"exp": i.now().Add(5 * time.Minute).Unix(), "repository": "acme/infra", "ref": "refs/heads/main",
	}
	maps.Copy(all, changes)
	signer := must(jose.NewSigner(jose.SigningKey{Algorithm: jose.SignatureAlgorithm(key.Algorithm), Key: key}, nil))
	return must(must(signer.Sign(must(json.Marshal(all)))).CompactSerialize())
}

// trust starts a server on a store.
func (i *issuer) trust(b state.Backend) *access.Authenticator {
	shop := []string{"shop"}
	config := oidc.Config{Issuers: []oidc.Issuer{{URL: i.URL, Audience: audience, Rules: []oidc.Rule{
		{Claims: map[string]string{"repository": "acme/infra", "ref": "refs/heads/main"}, Role: auth.Operator, Namespaces: shop},
		{Claims: map[string]string{"repository": "acme/*"}, Role: auth.Viewer, Namespaces: shop},
		{Claims: map[string]string{"groups": "sre", "verified": "true", "id": "12345678901234567890"}, Roles: []auth.Role{auth.Approver, auth.Operator}, Namespaces: shop},
	}}}}
	tokens := access.NewTokens(must(state.Open(context.Background(), b, state.Options{Create: true})), access.Options{Now: i.now})
	verifier := must(oidc.NewVerifier(config, tokens, oidc.Options{Now: i.now}))
	return must(access.NewAuthenticator(tokens, access.AuthenticatorOptions{OIDC: verifier}))
}

func (i *issuer) github(path string) func(string) string {
	return environment("ACTIONS_ID_TOKEN_REQUEST_URL", i.URL+path, "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "hush")
}

func environment(pairs ...string) func(string) string {
	values := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		values[pairs[i]] = pairs[i+1]
	}
	return func(name string) string { return values[name] }
}

func exchangeWith(server *access.Authenticator) func(context.Context, string) (auth.Session, error) {
	return func(ctx context.Context, id string) (auth.Session, error) {
		session, _, err := server.Exchange(ctx, id)
		return session, err
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
