package model

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/tofu"
)

// A block that occurs at most once is an array to the provider, to rules and in records. This file
// converts it to an object and back, for patches and for an API whose callers see it as one.

func (f Field) atMostOnce() bool {
	return f.Nested != nil && f.Nested.MaxItems == 1 && (f.Nested.Nesting == tofu.NestingList || f.Nested.Nesting == tofu.NestingSet)
}

// Public returns fields as the API's callers see them.
func (t *Type) Public(fields []Field) []Field {
	if t.folded == nil {
		return fields
	}
	fields = slices.Clone(fields)
	for i, f := range fields {
		if n := t.folded.Blocks[f.Name]; n != nil {
			fields[i].Nested = n
		}
	}
	return fields
}

func (t *Type) public(fields []Field, v cty.Value) cty.Value {
	if t.folded == nil {
		return v
	}
	return fold(fields, v)
}

// foldedBlock returns a schema in which each block that occurs at most once is a single object.
func foldedBlock(b *tofu.Block) *tofu.Block {
	folded := &tofu.Block{Attributes: b.Attributes, Blocks: maps.Clone(b.Blocks), Description: b.Description, Deprecated: b.Deprecated}
	for name, n := range b.Blocks {
		own := *n
		own.Block = foldedBlock(n.Block)
		if (Field{Nested: n}).atMostOnce() {
			own.Nesting = tofu.NestingSingle
		}
		folded.Blocks[name] = &own
	}
	return folded
}

// sole returns the item of an array of one, null for an empty array, and anything else as it is.
func sole(v cty.Value) cty.Value {
	switch {
	case !isArray(v) || v.LengthInt() > 1:
		return v
	case v.LengthInt() == 0:
		return null()
	}
	return v.AsValueSlice()[0]
}

func isArray(v cty.Value) bool  { return present(v) && !keyed(v) && v.CanIterateElements() }
func isObject(v cty.Value) bool { return present(v) && v.Type().IsObjectType() }

// rewrite returns an object after change has had it, and each nested object that change leaves in it.
// What has the wrong shape stays as it is, for validation to report.
func rewrite(fields []Field, v cty.Value, change func(fields []Field, members map[string]cty.Value)) cty.Value {
	if !isObject(v) {
		return v
	}
	result := members(v)
	change(fields, result)
	for _, f := range fields {
		value := result[f.Name]
		if f.Nested == nil || !present(value) {
			continue
		}
		inner := FieldsOf(f.Nested.Block)
		if f.Single() || f.atMostOnce() && isObject(value) {
			result[f.Name] = rewrite(inner, value, change)
		} else {
			result[f.Name] = mapped(value, func(element cty.Value) cty.Value { return rewrite(inner, element, change) })
		}
	}
	return cty.ObjectVal(result)
}

func fold(fields []Field, v cty.Value) cty.Value {
	return rewrite(fields, v, func(fields []Field, object map[string]cty.Value) {
		for _, f := range fields {
			if value, ok := object[f.Name]; ok && f.atMostOnce() {
				object[f.Name] = sole(value)
			}
		}
	})
}

// Unfold turns each object that stands for a block that occurs at most once into an array of one.
func (t *Type) Unfold(v cty.Value) cty.Value {
	return rewrite(t.Inputs, v, func(fields []Field, object map[string]cty.Value) {
		for _, f := range fields {
			if f.atMostOnce() && isObject(object[f.Name]) {
				object[f.Name] = cty.TupleVal([]cty.Value{object[f.Name]})
			}
		}
	})
}

// Patch merges a patch into a spec. An object reaches into a block that occurs at most once,
// and an array replaces it.
func (t *Type) Patch(spec, patch cty.Value) cty.Value {
	return t.Unfold(Merge(foldFor(t.Inputs, spec, patch), patch))
}

// foldFor folds only the blocks that a patch reaches into, so that the others stay as they were sent.
func foldFor(fields []Field, spec, patch cty.Value) cty.Value {
	result := members(spec)
	for _, f := range fields {
		value, change := result[f.Name], Attribute(patch, f.Name)
		if f.Nested == nil || !present(value) || !isObject(change) {
			continue
		}
		inner := FieldsOf(f.Nested.Block)
		if f.Single() || f.atMostOnce() {
			result[f.Name] = foldFor(inner, sole(value), change)
		} else if keyed(value) {
			elements := members(value)
			for key, element := range elements {
				elements[key] = foldFor(inner, element, Attribute(change, key))
			}
			result[f.Name] = cty.ObjectVal(elements)
		}
	}
	return cty.ObjectVal(result)
}

// publicPath drops the indexes of the blocks that callers see as objects.
func (t *Type) publicPath(path cty.Path) (public cty.Path) {
	block, single := t.folded, false
	for _, step := range path {
		attribute, named := step.(cty.GetAttrStep)
		if named || !single {
			public = append(public, step)
		}
		single = false
		if named && block != nil {
			n := block.Blocks[attribute.Name]
			block = nil
			if n != nil {
				block, single = n.Block, n.Nesting == tofu.NestingSingle
			}
		}
	}
	return public
}
