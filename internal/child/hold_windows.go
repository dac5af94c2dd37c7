package child

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

// Hold does nothing: on Windows a file is in use for as long as it is open.
func Hold(*os.File) error { return nil }

// Held reports whether a process has the file at path open.
func Held(path string) (bool, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return false, err
	}
	h, err := windows.CreateFile(name, windows.GENERIC_READ, 0, nil, windows.OPEN_EXISTING, 0, 0)
	switch {
	case err == nil:
		return false, windows.CloseHandle(h)
	case errors.Is(err, windows.ERROR_SHARING_VIOLATION):
		return true, nil
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	}
	return false, &fs.PathError{Op: "open", Path: path, Err: err}
}
