package local_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/nigari-dev/nigari/tofu/local"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

func file(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }

func app(spec string) *fstest.MapFile {
	return file("{apiVersion: nigari.dev/v1alpha1, kind: Workspace, metadata: {name: app}, spec: {" + spec + "}}")
}

func ExampleBundleFS() {
	files := fstest.MapFS{"db/main.tf": {Data: []byte(`variable "size" {}`)}} // or an embed.FS
	vars, _ := manifest.Vars(map[string]int{"size": 20})
	bundle := local.BundleFS(files, &manifest.Workspace{
		Metadata: manifest.Metadata{Namespace: "shop", Name: "orders"},
		Spec:     manifest.WorkspaceSpec{Module: manifest.Module{Source: "./db"}, Vars: vars},
	})
	fmt.Println(len(bundle.Snapshots), "snapshot,", len(bundle.Faults), "faults")
	// Output: 1 snapshot, 0 faults
}

func TestAModuleHasOneDigestInAFileSystemAndInAFolder(t *testing.T) {
	files := fstest.MapFS{
		"envs/app.yaml":   app("module: {source: ../app}"),
		"app/main.tf":     file(`module "m" { source = "../shared" }` + "\n" + `output "o" { value = file("../notice") }`),
		"shared/main.tf":  file(""),
		"notice":          file("text"),
		"app/run.sh":      {Mode: 0o755},
		".git/HEAD":       file(""),
		"unrelated/a.txt": file(""),
	}
	dir := filepath.Join(t.TempDir(), "module")
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	given, onDisk := local.LoadFS(files, "", "envs"), local.Load([]string{filepath.Join(dir, "envs")}, local.LoadOptions{})
	if given.Faults != nil || onDisk.Faults != nil {
		t.Fatal(given.Faults, onDisk.Faults)
	}
	ws := given.Set.Workspaces[0]
	if want := onDisk.Set.Workspaces[0].Spec.Module.Digest; ws.Spec.Module.Digest != want || ws.Origin.File != "envs/app.yaml" {
		t.Errorf("%s has the digest %s, want %s", ws.Origin.File, ws.Spec.Module.Digest, want)
	}
}

func TestManifestsCannotLeaveTheirFileSystem(t *testing.T) {
	outside := t.TempDir()
	if err := os.CopyFS(outside, fstest.MapFS{"main.tf": file(""), "a.tfvars": file("a = 1")}); err != nil {
		t.Fatal(err)
	}
	up := strings.Repeat("../", 20) + filepath.ToSlash(outside)[1:]
	secret := func(from string) *fstest.MapFile {
		return file("{apiVersion: nigari.dev/v1alpha1, kind: Secret, metadata: {name: s}, from: {k: {" + from + "}}}")
	}
	for name, files := range map[string]fstest.MapFS{
		"a module":          {"a.yaml": app("module: {source: " + up + "}")},
		"an absolute one":   {"a.yaml": app("module: {source: " + outside + "}")},
		"a wider root":      {"a.yaml": app("module: {source: ..//module/m}")},
		"a child module":    {"a.yaml": app("module: {source: ./m}"), "m/child.tf": file(`module "c" { source = "` + up + `" }`)},
		"an included file":  {"a.yaml": app("module: {source: ./m, include: [" + up + "/a.tfvars]}")},
		"variables":         {"a.yaml": app("module: {source: ./m}, varFiles: [" + up + "/a.tfvars]")},
		"a lock file":       {"a.yaml": app("module: {source: ./m}, lockFile: " + outside + "/main.tf")},
		"a state":           {"a.yaml": app("module: {source: ./m}, stateFrom: " + outside + "/main.tf")},
		"a secret's file":   {"a.yaml": secret("file: " + outside + "/a.tfvars")},
		"a link":            {"a.yaml": secret("file: link"), "link": {Mode: fs.ModeSymlink, Data: []byte(outside + "/a.tfvars")}},
		"a link that rises": {"a.yaml": secret("file: link"), "link": {Mode: fs.ModeSymlink, Data: []byte(up + "/a.tfvars")}},
	} {
		t.Run(name, func(t *testing.T) {
			files["m/main.tf"] = file("")
			if faults := local.LoadFS(files, "", "a.yaml").Faults; !strings.Contains(fmt.Sprint(faults), "outside") || strings.Contains(fmt.Sprint(faults), "nigari-fs") {
				t.Errorf("faults: %v", faults)
			}
		})
	}
	t.Setenv("A_SECRET", "value")
	if faults := local.LoadFS(fstest.MapFS{"a.yaml": secret("env: A_SECRET")}, "", ".").Faults; !strings.Contains(fmt.Sprint(faults), "A_SECRET") {
		t.Errorf("the environment is read: %v", faults)
	}
}
