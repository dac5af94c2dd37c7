package model

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/tofu"
)

// These are the steps by which a spec is guessed for an imported object. Many providers hold "", 0,
// false or an empty collection for what is unset, and refuse the same values as settings.

func blank(v cty.Value) bool {
	return empty(v) || v.RawEquals(cty.False) || v.Type() == cty.Number && v.RawEquals(cty.Zero)
}

func empty(v cty.Value) bool {
	return v.IsNull() || v.RawEquals(cty.StringVal("")) || v.IsKnown() && v.CanIterateElements() && v.LengthInt() == 0
}

func without(fields []Field, v cty.Value, unwanted func(Field, cty.Value) bool) cty.Value {
	return rewrite(fields, v, func(fields []Field, object map[string]cty.Value) {
		for _, f := range fields {
			if value, ok := object[f.Name]; ok && unwanted(f, value) {
				delete(object, f.Name)
			}
		}
	})
}

func withoutEmpty(fields []Field, v cty.Value) cty.Value {
	return without(fields, v, func(f Field, v cty.Value) bool { return !f.Required && empty(v) })
}

// WithoutBlanks drops the optional attributes that are "", 0, false or empty.
func (t *Type) WithoutBlanks(spec cty.Value) cty.Value {
	return without(t.Inputs, spec, func(f Field, v cty.Value) bool { return !f.Required && blank(v) && !isObject(v) || emptyMap(f, v) })
}

// emptyMap tells {} for a map from {} for a block, whose presence may mean something.
func emptyMap(f Field, v cty.Value) bool { return f.Nested == nil && !f.Required && empty(v) }

// WithoutOptionalComputed drops the attributes that the provider keeps as they are when they are not set.
func (t *Type) WithoutOptionalComputed(spec cty.Value) cty.Value {
	return without(t.Inputs, spec, func(f Field, _ cty.Value) bool { return f.Computed })
}

// WithoutRefused drops one optional attribute that the provider complains of, and reports whether
// there was one. Of two that exclude each other it drops a blank one, or else the later by name,
// which keeps name rather than name_prefix.
func (t *Type) WithoutRefused(spec cty.Value, refusal *tofu.Error, onlyBlank bool) (cty.Value, bool) {
	diagnostics := slices.Clone(refusal.Diagnostics)
	slices.SortFunc(diagnostics, func(a, b tofu.Diagnostic) int {
		return -slices.Compare([]byte(labelPath(a.Path)), []byte(labelPath(b.Path)))
	})
	for _, blankOnly := range []bool{true, onlyBlank} {
		for _, d := range diagnostics {
			if less := dropAt(t.Inputs, spec, d.Path, blankOnly); !same(less, spec) {
				return less, true
			}
		}
	}
	return spec, false
}

// dropAt drops the optional attribute that a path leads to, from every element on the way.
func dropAt(fields []Field, v cty.Value, path cty.Path, onlyBlank bool) cty.Value {
	path = slices.DeleteFunc(slices.Clone(path), func(step cty.PathStep) bool {
		_, named := step.(cty.GetAttrStep)
		return !named
	})
	if len(path) == 0 || !isObject(v) {
		return v
	}
	first, _ := path[0].(cty.GetAttrStep)
	f, known := find(fields, first.Name)
	result := members(v)
	switch value := result[f.Name]; {
	case !known || value.IsNull():
	case f.Nested != nil && len(path) > 1 && f.Single():
		result[f.Name] = dropAt(InputsOf(f.Nested.Block), value, path[1:], onlyBlank)
	case f.Nested != nil && len(path) > 1:
		result[f.Name] = mapped(value, func(element cty.Value) cty.Value {
			return dropAt(InputsOf(f.Nested.Block), element, path[1:], onlyBlank)
		})
	case !f.Required && (blank(value) || !onlyBlank):
		delete(result, f.Name)
	}
	return cty.ObjectVal(result)
}

// Restore takes from whole the attributes that a plan would change for lack of them, such as a false
// whose default is true. It reports whether there were any.
func (t *Type) Restore(spec, whole cty.Value, plan *tofu.Plan) (cty.Value, bool) {
	result, nested := members(spec), withoutEmpty(t.Inputs, whole)
	for _, f := range t.Inputs {
		before, after, value := Attribute(plan.Before, f.Name), Attribute(plan.After, f.Name), Attribute(whole, f.Name)
		if value.IsNull() || !after.IsKnown() || same(f.plain(before), f.plain(cty.UnknownAsNull(after))) {
			continue
		}
		result[f.Name] = value
		if less := Attribute(nested, f.Name); f.Nested != nil && !less.IsNull() {
			result[f.Name] = less
		}
	}
	return cty.ObjectVal(result), !same(cty.ObjectVal(result), spec)
}
