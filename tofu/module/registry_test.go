package module_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testregistry"
	"github.com/nigari-dev/nigari/internal/test/testtree"
	"github.com/nigari-dev/nigari/oci"
	"github.com/nigari-dev/nigari/tofu/module"
)

func TestEveryLayoutIsApplied(t *testing.T) {
	t.Parallel()
	r := testregistry.StartDocker(t)
	tree := testtree.Read(t, "testdata/repo")
	dir := files{"module.zip": string(tree.Zip(t)), "module.tgz": string(tree.TarGzip(t)), "config.json": "{}"}.Dir(t)
	tree.Write(t, dir+"/repo")
	files{"envs/prod/.terraform/providers/null": "-> /a/plugin/cache", "envs/prod/terraform.tfstate": "not even JSON"}.Write(t, dir+"/repo")
	f := module.NewFetcher(module.Options{CacheDir: t.TempDir(), CAFiles: []string{r.CAFile}})

	for _, test := range []struct{ tag, in, args string }{
		{"opentofu", "", "--artifact-type application/vnd.opentofu.modulepkg module.zip:archive/zip"},
		{"flux", "", "--config config.json:application/vnd.cncf.flux.config.v1+json module.tgz:application/vnd.cncf.flux.content.v1.tar+gzip"},
		{"directory", "", "./repo/"},
		{"dot", "/repo", "."},
		{"files", "/repo", strings.Join(tree.Names(), " ")},
		{"mixed", "/repo", "envs/prod/main.tf modules"},
		{"archive", "", "module.tgz"},
	} {
		t.Run(test.tag, func(t *testing.T) {
			output := r.Run(t, dir+test.in, "oras", append([]string{"push", r.Host + "/acme/app:" + test.tag}, strings.Fields(test.args)...)...)
			m := fetch(t, f, module.Ref{
				Source: "oci://" + r.Host + "/acme/app//envs/prod", Tag: test.tag,
				PullSecret: map[string][]byte{".dockerconfigjson": []byte(r.Config())},
			})
			if got := apply(t, m, "-var=size=large"); got != "web-large" || !strings.Contains(output, m.Digest) {
				t.Errorf("name = %q, digest %s; oras said:\n%s", got, m.Digest, output)
			}
		})
	}

	t.Run("a module that calls a remote one", func(t *testing.T) {
		source := "oci://" + r.Host + "/acme/app//modules/name?tag=opentofu"
		m := roundTrip(t, files{"main.tf": fmt.Sprintf(`
			module "m" {
				source = %q
				size   = "far"
			}
			output "name" { value = module.m.text }`, source)}.Dir(t), module.PackOptions{})
		work := testtree.Read(t, m.Root).Dir(t)
		r.Run(t, work, "tofu", "init")
		if output := r.Run(t, work, "tofu", "apply", "-auto-approve"); !strings.Contains(output, "web-far") || m.Declared.RemoteModules[0] != source {
			t.Errorf("remote modules %q:\n%s", m.Declared.RemoteModules, output)
		}
	})
}

func TestVersionPicksTheHighestTag(t *testing.T) {
	t.Parallel()
	r := testregistry.Start(t)
	digests := map[string]string{}
	for tag := range strings.FieldsSeq("latest 20270101 1234abc 0.9.0 1.4 1.4.0 v1.9.0 1.10.0 1.11.0-rc.2 1.11.0-rc.10 2.0.0_build.5 3.0.0-beta") {
		digests[tag] = r.Module("app", tag, files{"main.tf": "# " + tag}).Digest
	}
	f, source := module.NewFetcher(module.Options{CacheDir: t.TempDir()}), "oci://"+r.Host+"/app"
	for constraint, want := range map[string]string{
		"": "latest", "~> 1.4": "1.10.0", "~> 1.4.0": "1.4.0", "1.9.0": "v1.9.0", ">= 1": "2.0.0_build.5", "!= 2.0.0": "1.10.0",
		"!= 3.0.0-alpha": "2.0.0_build.5", ">= 1.11.0-rc.1, < 2": "1.11.0-rc.10", "3.0.0-beta": "3.0.0-beta",
	} {
		if m := fetch(t, f, module.Ref{Source: source, Version: constraint}); m.Revision != want || m.Digest != digests[want] {
			t.Errorf("%q picks %s, want %s", constraint, m.Revision, want)
		}
	}
	for want, ref := range map[string]module.Ref{
		"the highest are 3.0.0-beta, 2.0.0_build.5": {Source: source, Version: ">= 3"},
		"not a version constraint":                  {Source: source, Version: "^1.2"},
		"only one of":                               {Source: source, Version: "1.4", Tag: "1.4"},
		"already has a tag":                         {Source: source + ":1.4", Tag: "1.4"},
		"not a tag":                                 {Source: source, Tag: "../x"},
	} {
		_, err := f.Fetch(t.Context(), ref)
		wantError(t, err, want)
	}
}

func TestPinnedOutlivesTheTagAndTheRegistry(t *testing.T) {
	t.Parallel()
	r := testregistry.Start(t)
	r.Module("app", "v1", files{"net/main.tf": `variable "old" {}`})
	f := module.NewFetcher(module.Options{CacheDir: t.TempDir()})
	first := fetch(t, f, module.Ref{Source: "oci://" + r.Host + "/app//net?tag=v1", Tenant: "shop"})
	_, err := f.Fetch(t.Context(), module.Ref{Source: "oci://" + r.Host + "/app:v1"})
	wantError(t, err, "end the source with one of //net")

	var stored module.Ref
	if data, err := json.Marshal(first.Pinned); err != nil || json.Unmarshal(data, &stored) != nil {
		t.Fatal(err)
	}
	for _, event := range []func(){func() { r.Module("app", "v1", files{"net/main.tf": ""}) }, r.Stop} {
		event()
		if m := fetch(t, f, stored); m.Digest != first.Digest || m.Revision != "v1" || !m.Declared.Variables["old"].Required {
			t.Errorf("got %+v", m)
		}
	}
}

func TestPushRefusesAModuleThatReachesOutside(t *testing.T) {
	t.Parallel()
	r := testregistry.Start(t)
	client, ref := oci.NewClient(oci.Options{}), oci.Reference{Registry: r.Host, Repository: "app"}
	_, err := module.Push(t.Context(), client, "testdata/repo/envs/prod", ref)
	wantError(t, err, "uses ../../modules/name", "push a directory that holds both")
	digest, err := module.Push(t.Context(), client, "testdata/repo", ref)
	if m := fetch(t, module.NewFetcher(module.Options{CacheDir: t.TempDir()}), module.Ref{Source: ref.String() + "//envs/prod"}); m.Digest != digest {
		t.Errorf("pushed %s (%v), fetched %s", digest, err, m.Digest)
	}
}
