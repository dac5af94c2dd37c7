//go:build unix

package unpack_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testtree"
	"github.com/nigari-dev/nigari/internal/unpack"
)

func TestModesDoNotDependOnTheUmask(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	dir, archive := t.TempDir(), testtree.Files{"a/b/data": "", "run": "#!/bin/sh"}.TarGzip(t)
	if err := unpack.Into(dir, unpack.Limits{}, func(tree *unpack.Tree) error { return tree.Tar(bytes.NewReader(archive)) }); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]fs.FileMode{"a": 0o755, "a/b": 0o755, "a/b/data": 0o644, "run": 0o755} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: got %v (%v), want the mode %v", name, info, err, want)
		}
	}
}
