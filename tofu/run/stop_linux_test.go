package run_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/internal/test/testprovider"
	"github.com/nigari-dev/nigari/tofu/run"
)

// eachStarter runs a test with a provider that the broker starts, in a sandbox and not, and with one that OpenTofu starts.
func eachStarter(t *testing.T, test func(t *testing.T, r *rig)) {
	t.Parallel()
	eachWay(t, test)
	t.Run("started by OpenTofu", func(t *testing.T) {
		r := newIsolatedRig(t)
		r.options.Isolate, r.options.NoShortcuts = false, true
		r.withSample()
		test(t, r)
	})
}

// afterFirst is a module that creates one resource, and meets a fault in the second.
func afterFirst(fault string) string {
	return strings.Replace(thing(fault), "name =", "depends_on = [terraform_data.first]\n name =", 1) + `resource "terraform_data" "first" {}`
}

// cancelAt cancels work once a file exists in the module's directory, and returns its error.
func (r *rig) cancelAt(cue string, work func(context.Context) error) error {
	r.Helper()
	ctx, cancel := context.WithCancel(r.Context())
	done := make(chan error, 1)
	go func() { done <- work(ctx) }()
	eventually(r, cue+" exists", func() bool { return exists(r.path(inModule+cue)) || len(done) > 0 })
	cancel()
	eventually(r, "it has stopped", func() bool { return len(done) > 0 })
	return <-done
}

// wantNothingRuns waits until no process works in the rig's directory.
func (r *rig) wantNothingRuns() {
	r.Helper()
	eventually(r, "the run's processes are gone", func() bool {
		links, _ := filepath.Glob("/proc/[0-9]*/cwd")
		for _, link := range links {
			if cwd, _ := os.Readlink(link); strings.HasPrefix(cwd, r.dir) {
				return false
			}
		}
		return true
	})
}

func TestCancelInterruptsAProvidersScript(t *testing.T) {
	eachStarter(t, func(t *testing.T, r *rig) {
		d := r.claim("app")
		started, _ := r.plan(d, run.Spec{Module: r.module(afterFirst(testprovider.Script))})
		if err := r.cancelAt("a.thing.started", started.Apply); !errors.Is(err, context.Canceled) || !leftover(t, d).Complete {
			t.Errorf("Apply = %v, and left %+v", err, leftover(t, d))
		}
		wantText(t, read(t, r.path(inModule+"a.thing.ended")), "interrupted")
		wantText(t, r.state, `"first"`)
		wantNoText(t, &r.log, "Two interrupts")
		r.wantNothingRuns()
	})
}

func TestKilledSupervisorInterruptsAProvidersScript(t *testing.T) {
	eachStarter(t, func(t *testing.T, r *rig) {
		r.supervisor(orders{Module: r.module(afterFirst(testprovider.Script))}, inModule+"a.thing.started")()
		r.wantNothingRuns()
		wantText(t, read(t, r.path(inModule+"a.thing.ended")), "interrupted")
		left := leftover(t, r.claim("app"))
		if wantText(t, left.State, `"first"`); !left.Complete {
			t.Errorf("not complete:\n%s", left.Log)
		}
	})
}

func TestCancelInterruptsWhatAProvisionerStarted(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.options.Binary = r.real
	// OpenTofu kills the provisioner's own shell, and leaves the inner one.
	started, _ := r.plan(r.claim("app"), run.Spec{Module: r.module(`
resource "terraform_data" "a" {
  provisioner "local-exec" { command = "sh inner.sh >/dev/null 2>&1; exit" }
}`, "inner.sh", `trap 'echo tidied >ended; exit' INT; : >started; while :; do sleep 1; done`)})
	if err := r.cancelAt("started", started.Apply); !errors.Is(err, context.Canceled) {
		t.Errorf("Apply = %v", err)
	}
	wantText(t, read(t, r.path(inModule+"ended")), "tidied")
}

func TestWhatIgnoresTheInterruptIsKilledAndIncomplete(t *testing.T) {
	eachStarter(t, func(t *testing.T, r *rig) {
		r.options.GracePeriod = 100 * time.Millisecond
		d := r.claim("app")
		started, _ := r.plan(d, run.Spec{Module: r.module(thing(testprovider.Hang))})
		if err := r.cancelAt("a.thing.started", started.Apply); !errors.Is(err, context.Canceled) || leftover(t, d).Complete {
			t.Errorf("Apply = %v, and left %+v", err, leftover(t, d))
		}
		wantText(t, &r.log, "OpenTofu was killed, since it had not stopped 100ms after its interrupt")
		r.wantNothingRuns()
	})
}

func TestCommandThatIgnoresTheInterruptIsKilled(t *testing.T) {
	for _, isolate := range []bool{false, true} {
		t.Run(fmt.Sprint("isolate=", isolate), func(t *testing.T) {
			r := newIsolatedRig(t)
			r.options.Isolate, r.options.GracePeriod = isolate, 100*time.Millisecond
			d := r.claim("app")
			started := r.start(d, run.Spec{Module: r.module(`output "o" { value = 1 }`)})
			err := r.cancelAt("started", func(ctx context.Context) error {
				return started.Exec(ctx, []string{"sh", "-c", "trap '' INT; : >started; sleep 600; exit"}, nil, nil, nil)
			})
			if wantText(t, err, "grace period of 100ms"); leftover(t, d).Complete {
				t.Error("a killed command is complete")
			}
			r.wantNothingRuns()
		})
	}
}

func TestKilledSupervisorsStuckProviderIsKilledAndTheStateSaved(t *testing.T) {
	eachStarter(t, func(t *testing.T, r *rig) {
		r.options.GracePeriod = time.Second
		r.supervisor(orders{Module: r.module(afterFirst(testprovider.Hang))}, inModule+"a.thing.started")()
		r.wantNothingRuns()
		left := leftover(t, r.claim("app"))
		if wantText(t, left.State, `"first"`); left.Complete {
			t.Errorf("an apply whose provider was killed is complete:\n%s", left.Log)
		}
	})
}
