//go:build !linux

package child

import (
	"os"
	"syscall"
)

func interruptOnParentDeath(*syscall.SysProcAttr) {}

// KillOrphans does nothing: only on Linux can it tell that a group is still the child's.
func KillOrphans(group int, marker string) {}

func killDescendants(p *os.Process) error { return p.Kill() }
