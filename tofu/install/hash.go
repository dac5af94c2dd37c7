package install

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/sumdb/dirhash"
)

// hashDir returns the "h1:" of an unpacked package.
func hashDir(ctx context.Context, dir string) (string, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", err
	}
	names, err := dirhash.DirFiles(dir, "")
	if err != nil {
		return "", err
	}
	return dirhash.Hash1(names, func(name string) (io.ReadCloser, error) {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return openRegular(filepath.Join(dir, name))
	})
}

// openRegular refuses a pipe or a device, whose reading may never end.
func openRegular(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%w: %s is not a regular file", ErrUnsafe, path)
	}
	return os.Open(path)
}

// hashArchive returns the "zh:" of a file.
func hashArchive(file *os.File) (zh string, size int64, err error) {
	sum := sha256.New()
	size, err = io.CopyBuffer(sum, io.NewSectionReader(file, 0, math.MaxInt64), make([]byte, 256<<10))
	return fmt.Sprintf("zh:%x", sum.Sum(nil)), size, err
}

// checkHashes requires one of own among those that a witness lists, unless it lists none.
func checkHashes(own, listed []string, witness string) error {
	if len(listed) == 0 || slices.ContainsFunc(own, func(h string) bool { return slices.Contains(listed, h) }) {
		return nil
	}
	return fmt.Errorf("%w: the package has the checksum %s, which is not one that %s lists", ErrUnverified, own[0], witness)
}
