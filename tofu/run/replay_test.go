//go:build unix

package run_test

import (
	"bytes"
	"cmp"
	"compress/flate"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/batch"
	"github.com/nigari-dev/nigari/internal/keptfiles"
	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/tofu/run"
)

// inModule is where the root module of "app" lies in a rig.
const inModule = "runs/app/_/work/tree/_/_/_/module/"

// Each case seeds a change that a whole plan finds. The replay must have found no drift before it, and
// must not after it; or else the module must be refused a recording.
func TestAReplayNeverDisagreesWithAWholePlan(t *testing.T) {
	const local = `data "local_file" "it" { filename = "DIR/outside" }` + "\n"
	outside := func(r *rig, _ *run.Spec) { write(r, r.path("outside"), "second") }
	// upTo is the rig's folder as a module sees it.
	upTo := strings.Repeat("../", strings.Count(inModule, "/"))
	remoteState := func(value string) string {
		return `{"version": 4, "serial": 1, "lineage": "a", "outputs": {"it": {"type": "string", "value": "` + value + `"}}}`
	}
	for name, c := range map[string]struct {
		main    string
		spec    run.Spec
		unnamed bool // the module has no digest
		change  func(*rig, *run.Spec)
		refusal string
	}{
		"a resource":    {main: "resource \"local_file\" \"it\" {\n filename = \"DIR/outside\"\n content = \"first\"\n}", change: outside},
		"a data source": {main: local + `output "it" { value = data.local_file.it.content }`, change: outside},
		"a variable": {
			main:   `variable "it" { default = "first" }` + "\n" + `output "it" { value = var.it }`,
			change: func(_ *rig, s *run.Spec) { s.Vars = map[string]cty.Value{"it": cty.StringVal("second")} },
		},
		"the state": {
			main: `output "it" { value = "first" }`,
			change: func(r *rig, _ *run.Spec) {
				r.state.doc = bytes.ReplaceAll(r.state.doc, []byte("first"), []byte("second"))
			},
		},
		"the module": {
			main:   `output "it" { value = "first" }`,
			change: func(r *rig, s *run.Spec) { s.Module = r.module(`output "it" { value = "second" }`) },
		},
		"a module with no digest": {
			main: `output "it" { value = "first" }`, unnamed: true, refusal: "has no digest",
			change: func(r *rig, s *run.Spec) {
				write(r, filepath.Join(s.Module.Root, "main.tf"), `output "it" { value = "second" }`)
			},
		},
		"a kept file": {
			main: `variable "it" { default = "first" }` + "\n" + `output "it" { value = var.it }`,
			change: func(r *rig, s *run.Spec) {
				var err error
				s.Files, err = keptfiles.Encode([]keptfiles.File{{Path: "it.auto.tfvars", Mode: 0o644, Content: []byte(`it = "second"`)}})
				check(r, err)
			},
		},
		"a file that a data source writes": {
			main: "data \"local_command\" \"it\" {\n command = \"cp\"\n arguments = [\"DIR/outside\", \"copy\"]\n}\n" +
				`output "it" { value = [data.local_command.it.exit_code, try(file("copy"), "")] }`,
			change: outside,
		},
		"a file by a relative path": {
			main: `data "local_file" "it" { filename = "` + upTo + `outside" }` + "\n" + `output "it" { value = data.local_file.it.content }`, change: outside,
		},
		"a data source beside one that reads the module": {
			main: local + `data "local_file" "page" { filename = "page.tpl" }` + "\n" + `output "it" { value = data.local_file.it.content }`, change: outside,
		},
		"what a program finds from its folder": {
			main: "data \"local_command\" \"it\" {\n command = \"sh\"\n arguments = [\"-c\", \"test -f page.tpl && grep second DIR/outside; true\"]\n}\n" +
				`output "it" { value = data.local_command.it.stdout }`,
			change: outside,
		},
		"a generated file": {
			spec:   run.Spec{Generate: map[string]string{"it.tf": `output "it" { value = "first" }`}},
			change: func(_ *rig, s *run.Spec) { s.Generate = map[string]string{"it.tf": `output "it" { value = "second" }`} },
		},
		"what a hook writes": {
			spec:   run.Spec{BeforeInit: []string{`echo "output it { value = \"$(cat ~/outside)\" }" >it.tf`}},
			change: outside, refusal: "a hook before its plan",
		},
		"a child module outside": {
			main:    `module "child" { source = "DIR/child" }` + "\n" + `output "it" { value = module.child.it }`,
			change:  func(r *rig, _ *run.Spec) { write(r, r.path("child/main.tf"), `output "it" { value = "second" }`) },
			refusal: "lies outside the module's files",
		},
		"a provider that OpenTofu starts": {
			main: local + `output "it" { value = data.local_file.it.content }`, change: outside, refusal: "OpenTofu starts its providers itself",
			spec: run.Spec{Credentials: map[string]string{"TF_LOG_PROVIDER": "error"}},
		},
		"a file above":         {main: `output "it" { value = file("` + upTo + `outside") }`, change: outside, refusal: "calls file with a path"},
		"a file at home":       {main: `output "it" { value = file("~/outside") }`, change: outside, refusal: "calls file with a path"},
		"a file by a variable": {main: `variable "it" { default = "DIR/outside" }` + "\n" + `output "it" { value = file(var.it) }`, change: outside, refusal: "calls file with a path"},
		"a pattern": {
			main:   `output "it" { value = fileset("pages", "../` + upTo + `out*") }`,
			change: func(r *rig, _ *run.Spec) { write(r, r.path("outer"), "") }, refusal: "calls fileset with a path",
		},
		"an outside file":   {main: `output "it" { value = file("DIR/outside") }`, change: outside, refusal: "main.tf:1 calls file with a path"},
		"a template's file": {main: `output "it" { value = templatefile("page.tpl", {}) }`, change: outside, refusal: "page.tpl:1 calls file"},
		"a remote state": {
			main:    "data \"terraform_remote_state\" \"it\" {\n backend = \"local\"\n config = { path = \"DIR/other\" }\n}\n" + `output "it" { value = data.terraform_remote_state.it.outputs.it }`,
			change:  func(r *rig, _ *run.Spec) { write(r, r.path("other"), remoteState("second")) },
			refusal: "main.tf:1 reads terraform_remote_state",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			write(r, r.path("outside"), "first")
			write(r, r.path("other"), remoteState("first"))
			write(r, r.path("child/main.tf"), `output "it" { value = "first" }`)
			d, spec := r.claim("app"), c.spec
			spec.Module, spec.Record = r.module(c.main, "page.tpl", `${file("DIR/outside")}`, "pages/a", ""), true
			if c.unnamed {
				spec.Module.Digest = ""
			}
			r.apply(d, spec)
			started, plan := r.plan(d, spec)
			if plan.HasChanges() {
				t.Fatal("the plan is not empty")
			}
			recording, err := started.Recording()
			sharing, end := batch.Begin(t.Context())
			defer end()
			// The first of a batch has providers of its own, and the next share theirs.
			contexts := []context.Context{sharing, sharing, t.Context()}
			if err != nil {
				contexts = nil
			}
			for _, ctx := range contexts {
				r.commands()
				check(t, r.start(d, spec).Replay(ctx, recording))
				r.wantCommands("")
			}
			c.change(r, &spec)
			for _, ctx := range contexts {
				if r.start(d, spec).Replay(ctx, recording) == nil {
					t.Error("the replay found no drift")
				}
			}
			if _, plan := r.plan(d, spec); !plan.HasChanges() {
				t.Error("the change is none")
			}
			if c.refusal == "" {
				check(t, err)
			} else {
				wantText(t, err, c.refusal)
			}
		})
	}
}

// Each module's plan is empty until a moment, and then is not.
func TestAReplayNeverOutlastsWhatTheClockChanges(t *testing.T) {
	for name, c := range map[string]struct{ main, refusal string }{
		"a provider's": {main: `resource "time_rotating" "it" { rotation_rfc3339 = %q }`},
		"OpenTofu's":   {`output "late" { value = timecmp(plantimestamp(), %q) >= 0 }`, "calls plantimestamp"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			d := r.claim("app")
			var spec run.Spec
			var recording []byte
			var refusal, early error
			var moment time.Time
			for lead := 2 * time.Second; !time.Now().Before(moment); lead *= 2 { // until the machine was quick enough
				moment, r.state.doc = time.Now().Add(lead).Truncate(time.Second), nil
				spec = run.Spec{Module: r.module(fmt.Sprintf(c.main, moment.UTC().Format(time.RFC3339))), Record: true}
				r.apply(d, spec)
				started, _ := r.plan(d, spec)
				if recording, refusal = started.Recording(); refusal == nil {
					early = r.start(d, spec).Replay(t.Context(), recording)
				}
			}
			check(t, early)
			time.Sleep(time.Until(moment))
			if refusal == nil && r.start(d, spec).Replay(t.Context(), recording) == nil {
				t.Error("the replay found no drift")
			}
			if _, plan := r.plan(d, spec); !plan.HasChanges() {
				t.Error("the change is none")
			}
			wantText(t, fmt.Sprint(refusal), cmp.Or(c.refusal, "<nil>"))
		})
	}
}

func TestAReplayNeverMissesThatTheModuleIsElsewhere(t *testing.T) {
	for _, place := range []string{"path.cwd", `abspath(".")`} {
		t.Run(place, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			here, spec := r.claim("app"), run.Spec{Module: r.module(`output "it" { value = ` + place + ` }`), Record: true}
			r.apply(here, spec)
			started, _ := r.plan(here, spec)
			recording, refusal := started.Recording()
			there := r.claim("moved")
			if refusal == nil && r.start(there, spec).Replay(t.Context(), recording) == nil {
				t.Error("the replay found no drift")
			}
			if _, plan := r.plan(there, spec); !plan.HasChanges() {
				t.Error("the change is none")
			}
		})
	}
}

func TestWhatCannotBeSeenOrRepeatedIsNotRecorded(t *testing.T) {
	for want, main := range map[string]string{
		"a block of the type ephemeral": `ephemeral "random_password" "it" { length = 8 }`,
		"it uses nigari's own provider": "terraform {\n required_providers {\n own = { source = \"acme/own\" }\n}\n}",
		"OpenTofu encrypts its state": `
terraform {
  encryption {
    key_provider "pbkdf2" "k" {
      passphrase = "correct horse battery staple"
      iterations = 200000
    }
    method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
    state { method = method.aes_gcm.m }
  }
}
output "it" { value = "first" }`,
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			d, spec := r.claim("app"), run.Spec{Module: r.module(main), Record: true}
			spec.Builtin = run.Builtin{Source: "acme/own", Program: testenv.ProviderPath(t, "random")}
			r.apply(d, spec)
			started, _ := r.plan(d, spec)
			_, err := started.Recording()
			wantText(t, err, want)
		})
	}
}

// A data source's answer is in no state until an apply, and a later request may quote it.
func TestARecordingHoldsNoAnswer(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	write(r, r.path("secret"), "hunter2-hunter2")
	d, spec := r.claim("app"), run.Spec{Record: true, Module: r.module(`
data "local_file" "secret" { filename = "DIR/secret" }
data "local_file" "again" { filename = "DIR/${data.local_file.secret.content}/../secret" }`)}
	write(r, r.path("hunter2-hunter2/file"), "")
	started, _ := r.plan(d, spec)
	recording, err := started.Recording()
	check(t, err)
	var stored struct {
		Calls struct {
			Calls []struct{ Request, Answer []byte }
		}
	}
	check(t, json.Unmarshal(recording, &stored))
	if len(stored.Calls.Calls) < 3 {
		t.Fatalf("it has %d calls", len(stored.Calls.Calls))
	}
	for _, call := range stored.Calls.Calls {
		unpacked, _ := io.ReadAll(flate.NewReader(bytes.NewReader(call.Request)))
		wantNoText(t, string(unpacked)+string(call.Request)+string(call.Answer), "hunter2")
	}
	check(t, r.start(d, spec).Replay(t.Context(), recording))
	if r.start(d, spec).Replay(t.Context(), bytes.Replace(recording, []byte("ReadDataSource"), []byte("ApplyResourceChange"), 1)) == nil {
		t.Error("a call that changes things was replayed")
	}
}
