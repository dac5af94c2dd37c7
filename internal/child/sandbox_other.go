//go:build unix && !linux

package child

import (
	"errors"
	"os"
	"os/exec"
	"time"
)

// Only Linux has sandboxes.

func (*Sandbox) wrap(*exec.Cmd, *os.File) (*os.File, error) { return nil, errors.ErrUnsupported }

type reaper struct{}

func findReaper(int) (*reaper, error)    { return nil, errors.ErrUnsupported }
func (*reaper) awaitCommand()            {}
func (*reaper) ended(time.Duration) bool { return true }
func (*reaper) kill()                    {}
func (*reaper) end()                     {}
