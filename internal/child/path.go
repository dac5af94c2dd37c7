package child

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Getenv returns the value that a child with this environment sees for name.
func Getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		key, value, _ := strings.Cut(entry, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// LookPath returns the absolute path of a program. A bare name is looked for in
// the absolute directories of env's PATH, or in this process's if env has none.
func LookPath(name string, env []string) (string, error) {
	dirs := Getenv(env, "PATH")
	if dirs == "" || filepath.Base(name) != name {
		path, err := exec.LookPath(name)
		if err != nil {
			return "", err
		}
		return filepath.Abs(path)
	}
	for _, dir := range filepath.SplitList(dirs) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}
