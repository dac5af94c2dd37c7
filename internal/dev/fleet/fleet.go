// Package fleet writes a tree of root modules for tests and benchmarks, as Workspace
// manifests and as Terragrunt units.
//
// Each member has up to three children, makes a random ID, and writes its parent's ID
// and its own to a file. So a run can be checked from its effects alone.
package fleet

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Fleet is Count members under the absolute folder Dir. All run the module in Dir/module.
type Fleet struct {
	Dir   string
	Count int
	// AWS adds a resource of the AWS provider to the module.
	AWS bool
}

// Tool is what runs a fleet. Each has its own states and files.
type Tool string

// The tools.
const (
	Nigari     Tool = "nigari"
	Terragrunt Tool = "terragrunt"
)

// Name returns the name of the member with that index. The root's is 0.
func Name(i int) string { return fmt.Sprintf("w%04d", i) }

func parent(i int) int { return (i - 1) / 3 }

// Manifests returns the folder that [Fleet.WriteManifests] fills.
func (f Fleet) Manifests() string { return filepath.Join(f.Dir, "manifests") }

// Units returns the folder that [Fleet.WriteUnits] fills.
func (f Fleet) Units() string { return filepath.Join(f.Dir, "terragrunt") }

// Out returns the folder in which a tool's members each write NAME.txt.
func (f Fleet) Out(tool Tool) string { return filepath.Join(f.Dir, "out-"+string(tool)) }

// UnitState returns the file in which Terragrunt keeps a member's state.
func (f Fleet) UnitState(i int) string {
	return filepath.Join(f.Dir, "state-terragrunt", Name(i)+".tfstate")
}

const module = `terraform {
  required_providers {
    local  = { source = "hashicorp/local" }
    random = { source = "hashicorp/random" }
  }
}

variable "dir" { type = string }
variable "name" { type = string }
variable "parent" {
  type    = string
  default = "root"
}

resource "random_id" "id" {
  byte_length = 8
  keepers     = { parent = var.parent }
}

resource "local_file" "record" {
  filename = "${var.dir}/${var.name}.txt"
  content  = "${var.parent} ${random_id.id.hex}"
}

output "id" { value = random_id.id.hex }
`

const awsResource = `
resource "aws_ssm_parameter" "id" {
  name  = "/fleet/${random_id.id.hex}"
  type  = "String"
  value = var.parent
}
`

// WriteManifests writes the module, and a Workspace a file.
func (f Fleet) WriteManifests() error {
	return f.write(func(i int) (path, text string) {
		text = fmt.Sprintf(`apiVersion: nigari.dev/v1alpha1
kind: Workspace
metadata: {name: %s}
spec:
  module: {source: ../module}
  deletionPolicy: Destroy
  vars:
    name: %[1]s
    dir: %q
`, Name(i), filepath.ToSlash(f.Out(Nigari)))
		if i > 0 {
			text += fmt.Sprintf("  varsFrom:\n    - {workspaceOutputRef: {name: %s, output: id}, varName: parent}\n", Name(parent(i)))
		}
		return filepath.Join(f.Manifests(), Name(i)+".yaml"), text
	})
}

// WriteUnits writes the module, and a Terragrunt unit a folder.
func (f Fleet) WriteUnits() error {
	return f.write(func(i int) (path, text string) {
		dependency, input := "", ""
		if i > 0 {
			dependency = fmt.Sprintf("dependency \"parent\" { config_path = \"../%s\" }\n", Name(parent(i)))
			input = "  parent = dependency.parent.outputs.id\n"
		}
		return filepath.Join(f.Units(), Name(i), "terragrunt.hcl"), fmt.Sprintf(`terraform { source = %s }
remote_state {
  backend  = "local"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { path = %s }
}
%sinputs = {
  name   = %q
  dir    = %s
%s}
`, hclPath(filepath.Join(f.Dir, "module")), hclPath(f.UnitState(i)), dependency, Name(i), hclPath(f.Out(Terragrunt)), input)
	})
}

func hclPath(path string) string {
	return strings.NewReplacer("${", "$${", "%{", "%%{").Replace(fmt.Sprintf("%q", filepath.ToSlash(path)))
}

func (f Fleet) write(member func(i int) (path, text string)) error {
	main := module
	if f.AWS {
		main += awsResource
	}
	err := writeFile(filepath.Join(f.Dir, "module", "main.tf"), main)
	for i := 0; i < f.Count && err == nil; i++ {
		err = writeFile(member(i))
	}
	return err
}

func writeFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o644)
}

// Check returns an error unless a tool has left one file for each member and no other,
// each with an ID of its own after its parent's.
func (f Fleet) Check(tool Tool) error {
	files, err := os.ReadDir(f.Out(tool))
	if err != nil {
		return err
	}
	if len(files) != f.Count {
		return fmt.Errorf("%s holds %d files, not %d", f.Out(tool), len(files), f.Count)
	}
	ids, seen := make([]string, f.Count), map[string]bool{"": true}
	for i := range f.Count {
		text, err := os.ReadFile(filepath.Join(f.Out(tool), Name(i)+".txt"))
		if err != nil {
			return err
		}
		got, id, _ := strings.Cut(string(text), " ")
		if want := ids[parent(i)]; i > 0 && got != want {
			return fmt.Errorf("%s holds %q as its parent's ID, not %q", Name(i), got, want)
		}
		if seen[id] {
			return fmt.Errorf("%s has no ID of its own: %q", Name(i), text)
		}
		ids[i], seen[id] = id, true
	}
	return nil
}
