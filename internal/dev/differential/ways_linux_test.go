package differential_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/nigari-dev/nigari"
	"github.com/nigari-dev/nigari/internal/test/testenv"
)

// A subject is a root module in a repository.
type subject struct{ repository, dir string }

type step string

const (
	first   step = "first"
	second  step = "second"
	destroy step = "destroy"
)

var steps = []step{first, second, destroy}

// A trial is one way of running a subject, in a copy of its repository.
type trial struct {
	*testing.T
	root   string // holds the copy, and all else that the trial writes
	module string // from root
	env    []string
	facts  facts
	// printed is all that the commands printed for people.
	printed bytes.Buffer
}

func newTrial(t *testing.T, s subject) *trial {
	r := &trial{T: t, root: t.TempDir(), module: path.Join(filepath.Base(s.repository), s.dir), facts: facts{}}
	if out, err := exec.Command("cp", "-a", s.repository, r.root).CombinedOutput(); err != nil {
		t.Fatalf("copying %s: %s", s.repository, out)
	}
	r.env = []string{
		"PATH=/usr/bin:/bin", "HOME=" + t.TempDir(), "CHECKPOINT_DISABLE=1", "TF_CLI_CONFIG_FILE=" + testenv.CLIConfig(t),
		"NIGARI_TOFU=" + testenv.Tool(t, "tofu"), "NIGARI_TOFU_MIRROR=off", asNigari + "=1", "GORACE=atexit_sleep_ms=0",
	}
	if *cliConfig != "" {
		r.env = append(r.env, "TF_CLI_CONFIG_FILE="+*cliConfig)
	}
	return r
}

func (r *trial) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatalf("%v\n%s", err, &r.printed)
	}
}

// run returns a command's standard output, and whether it succeeded.
func (r *trial) run(dir, program string, args ...string) ([]byte, bool) {
	cmd := exec.CommandContext(r.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = filepath.Join(r.root, dir), r.env, &r.printed
	out, err := cmd.Output()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		r.check(err)
	}
	if !json.Valid(out) {
		r.printed.Write(out)
	}
	return out, err == nil
}

func (r *trial) conclude(s step, succeeded bool) {
	r.facts[string(s)+" succeeds"] = fmt.Sprint(succeeded)
}

func byPlainTofu(t *testing.T, s subject) *trial {
	r := newTrial(t, s)
	for name, value := range providerEnv {
		r.env = append(r.env, name+"="+value)
	}
	binary, planFile := testenv.Tool(t, "tofu"), filepath.Join(t.TempDir(), "plan")
	tofu := func(args ...string) ([]byte, bool) { return r.run(r.module, binary, args...) }
	_, ready := tofu("init", "-no-color")
	for _, s := range steps {
		succeeded := ready
		if succeeded {
			_, succeeded = tofu("plan", "-no-color", "-input=false", "-out="+planFile, fmt.Sprint("-destroy=", s == destroy))
		}
		if succeeded {
			shown, _ := tofu("show", "-json", planFile)
			r.check(r.facts.addPlan(s, shown))
			_, succeeded = tofu("apply", "-no-color", planFile)
		}
		if succeeded && s != destroy {
			outputs, _ := tofu("output", "-json")
			r.check(r.facts.addOutputs(s, outputs))
		}
		r.conclude(s, succeeded)
		if !succeeded {
			break
		}
	}
	return r
}

func onAStore(t *testing.T, s subject) *trial {
	r := newTrial(t, s)
	r.byNigari(func(flags []string) ([]string, func()) { return flags, func() {} })
	return r
}

func throughAServer(t *testing.T, s subject) *trial {
	r := newTrial(t, s)
	const token = "a-token-for-the-operator"
	r.env = append(r.env, "NIGARI_ADMIN_TOKEN="+token, "NIGARI_TOKEN="+token,
		"PATH=/usr/bin:/bin:"+filepath.Dir(testenv.Tool(t, "bwrap")))
	// A server that cannot isolate would only say so, and serve all the same.
	if err := nigari.CheckIsolation(t.Context(), r.env); err != nil {
		testenv.Missing(t, "isolation", err.Error())
	}
	r.byNigari(r.serve)
	return r
}

// byNigari takes the steps, each with an empty cache. start takes the flags that name the store, the
// cache and the policy, and returns those that a command needs.
func (r *trial) byNigari(start func(flags []string) (own []string, stop func())) {
	manifests, err := json.Marshal([]map[string]any{
		manifest("Provider", map[string]any{"env": providerEnv}),
		manifest("Workspace", map[string]any{
			"module": map[string]any{"source": "./" + r.module}, "deletionPolicy": "Destroy", "providers": []any{map[string]any{"name": "it"}},
		}),
	})
	r.check(err)
	r.check(os.WriteFile(filepath.Join(r.root, "it.json"), manifests, 0o600))
	store := r.TempDir()
	for _, s := range steps {
		// A policy is given each plan that changes something, as OpenTofu shows it.
		planFile := filepath.Join(r.TempDir(), "plan.json")
		flags, stop := start([]string{"--store", store, "--cache-dir", r.TempDir(), "--policy-command", "cat >'" + planFile + "'"})
		command := func(args ...string) ([]byte, bool) { return r.run(".", os.Args[0], slices.Concat(args, flags)...) }
		args := []string{"apply", "-f", "it.json", "--refresh", "--yes"}
		if s == destroy {
			args = []string{"delete", "it", "--yes"}
		}
		_, succeeded := command(args...)
		if succeeded && s != destroy {
			outputs, _ := command("output", "it", "-o", "json", "--show-sensitive")
			r.check(r.facts.addOutputs(s, outputs))
		}
		stop()
		if shown, err := os.ReadFile(planFile); !errors.Is(err, fs.ErrNotExist) {
			r.check(errors.Join(err, r.facts.addPlan(s, shown)))
		}
		r.conclude(s, succeeded)
		if !succeeded {
			break
		}
	}
}

func manifest(kind string, spec map[string]any) map[string]any {
	return map[string]any{"apiVersion": "nigari.dev/v1alpha1", "kind": kind, "metadata": map[string]any{"name": "it"}, "spec": spec}
}

func (r *trial) serve(flags []string) (own []string, stop func()) {
	address := testenv.FreeAddress(r)
	var log bytes.Buffer
	server := exec.CommandContext(r.Context(), os.Args[0], slices.Concat([]string{"serve", "--listen", address}, flags)...)
	server.Env, server.Stderr = r.env, &log
	r.check(server.Start())
	ended := make(chan struct{})
	go func() { _ = server.Wait(); close(ended) }()
	for !isReady(address) {
		select {
		case <-ended:
			r.Fatalf("the server did not start:\n%s", &log)
		case <-time.After(20 * time.Millisecond):
		}
	}
	return []string{"--server", "http://" + address}, func() {
		_ = server.Process.Signal(syscall.SIGTERM)
		<-ended
	}
}

func isReady(address string) bool {
	answer, err := http.Get("http://" + address + "/readyz")
	if err != nil {
		return false
	}
	defer answer.Body.Close()
	return answer.StatusCode == http.StatusOK
}
