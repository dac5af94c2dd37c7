//go:build unix

package run_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/internal/dev/limits"
	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/internal/test/testprovider"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/module"
	"github.com/nigari-dev/nigari/tofu/run"
)

// stalling creates one resource, hangs in the second's provisioner, and then would create a third.
const stalling = `
resource "terraform_data" "first" {}
resource "terraform_data" "second" {
  depends_on = [terraform_data.first]
  provisioner "local-exec" {
    command = "echo crash-secret-1f; sleep 600 >/dev/null 2>&1 & echo $! >DIR/p && mv DIR/p DIR/sleeper; wait"
  }
}
resource "terraform_data" "third" { depends_on = [terraform_data.second] }`

// orders tell a supervisor in another process what to apply.
type orders struct {
	Binary, Dir string
	Env         []string
	Module      *module.Module
	State       string
	// Hang is when the supervisor stops and waits to be killed: "write" in the
	// first write of the state, "read" as the apply reads it, "end" as it ends,
	// "plan" as the plan reads a data source.
	Hang string
	// Interrupt has it cancel the apply once the provisioner runs.
	Interrupt bool

	Isolate, NoShortcuts bool
	Expose               []string
	GracePeriod          time.Duration
}

func TestMain(m *testing.M) {
	testprovider.Main()
	if text := os.Getenv("SUPERVISOR_ORDERS"); text != "" {
		fmt.Fprintln(os.Stderr, supervise(text))
		os.Exit(1)
	}
	if _, err := testenv.Look("tofu"); err != nil && os.Getenv("CI") != "true" {
		_ = flag.Set("test.skip", "^Example") // an example cannot skip itself
	}
	os.Exit(m.Run())
}

type hanging struct {
	orders
	applying atomic.Bool
}

func (h *hanging) hang(when string) {
	if h.Hang == when && h.applying.Load() != (when == "plan") {
		_ = os.WriteFile(filepath.Join(h.Dir, "hanging"), nil, 0o600)
		time.Sleep(time.Hour)
	}
}

func (h *hanging) Read(context.Context) ([]byte, error) {
	h.hang("read")
	return []byte(h.State), nil
}

func (h *hanging) Write(context.Context, []byte) error {
	h.hang("write")
	return nil
}

func supervise(text string) error {
	state := new(hanging)
	if err := json.Unmarshal([]byte(text), &state.orders); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	o := run.Options{Binary: state.Binary, Dir: filepath.Join(state.Dir, "runs"), Env: state.Env, Isolate: state.Isolate, Expose: state.Expose, CacheDir: filepath.Join(state.Dir, "cache")}
	o.NoShortcuts, o.GracePeriod = state.NoShortcuts, state.GracePeriod
	d, err := run.New(o).Claim(ctx, "app")
	if err != nil {
		return err
	}
	_ = os.WriteFile(filepath.Join(state.Dir, "token"), []byte(d.Token()), 0o600)
	r, err := d.Start(ctx, run.Spec{
		RunID: "run-1", Module: state.Module, State: state, Secrets: []string{"crash-secret-1f"},
		OnEvent: func(e cli.Event) {
			switch e.Kind {
			case cli.EventSummary, cli.EventDiagnostic:
				state.hang("end")
			case cli.EventStarted:
				state.hang("plan")
			}
		},
	})
	if err != nil {
		return err
	}
	if _, err := r.Plan(ctx, cli.PlanOptions{}); err != nil {
		return err
	}
	if state.Interrupt {
		go func() {
			for !exists(filepath.Join(state.Dir, "sleeper")) {
				time.Sleep(10 * time.Millisecond)
			}
			cancel()
		}()
	}
	state.applying.Store(true)
	return r.Apply(ctx)
}

// supervisor starts an apply in another process, and waits until the file cue exists.
func (r *rig) supervisor(o orders, cue string) (kill func()) {
	r.Helper()
	o.Binary, o.Dir, o.Env, o.Isolate, o.Expose = r.real, r.dir, r.options.Env, r.options.Isolate, r.options.Expose
	o.NoShortcuts, o.GracePeriod = r.options.NoShortcuts, r.options.GracePeriod
	text, err := json.Marshal(o)
	check(r, err)
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), "SUPERVISOR_ORDERS="+string(text)), os.Stderr
	check(r, cmd.Start())
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	kill = func() {
		_ = cmd.Process.Kill()
		<-exited
	}
	r.Cleanup(kill)
	eventually(r, cue+" exists", func() bool {
		select {
		case <-exited:
			r.Fatal("the supervisor ended early")
		default:
		}
		return exists(r.path(cue))
	})
	return kill
}

// pid returns the ID of the latest command.
func (r *rig) pid() int {
	r.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(read(r, r.path("runs/app/_/work/group"))))
	check(r, err)
	return pid
}

// processes returns the commands of a group's live processes, by ID.
func processes(t testing.TB, group int) map[int]string {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("this reads /proc")
	}
	found := map[int]string{}
	files, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range files {
		data, _ := os.ReadFile(file)
		head, tail, _ := strings.Cut(string(data), ") ")
		if fields := strings.Fields(tail); len(fields) > 2 && fields[0] != "Z" && fields[2] == strconv.Itoa(group) {
			id, name, _ := strings.Cut(head, " (")
			pid, _ := strconv.Atoi(id)
			found[pid] = name
		}
	}
	return found
}

// providers returns the IDs of the providers that work in the rig's directory.
func (r *rig) providers() (pids []int) {
	if runtime.GOOS != "linux" {
		r.Skip("this reads /proc")
	}
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		name, _ := os.ReadFile(dir + "/comm")
		if cwd, _ := os.Readlink(dir + "/cwd"); string(name) == "terraform-provi\n" && strings.HasPrefix(cwd, r.dir) {
			pid, _ := strconv.Atoi(filepath.Base(dir))
			pids = append(pids, pid)
		}
	}
	return pids
}

func wantGroupGone(t testing.TB, group int) {
	t.Helper()
	eventually(t, "OpenTofu's processes are gone", func() bool { return len(processes(t, group)) == 0 })
}

type stateHeader struct {
	Serial  int
	Lineage string
}

func header(t testing.TB, doc []byte) (h stateHeader) {
	t.Helper()
	check(t, json.Unmarshal(doc, &h))
	return h
}

func TestKilledSupervisorLeavesACompleteState(t *testing.T) {
	const earlier = `{"version": 4, "terraform_version": "1.6.0", "serial": 7, "lineage": "earlier", "outputs": {}, "resources": []}`
	for name, c := range map[string]struct {
		binary, cue string
		orders      orders
	}{
		"in a first apply":           {"tofu", "sleeper", orders{}},
		"in a later apply":           {"terraform", "sleeper", orders{State: earlier}},
		"after its own interruption": {"tofu", "hanging", orders{State: earlier, Interrupt: true, Hang: "write"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRigWith(t, c.binary)
			c.orders.Module = r.module(stalling)
			kill := r.supervisor(c.orders, c.cue)
			runner, token, group := run.New(r.options), read(t, r.path("token")), r.pid()
			if known, alive := runner.Holder("app", token); !known || !alive {
				t.Errorf("Holder of a live supervisor = %v, %v", known, alive)
			}
			kill()
			if known, alive := runner.Holder("app", token); !known || alive {
				t.Errorf("Holder of a dead supervisor = %v, %v", known, alive)
			}

			d := r.claim("app")
			left := leftover(t, d)
			if !left.Complete || left.RunID != "run-1" {
				t.Errorf("Complete = %v, RunID = %q\n%s", left.Complete, left.RunID, left.Log)
			}
			wantText(t, left.State, `"first"`, `"second"`, "tainted")
			wantNoText(t, left.State, `"third"`)
			wantText(t, left.Log, "Interrupt received", "(sensitive)")
			wantNoText(t, left.Log, "crash-secret-1f", "Two interrupts")
			if h := header(t, left.State); h.Lineage == "" || c.orders.State != "" && (h.Lineage != "earlier" || h.Serial <= 7) {
				t.Errorf("the rescued state cannot follow the stored one: %+v", h)
			}
			if got := filesWith(t, r.options.Dir, "crash-secret-1f"); got != nil {
				t.Errorf("the secret stays in %v", got)
			}
			wantGroupGone(t, group)

			r.state.doc = left.State
			check(t, d.Settle())
			_, plan := r.plan(d, run.Spec{Module: c.orders.Module})
			if got, want := plan.Summary(), (cli.Summary{Add: 2, Destroy: 1}); got != want {
				t.Errorf("plan from the rescued state = %v", got)
			}
		})
	}
}

func TestClaimWaitsForAnOrphanAndDoubtsOneThatWasKilled(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	// OpenTofu cannot finish stopping, since errored.tfstate is a pipe that its state overfills.
	kill := r.supervisor(orders{Module: r.module(strings.NewReplacer(
		"echo crash", "mkfifo errored.tfstate; echo crash",
		`"first" {}`, `"first" { input = format("%0999999d", 0) }`,
	).Replace(stalling))}, "sleeper")
	tofu := r.pid()
	kill()

	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if _, err := run.New(r.options).Claim(ctx, "app"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("Claim = %v", err)
	}
	check(t, syscall.Kill(tofu, syscall.SIGKILL))
	if left := leftover(t, r.claim("app")); left.Complete || left.State != nil {
		t.Errorf("Complete = %v with %d bytes of state:\n%s", left.Complete, len(left.State), left.Log)
	}
	wantGroupGone(t, tofu)
}

func TestSupervisorKilledBeforeTheApplyHasTheStateChangedNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.supervisor(orders{Module: r.module(stalling), Hang: "read"}, "hanging")()
	if left := leftover(t, r.claim("app")); !left.Complete || left.State != nil || left.RunID != "run-1" {
		t.Errorf("leftover = %+v", left)
	}
}

// The previous test's conclusion rests on this.
func TestApplyDoesNothingWithoutTheState(t *testing.T) {
	for _, binary := range []string{"tofu", "terraform"} {
		t.Run(binary, func(t *testing.T) {
			t.Parallel()
			r := newRigWith(t, binary)
			started, _ := r.plan(r.claim("app"), run.Spec{Module: r.module(`
resource "terraform_data" "a" {
  provisioner "local-exec" { command = "touch DIR/applied" }
}`)})
			var out strings.Builder
			script := `TF_HTTP_ADDRESS="$TF_HTTP_ADDRESS-wrong" tofu apply -no-color "$NIGARI_RUN_DIR/work/plan"`
			if err := started.Exec(t.Context(), []string{"sh", "-c", script}, nil, &out, &out); err == nil || exists(r.path("applied")) {
				t.Errorf("the apply ran: %v", err)
			}
			wantText(t, &out, "invalid auth")
		})
	}
}

// stall applies until the provisioner hangs, and returns a function that waits for the end.
func (r *rig) stall(ctx context.Context, d *run.Dir, main string) (wait func() error) {
	r.Helper()
	started, _ := r.plan(d, run.Spec{Module: r.module(main)})
	done := make(chan error, 1)
	go func() { done <- started.Apply(ctx) }()
	eventually(r, "the provisioner runs", func() bool { return exists(r.path("sleeper")) || len(done) > 0 })
	return func() error { return <-done }
}

func TestCancelStopsGracefully(t *testing.T) {
	for _, name := range []string{"the binary", "a script around it"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			if r.options.Binary = r.real; name != "the binary" {
				r.options.Binary = r.path("wrapper")
				writeProgram(t, r.options.Binary, fmt.Sprintf("#!/bin/sh\n%q \"$@\"\nexit $?\n", r.real))
			}
			d := r.claim("app")
			cause := errors.New("the lock was lost")
			ctx, cancel := context.WithCancelCause(t.Context())
			wait := r.stall(ctx, d, stalling)
			cancel(cause)
			if err := wait(); !errors.Is(err, context.Canceled) || !errors.Is(err, cause) {
				t.Errorf("Apply = %v", err)
			}
			if left := leftover(t, d); !left.Complete || left.State != nil {
				t.Errorf("Complete = %v, State = %s\n%s", left.Complete, left.State, left.Log)
			}
			wantText(t, r.state, `"first"`, `"second"`)
			wantNoText(t, r.state, `"third"`)
			wantGroupGone(t, r.pid())
		})
	}
}

func TestCancelledExecLetsItsOpenTofuSave(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	started := r.start(r.claim("app"), run.Spec{Module: r.module(strings.Replace(stalling, ">/dev/null 2>&1", ">/dev/null 2>&1 3>&-", 1))})
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() {
		done <- started.Exec(ctx, []string{"sh", "-c", "tofu apply -auto-approve; exit"}, nil, nil, nil)
	}()
	eventually(t, "the provisioner runs", func() bool { return exists(r.path("sleeper")) || len(done) > 0 })
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("Exec = %v", err)
	}
	wantText(t, r.state, `"first"`, `"second"`)
}

func TestSupervisorKilledAfterTheStateWasStored(t *testing.T) {
	for _, command := range []string{"true", "false"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			m := r.module(fmt.Sprintf("resource \"terraform_data\" \"a\" {\n  provisioner \"local-exec\" { command = %q }\n}", command))
			r.supervisor(orders{Module: m, Hang: "end"}, "hanging")()
			if left := leftover(t, r.claim("app")); !left.Complete || left.State != nil {
				t.Errorf("Complete = %v, State = %s\n%s", left.Complete, left.State, left.Log)
			}
		})
	}
}

const waitingProvider = `
resource "time_sleep" "slow" { create_duration = "10m" }
resource "terraform_data" "cue" {
  provisioner "local-exec" {
    command = "until grep -q 'slow: Creating' DIR/runs/app/_/pending/output; do sleep 0.05; done; sleep 600 >/dev/null 2>&1 & touch DIR/sleeper; wait"
  }
}`

func TestKilledOpenTofuIsIncompleteAndLeavesNoProcess(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	d := r.claim("app")
	wait := r.stall(t.Context(), d, waitingProvider)
	tofu := r.pid()
	wantText(t, fmt.Sprint(processes(t, tofu)), "terraform-provi", ":sh")

	// Without TLS, only the directory keeps others from the provider.
	sockets, err := filepath.EvalSymlinks(r.path("runs/app/_/work/sockets"))
	check(t, err)
	info, err := os.Stat(sockets)
	check(t, err)
	listening, _ := filepath.Glob(filepath.Join(sockets, "plugin*"))
	if info.Mode().Perm() != 0o700 || len(listening) != 1 {
		t.Errorf("%s has mode %v and sockets %v", sockets, info.Mode(), listening)
	}
	wantText(t, read(t, fmt.Sprintf("/proc/%d/environ", tofu)), "TF_DISABLE_PLUGIN_TLS=1", "TF_LOG_SDK=off")

	check(t, syscall.Kill(tofu, syscall.SIGKILL))
	wantText(t, wait(), "ended by a signal (killed)")
	if leftover(t, d).Complete {
		t.Error("a killed apply is complete")
	}
	wantGroupGone(t, tofu)
	if check(t, d.Release()); exists(sockets) {
		t.Error("the sockets' directory stays")
	}
}

func TestKilledProviderIsIncomplete(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	d := r.claim("app")
	// Once the provider opens this pipe, it is surely at work.
	fifo := r.path("fifo")
	check(t, syscall.Mkfifo(fifo, 0o600))
	started, _ := r.plan(d, run.Spec{Module: r.module(`
resource "local_file" "copy" {
  source   = "DIR/fifo"
  filename = "DIR/copy"
}`)})
	done := make(chan error, 1)
	go func() { done <- started.Apply(t.Context()) }()
	var pipe *os.File
	eventually(t, "the provider reads the pipe", func() bool {
		pipe, _ = os.OpenFile(fifo, os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return pipe != nil || len(done) > 0
	})
	defer pipe.Close()
	found := r.providers()
	if len(found) != 1 {
		t.Fatalf("providers = %v", found)
	}
	check(t, syscall.Kill(found[0], syscall.SIGKILL))
	wantText(t, <-done, "Plugin did not respond")
	if leftover(t, d).Complete {
		t.Error("an apply whose provider died is complete")
	}
}

func TestRefusedStateIsRescuedAndKeptUntilSettled(t *testing.T) {
	for name, command := range map[string]string{
		"from errored.tfstate":                "true",
		"when errored.tfstate cannot be made": "mkdir errored.tfstate",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.state.fault = syscall.ENOSPC
			spec := run.Spec{RunID: "run-2", Module: r.module(fmt.Sprintf(`
resource "terraform_data" "made" {
  input = "only-in-the-state"
  provisioner "local-exec" { command = %q }
}`, command))}
			d := r.claim("app")
			started, _ := r.plan(d, spec)
			err := started.Apply(t.Context())
			if !errors.Is(err, syscall.ENOSPC) {
				t.Errorf("Apply = %v", err)
			}
			wantNoText(t, fmt.Sprint(err, &r.log), "only-in-the-state", "local state file", "state push")
			check(t, d.Release())

			d = r.claim("app")
			started, _ = r.plan(d, spec)
			if err := started.Apply(t.Context()); !errors.Is(err, run.ErrUnsettled) {
				t.Errorf("Apply from the stale state = %v", err)
			}
			check(t, d.Release())

			d = r.claim("app")
			left := leftover(t, d)
			if !left.Complete || left.RunID != "run-2" || header(t, left.State).Lineage == "" {
				t.Errorf("leftover = %+v", left)
			}
			wantText(t, left.State, "only-in-the-state")
			check(t, d.Settle())
			check(t, d.Release())
			if left, err := r.claim("app").Leftover(); left != nil || err != nil {
				t.Errorf("after Settle, Leftover = %v, %v", left, err)
			}
		})
	}
}

func TestKilledSupervisorsStateIsRescuedFromTheOutput(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	// The state's line is longer than any other that is read.
	r.supervisor(orders{Module: r.module(strings.NewReplacer(
		"echo crash", "mkdir errored.tfstate; echo crash",
		`"first" {}`, `"first" { input = [for i in range(3) : format("%0800000d", i)] }`,
	).Replace(stalling))}, "sleeper")()
	left := leftover(t, r.claim("app"))
	if wantText(t, left.State, `"second"`); !left.Complete {
		t.Errorf("not complete:\n%s", left.Log)
	}
	wantNoText(t, left.Log, "lineage")
}

func TestLeftoverHasTheEndOfALongLog(t *testing.T) {
	t.Parallel()
	if !limits.Capped(t, "the log that is recovered after a crash") {
		return
	}
	r := newRig(t)
	m := r.module(strings.Replace(stalling, "echo crash", `yes ${format("%0999d", 0)} | head -n 3000; echo crash`, 1))
	kill := r.supervisor(orders{Module: m}, "sleeper")
	eventually(t, "it is all printed", func() bool {
		return strings.Contains(read(t, r.path("runs/app/_/pending/output")), "(local-exec): crash-secret-1f")
	})
	kill()
	left := leftover(t, r.claim("app"))
	if len(left.Log) < 1<<20 || len(left.Log) > 2<<20+100 || !left.Complete {
		t.Fatalf("the log has %d bytes, and Complete is %v", len(left.Log), left.Complete)
	}
	wantText(t, left.Log[:100], "the start is left out")
	wantText(t, left.Log[len(left.Log)-100_000:], "(sensitive)", "Interrupt received")
}
