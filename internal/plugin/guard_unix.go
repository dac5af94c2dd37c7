//go:build unix

package plugin

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// A guard is a shell that waits for a pipe from this process to close, then kills the
// provider with all that it started, and removes its socket. A parent-death signal does
// only the first of these, and only on Linux.
type guard struct {
	shell *exec.Cmd
	pipe  io.Writer
	group int
}

const guardScript = `trap '' HUP INT TERM; read -r pid && { read -r _; kill -s KILL -- "-$pid"; }; command -p rm -rf -- "$1"`

func newGuard(cmd *exec.Cmd, socketDir string) *guard {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	killOnParentDeath(cmd.SysProcAttr)
	shell := exec.Command("/bin/sh", "-c", guardScript, "provider-guard", socketDir)
	shell.Env = []string{}
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := shell.StdinPipe()
	if err != nil || shell.Start() != nil {
		return &guard{pipe: io.Discard}
	}
	return &guard{shell: shell, pipe: pipe}
}

func (g *guard) watch(p *os.Process) {
	g.group = p.Pid
	fmt.Fprintln(g.pipe, p.Pid)
}

// dismiss kills what the provider left running, and ends the guard.
func (g *guard) dismiss() {
	if g.group != 0 {
		_ = syscall.Kill(-g.group, syscall.SIGKILL)
	}
	if g.shell != nil {
		_ = g.shell.Process.Kill()
		_ = g.shell.Wait()
	}
}
