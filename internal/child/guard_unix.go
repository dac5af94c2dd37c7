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

// A guard is a shell that signals the child when a pipe from this process
// closes. Cancelling and dying both close it, so together they make one signal.
//
// A parent-death signal cannot promise that: it follows an interrupt already
// sent, and Linux repeats it for each dying thread that inherits the child. It
// serves only where there is no shell.
type guard struct {
	o      Options
	shell  *exec.Cmd
	pipe   io.WriteCloser
	target int // as kill takes it: negative for a group

	// For a sandbox:
	answer io.Reader  // where the shell repeats what bwrap told it
	lent   []*os.File // to close once bwrap has them
	reaper *reaper
}

// A guard's script finds its target, waits, and signals. Descriptor 3 is the
// tether, and 4 has bwrap's reports: {"child-pid": N, ...} and then the exit.
const (
	toldTarget     = `trap '' HUP INT TERM; read -r pid || exit 0; read -r _; `
	reportedTarget = `trap '' HUP INT TERM PIPE; read -r _ _ pid _ <&4 || exit 0; pid=-${pid%,}; echo "$pid"; read -r _; `

	interruptTarget = `kill -s INT -- "$pid"; `
	sweepSandbox    = `read -r _ <&4; kill -s KILL -- "$pid"; `
	killTarget      = `read -r _ <&3; kill -s KILL -- "$pid"; `
	killSandbox     = `read -r _ <&3; kill -s KILL -- "${pid#-}"; `
)

func guardScript(o Options) string {
	switch {
	case o.Sandbox == nil && o.Tether == nil:
		return toldTarget + interruptTarget
	case o.Sandbox == nil:
		return toldTarget + killTarget
	case o.Tether != nil:
		return reportedTarget + killSandbox
	case o.Group: // the end of a shell is not the end of its work
		return reportedTarget + interruptTarget
	}
	return reportedTarget + interruptTarget + sweepSandbox
}

func newGuard(cmd *exec.Cmd, o Options) (*guard, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	g := &guard{o: o}
	shell := exec.Command("/bin/sh", "-c", guardScript(o)+"exit 0")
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
	if g.o.Sandbox != nil {
		if _, err := fmt.Fscanln(g.answer, &g.target); err != nil || g.target >= -1 {
			g.target = -pid
			return pid, errors.New("bwrap made no sandbox")
		}
		g.reaper, err = findReaper(-g.target)
		return -g.target, err
	}
	if g.target = pid; g.o.Group || g.o.Tether != nil {
		g.target = -pid
	}
	if g.shell != nil {
		fmt.Fprintln(g.pipe, g.target)
	}
	return pid, nil
}

func (g *guard) interrupt() {
	switch {
	case g.o.Tether != nil && g.o.Sandbox != nil:
		g.reaper.kill()
		return
	case g.o.Tether != nil:
		_ = syscall.Kill(g.target, syscall.SIGKILL)
		return
	case g.reaper != nil:
		g.reaper.awaitCommand()
	}
	if shell := g.shell; shell != nil {
		g.shell = nil
		g.pipe.Close()
		if shell.Wait() == nil {
			return
		}
	}
	_ = syscall.Kill(g.target, syscall.SIGINT) // it fails only if the child is gone
}

func (g *guard) dismiss() {
	g.release()
	if g.reaper != nil {
		g.reaper.end()
	}
	if g.shell != nil {
		_ = g.shell.Process.Kill()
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
