// Package child supervises a process that must be interrupted at most once.
//
// OpenTofu stops gracefully on one SIGINT and abandons its state on the second.
// So a child runs in a process group of its own, out of a terminal's reach, and
// gets a single interrupt: when its context ends or when this process dies,
// whichever comes first.
package child

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"
)

// Options are the options of [Run].
type Options struct {
	// Witness is a file that the child inherits. It is [Held] for as long as the
	// child, or a process that it hands the file to, lives. Run closes it.
	Witness *os.File
	// Group sends the interrupt to the child's whole group, as a terminal would.
	// A script always gets it so, since a shell does not pass a signal on.
	Group bool
	// Started is told the ID of the child's process group.
	Started func(pid int)
	// Sandbox, if set, confines the child. Its interrupt goes to its whole group,
	// and no process of its is left when Run returns.
	Sandbox *Sandbox
	// Tether, the reading end of a pipe, makes the child a servant, whose group is
	// killed, not interrupted, when the context ends. If this process dies, that
	// waits until the pipe has no writer left. Windows has no servants.
	Tether *os.File
}

// Run starts cmd and waits for it.
//
// When ctx ends, Run interrupts the child and goes on waiting: it never kills
// it. If the child was interrupted or killed, whatever it leaves in its process
// group is killed.
func Run(ctx context.Context, cmd *exec.Cmd, o Options) error {
	// Linux sends a parent-death signal when the starting thread ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	o.Group = o.Group || o.Tether != nil || isScript(cmd.Path)
	g, err := newGuard(cmd, o)
	if err != nil {
		if o.Witness != nil {
			o.Witness.Close()
		}
		return err
	}
	defer g.dismiss()
	if err := start(ctx, cmd, o.Witness); err != nil {
		return err
	}
	group, err := g.watch(cmd.Process.Pid)
	if err != nil {
		killGroup(group)
		return errors.Join(err, cmd.Wait())
	}
	if o.Started != nil {
		o.Started(group)
	}

	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(interrupted)
		g.interrupt()
	})
	err = withSignal(cmd.Wait(), o.Sandbox != nil)
	undisturbed := stop()
	if !undisturbed {
		<-interrupted
	}
	// A shell dies of the interrupt at once, while its command is still saving its work.
	for !undisturbed && o.Witness != nil && Signal(err) == os.Interrupt {
		if held, _ := Held(o.Witness.Name()); !held {
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	if code := cmd.ProcessState.ExitCode(); o.Sandbox == nil && (!undisturbed || code < 0 || code > 2) {
		killGroup(group)
	}
	return err
}

// signalled is the error of a sandbox whose command a signal ended.
type signalled struct {
	error
	signal os.Signal
}

func (s signalled) Unwrap() error { return s.error }

func withSignal(err error, sandboxed bool) error {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && sandboxed {
		return signalled{err, signalOf(exit.ProcessState, true)}
	}
	return err
}

// Signal returns the signal that ended the child of which [Run] returned err, or nil.
func Signal(err error) os.Signal {
	if s, ok := errors.AsType[signalled](err); ok {
		return s.signal
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return signalOf(exit.ProcessState, false)
	}
	return nil
}

func start(ctx context.Context, cmd *exec.Cmd, witness *os.File) error {
	if witness != nil {
		defer witness.Close()
		if err := Hold(witness); err != nil {
			return err
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return cmd.Start()
}

func isScript(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(f, 2))
	return string(head) == "#!"
}
