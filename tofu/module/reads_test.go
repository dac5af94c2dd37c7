package module_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/tofu/module"
)

func TestInspectFindsWhichWorkspacesAreRead(t *testing.T) {
	reads := func(workspace string) string {
		return `data "nigari_outputs" "x" { workspace = ` + workspace + " }\n"
	}
	calls := func(name, source, arguments string) string {
		return "module \"" + name + "\" {\n  source = \"" + source + "\"\n  " + arguments + "\n}\n"
	}
	const variable, here = `variable "w" { default = "vpc" }` + "\n", "main.tf:1"
	for name, c := range map[string]struct {
		files map[string]string
		want  []module.Read
	}{
		"literal":    {map[string]string{"main.tf": reads(`"net//vpc"`)}, []module.Read{{Workspace: "net//vpc", Position: here}}},
		"ephemeral":  {map[string]string{"main.tf": `ephemeral "nigari_outputs" "x" { workspace = "vpc" }`}, []module.Read{{Workspace: "vpc", Position: here}}},
		"check":      {map[string]string{"main.tf": "check \"c\" {\n" + reads(`"vpc"`) + "}"}, []module.Read{{Workspace: "vpc", Position: "main.tf:2"}}},
		"local":      {map[string]string{"main.tf": reads("local.w") + `locals { w = "vpc" }`}, []module.Read{{Workspace: "vpc", Position: here}}},
		"circle":     {map[string]string{"main.tf": reads("local.w") + `locals { w = local.w }` + "\n" + calls("m", "./", "")}, []module.Read{{Position: here}}},
		"expression": {map[string]string{"main.tf": reads(`"${var.w}-b"`) + variable}, []module.Read{{Position: here}}},
		"variable":   {map[string]string{"main.tf": reads("var.w") + variable}, []module.Read{{Workspace: "vpc", Variable: "w", Position: here}}},
		"variable files": {
			map[string]string{"main.tf": reads("var.w") + variable, "terraform.tfvars": `w = "a"`, "b.auto.tfvars.json": `{"w": "b"}`},
			[]module.Read{{Workspace: "b", Variable: "w", Position: here}},
		},
		"override": {map[string]string{"main.tf": reads(`"a"`), "override.tf": reads(`"b"`)}, []module.Read{{Workspace: "b", Position: "override.tf:1"}}},
		"JSON": {
			map[string]string{"main.tf.json": `{"data": {"nigari_outputs": {"x": {"workspace": "${var.w}"}}}}`},
			[]module.Read{{Variable: "w", Position: "main.tf.json:1"}},
		},
		"calls": {
			map[string]string{
				"main.tf":     calls("a", "./a", `up = "one"`) + calls("b", "./a", "up = var.top") + calls("c", "./a/b", "") + calls("d", "./a", "up = each.key"),
				"a/main.tf":   calls("inner", "./b", "w = var.up"),
				"a/b/main.tf": reads("var.w") + variable,
			},
			[]module.Read{
				{Position: "a/b/main.tf:1"}, {Variable: "top", Position: "a/b/main.tf:1"},
				{Workspace: "one", Position: "a/b/main.tf:1"}, {Workspace: "vpc", Position: "a/b/main.tf:1"},
			},
		},
		"another server":    {map[string]string{"main.tf": reads(`"vpc"`) + `provider "nigari" { server_url = var.url }`}, nil},
		"another namespace": {map[string]string{"main.tf": reads(`"vpc"`) + `provider "nigari" { namespace = "net" }`}, []module.Read{{Position: here}}},
		"alias":             {map[string]string{"main.tf": "data \"nigari_outputs\" \"x\" {\n workspace = \"vpc\"\n provider = nigari.far\n}"}, []module.Read{{Position: here}}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			for name, text := range c.files {
				path := filepath.Join(dir, name)
				if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
					t.Fatal(err)
				}
				if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			declared, err := module.Inspect(dir, ".")
			if diff := cmp.Diff(c.want, declared.Reads); err != nil || diff != "" {
				t.Errorf("%v (-want +got):\n%s", err, diff)
			}
		})
	}
}
