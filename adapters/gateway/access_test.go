package gateway_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

func TestPermissionsSensitiveAttributesAndAudit(t *testing.T) {
	t.Parallel()
	s := startSample(t, plainSample, "--log-level", "debug")
	const body = `{"name":"x","secret":"top-secret-1","password":"write-only-1","rules":[{"key":"k","secret":"top-secret-2","pin":"write-only-2"}]}`
	writer := s.token("writer", "-n", "a", "--permission", "gateway:sample:sample_thing:*")
	viewer := s.token("viewer", "-n", "a", "--role", "viewer")
	both := s.token("both", "-n", "a", "--role", "operator", "--role", "viewer")
	updater := s.token("updater", "-n", "a", "--permission", "gateway:sample:sample_thing:update")

	s.do("POST", "a/thing", `{"malformed`, "Authorization: ").want(401)
	s.do("POST", "a/thing", body, viewer).want(403, "permission_denied")
	s.do("POST", "a/thing?dryRun=true", body, viewer).want(403)
	s.do("POST", "a/thing?dryRun=true", body, both).want(200)
	s.do("POST", "b/thing", body, writer).want(403, "namespace_denied")
	s.do("POST", "a/token", "{}", writer).want(403)
	s.do("GET", "/-/metrics", "", writer).want(403)
	for range 2 {
		s.do("POST", "a/thing", body, writer, "Idempotency-Key: k").want(201, "!secret")
	}
	s.do("GET", "a/thing/x", "", viewer).want(200, "!secret")
	s.do("GET", "a/thing", "", viewer).want(200, "!secret")
	s.do("PATCH", "a/thing/x?dryRun=true", `{"rules":[]}`, writer).want(200, "!top-secret")
	s.do("PATCH", "a/thing/x?allowReplace=true", `{"region":"eu"}`, updater).want(403)
	s.do("GET", "a/thing/x", "").want(200, "top-secret-1", "top-secret-2")

	// The provider's words happen to hold the secret.
	s.do("PATCH", "a/thing/x", `{"secret":"told to fail","fault":"fail"}`, writer).want(502, "(sensitive)", "!told to fail")

	if _, stderr, status := run(t, nil, "token", "revoke", "viewer", "--store", s.store); status != 0 {
		t.Fatal(stderr)
	}
	eventually(t, "the token is refused", func() bool { return s.do("GET", "a/thing", "", viewer).status == 401 })
	listed, _, _ := run(t, nil, "token", "list", "--store", s.store)
	holds(t, "token list", listed, "viewer   revoked", "writer   active")
	audit, _, _ := run(t, nil, "audit", "--store", s.store)
	holds(t, "the audit log", audit, "!top-secret", `"object":"tokens/viewer","outcome":"succeeded","detail":"revoked"`,
		`"namespace":"a","object":"sample/sample_thing/x","outcome":"succeeded"`, `"outcome":"denied"`, `"outcome":"failed","detail":"upstream_error"`)
	holds(t, "the log", s.log.String(), "token:writer", "!top-secret", "!write-only")
	err := filepath.WalkDir(s.store, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		holds(t, path, string(data), "!write-only")
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

func TestIDTokenIsGoodOnceOrForASession(t *testing.T) {
	t.Parallel()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		self := "http://" + r.Host // one document serves for discovery and for the keys
		_ = json.NewEncoder(w).Encode(map[string]any{"issuer": self, "jwks_uri": self, "keys": []jose.JSONWebKey{{Key: key.Public()}}})
	}))
	defer issuer.Close()
	mint := func(repository string) string {
		signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: key}, nil)
		if err != nil {
			t.Fatal(err)
		}
		token, err := jwt.Signed(signer).Claims(map[string]any{
			"iss": issuer.URL, "aud": "gateway", "sub": repository, "jti": rand.Text(), "exp": time.Now().Add(30 * time.Minute).Unix(),
		}).Serialize()
		if err != nil {
			t.Fatal(err)
		}
		return "Authorization: Bearer " + token
	}
	s := startSample(t, plainSample, "--oidc", writeFile(t,
		`issuers: [{url: "`+issuer.URL+`", audience: gateway, rules: [{claims: {sub: acme/shop}, role: viewer, namespaces: [shop]}]}]`))
	once := mint("acme/shop")
	s.do("GET", "shop/thing", "", once).want(200)
	s.do("GET", "shop/thing", "", once).want(401)
	s.do("GET", "shop/thing", "", mint("acme/other")).want(401)
	session := "Authorization: Bearer " + s.do("POST", "/-/session", "", mint("acme/shop")).want(200).get("token")
	s.do("GET", "shop/thing", "", session).want(200)
	s.do("GET", "blog/thing", "", session).want(403)
}

func TestWithoutAuthenticationOtherSitesAreRefused(t *testing.T) {
	t.Parallel()
	s := startSample(t, plainSample, "--no-auth")
	s.do("GET", "a/thing", "", "Authorization: ").want(200)
	s.do("GET", "a/thing", "", "Host: rebound.example").want(403)
	s.do("GET", "a/things", "", "Sec-Fetch-Site: cross-site").want(403)
	s.do("POST", "a/token", "{}", "Origin: https://other.example").want(403)
}

func TestListeningBeyondLoopbackIsRefused(t *testing.T) {
	t.Parallel()
	for want, args := range map[string][]string{
		"--insecure-http": {"--listen", ":0"}, "--no-auth is only": {"--listen", "0.0.0.0:0", "--insecure-http", "--no-auth"}, "go together": {"--tls-cert", "x"},
	} {
		// The provider does not exist, so nothing is served even if the check fails.
		_, stderr, _ := run(t, nil, append([]string{"serve", "--config", writeFile(t, "provider: {binary_path: absent}\nresources: {a: {}}")}, args...)...)
		holds(t, "the error", stderr, want)
	}
}

func TestTLS(t *testing.T) {
	t.Parallel()
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	s := startSample(t, plainSample,
		"--tls-cert", writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}))),
		"--tls-key", writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))))
	response, err := lender.Client().Get(s.url + "/-/health")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || response.TLS == nil {
		t.Errorf("got %s from %s", response.Status, s.url)
	}
}
