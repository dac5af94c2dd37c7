package run_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/module"
	"github.com/nigari-dev/nigari/tofu/run"
)

// memory is a state that can be made to fail.
type memory struct {
	mu    sync.Mutex
	doc   []byte
	fault error
}

func (m *memory) Read(context.Context) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.doc, nil
}

func (m *memory) Write(ctx context.Context, doc []byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.fault != nil {
		return m.fault
	}
	if ctx.Err() == nil {
		m.doc = doc
	}
	return ctx.Err()
}

func (m *memory) String() string {
	doc, _ := m.Read(context.Background())
	return string(doc)
}

// rig is a runner whose binary notes each command before it becomes the real one.
type rig struct {
	testing.TB
	dir     string
	real    string // the binary itself
	options run.Options
	state   *memory
	log     bytes.Buffer
}

func newRig(t testing.TB) *rig { return newRigWith(t, "tofu") }

func newRigWith(t testing.TB, binary string) *rig {
	r := &rig{TB: t, dir: t.TempDir(), real: testenv.Tool(t, binary), state: new(memory)}
	script := fmt.Sprintf("#!/bin/sh\necho \"$1\" >>%q\nexec %q \"$@\"\n", r.path("commands"), r.real)
	writeProgram(t, r.path("tofu"), script)
	r.options = run.Options{
		Binary: r.path("tofu"), Dir: r.path("runs"), CacheDir: r.path("cache"),
		Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.dir, "TF_CLI_CONFIG_FILE=" + testenv.CLIConfig(t)},
	}
	return r
}

// writeProgram leaves the writing to another process: a file that this one has
// open can be busy in a child that a parallel test is starting.
func writeProgram(t testing.TB, path, text string) {
	t.Helper()
	cmd := exec.Command("sh", "-c", `cat >"$0" && chmod +x "$0"`, path)
	cmd.Stdin = strings.NewReader(text)
	check(t, cmd.Run())
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

// commands returns the commands that ran since it was last called.
func (r *rig) commands() string {
	data, _ := os.ReadFile(r.path("commands"))
	os.Remove(r.path("commands"))
	return strings.Join(strings.Fields(string(data)), " ")
}

func (r *rig) wantCommands(want string) {
	r.Helper()
	if got := r.commands(); got != want {
		r.Errorf("commands = %q, want %q", got, want)
	}
}

// module makes a module of main.tf and more pairs of name and text. DIR stands for the rig's directory.
func (r *rig) module(main string, more ...string) *module.Module {
	r.Helper()
	files := append([]string{"main.tf", main}, more...)
	m := &module.Module{Root: r.TempDir(), Dir: ".", Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(fmt.Appendf(nil, "%q", files)))}
	for i := 0; i < len(files); i += 2 {
		write(r, filepath.Join(m.Root, files[i]), strings.ReplaceAll(files[i+1], "DIR/", r.dir+"/"))
	}
	var err error
	m.Declared, err = module.Inspect(m.Root, m.Dir)
	check(r, err)
	return m
}

func (r *rig) claim(name string) *run.Dir {
	r.Helper()
	d, err := run.New(r.options).Claim(r.Context(), name)
	check(r, err)
	r.Cleanup(func() { check(r, d.Release()) })
	return d
}

func (r *rig) complete(spec run.Spec) run.Spec {
	if spec.State == nil {
		spec.State = r.state
	}
	spec.Log = &r.log
	return spec
}

func (r *rig) start(d *run.Dir, spec run.Spec) *run.Run {
	r.Helper()
	started, err := d.Start(r.Context(), r.complete(spec))
	check(r, err)
	return started
}

func (r *rig) plan(d *run.Dir, spec run.Spec) (*run.Run, *cli.Plan) {
	r.Helper()
	started := r.start(d, spec)
	plan, err := started.Plan(r.Context(), cli.PlanOptions{})
	check(r, err)
	return started, plan
}

// apply plans, applies and settles.
func (r *rig) apply(d *run.Dir, spec run.Spec) (*run.Run, *cli.Plan) {
	r.Helper()
	started, plan := r.plan(d, spec)
	check(r, started.Apply(r.Context()))
	if left := leftover(r, d); !left.Complete || left.State != nil {
		r.Fatalf("a good apply left %+v", left)
	}
	check(r, d.Settle())
	return started, plan
}

func (r *rig) output(started *run.Run, name string) string {
	r.Helper()
	set, err := started.Outputs(r.Context())
	check(r, err)
	return set[name].Raw()
}

func leftover(t testing.TB, d *run.Dir) *run.Leftover {
	t.Helper()
	left, err := d.Leftover()
	if err != nil || left == nil {
		t.Fatalf("Leftover = %v, %v", left, err)
	}
	return left
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(text), 0o644))
}

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func wantText(t testing.TB, text any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprintf("%s", text), part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func wantNoText(t testing.TB, text any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(fmt.Sprintf("%s", text), part) {
			t.Errorf("%q shows in:\n%s", part, text)
		}
	}
}

// filesWith returns the files below dir that hold text.
func filesWith(t testing.TB, dir, text string) []string {
	t.Helper()
	var found []string
	check(t, filepath.WalkDir(dir, func(path string, d os.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() && strings.Contains(read(t, path), text) {
			found = append(found, filepath.Base(path))
		}
		return err
	}))
	return found
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
