package run

// A run can put anything in its directory, and its supervisor has rights that it
// lacks. No process of an isolated run outlives its command, so what these checks
// find between two commands holds until the next.

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
)

// checkModuleDir comes before anything is written to the module's directory.
func (r *Run) checkModuleDir() error {
	if resolved, err := filepath.EvalSymlinks(r.moduleDir); err != nil || !disk.Within(r.dir.path(r.layout.tree), resolved) {
		return fmt.Errorf("the module has no directory %s", r.spec.Module.Dir)
	}
	return nil
}

// checkDataDir refuses a link wherever init makes a directory.
func (r *Run) checkDataDir() error {
	if err := r.checkModuleDir(); err != nil {
		return err
	}
	for _, pattern := range []string{disk.DataDir, disk.ModulesDir, disk.ProvidersLinks, disk.ProvidersLinks + "/*", disk.ProvidersLinks + "/*/*", disk.ProvidersLinks + "/*/*/*", disk.ProvidersLinks + "/*/*/*/*"} {
		names := []string{pattern}
		if filepath.Base(pattern) == "*" {
			names, _ = fs.Glob(os.DirFS(r.moduleDir), pattern) // the pattern is valid
		}
		for _, name := range names {
			if info, err := os.Lstat(filepath.Join(r.moduleDir, name)); err == nil && !info.IsDir() {
				return fmt.Errorf("init left %s, which is not a directory", name)
			}
		}
	}
	return nil
}
