package run

import (
	"errors"
	"os"
	"syscall"
)

// allocate gives an empty file that much of the disk.
func allocate(f *os.File, size int64) error {
	err := syscall.Fallocate(int(f.Fd()), 0, 0, size)
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINTR) {
		return writeZeros(f, size)
	}
	return err
}
