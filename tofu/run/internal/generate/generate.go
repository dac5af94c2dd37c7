package generate

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/tofu/module"
	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
)

// Providers' settings and import IDs reach OpenTofu in these variables. So no
// user's text is ever a template, and no secret lies in the module's directory,
// which a module may archive and an error may quote.
const (
	settingsVariable  = "nigari_provider_settings"
	importIDsVariable = "nigari_import_ids"
)

// Files is what a run adds to a module.
type Files struct {
	Variables []byte
	primary   configFile
	Override  configFile
	Imports   configFile

	former bool   // the backend is part of the override, as with Spec.FormerDir
	Stem   string // the path that each file in the module starts with
}

// configFile is a file in OpenTofu's JSON syntax.
type configFile struct {
	Terraform *settingsBlock               `json:"terraform,omitempty"`
	Variables map[string]variableBlock     `json:"variable,omitempty"`
	Providers map[string][]json.RawMessage `json:"provider,omitempty"`
	Imports   []importBlock                `json:"import,omitempty"`
}

type settingsBlock struct {
	Backend   map[string]struct{}    `json:"backend,omitempty"`
	Providers map[string]requirement `json:"required_providers,omitempty"`
}

type variableBlock struct {
	Type string `json:"type"`
}

// New works out the files, and writes none yet.
func New(spec Input) (*Files, error) {
	g := &Files{
		former:  spec.BackendInOverride,
		primary: configFile{Variables: map[string]variableBlock{}, Providers: map[string][]json.RawMessage{}},
		Override: configFile{
			Terraform: &settingsBlock{Providers: map[string]requirement{}},
			Providers: map[string][]json.RawMessage{},
		},
	}
	if g.former {
		g.Override.Terraform.Backend = map[string]struct{}{"http": {}}
	}
	values := map[string]cty.Value{}
	for name, v := range spec.Vars {
		if _, declared := spec.Declared.Variables[name]; declared {
			values[name], _ = v.UnmarkDeep()
		}
	}
	declare := func(name string, texts []cty.Value) {
		if len(texts) > 0 {
			g.primary.Variables[name], values[name] = variableBlock{"list(string)"}, cty.ListVal(texts)
		}
	}
	settings, err := g.addProviders(spec.Providers, spec.Declared)
	if err != nil {
		return nil, err
	}
	declare(settingsVariable, settings)
	ids, err := g.addImports(spec.Imports)
	if err != nil {
		return nil, err
	}
	declare(importIDsVariable, ids)

	// One a line, since an error about a value quotes its line.
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		line, err := ctyjson.AppendString(nil, name)
		if err == nil {
			line, err = ctyjson.Append(append(line, ": "...), values[name])
		}
		if err != nil {
			return nil, fmt.Errorf("variable %s: %w", name, err)
		}
		lines = append(lines, string(line))
	}
	g.Variables = []byte("{\n" + strings.Join(lines, "\n,\n") + "\n}\n")
	return g, nil
}

// Write adds the configuration files to the root module in dir.
func (g *Files) Write(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	// With our files alone, OpenTofu would plan to destroy everything.
	if !slices.ContainsFunc(entries, disk.IsConfigFile) {
		return errors.New("the module has no .tf or .tofu file")
	}
	g.Stem = filepath.Join(dir, lastName(entries))
	if len(g.primary.Variables)+len(g.primary.Providers) > 0 {
		if err := g.primary.write(g.Stem + ".tf.json"); err != nil {
			return err
		}
	}
	if g.former || len(g.Override.Terraform.Providers)+len(g.Override.Providers) > 0 {
		if err := g.Override.write(g.Stem + "_override.tf.json"); err != nil || g.former {
			return err
		}
	}
	return g.writeBackend()
}

// BackendFile names the file that holds the backend.
func (g *Files) BackendFile() string { return g.Stem + "_backend_override.tf" }

func (g *Files) writeBackend() error {
	return disk.WriteFile(g.BackendFile(), []byte("terraform {\n  backend \"http\" {}\n}\n"))
}

// SetImports puts the imports into the module's folder, or takes them out, as a destroy needs.
func (g *Files) SetImports(on bool) error {
	path := g.Stem + "_imports.tf.json"
	switch {
	case len(g.Imports.Imports) == 0:
		return nil
	case on:
		return g.Imports.write(path)
	}
	return disk.RemoveFile(path)
}

func (f configFile) write(path string) error {
	data, err := json.MarshalIndent(f, "", "  ")
	if err != nil {
		return err
	}
	return disk.WriteFile(path, append(data, '\n'))
}

// lastName returns a name that sorts after every override and variable file in
// a directory, since of those the last one wins.
func lastName(entries []os.DirEntry) string {
	name := "zz_nigari"
	for _, e := range entries {
		if e.Name() >= name && (disk.IsConfigFile(e) || strings.Contains(e.Name(), ".auto.tfvars")) {
			name = e.Name() + "_nigari"
		}
	}
	return name
}

// Input is all that the files are generated from.
type Input struct {
	Declared  module.Declarations
	Vars      map[string]cty.Value
	Providers []Provider
	Imports   []Import
	// BackendInOverride is for the legacy layout, which has no file of its own for the backend.
	BackendInOverride bool
}

// Provider is one configuration of a provider. Package run documents the fields.
type Provider struct {
	Source, Name, Version, Alias string
	Config                       map[string]cty.Value
	Env                          map[string]string
}

// Import adopts the object with that ID at the address To.
type Import struct{ To, ID string }

// Content returns all that the files hold, wherever they are written.
func (g *Files) Content() []byte {
	config, _ := json.Marshal([]configFile{g.primary, g.Override, g.Imports}) // they are written as JSON too
	return append(config, g.Variables...)
}
