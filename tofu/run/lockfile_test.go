package run_test

import (
	"crypto/sha256"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/internal/test/testrelease"
	"github.com/nigari-dev/nigari/internal/test/testtree"
	"github.com/nigari-dev/nigari/tofu/run"
)

const needsWidget = `resource "widget_a" "b" {}`

// registry stands in for both default registries, with hashicorp/widget 1.0.0 to 3.0.0.
// It returns the zh: of their archive.
func (r *rig) registry() (*testrelease.Site, string) {
	if runtime.GOOS != "linux" {
		r.Skip("only on Linux does SSL_CERT_FILE name the trusted certificates")
	}
	site := testrelease.Start(r)
	archive := testtree.Files{"terraform-provider-widget": "#!/bin/sh\n"}.Zip(r)
	sum := fmt.Sprintf("%x", sha256.Sum256(archive))
	sums := append(testrelease.Sum("widget.zip", archive), testrelease.Sum("elsewhere.zip", nil)...)
	site.Put("/widget.zip", archive)
	site.Put("/sums", sums)
	site.Put("/sums.sig", site.Key.Sign(sums))
	type object = map[string]any
	var versions []object
	for _, version := range []string{"1.0.0", "2.0.0", "3.0.0"} {
		versions = append(versions, object{"version": version})
		site.PutJSON("/p/hashicorp/widget/"+version+"/download/"+runtime.GOOS+"/"+runtime.GOARCH, object{
			"os": runtime.GOOS, "arch": runtime.GOARCH, "filename": "widget.zip", "shasum": sum,
			"download_url": site.URL + "/widget.zip", "shasums_url": site.URL + "/sums", "shasums_signature_url": site.URL + "/sums.sig",
			"signing_keys": object{"gpg_public_keys": []object{{"ascii_armor": site.Key.Armor()}}},
		})
	}
	site.PutJSON("/p/hashicorp/widget/versions", object{"versions": versions})
	var config strings.Builder
	for _, host := range []string{"registry.opentofu.org", "registry.terraform.io"} {
		fmt.Fprintf(&config, "host %q {\n  services = { \"providers.v1\" = %q }\n}\n", host, site.URL+"/p/")
	}
	write(r, r.path("tofurc"), config.String())
	r.options.Env = append(r.options.Env, "TF_CLI_CONFIG_FILE="+r.path("tofurc"), "SSL_CERT_FILE="+site.CAFile)
	return site, "zh:" + sum
}

func TestLockFileOfTerraformKeepsBeingObeyed(t *testing.T) {
	for _, binary := range []string{"tofu", "oldest-tofu", "terraform"} {
		t.Run(binary, func(t *testing.T) {
			t.Parallel()
			r := newRigWith(t, binary)
			site, _ := r.registry()
			d := r.claim("app")
			var recorded []byte
			for i, version := range []string{"1.0.0", "2.0.0", "1.0.0"} {
				own := fmt.Sprintf("# edit %d\nprovider \"registry.terraform.io/hashicorp/widget\" {\n  version = %q\n}\n", i, version)
				started := r.start(d, run.Spec{Module: r.module(needsWidget, ".terraform.lock.hcl", own), LockFile: recorded})
				if got := started.Providers(); len(got) != 1 || got[0].Version != version {
					t.Errorf("providers = %v, want version %s", got, version)
				}
				recorded = started.LockFile()
			}
			if n := site.Count(".zip"); n != 2 {
				t.Errorf("%d downloads of two versions", n)
			}
		})
	}
}

func TestLockFileOfAnotherPlatformCostsOneDownload(t *testing.T) {
	for _, binary := range []string{"tofu", "oldest-tofu"} {
		t.Run(binary, func(t *testing.T) {
			t.Parallel()
			r := newRigWith(t, binary)
			site, zh := r.registry()
			d := r.claim("app")
			spec := func(zh, file string) run.Spec {
				own := fmt.Sprintf("provider \"registry.opentofu.org/hashicorp/widget\" {\n  version = \"1.0.0\"\n  hashes = [\"h1:%s=\", %q]\n}\n", strings.Repeat("A", 43), zh)
				return run.Spec{Module: r.module(needsWidget, ".terraform.lock.hcl", own, file, "")}
			}
			first := r.start(d, spec(zh, "one.tf")).Providers()
			if diff := cmp.Diff(first, r.start(d, spec(zh, "two.tf")).Providers()); diff != "" {
				t.Error(diff)
			}
			if n := site.Count(".zip"); n != 1 {
				t.Errorf("%d downloads", n)
			}
			_, err := d.Start(t.Context(), r.complete(spec("zh:"+strings.Repeat("ab", 32), "one.tf")))
			wantText(t, err, "checksums")
		})
	}
}
