package dircache

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// blockBytes is charged for each name, so that many tiny files count for what they take.
const blockBytes = 4096

// outline sums up a tree as its size on disk and a hash of its names and sizes.
// That finds the files that a power cut emptied or a cleaner removed, without
// syncing each file when it is written or reading it when it is used.
func outline(tree string) (string, error) {
	var total int64
	sum := sha256.New()
	err := filepath.WalkDir(tree, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		var size int64
		if entry.Type().IsRegular() {
			info, err := entry.Info()
			if err != nil {
				return err
			}
			size = info.Size()
		}
		total += size + blockBytes
		_, err = fmt.Fprintf(sum, "%s\x00%d %d\x00", path[len(tree):], entry.Type(), size)
		return err
	})
	return fmt.Sprintf("%d %x", total, sum.Sum(nil)), err
}

func (c *Cache) intact(id string) bool {
	want, err := os.ReadFile(c.path("entries", id, "sum"))
	if err != nil {
		return false
	}
	got, err := outline(c.path("entries", id, "tree"))
	return err == nil && got == string(want)
}
