//go:build unix && !linux

package plugin

import "syscall"

func killOnParentDeath(*syscall.SysProcAttr) {}
