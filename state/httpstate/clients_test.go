package httpstate_test

import (
	"bytes"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/state/httpstate"
)

const module = `
terraform {
  backend "http" {}
}
variable "word" { default = "first-word" }
resource "terraform_data" "a" { input = var.word }
output "word" { value = terraform_data.a.output }
`

const encryption = `
key_provider "pbkdf2" "k" {
  passphrase = "a passphrase for the test"
  iterations = 200000
}
method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
state { method = method.aes_gcm.m }
`

// client returns a function that runs the real program against the store, and fails
// the test unless it prints want. A command that is to fail wants something with "Error".
func client(t *testing.T, program string, s *state.Store, env ...string) func(want string, args ...string) {
	binary, dir := testenv.Tool(t, program), t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "main.tf"), []byte(module), 0o600))
	server := httptest.NewServer(httpstate.New(s, httpstate.Options{}))
	t.Cleanup(server.Close)
	env = append(env, "HOME="+dir, "CHECKPOINT_DISABLE=1", "TF_CLI_ARGS=-no-color", "TF_INPUT=0")
	for _, name := range []string{"ADDRESS", "LOCK_ADDRESS", "UNLOCK_ADDRESS"} {
		env = append(env, "TF_HTTP_"+name+"="+server.URL+"/app")
	}
	return func(want string, args ...string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), binary, args...)
		cmd.Dir, cmd.Env = dir, env
		if args[0] == "force-unlock" {
			cmd.Env = append(cmd.Env, "TF_CLI_ARGS=")
		}
		if out, err := cmd.CombinedOutput(); !strings.Contains(string(out), want) || (err != nil) != bytes.Contains(out, []byte("Error")) {
			t.Fatalf("%v: %v; want %q in:\n%s", args, err, want, out)
		}
	}
}

func TestRealClientsApplyLockAndForceUnlock(t *testing.T) {
	for _, program := range []string{"tofu", "terraform"} {
		t.Run(program, func(t *testing.T) {
			s, ctx := newStore(t, state.Options{}), t.Context()
			run := client(t, program, s)
			run("initialized", "init")
			run("1 added", "apply", "-auto-approve")

			_, err := s.Lock(ctx, "app", state.LockInfo{ID: "stuck-lock", Who: "ann@laptop"})
			must(t, err)
			run("ID=stuck-lock", "apply", "-auto-approve", "-var=word=second-word")
			run("successfully unlocked", "force-unlock", "-force", "stuck-lock")
			run("1 changed", "apply", "-auto-approve", "-var=word=second-word")

			r, err := s.Get(ctx, "app")
			must(t, err)
			if data, err := r.ReadState(ctx); !bytes.Contains(data, []byte("second-word")) || r.Lock != nil || r.State.Author == "" {
				t.Errorf("the record is %+v, %v", r, err)
			}
		})
	}
}

func TestStateThatOpenTofuEncrypts(t *testing.T) {
	s, ctx := newStore(t, state.Options{}), t.Context()
	run := client(t, "tofu", s, "TF_ENCRYPTION="+encryption)
	run("initialized", "init")
	run("1 added", "apply", "-auto-approve")
	first, err := s.Get(ctx, "app")
	must(t, err)
	if data, err := first.ReadState(ctx); !bytes.Contains(data, []byte("encrypted_data")) || bytes.Contains(data, []byte("first-word")) {
		t.Fatalf("the state is %s, %v", data, err)
	}
	run("1 changed", "apply", "-auto-approve", "-var=word=second-word")

	lock, err := s.Lock(ctx, "app", state.LockInfo{})
	must(t, err)
	must(t, lock.Restore(ctx, first.State.Version, ""))
	must(t, lock.Unlock(ctx))
	run(`"first-word" -> "third-word"`, "apply", "-auto-approve", "-var=word=third-word")
}
