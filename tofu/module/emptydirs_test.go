package module_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/nigari-dev/nigari/tofu/module"
)

func mkdirs(t testing.TB, top string, names ...string) {
	t.Helper()
	for _, name := range names {
		if err := os.MkdirAll(filepath.Join(top, name), 0o755); err != nil {
			t.Fatal(err)
		}
	}
}

func wantDirs(t testing.TB, top string, want map[string]bool) {
	t.Helper()
	for name, there := range want {
		if info, err := os.Stat(filepath.Join(top, name)); (err == nil && info.IsDir()) != there {
			t.Errorf("the folder %s is there: %t, want %t", name, !there, there)
		}
	}
}

func TestEmptyFoldersAreKept(t *testing.T) {
	dir := files{"main.tf": "", ".terraformignore": "out/*\nignored/\n!x", "out/old.zip": "", "manifests/w.yaml": manifest}.Dir(t)
	mkdirs(t, dir, "build/a/b", "ignored/a", "var/store")
	m := roundTrip(t, dir, module.PackOptions{Exclude: []string{dir + "/var/store"}})
	wantDirs(t, filepath.Join(m.Root, m.Dir), map[string]bool{"build/a/b": true, "out": true, "ignored": false, "var": false, "manifests": false})
}
