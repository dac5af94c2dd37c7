package console_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/adapters/runner"
	"github.com/nigari-dev/nigari/internal/test/testenv"
)

const (
	adminToken = "a-token-for-the-operator"
	patience   = 3 * time.Minute
)

// served is `nigari serve` on a new store, with the real OpenTofu.
type served struct {
	t   *testing.T
	url string
	env []string
	log lockedBuffer
}

func startServer(t *testing.T) *served {
	dir := t.TempDir()
	s := &served{t: t, env: []string{
		"HOME=" + dir, "PATH=" + os.Getenv("PATH"), "TF_CLI_CONFIG_FILE=" + testenv.CLIConfig(t),
		"NIGARI_CACHE_DIR=" + filepath.Join(dir, "cache"), "NIGARI_TOFU_MIRROR=off",
	}}
	args := []string{"serve", "--listen=127.0.0.1:0", "--no-isolation", "--drain-timeout=0s", "--store", filepath.Join(dir, "store"), "--tofu", testenv.Tool(t, "tofu")}
	env := append([]string{"NIGARI_ADMIN_TOKEN=" + adminToken}, s.env...)
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		runner.Run(ctx, runner.Process{Args: args, Env: env, Stdout: &s.log, Stderr: &s.log})
	}()
	t.Cleanup(func() {
		stop()
		<-ended
		if t.Failed() {
			t.Logf("the server's log:\n%s", s.log.String())
		}
	})
	for deadline := time.After(patience); ; {
		if match := regexp.MustCompile(`msg=serving url=(\S+) `).FindStringSubmatch(s.log.String()); match != nil {
			s.url = match[1]
			return s
		}
		select {
		case <-time.After(20 * time.Millisecond):
		case <-ended:
			t.Fatal("the server has ended")
		case <-deadline:
			t.Fatal("the server has not started")
		}
	}
}

// nigari runs a command as the admin, and returns its output.
func (s *served) nigari(wantStatus int, args ...string) string {
	s.t.Helper()
	var stdout, stderr lockedBuffer
	env := append([]string{"NIGARI_SERVER=" + s.url, "NIGARI_TOKEN=" + adminToken}, s.env...)
	if status := runner.Run(s.t.Context(), runner.Process{Args: args, Env: env, Stdout: &stdout, Stderr: &stderr}); status != wantStatus {
		s.t.Fatalf("nigari %v: status %d, want %d\n%s%s", args, status, wantStatus, stdout.String(), stderr.String())
	}
	return strings.TrimSpace(stdout.String())
}

// apply stores manifests that may name the modules of testdata, and runs them.
func (s *served) apply(wantStatus int, manifests string) {
	s.t.Helper()
	dir := s.t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		s.t.Fatal(err)
	}
	file := filepath.Join(dir, "fleet.yaml")
	if err := os.WriteFile(file, []byte(manifests), 0o600); err != nil {
		s.t.Fatal(err)
	}
	s.nigari(wantStatus, "apply", "--yes", "-f", file)
}

func workspace(metadata, spec string) string {
	return fmt.Sprintf("---\napiVersion: nigari.dev/v1alpha1\nkind: Workspace\nmetadata: {%s}\nspec: {%s}\n", metadata, spec)
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

// world is what testdata/service reads: a size that can drift, and a gate that can hold an apply.
type world struct {
	url  string
	mu   sync.Mutex
	size string
	gate chan struct{}
}

func newWorld(t *testing.T) *world {
	w := &world{size: "small", gate: make(chan struct{})}
	close(w.gate)
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		w.mu.Lock()
		size, gate := w.size, w.gate
		w.mu.Unlock()
		if r.URL.Path == "/gate" {
			select {
			case <-gate:
			case <-t.Context().Done():
			}
		}
		fmt.Fprintf(rw, `{"version": 4, "serial": 1, "lineage": "world", "outputs": {"size": {"type": "string", "value": %q}}}`, size)
	}))
	t.Cleanup(server.Close)
	w.url = server.URL
	return w
}

func (w *world) resize(size string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.size = size
}

// hold stops each apply after its resource, until release is called.
func (w *world) hold() (release func()) {
	gate := make(chan struct{})
	w.mu.Lock()
	defer w.mu.Unlock()
	w.gate = gate
	return func() { close(gate) }
}
