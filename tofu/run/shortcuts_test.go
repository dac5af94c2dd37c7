package run_test

import (
	"archive/zip"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/run"
)

func TestShortcutsChangeNoPlanAndNoState(t *testing.T) {
	t.Parallel()
	const kept = "resource \"terraform_data\" \"new\" {}\n"
	steps := []struct {
		name, main string
		want       cli.Summary
	}{
		{"create", `
resource "terraform_data" "old" {}
resource "terraform_data" "legacy" {}
resource "random_integer" "n" {
  min = 7
  max = 7
}`, cli.Summary{Add: 3}},
		{"a provider that only the state needs", "resource \"terraform_data\" \"old\" {}\nresource \"terraform_data\" \"legacy\" {}", cli.Summary{Destroy: 1}},
		{"move", kept + "resource \"terraform_data\" \"legacy\" {}\nmoved {\n from = terraform_data.old\n to = terraform_data.new\n}", cli.Summary{Move: 1}},
		{"forget", kept + "removed {\n from = terraform_data.legacy\n lifecycle { destroy = false }\n}", cli.Summary{Forget: 1}},
		{"output", kept + `output "o" { value = toset([1]) }`, cli.Summary{Outputs: 1}},
		{"sensitivity", kept + "output \"o\" {\n value = toset([1])\n sensitive = true\n}", cli.Summary{Outputs: 1}},
		{"nothing", kept + "output \"o\" {\n value = toset([1])\n sensitive = true\n}", cli.Summary{}},
	}
	history := func(t *testing.T, plain bool) (seen []string) {
		r := newRig(t)
		r.options.NoShortcuts = plain
		d := r.claim("app")
		random := regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
		for _, step := range steps {
			started, plan := r.plan(d, run.Spec{Module: r.module(step.main)})
			if plan.Summary() != step.want {
				t.Errorf("%s: %v", step.name, plan.Summary())
			}
			if plan.HasChanges() {
				check(t, started.Apply(t.Context()))
				check(t, d.Settle())
				r.commands()
			}
			planned, err := plan.PlannedOutputs.MarshalJSON()
			check(t, err)
			seen = append(seen, random.ReplaceAllString(fmt.Sprintf("%s\n%s\n%s\n%s", plan.Diff(nil), planned, r.state, started.LockFile()), "ID"))
		}
		r.wantCommands(map[bool]string{true: "init plan show", false: "plan"}[plain])
		if exists(r.options.CacheDir) == plain {
			t.Errorf("with NoShortcuts %v, the cache exists: %v", plain, !plain)
		}
		return seen
	}
	var plain, quick []string
	t.Run("plain", func(t *testing.T) { plain = history(t, true) })
	t.Run("quick", func(t *testing.T) { quick = history(t, false) })
	if diff := cmp.Diff(plain, quick); diff != "" {
		t.Error(diff)
	}
}

// mirror serves a provider, acme/thing, that can be installed but not started.
type mirror struct {
	newest    atomic.Int32 // it has versions 1.0.0 up to this one
	downloads atomic.Int32
}

func (r *rig) mirror() *mirror {
	m := new(mirror)
	m.newest.Store(1)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch name := path.Base(req.URL.Path); {
		case name == "index.json":
			var versions []string
			for n := range m.newest.Load() {
				versions = append(versions, fmt.Sprintf(`"%d.0.0": {}`, n+1))
			}
			fmt.Fprintf(w, `{"versions": {%s}}`, strings.Join(versions, ","))
		case path.Ext(name) == ".json":
			fmt.Fprintf(w, `{"archives": {"%s_%s": {"url": "%s.zip"}}}`, runtime.GOOS, runtime.GOARCH, name)
		default:
			m.downloads.Add(1)
			archive := zip.NewWriter(w)
			file, _ := archive.Create("terraform-provider-thing")
			fmt.Fprint(file, "package-", name)
			archive.Close()
		}
	}))
	r.Cleanup(server.Close)
	write(r, r.path("ca.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	write(r, r.path("tofurc"), fmt.Sprintf("provider_installation {\n  network_mirror {\n    url = %q\n  }\n}\n", server.URL+"/"))
	r.options.Env = append(r.options.Env, "TF_CLI_CONFIG_FILE="+r.path("tofurc"), "SSL_CERT_FILE="+r.path("ca.pem"))
	if runtime.GOOS != "linux" {
		r.Skip("only on Linux does SSL_CERT_FILE name the trusted certificates")
	}
	return m
}

func needsThing(constraint string) string {
	return fmt.Sprintf("terraform {\n  required_providers {\n    thing = { source = \"acme/thing\", version = %q }\n  }\n}\n", constraint)
}

func TestRunsShareOneInitAndOneCopyOfAProvider(t *testing.T) {
	for _, binary := range []string{"tofu", "terraform"} {
		t.Run(binary, func(t *testing.T) {
			t.Parallel()
			r := newRigWith(t, binary)
			mirror := r.mirror()
			m := r.module(needsThing(">= 1.0"))
			locks := make([]string, 8)
			var wg sync.WaitGroup
			for i := range locks {
				d := r.claim(fmt.Sprint("app-", i))
				wg.Go(func() {
					if started, err := d.Start(t.Context(), run.Spec{Module: m, State: r.state}); err != nil {
						t.Error(err)
					} else {
						locks[i] = string(started.LockFile())
					}
				})
			}
			wg.Wait()
			d := r.claim("later")
			r.start(d, run.Spec{Module: m, LockFile: []byte(locks[7])})
			r.wantCommands("init")

			other := r.start(d, run.Spec{Module: r.module(needsThing(">= 1.0"), "other.tf", "")})
			if diff := cmp.Diff(locks[0], string(other.LockFile())); diff != "" {
				t.Error(diff)
			}
			r.wantCommands("init")
			if copies := filesWith(t, r.dir, "package-1.0.0"); len(copies) != 1 || mirror.downloads.Load() != 1 {
				t.Errorf("%d copies from %d downloads", len(copies), mirror.downloads.Load())
			}

			// A registry, unlike a mirror, gives the checksums of other platforms with a download.
			sums, _ := filepath.Glob(r.path("cache/init/*/providers/*/acme/thing/1.0.0/*/checksums.json"))
			elsewhere := "zh:" + strings.Repeat("ab", 32)
			write(t, sums[0], strings.Replace(read(t, sums[0]), `"Published":[`, `"Published":["`+elsewhere+`",`, 1))
			third := r.start(d, run.Spec{Module: r.module(needsThing(">= 1.0"), "third.tf", "")})
			wantText(t, third.Providers()[0].Hashes, elsewhere, "h1:")

			// A lock file for another package of that name neither passes nor spoils the cache.
			wrong := regexp.MustCompile(`(?s)hashes = \[.*\]`).ReplaceAllString(locks[0], `hashes = ["h1:`+strings.Repeat("A", 43)+`="]`)
			_, err := d.Start(t.Context(), r.complete(run.Spec{Module: r.module(needsThing(">= 1.0"), ".terraform.lock.hcl", wrong)}))
			wantText(t, err, "checksums")
			r.commands()

			check(t, os.RemoveAll(r.options.CacheDir))
			r.start(d, run.Spec{Module: m, LockFile: []byte(locks[0])})
			r.wantCommands("init")
		})
	}
}

func TestCacheDropsWhatNoRunHasUsedForAMonth(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	mirror, d := r.mirror(), r.claim("app")
	pass := func(days int) {
		check(t, filepath.Walk(r.path("cache/init"), func(path string, info os.FileInfo, err error) error {
			if err != nil {
				return err
			}
			return os.Chtimes(path, time.Time{}, info.ModTime().AddDate(0, 0, -days))
		}))
	}
	copiesAfterAnInit := func(name string) int {
		r.start(d, run.Spec{Module: r.module("", name, "")})
		return len(filesWith(t, r.options.CacheDir+"/init", "package-1.0.0"))
	}
	spec := run.Spec{Module: r.module(needsThing("1.0.0"))}
	spec.LockFile = r.start(d, spec).LockFile()
	pass(20)
	r.start(d, spec)
	pass(20)
	if n := copiesAfterAnInit("one.tf"); n != 1 {
		t.Errorf("%d copies of a provider that was used 20 days ago", n)
	}
	r.wantCommands("init init")
	pass(20)
	if n := copiesAfterAnInit("two.tf"); n != 0 {
		t.Errorf("%d copies of a provider that was used 40 days ago", n)
	}
	if r.start(d, spec); mirror.downloads.Load() != 2 {
		t.Errorf("%d downloads", mirror.downloads.Load())
	}
}

func TestRecordedVersionsHoldUntilTheyMayNot(t *testing.T) {
	for _, binary := range []string{"tofu", "terraform"} {
		t.Run(binary, func(t *testing.T) {
			t.Parallel()
			r := newRigWith(t, binary)
			mirror, d := r.mirror(), r.claim("app")
			any1 := r.module(needsThing(">= 1.0"))
			one := r.start(d, run.Spec{Module: any1}).LockFile()
			mirror.newest.Store(3)
			version := func(why, want string, spec run.Spec) []byte {
				t.Helper()
				started := r.start(d, spec)
				if got := started.Providers(); len(got) != 1 || got[0].Version != want || !strings.HasSuffix(got[0].Address, "/acme/thing") || got[0].Hashes == nil {
					t.Errorf("%s: providers = %v, want version %s", why, got, want)
				}
				return started.LockFile()
			}
			version("the module changed", "1.0.0", run.Spec{Module: r.module(needsThing("< 9.0")), LockFile: one})
			two := version("the constraints moved", "2.0.0", run.Spec{
				Module: r.module(needsThing("< 3.0")), LockFile: one, Providers: []run.Provider{{Source: "acme/thing", Version: "> 1.0"}},
			})
			wantNoText(t, &r.log, "Error")
			version("upgrade", "3.0.0", run.Spec{Module: any1, LockFile: one, Upgrade: true})
			own := r.module(needsThing(">= 1.0"), ".terraform.lock.hcl", string(two))
			version("its own lock file", "2.0.0", run.Spec{Module: own, LockFile: one})
			version("a source for a provider that the module only names", "3.0.0", run.Spec{
				Module: r.module(`resource "thing_a" "b" {}`), Providers: []run.Provider{{Source: "acme/thing"}},
			})
		})
	}
}

func TestInitIsNotSharedWithAStateThatNeedsMore(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.mirror()
	d, m := r.claim("app"), r.module(`output "a" { value = 1 }`)
	r.start(d, run.Spec{Module: m})
	r.state.doc = []byte(`{"version": 4, "terraform_version": "1.6.0", "serial": 1, "lineage": "l", "resources": [{"mode": "managed", "type": "thing_a", "name": "b",
		"provider": "provider[\"registry.opentofu.org/acme/thing\"].alias", "instances": [{"schema_version": 0, "attributes": {}}]}]}`)
	if got := r.start(d, run.Spec{Module: m}).Providers(); len(got) != 1 {
		t.Errorf("providers = %v", got)
	}
}

func TestChildModuleChosenByAVariable(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	m := r.module("variable \"kind\" {}\nmodule \"m\" { source = \"./${var.kind}\" }\noutput \"o\" { value = module.m.o }",
		"a/main.tf", `output "o" { value = "a" }`, "b/main.tf", `output "o" { value = "b" }`)
	d := r.claim("app")
	for _, kind := range []string{"a", "b"} {
		_, plan := r.plan(d, run.Spec{Module: m, Vars: map[string]cty.Value{"kind": cty.StringVal(kind)}})
		if got := plan.PlannedOutputs["o"].Raw(); got != kind {
			t.Errorf("module %s was planned for %s", got, kind)
		}
	}
	wantNoText(t, &r.log, "Error")
}

func TestRemoteModulesAreSharedOnlyIfPinned(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	commit := func(word string) string {
		write(t, r.path("repo/main.tf"), fmt.Sprintf(`output "o" { value = %q }`, word))
		cmd := exec.Command("sh", "-c", "git init -q -b main && git add . && git -c user.name=t -c user.email=t@example.com commit -qm . && git rev-parse HEAD")
		cmd.Dir, cmd.Env = r.path("repo"), r.options.Env
		id, err := cmd.Output()
		check(t, err)
		return strings.TrimSpace(string(id))
	}
	calling := func(ref string) run.Spec {
		return run.Spec{Module: r.module(fmt.Sprintf("module \"m\" { source = \"git::file://DIR/repo?ref=%s\" }\noutput \"o\" { value = module.m.o }", ref))}
	}
	d := r.claim("app")
	pinned, branch := calling(commit("one")), calling("main")
	first := r.start(d, pinned).ModulesDigest()
	if got := r.start(d, branch).ModulesDigest(); got != first || first == "" {
		t.Errorf("the same files have digests %q and %q", first, got)
	}
	commit("two")
	if r.start(d, branch).ModulesDigest() == first {
		t.Error("a branch that moved has the same digest")
	}
	r.wantCommands("init init init")

	started, plan := r.plan(d, pinned)
	if plan.PlannedOutputs["o"].Raw() != "one" || started.ModulesDigest() != first {
		t.Errorf("plan = %s", plan.Diff(nil))
	}
	r.wantCommands("plan show")
	pinned.Module.Pinned.Tenant = "another"
	r.start(d, pinned)
	r.wantCommands("init")
}

// BenchmarkDriftCheck is a whole run that finds nothing to do, with two providers.
func BenchmarkDriftCheck(b *testing.B) {
	for _, plain := range []bool{true, false} {
		b.Run(map[bool]string{true: "plain", false: "shortcuts"}[plain], func(b *testing.B) {
			r := newRig(b)
			r.options.NoShortcuts = plain
			spec := run.Spec{Module: r.module(`
resource "random_id" "id" { byte_length = 8 }
resource "local_file" "record" {
  filename = "DIR/record"
  content  = random_id.id.hex
}`)}
			d := r.claim("app")
			started, _ := r.apply(d, spec)
			spec.LockFile = started.LockFile()
			for b.Loop() {
				r.plan(d, spec)
			}
		})
	}
}

// BenchmarkStart is what a run costs before OpenTofu starts, once init is shared.
func BenchmarkStart(b *testing.B) {
	r := newRig(b)
	d, spec := r.claim("app"), run.Spec{Module: r.module(`resource "random_id" "id" { byte_length = 8 }`)}
	r.start(d, spec)
	for b.Loop() {
		r.start(d, spec)
	}
}
