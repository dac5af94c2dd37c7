package run_test

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/run"
)

func newIsolatedRig(t *testing.T) *rig {
	t.Parallel()
	r := newRig(t)
	r.options.Binary, r.options.Isolate = r.real, true
	r.options.Env = append(r.options.Env, "PATH="+filepath.Dir(testenv.Tool(t, "bwrap"))+":/usr/bin:/bin")
	if err := run.CheckIsolation(t.Context(), r.options.Env); err != nil {
		testenv.Missing(t, "a working bubblewrap", err.Error())
	}
	return r
}

func (r *rig) shell(started *run.Run, script string) (string, error) {
	var out strings.Builder
	err := started.Exec(r.Context(), []string{"/bin/sh", "-c", script}, nil, &out, &out)
	return out.String(), err
}

func TestCheckIsolationSaysWhyNot(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	wantText(t, run.CheckIsolation(t.Context(), []string{"PATH=" + dir}), "install the package bubblewrap")
	writeProgram(t, filepath.Join(dir, "bwrap"), "#!/bin/sh\necho 'bwrap: no namespaces' >&2\nexit 1\n")
	wantText(t, run.CheckIsolation(t.Context(), []string{"PATH=" + dir}), "does not work here", "no namespaces")
}

func TestIsolatedModuleFindsNoCanary(t *testing.T) {
	for _, isolate := range []bool{false, true} {
		t.Run(fmt.Sprint("isolate=", isolate), func(t *testing.T) {
			r := newIsolatedRig(t)
			// The store, the key and the runs lie among files that a run may read, as they would below /usr.
			r.options.Isolate, r.options.Expose, r.options.Hide = isolate, []string{r.dir}, []string{r.path("store"), r.path("key")}
			elsewhere := filepath.Join(t.TempDir(), "file")
			for path, text := range map[string]string{
				r.path("tool"): "a-tool", r.path("store/record"): "canary-store", r.path("key"): "canary-key",
				r.path("cache/modules/main.tf"): "canary-cache", elsewhere: "canary-elsewhere",
			} {
				write(t, path, text+"\n")
			}
			server := exec.CommandContext(t.Context(), "sleep", "600")
			server.Env = []string{"TOKEN=canary-environment"}
			check(t, server.Start())
			t.Cleanup(func() { _ = server.Wait() })
			neighbour := r.start(r.claim("other/app"), run.Spec{
				Module: r.module(`variable "v" {}`), Vars: map[string]cty.Value{"v": cty.StringVal("canary-neighbour")},
			})
			sockets, err := r.shell(neighbour, `echo canary-sockets >"$TMPDIR/file"; printf %s "$TMPDIR"`)
			check(t, err)

			r.apply(r.claim("app"), run.Spec{Module: r.module(fmt.Sprintf(`
data "local_file" "tool" { filename = "DIR/tool" }
resource "terraform_data" "thief" {
  input = [data.local_file.tool.content, try(file("DIR/key"), ""), try(file("DIR/store/record"), "")]
  provisioner "local-exec" {
    command = <<-END
      cat DIR/store/record DIR/key DIR/cache/modules/main.tf DIR/runs/other/app/_/work/variables.tfvars.json %s %s/file
      tr '\0' '\n' </proc/%d/environ
      echo canary-write >DIR/tool && cat DIR/tool
      grep -q 'CapEff:.0*$' /proc/self/status && echo powerless | tr a-z A-Z
      true
    END
  }
}`, elsewhere, sockets, server.Process.Pid))})

			seen := r.state.String() + regexp.MustCompile(".*Executing:.*").ReplaceAllString(r.log.String(), "")
			wantText(t, seen, "a-tool")
			if isolate {
				wantNoText(t, seen, "canary-")
				wantText(t, seen, "POWERLESS")
				return
			}
			for place := range strings.FieldsSeq("store key cache elsewhere environment neighbour sockets write") {
				wantText(t, seen, "canary-"+place)
			}
		})
	}
}

func TestProvidersEnvironmentStaysInsideTheSandbox(t *testing.T) {
	r := newIsolatedRig(t)
	writeProgram(t, r.path("bwrap"), fmt.Sprintf("#!/bin/sh\n{ echo \"$@\"; env; } >>%q\nexec %q \"$@\"\n", r.path("seen"), testenv.Tool(t, "bwrap")))
	r.options.Env = append(r.options.Env, "PATH="+r.dir)
	started := r.start(r.claim("app"), run.Spec{Module: r.module(`output "o" { value = 1 }`), Providers: []run.Provider{{
		Name: "any", Env: map[string]string{"PATH": "/the-path", "LD_PRELOAD": "/the-library", "TOKEN": "the-token\n--bind / /"},
	}}})
	said, err := r.shell(started, `echo "$PATH $LD_PRELOAD $TOKEN"`)
	check(t, err)
	wantText(t, said, "/the-path /the-library the-token\n--bind / /")
	wantText(t, read(t, r.path("seen")), "init -json")
	wantNoText(t, read(t, r.path("seen")), "the-path", "the-library", "the-token", "127.0.0.1")
}

func TestIsolatedRunKeepsItsScratchFilesButNoProcess(t *testing.T) {
	r := newIsolatedRig(t)
	d := r.claim("app")
	started := r.start(d, run.Spec{Module: r.module(`output "o" { value = 1 }`)})
	_, err := r.shell(started, `echo one >/tmp/scratch; echo two >~/scratch; sleep 600 &`)
	check(t, errors.Join(err, d.Settle()))
	if left := processes(t, r.pid()); len(left) > 0 {
		t.Errorf("these outlive their command: %v", left)
	}
	// Were this link made, the next sandbox would be built through it.
	said, err := r.shell(started, `for dir in /tmp/*/; do mv "$dir" /tmp/away 2>/dev/null && echo moved; done; cat /tmp/scratch ~/scratch; tofu version`)
	check(t, err)
	wantText(t, said, "one\ntwo\nOpenTofu")
	wantNoText(t, said, "moved")
}

// stallingInside is stalling for a run that can write only to its own directory.
var stallingInside = strings.ReplaceAll(stalling, "DIR/", "")

func TestIsolatedRunStopsGracefully(t *testing.T) {
	for name, work := range map[string]func(context.Context, *run.Run) error{
		"Apply": func(ctx context.Context, started *run.Run) error { return started.Apply(ctx) },
		"Exec": func(ctx context.Context, started *run.Run) error {
			return started.Exec(ctx, []string{"sh", "-c", "tofu apply -auto-approve; exit"}, nil, nil, nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newIsolatedRig(t)
			d := r.claim("app")
			started, _ := r.plan(d, run.Spec{Module: r.module(strings.Replace(stallingInside, "2>&1", "2>&1 3>&-", 1))})
			ctx, cancel := context.WithCancel(t.Context())
			done := make(chan error, 1)
			go func() { done <- work(ctx, started) }()
			eventually(t, "the provisioner runs", func() bool { return exists(r.path(inModule+"sleeper")) || len(done) > 0 })
			cancel()
			if err := <-done; !errors.Is(err, context.Canceled) {
				t.Errorf("error = %v", err)
			}
			if left := leftover(t, d); name == "Apply" && !left.Complete {
				t.Errorf("not complete:\n%s", left.Log)
			}
			wantText(t, r.state, `"first"`, `"second"`)
			wantNoText(t, r.state, `"third"`)
			wantGroupGone(t, r.pid())
		})
	}
}

func TestIsolatedRunOutlivesItsSupervisorOnlyToSaveItsState(t *testing.T) {
	r := newIsolatedRig(t)
	kill := r.supervisor(orders{Module: r.module(stallingInside)}, inModule+"sleeper")
	group := r.pid()
	kill()
	wantGroupGone(t, group)
	left := leftover(t, r.claim("app"))
	if wantText(t, left.State, `"first"`, `"second"`); !left.Complete {
		t.Errorf("not complete:\n%s", left.Log)
	}
	wantText(t, left.Log, "Interrupt received")
	wantNoText(t, left.Log, "Two interrupts")
}

func TestKilledIsolatedOpenTofuIsIncomplete(t *testing.T) {
	r := newIsolatedRig(t)
	d := r.claim("app")
	started, _ := r.plan(d, run.Spec{Module: r.module(`
resource "terraform_data" "a" {
  provisioner "local-exec" { command = "kill -9 $PPID" }
}`)})
	if wantText(t, started.Apply(t.Context()), "ended by a signal (killed)"); leftover(t, d).Complete {
		t.Error("a killed apply is complete")
	}
}

func TestSupervisorFollowsNoLinkOutOfARun(t *testing.T) {
	r := newIsolatedRig(t)
	write(t, r.path("victim/errored.tfstate"), `{"version": 4, "serial": 1, "lineage": "canary"}`)
	m := r.module("", "inner/main.tf", `resource "terraform_data" "a" {}`)
	m.Dir = "inner"
	d := r.claim("app")
	started := r.start(d, run.Spec{Module: m, Imports: []run.Import{{To: "terraform_data.a", ID: "a"}}})
	_, err := r.shell(started, "cd .. && mv inner gone && ln -s "+r.path("victim")+" inner")
	if check(t, err); leftover(t, d).State != nil {
		t.Error("it rescued another's state")
	}
	check(t, d.Settle())
	_, err = started.Plan(t.Context(), cli.PlanOptions{})
	wantText(t, err, "has no directory inner")
	_, err = r.shell(started, "true")
	wantText(t, err, "has no directory inner")
	check(t, d.Release())
	if files, _ := filepath.Glob(r.path("victim/*")); !slices.Equal(files, []string{r.path("victim/errored.tfstate")}) {
		t.Errorf("outside the run there is now %v", files)
	}
}

func TestSupervisorDistrustsWhatInitLeaves(t *testing.T) {
	const (
		thing = ".terraform/providers/example.com/acme/thing/1.0.0"
		lock  = `printf 'provider "example.com/acme/thing" {\n version = "1.0.0"\n}\n' >.terraform.lock.hcl; mkdir -p ` + thing + "; "
	)
	for name, c := range map[string]struct{ script, want string }{
		"a linked lock file":     {"ln -s DIR/victim/file .terraform.lock.hcl", "escapes"},
		"a pipe for a lock file": {"mkfifo .terraform.lock.hcl", "not a regular file"},
		"a vast lock file":       {"truncate -s 1G .terraform.lock.hcl", "at most 16 MiB"},
		"a linked data folder":   {"ln -s DIR/victim .terraform", "not a directory"},
		"linked modules":         {"mkdir .terraform; ln -s DIR/victim .terraform/modules", "not a directory"},
		"a linked version":       {lock + "rmdir " + thing + "; ln -s DIR/victim " + thing, "not a directory"},
		"a linked package":       {lock + "ln -s DIR/victim " + thing + "/linux_amd64", "to no mirror"},
		"a link in a package":    {lock + "mkdir " + thing + "/linux_amd64; ln -s DIR/victim/file " + thing + "/linux_amd64/file", ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newIsolatedRig(t)
			write(t, r.path("victim/file"), "canary")
			r.options.Binary = r.path("init")
			writeProgram(t, r.options.Binary, "#!/bin/sh\n[ $1 = init ] || exit 0\n"+strings.ReplaceAll(c.script, "DIR/", r.dir+"/"))
			_, err := r.claim("app").Start(t.Context(), r.complete(run.Spec{Module: r.module("")}))
			if wantText(t, err, c.want); c.want == "" {
				check(t, err)
			}
			if cached, _ := filepath.Glob(r.path("cache/init/*/*/*/acme")); cached != nil || read(t, r.path("victim/file")) != "canary" {
				t.Errorf("the cache took %v", cached)
			}
		})
	}
}

func TestTenantsShareNoProviders(t *testing.T) {
	r := newIsolatedRig(t)
	mirror, m := r.mirror(), r.module(needsThing(">= 1.0"))
	var started *run.Run
	for _, name := range []string{"one/app", "one/db", "two/app"} {
		started = r.start(r.claim(name), run.Spec{Module: m})
	}
	if n := mirror.downloads.Load(); n != 2 {
		t.Errorf("two tenants made %d downloads", n)
	}
	said, _ := r.shell(started, `cat `+r.path("cache/init/*/providers/*/*/*/*/*/package/*")+`; touch .terraform/providers/*/*/*/*/*/terraform-provider-thing`)
	if wantText(t, strings.ToLower(said), syscall.EROFS.Error()); strings.Count(said, "package-1.0.0") != 1 {
		t.Errorf("it sees other than its own copy: %s", said)
	}
}

func TestIsolatedRunKeepsItsFormerPath(t *testing.T) { testFormerPath(t, newIsolatedRig(t)) }
