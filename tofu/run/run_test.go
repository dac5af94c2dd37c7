package run_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/run"
)

func TestLifeOfAModule(t *testing.T) {
	for _, binary := range []string{"tofu", "terraform"} {
		t.Run(binary, func(t *testing.T) {
			t.Parallel()
			r := newRigWith(t, binary)
			r.options.Env = append(r.options.Env, "TF_CLI_ARGS_plan=-destroy", "TF_VAR_owner=intruder")
			m := r.module(`
terraform {
  backend "local" { path = "elsewhere.tfstate" }
}
variable "text" {}
variable "big" { type = number }
variable "set" { type = set(string) }
variable "nothing" { default = "unset" }
variable "zone" {}
variable "owner" { default = "ops" }
module "child" { source = "./child" }
resource "terraform_data" "a" {
  input = var.big
  provisioner "local-exec" { command = "echo written >main.tf.note" }
}
output "all" { value = [var.text, terraform_data.a.output, var.set, var.nothing, var.zone, var.owner, module.child.name] }
output "cwd" { value = path.cwd }`,
				"child/main.tf", `output "name" { value = "child" }`,
				"terraform.tfvars", "text = \"the module's\"\nzone = \"a\"",
				"zzz.auto.tfvars", `big = 1`,
				"zzz_override.tf", "terraform {\n  backend \"local\" {}\n}",
				"errored.tfstate", `{"version": 4, "serial": 9}`)
			spec := run.Spec{Module: m, Vars: map[string]cty.Value{
				"text":       cty.StringVal("${var.x} %{ if y } \"東京\"\n"),
				"big":        cty.MustParseNumberVal("9007199254740993"),
				"set":        cty.SetVal([]cty.Value{cty.StringVal("b"), cty.StringVal("a")}),
				"nothing":    cty.NullVal(cty.String),
				"undeclared": cty.StringVal("unasked-for"),
			}}
			d := r.claim("prod/app")
			first, plan := r.apply(d, spec)
			r.wantCommands("init plan show apply")
			if diff := cmp.Diff(cli.Summary{Add: 1, Outputs: 2}, plan.Summary()); diff != "" {
				t.Error(diff)
			}
			want := `["${var.x} %{ if y } \"東京\"\n",9007199254740993,["a","b"],null,"a","ops","child"]`
			if got := r.output(first, "all"); got != want {
				t.Errorf("outputs = %s\nwant      %s", got, want)
			}
			wantNoText(t, &r.log, "undeclared")
			if exists(filepath.Join(m.Root, "main.tf.note")) {
				t.Error("the run wrote into the module's own tree")
			}
			if err := first.Apply(t.Context()); err == nil {
				t.Error("a plan was applied twice")
			}
			check(t, d.Settle())
			check(t, d.Release())

			// The output cwd would change if the directory did.
			d = r.claim("prod/app")
			second, plan := r.plan(d, spec)
			r.wantCommands("plan")
			if plan.HasChanges() || plan.PlannedOutputs["all"].Raw() != want {
				t.Errorf("second plan = %+v", plan)
			}

			plan, err := second.Plan(t.Context(), cli.PlanOptions{Destroy: true})
			if err != nil || !plan.Destructive() {
				t.Fatalf("destroy plan = %+v, %v", plan, err)
			}
			check(t, second.Apply(t.Context()))
			wantNoText(t, r.state, "terraform_data")
		})
	}
}

func TestSecretsStayOutOfAllThatIsShownOrKept(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const key = "first-line-c41d8e0b\nsecond \"line\" 7a93f2d5\n"
	var events []string
	spec := run.Spec{
		Module: r.module(`
variable "key" { type = string }
variable "pin" { type = string }
resource "terraform_data" "config" { input = { key = var.key, token = sensitive("made-inside-55aa") } }
resource "terraform_data" "install" {
  depends_on = [terraform_data.config]
  provisioner "local-exec" {
    environment = { KEY = var.key }
    command     = <<-EOT
      echo "using $KEY"; echo "$TF_HTTP_ADDRESS" | tee DIR/address
      printf '\033[2J%s\n' "made-inside-"55aa
      echo "$KEY" | head -1 | fold -w 10
      echo "step ${var.pin} of 12"; exit 7
    EOT
  }
}`),
		Vars:    map[string]cty.Value{"key": cty.StringVal(key), "pin": cty.StringVal("1")},
		Secrets: []string{key, "1"},
		OnEvent: func(e cli.Event) {
			if events = append(events, e.Message, e.Printed); e.Diagnostic != nil {
				events = append(events, e.Diagnostic.String())
			}
		},
	}
	d := r.claim("app")
	started, plan := r.plan(d, spec)
	if got := filesWith(t, r.options.Dir, "c41d8e0b"); !cmp.Equal(got, []string{"variables.tfvars.json"}) {
		t.Errorf("the secret lies in %v", got)
	}
	for path, want := range map[string]os.FileMode{"runs/app/_": 0o700, "runs/app/_/work/variables.tfvars.json": 0o600} {
		if info, err := os.Stat(r.path(path)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
	err := started.Apply(t.Context())
	failed, ok := errors.AsType[*cli.Error](err)
	if !ok {
		t.Fatalf("Apply = %v", err)
	}
	wantText(t, err, "exit status 7", "on main.tf line 7", "step 1 of 12")
	wantText(t, &r.log, "using (sensitive)", "step 1 of 12", `\x1b[2J`)
	credential := filepath.Base(strings.TrimSpace(read(t, r.path("address"))))
	left := leftover(t, d)
	for _, text := range []any{err, failed.Output, failed.Diagnostics[0].Detail, &r.log, left.Log, events, plan.Diff(started.Mask)} {
		wantNoText(t, text, "first-line", "c41d8e0b", "7a93f2d5", "made-inside-55aa", credential, "\x1b")
	}
	if !left.Complete || left.State != nil {
		t.Errorf("a failed apply that saved its state left %+v", left)
	}
	wantText(t, r.state, `"config"`)

	check(t, started.Close())
	for _, secret := range []string{"c41d8e0b", credential} {
		if got := append(filesWith(t, r.options.Dir, secret), filesWith(t, r.options.CacheDir, secret)...); got != nil {
			t.Errorf("a secret stays in %v", got)
		}
	}
}

func TestSensitiveValuesOfTheStateAreMasked(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	d := r.claim("app")
	spec := run.Spec{Module: r.module(`
resource "terraform_data" "a" { input = { list = ["plain-text", sensitive("nested-secret")], on = sensitive(true) } }
output "o" {
  value     = { k = "output-secret" }
  sensitive = true
}`)}
	r.apply(d, spec)
	got := r.start(d, spec).Mask("plain-text nested-secret output-secret true string")
	if want := "plain-text (sensitive) (sensitive) true string"; got != want {
		t.Errorf("Mask = %q, want %q", got, want)
	}
}

func TestBackendNeedsItsCredentialAndIsWritableOnlyDuringAnApply(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	started := r.start(r.claim("app"), run.Spec{Module: r.module(`output "a" { value = 1 }`)})
	var out strings.Builder
	silent, typist := io.Pipe()
	defer typist.Close()
	check(t, started.Exec(t.Context(), []string{"sh", "-c", `test -f /dev/stdout && printf %s "$TF_HTTP_ADDRESS"`}, silent, &out, nil))
	address := out.String()
	status := func(method, url string) int {
		req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(`{"version": 4}`))
		check(t, err)
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			return 0
		}
		resp.Body.Close()
		return resp.StatusCode
	}
	got := []int{status("GET", address), status("GET", address+"x"), status("POST", address), status("DELETE", address)}
	check(t, started.Close())
	if diff := cmp.Diff([]int{200, 403, 403, 405, 0}, append(got, status("GET", address))); diff != "" || r.state.String() != "" {
		t.Error(diff, r.state)
	}
}

type unreadable struct{ run.State }

func (unreadable) Read(context.Context) ([]byte, error) { return nil, os.ErrPermission }

func TestStartRefusesBadInputBeforeAnyProcess(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	m := r.module(`variable "v" {}`)
	empty := r.module("", "README.md", "")
	check(t, os.Remove(filepath.Join(empty.Root, "main.tf")))
	config := map[string]cty.Value{"region": cty.StringVal("eu")}
	d := r.claim("app")
	for want, spec := range map[string]run.Spec{
		"has no .tf or .tofu file":          {Module: empty},
		"read the state: permission denied": {State: unreadable{}},
		"variable v: ":                      {Vars: map[string]cty.Value{"v": cty.StringVal("\xff")}},
		"is not a constraint":               {TofuVersion: "newest"},
		"the recorded lock file":            {LockFile: []byte("provider {")},
		"is configured twice":               {Providers: []run.Provider{{Source: "a/b", Config: config}, {Source: "A/B", Config: config}}},
		`"for_each" cannot be set`:          {Providers: []run.Provider{{Name: "b", Config: map[string]cty.Value{"for_each": cty.True}}}},
		"is not a name":                     {Providers: []run.Provider{{Name: "b", Alias: "${x}"}}},
		"steers OpenTofu":                   {Providers: []run.Provider{{Env: map[string]string{"TF_CLI_ARGS_plan": "-destroy"}}}},
		"has another value":                 {Providers: []run.Provider{{Env: map[string]string{"A": "1"}}, {Env: map[string]string{"A": "2"}}}},
		"it is given twice":                 {Imports: []run.Import{{To: `a.b["k"]`, ID: "1"}, {To: `a.b[ "k" ]`, ID: "2"}}},
		"the ID is empty":                   {Imports: []run.Import{{To: "a.b"}}},
	} {
		if spec.Module == nil {
			spec.Module = m
		}
		_, err := d.Start(t.Context(), r.complete(spec))
		wantText(t, err, want)
	}
	for _, to := range []string{"", "a", "a.b.c", "data.a.b", "module.m", "a.b[var.x]", `a.b["${x}"]`, "a.b[1.5]", "a.b[0][1]", "a[0].b", "a.b }\nx {", "a.b[*]"} {
		_, err := d.Start(t.Context(), r.complete(run.Spec{Module: m, Imports: []run.Import{{To: to, ID: "1"}}}))
		wantText(t, err, "not a resource's address")
	}
	r.wantCommands("")
}

func TestSyntaxErrorsAreOpenTofusOwn(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	_, err := r.claim("app").Start(t.Context(), r.complete(run.Spec{Module: r.module("\nresource \"a\" {}\n")}))
	wantText(t, err, "Missing name for resource", "on main.tf line 2", `2: resource "a" {}`)
}

func TestEncryptedStateStillGivesOutputs(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	spec := run.Spec{Vars: map[string]cty.Value{"passphrase": cty.StringVal("correct-horse-battery-staple")}, Module: r.module(`
variable "passphrase" {}
terraform {
  encryption {
    key_provider "pbkdf2" "k" {
      passphrase    = var.passphrase
      iterations    = 200000
      hash_function = "sha256"
    }
    method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
    state { method = method.aes_gcm.m }
    plan { method = method.aes_gcm.m }
  }
}
output "word" { value = "opaque" }`)}
	d := r.claim("app")
	started, _ := r.apply(d, spec)
	wantNoText(t, r.state, "opaque")
	if got := r.output(started, "word"); got != "opaque" {
		t.Errorf("output = %q", got)
	}
	if _, plan := r.plan(d, spec); plan.HasChanges() || plan.PlannedOutputs["word"].Raw() != "opaque" {
		t.Errorf("second plan = %+v", plan)
	}
}

func TestBinaryMeetsTheConstraintOrIsFoundElsewhere(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	m := r.module(`output "a" { value = 1 }`)
	start := func(constraint string) error {
		d := r.claim("app")
		defer func() { check(t, d.Release()) }()
		_, err := d.Start(t.Context(), r.complete(run.Spec{Module: m, TofuVersion: constraint}))
		return err
	}
	check(t, start(">= 1.8"))
	wantText(t, start("< 1.0"), `does not meet "< 1.0"`)
	r.wantCommands("version init")

	old := r.path("old")
	writeProgram(t, old, "#!/bin/sh\necho '{\"terraform_version\": \"0.1.0\"}'")
	r.options.Binary, r.options.Env[0] = old, "PATH="+r.path("nowhere")
	r.options.Find = func(_ context.Context, constraint string) (string, error) {
		if constraint != ">= 1.8" {
			t.Errorf("constraint = %q", constraint)
		}
		return r.path("tofu"), nil
	}
	check(t, start(">= 1.8"))

	r.options.Binary, r.options.Find = "", nil
	if err := start(""); !errors.Is(err, cli.ErrNotInstalled) {
		t.Errorf("Start = %v", err)
	}
}

func TestExecHasVariablesAndAWritableState(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	d := r.claim("app")
	started, _ := r.apply(d, run.Spec{
		Module: r.module("variable \"v\" {}\nresource \"terraform_data\" \"a\" {}\nresource \"terraform_data\" \"b\" {}", "zzz.auto.tfvars", `v = "theirs"`),
		Vars:   map[string]cty.Value{"v": cty.StringVal("ours")},
	})
	var out strings.Builder
	check(t, started.Exec(t.Context(), []string{"sh", "-c", "tofu console && tofu state rm terraform_data.a"}, strings.NewReader("var.v\n"), &out, &out))
	wantText(t, &out, `"ours"`)
	wantNoText(t, r.state, `"a"`)
	check(t, d.Settle())

	r.state.fault = errors.New("the store is gone")
	err := started.Exec(t.Context(), []string{"tofu", "state", "mv", "terraform_data.b", "terraform_data.c"}, nil, nil, nil)
	if !errors.Is(err, r.state.fault) {
		t.Errorf("Exec = %v", err)
	}
	wantText(t, leftover(t, d).State, `"c"`)
}

func TestEnviron(t *testing.T) {
	host := []string{
		"PATH=/bin", "https_proxy=p", "AWS_PROFILE=dev", "TF_CLI_CONFIG_FILE=rc", "TF_LOG=debug", "NIGARI_TOKEN=t",
		"TF_CLI_ARGS=-x", "TF_CLI_ARGS_plan=-destroy", "TF_VAR_a=1", "TF_HTTP_PASSWORD=p", "TF_WORKSPACE=w", "TF_DATA_DIR=d",
	}
	if diff := cmp.Diff([]string{"PATH=/bin", "https_proxy=p", "TF_CLI_CONFIG_FILE=rc"}, run.Environ(host, false)); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(host[:5], run.Environ(host, true)); diff != "" {
		t.Error(diff)
	}
}
