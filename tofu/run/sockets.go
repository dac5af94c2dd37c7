package run

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/nigari-dev/nigari/internal/environ"
	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
)

const (
	socketsPrefix = "nigari-run-"
	// maxTempDir leaves room for our directory and a socket in the 104 bytes of a socket's path.
	maxTempDir = 60
)

// makeSockets makes the private temporary directory in which a run's providers
// listen. On Windows they listen on TCP, and there is none.
func (d *Dir) makeSockets() (string, error) {
	if runtime.GOOS == "windows" {
		return "", nil
	}
	parent := environ.Get(d.runner.o.Env, "TMPDIR")
	if !filepath.IsAbs(parent) || len(parent) > maxTempDir || !disk.Exists(parent) {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, socketsPrefix)
	if err != nil {
		return "", err
	}
	if err := os.Symlink(dir, d.path(socketLink)); err != nil {
		os.Remove(dir)
		return "", err
	}
	return dir, nil
}

func (d *Dir) removeSockets() error {
	if dir, _ := os.Readlink(d.path(socketLink)); strings.HasPrefix(filepath.Base(dir), socketsPrefix) {
		return disk.RemoveTree(dir)
	}
	return nil
}
