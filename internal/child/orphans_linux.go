package child

import (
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

func members(group int) (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, e := range entries {
		if pid, err := strconv.Atoi(e.Name()); err == nil {
			if id, err := syscall.Getpgid(pid); err == nil && id == group {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}
