//go:build unix

package runner_test

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/nigari-dev/nigari/adapters/runner"
	"github.com/nigari-dev/nigari/internal/test/testenv"
)

func TestACIJobAppliesOverTLSAndAWebhookAsksForApproval(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	sure := func(data []byte, err error) []byte {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	write := func(name string, content []byte) string {
		sure(nil, os.WriteFile(filepath.Join(dir, name), content, 0o600))
		return filepath.Join(dir, name)
	}

	// One neighbour is both the job's issuer and the operator's receiver.
	signing, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	sure(nil, err)
	type event struct{ Type, Signature string }
	events := make(chan event, 8)
	neighbour := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch r.URL.Path {
		case "/hook":
			e := event{Signature: r.Header.Get("Webhook-Signature")}
			_ = json.NewDecoder(r.Body).Decode(&e)
			events <- e
		case "/keys":
			_ = json.NewEncoder(w).Encode(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: &signing.PublicKey}}})
		default:
			fmt.Fprintf(w, `{"issuer": "http://%s", "jwks_uri": "http://%[1]s/keys", "id_token_signing_alg_values_supported": ["ES256"]}`, r.Host)
		}
	}))
	defer neighbour.Close()
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: signing}, nil)
	sure(nil, err)
	signed, err := signer.Sign(fmt.Appendf(nil, `{"iss": %q, "aud": "nigari", "sub": "repo:acme/infra", "jti": "1", "iat": %d, "exp": %d}`,
		neighbour.URL, time.Now().Unix(), time.Now().Add(time.Hour).Unix()))
	sure(nil, err)
	idToken, err := signed.CompactSerialize()
	sure(nil, err)

	lender := httptest.NewTLSServer(nil)
	lender.Close()
	cert := write("cert.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}))
	key := write("key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: sure(x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey))}))
	issuers := write("oidc.yaml", fmt.Appendf(nil, "issuers: [{url: %q, audience: nigari, rules: [{claims: {sub: 'repo:acme/infra'}, role: operator, namespaces: [default]}]}]", neighbour.URL))
	log, err := os.Create(filepath.Join(dir, "log"))
	sure(nil, err)
	defer log.Close()

	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan struct{})
	defer func() { stop(); <-ended }()
	server := runner.Process{
		Args: []string{"serve", "--listen", "127.0.0.1:0", "--tls-cert", cert, "--tls-key", key, "--oidc", issuers, "--webhook", neighbour.URL + "/hook"},
		Env: []string{
			"NIGARI_STORE=" + t.TempDir(), "NIGARI_CACHE_DIR=" + t.TempDir(), "NIGARI_TOFU=" + testenv.Tool(t, "tofu"), "TF_CLI_CONFIG_FILE=" + testenv.CLIConfig(t),
			"NIGARI_ADMIN_TOKEN=a-token-for-the-operator", "NIGARI_WEBHOOK_SECRET=" + strings.Repeat("s", 32), "PATH=" + os.Getenv("PATH"), unisolated,
		},
		Stdout: log, Stderr: log,
	}
	go func() {
		defer close(ended)
		runner.Run(ctx, server)
	}()
	url, err := awaitServer(log.Name(), ended)
	sure(nil, err)

	module := t.TempDir()
	sure(nil, os.WriteFile(filepath.Join(module, "main.tf"), []byte(`resource "terraform_data" "it" {}`), 0o600))
	job := func(cache string, want int, says string, args ...string) {
		t.Helper()
		var out strings.Builder
		status := runner.Run(t.Context(), runner.Process{
			Args: args, Stdout: &out, Stderr: &out,
			Env:   []string{"NIGARI_SERVER=" + url, "NIGARI_ID_TOKEN=" + idToken, "NIGARI_TOKEN=a-token-for-the-operator", "NIGARI_CACHE_DIR=" + cache},
			Stdin: strings.NewReader(fmt.Sprintf("{apiVersion: nigari.dev/v1alpha1, kind: Workspace, metadata: {name: app}, spec: {module: {source: %q}, approval: manual}}", module)),
		})
		if status != want || !strings.Contains(out.String(), says) {
			t.Fatalf("%v: exit status %d\n%s", args, status, &out)
		}
	}
	cache := t.TempDir()
	job(cache, 1, "certificate", "get")
	job(cache, 3, "nigari approve app", "apply", "-f", "-", "--ca-file", cert)
	job(cache, 1, "repo:acme/infra lacks the permission runs:approve", "approve", "app", "any", "--ca-file", cert)
	job(t.TempDir(), 1, "used", "get", "--ca-file", cert)
	select {
	case e := <-events:
		if e.Type != "workspace.awaiting_approval" || !strings.HasPrefix(e.Signature, "v1,") {
			t.Errorf("got %+v", e)
		}
	case <-time.After(patience):
		t.Error("no webhook came")
	}
}
