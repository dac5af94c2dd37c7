package run

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
)

// roomFor returns how much to reserve for an apply, from the sizes of its state and of its plan's JSON.
//
// A plan holds an unchanged resource three or four times, and a new one twice. The room is for
// the state in the apply's result, where it is a third larger, and then for the store's copy, if
// that is on the same disk.
func roomFor(stateSize, planSize int) int64 {
	return 2<<20 + 3*int64(max(stateSize, planSize/3))
}

// reserve takes room on the disk, so that the apply's result can be kept even if the disk fills up.
func (d *Dir) reserve(size int64) error {
	f, err := os.OpenFile(d.path(reserveFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = errors.Join(allocate(f, size), f.Close())
	}
	if err != nil {
		os.Remove(d.path(reserveFile))
		return fmt.Errorf("nothing was applied, since %d MiB cannot be reserved for the state; make room for %s: %w", size>>20, d.runner.o.Dir, err)
	}
	return nil
}

// writeZeros allocates on any file system that does not compress.
func writeZeros(f io.Writer, size int64) error {
	zeros := make([]byte, 256<<10)
	for ; size > 0; size -= int64(len(zeros)) {
		if _, err := f.Write(zeros); err != nil {
			return err
		}
	}
	return nil
}

// fillReserve makes the reserve the file at path, with that content, atomically and durably.
// It writes in place: room that was given back first might go to whatever is filling the disk.
func (d *Dir) fillReserve(path string, data []byte) error {
	f, err := os.OpenFile(d.path(reserveFile), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err == nil {
		err = errors.Join(f.Truncate(int64(len(data))), f.Sync())
	}
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	if err := os.Rename(f.Name(), path); err != nil {
		return err
	}
	return disk.Flush(d.path(pendingDir))
}
