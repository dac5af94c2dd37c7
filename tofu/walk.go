package tofu

import "github.com/zclconf/go-cty/cty"

func isMapping(t cty.Type) bool  { return t.IsObjectType() || t.IsMapType() }
func isSequence(t cty.Type) bool { return t.IsTupleType() || t.IsListType() || t.IsSetType() }

// present reports whether v can be looked into.
func present(v cty.Value) bool { return v.IsKnown() && !v.IsNull() }

// same reports whether a and b are known to be equal.
func same(a, b cty.Value) bool {
	if a.IsNull() || b.IsNull() {
		return a.IsNull() && b.IsNull()
	}
	equal := a.Equals(b)
	return equal.IsKnown() && equal.True()
}

// member returns an attribute of v, or a null of type t if v has none.
func member(v cty.Value, name string, t cty.Type) cty.Value {
	if present(v) && v.Type().IsObjectType() && v.Type().HasAttribute(name) {
		return v.GetAttr(name)
	}
	return cty.NullVal(t)
}

// element returns what a list, map, tuple or object holds under key, or else a null.
func element(v, key cty.Value) cty.Value {
	switch t := v.Type(); {
	case !present(v):
	case t.IsObjectType() && key.Type() == cty.String:
		return member(v, key.AsString(), cty.DynamicPseudoType)
	case (t.IsListType() || t.IsTupleType() || t.IsMapType()) && v.HasIndex(key).True():
		return v.Index(key)
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

func empty(t cty.Type) cty.Value {
	switch {
	case t.IsListType():
		return cty.ListValEmpty(t.ElementType())
	case t.IsSetType():
		return cty.SetValEmpty(t.ElementType())
	}
	return cty.MapValEmpty(t.ElementType())
}

func zip(keys []string, values []cty.Value) map[string]cty.Value {
	m := make(map[string]cty.Value, len(keys))
	for i, key := range keys {
		m[key] = values[i]
	}
	return m
}

// mapMembers builds an object of the block from what two functions make of the members of v.
func (b *Block) mapMembers(v cty.Value,
	attribute func(name string, a *Attribute, v cty.Value) cty.Value,
	block func(name string, n *Nested, v cty.Value) cty.Value,
) cty.Value {
	types := b.ImpliedType().AttributeTypes()
	values := make(map[string]cty.Value, len(types))
	for name, a := range b.Attributes {
		values[name] = attribute(name, a, member(v, name, a.Type))
	}
	for name, n := range b.Blocks {
		values[name] = block(name, n, member(v, name, types[name]))
	}
	return cty.ObjectVal(values)
}

// mapObjects replaces each object in v that is neither null nor unknown.
func (n *Nested) mapObjects(v cty.Value, f func(key, object cty.Value) cty.Value) cty.Value {
	switch {
	case !present(v):
		return v
	case n.single():
		return f(cty.NilVal, v)
	case !v.CanIterateElements() || v.LengthInt() == 0:
		return v
	}
	t := v.Type()
	var keys []string
	var values []cty.Value
	for key, object := range v.Elements() {
		if isMapping(t) {
			keys = append(keys, key.AsString())
		}
		if present(object) {
			object = f(key, object)
		}
		values = append(values, object)
	}
	switch {
	case t.IsTupleType():
		return cty.TupleVal(values)
	case t.IsObjectType():
		return cty.ObjectVal(zip(keys, values))
	case n.ImpliedType().HasDynamicTypes() && !unify(values):
		return v
	case t.IsListType():
		return cty.ListVal(values)
	case t.IsMapType():
		return cty.MapVal(zip(keys, values))
	}
	return cty.SetVal(values)
}

// without makes null every attribute of v, at any depth, that drop picks.
func (b *Block) without(v cty.Value, drop func(*Attribute) bool) cty.Value {
	if !present(v) || !b.has(drop) {
		return v
	}
	nested := func(_ string, n *Nested, v cty.Value) cty.Value {
		return n.mapObjects(v, func(_, object cty.Value) cty.Value { return n.without(object, drop) })
	}
	return b.mapMembers(v, func(name string, a *Attribute, v cty.Value) cty.Value {
		switch {
		case drop(a):
			return cty.NullVal(a.Type)
		case a.Nested != nil:
			return nested(name, a.Nested, v)
		}
		return v
	}, nested)
}

// has reports whether match picks an attribute at any depth.
func (b *Block) has(match func(*Attribute) bool) bool {
	for _, a := range b.Attributes {
		if match(a) || a.Nested != nil && a.Nested.has(match) {
			return true
		}
	}
	for _, n := range b.Blocks {
		if n.has(match) {
			return true
		}
	}
	return false
}

func isWriteOnly(a *Attribute) bool { return a.WriteOnly }
func isComputed(a *Attribute) bool  { return a.Computed }

// Configurable returns an object's value without the attributes that only the provider
// sets: a first configuration for an imported object. The provider may still refuse it,
// for example if it filled in two attributes that exclude each other.
func (b *Block) Configurable(v cty.Value) cty.Value {
	v = b.without(v, func(a *Attribute) bool { return !a.Required && !a.Optional })
	// The older SDK declares every id optional, yet refuses a value for it.
	if id := b.Attributes["id"]; id != nil && id.Computed && present(v) {
		values := v.AsValueMap()
		values["id"] = cty.NullVal(id.Type)
		return cty.ObjectVal(values)
	}
	return v
}

// AttributeAt returns the attribute that path leads to or into, or nil if it ends at a
// block or at nothing. Of nested attributes it returns the innermost.
func (b *Block) AttributeAt(path cty.Path) *Attribute {
	var found *Attribute
	keyed := false // the next step picks an element
	for _, step := range path {
		name, ok := step.(cty.GetAttrStep)
		if !ok || keyed {
			keyed = false
			continue
		}
		nested := b.Blocks[name.Name]
		found = b.Attributes[name.Name]
		if found != nil {
			nested = found.Nested
		}
		if nested == nil {
			break
		}
		b, keyed = nested.Block, nested.Nesting == NestingMap
	}
	return found
}

// withEmptyBlocks turns null blocks, which the older SDK returns, into absent ones.
func (b *Block) withEmptyBlocks(v cty.Value) cty.Value {
	if len(b.Blocks) == 0 {
		return v
	}
	return b.mapMembers(v,
		func(_ string, _ *Attribute, v cty.Value) cty.Value { return v },
		func(_ string, n *Nested, v cty.Value) cty.Value {
			if v.IsNull() {
				return n.absent()
			}
			return n.mapObjects(v, func(_, object cty.Value) cty.Value { return n.withEmptyBlocks(object) })
		})
}
