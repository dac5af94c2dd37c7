package provider_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/adapters/runner"
	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

const (
	adminToken = "the-token-of-the-operator"
	requires   = "terraform {\n  required_providers {\n    nigari = { source = \"nigari-dev/nigari\" }\n  }\n}\n"
)

var (
	scratch string
	// program and runnerProgram return the built provider, and the built nigari.
	program, runnerProgram = built("terraform-provider-nigari"), built("nigari")
)

func built(command string) func(testing.TB) string {
	build := sync.OnceValues(func() ([]byte, error) {
		cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", filepath.Join(scratch, command)+string(filepath.Separator), "../cmd/"+command)
		return cmd.CombinedOutput()
	})
	return func(t testing.TB) string {
		t.Helper()
		if out, err := build(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		found, _ := filepath.Glob(filepath.Join(scratch, command, "*"))
		return found[0]
	}
}

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "provider"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

func sure(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	sure(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
	return path
}

// moduleOf returns the directory of a module of one file.
func moduleOf(t testing.TB, text string) string {
	return filepath.ToSlash(filepath.Dir(write(t, t.TempDir(), "main.tf", text)))
}

func key(name string) manifest.Key { return manifest.Key{Namespace: "default", Name: name} }

// eventually polls until check finds nothing wrong.
func eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(3 * time.Minute)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// server is `nigari serve`, with a client that may do everything.
type server struct {
	*client.Client
	t   *testing.T
	url string
	// bucket is a directory whose files the namespace default may name.
	bucket string
}

func serve(t *testing.T) *server {
	address := testenv.FreeAddress(t)
	s := &server{t: t, url: "http://" + address, bucket: filepath.ToSlash(t.TempDir())}
	process := runner.Process{
		Args: []string{"serve", "--listen", address, "--no-isolation"},
		Env: []string{
			"NIGARI_STORE=" + t.TempDir(), "NIGARI_CACHE_DIR=" + t.TempDir(), "NIGARI_TOFU=" + testenv.Tool(t, "tofu"), "NIGARI_TOFU_MIRROR=off",
			"TF_CLI_CONFIG_FILE=" + testenv.CLIConfig(t), "NIGARI_ADMIN_TOKEN=" + adminToken, "PATH=" + os.Getenv("PATH"),
		},
		Stdout: io.Discard, Stderr: io.Discard, Provider: program(t),
	}
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan struct{})
	t.Cleanup(func() { stop(); <-ended })
	go func() {
		defer close(ended)
		runner.Run(ctx, process)
	}()
	var err error
	s.Client, err = client.New(s.url, client.Options{Token: auth.StaticToken(adminToken), BusyTimeout: time.Minute})
	sure(t, err)
	rules := &manifest.Namespace{Metadata: manifest.Metadata{Name: "default"}}
	rules.Spec.Allow.URLs = []string{"file://" + s.bucket + "/*"}
	eventually(t, func() error {
		_, err := s.Namespaces().Put(ctx, rules, client.WriteOptions{})
		return err
	})
	return s
}

func (s *server) issue(name string, g auth.Grant) string {
	s.t.Helper()
	_, secret, err := s.IssueToken(s.t.Context(), access.Request{Name: name, Grant: g})
	sure(s.t, err)
	return secret
}

// finish waits for an operation that must succeed.
func (s *server) finish(op *workspace.Operation, err error) {
	s.t.Helper()
	if sure(s.t, err); op != nil {
		report, err := s.Wait(s.t.Context(), op.ID, client.WaitOptions{})
		sure(s.t, errors.Join(err, report.Err()))
	}
}

// edit changes an object behind OpenTofu's back.
func edit[T any](s *server, objects client.Objects[T], name string, change func(*T)) {
	s.t.Helper()
	object, _, err := objects.Get(s.t.Context(), key(name))
	sure(s.t, err)
	change(object)
	written, err := objects.Put(s.t.Context(), object, client.WriteOptions{})
	s.finish(written.Operation, err)
}

// project is a user's directory, in which a binary uses the built provider through dev_overrides.
type project struct {
	t           *testing.T
	binary, dir string
	env         []string
}

func (s *server) project(binary, token string) *project {
	t := s.t
	config := fmt.Sprintf("provider_installation {\n  dev_overrides {\n    \"nigari-dev/nigari\" = %q\n  }\n  filesystem_mirror {\n    path = %q\n  }\n}\n",
		filepath.Dir(program(t)), testenv.Mirror(t))
	home := t.TempDir()
	return &project{t, testenv.Tool(t, binary), t.TempDir(), []string{
		"HOME=" + home, "TF_CLI_CONFIG_FILE=" + write(t, home, "rc", config), "CHECKPOINT_DISABLE=1", "TF_DISABLE_PLUGIN_TLS=1",
		"TF_CLI_ARGS=-no-color", "TF_LOG_SDK=off", "NIGARI_SERVER=" + s.url, "NIGARI_TOKEN=" + token,
	}}
}

func (p *project) configure(format string, args ...any) {
	write(p.t, p.dir, "main.tf", requires+fmt.Sprintf(format, args...))
}

// run returns what a command prints, which must exit with that status and say those things.
func (p *project) run(command string, status int, says ...string) string {
	p.t.Helper()
	args := strings.Fields(command)
	if args[0] == "apply" || args[0] == "destroy" {
		args = append([]string{args[0], "-auto-approve"}, args[1:]...)
	}
	cmd := exec.Command(p.binary, args...)
	cmd.Dir, cmd.Env = p.dir, p.env
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		p.t.Fatalf("%s: %v, want status %d:\n%s", command, err, status, out)
	}
	for _, want := range says {
		if !strings.Contains(strings.Join(strings.Fields(string(out)), " "), want) {
			p.t.Fatalf("%s does not say %q:\n%s", command, want, out)
		}
	}
	return string(out)
}

func forEachBinary(t *testing.T, test func(t *testing.T, binary string)) {
	t.Parallel()
	for _, binary := range []string{"tofu", "terraform"} {
		t.Run(binary, func(t *testing.T) {
			t.Parallel()
			test(t, binary)
		})
	}
}
