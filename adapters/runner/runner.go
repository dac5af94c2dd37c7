// Package runner is the nigari command line.
//
// A program of its own can offer the same commands, with other bucket and key drivers
// linked in, by calling [Main]. docs/commands.md describes them.
package runner

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"

	"go.opentelemetry.io/otel/trace"

	"github.com/nigari-dev/nigari/adapters/internal/telemetry"
	"github.com/nigari-dev/nigari/adapters/runner/internal/progress"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/internal/environ"
	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/schedule"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Process is all that a command sees of its surroundings.
type Process struct {
	// Args are the arguments, less the program's name.
	Args []string
	// Env is the environment, as [os.Environ] gives it.
	Env            []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Signals stop the command gracefully, as the end of its context does.
	Signals <-chan os.Signal
	// Version is the release. The default is the one that the Go toolchain recorded.
	Version string
	// Provider is [nigari.Options.Provider].
	Provider string

	temporal schedule.Dialer
}

// Main runs the command that this process was started with, and returns its exit status.
// It takes over the signals that would otherwise end a run half-way. Each of adjust may
// change the Process first.
func Main(version string, adjust ...func(*Process)) int {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	// Caught, not ignored: OpenTofu and its provisioners would inherit an ignored signal.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	p := Process{
		Args: os.Args[1:], Env: os.Environ(),
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		Signals: signals, Version: version,
	}
	for _, change := range adjust {
		change(&p)
	}
	return Run(context.Background(), p)
}

// Run runs one command and returns its exit status: 0 for done, 1 for an error or a failed
// run, 2 for changes found under --detailed-exitcode, 3 if something waits for a person.
func Run(ctx context.Context, p Process) int {
	a := &app{process: p}
	a.out, a.err = terminal.NewScreen(p.Stdout, a.getenv), terminal.NewScreen(p.Stderr, a.getenv)
	a.prompt = terminal.NewPrompt(p.Stdin, a.err, a.out)

	ctx, stop := context.WithCancel(ctx)
	ended := make(chan struct{})
	defer close(ended)
	defer stop()
	go a.watchSignals(stop, ended)

	tracing, stopTracing, err := telemetry.Start(ctx, "nigari", a.getenv)
	if err != nil {
		a.note(terminal.Yellow, "warning: "+err.Error())
	}
	defer stopTracing()
	a.tracing = tracing

	root := a.rootCommand()
	root.SetArgs(append([]string{}, p.Args...)) // cobra takes nil for os.Args
	status := a.finish(ctx, root.ExecuteContext(ctx))
	if found := a.handOver(); found {
		return int(exitFailed)
	}
	return status
}

// app is what the commands of one run of the program share.
type app struct {
	process  Process
	out, err *terminal.Screen
	prompt   *terminal.Prompt // nil if there is nobody to ask
	settings settings
	tracing  trace.TracerProvider             // nil if no spans are sent
	engines  []*workspace.Engine              // all that were opened
	display  atomic.Pointer[progress.Display] // set while Workspaces run
}

func (a *app) getenv(name string) string { return environ.Get(a.process.Env, name) }

// watchSignals stops the command at the first signal. No later one hurries it: OpenTofu
// would lose what it has created.
func (a *app) watchSignals(stop func(), ended <-chan struct{}) {
	for first := true; ; first = false {
		select {
		case <-ended:
			return
		case <-a.process.Signals:
		}
		if !first {
			a.note(terminal.Yellow, "Still waiting: stopping now could lose track of resources.")
		} else if a.display.Load() != nil {
			a.note(terminal.Yellow, "Stopping: waiting for OpenTofu to finish what it has begun and save its state.")
		}
		stop()
	}
}

// note writes a line to standard error, above the live display if there is one.
func (a *app) note(style terminal.Style, text string) {
	line := a.err.Paint(style, text)
	if display := a.display.Load(); display != nil {
		display.Note(line)
	} else {
		a.err.Print(line + "\n")
	}
}

// exitStatus ends a command that has already said why.
type exitStatus int

const (
	exitFailed  exitStatus = 1
	exitChanges exitStatus = 2
	exitWaiting exitStatus = 3
)

func (exitStatus) Error() string { return "the command has reported its outcome" }

// finish reports a command's error and returns its exit status.
func (a *app) finish(ctx context.Context, err error) int {
	var status exitStatus
	var faults manifest.Errors
	unwritten := a.out.Err()
	if errors.Is(unwritten, syscall.EPIPE) { // the reader has what it wanted, as head does
		if errors.Is(err, syscall.EPIPE) {
			err = nil
		}
		unwritten = nil
	}
	if unwritten != nil && (err == nil || errors.As(err, &status)) {
		err = unwritten
	}
	switch {
	case err == nil:
		return 0
	case errors.As(err, &status):
		return int(status)
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		a.complain("interrupted")
	case errors.As(err, &faults):
		a.err.Say("%v", faults)
		a.complain(words.Count(len(faults), "problem") + " in the manifests; nothing was stored or run")
	default:
		a.complain(err.Error())
	}
	return int(exitFailed)
}

func (a *app) complain(text string) {
	a.err.Print(a.err.Paint(terminal.Red, "error:") + " " + words.Inert(strings.TrimRight(text, "\n")) + "\n")
}

// stdin returns standard input as a reader that gives up when ctx ends.
func (a *app) stdin(ctx context.Context) io.Reader {
	if a.process.Stdin == nil {
		return strings.NewReader("")
	}
	r, w := io.Pipe()
	context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(w, a.process.Stdin)
		w.CloseWithError(err)
	}()
	return r
}
