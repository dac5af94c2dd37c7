package child

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// On Windows nothing interrupts the child of a process that dies.
type guard struct{ pid int }

func newGuard(cmd *exec.Cmd, _ Options) (*guard, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	return &guard{}, nil
}

func (g *guard) watch(pid int) (int, error) {
	g.pid = pid
	return pid, nil
}

func (g *guard) interrupt() {
	_ = windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, uint32(g.pid))
}

func (*guard) dismiss() {}

func killGroup(int) {}

// signalOf is nil: on Windows a process always ends with a status.
func signalOf(*os.ProcessState, bool) os.Signal { return nil }
