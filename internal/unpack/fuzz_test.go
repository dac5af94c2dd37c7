package unpack_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testtree"
	"github.com/nigari-dev/nigari/internal/unpack"
)

func FuzzAnArchiveStaysWithinItsFolderAndLimits(f *testing.F) {
	files := testtree.Files{"main.tf": "# a module", "sub/a.tf": ""}
	f.Add(files.Zip(f))
	f.Add(files.TarGzip(f))
	f.Fuzz(func(t *testing.T, archive []byte) {
		outside, limits := t.TempDir(), unpack.Limits{Bytes: 1000, Files: 10, Depth: 4}
		dir := filepath.Join(outside, "module")
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		_ = unpack.Into(dir, limits, func(tree *unpack.Tree) error { // what a refusal leaves is checked too
			if bytes.HasPrefix(archive, []byte("PK")) {
				return tree.Zip(bytes.NewReader(archive), int64(len(archive)))
			}
			return tree.Tar(bytes.NewReader(archive))
		})
		err := filepath.WalkDir(outside, func(path string, entry fs.DirEntry, err error) error {
			if info, _ := os.Lstat(path); err == nil && entry.Type().IsRegular() {
				limits.Bytes -= info.Size()
			}
			if path != outside && !strings.HasPrefix(path+"/", dir+"/") || limits.Bytes < 0 {
				t.Errorf("%s was written", path)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	})
}
