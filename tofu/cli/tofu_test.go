package cli_test

import (
	"context"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/tofu/cli"
)

func TestMain(m *testing.M) {
	if _, err := testenv.Look("tofu"); err != nil && os.Getenv("CI") != "true" {
		_ = flag.Set("test.skip", "^Example") // an example cannot skip itself
	}
	os.Exit(m.Run())
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, tofu *cli.Tofu, name, text string) {
	t.Helper()
	check(t, os.WriteFile(filepath.Join(tofu.Dir, name), []byte(text), 0o600))
}

func newTofu(t *testing.T, binary, main string) *cli.Tofu {
	t.Parallel()
	tofu := &cli.Tofu{Binary: testenv.Tool(t, binary), Dir: t.TempDir(), Env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "CHECKPOINT_DISABLE=1", "TF_DISABLE_PLUGIN_TLS=1", "TF_CLI_CONFIG_FILE=" + testenv.CLIConfig(t),
	}}
	write(t, tofu, "main.tf", main)
	return tofu
}

func plan(t *testing.T, tofu *cli.Tofu, o cli.PlanOptions) (p *cli.Plan, empty bool) {
	t.Helper()
	empty, err := tofu.Plan(t.Context(), "-plan", o)
	check(t, err)
	p, err = tofu.Show(t.Context(), "-plan")
	check(t, err)
	return p, empty
}

func TestPlanApplyAndDestroy(t *testing.T) {
	const main = `
variable "size" { type = number }
resource "terraform_data" "disk" {
  input            = { size = var.size, key = sensitive("key-number-${var.size}") }
  triggers_replace = var.size
  lifecycle { create_before_destroy = true }
}
resource "terraform_data" "other" {
  provisioner "local-exec" { command = "echo hello" }
}
output "zones" { value = toset(["b", "a"]) }
output "partly" { value = [var.size, terraform_data.disk.id] }
output "nothing" { value = null }`
	for _, binary := range []string{"tofu", "terraform"} {
		t.Run(binary, func(t *testing.T) {
			tofu := newTofu(t, binary, main)
			tofu.VarFiles = []string{"vars.tfvars"}
			write(t, tofu, "vars.tfvars", "size = 9007199254740992")
			var events []string
			tofu.OnEvent = func(e cli.Event) {
				if e.Address == "terraform_data.other" {
					events = append(events, string(e.Kind)+" "+e.Action+e.Printed)
				}
			}
			check(t, tofu.Init(t.Context(), cli.InitOptions{}))
			first, _ := plan(t, tofu, cli.PlanOptions{})
			zones := cty.SetVal([]cty.Value{cty.StringVal("a"), cty.StringVal("b")})
			if got := first.PlannedOutputs; len(got) != 1 || !got["zones"].Value.RawEquals(zones) {
				t.Errorf("planned outputs = %#v", got)
			}
			check(t, tofu.Apply(t.Context(), "-plan"))
			want := []string{
				"planned create", "planned create", "started create", "provision ",
				`printed Executing: ["/bin/sh" "-c" "echo hello"]`, "printed hello", "provision ", "completed create",
			}
			if diff := cmp.Diff(want, events); diff != "" {
				t.Error(diff)
			}

			// The two sizes are one float64.
			write(t, tofu, "vars.tfvars", "size = 9007199254740993")
			second, empty := plan(t, tofu, cli.PlanOptions{})
			if empty || len(second.Resources) != 1 || !second.Destructive() {
				t.Fatal(second.Diff(nil))
			}
			disk := second.Resources[0]
			if disk.Action != cli.Replace || !disk.CreateFirst || disk.After.GetAttr("id").IsKnown() || !cmp.Equal(disk.ReplacePaths, []string{"triggers_replace"}) {
				t.Errorf("change = %#v", disk)
			}
			if diff := second.Diff(nil); !strings.Contains(diff, "9007199254740992 -> 9007199254740993 # forces replacement") || strings.Contains(diff, "key-number") {
				t.Error(diff)
			}
			other := []string{"terraform_data.other"}
			if got, _ := plan(t, tofu, cli.PlanOptions{Targets: other, Replace: other}); len(got.Resources) != 1 || got.Resources[0].Reason != "replace_by_request" {
				t.Error(got.Diff(nil))
			}

			// A new Tofu has yet to learn which binary it runs.
			fresh := &cli.Tofu{Binary: tofu.Binary, Dir: tofu.Dir, Env: tofu.Env, VarFiles: tofu.VarFiles}
			if set, err := fresh.Output(t.Context()); err != nil || !set["zones"].Value.RawEquals(zones) {
				t.Errorf("Output = %#v, %v", set, err)
			}
			check(t, tofu.Destroy(t.Context()))
			if _, empty := plan(t, tofu, cli.PlanOptions{Destroy: true}); !empty {
				t.Error("something outlived Destroy")
			}
		})
	}
}

func TestEphemeralResourcesAndDataSourcesAreNoChange(t *testing.T) {
	tofu := newTofu(t, "tofu", `
ephemeral "random_password" "session" { length = 16 }
check "late" {
  data "local_file" "self" { filename = "main.tf" }
  assert {
    condition     = data.local_file.self.content != ""
    error_message = "It is empty."
  }
}`)
	check(t, tofu.Init(t.Context(), cli.InitOptions{}))
	p, _ := plan(t, tofu, cli.PlanOptions{})
	if p.HasChanges() || !strings.Contains(string(p.JSON), `["open"]`) || !strings.Contains(string(p.JSON), `["read"]`) {
		t.Errorf("%s%s", p.Diff(nil), p.JSON)
	}
}

func TestErrorIsWhatOpenTofuWouldPrint(t *testing.T) {
	tofu := newTofu(t, "tofu", `
variable "size" { default = 3 }
resource "terraform_data" "a" {
  lifecycle {
    precondition {
      condition     = var.size > 5
      error_message = "Too small."
    }
  }
}`)
	_, err := tofu.Plan(t.Context(), "plan", cli.PlanOptions{})
	failed, ok := errors.AsType[*cli.Error](err)
	if !ok || failed.ExitCode != 1 || len(failed.Diagnostics) != 1 || failed.Diagnostics[0].File != "main.tf" || failed.Diagnostics[0].Line != 6 {
		t.Fatalf("Plan = %#v", err)
	}
	cmd := exec.Command(tofu.Binary, "plan", "-no-color")
	cmd.Dir, cmd.Env = tofu.Dir, tofu.Env
	_, err = cmd.Output()
	exit, _ := errors.AsType[*exec.ExitError](err)
	if diff := cmp.Diff(strings.TrimSpace(string(exit.Stderr)), failed.Output); diff != "" {
		t.Error(diff)
	}

	if _, err = tofu.Show(t.Context(), "absent"); err == nil || !strings.Contains(err.Error(), "absent") {
		t.Errorf("Show = %v", err)
	}
}

func TestCrashIsNotAPlanWithChanges(t *testing.T) {
	t.Parallel()
	// sh takes the command for a script, and finds one that exits as a Go panic does.
	tofu := &cli.Tofu{Binary: testenv.Tool(t, "sh"), Dir: t.TempDir(), Env: os.Environ()}
	write(t, tofu, "plan", "echo 'panic: oops' >&2; exit 2")
	if _, err := tofu.Plan(t.Context(), "file", cli.PlanOptions{}); err == nil || err.Error() != "tofu plan failed with exit status 2:\npanic: oops" {
		t.Errorf("Plan = %v", err)
	}
}

func TestEventsArriveWhileItRunsAndCancelSavesTheState(t *testing.T) {
	tofu := newTofu(t, "tofu", `
resource "terraform_data" "slow" {
  provisioner "local-exec" { command = "echo waiting; exec sleep 600" }
}`)
	plan(t, tofu, cli.PlanOptions{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	tofu.OnEvent = func(e cli.Event) {
		if e.Printed == "waiting" {
			cancel()
		}
	}
	if err := tofu.Apply(ctx, "-plan"); !errors.Is(err, context.Canceled) {
		t.Errorf("Apply = %v", err)
	}
	if state, _ := os.ReadFile(filepath.Join(tofu.Dir, "terraform.tfstate")); !strings.Contains(string(state), "tainted") {
		t.Errorf("state = %s", state)
	}
}

func TestMissingBinarySaysHowToInstallIt(t *testing.T) {
	_, err := (&cli.Tofu{Env: []string{"PATH=" + t.TempDir()}}).Version(t.Context())
	if !errors.Is(err, cli.ErrNotInstalled) || !strings.Contains(err.Error(), "opentofu.org/docs/intro/install") {
		t.Errorf("Version = %v", err)
	}
}
