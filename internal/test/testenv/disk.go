package testenv

import (
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// SmallDisk runs a top-level test again, in a process that has a file system of that size to
// itself, and no network but loopback. There it returns that directory, which the test may
// fill. Here it returns "", and the test returns.
func SmallDisk(t *testing.T, size int) (dir string) {
	t.Helper()
	const variable = "NIGARI_TEST_DISK"
	if dir := os.Getenv(variable); dir != "" {
		return dir
	}
	dir = t.TempDir()
	bwrap := Tool(t, "bwrap")
	sandbox := []string{"--unshare-user", "--unshare-net", "--dev-bind", "/", "/", "--size", strconv.Itoa(size), "--tmpfs", dir}
	if out, err := exec.Command(bwrap, append(sandbox, "true")...).CombinedOutput(); err != nil {
		Missing(t, "a working bubblewrap", "allow user namespaces; it says: "+string(out))
	}
	cmd := exec.Command(bwrap, append(sandbox, os.Args[0], "-test.v", "-test.run", "^"+regexp.QuoteMeta(t.Name())+"$")...)
	cmd.Env = append(os.Environ(), variable+"="+dir)
	switch out, err := cmd.CombinedOutput(); {
	case err == nil && strings.Contains(string(out), "--- SKIP: "+t.Name()+" "):
		t.Skipf("%s", out)
	case err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()+" "):
		t.Fatalf("%v\n%s", err, out)
	}
	return ""
}
