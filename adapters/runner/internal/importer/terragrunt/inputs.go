package terragrunt

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/adapters/runner/internal/importer/estate"
	"github.com/nigari-dev/nigari/adapters/runner/internal/importer/partial"
	"github.com/nigari-dev/nigari/internal/environ"
	"github.com/nigari-dev/nigari/internal/filetree"
	"github.com/nigari-dev/nigari/tofu/module"
)

type input struct {
	value cty.Value
	at    hcl.Range
}

func (c *conversion) gatherInputs(ctx context.Context) {
	for _, l := range slices.Backward(c.config.inputs) {
		for name, v := range c.spread(ctx, l.at, l.get()) {
			if later, both := c.inputs[name]; !both {
				c.inputs[name] = input{v, l.at}
			} else if l.deep {
				c.inputs[name] = input{mergeDeeply(later.at, v, later.value), later.at}
			}
		}
	}
}

// spread returns inputs by name. Where all of a parent's outputs are among them, its module has the names.
func (c *conversion) spread(ctx context.Context, at hcl.Range, v cty.Value) map[string]cty.Value {
	all, later := partial.Attributes(v), partial.AsLater(v)
	switch {
	case v.IsNull() || partial.IsObject(v):
		return all
	case partial.FaultIn(v) != nil:
		c.lose(partial.FaultIn(v).At, "the inputs are left out: %s", partial.FaultIn(v).Text)
		return all
	case later != nil && later.Merged != nil:
		for _, part := range later.Merged {
			maps.Copy(all, c.spread(ctx, at, part))
		}
		return all
	case later != nil && later.Text == reference(parentMark, strings.Trim(later.Text, parentMark)):
		if u := c.unitAt(strings.Trim(later.Text, parentMark)); u != nil && u.fault == nil && c.moduleOf(ctx, u).dir != "" {
			for name := range c.moduleOf(ctx, u).declared.Outputs {
				all[name] = partial.Later{Text: later.Text + partial.Step(name)}.Value()
			}
			return all
		}
	}
	c.lose(at, "some inputs are left out, since their names are not known before a run; add each to expressions")
	return all
}

// variables returns those of the module with the files that are added to it, or nil if they are not known.
func (c *conversion) variables() map[string]module.Variable {
	if c.module.dir == "" || c.module.declared.Malformed != "" {
		return nil
	}
	all := map[string]module.Variable{}
	maps.Copy(all, c.module.declared.Variables)
	for name, text := range c.w.Spec.In("generate") {
		if !estate.IsModuleFile(name) {
			continue
		}
		data := []byte(text.(string))
		body, problem := estate.Parse(name, data)
		if problem != nil {
			return nil
		}
		for _, b := range estate.Blocks(body, "variable") {
			variable := all[append(b.Labels, "")[0]]
			if declared := b.Body.Attributes["type"]; declared != nil {
				variable.Type = string(declared.Expr.Range().SliceBytes(data))
			}
			all[append(b.Labels, "")[0]] = variable
		}
	}
	return all
}

// writeInputs gives the module what Terragrunt's TF_VAR_ variables gave it.
func (c *conversion) writeInputs() {
	if c.module.dir != "" {
		for _, name := range filetree.VariableFiles(c.module.dir) {
			c.hide(c.start(), filepath.Join(c.module.dir, name))
		}
	}
	variables := c.variables()
	// The caller's own TF_VAR_ variables win over inputs, and are all that can give a required one that has none.
	for name, variable := range variables {
		_, given := c.inputs[name]
		_, set := environ.Lookup(c.Env, "TF_VAR_"+name)
		if !c.hidden[name] && !c.forced[name] && (set || variable.Required && !given) {
			c.inputs[name] = input{c.secret(c.start(), "TF_VAR_"+name, ""), c.start()}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.inputs)) {
		in := c.inputs[name]
		variable, declared := variables[name]
		switch {
		case c.hidden[name] && !c.forced[name]:
			c.advise(in.at, "the input %q is not needed: a file of variables overrides it", name)
		case variables != nil && !declared:
			c.advise(in.at, "the input %q is not needed where the module has no such variable", name)
		case declared:
			c.setVariable(name, in.at, throughEnvironment(in, variable.Type))
		default:
			c.setVariable(name, in.at, in.value)
		}
	}
}

func (c *conversion) setVariable(name string, at hcl.Range, v cty.Value) {
	if fault := partial.FaultIn(v); fault != nil {
		c.lose(fault.At, "the input %q is left out: %s", name, fault.Text)
		return
	}
	c.notePaths(at, v)
	// In vars, a null would remove its key.
	if partial.Known(v) && !hasNull(v) {
		c.w.Spec.In("vars")[name] = plain(v)
		if at.Filename != c.onDisk(c.file) {
			c.w.Origins[name] = at.Filename
		}
	} else if text, ok := c.expression(at, v); ok {
		c.w.Spec.In("expressions")[name] = text
	}
}

func (c *conversion) notePaths(at hcl.Range, v cty.Value) {
	text := strings.ReplaceAll(partial.Text(v), parentMark+c.config.root, "")
	if strings.Contains(text, filepath.ToSlash(c.config.root)) {
		c.advise(at, "a value holds an absolute path, as under Terragrunt; on a server, use a path from the module and module.include")
	}
}

func hasNull(v cty.Value) bool {
	return v.IsNull() || v.CanIterateElements() && slices.ContainsFunc(v.AsValueSlice(), hasNull)
}

// throughEnvironment returns what OpenTofu makes of an input in a TF_VAR_ variable: it keeps the
// text for a variable of a primitive type or of none, and reads it as HCL for any other.
func throughEnvironment(in input, declaredType string) cty.Value {
	v, later := in.value, partial.AsLater(in.value)
	text, isPrimitive := partial.String(v)
	switch declaredType {
	case "number", "bool":
		return v
	case "", "string":
		switch {
		case partial.IsList(v) || partial.IsObject(v):
			return partial.Apply(in.at, "jsonencode", v)
		case declaredType == "" && isPrimitive:
			return cty.StringVal(text)
		case declaredType == "" && later != nil && !later.IsString:
			return partial.Apply(in.at, "try", partial.Apply(in.at, "tostring", v), partial.Apply(in.at, "jsonencode", v))
		}
	default:
		if later != nil && later.IsString {
			return partial.Apply(in.at, "jsondecode", v)
		}
		if isPrimitive {
			body, problem := estate.Parse("", []byte("value = "+text))
			if problem == nil && body.Attributes["value"] != nil {
				if parsed := evalAlone(body.Attributes["value"].Expr); partial.Known(parsed) {
					return parsed
				}
			}
		}
	}
	return v
}

func evalAlone(e hclsyntax.Expression) cty.Value {
	return partial.Scope{Budget: &partial.Budget{}}.Eval(e)
}

// hide records the variables that a file sets, since any file wins over Terragrunt's inputs.
func (c *conversion) hide(at hcl.Range, file string) {
	for name := range partial.Attributes(c.readVariables(at, file, &c.budget)) {
		c.hidden[name] = true
	}
}

func (c *conversion) addVarFile(at hcl.Range, file string) {
	c.unit.read[file] = true
	c.hide(at, file)
	c.w.Spec.Add("varFiles", estate.Path(file))
}
