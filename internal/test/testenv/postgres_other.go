//go:build !linux

package testenv

import (
	"errors"
	"os"
	"syscall"
)

func unprivileged(_, _ string) (*syscall.SysProcAttr, error) {
	if os.Geteuid() == 0 {
		return nil, errors.New("PostgreSQL does not run as root: run the tests as another user")
	}
	return &syscall.SysProcAttr{}, nil
}
