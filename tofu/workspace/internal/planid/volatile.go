package planid

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/address"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
)

// Volatile is the paths of a Workspace's spec.volatile, in their canonical spelling, sorted.
type Volatile []string

// VolatileOf reads a manifest's spec.volatile.
func VolatileOf(paths []string) Volatile {
	canonical := make(Volatile, len(paths))
	for i, path := range paths {
		canonical[i] = address.Canonical(path)
	}
	slices.Sort(canonical)
	return slices.Compact(canonical)
}

// Cover returns a plan with one constant in the place of each volatile value, and the paths at
// which the plan sets such a value.
func (paths Volatile) Cover(plan *cli.Plan) (covered *cli.Plan, set []string) {
	if len(paths) == 0 {
		return plan, nil
	}
	covered = &cli.Plan{Resources: slices.Clone(plan.Resources), Outputs: slices.Clone(plan.Outputs)}
	blank := func(at string, before, after *cty.Value) {
		root := address.Canonical(at)
		*before = paths.blank(root, *before, func(string) {})
		*after = paths.blank(root, *after, func(path string) { set = append(set, at+strings.TrimPrefix(path, root)) })
	}
	for i := range covered.Resources {
		c := &covered.Resources[i]
		blank(c.Address, &c.Before, &c.After)
	}
	for i := range covered.Outputs {
		c := &covered.Outputs[i]
		blank("output."+c.Name, &c.Before, &c.After)
	}
	return covered, set
}

// blank returns v, which stands at path, without its volatile parts. It tells found of each.
func (paths Volatile) blank(path string, v cty.Value, found func(path string)) cty.Value {
	i, listed := slices.BinarySearch(paths, path)
	switch {
	case listed:
		found(path)
		return cty.StringVal("volatile")
	case path == "" || i == len(paths) || !strings.HasPrefix(paths[i], path) || !isCollection(v):
		return v
	case v.Type().IsObjectType() || v.Type().IsMapType():
		parts := map[string]cty.Value{}
		for key, part := range v.Elements() {
			parts[key.AsString()] = paths.blank(path+address.Step(key), part, found)
		}
		return cty.ObjectVal(parts)
	}
	var parts []cty.Value
	for step, part := range partsOf(v) {
		parts = append(parts, paths.blank(path+step, part, found))
	}
	return cty.TupleVal(parts)
}

// Unstable returns the paths to which this plan and another, which may be nil, give different
// values, although their inputs, their actions and the values before are the same. A path
// ends before a key that mask would hide.
func (p *Candidate) Unstable(store *state.Store, other *Fingerprint, mask func(string) string) (paths []string) {
	if other == nil || len(p.Fingerprint.inputsDiffering(other)) > 0 {
		return nil
	}
	f := newFacts(store, other.Facts)
	differs := func(key, attribute string) bool {
		now, then := p.Fingerprint.Changes[key], other.Changes[key]
		_, changed := then[attribute]
		return changed && now[""] == then[""] && now[attribute].Before == then[attribute].Before && now[attribute] != then[attribute]
	}
	add := func(path, whole string) {
		if mask(path) != path {
			path = whole
		}
		paths = append(paths, path)
	}
	for _, c := range p.Covered.Resources {
		after := attributesOf(c.After)
		for _, name := range sets.SortedKeys(after) {
			if whole := c.Address + attributeStep(name); differs(c.Address, name) {
				for _, path := range f.unforeseen(whole, after[name]) {
					add(outsideSensitive(path, c), whole)
				}
			}
		}
	}
	for _, c := range p.Covered.Outputs {
		switch path := "output." + c.Name; {
		case !differs(path, "value"):
		case c.Sensitive:
			paths = append(paths, path)
		default:
			for _, part := range f.unforeseen(path, c.After) {
				add(part, path)
			}
		}
	}
	return slices.Compact(paths)
}

// outsideSensitive cuts a path where it enters a sensitive value, whose keys are secret too.
func outsideSensitive(path string, c cli.ResourceChange) string {
	for _, sensitive := range c.AfterSensitive {
		var text strings.Builder
		text.WriteString(c.Address)
		for _, step := range sensitive {
			switch step := step.(type) {
			case cty.GetAttrStep:
				text.WriteString(attributeStep(step.Name))
			case cty.IndexStep:
				text.WriteString(address.Step(step.Key))
			}
		}
		if strings.HasPrefix(path, text.String()+".") || strings.HasPrefix(path, text.String()+"[") {
			return text.String()
		}
	}
	return path
}

// VolatileLine returns the line of YAML that lists some paths beside those that a spec has.
func VolatileLine(have, more []string) string {
	var quoted []string
	for _, path := range slices.Concat(have, more) {
		quoted = append(quoted, "'"+strings.ReplaceAll(path, "'", "''")+"'")
	}
	return "volatile: [" + strings.Join(quoted, ", ") + "]"
}
