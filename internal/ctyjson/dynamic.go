package ctyjson

import "github.com/zclconf/go-cty/cty"

// measure returns what it costs to compare a type, and whether it has a dynamic position.
func measure(t cty.Type) (size int64, dynamic bool) {
	size, dynamic = 1, t == cty.DynamicPseudoType
	add := func(part cty.Type) {
		s, d := measure(part)
		size, dynamic = size+s, dynamic || d
	}
	switch {
	case t.IsCollectionType():
		add(t.ElementType())
	case t.IsTupleType():
		for _, element := range t.TupleElementTypes() {
			add(element)
		}
	case t.IsObjectType():
		for name, attribute := range t.AttributeTypes() {
			size += int64(len(name) / 64)
			add(attribute)
		}
	}
	return size, dynamic
}

// unify returns the type that two elements of one collection share: each may
// fill the positions that a null or an empty collection left dynamic in the other.
func (d *Decoder) unify(a, b cty.Type) (_ cty.Type, err error) {
	if err := d.spend(1); err != nil {
		return cty.NilType, err
	}
	switch {
	case a == cty.DynamicPseudoType:
		return b, nil
	case b == cty.DynamicPseudoType, a.IsPrimitiveType() && a == b:
		return a, nil
	case a.IsListType() && b.IsListType():
		element, err := d.unify(a.ElementType(), b.ElementType())
		return cty.List(element), err
	case a.IsSetType() && b.IsSetType():
		element, err := d.unify(a.ElementType(), b.ElementType())
		return cty.Set(element), err
	case a.IsMapType() && b.IsMapType():
		element, err := d.unify(a.ElementType(), b.ElementType())
		return cty.Map(element), err
	case a.IsTupleType() && b.IsTupleType() && a.Length() == b.Length():
		elements := make([]cty.Type, a.Length())
		for i := range elements {
			if elements[i], err = d.unify(a.TupleElementType(i), b.TupleElementType(i)); err != nil {
				return cty.NilType, err
			}
		}
		return cty.Tuple(elements), nil
	case a.IsObjectType() && b.IsObjectType() && len(a.AttributeTypes()) == len(b.AttributeTypes()):
		attributes := make(map[string]cty.Type, len(a.AttributeTypes()))
		for name, attribute := range a.AttributeTypes() {
			if !b.HasAttribute(name) {
				return cty.NilType, mixedTypes()
			}
			if attributes[name], err = d.unify(attribute, b.AttributeType(name)); err != nil {
				return cty.NilType, err
			}
		}
		return cty.Object(attributes), nil
	}
	return cty.NilType, mixedTypes()
}

func mixedTypes() error { return invalid("the elements of one collection have different types") }

// retype gives the nulls and empty collections in v their types from t, which unify returned.
func (d *Decoder) retype(v cty.Value, t cty.Type) (_ cty.Value, err error) {
	size, _ := measure(t)
	if err := d.spend(size); err != nil {
		return cty.NilVal, err
	}
	switch {
	case v.IsNull():
		return cty.NullVal(t), nil
	case v.Type().Equals(t):
		return v, nil
	case v.LengthInt() == 0:
		return empty(t), nil
	case t.IsObjectType() || t.IsMapType():
		members := v.AsValueMap()
		for key, member := range members {
			if t.IsObjectType() {
				members[key], err = d.retype(member, t.AttributeType(key))
			} else {
				members[key], err = d.retype(member, t.ElementType())
			}
			if err != nil {
				return cty.NilVal, err
			}
		}
		if t.IsObjectType() {
			return cty.ObjectVal(members), nil
		}
		return cty.MapVal(members), nil
	}
	elements := v.AsValueSlice()
	for i, element := range elements {
		if t.IsTupleType() {
			elements[i], err = d.retype(element, t.TupleElementType(i))
		} else {
			elements[i], err = d.retype(element, t.ElementType())
		}
		if err != nil {
			return cty.NilVal, err
		}
	}
	switch {
	case t.IsTupleType():
		return cty.TupleVal(elements), nil
	case t.IsListType():
		return cty.ListVal(elements), nil
	}
	return newSet(elements), nil
}
