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
	entries, _ := os.ReadDir("/proc")
	for _, e := range entries {
		pid, err := strconv.Atoi(e.Name())
		if err != nil {
			continue
		}
		if id, err := syscall.Getpgid(pid); err != nil || id != group {
			continue
		}
		env, _ := os.ReadFile("/proc/" + e.Name() + "/environ")
		if slices.Contains(strings.Split(string(env), "\x00"), marker) {
			killGroup(group)
			return
		}
	}
}
