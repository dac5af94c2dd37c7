//go:build unix

package run_test

import (
	"bytes"
	"compress/flate"
	"encoding/json"
	"io"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/tofu/run"
)

// Each case seeds a change that a whole plan finds. The replay must have found no drift before it, and
// must not after it; or else the module must be refused a recording.
func TestAReplayNeverDisagreesWithAWholePlan(t *testing.T) {
	const local = `data "local_file" "it" { filename = "DIR/outside" }` + "\n"
	outside := func(r *rig, _ *run.Spec) { write(r, r.path("outside"), "second") }
	remoteState := func(value string) string {
		return `{"version": 4, "serial": 1, "lineage": "a", "outputs": {"it": {"type": "string", "value": "` + value + `"}}}`
	}
	for name, c := range map[string]struct {
		main    string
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
			d, spec := r.claim("app"), run.Spec{Module: r.module(c.main, "page.tpl", `${file("DIR/outside")}`), Record: true}
			r.apply(d, spec)
			started, plan := r.plan(d, spec)
			if plan.HasChanges() {
				t.Fatal("the plan is not empty")
			}
			recording, err := started.Recording()
			if err == nil {
				r.commands()
				check(t, r.start(d, spec).Replay(t.Context(), recording))
				r.wantCommands("")
			}
			c.change(r, &spec)
			if err == nil && r.start(d, spec).Replay(t.Context(), recording) == nil {
				t.Error("the replay found no drift")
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
