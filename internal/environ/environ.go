// Package environ reads an environment that a caller passed, in the form of [os.Environ].
package environ

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Lookup returns the value that a process with this environment sees for name.
func Lookup(env []string, name string) (value string, ok bool) {
	for _, entry := range slices.Backward(env) {
		key, value, _ := strings.Cut(entry, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}

// Get is [Lookup] for which unset is empty.
func Get(env []string, name string) string {
	value, _ := Lookup(env, name)
	return value
}

// CacheDir returns nigari's folder in what [os.UserCacheDir] would return in
// that environment, or "" if it names no such place.
func CacheDir(env []string) string {
	home, below := Get(env, "HOME"), ".cache"
	switch xdg := Get(env, "XDG_CACHE_HOME"); {
	case runtime.GOOS == "windows":
		home, below = Get(env, "LocalAppData"), ""
	case runtime.GOOS == "darwin":
		below = "Library/Caches"
	case filepath.IsAbs(xdg):
		home, below = xdg, ""
	}
	if home == "" {
		return ""
	}
	return filepath.Join(home, below, "nigari")
}
