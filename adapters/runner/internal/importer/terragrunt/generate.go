package terragrunt

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/adapters/runner/internal/importer/estate"
	"github.com/nigari-dev/nigari/adapters/runner/internal/importer/partial"
	"github.com/nigari-dev/nigari/internal/filetree"
)

// holes are the parts of a generated file that only a run knows. In its text each has a name,
// so that the text can be parsed.
type holes []cty.Value

var holeName = regexp.MustCompile(`__hole(\d+)__`)

func withHoles(contents cty.Value) (text string, h holes) {
	parts := []cty.Value{contents}
	if later := partial.AsLater(contents); later != nil && later.Parts != nil {
		parts = later.Parts
	}
	for _, part := range parts {
		literal, known := partial.String(part)
		if !known {
			literal = fmt.Sprintf("__hole%d__", len(h))
			h = append(h, part)
		}
		text += literal
	}
	return text, h
}

// eval evaluates an expression of the text. A hole in a string is a part of it, and one outside
// holds source text, such as jsonencode gives.
func (h holes) eval(e hclsyntax.Expression) cty.Value {
	names := map[string]cty.Value{}
	for i, hole := range h {
		names[fmt.Sprintf("__hole%d__", i)] = partial.Apply(e.Range(), "jsondecode", hole)
	}
	return h.fill(partial.Scope{Names: names, Budget: &partial.Budget{}, Call: func(_ hcl.Range, _ string, args []cty.Value) (cty.Value, bool) {
		for i, arg := range args {
			args[i] = h.fill(arg)
		}
		return cty.NilVal, false
	}}.Eval(e))
}

func (h holes) fill(v cty.Value) cty.Value {
	return mapStrings(v, func(text string) cty.Value {
		var parts []cty.Value
		for i, between := range holeName.Split(text, -1) {
			if i > 0 {
				n, _ := strconv.Atoi(holeName.FindAllStringSubmatch(text, i)[i-1][1])
				parts = append(parts, append(h[:len(h):len(h)], cty.NilVal)[min(n, len(h))])
			}
			parts = append(parts, cty.StringVal(between))
		}
		if len(parts) == 3 && holeName.FindString(text) == text && partial.AsLater(parts[1]) != nil {
			return parts[1]
		}
		return partial.Template(hcl.Range{}, parts...)
	})
}

func mapStrings(v cty.Value, f func(string) cty.Value) cty.Value {
	switch {
	case partial.IsObject(v):
		attributes := partial.Attributes(v)
		for name, item := range attributes {
			attributes[name] = mapStrings(item, f)
		}
		return cty.ObjectVal(attributes)
	case partial.IsList(v):
		items := v.AsValueSlice()
		for i, item := range items {
			items[i] = mapStrings(item, f)
		}
		return cty.TupleVal(items)
	case !v.IsNull() && v.Type() == cty.String:
		return f(v.AsString())
	}
	return v
}

func (c *conversion) generate() {
	for _, b := range c.config.either("generate") {
		if c.text(b, "disable") == "true" {
			continue
		}
		path := filepath.ToSlash(filepath.Clean(c.text(b, "path")))
		contents := b.value("contents")
		exists := c.module.has(path) || estate.IsFile(c.onDisk(filepath.Join(c.dir, path)))
		switch fault := partial.FaultIn(contents); {
		case exists && c.text(b, "if_exists") == "skip":
			continue
		case path == "." || !filepath.IsLocal(path):
			c.lose(b.at, "the file of %q is left out, since its path is not one within the module; add it to generate", b.name)
			continue
		case fault != nil:
			c.lose(fault.At, "the file %s is left out: %s", path, fault.Text)
			continue
		}
		c.unit.read[c.onDisk(filepath.Join(c.dir, path))] = true
		text, h := withHoles(contents)
		body, problem := estate.Parse(path, []byte(text))
		isHCL := problem == nil && estate.IsModuleFile(path)
		switch {
		case isHCL && !c.module.has(path) && (isOnlyBackend(body) || c.providers(b.at, body, h)):
		case len(h) == 0:
			c.notePaths(b.at, contents)
			c.addFile(b.at, path, text)
		case isHCL:
			c.addFile(b.at, path, c.throughVariables(b.at, path, text, h))
		default:
			c.lose(b.at, "the file %s is left out, since its text depends on a secret, a command or an output; write it in a hook or in the module", path)
		}
	}
}

func (c *conversion) addFile(at hcl.Range, path, text string) {
	c.w.Spec.In("generate")[path] = text
	if name := strings.TrimSuffix(path, ".json"); name != "terraform.tfvars" && !strings.HasSuffix(name, ".auto.tfvars") {
		return
	}
	names := slices.Collect(maps.Keys(partial.Attributes(partial.Apply(at, "jsondecode", cty.StringVal(text)))))
	if body, problem := estate.Parse(path, []byte(text)); problem == nil {
		names = slices.Collect(maps.Keys(body.Attributes))
	}
	for _, name := range names {
		c.hidden[name] = true
	}
}

func isOnlyBackend(body *hclsyntax.Body) bool {
	return len(body.Blocks) == 1 && len(body.Blocks[0].Body.Attributes) == 0 && len(body.Blocks[0].Body.Blocks) == 1 &&
		estate.BackendIn(body, evalAlone) != nil
}

// throughVariables returns a file of the module in which each hole is a variable, and sets those.
func (c *conversion) throughVariables(at hcl.Range, path, text string, h holes) string {
	prefix := notInVariable.ReplaceAllString("generated_"+strings.TrimSuffix(path, filepath.Ext(path))+"_", "_")
	tokens, _ := hclsyntax.LexConfig([]byte(text), path, hcl.InitialPos)
	var out strings.Builder
	end := 0
	for _, token := range tokens {
		form := "$${var." + prefix + "$1}"
		if token.Type == hclsyntax.TokenIdent {
			form = "jsondecode(var." + prefix + "$1)"
		}
		out.WriteString(text[end:token.Range.Start.Byte] + holeName.ReplaceAllString(string(token.Bytes), form))
		end = token.Range.End.Byte
	}
	for i, hole := range h {
		name := prefix + strconv.Itoa(i)
		fmt.Fprintf(&out, "\nvariable %q { type = string }", name)
		c.setVariable(name, at, hole)
	}
	if _, problem := estate.Parse(path, []byte(out.String())); problem != nil {
		c.lose(at, "%s does not parse with variables in the place of what only a run knows; correct it in generate", path)
	}
	return out.String() + "\n"
}

// ofHashiCorp are providers whose source no module has to state.
var ofHashiCorp = strings.Fields("archive aws awscc azuread azurerm consul google google-beta helm http kubernetes local nomad null random time tls vault")

// providers makes Providers of a file that has nothing else, and reports whether it could.
func (c *conversion) providers(at hcl.Range, body *hclsyntax.Body, h holes) bool {
	var all []map[string]cty.Value
	for _, b := range body.Blocks {
		settings, ok := flatten(b.Body, h, "")
		if !ok || b.Type != "provider" || len(b.Labels) != 1 || c.providerSource(b.Labels[0]) == "" || !partial.Known(settings["alias"], settings["version"]) {
			return false
		}
		all = append(all, settings)
	}
	for i, settings := range all {
		name := body.Blocks[i].Labels[0]
		spec := estate.Map{"source": c.providerSource(name)}
		for _, key := range slices.Sorted(maps.Keys(settings)) {
			v := mapStrings(settings[key], c.forAnyUnit)
			if key == "alias" || key == "version" {
				spec[key], _ = partial.String(settings[key])
			} else if partial.Known(v) {
				place, path := spec.In("config"), strings.Split(key, ".")
				for _, step := range path[:len(path)-1] {
					place = place.In(step)
				}
				place[path[len(path)-1]] = plain(v)
			} else if text, ok := c.expression(at, v); ok {
				spec.In("expressions")[key] = text
			}
		}
		if alias, _ := spec["alias"].(string); alias != "" {
			name += "-" + alias
		}
		c.useProvider(spec, name)
	}
	return len(all) > 0
}

// useProvider names a Provider for its kind, and for as much of the unit's path as tells it from the others.
func (c *conversion) useProvider(spec estate.Map, name string) {
	var names []string
	for part := range strings.SplitSeq(c.w.Name, "-") {
		names = append(names, name)
		name += "-" + part
	}
	c.w.Spec.Add("providers", estate.Map{"name": c.estate.Provider(spec, append(names, name)...)})
}

// providerSource returns "" unless it is sure that a Provider of that source gets that local name.
func (c *conversion) providerSource(name string) string {
	for _, need := range c.module.declared.Providers {
		if need.Root && need.Name == name && need.Source != "hashicorp/"+name {
			if strings.HasSuffix(need.Source, "/"+name) {
				return need.Source
			}
			return ""
		}
	}
	if slices.Contains(ofHashiCorp, name) {
		return "hashicorp/" + name
	}
	return ""
}

// flatten returns a block's attributes by paths such as default_tags.tags. It fails on what a
// Provider cannot say: a reference into the module, or a block that is repeated or has a label.
func flatten(body *hclsyntax.Body, h holes, prefix string) (map[string]cty.Value, bool) {
	all := map[string]cty.Value{}
	for name, attribute := range body.Attributes {
		all[prefix+name] = h.eval(attribute.Expr)
	}
	for _, b := range body.Blocks {
		inner, ok := flatten(b.Body, h, prefix+b.Type+".")
		if !ok || len(b.Labels) > 0 || len(estate.Blocks(body, b.Type)) > 1 || body.Attributes[b.Type] != nil {
			return nil, false
		}
		if len(inner) == 0 {
			all[prefix+b.Type] = cty.EmptyObjectVal
		}
		maps.Copy(all, inner)
	}
	return all, partial.FaultIn(slices.Collect(maps.Values(all))...) == nil
}

// forAnyUnit puts a label in the place of the unit's own path or name, so that units can share a Provider.
func (c *conversion) forAnyUnit(text string) cty.Value {
	label := func(key, value string) cty.Value {
		if value == c.w.Name {
			return partial.Later{Text: "workspace.name", IsString: true}.Value()
		}
		c.w.Labels[key] = value
		return partial.Later{Text: "workspace.labels." + key, IsString: true}.Value()
	}
	path := estate.Relative(c.config.root, c.dir)
	before, after, found := strings.Cut(text, path)
	switch {
	case path == ".":
	case text == path:
		return label("path", path)
	case text == filepath.Base(c.dir):
		return label("unit", text)
	case found && strings.Contains(path, "/"):
		return partial.Template(hcl.Range{}, cty.StringVal(before), label("path", path), cty.StringVal(after))
	}
	return cty.StringVal(text)
}

// ownFiles carries over the files of the unit's folder, which Terragrunt copies over the module.
func (c *conversion) ownFiles() {
	dir := c.onDisk(c.dir)
	if dir == c.module.dir {
		return
	}
	// Files of variables come first, since -var-file wins over them.
	given, _ := c.w.Spec["varFiles"].([]any)
	delete(c.w.Spec, "varFiles")
	names := filetree.VariableFiles(dir)
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(strings.Count(a, ".auto."), strings.Count(b, ".auto.")) })
	for _, name := range names {
		c.addVarFile(c.start(), filepath.Join(dir, name))
	}
	for _, file := range given {
		c.w.Spec.Add("varFiles", file)
	}
	var others []string
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		name := estate.Relative(dir, path)
		switch {
		case err != nil:
			c.lose(c.start(), "its folder cannot be read: %v", err)
		case path == dir:
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || path == c.module.dir || c.units[path] != nil || len(estate.ModuleFiles(path)) > 0):
			return fs.SkipDir
		case entry.IsDir() || strings.HasPrefix(entry.Name(), ".") || c.unit.read[path] || strings.Contains(name, ".tfstate"):
		case estate.IsModuleFile(name):
			c.copyFile(c.start(), path, name)
		case !slices.Contains([]string{".hcl", ".md"}, filepath.Ext(name)):
			others = append(others, name)
		}
		return nil
	})
	// Only a file that something names is copied into a manifest, since another may be a secret.
	mentions := fmt.Sprint(c.w.Spec["generate"])
	for _, in := range c.inputs {
		if partial.FaultIn(in.value) == nil {
			mentions += partial.Text(in.value)
		}
	}
	for _, file := range estate.ModuleFiles(c.module.dir) {
		data, _ := estate.ReadFile(file)
		mentions += string(data)
	}
	mentions = strings.ReplaceAll(mentions, filepath.ToSlash(dir)+"/", "\x00")
	others = slices.DeleteFunc(others, func(name string) bool {
		return (strings.Contains(mentions, `"`+name) || strings.Contains(mentions, "/"+name)) && c.copyFile(c.start(), filepath.Join(dir, name), name)
	})
	if len(others) > 0 {
		c.advise(c.start(), "nothing names %s, which Terragrunt copied beside the module; add any that it reads to generate",
			strings.Join(others[:min(len(others), 5)], ", ")+strings.Repeat(" and more", min(len(others)/6, 1)))
	}
}

// copyFile puts a file's text into generate, and reports whether it could.
func (c *conversion) copyFile(at hcl.Range, file, name string) bool {
	const limit = 64 << 10
	data, err := estate.ReadFile(file)
	if err != nil || len(data) > limit || !isText(data) {
		c.lose(at, "%s is left out, since it is no short text; move it into the module", name)
		return false
	}
	c.unit.read[file] = true
	c.w.Spec.In("generate")[name] = string(data)
	c.advise(at, "%s was copied into generate; edit it there from now on", name)
	return true
}
