// Package testenv finds and starts the real programs that tests run against.
//
// A missing program skips the test and says how to get it. With CI=true it fails the test.
package testenv

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Root returns the top of the repository.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// Look returns the path of a program from `make tools`, or else from PATH. The names
// oldest-tofu and oldest-terraform stand for the releases in environment-oldest.yml.
func Look(name string) (string, error) {
	if program, oldest := strings.CutPrefix(name, "oldest-"); oldest {
		return exec.LookPath(filepath.Join(Root(), ".tools", "oldest", "bin", program))
	}
	if path, err := exec.LookPath(filepath.Join(Root(), ".tools", "bin", name)); err == nil {
		return path, nil
	}
	return exec.LookPath(name)
}

// Tool is [Look] for a test that cannot run without the program.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := Look(name)
	if err != nil {
		how := "run `make tools`"
		if name == "docker-registry" || name == "chromium" {
			how = "run `apt-get install " + name + "`"
		}
		Missing(t, name, how)
	}
	return path
}

// Missing skips the test, or fails it in CI, for want of something that how would provide.
func Missing(t testing.TB, what, how string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is missing: %s", what, how)
	}
	t.Skipf("%s is missing: %s", what, how)
}

// Mirror returns an unpacked filesystem mirror of the test providers, all under
// the namespace hashicorp, for both OpenTofu's and Terraform's default host.
func Mirror(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(Root(), ".tools", "plugins")
	if _, err := os.Stat(filepath.Join(dir, "registry.opentofu.org")); err != nil {
		Missing(t, "the provider mirror", "run `make tools`")
	}
	return dir
}

// CLIConfig writes a file for TF_CLI_CONFIG_FILE that installs providers from [Mirror] alone.
func CLIConfig(t testing.TB) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "tofurc")
	text := fmt.Sprintf("disable_checkpoint = true\nprovider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", Mirror(t))
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// FreeAddress returns a loopback address that nothing listens on.
func FreeAddress(t testing.TB) string {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	return l.Addr().String()
}

// Writing reports whether `make TARGET` runs this test, to write what it otherwise compares.
func Writing(target string) bool { return os.Getenv("NIGARI_WRITE") == target }

// Generated fails unless a file, named from [Root], has that content. `make docs` writes it.
func Generated(t testing.TB, name, content string) {
	t.Helper()
	path := filepath.Join(Root(), name)
	if Writing("docs") {
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if stored, _ := os.ReadFile(path); string(stored) != content {
		t.Errorf("%s is stale; run `make docs`", name)
	}
}
