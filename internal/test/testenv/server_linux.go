package testenv

import (
	"os/exec"
	"syscall"
)

// dieWithTest keeps a test that panics or times out from leaving its server behind.
func dieWithTest(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
