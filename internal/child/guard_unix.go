//go:build unix

package child

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// A guard is a shell that interrupts the child's group when it is told to, or when its
// pipe from this process closes. So cancelling and dying together make one signal.
//
// A parent-death signal cannot promise that: it follows an interrupt already
// sent, and Linux repeats it for each dying thread that inherits the child. It
// serves only where there is no shell.
type guard struct {
	o     Options
	shell *exec.Cmd
	pipe  io.WriteCloser
	group int

	// For a sandbox:
	answer io.Reader  // where the shell repeats what bwrap told it
	lent   []*os.File // to close once bwrap has them
	reaper *reaper
}

func newGuard(cmd *exec.Cmd, o Options) (*guard, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	g := &guard{o: o}
	shell := exec.Command("/bin/sh", "-c", guardScript(o))
	shell.Dir, shell.Env, shell.ExtraFiles = "/", []string{}, []*os.File{o.Tether}
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	var err error
	if o.Sandbox != nil {
		err = g.confine(cmd, shell)
	}
	if err == nil {
		g.pipe, err = shell.StdinPipe()
	}
	if err == nil {
		err = shell.Start()
	}
	switch {
	case err == nil:
		g.shell = shell
	case o.Sandbox != nil || o.Tether != nil:
		g.release()
		return nil, err
	default:
		interruptOnParentDeath(cmd.SysProcAttr)
	}
	return g, nil
}

func (g *guard) confine(cmd, shell *exec.Cmd) error {
	reports, status, err := os.Pipe()
	if err != nil {
		return err
	}
	arguments, err := g.o.Sandbox.wrap(cmd, status)
	g.lent, shell.ExtraFiles = []*os.File{reports, status, arguments}, append(shell.ExtraFiles, reports)
	if err == nil {
		g.answer, err = shell.StdoutPipe()
	}
	return err
}

func (g *guard) release() {
	for _, f := range g.lent {
		f.Close()
	}
	g.lent = nil
}

// watch returns the ID of the process group that holds the child's work.
func (g *guard) watch(pid int) (group int, err error) {
	g.release()
	g.group = pid
	if g.o.Sandbox == nil {
		if g.shell != nil {
			fmt.Fprintln(g.pipe, pid)
		}
		return pid, nil
	}
	if _, err := fmt.Fscanln(g.answer, &group); err != nil || group <= 1 {
		return pid, errors.New("bwrap made no sandbox")
	}
	g.group = group
	g.reaper, err = findReaper(group)
	return group, err
}

func (g *guard) interrupt() {
	if g.reaper != nil {
		g.reaper.awaitCommand()
	}
	if g.shell != nil {
		if _, err := io.WriteString(g.pipe, "\n"); err == nil {
			return
		}
	}
	_ = syscall.Kill(-g.group, syscall.SIGINT) // it fails only if the child is gone
}

func (g *guard) kill() {
	if g.reaper != nil {
		g.reaper.kill()
		return
	}
	killGroup(g.group)
}

// populated reports whether a process is left in the child's group.
func (g *guard) populated() bool {
	if g.reaper != nil {
		return !g.reaper.ended(0)
	}
	return syscall.Kill(-g.group, 0) == nil
}

func (g *guard) dismiss() {
	g.release()
	if g.reaper != nil {
		g.reaper.end()
	}
	if g.shell != nil {
		killGroup(g.shell.Process.Pid)
		_ = g.shell.Wait()
	}
}

func killGroup(id int) { _ = syscall.Kill(-id, syscall.SIGKILL) }

// signalOf returns the signal that ended a process, or nil. bwrap passes one on as a shell does.
func signalOf(state *os.ProcessState, sandboxed bool) os.Signal {
	switch status, ok := state.Sys().(syscall.WaitStatus); {
	case ok && status.Signaled():
		return status.Signal()
	case sandboxed && state.ExitCode() > 128 && state.ExitCode() <= 128+64:
		return syscall.Signal(state.ExitCode() - 128)
	}
	return nil
}
