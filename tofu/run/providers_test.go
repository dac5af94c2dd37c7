package run_test

import (
	"encoding/base64"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/run"
)

// Each configuration of the tls provider shows its settings to a proxy.
func TestProvidersAreConfiguredWhateverTheModuleDeclares(t *testing.T) {
	const password = `pw-${file("x")}-%{ if }-"$${a}"`
	for name, c := range map[string]struct {
		binary, main string
		aliases      []string
	}{
		"nothing": {"terraform", `data "tls_certificate" "a" { url = "TARGET" }`, []string{""}},
		"its own name, blocks and one alias": {"tofu", `
terraform {
  required_providers {
    certs = { source = "registry.opentofu.org/HashiCorp/tls", version = ">= 4.0" }
  }
}
provider "certs" {
  proxy { from_env = false }
}
provider "certs" { alias = "declared" }
data "tls_certificate" "a" {
  provider = certs
  url      = "TARGET"
}
data "tls_certificate" "b" {
  provider = certs.declared
  url      = "TARGET"
}
data "tls_certificate" "c" {
  provider = certs.added
  url      = "TARGET"
}`, []string{"", "added", "declared"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var mu sync.Mutex
			var got, want []string
			proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
				mu.Lock()
				defer mu.Unlock()
				login, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(req.Header.Get("Proxy-Authorization"), "Basic "))
				got = append(got, string(login))
				w.WriteHeader(http.StatusTeapot)
			}))
			defer proxy.Close()
			r := newRigWith(t, c.binary)
			spec := run.Spec{Module: r.module(strings.ReplaceAll(c.main, "TARGET", "https://"+proxy.Listener.Addr().String()))}
			for _, alias := range c.aliases {
				want = append(want, "user-"+alias+":"+password)
				spec.Providers = append(spec.Providers, run.Provider{
					Source: "hashicorp/tls", Version: "< 99.0", Alias: alias,
					Config: map[string]cty.Value{"proxy": cty.ObjectVal(map[string]cty.Value{
						"url": cty.StringVal(proxy.URL), "username": cty.StringVal("user-" + alias), "password": cty.StringVal(password),
					})},
				})
			}
			started := r.start(r.claim("app"), spec)
			_, err := started.Plan(t.Context(), cli.PlanOptions{})
			wantText(t, err, "teapot")
			mu.Lock()
			defer mu.Unlock()
			slices.Sort(got)
			slices.Sort(want)
			if diff := cmp.Diff(want, slices.Compact(got)); diff != "" {
				t.Error(diff, err)
			}
			wantText(t, started.LockFile(), "< 99.0")
			if got := append(filesWith(t, r.options.CacheDir, "pw-$"), filesWith(t, r.path("runs/app/_/work/tree"), "pw-$")...); got != nil {
				t.Errorf("the password lies in %v", got)
			}
			wantNoText(t, &r.log, "pw-$", "Duplicate")
		})
	}
}

func TestPlanWithProviderSettingsCanBeApplied(t *testing.T) {
	for _, binary := range []string{"tofu", "terraform"} {
		t.Run(binary, func(t *testing.T) {
			t.Parallel()
			r := newRigWith(t, binary)
			started, plan := r.apply(r.claim("app"), run.Spec{
				Module: r.module(`resource "tls_private_key" "k" { algorithm = "ED25519" }`),
				Providers: []run.Provider{{Name: "tls", Config: map[string]cty.Value{
					"proxy": cty.ObjectVal(map[string]cty.Value{"url": cty.StringVal("http://127.0.0.1:1"), "from_env": cty.NullVal(cty.Bool)}),
				}}},
			})
			wantText(t, plan.Diff(nil), "(sensitive value)")
			wantText(t, started.Mask("via http://127.0.0.1:1"), "127.0.0.1") // a setting is no secret unless the spec says so
			// The provider's schema, not the module, says that the key is sensitive.
			wantText(t, r.state, "BEGIN PRIVATE KEY")
			wantNoText(t, started.Mask(r.state.String()), "PRIVATE KEY")
		})
	}
}

func TestImportsAreDataIdempotentAndLeftOutOfADestroy(t *testing.T) {
	for _, binary := range []string{"tofu", "terraform"} {
		t.Run(binary, func(t *testing.T) {
			t.Parallel()
			r := newRigWith(t, binary)
			const id = `${file("/x")} "%{`
			spec := run.Spec{
				Module: r.module(`
module "m" {
  source   = "./m"
  for_each = toset(["a \"b\" $${c}"])
}
resource "terraform_data" "plain" {
  provisioner "local-exec" { command = "false" }
}`, "m/main.tf", `resource "terraform_data" "x" { count = 1 }`),
				Imports: []run.Import{
					{To: `module.m["a \"b\" $${c}"].terraform_data.x[0]`, ID: id},
					{To: "terraform_data.plain", ID: "007"},
				},
			}
			d := r.claim("app")
			started := r.start(d, spec)
			plan, err := started.Plan(t.Context(), cli.PlanOptions{Destroy: true})
			if err != nil || plan.HasChanges() {
				t.Fatalf("destroy plan = %+v, %v", plan, err)
			}
			_, plan = r.apply(d, spec)
			if plan.Summary() != (cli.Summary{Import: 2}) || plan.Resources[0].ImportID != id || plan.Resources[1].ImportID != "007" {
				t.Errorf("plan = %s", plan.Diff(nil))
			}
			if _, plan = r.plan(d, spec); plan.HasChanges() {
				t.Errorf("second plan = %s", plan.Diff(nil))
			}
		})
	}
}

func FuzzImportAddress(f *testing.F) {
	for _, to := range []string{"a.b", `module.m["k"].a.b[0]`, `a.b["${"]`, "a.b[1e99]", "a.0"} {
		f.Add(to)
	}
	r := newRig(f)
	r.options.Binary = r.path("absent")
	d, m := r.claim("app"), r.module("")
	f.Fuzz(func(t *testing.T, to string) {
		_, err := d.Start(t.Context(), run.Spec{Module: m, State: r.state, Imports: []run.Import{{To: to, ID: "1"}}})
		if !strings.Contains(err.Error(), "not a resource's address") && !errors.Is(err, cli.ErrNotInstalled) {
			t.Error(err)
		}
	})
}
