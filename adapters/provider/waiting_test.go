package provider_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

const echo = "variable \"n\" {}\nresource \"terraform_data\" \"it\" { input = var.n }\n"

func TestAnApprovalCompletesWithoutReplacing(t *testing.T) {
	t.Parallel()
	s := serve(t)
	p := s.project("tofu", adminToken)
	approve := func(said string) {
		t.Helper()
		id := regexp.MustCompile(`nigari approve app (\S+) -n default`).FindStringSubmatch(said)
		if id == nil {
			t.Fatalf("it does not say how to approve:\n%s", said)
		}
		s.finish(s.Submit(t.Context(), workspace.Work{Approve: &workspace.ApproveWork{Key: key("app"), PlanID: id[1]}}))
	}
	const config = "resource \"nigari_workspace\" \"it\" {\n name = \"app\"\n module = { source = %q }\n vars = { n = %d }\n approval = \"manual\"\n deletion_policy = \"Destroy\"\n}"
	dir := moduleOf(t, echo)
	p.configure(config, dir, 1)
	p.run("apply", 0, "Warning: The run waits for approval")
	approve(p.run("apply", 1, "0 to add, 1 to change, 0 to destroy", "Error: The run waits for approval"))
	p.run("apply", 0, "No changes")
	approve(p.run("destroy", 1))
	p.run("destroy", 0, "0 destroyed")
}

func TestAFailedCreateIsTaintedAndALongRunGoesOn(t *testing.T) {
	t.Parallel()
	s := serve(t)
	p := s.project("tofu", adminToken)
	const config = "resource \"nigari_workspace\" \"it\" {\n name = \"app\"\n module = { source = %q }\n %s\n}"
	provisions := func(command string) string {
		return moduleOf(t, fmt.Sprintf("resource \"terraform_data\" \"it\" {\n provisioner \"local-exec\" { command = %q }\n}", command))
	}
	p.configure(config, provisions("echo the disk is full; exit 7"), "")
	p.run("apply", 1, "local-exec provisioner error", "exit status 7", "the disk is full")

	gate := filepath.Join(t.TempDir(), "open")
	open := func() { sure(t, os.WriteFile(gate, nil, 0o600)) }
	defer open()
	p.configure(config, provisions("until [ -e "+gate+" ]; do sleep 0.05; done"), "")
	p.run("plan", 0, "is tainted, so it must be replaced")
	p.run("untaint nigari_workspace.it", 0)
	p.configure(config, provisions("until [ -e "+gate+" ]; do sleep 0.05; done"), `job_timeout = "200ms"`)
	p.run("apply", 1, "The job_timeout of 200ms has passed", "goes on")
	open()
	eventually(t, func() error {
		runs, err := s.Runs(t.Context(), key("app"), 1)
		if err == nil && runs[0].Outcome != workspace.Applied {
			err = fmt.Errorf("the run is %s", runs[0].Outcome)
		}
		return err
	})
	p.run("plan -detailed-exitcode", 0)
}

func TestWhatATokenLacksIsNamed(t *testing.T) {
	t.Parallel()
	s := serve(t)
	p := s.project("tofu", adminToken)
	as := func(name string, g auth.Grant) {
		g.Namespaces = []string{"default"}
		p.env = append(p.env, "NIGARI_TOKEN="+s.issue(name, g))
	}
	const config = "resource \"nigari_secret\" \"it\" {\n name = \"s\"\n data = { a = \"b\" }\n}\n" +
		"resource \"nigari_workspace\" \"it\" {\n name = \"app\"\n module = { source = %q }\n vars = { n = 1 }\n deletion_policy = \"Destroy\"\n deletion_protection = %t\n}"
	dir := moduleOf(t, echo)
	p.configure(config, dir, true)
	p.run("apply", 0)
	p.run("destroy", 1, "has deletion_protection")

	as("looker", auth.Grant{Role: auth.Viewer})
	p.run("plan -detailed-exitcode", 0, "The Secret's values were not compared")
	s.finish(s.Secrets().Delete(t.Context(), key("s"), client.WriteOptions{}))
	p.configure(config, dir, false)
	p.run("apply", 1, "Missing permission secrets:write", "Missing permission workspaces:write")

	as("humble", auth.Grant{Role: auth.Admin})
	p.run("apply", 0)
	p.run("destroy", 1, "The token is not elevated", "nigari token create", "--elevated")

	other := s.project("tofu", adminToken)
	other.configure(config, dir, false)
	other.run("apply -target nigari_workspace.it", 1, `import it with the ID "default//app"`)
}
