package module

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// config is one directory's files, merged. Overrides are read last, and each
// argument replaces an earlier one.
type config struct {
	files     []*hcl.File
	malformed string
	variables map[string]Variable
	outputs   map[string]Output
	backend   *Backend
	required  map[string]Requirement
	providers map[ProviderConfig]string // the block's version argument
	users     map[string]string         // the provider's local name, by resource
	calls     map[string]call
	locals    map[string]hcl.Expression
	versions  map[string]string // the constraint of each call
	wiring    wiring
}

type call struct {
	source  hcl.Expression
	written string
}

func readConfig(dir string) (*config, error) {
	names, err := configFiles(dir)
	if err != nil {
		return nil, err
	}
	c := &config{
		variables: map[string]Variable{},
		outputs:   map[string]Output{},
		required:  map[string]Requirement{},
		providers: map[ProviderConfig]string{},
		users:     map[string]string{},
		calls:     map[string]call{},
		locals:    map[string]hcl.Expression{},
		versions:  map[string]string{},
		wiring:    newWiring(),
	}
	for _, name := range names {
		file, malformed, err := parseFile(dir, name)
		if err != nil {
			return nil, err
		}
		c.files, c.malformed = append(c.files, file), cmp.Or(c.malformed, malformed)
		for _, block := range blocks(file.Body,
			header("terraform"), header("locals"), header("variable", "name"), header("output", "name"),
			header("provider", "name"), header("module", "name"), header("check", "name"),
			header("resource", "type", "name"), header("data", "type", "name"), header("ephemeral", "type", "name"),
		) {
			c.readBlock(file, block)
			c.wiring.note(block)
		}
	}
	return c, nil
}

func (c *config) readBlock(file *hcl.File, block *hcl.Block) {
	switch block.Type {
	case "terraform":
		c.readSettings(block.Body)
	case "locals":
		attrs, _ := block.Body.JustAttributes()
		for name, attr := range attrs {
			c.locals[name] = attr.Expr
		}
	case "variable":
		c.readVariable(file, block)
	case "output":
		output := c.outputs[block.Labels[0]]
		if text, ok := literal(attribute(block.Body, "sensitive")); ok {
			output.Sensitive = text == "true"
		}
		c.outputs[block.Labels[0]] = output
	case "provider":
		alias, _ := literal(attribute(block.Body, "alias"))
		version, _ := literal(attribute(block.Body, "version"))
		key := ProviderConfig{Name: block.Labels[0], Alias: alias}
		c.providers[key] = cmp.Or(version, c.providers[key])
	case "module":
		if source := attribute(block.Body, "source"); source != nil {
			c.calls[block.Labels[0]] = call{source, written(file, source)}
		}
		if version := attribute(block.Body, "version"); version != nil {
			c.versions[block.Labels[0]] = written(file, version)
		}
	case "check":
		for _, data := range blocks(block.Body, header("data", "type", "name")) {
			c.readResource(data)
		}
	default:
		c.readResource(block)
	}
}

func (c *config) readVariable(file *hcl.File, block *hcl.Block) {
	v, seen := c.variables[block.Labels[0]]
	v.Required = (v.Required || !seen) && attribute(block.Body, "default") == nil
	if text, ok := literal(attribute(block.Body, "sensitive")); ok {
		v.Sensitive = text == "true"
	}
	if text, ok := literal(attribute(block.Body, "description")); ok {
		v.Description = text
	}
	if expr := attribute(block.Body, "type"); expr != nil {
		v.Type = written(file, expr)
	}
	c.variables[block.Labels[0]] = v
}

func (c *config) readResource(block *hcl.Block) {
	address := block.Type + "." + strings.Join(block.Labels, ".")
	implied, _, _ := strings.Cut(block.Labels[0], "_")
	c.users[address] = cmp.Or(providerName(attribute(block.Body, "provider")), c.users[address], implied)
}

// providerName returns NAME from NAME, NAME.ALIAS or NAME.ALIAS[KEY], quoted or not.
func providerName(expr hcl.Expression) string {
	if text, ok := literal(expr); ok || expr == nil {
		name, _, _ := strings.Cut(text, ".")
		return name
	}
	if native, ok := expr.(hclsyntax.Expression); ok {
		if references := native.Variables(); len(references) > 0 {
			return references[0].RootName()
		}
	}
	return ""
}

func (c *config) readSettings(body hcl.Body) {
	for _, block := range blocks(body, header("backend", "type"), header("cloud"), header("required_providers")) {
		switch block.Type {
		case "backend":
			c.backend = &Backend{Type: block.Labels[0], File: block.DefRange.Filename, Line: block.DefRange.Start.Line}
		case "cloud":
			c.backend = &Backend{Type: "cloud", File: block.DefRange.Filename, Line: block.DefRange.Start.Line}
		default:
			attrs, _ := block.Body.JustAttributes()
			for name, attr := range attrs {
				c.required[name] = readRequirement(attr.Expr)
			}
		}
	}
}

func readRequirement(expr hcl.Expression) Requirement {
	var r Requirement
	r.Constraints, _ = literal(expr)
	pairs, _ := hcl.ExprMap(expr)
	for _, pair := range pairs {
		switch key, _ := literal(pair.Key); key {
		case "source":
			r.Source, _ = literal(pair.Value)
		case "version":
			r.Constraints, _ = literal(pair.Value)
		}
	}
	return r
}

// requirements returns the providers that the module names or implies, by name.
func (c *config) requirements() []Requirement {
	constraints := map[string][]string{}
	for name, r := range c.required {
		constraints[name] = []string{r.Constraints}
	}
	for provider, version := range c.providers {
		constraints[provider.Name] = append(constraints[provider.Name], version)
	}
	for _, name := range c.users {
		if _, ok := constraints[name]; !ok {
			constraints[name] = nil
		}
	}
	var list []Requirement
	for _, name := range slices.Sorted(maps.Keys(constraints)) {
		source := c.required[name].Source
		if source == "" && name == "terraform" || strings.HasPrefix(source, "terraform.io/builtin/") {
			continue
		}
		all := slices.DeleteFunc(constraints[name], func(s string) bool { return s == "" })
		slices.Sort(all)
		list = append(list, Requirement{
			Name:        name,
			Source:      cmp.Or(source, "hashicorp/"+name),
			Constraints: strings.Join(slices.Compact(all), ", "),
		})
	}
	return list
}

// sources returns the source of each module call, by the call's name.
func (c *config) sources() []string {
	var sources []string
	for _, name := range slices.Sorted(maps.Keys(c.calls)) {
		source, ok := c.text(c.calls[name].source, nil)
		if !ok {
			source = c.calls[name].written
		}
		sources = append(sources, source)
	}
	return sources
}

// text evaluates a template of literals, locals and the given members of "path".
func (c *config) text(expr hcl.Expression, paths map[string]string) (string, bool) {
	steps := 0
	var lookup func(hcl.Traversal) (string, bool)
	lookup = func(reference hcl.Traversal) (string, bool) {
		steps++
		if steps > 32 { // Locals may refer to each other in a circle.
			return "", false
		}
		if dir, ok := paths[member(reference, "path")]; ok {
			return dir, true
		}
		return interpolate(c.locals[member(reference, "local")], lookup)
	}
	return interpolate(expr, lookup)
}
