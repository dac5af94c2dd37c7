// Package child supervises a process that must be interrupted at most once.
//
// OpenTofu stops gracefully on one SIGINT and abandons its state on the second.
// So a child runs in a process group of its own, out of a terminal's reach, and
// that group gets a single interrupt, as from Ctrl-C: when the child's context
// ends or when this process dies, whichever comes first.
package child

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"
)

// ErrOverdue marks the error of a child that was killed at the end of its grace period.
var ErrOverdue = errors.New("it was killed, since it did not stop within its grace period")

// Options are the options of [Run].
type Options struct {
	// Witness is a file that the child inherits. It is [Held] for as long as the
	// child, or a process that it hands the file to, lives. Run closes it.
	Witness *os.File
	// Shell tells that the child may die of the interrupt while its work goes on.
	// A script is always taken for one.
	Shell bool
	// LeaveNone kills what the child leaves in its group, however it ends.
	LeaveNone bool
	// Grace is how long the child's group may go on after its interrupt, until it
	// is killed. That holds if this process dies, too. Zero never kills the child.
	Grace time.Duration
	// Started is told the ID of the child's process group.
	Started func(pid int)
	// Sandbox, if set, confines the child. No process of its is left when Run returns.
	Sandbox *Sandbox
	// Tether, the reading end of a pipe, makes the child a servant, whose group is
	// killed, not interrupted, when the context ends. If this process dies, it is
	// interrupted, and killed once the pipe has no writer left. Windows has no servants.
	Tether *os.File
	// Interrupt gives a servant's group its interrupt, by being closed while that runs.
	Interrupt <-chan struct{}
}

// Run starts cmd and waits for it.
//
// When ctx ends, Run interrupts the child's group and goes on waiting. Once a child that was
// interrupted or killed has ended, whatever it leaves in its group is killed.
func Run(ctx context.Context, cmd *exec.Cmd, o Options) error {
	// Linux sends a parent-death signal when the starting thread ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	o.Shell = o.Shell || isScript(cmd.Path)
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
		g.kill()
		return errors.Join(err, cmd.Wait())
	}
	if o.Started != nil {
		o.Started(group)
	}

	s := newStopper(ctx, g, o)
	err = withSignal(cmd.Wait(), o.Sandbox != nil)
	if o.Witness != nil && Signal(err) == os.Interrupt {
		// A shell dies of the interrupt at once, while its command is still saving its work.
		s.await(func() bool { return released(o.Witness.Name()) })
	}
	did := s.finish()
	if did == interrupted {
		linger(g)
	}
	// A sandbox's processes end as its guard is dismissed.
	code := cmd.ProcessState.ExitCode()
	if o.Sandbox == nil && (o.LeaveNone || did != nothing || code < 0 || code > 2) {
		g.kill()
	}
	if did == killedOverdue && err != nil {
		return fmt.Errorf("%w: %w of %s", err, ErrOverdue, o.Grace)
	}
	return err
}

func released(witness string) bool {
	held, _ := Held(witness)
	return !held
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
