package plugin

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"
	"time"
)

// drainGrace bounds the wait for output that an escaped descendant keeps open.
const drainGrace = 5 * time.Second

// child is the operating system's side of a [Process], as go-plugin's runner.Runner.
type child struct {
	command   Command
	handshake []string // the variables that go-plugin sets
	socketDir string

	stdout     *os.File
	silence    *io.PipeReader
	silenceEnd *io.PipeWriter
	words      *lastWords
	process    atomic.Pointer[os.Process]
	killed     atomic.Bool
	done       chan struct{}
	status     string // set before done is closed
}

func newChild(c Command) *child {
	silence, silenceEnd := io.Pipe()
	return &child{command: c, silence: silence, silenceEnd: silenceEnd, words: &lastWords{log: c.Log}, done: make(chan struct{})}
}

func (c *child) environment() []string {
	defaults := []string{
		// Otherwise the SDKs log every call at trace level.
		"TF_LOG_SDK=off", "TF_LOG_SDK_PROTO=off", "TF_LOG_SDK_FRAMEWORK=off",
		// Providers older than PLUGIN_UNIX_SOCKET_DIR put their socket here.
		"TMPDIR=" + c.socketDir,
	}
	return slices.Concat(defaults, c.command.Env, c.handshake)
}

func (c *child) Start(context.Context) error {
	started := make(chan error)
	go c.run(started)
	return <-started
}

func (c *child) run(started chan<- error) {
	// Linux sends the parent-death signal when the starting thread ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	cmd := exec.Command(c.command.Path, c.command.Args...)
	cmd.Dir, cmd.Env = c.command.Dir, c.environment()
	g := newGuard(cmd, c.socketDir)
	stderr, err := c.launch(cmd)
	if err != nil {
		g.dismiss()
		started <- err
		return
	}
	g.watch(cmd.Process)
	c.process.Store(cmd.Process)
	if c.killed.Load() {
		c.kill()
	}
	started <- nil

	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(c.words, stderr)
	}()
	_ = cmd.Wait() // ProcessState says the same
	g.dismiss()
	select {
	case <-drained:
	case <-time.After(drainGrace):
	}
	stderr.Close()
	c.status = cmd.ProcessState.String()
	close(c.done)
	time.AfterFunc(closeGrace, func() { c.stdout.Close() })
}

// launch uses pipes of its own, since those of exec make Wait outlast the process.
func (c *child) launch(cmd *exec.Cmd) (stderr *os.File, err error) {
	stdout, stdoutEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdoutEnd.Close()
	stderr, stderrEnd, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdout.Close())
	}
	defer stderrEnd.Close()
	cmd.Stdout, cmd.Stderr = stdoutEnd, stderrEnd
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, stdout.Close(), stderr.Close())
	}
	c.stdout = stdout
	return stderr, nil
}

// kill may be called at any time, even before the start.
func (c *child) kill() {
	c.killed.Store(true)
	if p := c.process.Load(); p != nil {
		_ = p.Kill() // it fails only if the process is gone
	}
}

func (c *child) Kill(context.Context) error {
	c.kill()
	return nil
}

func (c *child) Wait(context.Context) error {
	<-c.done
	return nil
}

func (c *child) ID() string {
	if p := c.process.Load(); p != nil {
		return strconv.Itoa(p.Pid)
	}
	return ""
}

func (c *child) Name() string                    { return c.command.Path }
func (c *child) Diagnose(context.Context) string { return "" }

func (c *child) Stdout() io.ReadCloser {
	c.silenceEnd.Close()
	return c.stdout
}

// Stderr is empty: run reads the real one, and spares go-plugin parsing each line. It ends only
// once Stdout was asked for, or go-plugin would wait for its readers before it has counted both.
func (c *child) Stderr() io.ReadCloser { return c.silence }

func (c *child) PluginToHost(network, addr string) (string, string, error) { return network, addr, nil }
func (c *child) HostToPlugin(network, addr string) (string, string, error) { return network, addr, nil }
