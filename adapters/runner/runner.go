// Package runner is the nigari command line.
//
// A program of its own can offer the same commands, with other bucket and key drivers
// linked in, by calling [Main]. docs/commands.md describes them.
package runner

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/tofu/schedule"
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
	a := session.New(session.Process{Env: p.Env, Stdin: p.Stdin, Stdout: p.Stdout, Stderr: p.Stderr, Signals: p.Signals, Version: p.Version, Provider: p.Provider})
	root := (&setup{App: a, temporal: p.temporal}).rootCommand()
	root.SetArgs(append([]string{}, p.Args...)) // cobra takes nil for os.Args
	return a.Execute(ctx, root)
}

// setup has the commands that prepare, serve and maintain a store.
type setup struct {
	*session.App
	temporal schedule.Dialer
}
