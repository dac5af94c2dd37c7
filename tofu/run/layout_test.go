package run_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/run"
)

func TestFolderIsNamedAsInACheckout(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.options.Binary = "/bin/true" // the path is known before any plan
	d := r.claim("app")
	for _, c := range []struct{ source, dir, want string }{
		{"./envs/prod", ".", "envs/prod"},
		{`..\envs\prod\`, ".", "envs/prod"},
		{"./envs/prod", "prod", "envs/prod"},
		{"./prod", "envs/prod", "envs/prod"},
		{"./infra//envs/prod", "envs/prod", "infra/envs/prod"},
		{".", "prod", "prod"},
		{".", ".", "module"},
		{"git::https://git.example/acme/infra.git?ref=a/b", ".", "infra"},
		{"git::git@git.example:infra.git//envs/prod?ref=abc", "envs/prod", "infra/envs/prod"},
		{"git::file:///srv/infra/.git", ".", "infra"},
		{"oci://registry.example:5000/acme/network", ".", "network"},
		{"git::https://git.example/..", ".", "module"},
	} {
		m := r.module("", c.dir+"/main.tf", "")
		m.Dir, m.Pinned.Source = c.dir, c.source
		if got := r.start(d, run.Spec{Module: m}).Dir(); got != r.path("runs/app/_/work/tree/_/_/_/"+c.want) {
			t.Errorf("%s with its module in %s runs in %s, want %s", c.source, c.dir, got, c.want)
		}
	}
}

const listing = `
resource "terraform_data" "file" { for_each = fileset(path.module, "**") }
resource "terraform_data" "late" {
  provisioner "local-exec" { command = "find . -type f >DIR/found" }
}
output "files" { value = join(" ", keys(terraform_data.file)) }
`

func TestModuleFindsNoFileOfOurs(t *testing.T) {
	for binary, own := range map[string]string{"tofu": `backend "s3" {}`, "terraform": `cloud {}`} {
		t.Run(binary, func(t *testing.T) {
			t.Parallel()
			r := newRigWith(t, binary)
			d := r.claim("app")
			spec := run.Spec{
				Module: r.module(listing+"variable \"v\" {}\nterraform {\n"+own+"\n}", "cpu.json", "{}"),
				Vars:   map[string]cty.Value{"v": cty.True},
			}
			started, _ := r.apply(d, spec)
			if got := r.output(started, "files"); got != "cpu.json main.tf" {
				t.Errorf("the plan found %s", got)
			}
			if got := strings.Fields(read(t, r.path("found"))); len(got) != 2 {
				t.Errorf("the apply found %s", got)
			}
			// Each later command has the backend again, and so the state.
			plan, err := started.Plan(t.Context(), cli.PlanOptions{})
			if check(t, err); plan.HasChanges() {
				t.Errorf("a second plan has %s", plan.Summary())
			}
			var said strings.Builder
			if err := started.Exec(t.Context(), []string{"tofu", "plan", "-detailed-exitcode", "-input=false"}, nil, &said, &said); err != nil {
				t.Errorf("a plan by hand: %v\n%s", err, &said)
			}
		})
	}
}

func TestSecondOpenTofuOfOneCommandGetsNoEmptyState(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	writeProgram(t, r.options.Binary, fmt.Sprintf("#!/bin/sh\n[ \"$1\" = plan ] && %[1]q state pull >/dev/null\nexec %[1]q \"$@\"\n", r.real))
	_, err := r.start(r.claim("app"), run.Spec{Module: r.module(listing)}).Plan(t.Context(), cli.PlanOptions{})
	wantText(t, err, "terraform.tfstate")
}

// testFormerPath holds a module whose root has grown to the path that the first release gave it.
func testFormerPath(t *testing.T, r *rig) {
	const main = `output "o" { value = "${abspath(path.root)} ${path.cwd} ${join(",", fileset(".", "*"))} ${try(file("../../../plan"), "none")}" }`
	d, cwd := r.claim("app"), r.path("runs/app/_/work/module/prod")
	for beside, want := range map[string]string{"repo/envs/other": "none", "plan": "its own"} {
		m := r.module("", "repo/envs/prod/main.tf", main, beside, "its own")
		m.Dir = "repo/envs/prod"
		check(t, os.Remove(filepath.Join(m.Root, "main.tf")))
		started, _ := r.apply(d, run.Spec{Module: m, FormerDir: "prod"})
		if got, want := r.output(started, "o"), cwd+" "+cwd+" main.tf,zz_nigari_override.tf.json "+want; got != want {
			t.Errorf("beside %s, it sees\n%s, want\n%s", beside, got, want)
		}
	}
}

func TestFormerPathOutlastsAWiderRoot(t *testing.T) {
	t.Parallel()
	testFormerPath(t, newRig(t))
}
