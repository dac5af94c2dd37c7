//go:build unix

package child

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// A guard is a shell that interrupts the child when a pipe from this process
// closes. Cancelling and dying both close it, so together they make one signal.
//
// A parent-death signal cannot promise that: it follows an interrupt already
// sent, and Linux repeats it for each dying thread that inherits the child. It
// serves only where there is no shell.
type guard struct {
	shell  *exec.Cmd
	pipe   io.WriteCloser
	group  bool
	target int // as kill takes it: negative for a group
}

const guardScript = `trap '' HUP INT TERM; read -r pid || exit 0; read -r _; kill -s INT -- "$pid"; exit 0`

func newGuard(cmd *exec.Cmd, group bool) *guard {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	shell := exec.Command("/bin/sh", "-c", guardScript)
	shell.Dir, shell.Env = "/", []string{}
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := shell.StdinPipe()
	if err != nil || shell.Start() != nil {
		interruptOnParentDeath(cmd.SysProcAttr)
		return &guard{group: group}
	}
	return &guard{shell: shell, pipe: pipe, group: group}
}

func (g *guard) watch(pid int) {
	if g.target = pid; g.group {
		g.target = -pid
	}
	if g.shell != nil {
		fmt.Fprintln(g.pipe, g.target)
	}
}

func (g *guard) interrupt() {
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
	if g.shell != nil {
		_ = g.shell.Process.Kill()
		_ = g.shell.Wait()
	}
}

func killGroup(id int) { _ = syscall.Kill(-id, syscall.SIGKILL) }

// DiedOfInterrupt reports whether SIGINT ended a process.
func DiedOfInterrupt(state *os.ProcessState) bool {
	if state == nil {
		return false
	}
	status, ok := state.Sys().(syscall.WaitStatus)
	return ok && status.Signaled() && status.Signal() == syscall.SIGINT
}
