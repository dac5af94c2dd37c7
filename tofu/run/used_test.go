//go:build unix

package run_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/run"
)

// noteSchemas has the binary write down, before each plan, the schemas that it is given.
func (r *rig) noteSchemas() {
	writeProgram(r, r.path("tofu"), fmt.Sprintf(
		"#!/bin/sh\n[ \"$1\" = plan ] && %[1]q providers schema -json >%[2]q\nexec %[1]q \"$@\"\n", r.real, r.path("schemas")))
}

// described returns the types that had attributes in the latest plan.
func (r *rig) described() string {
	type types map[string]struct {
		Block struct{ Attributes json.RawMessage }
	}
	var all struct {
		Providers map[string]struct {
			Resources types `json:"resource_schemas"`
			Data      types `json:"data_source_schemas"`
		} `json:"provider_schemas"`
	}
	check(r, json.Unmarshal([]byte(read(r, r.path("schemas"))), &all))
	var names []string
	for _, p := range all.Providers {
		for prefix, of := range map[string]types{"": p.Resources, "data.": p.Data} {
			for name, schema := range of {
				if schema.Block.Attributes != nil && !strings.HasPrefix(name, "terraform_") {
					names = append(names, prefix+name)
				}
			}
		}
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func TestPlanIsGivenTheSchemasOfTheTypesInUse(t *testing.T) {
	t.Parallel()
	const all = "data.local_file data.local_sensitive_file local_file local_sensitive_file"
	r := newRig(t)
	r.noteSchemas()
	d := r.claim("app")
	for _, step := range []struct {
		name, main string
		more       []string
		want       cli.Summary
		described  string
	}{
		{"in a child module, as JSON", `module "child" { source = "./child" }`,
			[]string{"child/main.tf.json", `{"resource": {"local_sensitive_file": {"a": {"filename": "DIR/a", "content": "a"}}}}`},
			cli.Summary{Add: 1}, "data.local_sensitive_file local_sensitive_file"},
		{"in the state alone", "", nil, cli.Summary{Destroy: 1}, "data.local_sensitive_file local_sensitive_file"},
		{"unquoted", "resource local_file a {\n filename = \"DIR/a\"\n content = \"a\"\n}", nil, cli.Summary{Add: 1}, "data.local_file local_file"},
		{"escaped", "resource \"local_sensitive_\\u0066ile\" b {\n filename = \"DIR/b\"\n content = \"b\"\n}", nil, cli.Summary{Add: 1, Destroy: 1}, all},
	} {
		// Two commands can stand for one only while the backend stays in the folder.
		_, plan := r.apply(d, run.Spec{Module: r.module(step.main, step.more...), FormerDir: "."})
		got := strings.ReplaceAll(r.described(), "data.local_command ", "") // which only some versions have
		if plan.Summary() != step.want || got != step.described {
			t.Errorf("%s: %v, with the schemas of %q", step.name, plan.Summary(), got)
		}
	}
}

func TestApplyIsGivenTheSchemasThatItsPlanHad(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	// This command takes the narrowed schema for itself, so the apply shows that the provider is then reached directly.
	writeProgram(r, r.path("tofu"), fmt.Sprintf(
		"#!/bin/sh\n[ \"$1\" = apply ] && %[1]q providers schema -json >%[2]q\nexec %[1]q \"$@\"\n", r.real, r.path("schemas")))
	for name, credentials := range map[string]map[string]string{"kept": nil, "started anew": {}} {
		r.state.doc = nil
		d := r.claim(name)
		started, _ := r.plan(d, run.Spec{Module: r.module(`resource "random_pet" "a" {}`), FormerDir: "."})
		check(t, started.Hook(t.Context(), "beforeApply", []string{"echo 'resource random_id a { byte_length = 1 }' >main.tf"}))
		if credentials != nil {
			check(t, started.SetCredentials(credentials))
		}
		check(t, started.Apply(t.Context()))
		if got := r.described(); got != "random_pet" || !strings.Contains(r.state.String(), `"separator"`) {
			t.Errorf("a provider that was %s gave the schemas of %q, and the state is %s", name, got, r.state)
		}
	}
}

func TestMisspeltTypeStillGetsASuggestion(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	_, err := r.start(r.claim("app"), run.Spec{Module: r.module(`resource "random_pets" "a" {}`)}).Plan(t.Context(), cli.PlanOptions{})
	wantText(t, err, `Did you mean "random_pet"?`)
}

func TestOnlyASmallRunPutsOffGarbageCollection(t *testing.T) {
	t.Parallel()
	const one = `resource "terraform_data" "a" {}`
	large := `{"version": 4, "serial": 1, "lineage": "l", "outputs": {"o": {"type": "string", "value": "` + strings.Repeat("a", 200_000) + `"}}}`
	r := newRig(t)
	// What the plan says does not matter here.
	writeProgram(t, r.path("tofu"), fmt.Sprintf("#!/bin/sh\n[ \"$1\" = plan ] || exec %q \"$@\"\necho \"GOGC=$GOGC\"\nexit 1\n", r.real))
	d := r.claim("app")
	for _, c := range []struct{ name, main, child, state, want string }{
		{"small", one, "", "", "1000"},
		{"count", `resource "terraform_data" "a" { count = 1 }`, "", "", ""},
		{"for_each in a child", `module "m" { source = "./m" }`, `resource "terraform_data" "a" { for_each = {} }`, "", ""},
		{"a long text", one + strings.Repeat("\n# padding", 4000), "", "", ""},
		{"a large state", one, "", large, ""},
	} {
		r.state.doc = []byte(c.state)
		_, err := r.start(d, run.Spec{Module: r.module(c.main, "m/main.tf", c.child)}).Plan(t.Context(), cli.PlanOptions{})
		if !strings.HasSuffix(fmt.Sprint(err), "GOGC="+c.want) {
			t.Errorf("%s: %v", c.name, err)
		}
	}
}
