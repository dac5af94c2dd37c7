//go:build unix

package temporal_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/nigari-dev/nigari"
	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/schedule"
	"github.com/nigari-dev/nigari/tofu/server/api"
)

const reader = `
terraform {
  required_providers {
    nigari = { source = "nigari-dev/nigari" }
  }
}
variable "store" {}
data "nigari_outputs" "parent" { workspace = "parent" }
resource "terraform_data" "look" {
  provisioner "local-exec" {
    command = "echo \"seen: [$INHERITED] [$${LENT:+lent}] [$(ls ${var.store} 2>/dev/null)]\"; sleep 2"
  }
}
output "heard" { value = data.nigari_outputs.parent.nonsensitive_values.word }
`

func TestAFleetMovesToTemporalAndBack(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.env = append(h.env, "INHERITED=inherited", "NIGARI_WEBHOOK_SECRET="+strings.Repeat("s", 32))
	if err := nigari.CheckIsolation(t.Context(), h.env); err != nil {
		t.Skip(err)
	}
	var announced atomic.Bool
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "child") {
			announced.Store(true)
		}
	}))
	defer receiver.Close()
	h.write("parent/main.tf", "variable \"word\" {}\noutput \"word\" { value = var.word }\n")
	h.write("child/main.tf", reader)
	parent := func(word string) string {
		return h.write("parent.yaml", "{apiVersion: nigari.dev/v1alpha1, kind: Workspace, metadata: {name: parent}, spec: {module: {source: ./parent}, vars: {word: "+word+"}}}")
	}
	child := h.write("child.yaml", fmt.Sprintf(`
{apiVersion: nigari.dev/v1alpha1, kind: Namespace, metadata: {name: default}, spec: {requirePolicy: true, allow: {pools: [private], helpers: [lender]}}}
---
{apiVersion: nigari.dev/v1alpha1, kind: Provider, metadata: {name: lent}, spec: {credentials: {helper: lender}}}
---
{apiVersion: nigari.dev/v1alpha1, kind: Workspace, metadata: {name: child}, spec: {module: {source: ./child}, pool: private, approval: manual,
  dependsOn: [{name: parent}], providers: [{name: lent}], vars: {store: %q}}}`, filepath.Join(h.dir, "store")))

	single := h.start("single", "serve")
	h.nigari(0, "apply", "--server", single.url, "--yes", "-f", parent("first"))
	single.stop(syscall.SIGTERM)

	temporal := testenv.Temporal(t, false)
	helper := `--helper=lender=echo '{"LENT": "a-lent-credential"}'`
	one, two := h.start("one", "serve", "--temporal", temporal.Address), h.start("two", "serve", "--temporal", temporal.Address)
	contains(t, h.nigari(3, "apply", "--server", one.url, "--yes", "-f", child), "--pool private")
	worker := h.start("worker", "worker", "--temporal", temporal.Address, "--pool", "private", helper,
		"--policy-command", "touch judged", "--webhook", receiver.URL)
	eventually(t, "the worker has announced a plan", announced.Load)
	worker.await("/readyz", "200")
	worker.await("/metrics", `nigari_pool_backlog{pool="private"}`)
	two.await("/metrics", `nigari_pool_slots{pool="private"}`)
	contains(t, h.nigari(0, "workers", "--server", two.url), must(os.Hostname()), "private", "Ready")
	contains(t, h.nigari(0, "workers", "-o", "json"), `"version": "test"`)
	must(os.Stat(filepath.Join(h.dir, "judged")))

	// What one server is told, the other knows.
	plan := regexp.MustCompile(`"lastPlan": {\s+"id": "(\w+)"`).FindStringSubmatch(h.nigari(0, "get", "child", "--server", one.url, "-o", "json"))[1]
	contains(t, h.nigari(3, "plan", "--server", one.url, "--refresh", "-f", child), "pool")
	var approving sync.WaitGroup
	approving.Go(func() { h.nigari(0, "approve", "child", plan, "--server", two.url) })
	eventually(t, "the apply is under way", func() bool { return strings.Contains(h.nigari(0, "logs", "child", "--server", one.url), "seen:") })
	contains(t, h.nigari(0, "logs", "child", "--follow", "--server", one.url), "seen: [] [lent] []", "Apply complete")
	approving.Wait()
	contains(t, h.nigari(0, "output", "child", "heard", "--server", one.url), "first")

	temporal.Kill(true)
	one.await("/readyz", "Temporal cannot be reached")
	worker.await("/readyz", "503 Temporal cannot be reached")
	contains(t, h.nigari(0, "get", "--server", one.url), "child")
	for _, p := range []*process{worker, one, two} {
		if status := p.stop(syscall.SIGTERM); status != 0 {
			t.Errorf("%s exited with %d", p.name, status)
		}
	}
	contains(t, h.nigari(0, "workers"), "No workers")

	single.args = append(single.args, "--policy-command", "true")
	single.start()
	h.nigari(0, "apply", "--server", single.url, "--yes", "--no-dependents", "-f", parent("second"))
	contains(t, h.nigari(0, "output", "parent", "word"), "second")
}

func TestAWorkerReplaysWhatAnotherMachineRecorded(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	if err := nigari.CheckIsolation(t.Context(), h.env); err != nil {
		testenv.Missing(t, "a working bubblewrap", err.Error())
	}
	h.write("app/main.tf", `resource "random_pet" "name" {}`)
	h.nigari(0, "apply", "--yes", "-f", h.write("app.yaml",
		"{apiVersion: nigari.dev/v1alpha1, kind: Workspace, metadata: {name: app}, spec: {module: {source: ./app}, refresh: {interval: 1m}}}"))
	h.nigari(0, "refresh")

	h.env = append(h.env, "NIGARI_CACHE_DIR="+t.TempDir())
	temporal := testenv.Temporal(t, false)
	h.start("worker", "worker", "--temporal", temporal.Address).await("/readyz", "200")
	server := h.start("server", "serve", "--temporal", temporal.Address)
	h.nigari(0, "refresh", "--server", server.url)
	contains(t, h.nigari(0, "runs", "app"), "refresh; replayed")
}

func TestAnUnfitWorkerTakesNoWork(t *testing.T) {
	h := newHost(t)
	keyURL := func(letter string) string {
		return "base64key://" + base64.URLEncoding.EncodeToString([]byte(strings.Repeat(letter, 32)))
	}
	worker := func(more ...string) []string {
		return append([]string{"worker", "--temporal", testenv.FreeAddress(t), "--no-isolation", "--listen", "127.0.0.1:0"}, more...)
	}
	contains(t, h.nigari(1, "worker"), "--temporal is missing")
	contains(t, h.nigari(1, "worker", "--temporal", "http://127.0.0.1"), "HOST:PORT")
	contains(t, h.nigari(1, worker("--temporal-cert", "cert.pem")...), "go together")
	contains(t, h.nigari(1, "serve", "--listen", "127.0.0.1:0", "--temporal", testenv.FreeAddress(t), "--pool", "a"), "runs no pool")
	contains(t, h.nigari(1, worker()...), "there is no store")

	dir := filepath.Join(h.dir, "store")
	store, closer, err := nigari.OpenStore(t.Context(), nigari.Options{Store: dir, Key: keyURL("a"), Create: true})
	if err != nil {
		t.Fatal(err)
	}
	defer closer.Close()
	contains(t, h.nigari(1, worker("--key", keyURL("b"))...), "does not open the store")

	other := api.Worker{ID: "other", Host: "elsewhere", Status: "Ready", Lease: manifest.Duration(time.Minute)}
	sign := func(ago time.Duration, lease manifest.Duration) {
		other.LastSeen, other.Lease = time.Now().Add(-ago), lease
		entry := "workers/other/" + other.LastSeen.UTC().Format("20060102-150405.000000")
		must(0, store.PutBlob(t.Context(), entry, bytes.NewReader(must(json.Marshal(other)))))
	}
	sign(time.Minute, manifest.Duration(time.Hour))
	contains(t, h.nigari(1, worker("--key", keyURL("a"))...), "has a worker on the host elsewhere", "need a bucket")
	sign(10*time.Second, manifest.Duration(time.Second))
	contains(t, h.nigari(0, "workers", "--key", keyURL("a")), "elsewhere", "Lost")

	// One that is at work leaves when its key is no longer the store's.
	p := h.start("worker", worker("--key", keyURL("a"), "--lease", "2s")...)
	eventually(t, "it has registered", func() bool { return len(must(schedule.Workers(t.Context(), store))) == 2 })
	h.nigari(0, "store", "rekey", "--key", keyURL("a"), "--new-key", keyURL("b"))
	eventually(t, "it has said why it left", func() bool { return strings.Contains(p.log(), "\nerror: ") })
	if status := p.stop(syscall.Signal(0)); status != 1 {
		t.Errorf("it exited with %d", status)
	}
	contains(t, p.log(), "rekeyed while in use")

	markers, _ := filepath.Glob(filepath.Join(dir, "store", "*"))
	for _, marker := range markers {
		h.write(strings.TrimPrefix(marker, h.dir), strings.Replace(string(must(os.ReadFile(marker))), "nigari/3 ", "nigari/9 ", 1))
	}
	contains(t, h.nigari(1, worker("--key", keyURL("b"))...), "newer release")
}

// cloud is as much of Temporal Cloud as it takes to be let in.
type cloud struct {
	workflowservice.UnimplementedWorkflowServiceServer
}

func (cloud) DescribeNamespace(ctx context.Context, r *workflowservice.DescribeNamespaceRequest) (*workflowservice.DescribeNamespaceResponse, error) {
	if given := metadata.ValueFromIncomingContext(ctx, "authorization"); len(given) != 1 || given[0] != "Bearer the-key" {
		return nil, status.Error(codes.Unauthenticated, "who?")
	}
	if r.Namespace != "acme.prod" {
		return nil, status.Error(codes.NotFound, "what?")
	}
	return &workflowservice.DescribeNamespaceResponse{}, nil
}

func TestANamespaceACertificateAndAKeyReachTemporal(t *testing.T) {
	h := newHost(t)
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	cert := h.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	private := must(x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey))
	keyFile := h.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
	server := grpc.NewServer(grpc.Creds(credentials.NewTLS(&tls.Config{Certificates: lender.TLS.Certificates, ClientAuth: tls.RequireAnyClientCert})))
	workflowservice.RegisterWorkflowServiceServer(server, cloud{})
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()

	for i, c := range []struct{ without, want string }{
		{"", "200 ok"},
		{"NIGARI_TEMPORAL_API_KEY", "Temporal refuses the credentials"},
		{"NIGARI_TEMPORAL_NAMESPACE", "Temporal has no such namespace"},
		{"NIGARI_TEMPORAL_CA", "Temporal cannot be reached"},
	} {
		with := *h
		with.env = append(h.env[:len(h.env):len(h.env)], "NIGARI_TEMPORAL_API_KEY=the-key", "NIGARI_TEMPORAL_NAMESPACE=acme.prod", "NIGARI_TEMPORAL_CA="+cert)
		if c.without != "" {
			with.env = append(with.env, c.without+"=")
		}
		p := with.start(fmt.Sprint("server", i), "serve", "--temporal", listener.Addr().String(), "--temporal-cert", cert, "--temporal-key", keyFile)
		p.await("/readyz", c.want)
		p.stop(syscall.SIGTERM)
	}
}
