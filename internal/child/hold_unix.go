//go:build unix

package child

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// Hold marks f as in use until every process that has it open, a child that
// inherited it included, has closed it or is gone.
func Hold(f *os.File) error {
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_SH|syscall.LOCK_NB); err != nil {
		return &fs.PathError{Op: "lock", Path: f.Name(), Err: err}
	}
	return nil
}

// Held reports whether a [Hold] on the file at path still lasts.
func Held(path string) (bool, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer f.Close()
	err = syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return true, nil
	} else if err != nil {
		return false, &fs.PathError{Op: "lock", Path: path, Err: err}
	}
	return false, syscall.Flock(int(f.Fd()), syscall.LOCK_UN)
}
