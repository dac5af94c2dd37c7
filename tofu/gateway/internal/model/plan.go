package model

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/tofu"
)

type planView struct {
	Action  string          `json:"action"`
	Changes []changeView    `json:"changes"`
	Replace []string        `json:"replace"`
	Unknown []string        `json:"unknown"`
	Current json.RawMessage `json:"current,omitempty"`
	Planned json.RawMessage `json:"planned,omitempty"`

	err error
}

type changeView struct {
	Path      string          `json:"path"`
	Current   json.RawMessage `json:"current,omitempty"`
	Planned   json.RawMessage `json:"planned,omitempty"`
	Sensitive bool            `json:"sensitive,omitempty"`
	Unknown   bool            `json:"unknown,omitempty"`
}

// RenderPlan writes the answer to a dry run of the object with this id.
// The list of changes never holds a sensitive value.
func (t *Type) RenderPlan(id string, plan *tofu.Plan, sensitive bool) (_ []byte, err error) {
	view := planView{Action: string(plan.Action), Changes: []changeView{}, Unknown: []string{}, Replace: t.Forcing(plan)}
	if plan.Action == tofu.NoOp {
		view.Action = "none"
	}
	if !plan.Before.IsNull() {
		if view.Current, err = t.Render(id, plan.Before, sensitive); err != nil {
			return nil, err
		}
	}
	if !plan.After.IsNull() {
		if plan.Action == tofu.Create || plan.Action == tofu.Replace {
			id, view.Unknown = "", append(view.Unknown, "id")
		}
		if view.Planned, err = t.Render(id, plan.After, sensitive); err != nil {
			return nil, err
		}
		view.object(t.Public(t.Outputs), t.public(t.Outputs, plan.Before), t.public(t.Outputs, plan.After), "")
	}
	if view.err != nil {
		return nil, view.err
	}
	return json.Marshal(view)
}

// Forcing returns the paths that force a replacement, less the hidden ones.
// A path stops at a set, whose elements are named by their values, and at what is sensitive.
func (t *Type) Forcing(plan *tofu.Plan) []string {
	paths := []string{}
	for _, path := range plan.ReplacePaths {
		if !t.Hides(path) {
			paths = append(paths, t.FormatPath(path))
		}
	}
	return slices.Compact(paths)
}

// FormatPath writes as much of a provider's path as holds no value.
func (t *Type) FormatPath(path cty.Path) string {
	for i, step := range path {
		if index, ok := step.(cty.IndexStep); ok {
			a := t.Block.AttributeAt(path[:i])
			if !index.Key.Type().IsPrimitiveType() || a != nil && (a.Sensitive || a.WriteOnly) {
				return tofu.FormatPath(t.publicPath(path[:i]))
			}
		}
	}
	return tofu.FormatPath(t.publicPath(path))
}

func (p *planView) object(fields []Field, before, after cty.Value, path string) {
	for _, f := range fields {
		p.field(f, Attribute(before, f.Name), Attribute(after, f.Name), child(path, f.Name))
	}
}

func (p *planView) field(f Field, before, after cty.Value, path string) {
	if before.IsNull() && after.IsNull() || before.RawEquals(after) {
		return
	}
	if !f.Sensitive && present(before) && present(after) && p.descend(f, before, after, path) {
		return
	}
	change := changeView{Path: path, Sensitive: f.Sensitive, Unknown: !after.IsWhollyKnown()}
	if change.Unknown {
		p.Unknown = append(p.Unknown, path)
	}
	if !f.Sensitive {
		change.Current = p.marshal(f.shown(before, false))
		if after.IsKnown() {
			change.Planned = p.marshal(f.shown(after, false))
		}
	}
	p.Changes = append(p.Changes, change)
}

// descend compares the parts of an object, of a map or of a list that keeps its length.
func (p *planView) descend(f Field, before, after cty.Value, path string) bool {
	var element Field
	switch {
	case f.Nested != nil && f.Single():
		p.object(OutputsOf(f.Nested.Block), before, after, path)
		return true
	case f.Nested != nil:
		element.Nested = &tofu.Nested{Block: f.Nested.Block, Nesting: tofu.NestingSingle}
	case f.Type.IsObjectType():
		p.object(MembersOf(f.Type), before, after, path)
		return true
	case f.Type.IsCollectionType():
		element.Type = f.Type.ElementType()
	default:
		return false
	}
	if keyed(after) {
		keys := members(before)
		maps.Copy(keys, members(after))
		was, will := cty.ObjectVal(members(before)), cty.ObjectVal(members(after))
		for _, key := range Sorted(keys) {
			p.field(element, Attribute(was, key), Attribute(will, key), fmt.Sprintf("%s[%q]", path, key))
		}
		return true
	}
	if after.Type().IsSetType() || !f.ordered() || before.LengthInt() != after.LengthInt() {
		return false
	}
	was := before.AsValueSlice()
	for i, will := range after.AsValueSlice() {
		p.field(element, was[i], will, fmt.Sprintf("%s[%d]", path, i))
	}
	return true
}

func (p *planView) marshal(v cty.Value) []byte {
	text, err := ctyjson.Marshal(v)
	if err != nil {
		p.err = err
	}
	return text
}
