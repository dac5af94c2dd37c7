package github_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/forgetest"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/github"
)

const issuing = "POST /app/installations/7/access_tokens"

// newAppServer returns a server on which App 42 is installed, and whose tokens last that long.
func newAppServer(t *testing.T, life time.Duration) *server {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	s := newServer(t)
	s.secret = map[string]string{"appId": "42\n", "privateKey": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))}
	signed := func(c call) bool {
		var claims jwt.Claims
		token, err := jwt.ParseSigned(bearer(c), []jose.SignatureAlgorithm{jose.RS256})
		return err == nil && token.Claims(&key.PublicKey, &claims) == nil &&
			claims.ValidateWithLeeway(jwt.Expected{Issuer: "42"}, 0) == nil && time.Until(claims.Expiry.Time()) <= 10*time.Minute
	}
	s.handle("GET /app", signed, func(c call) { c.Answer(http.StatusOK, object{"id": 42, "slug": "planner"}) })
	s.handle("GET ~/installation", signed, func(c call) { c.Answer(http.StatusOK, object{"id": 7}) })
	s.handle(issuing, signed, func(c call) {
		least := object{
			"repositories": []any{"infra"},
			"permissions":  object{"contents": "read", "metadata": "read", "pull_requests": "write", "statuses": "write"},
		}
		if diff := cmp.Diff(least, c.Sent); diff != "" {
			t.Errorf("the token's reach (-want +got):\n%s", diff)
		}
		token := fmt.Sprint("installation-token-", s.requests[issuing])
		s.logins[token] = "planner[bot]"
		c.Answer(http.StatusCreated, object{"token": token, "expires_at": time.Now().Add(life).UTC().Format(time.RFC3339)})
	})
	return s
}

func password(t *testing.T, f forge.Forge) string {
	_, password, err := f.GitCredentials(t.Context())
	if err != nil {
		t.Error(err)
	}
	return password
}

func TestConformanceAsAnApp(t *testing.T) {
	forgetest.Run(t, github.Driver(), newAppServer(t, time.Hour))
}

func TestAppsCallersShareOneToken(t *testing.T) {
	s := newAppServer(t, time.Hour)
	f := s.open(t)
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() { password(t, f) })
	}
	callers.Wait()
	if s.requests[issuing] != 1 {
		t.Errorf("%d tokens were issued", s.requests[issuing])
	}
}

func TestAppReplacesATokenNearItsEnd(t *testing.T) {
	f := newAppServer(t, 5*time.Minute).open(t)
	if first := password(t, f); password(t, f) == first {
		t.Error("the token was used again")
	}
}

func TestAppReplacesARevokedToken(t *testing.T) {
	s := newAppServer(t, time.Hour)
	f := s.open(t)
	delete(s.logins, password(t, f))
	if _, err := f.CanWrite(t.Context(), "bob"); err == nil {
		t.Fatal("the revoked token worked")
	}
	if may, err := f.CanWrite(t.Context(), "bob"); !may {
		t.Errorf("the next call: %v", err)
	}
}

func TestAppsSecretMustBeWhole(t *testing.T) {
	s := newAppServer(t, time.Hour)
	key := s.secret["privateKey"]
	for want, secret := range map[string]map[string]string{
		`RSA key, in PEM`:    {"appId": "42", "privateKey": key[:200]},
		`empty "appId"`:      {"appId": " ", "privateKey": key},
		`must have either`:   {"appId": "42", "privateKey": key, "token": "both"},
		`"appId" and "priva`: {"privateKey": key},
	} {
		_, err := github.Driver().Open(forge.Config{URL: s.Config().URL, Secret: secret})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
