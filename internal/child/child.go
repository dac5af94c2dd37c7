// Package child supervises a process that must be interrupted at most once.
//
// OpenTofu stops gracefully on one SIGINT and abandons its state on the second.
// So a child runs in a process group of its own, out of a terminal's reach, and
// gets a single interrupt: when its context ends or when this process dies,
// whichever comes first.
package child

import (
	"context"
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
	// Started is told the child's ID.
	Started func(pid int)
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
	g := newGuard(cmd, o.Group || isScript(cmd.Path))
	defer g.dismiss()
	if err := start(ctx, cmd, o.Witness); err != nil {
		return err
	}
	g.watch(cmd.Process.Pid)
	if o.Started != nil {
		o.Started(cmd.Process.Pid)
	}

	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(interrupted)
		g.interrupt()
	})
	err := cmd.Wait()
	undisturbed := stop()
	if !undisturbed {
		<-interrupted
	}
	// A shell dies of the interrupt at once, while its command is still saving its work.
	for !undisturbed && o.Witness != nil && DiedOfInterrupt(cmd.ProcessState) {
		if held, _ := Held(o.Witness.Name()); !held {
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	if code := cmd.ProcessState.ExitCode(); !undisturbed || code < 0 || code > 2 {
		killGroup(cmd.Process.Pid)
	}
	return err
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
