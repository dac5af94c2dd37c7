//go:build unix && !linux

package child

import (
	"errors"
	"os"
	"os/exec"
)

// Only Linux has sandboxes.

func (*Sandbox) wrap(*exec.Cmd, *os.File) (*os.File, error) { return nil, errors.ErrUnsupported }

type reaper struct{}

func findReaper(int) (*reaper, error) { return nil, errors.ErrUnsupported }
func (*reaper) awaitCommand()         {}
func (*reaper) kill()                 {}
func (*reaper) end()                  {}
