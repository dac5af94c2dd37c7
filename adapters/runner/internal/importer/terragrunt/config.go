package terragrunt

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/adapters/runner/internal/importer/estate"
	"github.com/nigari-dev/nigari/adapters/runner/internal/importer/partial"
)

// A setting is an attribute. It is evaluated when it is first asked for, so that files can refer
// to each other in any order.
type setting struct {
	at  hcl.Range
	get func() cty.Value
}

// A block is one of a file's. Those in others have kinds such as "terraform.before_hook", and
// the file's own attributes are in one of the kind "".
type block struct {
	kind, name string
	at         hcl.Range
	settings   map[string]setting
	// patch is the autoinclude block of a stack's unit.
	patch *hclsyntax.Body
}

// value returns null for a setting, or a block, that is not there.
func (b *block) value(name string) cty.Value {
	if b == nil || b.settings[name].get == nil {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	return b.settings[name].get()
}

func (b *block) fields() partial.Fields {
	fields := partial.Fields{}
	for name, s := range b.settings {
		fields[name] = s.get
	}
	return fields
}

// A layer is one file's inputs.
type layer struct {
	setting
	// deep is set if later layers are merged into it at every depth.
	deep bool
}

// A config is a file with all that it includes.
type config struct {
	blocks []*block
	inputs []layer // the later wins
	locals partial.Fields
	scope  *partial.Scope
	// root is the folder of its first include, or its own.
	root string
}

func (c *config) all(kind string) []*block {
	return slices.DeleteFunc(slices.Clone(c.blocks), func(b *block) bool { return b.kind != kind })
}

func (c *config) one(kind string) *block { return append(c.all(kind), nil)[0] }

// An include is a file that another includes.
type include struct {
	name, file, strategy string
}

// A reading is the evaluation of one file with its includes, for a unit.
type reading struct {
	*reader
	unit     *unit
	dir      string // what get_terragrunt_dir() gives
	depth    int
	includes []include
	// dependencies and features are those of all its files together.
	dependencies, features partial.Fields
}

func (r *reader) parse(at hcl.Range, file string) (*hclsyntax.Body, *partial.Fault) {
	file = r.onDisk(file)
	if r.bodies[file] == nil {
		data, err := estate.ReadFile(file)
		if err != nil {
			return nil, &partial.Fault{At: at, Text: err.Error()}
		}
		if strings.HasSuffix(file, ".json") {
			return nil, &partial.Fault{At: hcl.Range{Filename: file}, Text: "HCL's JSON syntax is not read", Ours: true}
		}
		body, problem := estate.Parse(file, data)
		if problem != nil {
			return nil, &partial.Fault{At: *problem.Subject, Text: problem.Summary}
		}
		r.bodies[file] = body
	}
	return r.bodies[file], nil
}

func (r *reader) read(u *unit, file string, depth int) (*config, *partial.Fault) {
	body, fault := r.parse(hcl.Range{Filename: file}, file)
	if fault != nil {
		return nil, fault
	}
	g := &reading{reader: r, unit: u, dir: filepath.Dir(file), depth: depth, dependencies: partial.Fields{}, features: partial.Fields{}}
	exposed := partial.Fields{}
	own := g.file(file, body, nil)
	var parents []*config
	for _, b := range own.all("include") {
		path, ok := partial.String(b.value("path"))
		if !ok {
			return nil, cmp.Or(partial.FaultIn(b.value("path")), &partial.Fault{At: b.at, Text: "the include's path is not written in the files; " + nameIt, Ours: true})
		}
		strategy, _ := partial.String(b.value("merge_strategy"))
		in := include{name: b.name, file: from(g.dir, path), strategy: strategy}
		body, fault := r.parse(b.at, in.file)
		if fault != nil {
			return nil, fault
		}
		parent := g.file(in.file, body, &in)
		if nested := parent.one("include"); nested != nil {
			return nil, &partial.Fault{At: nested.at, Text: "an included file cannot include another"}
		}
		r.included[in.file] = true
		g.includes, parents = append(g.includes, in), append(parents, parent)
		exposed[in.name] = func() cty.Value { return g.expose(parent) }
	}
	own.scope.Names["include"] = exposed.Value()
	if bare := exposed[""]; bare != nil && len(exposed) == 1 {
		own.scope.Names["include"] = bare()
	}
	c := own
	for i, parent := range slices.Backward(parents) {
		if strategy := g.includes[i].strategy; strategy != "no_merge" {
			c = merge(parent, c, strings.HasPrefix(strategy, "deep"))
		}
	}
	if depth == 0 && u.patch != nil {
		patch := g.file(u.patch.SrcRange.Filename, u.patch, nil)
		maps.Copy(patch.scope.Names, u.stack.Names)
		patch.scope.Names["dependency"], patch.scope.Call = g.dependencies.Value(), u.stack.Call
		c = merge(c, patch, false)
	} else if file := filepath.Join(g.dir, "terragrunt.autoinclude.hcl"); depth == 0 && estate.IsFile(r.onDisk(file)) {
		u.lose(hcl.Range{Filename: file}, "this file is not read; import the stack that generated it")
	}
	c.root = g.dir
	if len(parents) > 0 {
		c.root = filepath.Dir(g.includes[0].file)
	}
	// A file that is not merged still sees its own blocks.
	for _, each := range append(parents, c) {
		for _, b := range each.all("dependency") {
			g.dependencies[b.name] = func() cty.Value { return g.dependency(b) }
		}
		for _, b := range each.all("feature") {
			g.features[b.name] = partial.Fields{"value": func() cty.Value {
				u.advise(b.at, "the feature %q is fixed at its default", b.name)
				return b.value("default")
			}}.Value
		}
	}
	return c, nil
}

// file prepares one file's settings. in is nil unless the file is included.
func (g *reading) file(path string, body *hclsyntax.Body, in *include) *config {
	c := &config{locals: partial.Fields{}}
	scope := &partial.Scope{Budget: &g.unit.budget, Names: map[string]cty.Value{
		"local": c.locals.Value(), "dependency": g.dependencies.Value(), "feature": g.features.Value(), "values": g.unit.values,
	}}
	scope.Call, c.scope = functions{reading: g, file: path, in: in}.call, scope
	var add func(kind, name string, at hcl.Range, body *hclsyntax.Body)
	add = func(kind, name string, at hcl.Range, body *hclsyntax.Body) {
		b := &block{kind: kind, name: name, at: at, settings: map[string]setting{}}
		for name, get := range scope.Lazily(body.Attributes) {
			b.settings[name] = setting{body.Attributes[name].SrcRange, get}
		}
		if kind == "locals" {
			maps.Copy(c.locals, b.fields())
			return
		}
		c.blocks = append(c.blocks, b)
		for _, inner := range body.Blocks {
			if kind == "unit" && inner.Type == "autoinclude" {
				b.patch = inner.Body
				continue
			}
			add(strings.TrimPrefix(kind+"."+inner.Type, "."), append(inner.Labels, "")[0], inner.DefRange(), inner.Body)
		}
	}
	add("", "", hcl.Range{Filename: path}, body)
	top := c.blocks[0].settings
	if inputs, ok := top["inputs"]; ok {
		c.inputs = []layer{{setting: inputs}}
		delete(top, "inputs")
	}
	return c
}

// merge follows Terragrunt's rules for an include: the child's block replaces the parent's of the
// same kind and name, but for the few whose settings are merged.
func merge(parent, child *config, deep bool) *config {
	c := &config{locals: child.locals, scope: child.scope}
	for _, l := range parent.inputs {
		c.inputs = append(c.inputs, layer{l.setting, deep})
	}
	c.inputs = append(c.inputs, child.inputs...)
	c.blocks = slices.DeleteFunc(slices.Clone(parent.blocks), func(b *block) bool {
		return !deep && strings.HasPrefix(b.kind, "errors") && child.one("errors") != nil
	})
	for _, b := range child.blocks {
		i := slices.IndexFunc(c.blocks, func(old *block) bool { return old.kind == b.kind && old.name == b.name })
		switch {
		case i < 0 || b.kind == "dependencies":
			c.blocks = append(c.blocks, b)
		case b.kind == "" || b.kind == "terraform" || deep && slices.Contains([]string{"dependency", "feature", "exclude"}, b.kind):
			merged := *b
			merged.settings = maps.Clone(c.blocks[i].settings)
			for name, s := range b.settings {
				if old, both := merged.settings[name]; both && deep && b.kind != "" {
					get := s.get
					s.get = func() cty.Value { return mergeDeeply(s.at, old.get(), get()) }
				}
				merged.settings[name] = s
			}
			c.blocks[i] = &merged
		default:
			c.blocks[i] = b
		}
	}
	return c
}

func mergeDeeply(at hcl.Range, old, latest cty.Value) cty.Value {
	switch {
	case partial.IsObject(old) && partial.IsObject(latest):
		merged := partial.Attributes(old)
		for name, v := range partial.Attributes(latest) {
			if before, both := merged[name]; both {
				v = mergeDeeply(at, before, v)
			}
			merged[name] = v
		}
		return cty.ObjectVal(merged)
	case partial.IsList(old) && partial.IsList(latest):
		return cty.TupleVal(append(old.AsValueSlice(), latest.AsValueSlice()...))
	case partial.IsList(old) && partial.AsLater(latest) != nil, partial.IsList(latest) && partial.AsLater(old) != nil:
		return partial.Apply(at, "concat", old, latest)
	case partial.IsObject(old) && partial.AsLater(latest) != nil, partial.IsObject(latest) && partial.AsLater(old) != nil:
		return partial.Refuse(at, "a deep merge with a map that only a run knows has no equivalent; write it with merge() in expressions")
	}
	return latest
}

// expose returns a config as read_terragrunt_config and an exposed include give it.
func (g *reading) expose(c *config) cty.Value {
	all := partial.Fields{"locals": c.locals.Value}
	named := map[string]partial.Fields{}
	for _, b := range c.blocks {
		switch b.kind {
		case "":
			maps.Copy(all, b.fields())
		case "terraform", "remote_state", "dependencies":
			all[b.kind] = b.fields().Value
		case "generate", "dependency", "unit", "stack", "feature":
			if named[b.kind] == nil {
				named[b.kind] = partial.Fields{}
				all[b.kind] = named[b.kind].Value
			}
			named[b.kind][b.name] = b.fields().Value
			if b.kind == "dependency" {
				named[b.kind][b.name] = func() cty.Value { return g.dependency(b) }
			}
		}
	}
	if len(c.inputs) > 0 {
		all["inputs"] = func() cty.Value {
			inputs := c.inputs[len(c.inputs)-1].get()
			for _, l := range slices.Backward(c.inputs[:len(c.inputs)-1]) {
				if l.deep {
					inputs = mergeDeeply(l.at, l.get(), inputs)
				} else {
					inputs = partial.Apply(l.at, "merge", l.get(), inputs)
				}
			}
			return inputs
		}
	}
	return all.Value()
}

// dependency returns what dependency.NAME stands for.
func (g *reading) dependency(b *block) cty.Value {
	fields := b.fields()
	fields["outputs"] = func() cty.Value {
		if isMocked(b) {
			return b.value("mock_outputs")
		}
		path, ok := partial.String(b.value("config_path"))
		if !ok {
			return partial.Refuse(b.at, "the dependency's config_path is not written in the files; %s", nameIt)
		}
		return g.outputs(parentDir(g.dir, path))
	}
	return fields.Value()
}

// isMocked reports whether Terragrunt never reads a dependency's real outputs.
func isMocked(b *block) bool {
	enabled, _ := partial.String(b.value("enabled"))
	skipped, _ := partial.String(b.value("skip_outputs"))
	return enabled == "false" || skipped == "true"
}

func parentDir(dir, path string) string {
	if path = from(dir, path); strings.HasSuffix(path, ".hcl") && !isDir(path) {
		return filepath.Dir(path)
	}
	return path
}

func (r *reader) outputs(dir string) cty.Value {
	members, isStack := r.stacks[dir]
	if !isStack {
		return partial.Later{Text: reference(parentMark, dir)}.Value()
	}
	fields := partial.Fields{}
	for name, member := range members {
		if member != dir {
			fields[name] = func() cty.Value { return r.outputs(member) }
		}
	}
	return fields.Value()
}

// An expression's text holds each reference to a parent or a secret between two marks, until the
// expression is written down. So only those in use become dependencies and keys of the Secret.
// No literal holds a mark, since it is written with escapes.
const (
	parentMark = "\x00"
	secretMark = "\x01"
)

func reference(mark, name string) string {
	return mark + strings.NewReplacer(parentMark, "", secretMark, "").Replace(name) + mark
}

// nameIt is the remedy where a setting must be known now.
const nameIt = "write it out, or name its environment variable with --literal-env"

// known returns a setting that must be known now, or notes why it is not and returns null.
func (u *unit) known(b *block, name string) cty.Value {
	v := b.value(name)
	if fault := partial.FaultIn(v); fault != nil {
		u.lose(fault.At, "%s is left out: %s", name, fault.Text)
	} else if !partial.Known(v) {
		u.lose(b.settings[name].at, "%s is left out, since it depends on a secret, a command or an output; %s", name, nameIt)
	} else {
		return v
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

func (u *unit) text(b *block, name string) string {
	text, _ := partial.String(u.known(b, name))
	return text
}

func (u *unit) texts(b *block, name string) (texts []string) {
	if v := u.known(b, name); partial.IsList(v) {
		for _, item := range v.AsValueSlice() {
			text, _ := partial.String(item)
			texts = append(texts, text)
		}
	}
	return texts
}

// blocksOf makes blocks of a setting such as `remote_state = {…}`, which is another way to write one.
func blocksOf(kind string, s setting) (blocks []*block) {
	named := map[string]cty.Value{"": s.get()}
	if kind == "generate" {
		named = partial.Attributes(s.get())
	}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		b := &block{kind: kind, name: name, at: s.at, settings: map[string]setting{}}
		for key, v := range partial.Attributes(named[name]) {
			b.settings[key] = setting{s.at, func() cty.Value { return v }}
		}
		blocks = append(blocks, b)
	}
	return blocks
}

// either returns the blocks of a kind that may also be written as a setting. A block wins.
func (c *config) either(kind string) []*block {
	blocks := c.all(kind)
	if s, ok := c.one("").settings[kind]; ok {
		for _, b := range blocksOf(kind, s) {
			if !slices.ContainsFunc(blocks, func(other *block) bool { return other.name == b.name }) {
				blocks = append(blocks, b)
			}
		}
	}
	return blocks
}
