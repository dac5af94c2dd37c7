package model

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
)

// Render writes what a caller sees of an object, as JSON. A resource's id is the one given,
// or null if that is empty. Unknown values are null. The object may be of an earlier schema.
func (t *Type) Render(id string, object cty.Value, sensitive bool) ([]byte, error) {
	result := members(t.public(t.Outputs, shown(t.Outputs, object, sensitive)))
	if !t.Data {
		result["id"] = null()
		if id != "" {
			result["id"] = cty.StringVal(id)
		}
	}
	return ctyjson.Marshal(cty.ObjectVal(result))
}

// Alike reports whether two objects differ in nothing but what is sensitive.
func (t *Type) Alike(a, b cty.Value) bool {
	fields := OutputsOf(t.Block)
	return same(shown(fields, a, false), shown(fields, b, false))
}

func shown(fields []Field, v cty.Value, sensitive bool) cty.Value {
	if !present(v) || !v.Type().IsObjectType() {
		return null()
	}
	result := make(map[string]cty.Value, len(fields))
	for _, f := range fields {
		if sensitive || !f.Sensitive {
			result[f.Name] = f.shown(Attribute(v, f.Name), sensitive)
		}
	}
	return cty.ObjectVal(result)
}

func (f Field) shown(v cty.Value, sensitive bool) cty.Value {
	switch {
	case !present(v):
		return null()
	case f.Nested == nil && v.IsWhollyKnown():
		return v
	case f.Nested == nil:
		return cty.UnknownAsNull(v)
	case f.Single():
		return shown(OutputsOf(f.Nested.Block), v, sensitive)
	}
	fields := OutputsOf(f.Nested.Block)
	return mapped(v, func(element cty.Value) cty.Value { return shown(fields, element, sensitive) })
}
