package module_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/nigari-dev/nigari/tofu/module"
)

const everyBlock = `
terraform {
  required_providers {
    cloud = { source = "acme/cloud", version = "~> 2.0", configuration_aliases = [cloud.west] }
    old   = ">= 1"
  }
}
provider "cloud" {}
provider "cloud" {
  alias   = "east"
  version = "< 2.5"
}
resource "random_id" "a" {}
resource "other_thing" "a" { provider = cloud.east["x"] }
resource "terraform_data" "a" {}
ephemeral "tls_private_key" "a" {}
check "up" {
  data "http" "a" {}
}
module "local"  { source = "./child" }
module "remote" { source = "acme/vpc/aws" }
module "open"   { source = "git::${var.url}" }
`

func TestInspect(t *testing.T) {
	tests := map[string]struct {
		disk files
		want module.Declarations
	}{
		"variables and outputs": {
			files{"main.tf": "\ufeffvariable \"a\" {\r\n type = list(string)\r\n description = <<-E\r\n  Words.\r\n  E\r\n}\r\n" + `
				variable "b" {
					default   = null
					sensitive = true
				}
				output "x" { value = 1 }`,
				"more.tf.json": `{"variable": {"c": {"type": "number", "default": 1}}, "output": {"y": {"value": 1, "sensitive": true}}}`},
			module.Declarations{
				Variables: map[string]module.Variable{
					"a": {Required: true, Type: "list(string)", Description: "Words.\r\n"}, "b": {Sensitive: true}, "c": {Type: "number"},
				},
				Outputs: map[string]module.Output{"x": {}, "y": {Sensitive: true}},
			},
		},
		"tofu files shadow, and hidden files do not count": {
			files{
				"a.tf": `variable "no" {}`, "a.tofu": `variable "a" {}`, "a.tf.json": `{"variable": {"b": {}}}`,
				"c.tf.json": `{"variable": {"no": {}}}`, "c.tofu.json": `{}`, ".d.tf": `variable "no" {}`, "e.tf~": `variable "no" {}`, "dir.tf/x": "",
			},
			module.Declarations{Variables: map[string]module.Variable{"a": {Required: true}, "b": {Required: true}}},
		},
		"overrides come last": {
			files{
				"z.tf":          "variable \"a\" { type = string }\nterraform {\n backend \"s3\" {}\n}\n" + calls("acme/old/aws"),
				"a_override.tf": "variable \"a\" { default = 1 }\nterraform {\n\n cloud {}\n}\n" + calls("acme/new/aws"),
			},
			module.Declarations{
				Variables:     map[string]module.Variable{"a": {Type: "string"}},
				Backend:       &module.Backend{Type: "cloud", File: "a_override.tf", Line: 4},
				RemoteModules: []string{"acme/new/aws"},
			},
		},
		"a backend in JSON": {
			files{"main.tf.json": `{"terraform": {"backend": {"local": {}}, "required_providers": {"a": {"source": "b/a"}}}}`},
			module.Declarations{
				Backend:   &module.Backend{Type: "local", File: "main.tf.json", Line: 1},
				Providers: []module.Requirement{{Name: "a", Source: "b/a", Root: true}},
			},
		},
		"providers and calls": {
			files{"main.tf": everyBlock, "child/main.tf": "data \"local_file\" \"a\" {}\nvariable \"inner\" {}\n" + calls("../")},
			module.Declarations{
				Providers: []module.Requirement{
					{Name: "cloud", Source: "acme/cloud", Constraints: "< 2.5, ~> 2.0", Root: true},
					{Name: "http", Source: "hashicorp/http", Root: true},
					{Name: "old", Source: "hashicorp/old", Constraints: ">= 1", Root: true},
					{Name: "random", Source: "hashicorp/random", Root: true},
					{Name: "tls", Source: "hashicorp/tls", Root: true},
					{Name: "local", Source: "hashicorp/local"},
				},
				ProviderConfigs: []module.ProviderConfig{{Name: "cloud"}, {Name: "cloud", Alias: "east"}},
				RemoteModules:   []string{`"git::${var.url}"`, "acme/vpc/aws"},
			},
		},
		"syntax errors are left to OpenTofu": {
			files{"a.tf": "variable \"a\" {}\nresource {{{", "b.tf.json": "{"},
			module.Declarations{Malformed: "a.tf:2: Argument or block definition required", Variables: map[string]module.Variable{"a": {Required: true}}},
		},
		"nothing outside the root is read": {
			files{"main.tf": calls("../outside"), "../outside/main.tf": `provider "a" {}`},
			module.Declarations{},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			got, err := module.Inspect(test.disk.Dir(t), ".")
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(test.want, got, cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestInspectRefusesWhatWouldOverflowTheStack(t *testing.T) {
	for _, unit := range []string{"(", "!", "1+", "a[*]", "a?b:"} {
		_, err := module.Inspect(files{"main.tf": "x = " + strings.Repeat(unit, 6000)}.Dir(t), ".")
		if !errors.Is(err, module.ErrTooLarge) {
			t.Errorf("%q repeated: %v", unit, err)
		}
	}
	long := "locals {\n x = [" + strings.Repeat("a.b[0],", 6000) + "]\n}\n"
	if _, err := module.Inspect(files{"main.tf": long}.Dir(t), "."); err != nil {
		t.Errorf("a long list: %v", err)
	}
}

func FuzzInspect(f *testing.F) {
	f.Add(everyBlock)
	f.Add(`{"variable": {"c": {"type": "number"}}, "resource": {"a_b": {"c": {"provider": "d.e"}}}, "module": {"m": {"source": 1}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := module.Inspect(files{"a.tf": text, "b.tf.json": text}.Dir(t), "."); err != nil && !errors.Is(err, module.ErrTooLarge) {
			t.Error(err)
		}
	})
}
