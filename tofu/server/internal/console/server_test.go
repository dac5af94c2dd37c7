package console_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/adapters/runner"
	"github.com/nigari-dev/nigari/adapters/runner/temporal"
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
	dir string
	env []string
}

func startServer(t *testing.T) *served { return startServerWith(t, "--no-isolation") }

func startServerWith(t *testing.T, flags ...string) *served { return startServerIn(t, nil, flags...) }

// startServerIn adds to the server's environment.
func startServerIn(t *testing.T, env []string, flags ...string) *served {
	dir := t.TempDir()
	s := &served{t: t, dir: dir, env: []string{
		"HOME=" + dir, "PATH=" + filepath.Join(testenv.Root(), ".tools", "bin") + string(os.PathListSeparator) + os.Getenv("PATH"),
		"TF_CLI_CONFIG_FILE=" + testenv.CLIConfig(t), "NIGARI_CACHE_DIR=" + filepath.Join(dir, "cache"), "NIGARI_TOFU_MIRROR=off",
	}}
	s.env = append(s.env, env...)
	log, _ := s.start("serve", flags...)
	serving := regexp.MustCompile(`msg=serving url=(\S+) `)
	for deadline := time.Now().Add(patience); !serving.MatchString(log.String()); time.Sleep(20 * time.Millisecond) {
		if strings.Contains("\n"+log.String(), "\nerror: ") || time.Now().After(deadline) {
			t.Fatal("the server has not started")
		}
	}
	s.url = serving.FindStringSubmatch(log.String())[1]
	return s
}

// start runs a server or a worker on the store, until stop is called or the test ends.
func (s *served) start(command string, flags ...string) (log *lockedBuffer, stop func()) {
	log = &lockedBuffer{}
	args := []string{command, "--listen=127.0.0.1:0", "--drain-timeout=0s", "--store", filepath.Join(s.dir, "store"), "--tofu", testenv.Tool(s.t, "tofu")}
	process := runner.Process{Args: append(args, flags...), Env: append([]string{"NIGARI_ADMIN_TOKEN=" + adminToken}, s.env...), Stdout: log, Stderr: log}
	runner.WithTemporal(temporal.Dial)(&process)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { runner.Run(ctx, process) })
	stop = func() {
		cancel()
		running.Wait()
	}
	s.t.Cleanup(func() {
		stop()
		if s.t.Failed() {
			s.t.Logf("the log of nigari %s:\n%s", command, log.String())
		}
	})
	return log, stop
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

// call makes a request of the API as the admin, and decodes its answer. It returns false if the Workspace is busy.
func (s *served) call(method, path, body string, answer any) bool {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+"/api/v1/"+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+adminToken)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if bytes.Contains(text, []byte(`"workspace_busy"`)) {
		return false
	}
	if err != nil || response.StatusCode >= 300 || json.Unmarshal(text, answer) != nil {
		s.t.Fatalf("%s %s: %s %s (%v)", method, path, response.Status, text, err)
	}
	return true
}

// startRun has a Workspace planned again and applied, and returns the run's ID at once.
func (s *served) startRun(name string) string {
	s.t.Helper()
	var operation struct{ ID string }
	path, deadline := "namespaces/default/workspaces/"+name+"/runs", time.Now().Add(patience)
	for !s.call(http.MethodPost, path, `{"replan": true}`, &operation) {
		if time.Now().After(deadline) {
			s.t.Fatalf("%s stays busy", name)
		}
		time.Sleep(50 * time.Millisecond)
	}
	return operation.ID
}

// awaitRun returns once a run, and those of its dependents, have ended.
func (s *served) awaitRun(id string) {
	s.t.Helper()
	var progress struct {
		Cursor string
		Done   bool
	}
	for deadline := time.Now().Add(patience); !progress.Done; {
		if time.Now().After(deadline) {
			s.t.Fatalf("run %s has not ended", id)
		}
		s.call(http.MethodGet, "operations/"+id+"?wait=5&cursor="+url.QueryEscape(progress.Cursor), "", &progress)
	}
}
