//go:build unix

package release_test

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/internal/test/testtree"
)

const token = "a-token-for-the-rehearsal"

// newHome returns a shell in a home whose OpenTofu takes the provider from that mirror.
func newHome(t *testing.T, mirror string) shell {
	home := testtree.Files{
		".tofurc": fmt.Sprintf("provider_installation {\n  filesystem_mirror { path = %q }\n  filesystem_mirror { path = %q }\n}\n", mirror, testenv.Mirror(t)),
		"reader/main.tf": `terraform {
  required_providers { nigari = { source = "nigari-dev/nigari" } }
}
data "nigari_workspace" "app" { name = "app" }
output "ready" { value = data.nigari_workspace.app.ready }
`}.Dir(t)
	return shell{t, home, []string{
		"HOME=" + home, "PATH=" + filepath.Dir(testenv.Tool(t, "tofu")) + ":/usr/bin:/bin", "CHECKPOINT_DISABLE=1", "NIGARI_TOFU_MIRROR=off", "NIGARI_ADMIN_TOKEN=" + token,
	}}
}

// doMainJobs runs the programs whose commands start with prefix, and the provider in that mirror,
// in an empty home.
func doMainJobs(t *testing.T, prefix, mirror string) {
	runner, gateway := testenv.FreeAddress(t), testenv.FreeAddress(t)
	s := newHome(t, mirror)
	s.run(version, "%snigari version", prefix)
	s.run("3 applied", "cp -R %q infra && %snigari apply -f infra", filepath.Join(testenv.Root(), "examples", "manifests"), prefix)

	s.serve("http://"+runner+"/readyz", "exec %snigari serve --no-isolation --listen %s", prefix, runner)
	s.run("(?s)Installed nigari-dev/nigari v"+version+".*ready = true",
		"cd reader && tofu init -no-color && NIGARI_SERVER=http://%s NIGARI_TOKEN=%s tofu apply -auto-approve -no-color", runner, token)

	s.serve("http://"+gateway+"/-/health", "exec %snigari-gateway serve --no-auth --store pets --provider hashicorp/random --listen %s", prefix, gateway)
	answer, err := http.Post("http://"+gateway+"/random/v1/namespaces/demo/pet", "application/json", strings.NewReader(`{"prefix": "my"}`))
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	if body, _ := io.ReadAll(answer.Body); !strings.Contains(string(body), `"id":"my-`) {
		t.Errorf("the gateway says %s: %s", answer.Status, body)
	}
}

// serve starts a server for the rest of the test, and waits until it answers.
func (s shell) serve(probe, script string, args ...any) {
	cmd := s.command(script, args...)
	cmd.Stdout, cmd.Stderr = s.t.Output(), s.t.Output()
	if err := cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() {
		if _ = cmd.Process.Signal(syscall.SIGTERM); cmd.Wait() != nil {
			s.t.Errorf("%s ended with %v", cmd.Args[2], cmd.ProcessState)
		}
	})
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if answer, err := http.Get(probe); err == nil {
			if answer.Body.Close(); answer.StatusCode == http.StatusOK {
				return
			}
		}
	}
	s.t.Fatal(probe, " does not answer")
}
