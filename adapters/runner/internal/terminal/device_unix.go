//go:build unix

package terminal

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func takesEscapes(*os.File) bool { return true }

// discardInput drops the lines that were typed and not yet read.
func discardInput(keyboard *os.File) {
	fd, buffer := int(keyboard.Fd()), make([]byte, 4096)
	for {
		var ready unix.FdSet
		ready.Set(fd)
		n, err := unix.Select(fd+1, &ready, nil, nil, &unix.Timeval{})
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil || n == 0 {
			return
		}
		if n, err := unix.Read(fd, buffer); err != nil || n == 0 {
			return
		}
	}
}
