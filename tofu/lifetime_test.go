package tofu_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/test/testprovider"
	"github.com/nigari-dev/nigari/tofu"
)

// creating starts a create that has reached its fault, and returns a function that waits for it.
func creating(ctx context.Context, t *testing.T, p *tofu.Provider, dir, fault string) func() (*tofu.Object, error) {
	result := sync.OnceValues(func() (*tofu.Object, error) {
		return p.Create(ctx, thing, value(`{"name": "slow", "fault": %q}`, fault))
	})
	go func() { _, _ = result() }()
	testprovider.AwaitStart(t, dir, "slow")
	return result
}

func script(t *testing.T, body string) string {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("there is no shell")
	}
	// A shell writes it: a file that this process had open for writing may be busy in a fork.
	path := filepath.Join(t.TempDir(), "provider")
	check(t, exec.Command("/bin/sh", "-c", `printf '#!/bin/sh\n%s\n' "$2" >"$1" && chmod 700 "$1"`, "sh", path, body).Run())
	return path
}

func TestCrashIsAnErrorWithTheLastWords(t *testing.T) {
	t.Parallel()
	p, _ := sample(t)
	before := create(t, p, `{"name": "a"}`)
	check(t, p.Err())
	kept, err := p.Update(t.Context(), before, value(`{"name": "a", "fault": "crash"}`))
	exit, ok := errors.AsType[*tofu.ExitError](err)
	if !ok || exit.Step != tofu.StepApply || exit.Status != "exit status 2" || !strings.HasPrefix(exit.LastWords, "panic: "+testprovider.LastWords) {
		t.Fatalf("got %v", err)
	}
	if kept == nil || !kept.Value.RawEquals(before.Value) {
		t.Errorf("the record to keep is %v", kept)
	}
	<-p.Done()
	p.Close()
	if _, err := p.Read(t.Context(), before); !errors.As(err, &exit) || exit.Step != "" || !errors.As(p.Err(), &exit) {
		t.Errorf("later, got %v and %v", err, p.Err())
	}
}

func TestKilledProviderFailsTheCallInProgress(t *testing.T) {
	t.Parallel()
	p, dir := sample(t)
	result := creating(t.Context(), t, p, dir, testprovider.Hang)
	process, err := os.FindProcess(p.Stats().PID)
	check(t, err)
	check(t, process.Kill())
	if _, err := result(); !errors.As(err, new(*tofu.ExitError)) {
		t.Errorf("got %v", err)
	}
}

func TestCancelledCreateLosesNoObject(t *testing.T) {
	t.Parallel()
	p, dir := sample(t)
	ctx, cancel := context.WithCancel(t.Context())
	result := creating(ctx, t, p, dir, testprovider.Wait)
	cancel()
	create(t, p, `{"name": "meanwhile"}`)
	testprovider.Release(t, dir, "slow")
	if object, err := result(); err != nil || object.Tainted {
		t.Errorf("got %v, %v", object, err)
	}

	plan, err := p.Plan(t.Context(), thing, nil, value(`{"name": "late"}`))
	check(t, err)
	if _, err := p.Apply(ctx, plan); !errors.Is(err, context.Canceled) || exists(testprovider.File(dir, "late")) {
		t.Errorf("an apply that was cancelled before it began gave %v", err)
	}
}

func TestShutdownWaitsForCallsAndRefusesNewOnes(t *testing.T) {
	t.Parallel()
	p, dir := sample(t)
	result := creating(t.Context(), t, p, dir, testprovider.Wait)
	done := make(chan error)
	go func() { done <- p.Shutdown(t.Context()) }()
	eventually(t, "calls are refused", func() bool {
		return errors.Is(p.Validate(t.Context(), thing, value(`{"name": "a"}`)), tofu.ErrClosed)
	})
	testprovider.Release(t, dir, "slow")
	_, err := result()
	check(t, errors.Join(err, <-done))
	if !errors.Is(p.Err(), tofu.ErrClosed) {
		t.Errorf("Err() = %v", p.Err())
	}
}

func TestStopCancelsCallsInProgress(t *testing.T) {
	t.Parallel()
	p, dir := sample(t)
	result := creating(t.Context(), t, p, dir, testprovider.Wait)
	check(t, p.Stop(t.Context()))
	_, err := result()
	wantRefusal(t, err, tofu.StepApply, "")
}

func TestShutdownGivesUpOnAProviderThatHangs(t *testing.T) {
	t.Parallel()
	p, dir := sample(t)
	result := creating(t.Context(), t, p, dir, testprovider.Hang)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := p.Shutdown(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("Shutdown gave %v", err)
	}
	if _, err := result(); !errors.As(err, new(*tofu.ExitError)) {
		t.Errorf("the call gave %v", err)
	}
}

func environmentOf(ctx context.Context, p *tofu.Provider) (map[string]cty.Value, error) {
	if err := p.Configure(ctx, value(`{"directory": "."}`)); err != nil {
		return nil, err
	}
	process, err := p.ReadData(ctx, "sample_process", cty.NilVal)
	if err != nil {
		return nil, err
	}
	return process.GetAttr("environment").AsValueMap(), nil
}

func TestProviderInheritsNothingAndListensInPrivate(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such socket")
	}
	p := start(t, testprovider.Path(t), tofu.Options{Env: []string{"GIVEN=yes"}})
	env, err := environmentOf(t.Context(), p)
	check(t, err)
	got := slices.DeleteFunc(slices.Sorted(maps.Keys(env)), func(name string) bool { return strings.Contains(name, "PLUGIN_") })
	if diff := cmp.Diff([]string{"GIVEN", "TF_LOG_SDK", "TF_LOG_SDK_FRAMEWORK", "TF_LOG_SDK_PROTO", "TMPDIR"}, got); diff != "" {
		t.Error(diff)
	}
	dir := env["PLUGIN_UNIX_SOCKET_DIR"].AsString()
	info, err := os.Stat(dir)
	check(t, err)
	if sockets, _ := os.ReadDir(dir); info.Mode().Perm() != 0o700 || len(sockets) != 1 {
		t.Errorf("the socket's directory has mode %v and holds %v", info.Mode(), sockets)
	}
	p.Close()
	if exists(dir) {
		t.Error("the socket's directory is still there")
	}
}

const supervise = "TOFU_TEST_SUPERVISE"

func superviseUntilKilled(path string) {
	ctx := context.Background()
	p, err := tofu.Start(ctx, path, tofu.Options{})
	if err != nil {
		log.Fatal(err)
	}
	env, err := environmentOf(ctx, p)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(p.Stats().PID, env["HELPER"].AsString(), env["PLUGIN_UNIX_SOCKET_DIR"].AsString())
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(1)
}

func TestNothingOutlivesAKilledParent(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("the test reads /proc")
	}
	self, err := os.Executable()
	check(t, err)
	parent := exec.Command(self)
	parent.Env = []string{supervise + "=" + script(t, "/bin/sleep 600 & HELPER=$! exec "+testprovider.Path(t))}
	parent.Stderr = os.Stderr
	_, err = parent.StdinPipe()
	check(t, err)
	output, err := parent.StdoutPipe()
	check(t, err)
	check(t, parent.Start())
	var provider, helper, dir string
	_, err = fmt.Fscan(bufio.NewReader(output), &provider, &helper, &dir)
	running := func(pid string) bool {
		stat, err := os.ReadFile("/proc/" + pid + "/stat")
		return err == nil && !strings.Contains(string(stat), ") Z ")
	}
	if !running(provider) || !running(helper) || !exists(dir) {
		t.Errorf("before the kill, one of %s, %s and %s is missing", provider, helper, dir)
	}
	check(t, errors.Join(err, parent.Process.Kill()))
	_ = parent.Wait()
	eventually(t, "the provider, its child and its socket are gone", func() bool { return !running(provider) && !running(helper) && !exists(dir) })
}

func TestProviderOutlivesTheThreadAndContextThatStartedIt(t *testing.T) {
	t.Parallel()
	path := testprovider.Path(t)
	var p *tofu.Provider
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // the thread ends with the goroutine
		ctx, cancel := context.WithCancel(t.Context())
		var err error
		p, err = tofu.Start(ctx, path, tofu.Options{})
		cancel()
		started <- err
	}()
	check(t, <-started)
	defer p.Close()
	check(t, p.Configure(t.Context(), value(`{"directory": %q}`, t.TempDir())))
	create(t, p, `{"name": "a", "delay": "100ms"}`)
}

func TestStartSaysWhyAProgramIsNoProvider(t *testing.T) {
	t.Parallel()
	for path, want := range map[string]string{
		filepath.Join(t.TempDir(), "absent"):                        "no such file",
		script(t, "echo 'libfoo is missing' >&2; exit 3"):           "libfoo is missing",
		script(t, "echo Usage: tool; exec /bin/sleep 600"):          "Usage: tool",
		script(t, "echo '1|4|unix|none|grpc'; exec /bin/sleep 600"): "no handshake of plugin protocol 5 or 6",
	} {
		if _, err := tofu.Start(t.Context(), path, tofu.Options{}); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want %q and the path", err, want)
		}
	}
}

type writerFunc func([]byte)

func (f writerFunc) Write(b []byte) (int, error) {
	f(b)
	return len(b), nil
}

func TestStartEndsWithItsContext(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := tofu.Start(ctx, script(t, "echo waiting >&2; exec /bin/sleep 600"), tofu.Options{Log: writerFunc(func([]byte) { cancel() })})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestNoisyProviderIsDrainedIntoTheLog(t *testing.T) {
	t.Parallel()
	var logged atomic.Int64
	p := start(t, testprovider.Path(t), tofu.Options{Log: writerFunc(func(b []byte) { logged.Add(int64(len(b))) })})
	check(t, p.Configure(t.Context(), value(`{"directory": %q}`, t.TempDir())))
	create(t, p, `{"name": "a", "fault": "noisy"}`)
	eventually(t, "both streams are logged", func() bool { return logged.Load() >= 2<<20 })
}
