//go:build !linux

package run

import "os"

// allocate gives an empty file that much of the disk.
func allocate(f *os.File, size int64) error { return writeZeros(f, size) }
