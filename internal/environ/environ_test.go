package environ_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/nigari-dev/nigari/internal/environ"
)

func TestTheLastEntryCounts(t *testing.T) {
	env := []string{"A=1", "AB=2", "A="}
	if value, ok := environ.Lookup(env, "A"); value != "" || !ok {
		t.Errorf("A is %q, %v", value, ok)
	}
	if _, ok := environ.Lookup(env, "B"); ok {
		t.Error("B is set")
	}
}

func TestCacheDirAgreesWithTheStandardLibrary(t *testing.T) {
	for _, xdg := range []string{"", t.TempDir()} {
		t.Setenv("HOME", t.TempDir())
		t.Setenv("XDG_CACHE_HOME", xdg)
		user, err := os.UserCacheDir()
		if got := environ.CacheDir(os.Environ()); err != nil || got != filepath.Join(user, "nigari") {
			t.Errorf("%q is not in %q: %v", got, user, err)
		}
	}
	if got := environ.CacheDir(nil); got != "" {
		t.Errorf("with no environment it is %q", got)
	}
}
