package run_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/internal/test/testprovider"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/run"
)

// withSample offers the test provider alone, behind a script that notes who started it.
func (r *rig) withSample() {
	self, err := os.Executable()
	check(r, err)
	dir := r.path("mirror/registry.opentofu.org/hashicorp/sample/1.0.0/" + runtime.GOOS + "_" + runtime.GOARCH)
	check(r, os.MkdirAll(dir, 0o700))
	check(r, os.Symlink(self, r.path("mirror/terraform-provider-sample")))
	writeProgram(r, filepath.Join(dir, "terraform-provider-sample"), fmt.Sprintf(
		"#!/bin/sh\n[ \"$PLUGIN_MIN_PORT\" ] && who=tofu || who=broker\n[ \"$REFUSE\" = $who ] && exit 1\necho $who >>starts\nexec %q\n", r.path("mirror/terraform-provider-sample")))
	write(r, r.path("tofurc"), fmt.Sprintf("provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", r.path("mirror")))
	r.options.Env, r.options.Expose = append(r.options.Env, "TF_CLI_CONFIG_FILE="+r.path("tofurc")), []string{self}
}

// starts tells who has started the provider since it was last called.
func (r *rig) starts() string {
	text, _ := os.ReadFile(r.path(inModule + "starts"))
	os.Remove(r.path(inModule + "starts"))
	return strings.Join(strings.Fields(string(text)), " ")
}

// eachWay runs a test with the sample provider, isolated and not.
func eachWay(t *testing.T, test func(t *testing.T, r *rig)) {
	for _, isolate := range []bool{false, true} {
		t.Run(fmt.Sprint("isolate=", isolate), func(t *testing.T) {
			r := newIsolatedRig(t)
			r.options.Isolate = isolate
			r.withSample()
			test(t, r)
		})
	}
}

func thing(fault string) string {
	return fmt.Sprintf("provider \"sample\" { directory = \".\" }\nresource \"sample_thing\" \"a\" {\n name = \"a\"\n fault = %q\n}\n", fault)
}

// withRandom adds a provider that takes no configuration, behind a script that notes each start.
func (r *rig) withRandom() {
	dir := r.path("mirror/registry.opentofu.org/hashicorp/random/1.0.0/" + runtime.GOOS + "_" + runtime.GOARCH)
	check(r, os.MkdirAll(dir, 0o700))
	program := testenv.ProviderPath(r, "random")
	writeProgram(r, filepath.Join(dir, "terraform-provider-random"), fmt.Sprintf("#!/bin/sh\necho random >>starts\nexec %q\n", program))
	r.options.Expose = append(r.options.Expose, program)
}

func TestOnlyAProviderWithNoConfigurationServesBothPlanAndApply(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		r.withRandom()
		d, round := r.claim("app"), 0
		starts := func(credentials map[string]string) (configured, bare int) {
			round++
			started, _ := r.plan(d, run.Spec{Module: r.module(thing("") + fmt.Sprintf("\nresource \"random_id\" \"a\" { byte_length = %d }", round))})
			if left := r.providers(); len(left) > 1 {
				t.Errorf("more than one provider outlives the plan: %v", left)
			}
			if credentials != nil {
				check(t, started.SetCredentials(credentials))
			}
			check(t, started.Apply(t.Context()))
			if left := r.providers(); left != nil {
				t.Errorf("providers outlive the apply: %v", left)
			}
			all := r.starts()
			check(t, errors.Join(started.Close(), d.Settle()))
			return strings.Count(all, "broker"), strings.Count(all, "random")
		}
		if configured, bare := starts(map[string]string{}); configured != 2 || bare != 2 {
			t.Errorf("with new credentials, they were started %d and %d times", configured, bare)
		}
		// On a busy machine, the provider may have waited too long, and been started again.
		for configured, bare := starts(nil); configured != 2 || bare != 1; configured, bare = starts(nil) {
			if configured != 2 || round > 4 {
				t.Fatalf("they were started %d and %d times", configured, bare)
			}
		}
	})
}

func TestOtherCredentialsGetAnotherProvider(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		d := r.claim("app")
		started, _ := r.plan(d, run.Spec{Credentials: map[string]string{"RIGHTS": "to-read-only"}, Module: r.module(thing(testprovider.Noisy) + `
data "sample_process" "early" {}
data "sample_process" "late" { depends_on = [sample_thing.a] }
output "early" { value = data.sample_process.early.environment.RIGHTS }
output "late" { value = data.sample_process.late.environment.RIGHTS }
output "pid" { value = data.sample_process.late.pid }
output "dir" { value = data.sample_process.late.working_directory }`)})
		check(t, started.SetCredentials(map[string]string{"RIGHTS": "to-write-too"}))
		check(t, started.Apply(t.Context()))
		got := []string{r.starts(), r.output(started, "early"), r.output(started, "late"), r.output(started, "dir")}
		if diff := cmp.Diff([]string{"broker broker", "to-read-only", "to-write-too", r.path(inModule)}, got); diff != "" {
			t.Error(diff)
		}
		if pid := r.output(started, "pid"); (pid == "2") != r.options.Isolate {
			t.Errorf("the provider is process %s", pid)
		}
		if left := r.providers(); left != nil {
			t.Errorf("providers outlive their command: %v", left)
		}
	})
}

func TestAReplayRunsWhereAPlanWouldAndWithTheCredentialsOfTheMoment(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		// The script notes what each provider is given, and whether it sees a file outside the run.
		dir := r.path("mirror/registry.opentofu.org/hashicorp/random/1.0.0/" + runtime.GOOS + "_" + runtime.GOARCH)
		check(r, os.MkdirAll(dir, 0o700))
		program := testenv.ProviderPath(r, "random")
		writeProgram(r, filepath.Join(dir, "terraform-provider-random"), fmt.Sprintf(
			"#!/bin/sh\necho $KEY $(cat %q) >>starts\nexec %q\n", r.path("private"), program))
		write(r, r.path("private"), "seen")
		r.options.Expose = append(r.options.Expose, program)

		d, spec := r.claim("app"), run.Spec{Record: true, Credentials: map[string]string{"KEY": "old"}, Module: r.module(`resource "random_pet" "a" {}`)}
		r.apply(d, spec)
		started, _ := r.plan(d, spec)
		recording, err := started.Recording()
		check(t, err)
		spec.Credentials = map[string]string{"KEY": "new"}
		check(t, r.start(d, spec).Replay(t.Context(), recording))
		if got, want := r.starts(), map[bool]string{false: "new seen", true: "new"}[r.options.Isolate]; got != want || r.providers() != nil {
			t.Errorf("the provider had %q, not %q; and these are left: %v", got, want, r.providers())
		}
	})
}

func TestAliasesNeverShareAProcess(t *testing.T) {
	t.Parallel()
	const main = `
provider "sample" {
  directory = "."
  token     = "one"
}
provider "sample" {
  alias     = "other"
  directory = "."
  token     = "two"
}
data "sample_process" "one" {}
data "sample_process" "two" { provider = sample.other }
resource "sample_thing" "one" { name = nonsensitive(data.sample_process.one.token) }
resource "sample_thing" "two" {
  provider = sample.other
  name     = nonsensitive(data.sample_process.two.token)
}
output "shared" { value = data.sample_process.one.pid == data.sample_process.two.pid }`
	seen := map[bool][]string{}
	for _, plain := range []bool{true, false} {
		r := newRig(t)
		r.options.NoShortcuts = plain
		r.withSample()
		started, plan := r.apply(r.claim("app"), run.Spec{Module: r.module(main)})
		// The data sources differ, since they hold the processes' IDs and environments.
		_, managed, _ := strings.Cut(r.state.String(), `"managed"`)
		seen[plain] = []string{plan.Diff(nil), managed, r.output(started, "shared")}
		wantText(t, managed, `"id":"one"`, `"id":"two"`)
		// The apply's are OpenTofu's own, since no proxy would outlast the supervisor.
		if starts := r.starts(); plain == strings.Contains(starts, "broker") || !plain && starts != "broker broker tofu tofu tofu" {
			t.Errorf("with NoShortcuts %v, it was started by %s", plain, starts)
		}
	}
	if diff := cmp.Diff(seen[true], seen[false]); diff != "" || seen[false][2] != "false" {
		t.Errorf("shared = %s\n%s", seen[false][2], diff)
	}
}

func TestProviderThatTheBrokerCannotStartFallsBack(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.withSample()
	r.apply(r.claim("app"), run.Spec{Module: r.module(thing("")), Providers: []run.Provider{{Name: "sample", Env: map[string]string{"REFUSE": "broker"}}}})
	wantText(t, r.state, `"id":"a"`)
	wantNoText(t, r.starts(), "broker")
}

func TestChangedProviderIsRefusedEvenAfterASharedInit(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.withSample()
	started, _ := r.plan(r.claim("app"), run.Spec{Module: r.module(thing(""))})
	r.starts()
	write(t, r.path("mirror/registry.opentofu.org/hashicorp/sample/1.0.0/"+runtime.GOOS+"_"+runtime.GOARCH+"/extra"), "")
	_, err := started.Plan(t.Context(), cli.PlanOptions{})
	if wantText(t, err, "checksums"); r.starts() != "" {
		t.Error("it was started")
	}
}

func TestProvisionerInheritsNoSettingOfTheBrokers(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.withSample()
	r.apply(r.claim("app"), run.Spec{Module: r.module(thing("")+`module "m" { source = "./m" }`, "m/main.tf", `
resource "terraform_data" "a" {
  provisioner "local-exec" { command = "env >DIR/env" }
}`)})
	wantText(t, read(t, r.path("env")), "PATH=")
	wantNoText(t, read(t, r.path("env")), "GOGC", "GOMAXPROCS", "GOMEMLIMIT", "TF_REATTACH")
}

func TestCrashOfABrokeredProviderIsIncompleteAndExplained(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		d := r.claim("app")
		started, _ := r.plan(d, run.Spec{Module: r.module(thing(testprovider.Crash))})
		wantText(t, started.Apply(t.Context()), "Plugin did not respond", testprovider.LastWords)
		if wantNoText(t, r.starts(), "tofu"); leftover(t, d).Complete {
			t.Error("an apply whose provider died is complete")
		}
	})
}

func TestCancelReachesABrokeredProvider(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		d := r.claim("app")
		started, _ := r.plan(d, run.Spec{Module: r.module(thing(testprovider.Wait))})
		ctx, cancel := context.WithCancel(t.Context())
		done := make(chan error, 1)
		go func() { done <- started.Apply(ctx) }()
		testprovider.AwaitStart(t, r.path(inModule), "a")
		cancel()
		if err := <-done; !errors.Is(err, context.Canceled) || !leftover(t, d).Complete {
			t.Errorf("Apply = %v, and left %+v", err, leftover(t, d))
		}
	})
}

func TestBrokeredProviderFinishesForAKilledSupervisorAndThenEnds(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		// The second thing cannot be hurried, and is made after the supervisor's death.
		m := r.module(thing(testprovider.Wait) + "resource \"sample_thing\" \"slow\" {\n name = \"slow\"\n delay = \"3s\"\n}")
		kill := r.supervisor(orders{Module: m}, inModule+"a.thing.started")
		eventually(t, "both have begun", func() bool {
			return strings.Contains(read(t, r.path("runs/app/_/pending/output")), "slow: Creating")
		})
		if found, starts := r.providers(), r.starts(); len(found) != 1 || starts != "broker broker" {
			t.Errorf("providers = %v, started by %s", found, starts)
		}
		kill()
		eventually(t, "the provider is gone", func() bool { return r.providers() == nil })
		left := leftover(t, r.claim("app"))
		if wantText(t, left.State, `"slow"`); !left.Complete {
			t.Errorf("not complete:\n%s", left.Log)
		}
	})
}

func TestNoProviderOfAPlanOutlivesAKilledSupervisor(t *testing.T) {
	eachWay(t, func(t *testing.T, r *rig) {
		check(t, syscall.Mkfifo(r.path("never"), 0o600))
		r.options.Env, r.options.Expose = append(r.options.Env, "TF_CLI_CONFIG_FILE="+testenv.CLIConfig(t)), []string{r.path("never")}
		kill := r.supervisor(orders{Module: r.module(`data "local_file" "a" { filename = "DIR/never" }`), Hang: "plan"}, "hanging")
		if found := r.providers(); len(found) != 1 {
			t.Errorf("providers = %v", found)
		}
		kill()
		eventually(t, "the provider is gone", func() bool { return r.providers() == nil })
		r.claim("app") // waits for OpenTofu, which writes to its directory as it stops
	})
}

func TestTerraformAttachesToo(t *testing.T) {
	t.Parallel()
	r := newRigWith(t, "terraform")
	r.withSample()
	check(t, os.Rename(r.path("mirror/registry.opentofu.org"), r.path("mirror/registry.terraform.io")))
	r.apply(r.claim("app"), run.Spec{Module: r.module(thing(""))})
	wantText(t, r.state, `"sample_thing"`)
	wantNoText(t, r.starts(), "tofu")
}
