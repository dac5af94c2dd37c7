package testenv

import (
	"os"
	"os/exec"
	"syscall"
)

// unprivileged returns how to run program as a user other than root who owns dir.
func unprivileged(dir, program string) (*syscall.SysProcAttr, error) {
	const nobody = 65534
	attr := &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	if os.Geteuid() != 0 {
		return attr, nil
	}
	attr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	probe := exec.Command(program, "--version")
	probe.Dir, probe.SysProcAttr = "/", attr
	if probe.Run() == nil {
		return attr, os.Chown(dir, nobody, nobody)
	}
	// The program lies where only root can go. In a user namespace, root has another name.
	alias := []syscall.SysProcIDMap{{ContainerID: nobody, HostID: 0, Size: 1}}
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT, Cloneflags: syscall.CLONE_NEWUSER, UidMappings: alias, GidMappings: alias}, nil
}
