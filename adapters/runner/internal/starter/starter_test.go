package starter_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/adapters/runner/internal/starter"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/module"
)

func TestNameIsTheLastElement(t *testing.T) {
	for source, want := range map[string]string{
		"/srv/My Network/":                                "my-network",
		"oci://registry.example:5000/acme/app:1.4":        "app",
		"oci://registry.example/acme/app@sha256:00":       "app",
		"git::https://git.example/acme/infra.git?ref=a/b": "infra",
		"git::git@git.example:acme/infra.git//envs/prod":  "prod",
		"/": "main",
	} {
		if got := starter.Name(source); got != want {
			t.Errorf("%s gives %q, not %q", source, got, want)
		}
	}
}

func FuzzAModulesWordsStayText(f *testing.F) {
	f.Add("size", "Line one.\nsuspend: true\u2028suspend: true\u0085x: \x00", true)
	f.Add("a\nsuspend: true", "", false)
	f.Add("null", "\xff", true)
	f.Fuzz(func(t *testing.T, name, words string, sensitive bool) {
		w := starter.Workspace{Name: starter.Name(words), Source: "./a #b: c", Declared: module.Declarations{
			Backend:   &module.Backend{Type: words},
			Variables: map[string]module.Variable{name: {Required: true, Sensitive: sensitive, Type: words, Description: words}},
		}}
		set, err := manifest.Parse("a.yaml", []byte(w.Manifest()), manifest.Options{})
		if err != nil || len(set.Workspaces) != 1 {
			t.Fatalf("%v in:\n%s", err, w.Manifest())
		}
		ws := set.Workspaces[0]
		if spec := ws.Spec; ws.Metadata.Name != w.Name || spec.Module.Source != w.Source || spec.Suspend || len(spec.Vars) > 0 || len(spec.VarsFrom) != len(set.Secrets) {
			t.Errorf("it reads as %+v:\n%s", spec, w.Manifest())
		}
	})
}

func TestManyOptionalVariablesAreOnlyCounted(t *testing.T) {
	w := starter.Workspace{Name: "vpc", Source: ".", Declared: module.Declarations{Variables: map[string]module.Variable{"cidr": {Required: true}}}}
	for i := range 200 {
		w.Declared.Variables[fmt.Sprint("option", i)] = module.Variable{}
	}
	if text := w.Manifest(); strings.Count(text, "\n") > 12 || !strings.Contains(text, "# cidr:") || !strings.Contains(text, "200 optional") {
		t.Errorf("the short manifest is:\n%s", text)
	}
	w.AllVariables = true
	if text := w.Manifest(); strings.Count(text, "# option") != 400 {
		t.Errorf("the long manifest is:\n%s", text)
	}
}
