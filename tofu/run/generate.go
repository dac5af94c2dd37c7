package run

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
)

// Providers' settings and import IDs reach OpenTofu in these variables. So no
// user's text is ever a template, and no secret lies in the module's directory,
// which a module may archive and an error may quote.
const (
	settingsVariable  = "nigari_provider_settings"
	importIDsVariable = "nigari_import_ids"
)

// generated is what a run adds to a module.
type generated struct {
	variables []byte
	primary   configFile
	override  configFile
	imports   configFile

	former bool   // the backend is part of the override, as with Spec.FormerDir
	stem   string // the path that each file in the module starts with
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

func generate(spec Spec) (*generated, error) {
	g := &generated{
		former:  spec.FormerDir != "",
		primary: configFile{Variables: map[string]variableBlock{}, Providers: map[string][]json.RawMessage{}},
		override: configFile{
			Terraform: &settingsBlock{Providers: map[string]requirement{}},
			Providers: map[string][]json.RawMessage{},
		},
	}
	if g.former {
		g.override.Terraform.Backend = map[string]struct{}{"http": {}}
	}
	values := map[string]cty.Value{}
	for name, v := range spec.Vars {
		if _, declared := spec.Module.Declared.Variables[name]; declared {
			values[name], _ = v.UnmarkDeep()
		}
	}
	declare := func(name string, texts []cty.Value) {
		if len(texts) > 0 {
			g.primary.Variables[name], values[name] = variableBlock{"list(string)"}, cty.ListVal(texts)
		}
	}
	settings, err := g.addProviders(spec.Providers, spec.Module.Declared)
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
	g.variables = []byte("{\n" + strings.Join(lines, "\n,\n") + "\n}\n")
	return g, nil
}

// write adds the configuration files to the root module in dir.
func (g *generated) write(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	// With our files alone, OpenTofu would plan to destroy everything.
	if !slices.ContainsFunc(entries, isConfigFile) {
		return errors.New("the module has no .tf or .tofu file")
	}
	g.stem = filepath.Join(dir, lastName(entries))
	if len(g.primary.Variables)+len(g.primary.Providers) > 0 {
		if err := g.primary.write(g.stem + ".tf.json"); err != nil {
			return err
		}
	}
	if g.former || len(g.override.Terraform.Providers)+len(g.override.Providers) > 0 {
		if err := g.override.write(g.stem + "_override.tf.json"); err != nil || g.former {
			return err
		}
	}
	return g.writeBackend()
}

func (g *generated) backendFile() string { return g.stem + "_backend_override.tf" }

func (g *generated) writeBackend() error {
	return writeFile(g.backendFile(), []byte("terraform {\n  backend \"http\" {}\n}\n"))
}

func (g *generated) setImports(on bool) error {
	path := g.stem + "_imports.tf.json"
	switch {
	case len(g.imports.Imports) == 0:
		return nil
	case on:
		return g.imports.write(path)
	}
	return removeFile(path)
}

func (f configFile) write(path string) error {
	data, err := json.MarshalIndent(f, "", "  ")
	if err != nil {
		return err
	}
	return writeFile(path, append(data, '\n'))
}

func isConfigFile(e os.DirEntry) bool {
	ext := filepath.Ext(strings.TrimSuffix(e.Name(), ".json"))
	return !e.IsDir() && !strings.HasPrefix(e.Name(), ".") && (ext == ".tf" || ext == ".tofu")
}

// lastName returns a name that sorts after every override and variable file in
// a directory, since of those the last one wins.
func lastName(entries []os.DirEntry) string {
	name := "zz_nigari"
	for _, e := range entries {
		if e.Name() >= name && (isConfigFile(e) || strings.Contains(e.Name(), ".auto.tfvars")) {
			name = e.Name() + "_nigari"
		}
	}
	return name
}
