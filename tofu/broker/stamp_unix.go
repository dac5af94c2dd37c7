//go:build unix

package broker

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

// stamp changes whenever the file does: unlike its time of modification, no user can set the
// time of its last change.
func stamp(path string) (text string, changed time.Time, err error) {
	var s unix.Stat_t
	err = unix.Stat(path, &s)
	return fmt.Sprintln(s.Dev, s.Ino, s.Size, s.Mtim, s.Ctim), time.Unix(s.Ctim.Unix()), err
}
