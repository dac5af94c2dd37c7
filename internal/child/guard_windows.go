package child

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// On Windows nothing interrupts the child of a process that dies, and only the child itself is killed.
type guard struct{ cmd *exec.Cmd }

func newGuard(cmd *exec.Cmd, _ Options) (*guard, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	return &guard{cmd}, nil
}

func (*guard) watch(pid int) (int, error) { return pid, nil }

func (g *guard) interrupt() {
	_ = windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, uint32(g.cmd.Process.Pid))
}

func (g *guard) kill() { _ = g.cmd.Process.Kill() } // it fails only if the child is gone

func (*guard) populated() bool { return false }

func (*guard) dismiss() {}

// signalOf is nil: on Windows a process always ends with a status.
func signalOf(*os.ProcessState, bool) os.Signal { return nil }
