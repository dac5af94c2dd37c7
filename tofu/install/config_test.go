package install_test

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testtree"
	"github.com/nigari-dev/nigari/tofu/install"
)

func TestIncludeAndExcludeChooseTheMethods(t *testing.T) {
	t.Parallel()
	older, newer := unpackedMirror(t, "1.0.0"), unpackedMirror(t, "2.0.0")
	for rule, version := range map[string]string{
		``:                         "2.0.0",
		`include = ["acme/*"]`:     "2.0.0",
		`include = ["x/y", "*/*"]`: "2.0.0",
		`include = ["*/*/*"]`:      "2.0.0",
		`include = ["other/*"]`:    "1.0.0",
		`include = ["registry.terraform.io/*/*"]`:   "1.0.0",
		`exclude = ["Acme/Widget"]`:                 "1.0.0",
		"include = [\"*/*\"]\nexclude=[\"acme/*\"]": "1.0.0",
	} {
		config := installation(filesystem(older), fmt.Sprintf("filesystem_mirror {\npath = %q\n%s\n}", newer, rule))
		wantVersion(t, options(t, config), anyWidget, version)
	}
	wantRefusal(t, options(t, installation(`direct { exclude = ["acme/*"] }`)), anyWidget, install.ErrNotFound, "no method of provider_installation")
	wantRefusal(t, options(t, installation(`direct {}`)), anyWidget, install.ErrUnreachable, "no route to registry.opentofu.org")
}

func TestFirstMethodWithThePackageServesIt(t *testing.T) {
	t.Parallel()
	foreign, first := t.TempDir(), unpackedMirror(t, "1.0.0")
	widgetFiles("1.0.0").Write(t, filepath.Join(foreign, widget, "1.0.0", "plan9_386"))
	o := options(t, installation(filesystem(foreign), filesystem(first), filesystem(unpackedMirror(t, "1.0.0"))))
	if p := wantVersion(t, o, anyWidget, "1.0.0"); !strings.HasPrefix(p.Path, first) {
		t.Errorf("%s is not in %s", p.Path, first)
	}
}

func TestDevOverrideIgnoresVersionsAndLocks(t *testing.T) {
	t.Parallel()
	config := installation(fmt.Sprintf("dev_overrides {\n%q = %q\n}", "acme/widget", widgetFiles("dev").Dir(t)), "direct {}")
	p, err := open(t, options(t, config)).Provider(t.Context(), install.Request{Source: widget, Version: "9.0", LockFile: lockFile(widget, "1.0.0", "h1:x")})
	if err != nil || p.Version != "" {
		t.Fatal(p, err)
	}
	wantProgram(t, p.Path, "dev")
}

func TestConfigurationIsFoundWhereOpenTofuLooks(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("these are the places on Linux")
	}
	mirror := unpackedMirror(t, "1.0.0")
	good, bad := installation(filesystem(mirror)), installation()
	implied := func(dir string) testtree.Files {
		return testtree.Files{dir + "/" + widget + "/1.0.0/" + platform + "/terraform-provider-widget": program("1.0.0")}
	}
	for _, files := range []testtree.Files{
		{".tofurc": good, ".terraformrc": bad},
		{".terraformrc": "\ufeff" + strings.ReplaceAll(good, "\n", "\r\n"), "config/opentofu/tofurc": bad},
		{"config/opentofu/tofurc": good},
		{".terraform.d/mirror.tfrc": good, ".terraform.d/notes.txt": bad},
		{"config/opentofu/mirror.tfrc.json": fmt.Sprintf(`{"provider_installation": {"filesystem_mirror": [{"path": %q}], "direct": {"exclude": ["*/*"]}}}`, mirror)},
		{".tofurc": fmt.Sprintf(`{"provider_installation": {"filesystem_mirror": {"path": %q}, "direct": {"exclude": ["*/*"]}}}`, mirror)},
		implied("project/terraform.d/plugins"), implied(".terraform.d/plugins"), implied("data/opentofu/plugins"),
		implied("data/terraform/plugins"), implied("shared/terraform/plugins"),
	} {
		home := files.Dir(t)
		wantVersion(t, install.Options{Dir: home + "/project", Transport: hosts{}, Env: []string{
			"HOME=" + home, "XDG_CONFIG_HOME=" + home + "/config", "XDG_DATA_HOME=" + home + "/data", "XDG_DATA_DIRS=" + home + "/shared",
		}}, anyWidget, "1.0.0")
	}
}

func TestBadConfigurationIsExplainedWithItsPlace(t *testing.T) {
	t.Parallel()
	for words, config := range map[string]string{
		`tofurc:2: provider_installation has no "filesystem_miror"; did you mean "filesystem_mirror"?`: installation(`filesystem_miror {}`),

		"tofurc:2: network_mirror needs a url":             installation(`network_mirror {}`),
		"tofurc:2: a mirror's URL must":                    installation(`network_mirror { url = "ftp://me:s3cret@x" }`),
		"plain HTTP is not allowed for mirror.example":     installation(`network_mirror { url = "http://mirror.example" }`),
		`tofurc:2: include: "*/aws" is not a pattern`:      installation(`direct { include = ["*/aws"] }`),
		"tofurc:2: repository_template must use ${hostnam": installation(`oci_mirror { repository_template = "r.example/${namespace}/${type}" }`),
		"may hold only ${hostname}":                        installation(`oci_mirror { repository_template = "r.example/${name}" }`),
		`tofurc:2: "a b" is not a provider's address`:      installation(`dev_overrides { "a b" = "/x" }`),
		"tofurc:4: there is a provider_installation block": installation() + installation(),
		"tofurc:2: the CLI configuration has a syntax":     "credentials \"x\" {\n  token = s3cret\n}\n",
		"over 10000 blocks":                                "a = " + strings.Repeat("[", 20_000),
		"over 1 MiB":                                       strings.Repeat(" ", 2<<20),
	} {
		wantRefusal(t, options(t, config), anyWidget, nil, words)
	}
	o := options(t, "")
	o.Env = []string{"TF_CLI_CONFIG_FILE=absent.tfrc"}
	wantRefusal(t, o, anyWidget, nil, "absent.tfrc")
}

func TestParseAddress(t *testing.T) {
	for source, want := range map[string]string{
		"random":                       "registry.opentofu.org/hashicorp/random",
		"DataDog/DataDog":              "registry.opentofu.org/datadog/datadog",
		"Example.com:443/a-b/c":        "example.com/a-b/c",
		"localhost:8443/a/b":           "localhost:8443/a/b",
		"bücher.example/a/b":           "xn--bcher-kva.example/a/b",
		"":                             "",
		"a/b/c/d":                      "",
		"../a/b":                       "",
		"a/../b":                       "",
		"*/a/b":                        "",
		"me@host/a/b":                  "",
		"a/b_c":                        "",
		"https://host/a":               "",
		"acme/terraform-provider-acme": "",
	} {
		if a, err := install.ParseAddress(source); (err != nil) != (want == "") || err == nil && a.String() != want {
			t.Errorf("%q gives %v, %v; want %q", source, a, err, want)
		}
	}
}

func FuzzParseAddress(f *testing.F) {
	f.Add("Example.com:443/a-b/c")
	f.Add("bücher.example/a/b")
	f.Fuzz(func(t *testing.T, source string) {
		a, err := install.ParseAddress(source)
		if err != nil {
			return
		}
		if again, err := install.ParseAddress(a.String()); err != nil || again != a || !filepath.IsLocal(a.String()) {
			t.Errorf("%q gives %q, which gives %q, %v", source, a, again, err)
		}
	})
}

func FuzzRequest(f *testing.F) {
	f.Add("~> 1.0, != 1.0.1", lockFile(widget, "1.0.0"))
	f.Add("99999999999999999999", []byte(nil))
	f.Add("1.0.0-rc1+b", lockFile(widget, "1.99999999999999999999.0"))
	installer := open(f, options(f, installation(filesystem(unpackedMirror(f, "1.0.0")))))
	f.Fuzz(func(t *testing.T, constraint string, lock []byte) {
		p, err := installer.Provider(t.Context(), install.Request{Source: widget, Version: constraint, LockFile: lock})
		if err == nil && p.Version != "1.0.0" {
			t.Errorf("version %q", p.Version)
		}
	})
}
