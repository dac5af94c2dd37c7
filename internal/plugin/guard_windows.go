package plugin

import (
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A guard is a job object, whose processes Windows kills when its last handle closes.
type guard struct{ job windows.Handle }

func newGuard(cmd *exec.Cmd, _ string) *guard {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return &guard{}
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, _ = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return &guard{job: job}
}

func (g *guard) watch(p *os.Process) {
	if g.job != 0 {
		_ = p.WithHandle(func(process uintptr) { _ = windows.AssignProcessToJobObject(g.job, windows.Handle(process)) })
	}
}

// dismiss kills what the provider left running.
func (g *guard) dismiss() {
	if g.job != 0 {
		_ = windows.CloseHandle(g.job)
	}
}
