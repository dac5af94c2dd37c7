package child

import (
	"os/exec"
	"path/filepath"

	"github.com/nigari-dev/nigari/internal/environ"
)

// LookPath returns the absolute path of a program. A bare name is looked for in
// the absolute directories of env's PATH.
func LookPath(name string, env []string) (string, error) {
	if filepath.Base(name) != name {
		path, err := exec.LookPath(name)
		if err != nil {
			return "", err
		}
		return filepath.Abs(path)
	}
	for _, dir := range filepath.SplitList(environ.Get(env, "PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}
