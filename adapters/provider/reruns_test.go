package provider_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/auth"
)

func TestAChangedInputWaitsForTheWorkspacesThatItReruns(t *testing.T) {
	t.Parallel()
	s := serve(t)
	p := s.project("tofu", adminToken)
	// The apply reads app, which gets the password only through db.
	db := moduleOf(t, `variable "pw" {
  validation {
    condition     = var.pw != "too-weak"
    error_message = "Choose a stronger one."
  }
}
output "dsn" {
  value     = "${var.pw}@${file("region")}"
  sensitive = true
}`)
	app := moduleOf(t, "variable \"dsn\" {}\noutput \"dsn\" {\n value = var.dsn\n sensitive = true\n}")
	configure := func(password, region, label string) {
		p.configure(`
resource "nigari_secret" "db" {
  name   = "db"
  data   = { pw = %q }
  labels = { team = %[3]q }
}
resource "nigari_provider" "cloud" {
  name   = "cloud"
  env    = { REGION = %[2]q }
  labels = { team = %[3]q }
}
resource "nigari_workspace" "db" {
  name      = "db"
  module    = { source = %[4]q }
  hooks     = { before_plan = ["printenv REGION | xargs printf > region"] }
  providers = [nigari_provider.cloud.name]
  vars_from = [{ secret_ref = { name = nigari_secret.db.name, key = "pw" } }]
}
resource "nigari_workspace" "app" {
  name      = "app"
  module    = { source = %[5]q }
  vars_from = [{ workspace_output_ref = { name = nigari_workspace.db.name, output = "dsn" } }]
  outputs   = { readers = [{ token = "*" }], sensitive = "share" }
}
data "nigari_outputs" "app" {
  workspace  = nigari_workspace.app.id
  depends_on = [nigari_secret.db, nigari_provider.cloud]
}
output "dsn" { value = nonsensitive(data.nigari_outputs.app.values.dsn) }`, password, region, label, db, app)
	}
	configure("old-password", "eu-west", "a")
	p.run("apply", 0, `dsn = "old-password@eu-west"`)
	configure("new-password", "eu-west", "a")
	p.run("apply", 0, `dsn = "new-password@eu-west"`)
	configure("new-password", "us-east", "a")
	p.run("apply", 0, `dsn = "new-password@us-east"`)
	configure("third-password", "ap-south", "a")
	p.run("apply", 0, `dsn = "third-password@ap-south"`)

	configure("too-weak", "ap-south", "a")
	p.run("apply", 1, "Error: The run failed", "default//db", "Choose a stronger one")
	const inputs = "apply -target nigari_secret.db -target nigari_provider.cloud"
	// A Secret that is made again reports the failure too, and is not tainted by it.
	s.finish(s.Secrets().Delete(t.Context(), key("db"), client.WriteOptions{}))
	p.run(inputs, 0, "1 added", "Warning: The run failed")
	p.run(inputs, 0, "No changes")
	// A label reruns nothing, so the failure is none of its business.
	configure("too-weak", "ap-south", "b")
	p.run(inputs, 0, "2 changed")

	p.env = append(p.env, "NIGARI_TOKEN="+s.issue("writer", auth.Grant{
		Permissions: []auth.Permission{auth.SecretsRead, auth.SecretsWrite, auth.ProvidersRead}, Namespaces: []string{"default"},
	}))
	configure("fourth-password", "ap-south", "b")
	p.run(inputs, 0, "1 changed", "were not waited for", "runs:apply")
}

func TestTheProvidersJobTimeoutBoundsEveryWait(t *testing.T) {
	t.Parallel()
	p := serve(t).project("tofu", adminToken)
	gate, dir := filepath.Join(t.TempDir(), "open"), moduleOf(t, echo)
	open := func() { sure(t, os.WriteFile(gate, nil, 0o600)) }
	configure := func(timeout, value, name string) {
		p.configure(`
provider "nigari" { job_timeout = %q }
resource "nigari_secret" "it" {
  name = "s"
  data = { n = %q }
}
resource "nigari_workspace" %[3]q {
  name      = %[3]q
  module    = { source = %[4]q }
  hooks     = { before_plan = ["until [ -e %[5]s ]; do sleep 0.05; done"] }
  vars_from = [{ secret_ref = { name = nigari_secret.it.name, key = "n" } }]
}`, timeout, value, name, dir, gate)
	}
	open()
	configure("", "one", "app")
	p.run("apply", 0)
	sure(t, os.Remove(gate))
	defer open()
	configure("200ms", "two", "app")
	p.run("apply", 1, "The reruns have not ended yet", "The job_timeout of 200ms has passed")
	configure("200ms", "two", "other")
	p.run("apply -target nigari_workspace.other", 1, "The job_timeout of 200ms has passed. The run of default//other goes on")
}
