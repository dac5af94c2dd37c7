package drivers_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/adapters/runner"
	"github.com/nigari-dev/nigari/internal/test/testenv"
)

// machine runs commands on one store, with a cache of its own.
type machine struct {
	*testing.T
	dir string
	env []string
}

func newMachine(t *testing.T, store string) machine {
	home := t.TempDir()
	return machine{t, t.TempDir(), []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "USER=alice", "CHECKPOINT_DISABLE=1", "TF_CLI_CONFIG_FILE=" + testenv.CLIConfig(t),
		"NIGARI_STORE=" + store, "NIGARI_TOFU=" + testenv.Tool(t, "tofu"), "NIGARI_TOFU_MIRROR=off", "NIGARI_CACHE_DIR=" + home,
	}}
}

// write writes a file, and returns its path.
func (m machine) write(name, text string) string {
	path := filepath.Join(m.dir, name)
	must(m, os.MkdirAll(filepath.Dir(path), 0o700))
	must(m, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// run runs a command that must end with a status and print a pattern, whose last group it returns.
func (m machine) run(status int, pattern string, args ...string) string {
	m.Helper()
	var stdout, stderr bytes.Buffer
	got := runner.Run(m.Context(), runner.Process{Args: args, Env: m.env, Stdout: &stdout, Stderr: &stderr})
	match := regexp.MustCompile("(?m)" + pattern).FindStringSubmatch(stdout.String() + stderr.String())
	if got != status || match == nil {
		m.Fatalf("nigari %s ended with %d; want %d and %#q:\n%s%s", strings.Join(args, " "), got, status, pattern, &stdout, &stderr)
	}
	return match[len(match)-1]
}

// process returns a command for a process of its own, in which TestRunner runs it.
func (m machine) process(s3 testenv.S3, args ...string) *exec.Cmd {
	text, err := json.Marshal(args)
	must(m, err)
	cmd := exec.CommandContext(m.Context(), os.Args[0], "-test.run=^TestRunner$")
	cmd.Env = slices.Concat(m.env, s3.Env, []string{"RUNNER_ARGS=" + string(text), "GORACE=atexit_sleep_ms=0"})
	return cmd
}

// TestRunner is no test by itself: machine.process starts it.
func TestRunner(t *testing.T) {
	var args []string
	must(t, json.Unmarshal([]byte(cmp.Or(os.Getenv("RUNNER_ARGS"), "null")), &args))
	if args == nil {
		t.Skip("another test starts this one")
	}
	if status := runner.Run(context.Background(), runner.Process{Args: args, Env: os.Environ(), Stdout: os.Stdout, Stderr: os.Stderr}); status != 0 {
		t.Errorf("exit status %d", status)
	}
}
