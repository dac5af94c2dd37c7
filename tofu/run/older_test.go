package run_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/test/testtree"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/run"
)

func TestOldestBinariesPlanImportApplyAndDestroy(t *testing.T) {
	for _, binary := range []string{"oldest-tofu", "oldest-terraform"} {
		t.Run(binary, func(t *testing.T) {
			t.Parallel()
			r := newRigWith(t, binary)
			const id = `${file("/x")} "%{`
			spec := run.Spec{
				Vars:      map[string]cty.Value{"word": cty.StringVal("given")},
				Imports:   []run.Import{{To: "terraform_data.imported", ID: id}},
				Providers: []run.Provider{{Source: "hashicorp/null", Alias: "other"}},
				Module: r.module(`
variable "word" {}
resource "terraform_data" "imported" {}
resource "null_resource" "it" { provider = null.other }
output "word" { value = var.word }
output "id" { value = terraform_data.imported.id }`, "terraform.tfvars", `word = "its own"`),
			}
			d := r.claim("app")
			started, plan := r.apply(d, spec)
			if plan.Summary() != (cli.Summary{Add: 1, Import: 1, Outputs: 2}) || r.output(started, "word") != "given" || r.output(started, "id") != id {
				t.Fatalf("plan = %s\nstate = %s", plan.Diff(nil), r.state)
			}
			if _, plan = r.plan(d, spec); plan.HasChanges() {
				t.Errorf("second plan = %s", plan.Diff(nil))
			}
			plan, err := r.start(d, spec).Plan(t.Context(), cli.PlanOptions{Destroy: true})
			if err != nil || plan.Summary().Destroy != 2 {
				t.Errorf("destroy plan = %+v, %v", plan, err)
			}
			wantNoText(t, &r.log, "Usage", "not defined", "Error")
		})
	}
}

func TestOlderOpenTofuEncryptsWithTheGivenPassphrase(t *testing.T) {
	t.Parallel()
	r := newRigWith(t, "oldest-tofu")
	spec := run.Spec{Vars: map[string]cty.Value{"passphrase": cty.StringVal("correct-horse-battery-staple")}, Module: r.module(`
variable "passphrase" { default = "not-the-one-that-was-given" }
terraform {
  encryption {
    key_provider "pbkdf2" "k" {
      passphrase    = var.passphrase
      iterations    = 200000
      hash_function = "sha256"
    }
    method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
    state { method = method.aes_gcm.m }
  }
}
output "word" { value = "opaque" }`)}
	started, _ := r.apply(r.claim("app"), spec)
	if got := r.output(started, "word"); got != "opaque" {
		t.Errorf("output = %q", got)
	}
	wantNoText(t, filesWith(t, r.path("runs"), "correct-horse"), "auto.tfvars")
}

func TestModuleThatTheBinaryCannotReadIsNotTakenForEmpty(t *testing.T) {
	t.Parallel()
	r := newRigWith(t, "terraform")
	m := r.module("", "main.tofu", `resource "terraform_data" "it" {}`)
	check(t, os.Remove(m.Root+"/main.tf"))
	_, err := r.start(r.claim("app"), run.Spec{Module: m}).Plan(t.Context(), cli.PlanOptions{})
	wantText(t, err, "only .tofu files, which Terraform 1.")
}

func TestExitStatusOfAWrapperIsNotTrusted(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	writeProgram(t, r.path("tofu"), fmt.Sprintf("#!/bin/sh\n%q \"$@\"\nexit 0\n", r.real))
	d := r.claim("app")
	if _, plan := r.plan(d, run.Spec{Module: r.module(`output "a" { value = 1 }`)}); len(plan.Outputs) != 1 {
		t.Errorf("plan = %s", plan.Diff(nil))
	}
	for command, complete := range map[string]bool{"false": true, "kill -KILL $PPID": false} {
		started, _ := r.plan(d, run.Spec{State: new(memory), Module: r.module(fmt.Sprintf(`
resource "terraform_data" "it" {
  provisioner "local-exec" { command = %q }
}`, command))})
		wantText(t, started.Apply(t.Context()), "did not succeed")
		if got := leftover(t, d).Complete; got != complete {
			t.Errorf("after %q, Complete = %v", command, got)
		}
		check(t, d.Settle())
	}
}

func TestWorkspaceUseIsFoundInADownloadedModule(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	write(t, r.path("child.zip"), string(testtree.Files{"main.tf": "\noutput \"a\" { value = terraform.workspace }"}.Zip(t)))
	started := r.start(r.claim("app"), run.Spec{Module: r.module(`module "child" { source = "DIR/child.zip" }`)})
	if place, err := started.WorkspaceUse(); err != nil || place != ".terraform/modules/child/main.tf:2" {
		t.Errorf("WorkspaceUse = %q, %v", place, err)
	}
}
