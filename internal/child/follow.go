package child

import (
	"errors"
	"io"
	"os"
	"time"
)

// Follow reads a file that a child writes to, until exited is closed and all is read.
func Follow(file *os.File, exited <-chan struct{}) io.Reader { return &follower{file, exited} }

type follower struct {
	file   *os.File
	exited <-chan struct{}
}

func (f *follower) Read(p []byte) (int, error) {
	for {
		if n, err := f.file.Read(p); !errors.Is(err, io.EOF) {
			return n, err
		}
		select {
		case <-f.exited:
			return f.file.Read(p)
		case <-time.After(40 * time.Millisecond):
		}
	}
}
