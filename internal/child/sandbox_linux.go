package child

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// wrap makes cmd run in the sandbox, and has bwrap report to status. The
// environment travels in the returned file, so it is in no argument and is not
// that of bwrap, which starts outside.
func (s *Sandbox) wrap(cmd *exec.Cmd, status *os.File) (*os.File, error) {
	args := append(slices.Clip(s.args), "--chdir", cmd.Dir)
	for _, entry := range cmd.Env {
		if name, value, ok := strings.Cut(entry, "="); ok && name != "" {
			args = append(args, "--setenv", name, value)
		}
	}
	if slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "\x00") }) {
		return nil, errors.New("the environment holds a NUL byte")
	}
	fd, err := unix.MemfdCreate("arguments", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	file := os.NewFile(uintptr(fd), "arguments")
	if _, err = io.WriteString(file, strings.Join(args, "\x00")+"\x00"); err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	next := 3 + len(cmd.ExtraFiles)
	cmd.ExtraFiles = append(slices.Clip(cmd.ExtraFiles), file, status)
	cmd.Args = append([]string{s.program, "--args", strconv.Itoa(next), "--json-status-fd", strconv.Itoa(next + 1), "--", cmd.Path}, cmd.Args[1:]...)
	cmd.Path, cmd.Dir, cmd.Env = s.program, "/", []string{}
	return file, nil
}

// reaper is the first process of a sandbox. It leads the group of the others, and they end with it.
type reaper struct{ pid, fd int }

func findReaper(pid int) (*reaper, error) {
	fd, err := unix.PidfdOpen(pid, 0)
	if errors.Is(err, unix.ESRCH) {
		return nil, nil
	} else if err != nil {
		return nil, os.NewSyscallError("pidfd_open", err)
	}
	return &reaper{pid, fd}, nil
}

func (r *reaper) ended(wait time.Duration) bool {
	n, _ := unix.Poll([]unix.PollFd{{Fd: int32(r.fd), Events: unix.POLLIN}}, int(wait.Milliseconds()))
	return n > 0
}

// awaitCommand returns once there is a command to get a signal, or there will be none.
func (r *reaper) awaitCommand() {
	for !slices.ContainsFunc(members(r.pid), func(pid int) bool { return pid != r.pid }) && !r.ended(5*time.Millisecond) {
		continue
	}
}

func (r *reaper) kill() { _ = unix.PidfdSendSignal(r.fd, unix.SIGKILL, nil, 0) }

// end returns once no process is left in the sandbox.
func (r *reaper) end() {
	r.kill()
	for !r.ended(time.Second) {
		continue
	}
	unix.Close(r.fd)
}
