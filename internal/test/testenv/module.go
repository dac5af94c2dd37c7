package testenv

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// BuildAsAnotherModule builds a program in a module of its own, which can import nothing internal,
// and returns the binary's path.
func BuildAsAnotherModule(t testing.TB, source fs.FS) string {
	t.Helper()
	const ours = "github.com/nigari-dev/nigari"
	dir := t.TempDir()
	if err := os.CopyFS(dir, source); err != nil {
		t.Fatal(err)
	}
	// It has the same requirements, since nothing can be downloaded to work them out.
	for _, name := range []string{"go.mod", "go.sum"} {
		data, err := os.ReadFile(filepath.Join(Root(), name))
		if name == "go.mod" {
			data = []byte(strings.Replace(string(data), ours, "example.com/platform", 1) + "require " + ours + " v0.0.0\nreplace " + ours + " => " + Root() + "\n")
		}
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), data, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	build := exec.CommandContext(t.Context(), "go", "build", "-o", "program")
	build.Dir, build.Env = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	return filepath.Join(dir, "program")
}
