// Package child supervises a process that must be interrupted at most once.
//
// OpenTofu stops gracefully on one SIGINT and abandons its state on the second.
// So a child runs in a process group of its own, out of a terminal's reach, and
// gets a single interrupt: when its context ends or when this process dies,
// whichever comes first.
package child

import (
	"context"
	"os/exec"
	"runtime"
)

// Run starts cmd, tells started (if not nil) its process ID, and waits for it.
//
// When ctx ends, Run interrupts the child and goes on waiting: it never kills
// it. If the child was interrupted or killed, whatever it leaves in its process
// group is killed.
func Run(ctx context.Context, cmd *exec.Cmd, started func(pid int)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// Linux sends a parent-death signal when the starting thread ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	g := newGuard(cmd)
	defer g.dismiss()
	if err := cmd.Start(); err != nil {
		return err
	}
	g.watch(cmd.Process)
	if started != nil {
		started(cmd.Process.Pid)
	}

	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(interrupted)
		g.interrupt(cmd.Process)
	})
	err := cmd.Wait()
	undisturbed := stop()
	if !undisturbed {
		<-interrupted
	}
	if code := cmd.ProcessState.ExitCode(); !undisturbed || code < 0 || code > 2 {
		killGroup(cmd.Process.Pid)
	}
	return err
}
