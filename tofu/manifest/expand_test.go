package manifest_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

const head = "apiVersion: nigari.dev/v1alpha1\n"

// inRepository makes a repository with these files the working directory.
func inRepository(t testing.TB, files map[string]string) {
	t.Chdir(t.TempDir())
	files[".git/HEAD"] = ""
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// rendered returns each Workspace as JSON, by its name.
func rendered(t testing.TB, paths ...string) map[string]string {
	t.Helper()
	set, err := manifest.Load(paths, manifest.Options{})
	if err != nil {
		t.Fatal(err)
	}
	all := map[string]string{}
	for _, w := range set.Workspaces {
		data, _ := json.Marshal(w)
		all[w.Metadata.Name] = strings.ReplaceAll(string(data), `"`, "")
	}
	return all
}

const shop = head + `kind: Stack
metadata: {name: shop}
spec:
  values: {size: 1}
  workspaces:
    network: {expressions: {cidr: values.cidr, n: values.size - 1}, movedFrom: {name: net}}
    app:
      expressions: {subnet: "outputs.network.subnets[0]", zone: outputs.dns.zone}
      placeholders: {network: {subnets: [mock]}}
    cache: {dependsOn: [{name: app}]}
  instances:
    dev: {values: {cidr: "${not a template}"}, workspaces: {cache: null}}
    live:
      values: {cidr: [1, {a.b: true}], size: -2}
      after: [dev]
      all: {approval: manual}
      workspaces: {app: {vars: {region: null}, movedFrom: {name: old-app}}}
`

func estate() map[string]string {
	return map[string]string{
		"modules/m/main.tf": "",
		"nigari.defaults.yaml": head + `kind: Defaults
spec:
  labels: {org: acme, env: none}
  workspace:
    module: {source: ./modules/m}
    varFiles: [common.tfvars]
    approval: destructive
    vars: {region: eu, tags: {a: 1, b: 2}, flag: True}
    expressions: {name: workspace.name, tags: "merge(vars.tags, {})"}
`,
		"prod/nigari.defaults.yaml": head + "kind: Defaults\nspec: {namePrefix: prod-, labels: {env: prod}, workspace: {vars: {tags: {b: null}}}}",
		"prod/a/dns.yaml":           head + "kind: Workspace\nmetadata: {name: dns, labels: {org: null}}\nspec: {movedFrom: {name: dns}}",
		"prod/b/web.yaml": head + `kind: Workspace
metadata: {name: web}
spec:
  dependsOn: [{name: dns}, {name: global}, {name: shop-dev-app}, {name: dns, namespace: other}]
  varFiles: []
  vars: {name: own, tags: {c: 3}}
  varsFrom: [{secretRef: {name: dns-outputs, key: region}}]`,
		"prod/shop.yaml": shop,
		"global.yaml":    head + "kind: Workspace\nmetadata: {name: global}",
	}
}

func TestDefaultsAndStacksExpand(t *testing.T) {
	inRepository(t, estate())
	all := rendered(t, ".")
	for name, parts := range map[string][]string{
		"global":   {"labels:{env:none,org:acme}", "source:./modules/m", "varFiles:[common.tfvars]"},
		"prod-dns": {"labels:{env:prod}", "source:../../modules/m", "varFiles:[../../common.tfvars]", "tags:{a:1}", "movedFrom:{name:dns}", "spellings:{flag:True}"},
		"prod-web": {
			"dependsOn:[{name:prod-dns},{name:global},{name:prod-shop-dev-app},{name:dns,namespace:other}],vars:{flag:true,name:own,tags:{a:1,c:3}}",
			"name:prod-dns-outputs", "expressions:{tags:merge(vars.tags, {})}",
		},
		"prod-shop-dev-network":  {`cidr:\$${not a template}\`, "n:1 - 1", "movedFrom:{name:prod-shop-dev-net}", "nigari.dev/instance:dev,nigari.dev/stack:shop", "approval:destructive"},
		"prod-shop-live-network": {`cidr:[1, {\a.b\ = true}]`, "n:(-2) - 1", "after:[{name:prod-shop-dev-network}]", "approval:manual"},
		"prod-shop-dev-app":      {"subnet:outputs.prod-shop-dev-network.subnets[0]", "zone:outputs.prod-dns.zone", "placeholders:{prod-shop-dev-network:"},
		"prod-shop-live-app":     {"vars:{flag:true,tags:{a:1}}", "movedFrom:{name:old-app}"},
		"prod-shop-live-cache":   {"dependsOn:[{name:prod-shop-live-app}],varFiles"},
	} {
		for _, part := range parts {
			if !strings.Contains(all[name], part) {
				t.Errorf("%s lacks %s: %s", name, part, all[name])
			}
		}
	}
	if len(all) != 8 {
		t.Errorf("there are %d", len(all))
	}

	for _, file := range []string{"prod/b/web.yaml", "prod/shop.yaml", "prod/a"} {
		for name, alone := range rendered(t, file) {
			if alone != all[name] {
				t.Errorf("with -f %s:\n%s\nwith the tree:\n%s", file, alone, all[name])
			}
		}
	}

	// What was rendered takes no defaults again, wherever it is saved.
	set, _ := manifest.Load([]string{"."}, manifest.Options{})
	text, _ := manifest.YAML(set.Objects())
	if err := os.WriteFile("prod/rendered.yaml", text, 0o600); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(all, rendered(t, "prod/rendered.yaml")); diff != "" {
		t.Error(diff)
	}
}

func TestAFaultOfAnExpansionNamesTheLineThatWasWritten(t *testing.T) {
	many := func(n int) string {
		var fields []string
		for i := range n {
			fields = append(fields, fmt.Sprintf("n%d: {}", i))
		}
		return "{" + strings.Join(fields, ", ") + "}"
	}
	stack := head + "kind: Stack\nmetadata: {name: s}\nspec: {workspaces: %s, instances: %s}"
	for _, c := range []struct{ file, old, new, want string }{
		{"nigari.defaults.yaml", "approval: destructive", "approval: sometimes", "nigari.defaults.yaml:8: workspace global: spec.approval must be"},
		{"nigari.defaults.yaml", "approval:", "approvel:", `nigari.defaults.yaml:8: defaults: unknown field "approvel"; did you mean "approval"?`},
		{"nigari.defaults.yaml", "workspace.name", "workspce.name", `nigari.defaults.yaml:10: workspace prod-dns: spec.expressions.name: there is no "workspce"`},
		{"prod/shop.yaml", "values.cidr", "values.cider", `shop.yaml:7: workspace shop-dev-network: spec.expressions.cidr: the instance dev has no value "cider"; did`},
		{"prod/shop.yaml", "approval: manual", "timeout: -1s", "shop.yaml:17: workspace prod-shop-live-app: spec.timeout"},
		{"prod/shop.yaml", "after: [dev]", "after: [deb]", `shop.yaml:16: stack: there is no instance "deb"`},
		{"prod/shop.yaml", "{cache: null}", "{cash: null}", `shop.yaml:13: stack: there is no workspace "cash"`},
		{"global.yaml", "kind: Workspace", "kind: Defaults", "global.yaml:2: Defaults count only in a file named nigari.defaults.yaml"},
		{"new.yaml", "", fmt.Sprintf(stack, many(101), many(100)), "it would give 10100 Workspaces, and the limit is 10000"},
		{"new.yaml", "", fmt.Sprintf(stack, "{w: {vars: "+many(3000)+"}}", many(1000)), "would repeat over 2,000,000 values"},
	} {
		files := estate()
		files[c.file] = strings.Replace(files[c.file], c.old, c.new, 1)
		inRepository(t, files)
		if _, err := manifest.Load([]string{"."}, manifest.Options{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("want %s\ngot %.600v", c.want, err)
		}
	}
}

func FuzzStack(f *testing.F) {
	f.Add(strings.ReplaceAll(shop, "{approval: manual}", "{module: {source: ./m}}"))
	f.Add(head + "kind: Stack\nmetadata: {name: s}\nspec: {workspaces: {w: {module: {source: ./m}, expressions: {a: values.a}}}, instances: {i: {values: {a: [1]}}}}")
	f.Fuzz(func(t *testing.T, text string) {
		first, err := manifest.Parse("s.yaml", []byte(text), manifest.Options{})
		if err != nil || len(first.Workspaces) == 0 {
			return
		}
		once, _ := manifest.YAML(first.Workspaces)
		for _, again := range [][]byte{[]byte(text), once} {
			second, err := manifest.Parse("s.yaml", again, manifest.Options{})
			if twice, _ := manifest.YAML(second.Workspaces); err != nil || string(twice) != string(once) {
				t.Fatalf("%v\n%s\n%s", err, once, twice)
			}
		}
	})
}

// BenchmarkExpand reads 2,000 Workspaces from 100 Stacks under defaults, and the same written out.
func BenchmarkExpand(b *testing.B) {
	files := estate()
	for i := range 100 {
		text := strings.Replace(shop, "name: shop", fmt.Sprint("name: s", i), 1)
		var instances strings.Builder
		for j := range 5 {
			fmt.Fprintf(&instances, "    i%d: {values: {cidr: x}}\n", j)
		}
		text += instances.String()
		files[fmt.Sprintf("prod/stacks/s%d.yaml", i)] = strings.Replace(text, ", movedFrom: {name: old-app}", "", 1)
	}
	inRepository(b, files)
	set, err := manifest.Load([]string{"prod/stacks"}, manifest.Options{})
	text, _ := manifest.YAML(set.Workspaces)
	if err != nil || len(set.Workspaces) != 2000 || os.WriteFile("all.yaml", text, 0o600) != nil {
		b.Fatal(len(set.Workspaces), err)
	}
	for _, path := range []string{"prod/stacks", "all.yaml"} {
		b.Run(filepath.Base(path), func(b *testing.B) {
			for b.Loop() {
				if _, err := manifest.Load([]string{path}, manifest.Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
