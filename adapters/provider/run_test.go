package provider_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari"
	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// A run on a plain store gets the provider and its producer's outputs with no server and no registry.
func TestInsideARun(t *testing.T) {
	forEachBinary(t, func(t *testing.T, binary string) {
		dir := t.TempDir()
		env := []string{
			"PATH=" + filepath.Dir(testenv.Tool(t, binary)) + string(filepath.ListSeparator) + os.Getenv("PATH"), "TF_CLI_CONFIG_FILE=" + testenv.CLIConfig(t),
		}
		o := nigari.Options{
			Store: t.TempDir(), Create: true, CacheDir: t.TempDir(), Tofu: testenv.Tool(t, binary), Env: env, Provider: program(t),
			Isolate: binary == "tofu" && nigari.CheckIsolation(t.Context(), env) == nil,
		}
		write(t, dir, "vpc/main.tf", "variable \"id\" {}\noutput \"ids\" { value = toset([var.id]) }\n"+
			"output \"key\" {\n value = \"a-very-secret-key\"\n sensitive = true\n}")
		write(t, dir, "app/reader/main.tf", strings.Replace(requires, `" }`, `", version = "> 2.3" }`, 1)+"variable \"from\" {}\n"+
			"data \"nigari_outputs\" \"it\" { workspace = var.from }\noutput \"ids\" { value = data.nigari_outputs.it.nonsensitive_values.ids }")
		write(t, dir, "app/.terraform.lock.hcl", "provider \"registry.opentofu.org/nigari-dev/nigari\" {\n version = \"0.0.1\"\n hashes = [\"h1:AAAA\"]\n}\n")
		write(t, dir, "app/main.tf", `variable "network" {}
module "reader" {
  source = "./reader"
  from   = var.network
}
resource "random_pet" "it" {}
resource "terraform_data" "it" {
  input = module.reader.ids
  provisioner "local-exec" { command = "echo token=$NIGARI_TOKEN. at $NIGARI_SERVER" }
}
output "ids" { value = module.reader.ids }`)
		write(t, dir, "late/main.tf", requires+`data "nigari_outputs" "it" { workspace = lower("APP") }`)
		const object = "---\n{apiVersion: nigari.dev/v1alpha1, kind: Workspace, metadata: {name: %s}, spec: {module: {source: ./%[1]s}, %s}}\n"
		e, err := nigari.Open(t.Context(), o)
		sure(t, err)
		defer e.Close()
		apply := func(manifests string) workspace.Report {
			t.Helper()
			report, err := e.Apply(t.Context(), nigari.Load([]string{write(t, dir, "all.yaml", manifests)}, nigari.LoadOptions{}), workspace.ApplyOptions{})
			sure(t, err)
			return report
		}
		gives := func(want string) {
			t.Helper()
			got, err := e.Outputs(t.Context(), key("app"))
			if sure(t, err); got.Outputs["ids"].Raw() != want || !got.Outputs["ids"].Value.Type().IsSetType() || got.Outputs["ids"].Sensitive {
				t.Fatalf("app has %#v, want the set %s", got.Outputs, want)
			}
		}

		sure(t, apply(fmt.Sprintf(object, "app", "vars: {network: vpc}, approval: destructive, outputs: {readers: []}")+fmt.Sprintf(object, "vpc", "vars: {id: the-first-network}")).Err())
		gives(`["the-first-network"]`)
		var log strings.Builder
		sure(t, e.Log(t.Context(), key("app"), "", &log, false))
		seen := regexp.MustCompile(`token=([^$\s]+)\. at http://127`).FindStringSubmatch(log.String())
		if seen == nil || regexp.MustCompile(`[A-Z2-7]{26}`).MatchString(seen[1]) {
			t.Fatalf("the token is missing or shows:\n%s", &log)
		}

		// The producer alone is applied, and its reader follows.
		sure(t, apply(fmt.Sprintf(object, "vpc", "vars: {id: the-second-network}")).Err())
		gives(`["the-second-network"]`)

		report := apply(fmt.Sprintf(object, "app", "vars: {network: vpc}, approval: manual, outputs: {readers: []}") + fmt.Sprintf(object, "vpc", "vars: {id: the-third-network}"))
		waiting := report[1]
		if waiting.Outcome != workspace.Waiting || !strings.Contains(waiting.Diff, "the-third-network") || !strings.Contains(waiting.Diff, "the-second-network") {
			t.Fatalf("want a diff that shows what is not sensitive, got %+v", waiting)
		}
		// The nigari binary is its own provider. It has other bytes, as a new release would, and plans the same.
		approve := exec.Command(runnerProgram(t), "approve", "app", waiting.Plan.ID)
		approve.Env = append(env, "NIGARI_STORE="+o.Store, "NIGARI_CACHE_DIR="+o.CacheDir, "NIGARI_TOFU="+o.Tofu, "NIGARI_TOFU_MIRROR=off", "HOME="+t.TempDir())
		if out, err := approve.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		gives(`["the-third-network"]`)

		late := apply(fmt.Sprintf(object, "late", "vars: {}"))[0]
		if !strings.Contains(late.Message, "The outputs are not shared") || !strings.Contains(fmt.Sprint(late.Warnings), "main.tf:6") || !strings.Contains(fmt.Sprint(late.Warnings), "dependsOn") {
			t.Errorf("want a refusal and a warning, got %+v", late)
		}

		// The state still names the provider after the module has ceased to.
		write(t, dir, "app/main.tf", `output "ids" { value = toset(["none"]) }`)
		sure(t, apply(fmt.Sprintf(object, "app", "vars: {}")).Err())
		gives(`["none"]`)
	})
}
