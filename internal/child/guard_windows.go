package child

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// On Windows nothing interrupts the child of a process that dies.
type guard struct{}

func newGuard(cmd *exec.Cmd) guard {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	return guard{}
}

func (guard) watch(*os.Process) {}

func (guard) interrupt(p *os.Process) {
	_ = windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, uint32(p.Pid))
}

func (guard) dismiss() {}

func killGroup(int) {}
