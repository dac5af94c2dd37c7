package child

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// On Windows nothing interrupts the child of a process that dies.
type guard struct{ pid int }

func newGuard(cmd *exec.Cmd, _ bool) *guard {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	return &guard{}
}

func (g *guard) watch(pid int) { g.pid = pid }

func (g *guard) interrupt() {
	_ = windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, uint32(g.pid))
}

func (*guard) dismiss() {}

func killGroup(int) {}

// DiedOfInterrupt is false: on Windows a process always ends with a status.
func DiedOfInterrupt(*os.ProcessState) bool { return false }
