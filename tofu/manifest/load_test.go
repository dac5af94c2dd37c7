package manifest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// enterTree writes the files in a new folder, and makes that the working directory.
func enterTree(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func checkLoads(t *testing.T, want string, o manifest.Options, paths ...string) *manifest.Set {
	t.Helper()
	set, err := manifest.Load(paths, o)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, w := range set.Workspaces {
		names = append(names, w.Metadata.Name)
	}
	for _, s := range set.Secrets {
		names = append(names, s.Metadata.Name)
	}
	if diff := cmp.Diff(strings.Fields(want), names); diff != "" {
		t.Fatal(diff)
	}
	return set
}

func secret(name string) string { return strings.Replace(secretHeader, "name: s", "name: "+name, 1) }

func TestLoadFindsManifestsAmongOtherFiles(t *testing.T) {
	enterTree(t, map[string]string{
		"a.yaml":          workspace("a", "varFiles: [data/vars.yaml]"),
		"B.YML":           "\ufeff" + workspace("b"),
		"deep/er/c.JSON":  `{"metadata": {"name": "c"}, "spec": {"module": {"source": "."}}, "kind": "Workspace", "apiVersion": "nigari.dev\/v1alpha1"}`,
		"secrets/s1.yaml": "  apiVersion: v1\n  kind: Secret\n  metadata: {name: s1}\n",
		"secrets/s2.json": `{"metadata": {"name": "s2"}, "kind": "Secret", "apiVersion": "v1"}`,

		".hidden.yaml":        workspace("hidden"),
		".git/x.yaml":         workspace("hidden"),
		"a.yaml.bak":          workspace("backup"),
		"data/empty.yaml":     "",
		"data/vars.yaml":      "kind: large\n",
		"data/nested.yaml":    "pet:\n  kind: cat\nnote: nigari.dev/v1alpha1\n",
		"data/template.yaml":  "{{ range .Pets }}\n- kind: {{ . }}\n{{ end }}",
		"data/binary.json":    "\x00\x01\xff",
		"data/large.json":     `{"pets": [` + strings.Repeat(`{"kind": "cat"},`, manifest.MaxSize/16) + `{}]}`,
		"data/a.tfvars.json":  `{"kind": "large"}`,
		"module/main.tf":      "",
		"module/pod.yaml":     "apiVersion: v1\nkind: Pod\n%{ if x }",
		"module/secret.yaml":  secret("${name}"),
		"module/c/Chart.yaml": "apiVersion: v2\nname: chart\n",
		"prod/main.tofu":      "",
		"prod/nigari.yaml":    workspace("d"),
		"prod/secret.yaml":    secret("s0"),
		"prod/service.yaml":   "apiVersion: v1\nkind: Service\n",
	})
	set := checkLoads(t, "b a c d s0 s1 s2", manifest.Options{}, ".")
	want, _ := filepath.Abs("deep/er")
	if o := set.Workspaces[2].Origin; o.Dir != want || o.File != filepath.FromSlash("deep/er/c.JSON") {
		t.Errorf("origin = %+v", o)
	}
}

func TestLoadSkipsNoBrokenManifest(t *testing.T) {
	broken := map[string]string{
		"a.yaml":        workspace("a", "vars: {"),
		"b.yaml":        "apiVersion nigari.dev/v1alpha1\nkind Workspace\nspec: {}\n",
		"c.json":        `{"apiVersion": "v1", "kind": "Secret" "metadata": {}}`,
		"d.yaml":        " apiVersion: v1\nkind: Secret\n",
		"e.yaml":        "apiVersion: apps/v1\nkind: Deployment\n",
		"f.yaml":        "other: 1\n---\nkind: Workspace\n",
		"g.yaml":        workspace("g") + "# caf\xe9\n",
		"h.yaml":        workspace("h") + strings.Repeat("#", manifest.MaxSize),
		"module/a.yaml": "apiVersion: nigari.io/v1\nkind: Provider\n",
		"module/b.yaml": "kind: Workspace\n\tspec: {}\n",
	}
	enterTree(t, broken)
	if err := os.WriteFile("module/main.tf", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := manifest.Load([]string{".", "missing.yaml"}, manifest.Options{})
	if err == nil {
		t.Fatal("no error")
	}
	broken["missing.yaml"] = ""
	for name := range broken {
		if !strings.Contains("\n"+err.Error(), "\n"+filepath.FromSlash(name)+":") {
			t.Errorf("nothing about %s in:\n%v", name, err)
		}
	}
}

func TestLoadReadsEachFileOnce(t *testing.T) {
	enterTree(t, map[string]string{"in/a.yaml": workspace("a"), "out/b.yaml": workspace("b"), ".named": workspace("c")})
	for link, target := range map[string]string{"in/again.yaml": "a.yaml", "in/loop": ".", "in/more": "../out"} {
		if err := os.Symlink(target, link); err != nil {
			t.Skip(err)
		}
	}
	checkLoads(t, "a b c d", manifest.Options{Stdin: strings.NewReader(workspace("d"))}, "in", "in/a.yaml", "out", ".named", "-", "-")
}

func TestLoadNamesBothFilesOfADuplicate(t *testing.T) {
	enterTree(t, map[string]string{"a.yaml": workspace("app"), "b.yaml": "\n" + workspace("app")})
	_, err := manifest.Load([]string{"."}, manifest.Options{})
	if err == nil || err.Error() != "b.yaml:4: workspace app: defined twice; the first is at a.yaml:3" {
		t.Error(err)
	}
}

func TestLoadingNothingIsAnError(t *testing.T) {
	enterTree(t, map[string]string{"dir/other.yaml": "a: 1"})
	if _, err := manifest.Load([]string{"dir"}, manifest.Options{}); err == nil || err.Error() != "found no manifest in dir" {
		t.Error(err)
	}
}
