//go:build unix

package temporal_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/nigari-dev/nigari/adapters/provider"
	"github.com/nigari-dev/nigari/adapters/runner"
	"github.com/nigari-dev/nigari/adapters/runner/temporal"
	_ "github.com/nigari-dev/nigari/internal/drivers"
	"github.com/nigari-dev/nigari/internal/test/testenv"
)

const adminToken = "an-admin-token-that-only-these-tests-know"

// The test's own binary is the nigari that it starts, and that one's provider.
func TestMain(m *testing.M) {
	switch {
	case provider.Invoked(os.Args[0]):
		os.Exit(provider.Main(""))
	case os.Getenv("NIGARI_TEST_CHILD") != "":
		go func() { // so that a test that panics or times out leaves no process behind
			_, _ = io.Copy(io.Discard, os.Stdin)
			os.Exit(1)
		}()
		os.Exit(runner.Main("test", runner.WithTemporal(temporal.Dial), func(p *runner.Process) { p.Provider = must(os.Executable()) }))
	}
	os.Exit(m.Run())
}

// host starts real processes on one store.
type host struct {
	*testing.T
	dir string
	env []string
}

func newHost(t *testing.T) *host {
	dir := t.TempDir()
	return &host{t, dir, []string{
		"NIGARI_TEST_CHILD=1", "GORACE=atexit_sleep_ms=0 halt_on_error=1", "HOME=" + dir, "AWS_EC2_METADATA_DISABLED=true",
		"PATH=" + filepath.Join(testenv.Root(), ".tools", "bin") + string(os.PathListSeparator) + os.Getenv("PATH"),
		"NIGARI_TOFU=" + testenv.Tool(t, "tofu"), "NIGARI_TOFU_MIRROR=off", "TF_CLI_CONFIG_FILE=" + testenv.CLIConfig(t),
		"NIGARI_STORE=" + filepath.Join(dir, "store"), "NIGARI_ADMIN_TOKEN=" + adminToken, "NIGARI_TOKEN=" + adminToken,
	}}
}

func (h *host) write(name, text string) string {
	path := filepath.Join(h.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		h.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		h.Fatal(err)
	}
	return path
}

// nigari runs a command in this process, and returns all that it printed.
func (h *host) nigari(status int, args ...string) string {
	h.Helper()
	ctx, cancel := context.WithTimeout(h.Context(), patience)
	defer cancel()
	out := must(os.CreateTemp(h.dir, "out"))
	defer out.Close()
	p := runner.Process{Args: args, Env: h.env, Stdout: out, Stderr: out}
	runner.WithTemporal(temporal.Dial)(&p)
	got := runner.Run(ctx, p)
	text := string(must(os.ReadFile(out.Name())))
	if got != status {
		h.Fatalf("nigari %s: exit %d, not %d\n%s", strings.Join(args, " "), got, status, text)
	}
	return text
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// process is a server or a worker. Its cache is its own, as on a machine of its own.
type process struct {
	host      *host
	name, url string
	args      []string
	cmd       *exec.Cmd
}

func (h *host) start(name string, args ...string) *process {
	p := &process{host: h, name: name, args: append(args, "--listen", "127.0.0.1:0", "--cache-dir", filepath.Join(h.dir, name))}
	h.Cleanup(func() {
		if p.cmd != nil {
			_ = p.cmd.Process.Signal(syscall.SIGCONT)
			p.stop(syscall.SIGTERM)
		}
		if log := p.log(); h.Failed() || strings.Contains(log, "DATA RACE") {
			h.Errorf("the log of %s:\n%s", name, log[max(0, len(log)-6000):])
		}
	})
	p.start()
	return p
}

func (p *process) log() string {
	text, _ := os.ReadFile(filepath.Join(p.host.dir, p.name+".log"))
	return string(text)
}

func (p *process) start() {
	h, before := p.host, len(p.log())
	log := must(os.OpenFile(filepath.Join(h.dir, p.name+".log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600))
	defer log.Close()
	p.cmd = exec.Command(must(os.Executable()), append(p.args, "--drain-timeout", "0s")...)
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = h.dir, h.env, log, log
	must(p.cmd.StdinPipe())
	if err := p.cmd.Start(); err != nil {
		h.Fatal(err)
	}
	eventually(h, p.name+" listens", func() bool {
		said := p.log()[before:]
		if strings.Contains("\n"+said, "\nerror: ") {
			h.Fatalf("%s did not start", p.name)
		}
		p.url = regexp.MustCompile(`http://127\.0\.0\.1:\d+ `).FindString(said)
		p.url = strings.TrimSpace(p.url)
		return p.url != ""
	})
}

// stop returns the exit status.
func (p *process) stop(signal os.Signal) int {
	cmd := p.cmd
	p.cmd = nil
	_ = cmd.Process.Signal(signal)
	_ = cmd.Wait()
	return cmd.ProcessState.ExitCode()
}

// get returns the status and the body.
func (p *process) get(path string) string {
	request := must(http.NewRequestWithContext(p.host.Context(), http.MethodGet, p.url+path, nil))
	request.Header.Set("Authorization", "Bearer "+adminToken)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

func (p *process) await(path, text string) {
	p.host.Helper()
	eventually(p.host, fmt.Sprintf("%s of %s has %q", path, p.name, text), func() bool { return strings.Contains(p.get(path), text) })
}
