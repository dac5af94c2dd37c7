package model

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/tofu"
)

// A Field is an attribute or a nested block, which JSON does not tell apart.
type Field struct {
	Name   string
	Type   cty.Type     // unless it is Nested
	Nested *tofu.Nested // nil for a plain attribute
	Rule   *Rule        // nil unless the file has one

	Settable, Required, Computed     bool
	Sensitive, WriteOnly, Deprecated bool
	Description                      string
}

// FieldsOf returns a block's fields, by name.
func FieldsOf(b *tofu.Block) []Field {
	fields := make([]Field, 0, len(b.Attributes)+len(b.Blocks))
	for name, a := range b.Attributes {
		fields = append(fields, Field{
			Name: name, Type: a.Type, Nested: a.Nested, Settable: a.Required || a.Optional, Required: a.Required, Computed: a.Computed,
			Sensitive: a.Sensitive, WriteOnly: a.WriteOnly, Deprecated: a.Deprecated, Description: a.Description,
		})
	}
	for name, n := range b.Blocks {
		fields = append(fields, Field{Name: name, Nested: n, Settable: true, Required: n.MinItems > 0, Deprecated: n.Deprecated, Description: n.Description})
	}
	slices.SortFunc(fields, func(a, b Field) int { return strings.Compare(a.Name, b.Name) })
	return fields
}

// InputsOf returns the fields of a nested object that a caller may send.
func InputsOf(b *tofu.Block) []Field {
	return slices.DeleteFunc(FieldsOf(b), func(f Field) bool { return !f.Settable })
}

// OutputsOf returns the fields of a nested object that an answer may hold.
func OutputsOf(b *tofu.Block) []Field {
	return slices.DeleteFunc(FieldsOf(b), func(f Field) bool { return f.WriteOnly })
}

// MembersOf returns the attributes of an object type. One that a caller leaves out is null.
func MembersOf(t cty.Type) []Field {
	var fields []Field
	for _, name := range Sorted(t.AttributeTypes()) {
		fields = append(fields, Field{Name: name, Type: t.AttributeType(name), Settable: true})
	}
	return fields
}

// Single reports whether a nested field is one object, rather than a collection of them.
func (f Field) Single() bool {
	return f.Nested.Nesting == tofu.NestingSingle || f.Nested.Nesting == tofu.NestingGroup
}

func (f Field) ordered() bool { return f.Nested == nil || f.Nested.Nesting != tofu.NestingSet }

// Scalar returns the type of a primitive, or of the primitives in a list or a set.
func (f Field) Scalar() (cty.Type, bool) {
	if f.Nested != nil {
		return cty.NilType, false
	}
	t := f.Type
	if t.IsListType() || t.IsSetType() {
		t = t.ElementType()
	}
	return t, t.IsPrimitiveType()
}

func find(fields []Field, name string) (Field, bool) {
	i, ok := slices.BinarySearchFunc(fields, name, func(f Field, name string) int { return strings.Compare(f.Name, name) })
	if !ok {
		return Field{}, false
	}
	return fields[i], true
}

func names(fields []Field) []string {
	all := make([]string, len(fields))
	for i, f := range fields {
		all[i] = f.Name
	}
	return all
}

// Attribute returns what an object holds under name, or null if v is no object or has none.
func Attribute(v cty.Value, name string) cty.Value {
	if !present(v) || !v.Type().IsObjectType() || !v.Type().HasAttribute(name) {
		return null()
	}
	return v.GetAttr(name)
}

func null() cty.Value          { return cty.NullVal(cty.DynamicPseudoType) }
func present(v cty.Value) bool { return !v.IsNull() && v.IsKnown() }
func keyed(v cty.Value) bool   { return v.Type().IsObjectType() || v.Type().IsMapType() }

// members returns a copy of an object's attributes that is never nil.
func members(v cty.Value) map[string]cty.Value {
	if !present(v) || !keyed(v) || v.LengthInt() == 0 {
		return map[string]cty.Value{}
	}
	return v.AsValueMap()
}
