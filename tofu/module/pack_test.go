package module_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/internal/test/testtree"
	"github.com/nigari-dev/nigari/oci"
	"github.com/nigari-dev/nigari/tofu/module"
)

type files = testtree.Files

const manifest = "apiVersion: v1\nkind: Secret\n---\napiVersion: nigari.dev/v1alpha1\nkind: Workspace\n"

func calls(source string) string { return `module "m" { source = "` + source + `" }` + "\n" }

func pack(t testing.TB, source string, o module.PackOptions) (snapshot []byte, digest string) {
	t.Helper()
	var buffer bytes.Buffer
	digest, err := module.Pack(&buffer, source, o)
	if err != nil {
		t.Fatal(err)
	}
	return buffer.Bytes(), digest
}

func serving(t testing.TB, snapshot []byte) *module.Fetcher {
	return module.NewFetcher(module.Options{
		CacheDir: t.TempDir(),
		Snapshots: func(context.Context, string, string) (io.ReadCloser, error) {
			return io.NopCloser(bytes.NewReader(snapshot)), nil
		},
	})
}

func fetch(t testing.TB, f *module.Fetcher, ref module.Ref) *module.Module {
	t.Helper()
	m, err := f.Fetch(t.Context(), ref)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { runtime.KeepAlive(m) })
	return m
}

func roundTrip(t testing.TB, source string, o module.PackOptions) *module.Module {
	t.Helper()
	snapshot, digest := pack(t, source, o)
	return fetch(t, serving(t, snapshot), module.Ref{Source: "./gone", Digest: digest})
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got the error %v, want one with %q", err, part)
		}
	}
}

// apply runs the real binary on a copy of m, and returns its output "name".
func apply(t *testing.T, m *module.Module, args ...string) string {
	t.Helper()
	work := testtree.Read(t, m.Root).Dir(t)
	var out []byte
	for _, args := range [][]string{{"init"}, append([]string{"apply", "-auto-approve"}, args...), {"output", "-raw", "name"}} {
		cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "tofu"), args...)
		cmd.Dir = filepath.Join(work, m.Dir)
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + work, "TF_CLI_CONFIG_FILE=" + testenv.CLIConfig(t)}
		var err error
		if out, err = cmd.CombinedOutput(); err != nil {
			t.Fatalf("tofu %s: %v\n%s", args[0], err, out)
		}
	}
	return string(out)
}

func TestPackChoosesFiles(t *testing.T) {
	tests := map[string]struct {
		disk   files
		source string
		dir    string
		want   string
	}{
		"tools and states stay behind": {
			disk: files{
				"main.tf": "", ".terraform.lock.hcl": "", "terraform.tfvars": "", "my.tfstate.tf": "",
				".git/HEAD": "", ".terraform/x": "", ".nigari/x": "", ".nigari.yaml": "", "store/x": "", "secret.yaml": "",
				"terraform.tfstate": "", "terraform.tfstate.backup": "", "a/old.tfstate.17.backup": "",
				".terraform.tfstate.lock.info": "", "terraform.tfstate.d/x/y": "", "alias": "-> terraform.tfstate",
			},
			dir: ".", want: ".terraform.lock.hcl main.tf my.tfstate.tf terraform.tfvars",
		},
		"terraformignore": {
			disk: files{
				".terraformignore": "\ufeff# notes\r\n*.log\r\n!keep.log\r\n/top\r\nbuild/\r\n!build/app.zip\r\ndocs/**/*.png\r\n",
				"main.tf":          "", "a.log": "", "x/b.log": "", "x/keep.log": "", "top": "", "x/top": "", "x/build": "",
				"build/tmp": "", "build/app.zip": "", "docs/a/b/c.png": "", "x/.terraformignore": "own", "x/own": "", "own": "",
			},
			dir: ".", want: ".terraformignore build/app.zip main.tf own x/.terraformignore x/build x/keep.log x/top",
		},
		"modules outside come along, and their neighbours do not": {
			disk: files{
				"envs/prod/main.tf": calls("../../modules/a"), "envs/dev/main.tf": "", "README.md": "",
				"modules/a/main.tf.json": `{"module": {"b": {"source": "../b"}}}`, "modules/a/data.txt": "",
				"modules/b/main.tofu": calls("../a"), "modules/c/main.tf": "",
			},
			source: "envs/prod", dir: "envs/prod", want: "envs/prod/main.tf modules/a/data.txt modules/a/main.tf.json modules/b/main.tofu",
		},
		"a call that climbs higher than its target": {
			disk:   files{"envs/prod/main.tf": calls("../../envs/base"), "envs/base/main.tf": ""},
			source: "envs/prod", dir: "envs/prod", want: "envs/base/main.tf envs/prod/main.tf",
		},
		"a link that climbs out and back": {
			disk:   files{"a/main.tf": "", "a/link": "-> ../a/main.tf", `a/x\y`: ""},
			source: "a", dir: "a", want: `a/link a/main.tf a/x\y`,
		},
		"a read that climbs out and back": {
			disk:   files{"a/main.tf": `locals { x = file("../a/x") }`, "a/x": ""},
			source: "a", dir: "a", want: "a/main.tf a/x",
		},
		"a source made of locals": {
			disk:   files{"a/main.tf": `locals { lib = "../lib" }` + "\n" + calls("${local.lib}/b"), "lib/b/main.tf": ""},
			source: "a", dir: "a", want: "a/main.tf lib/b/main.tf",
		},
		"an ignore file above applies, but not to the module itself": {
			disk: files{
				".terraformignore": "examples/\n*.log", "main.tf": "",
				"examples/one/main.tf": calls("../.."), "examples/one/x.log": "", "examples/two/main.tf": "",
			},
			source: "examples/one", dir: "examples/one", want: ".terraformignore examples/one/main.tf main.tf",
		},
		"a wider root": {
			disk:   files{"repo/a/main.tf": "", "repo/data.json": "", "other": ""},
			source: "repo//a", dir: "a", want: "a/main.tf data.json",
		},
		"files that are read by a fixed path": {
			disk: files{
				"a/main.tf": `locals {
					x = file("${path.module}/../shared/x.json")
					y = templatefile("../shared/y.tpl", {})
					z = file("/etc/hostname")
					out = "${path.module}/../shared/out.txt"
				}`,
				"shared/x.json": "", "shared/y.tpl": "", "shared/out.txt": "",
			},
			source: "a", dir: "a", want: "a/main.tf shared/x.json shared/y.tpl",
		},
		"links bring their targets": {
			disk: files{
				"a/main.tf": "", "a/versions.tf": "-> ../common/current.tf", "a/.#main.tf": "-> me@host.1", "a/loop": "-> loop", "a/self": "-> .",
				"common/current.tf": "-> v2.tf", "common/v2.tf": "", "common/v1.tf": "",
			},
			source: "a", dir: "a", want: "a/main.tf a/self a/versions.tf common/current.tf common/v2.tf",
		},
		"manifests stay behind, unless they are read": {
			disk: files{
				"main.tf": `locals { x = file("read.yaml") }`, "read.yaml": manifest, "workspaces.yaml": manifest,
				"w.json": `{"apiVersion": "nigari.dev/v1alpha1"}`, "pod.yaml": "apiVersion: v1\nkind: Pod\n",
			},
			dir: ".", want: "main.tf pod.yaml read.yaml",
		},
		"a module that lists files keeps manifests": {
			disk: files{"main.tf": `locals { x = fileset(path.module, "*.yaml") }`, "w.yaml": manifest},
			dir:  ".", want: "main.tf w.yaml",
		},
		"a missing module is for OpenTofu to report": {
			disk:   files{"a/main.tf": calls("../../../nowhere")},
			source: "a", dir: ".", want: "main.tf",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			dir := test.disk.Dir(t)
			m := roundTrip(t, dir+"/"+test.source, module.PackOptions{Exclude: []string{dir + "/store", dir + "/secret.yaml"}})
			if diff := cmp.Diff(strings.Fields(test.want), testtree.Read(t, m.Root).Names()); diff != "" {
				t.Errorf("files (-want +got):\n%s", diff)
			}
			if m.Dir != test.dir {
				t.Errorf("Dir = %q, want %q", m.Dir, test.dir)
			}
			if diff := cmp.Diff(test.disk, testtree.Read(t, dir)); diff != "" {
				t.Errorf("the checkout changed:\n%s", diff)
			}
		})
	}
}

func TestSnapshotRunsWithoutItsCheckout(t *testing.T) {
	t.Parallel()
	dir := testtree.Read(t, "testdata/repo").Dir(t)
	files{
		"envs/prod/size.auto.tfvars": "-> ../sizes.tfvars", "envs/sizes.tfvars": `size = "large"`,
		"envs/prod/more.tf": "-> " + files{"more.tf": calls("./lib")}.Dir(t) + "/more.tf",
		"envs/prod/lib":     "-> ../../modules/lib", "modules/lib/main.tf": calls("../leaf"), "modules/leaf/main.tf": "",
	}.Write(t, dir)
	m := roundTrip(t, dir+"/envs/prod", module.PackOptions{})
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	if got := apply(t, m); got != "web-large" {
		t.Errorf("name = %q", got)
	}
}

func TestPackDependsOnContentAlone(t *testing.T) {
	base := files{"a/main.tf": calls("../b"), "a/run.sh": "#!/bin/sh", "a/link": "-> run.sh", "b/main.tf": calls("../a")}
	first, digest := pack(t, base.Dir(t)+"/a", module.PackOptions{})

	moved := filepath.Join(t.TempDir(), "some", "where")
	base.Write(t, moved)
	files{"shortcut": "-> some/where/a"}.Write(t, moved+"/../..")
	if err := errors.Join(os.Chmod(moved+"/a/main.tf", 0o600), os.Chmod(moved+"/a/run.sh", 0o700),
		os.Chtimes(moved+"/b/main.tf", time.Unix(1, 0), time.Unix(1, 0))); err != nil {
		t.Fatal(err)
	}
	for _, source := range []string{moved + "/a", moved + "//a", moved + "/../../shortcut"} {
		if second, got := pack(t, source, module.PackOptions{}); got != digest || !bytes.Equal(first, second) {
			t.Errorf("%s gives another snapshot", source)
		}
	}
	// Stores keep digests, so the way to compute them can never change.
	const want = "sha256:3632750569a4f36aae776a6cc503285b735c009206118e20be3b22a67f3a6e59"
	if got, err := module.Pack(io.Discard, moved+"/a", module.PackOptions{}); got != want || digest != want {
		t.Errorf("digests %s and %s (%v), want %s", got, digest, err, want)
	}

	seen := map[string]string{digest: "the original"}
	differs := func(name, source string) {
		_, got := pack(t, source, module.PackOptions{})
		if other, ok := seen[got]; ok {
			t.Errorf("%s has the digest of %s", name, other)
		}
		seen[got] = name
	}
	for name, change := range map[string]files{"content": {"a/run.sh": "#!/bin/SH"}, "link": {"a/link": "-> main.tf"}, "empty file": {"b/x": ""}} {
		changed := maps.Clone(base)
		maps.Copy(changed, change)
		differs(name, changed.Dir(t)+"/a")
	}
	differs("another root module", moved+"/b")
	if err := os.Chmod(moved+"/a/run.sh", 0o600); err != nil {
		t.Fatal(err)
	}
	differs("run bit", moved+"/a")
}

func TestPackRefuses(t *testing.T) {
	dir := files{
		"m/main.tf": "", "m/big": "0123456789", "m/a/b/c": "", "empty/README": "",
		"hidden/main.tf": "", "hidden/.terraformignore": "*.tf", "bad/main.tf": "", "bad/.terraformignore": "ok\n[",
	}.Dir(t)
	files{"loop/main.tf": "", "loop/again": "-> " + dir + "/loop"}.Write(t, dir)
	tests := []struct {
		source string
		o      module.PackOptions
		want   string
	}{
		{"m", module.PackOptions{Limits: oci.Limits{Bytes: 9}}, `"big" takes it past 9 bytes; list what it does not need in .terraformignore`},
		{"m", module.PackOptions{Limits: oci.Limits{Files: 3}}, "past 3 files"},
		{"m", module.PackOptions{Limits: oci.Limits{Depth: 2}}, "more than 2 directories deep"},
		{"m", module.PackOptions{Exclude: []string{dir + "/m"}}, "is the store"},
		{"empty", module.PackOptions{}, "no .tf"},
		{"hidden", module.PackOptions{}, "all are ignored"},
		{"bad", module.PackOptions{}, ".terraformignore:2"},
		{"loop", module.PackOptions{}, "a directory that holds it"},
		{"missing", module.PackOptions{}, "no such directory"},
		{"empty//../m", module.PackOptions{}, "outside"},
	}
	for _, test := range tests {
		_, err := module.Pack(io.Discard, dir+"/"+test.source, test.o)
		wantError(t, err, test.want)
	}
}

func TestFetchChecksASnapshot(t *testing.T) {
	dir := files{"main.tf": "# one"}.Dir(t)
	one, digest := pack(t, dir, module.PackOptions{})
	two, _ := pack(t, files{"main.tf": "# two"}.Dir(t), module.PackOptions{})
	for want, snapshot := range map[string][]byte{"has the digest": two, "unexpected EOF": one[:len(one)/2], "not a snapshot": []byte("text")} {
		_, err := serving(t, snapshot).Fetch(t.Context(), module.Ref{Source: dir, Digest: digest})
		wantError(t, err, want)
	}
	_, err := serving(t, one).Fetch(t.Context(), module.Ref{Source: dir})
	wantError(t, err, "a local path is not read here")
}

func TestSnapshotIsOpenedOnceAndKeptFromOtherTenants(t *testing.T) {
	snapshot, digest := pack(t, "testdata/repo/envs/prod", module.PackOptions{})
	opened := 0
	f := module.NewFetcher(module.Options{CacheDir: t.TempDir(), Snapshots: func(_ context.Context, tenant, _ string) (io.ReadCloser, error) {
		if tenant != "shop" {
			return nil, os.ErrNotExist
		}
		opened++
		return io.NopCloser(bytes.NewReader(snapshot)), nil
	}})
	m := fetch(t, f, module.Ref{Source: ".", Digest: digest, Tenant: "shop"})
	if again := fetch(t, f, m.Pinned); again.Root != m.Root || opened != 1 {
		t.Errorf("opened %d times, into %s and %s", opened, m.Root, again.Root)
	}
	if _, err := f.Fetch(t.Context(), module.Ref{Source: ".", Digest: digest, Tenant: "other"}); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("another tenant got %v", err)
	}
}

func TestIsLocal(t *testing.T) {
	for source, want := range map[string]bool{
		".": true, "./a:b": true, "../a": true, "/a": true, "modules/a": true, "./repo//a": true,
		"": false, "oci://host/a": false, "git::https://host/a": false, "file:///a": false, "git@host:a": false,
	} {
		if module.IsLocal(source) != want {
			t.Errorf("IsLocal(%q) = %t", source, !want)
		}
	}
}

func FuzzSnapshot(f *testing.F) {
	snapshot, _ := pack(f, "testdata/repo/envs/prod", module.PackOptions{})
	f.Add(snapshot)
	f.Fuzz(func(t *testing.T, snapshot []byte) {
		if _, err := serving(t, snapshot).Fetch(t.Context(), module.Ref{Source: ".", Digest: "sha256:other"}); err == nil {
			t.Error("a snapshot with another digest was accepted")
		}
	})
}

func BenchmarkPackDigest(b *testing.B) {
	for b.Loop() {
		if _, err := module.Pack(io.Discard, "testdata/repo/envs/prod", module.PackOptions{}); err != nil {
			b.Fatal(err)
		}
	}
}
