package manifest_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

const secretHeader = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n"

// object returns a manifest whose spec starts on line 5.
func object(kind, name string, spec ...string) string {
	return fmt.Sprintf("apiVersion: nigari.dev/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec:\n  %s\n", kind, name, strings.Join(spec, "\n  "))
}

// workspace returns a manifest whose module is on line 5, and the rest from line 6.
func workspace(name string, spec ...string) string {
	return object("Workspace", name, append([]string{"module: {source: ./m}"}, spec...)...)
}

func documents(texts ...string) string { return strings.Join(texts, "---\n") }

func mustParse(t testing.TB, text string) *manifest.Set {
	t.Helper()
	set, err := manifest.Parse("f.yaml", []byte(text), manifest.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func faultsOf(text string) manifest.Errors {
	_, err := manifest.Parse("f.yaml", []byte(text), manifest.Options{})
	errs, _ := errors.AsType[manifest.Errors](err)
	return errs
}

func TestEachMistakeGivesOneFaultAtItsLine(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	app := func(spec ...string) string { return workspace("app", spec...) }
	module := func(fields string) string { return object("Workspace", "app", "module: {"+fields+"}") }
	provider := func(spec ...string) string { return object("Provider", "p", spec...) }
	const ref = "secretRef: {name: s, key: k}"
	for _, tc := range []struct {
		text string
		line int
		want string
	}{
		{object("Workspce", "app"), 2, `unknown kind "Workspce"; did you mean "Workspace"?`},
		{object("Deployment", "app"), 2, "the kinds are Workspace, Provider"},
		{"apiVersion: v1\n", 1, "kind is required"},
		{"hello\n", 1, "a manifest must be a map"},
		{"kind: List\nitem: []\n", 2, `did you mean "items"?`},
		{strings.Replace(app(), "v1alpha1", "v2", 1), 1, `apiVersion must be "nigari.dev/v1alpha1"`},
		{"kind: Secret\nmetadata: {name: s}\n", 1, `apiVersion is required; write "v1"`},
		{workspace("App"), 3, `metadata.name "App" must be`},
		{workspace("-a"), 3, "starting with a letter or digit"},
		{workspace(strings.Repeat("a", 129)), 3, "up to 128"},
		{workspace("app, namespace: a/b"), 3, `metadata.namespace "a/b"`},
		{workspace(`app, labels: {"a b": c}`), 3, `label key "a b"`},
		{workspace(`app, labels: {a: "b\nc"}`), 3, "one line"},
		{workspace("app, labels: {a: [b]}"), 3, "metadata.labels.a must be text, not a list"},

		{object("Workspace", "app"), 4, "spec.module.source is required"},
		{object("Workspace", "app", "module: ./m"), 5, "spec.module must be a map, not text"},
		{module("sorce: ./m"), 5, `did you mean "source"?`},
		{module("source: ftp://example.com/m.zip"), 5, "a source is a directory, NAMESPACE/NAME/SYSTEM"},
		{module("source: https://example.com/m.zip, version: 1"), 5, "an archive has no version"},
		{module("source: https://u:p@example.com/m.zip"), 5, "holds no password"},
		{module("source: s3://bucket/m.zip"), 5, "has the form s3::https://"},
		{module("source: acme/vpc/aws, tag: v1"), 5, "has no tags; use version"},
		{module(`source: "tfr:///acme/vpc/aws?version=1.0.0", version: 1`), 5, "keep only one"},
		{module(`source: "tfr:///acme/vpc/aws?version=latest"`), 5, "constraint"},
		{module(`source: "github.com/acme/vpc?ref=main", tag: v1`), 5, "keep only one"},
		{module(`source: acme/vpc/aws, version: ""`), 5, "version is empty"},
		{module("source: oci://registry.example"), 5, "a registry and a repository"},
		{module("source: git::--upload-pack=x"), 5, "a repository's URL"},
		{module("source: oci://r/m, tag: a, digest: " + digest), 5, "has tag and digest; keep only one"},
		{module("source: oci://r/m, tag: a, version: 1"), 5, "has tag and version"},
		{module("source: oci://r:5000/m:1, tag: a"), 5, "names a revision"},
		{module("source: git::https://g/m?ref=a, tag: b"), 5, "names a revision"},
		{module("source: oci://r/m, tag: ~> 1"), 5, "a constraint goes in version"},
		{module("source: oci://r/m, digest: sha256:abc"), 5, "64 lower-case"},
		{module("source: oci://r/m, version: newest"), 5, "not a version constraint"},
		{module("source: oci://r/m, tag: "), 5, "spec.module.tag is empty"},
		{module("source: ./m, tag: a"), 5, "a local module has no tag"},
		{module("source: m, version: 1"), 5, "a local module has no version"},

		{app("suspend: true", "suspend: false"), 7, `duplicate key "suspend" in spec; the first is on line 6`},
		{app("suspend: yes"), 6, "spec.suspend must be true or false"},
		{app("approval: manul"), 6, `must be auto, destructive or manual, not "manul"; did you mean "manual"?`},
		{app("deletionPolicy: destroy"), 6, `did you mean "Destroy"?`},
		{app("backend: keep"), 6, "refuse or replace"},
		{app("refresh: {mode: fix}"), 6, "plan or apply"},
		{app("refresh: {interval: 59s}"), 6, "at least 1m, not 59s"},
		{app("refresh: {interval: 0}"), 6, "at least 1m, not 0s"},
		{app("refresh: {interval: 1d}"), 6, `"1d" is not a duration`},
		{app("timeout: 60"), 6, "is not a duration"},
		{app("timeout: -1s"), 6, "more than zero"},
		{app("tofu: {version: x}"), 6, "not a version constraint"},
		{app("pool: A"), 6, "spec.pool"},
		{app("varFiles: a.tfvars"), 6, "must be a list"},
		{app(`varFiles: [""]`), 6, "spec.varFiles[0] is required"},
		{app("stateFrom: s3://a b/c"), 6, "must be a URL"},
		{app("movedFrom: {name: app}"), 6, "not its own"},
		{app("dependsOn: [network]"), 6, "spec.dependsOn[0] must be a map"},
		{app("dependsOn: [{name: a//b}]"), 6, "write name: b and namespace: a"},
		{app("providers: [{name: a, namespace: b}]"), 6, `unknown field "namespace"`},
		{app("providers: [{name: a}, {name: a}]"), 6, `provider "a" is given twice`},

		{app("vars: {a.b: 1}"), 6, "cannot name a variable"},
		{app("vars: {k: 1}", "varsFrom: [{"+ref+"}]"), 7, `variable "k" is given twice; the first is spec.vars.k at f.yaml:6`},
		{app("varsFrom:", "- {"+ref+", varName: o}", "- workspaceOutputRef: {name: n, output: o}"), 8, `variable "o" is given twice`},
		{app("varsFrom: [{varName: a}]"), 6, "needs workspaceOutputRef or secretRef"},
		{app("varsFrom: [{secretRf: {}}]"), 6, `did you mean "secretRef"?`},
		{app("varsFrom: [{" + ref + ", workspaceOutputRef: {name: n, output: o}}]"), 6, "keep only one"},
		{app("varsFrom: [{workspaceOutputRef: {name: n}}]"), 6, "output is required"},
		{app("varsFrom: [{secretRef: {name: s, key: k, namespace: b}}]"), 6, `unknown field "namespace"`},
		{app("varsFrom: [{secretRef: {name: s, key: tls.crt}}]"), 6, "add varName"},

		{app("imports: [{to: a.b}]"), 6, "needs id or idFrom"},
		{app("imports: [{to: a.b, id: x, idFrom: {" + ref + "}}]"), 6, "keep only one"},
		{app("imports: [{to: a.b, idFrom: {}}]"), 6, "idFrom.secretRef is required"},
		{app("imports:", "- {to: 'a.b[1]', id: x}", "- {to: 'a.b[ 01 ]', id: y}"), 8, `"a.b[1]" is given twice`},

		{app("outputs: {readers: [a/b]}"), 6, "neither NAME nor NAMESPACE//NAME"},
		{app("outputs: {readers: [{workspce: a}]}"), 6, `did you mean "workspace"?`},
		{app("outputs: {readers: [{subject: a}]}"), 6, "both issuer and subject"},
		{app("outputs: {sensitive: true}"), 6, "namespace, share or withhold"},
		{app("outputs: {exportTo: bucket/key}"), 6, "must be a URL"},

		{provider("version: 1"), 4, "spec.source is required"},
		{provider("source: a/b/c/d"), 5, "[HOST/]NAMESPACE/TYPE"},
		{provider("alias: 1a"), 5, "cannot name an alias"},
		{provider("source: a/b", "config: {alias: x}"), 6, "set spec.alias"},
		{provider("source: a/b", "config: {x: 1}", "configFrom: [{attribute: x, "+ref+"}]"), 7, `attribute "x" is given twice`},
		{provider("env: {A: 1}", "envFrom: [{name: A, "+ref+"}]"), 6, `variable "A" is given twice`},
		{provider("envFrom: [{name: A}]"), 5, "secretRef is required"},
		{provider("env: {A=b: c}"), 5, `starts "A" must be named`},
		{provider(`env: {A: "\0"}`), 5, "zero byte"},

		{secretHeader + "data: {a: not*base64}", 4, "data.a is not base64; plain text goes in stringData"},
		{secretHeader + "stringData:\n  ok: a\n  a b: c", 6, "a key must be"},
		{secretHeader + "stringData: {a: b}\nfrom: {a: {env: A}}", 5, "has a value too at f.yaml:4"},
		{secretHeader + "from: {a: {}}", 4, "needs env, file or url"},
		{secretHeader + "from: {a: {env: $A}}", 4, "with no $"},
		{object("Namespace", "n, namespace: m"), 3, "lies in no namespace"},
		{object("Namespace", "n", "minimumApproval: all"), 5, "auto, destructive or manual"},
		{object("Namespace", "n", "allow: {urls: [bucket/*]}"), 5, "must start with a scheme"},
		{object("Namespace", "n", "maxRuns: 0"), 5, "spec.maxRuns must be at least 1"},
		{object("Namespace", "n", "maxRuns: many"), 5, "maxRuns"},
		{object("Namespace", "n", "timeout: 0s"), 5, "spec.timeout must be more than zero"},
		{object("RemoteState", "r"), 4, "spec.url is required"},
		{object("RemoteState", "r", "url: s3://a/b", "outputs: {secretName: x}"), 6, `unknown field "secretName"`},

		{documents(app(), app()), 9, "workspace app: defined twice; the first is at f.yaml:3"},
		{documents(app(), workspace("b", "outputs: {secretName: app-outputs}")), 12, "is also that of workspace app at f.yaml:4"},
		{documents(app("outputs: {secretName: s}"), secretHeader), 6, "would overwrite secret s at f.yaml:10"},
		{documents(app(), object("RemoteState", "app", "url: s3://a/b")), 3, "remotestate app at f.yaml:9 has the same name"},
		{documents(app(), workspace("b", "movedFrom: {name: app}")), 12, "still defined at f.yaml:3"},
		{documents(app("movedFrom: {name: x}"), workspace("b", "movedFrom: {name: x}")), 13, `moved from "x" too`},
		{documents(app("outputs: {exportTo: s3://a/b}"), workspace("b", "outputs: {exportTo: s3://a/b}")), 13, "the same URL"},
	} {
		if errs := faultsOf(tc.text); len(errs) != 1 || errs[0].Line != tc.line || !strings.Contains(errs[0].Message, tc.want) {
			t.Errorf("%s\n got %v\nwant line %d: %s", tc.text, errs, tc.line, tc.want)
		}
	}
}

func TestUnusualButValidManifestsPass(t *testing.T) {
	long := strings.Repeat("a", 128)
	for _, text := range []string{
		"",
		object("Workspace", "app", "module: {source: ./m, digest: sha256:"+strings.Repeat("0", 64)+"}"),
		object("Workspace", "app", "module: {source: oci://localhost:5000/m//a:b, tag: v1}"),
		object("Workspace", "app", `module: {source: oci://r/m, tag: v1, digest: ""}`),
		object("Workspace", "app", "module: {source: git::https://g.example/r.git//m?ref=v1}"),
		workspace(long, "varsFrom: [{secretRef: {name: "+long+"-outputs, key: k}}]"),
		workspace("app", "vars:", "refresh: {interval: 1m}", "timeout:", "dependsOn: []"),
		workspace("app", "refresh: {interval: null}", "vars: {größe: 1}"),
		documents(workspace("app"), workspace("app, namespace: other"), object("Provider", "app", "env: {TF_TOKEN_my-host_example: x}")),
	} {
		if errs := faultsOf(text); errs != nil {
			t.Errorf("%s\n%v", text, errs)
		}
	}
}

func TestImportAddresses(t *testing.T) {
	valid := []string{"a.b", "a.b[0]", `a.b["x.y # $${"]`, `module.m.module.n[1].a.b["\"é"]`, "module.data.a.module"}
	invalid := []string{"a", "a.b.c", "data.a.b", "module.m", "module.m.data.a.b", "a[0].b", "a.b[0][1]", "a.b[1.5]", "a.b[-1]",
		"a.b[*]", "a.b[each.key]", `a.b["${x}"]`, "a.b # c", "a.b\n", "a.b\n}\nresource", "a.b[true]", "a.b[null]"}
	for i, address := range append(valid, invalid...) {
		errs := faultsOf(workspace("app", fmt.Sprintf("imports: [{to: %q, id: x}]", address)))
		if (errs == nil) != (i < len(valid)) {
			t.Errorf("%q: %v", address, errs)
		}
	}
}

func TestProviderCannotSteerTheRun(t *testing.T) {
	for name := range strings.FieldsSeq("TF_CLI_ARGS TF_CLI_ARGS_plan TF_VAR_x TF_HTTP_ADDRESS TF_WORKSPACE TF_DATA_DIR TF_REATTACH_PROVIDERS NIGARI_TOKEN tf_workspace") {
		for _, spec := range []string{"env: {%s: x}", "envFrom: [{name: %s, secretRef: {name: s, key: k}}]"} {
			if errs := faultsOf(object("Provider", "p", fmt.Sprintf(spec, name))); !strings.Contains(errs.Error(), "cannot set "+name) {
				t.Errorf("%s in %s: %v", name, spec, errs)
			}
		}
	}
}

func TestTextFieldsTakeScalarsAsTyped(t *testing.T) {
	set := mustParse(t, documents(
		object("Workspace", "007, labels: {v: 1.10, on: true}", "module: {source: oci://r/m, tag: 1.10}",
			"varsFrom: [{workspaceOutputRef: {name: 12, output: no}}]", "imports: [{to: a.b, id: 012}]"),
		object("Provider", "p", "env: {PORT: 5432}"),
		secretHeader+"data: {pin: eA==, raw: eQ==}\nstringData: {pin: 0042, on: false, none: ''}"))
	w, s := set.Workspaces[0], set.Secrets[0]
	got := []string{
		w.Metadata.Name, w.Metadata.Labels["v"], w.Metadata.Labels["on"], w.Spec.Module.Tag, w.Spec.VarsFrom[0].Name(),
		w.Spec.Imports[0].ID, set.Providers[0].Spec.Env["PORT"], string(s.Data["pin"]), string(s.Data["on"]), string(s.Data["raw"]),
	}
	if diff := cmp.Diff(strings.Fields("007 1.10 true 1.10 no 012 5432 0042 false y"), got); diff != "" {
		t.Error(diff)
	}
}

func TestKubernetesExportReadsAsACleanManifest(t *testing.T) {
	got := mustParse(t, `
apiVersion: v1
kind: List
metadata: {resourceVersion: ""}
items:
  - apiVersion: tofu.stackngo.io/v1alpha1
    kind: Workspace
    metadata:
      name: app
      uid: 0b1c
      resourceVersion: "12"
      creationTimestamp: 2026-01-01T00:00:00Z
      finalizers: [example.com/finalizer]
      managedFields: [{manager: kubectl, fieldsV1: {f:spec: {}}}]
    spec: {module: {source: ./m}}
    status: {observedGeneration: 4, anything: [else]}
`)
	if diff := cmp.Diff(mustParse(t, workspace("app")), got, ignoreOrigin()); diff != "" {
		t.Error(diff)
	}
}

func TestOptionsNamespaceIsOnlyADefault(t *testing.T) {
	set, err := manifest.Parse("f", []byte(documents(workspace("a"), workspace("b, namespace: own"), object("Namespace", "n"))), manifest.Options{Namespace: "team"})
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(set.Workspaces[0].Metadata.Key(), set.Workspaces[1].Metadata.Key(), set.Namespaces[0].Metadata.Key()); got != "team//a own//b //n" {
		t.Error(got)
	}
}

func TestFaultyObjectsAreReturnedWithAllFaults(t *testing.T) {
	text := documents(workspace("a", "suspend: 1", "dependsOn: [{name: x}]"), "b: c: d\n", workspace("null"), workspace("e", "pool: E"))
	set, err := manifest.Parse("f.yaml", []byte(text), manifest.Options{})
	errs, _ := errors.AsType[manifest.Errors](err)
	var lines []int
	for _, e := range errs {
		lines = append(lines, e.Line)
	}
	if diff := cmp.Diff([]int{6, 9, 13, 22}, lines); diff != "" {
		t.Errorf("%s\n%v", diff, err)
	}
	if len(set.Workspaces) != 2 || set.Workspaces[0].Spec.DependsOn[0].Name != "x" {
		t.Fatalf("got %+v", set.Workspaces)
	}
	if got := set.Workspaces[0].Errorf("spec.dependsOn[0].namespace", "gone").Error(); got != "f.yaml:7: workspace a: gone" {
		t.Error(got)
	}
}

func TestReadingStopsAfterAThousandFaults(t *testing.T) {
	if errs := faultsOf("[" + strings.Repeat("1,", 5000) + "1]"); len(errs) != 1001 || !strings.Contains(errs.Error(), "stopped reading") {
		t.Errorf("got %d faults", len(errs))
	}
}

func TestNoFaultQuotesASecret(t *testing.T) {
	for _, body := range []string{
		"data: {k: hunter2!}", "data: hunter2", "stringData: [hunter2]", "stringData: {k: [hunter2]}", "stringData: {k: {hunter2: x}}",
		"stringData: {k:hunter2}", "stringData: {k: a,hunter2}", "stringData: {k: a,hunter2,hunter2}", "stringData: {k=hunter2: x}",
		"stringData:\n  k: *hunter2", "stringData:\n  k: !hunter2", "stringData:\n  k: &hunter2", "stringData:\n  k: #hunter2",
		"stringData:\n  k: !!int hunter2", "stringData:\n  k: !a!hunter2", "stringData:\n  k: \"hunter2", "stringData:\n  k: @hunter2",
		"stringData:\n  k: |hunter2", "stringData: {k: hunter2, k: hunter2}", "stringdata: {k: hunter2}", "hunter2:",
		"from: {k: hunter2}", "from: {k: {url: hunter2}}", "from: {k: {env: A=hunter2}}", "from: {k: {value: hunter2}}", "from: {k:hunter2}",
		"---\nhunter2",
	} {
		if errs := faultsOf(secretHeader + body); errs == nil || strings.Contains(errs.Error(), "hunter2") {
			t.Errorf("%q: %v", body, errs)
		}
	}
}

func TestValidateChecksObjectsBuiltInGo(t *testing.T) {
	w := &manifest.Workspace{
		Metadata: manifest.Metadata{Name: "app", Namespace: "prod"},
		Spec:     manifest.WorkspaceSpec{Module: manifest.Module{Source: "./m"}},
	}
	if err := w.Validate(); err != nil {
		t.Fatal(err)
	}
	w.Kind = manifest.KindSecret
	w.Spec.Vars = map[string]manifest.Value{"later": {Value: cty.UnknownVal(cty.String)}}
	err := (&manifest.Set{Workspaces: []*manifest.Workspace{w, w}, Secrets: []*manifest.Secret{{}}}).Validate()
	for _, want := range []string{
		`workspace app: kind must be "Workspace"`, "workspace app: spec.vars.later:", "workspace app: defined twice",
		"secret: metadata.name is required", "secret: metadata.namespace is required",
	} {
		if !strings.Contains("\n"+fmt.Sprint(err), "\n"+want) {
			t.Errorf("no %q in:\n%v", want, err)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	for _, count := range []int{100, 10_000} {
		texts := make([]string, count)
		for i := range texts {
			texts[i] = workspace(fmt.Sprint("w", i), "vars: {size: large, replicas: 3}", "varsFrom: [{workspaceOutputRef: {name: network, output: id}}]")
		}
		text := documents(texts...)
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				mustParse(b, text)
			}
		})
	}
}
