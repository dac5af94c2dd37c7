package child

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

func interruptOnParentDeath(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGINT }

// KillOrphans kills what is left of the process group of a child whose
// supervisor died. The ID may have been given out again since, so a member must
// have marker ("NAME=value") in its environment.
func KillOrphans(group int, marker string) {
	if group <= 1 || syscall.Kill(-group, 0) != nil {
		return
	}
	for _, pid := range members(group) {
		env, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
		if slices.Contains(strings.Split(string(env), "\x00"), marker) {
			killGroup(group)
			return
		}
	}
}

func members(group int) []int {
	return slices.DeleteFunc(processes(), func(pid int) bool {
		id, err := syscall.Getpgid(pid)
		return err != nil || id != group
	})
}

func processes() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, e := range entries {
		if pid, err := strconv.Atoi(e.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// killDescendants kills a process that has not been waited for, and all below it.
func killDescendants(p *os.Process) error {
	// Once stopped it starts no more, and keeps its children, which its death would hand to init.
	if err := p.Signal(syscall.SIGSTOP); err != nil {
		return err
	}
	children := map[int][]int{}
	for _, pid := range processes() {
		parent := parentOf(pid)
		children[parent] = append(children[parent], pid)
	}
	for doomed := children[p.Pid]; len(doomed) > 0; doomed = doomed[1:] {
		_ = syscall.Kill(doomed[0], syscall.SIGKILL) // it fails only if that one is gone
		doomed = append(doomed, children[doomed[0]]...)
	}
	return p.Kill()
}

// parentOf reads "PID (NAME) STATE PARENT ...", in which the name may hold any byte. It is 0 for one that is gone.
func parentOf(pid int) int {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) < 2 {
		return 0
	}
	parent, _ := strconv.Atoi(fields[1])
	return parent
}
