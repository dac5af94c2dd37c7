package tftypes

import (
	"errors"
	"maps"
	"math/big"
	"slices"

	tf "github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

var errMixed = errors.New("the elements of a list, set or map must all have one type")

// ToCty returns cty's form of v. The zero Value is a null of no type.
//
// A dynamic position takes the type of what it holds. A list, set or map of dynamic elements
// takes the type that they share, and so do its nulls; mixed types are an error. An optional
// attribute that is absent is null.
func ToCty(v tf.Value) (converted cty.Value, err error) {
	defer refuseOnPanic(&err)
	return toCty(v)
}

func toCty(v tf.Value) (cty.Value, error) {
	switch {
	case v.IsNull():
		return cty.NullVal(TypeToCty(v.Type())), nil
	case !v.IsKnown():
		return cty.UnknownVal(TypeToCty(v.Type())), nil
	}
	var (
		text    string
		number  big.Float
		flag    bool
		items   []tf.Value
		members map[string]tf.Value
	)
	switch {
	case v.As(&text) == nil:
		return cty.StringVal(text), nil
	case v.As(&number) == nil:
		return cty.NumberVal(&number), nil
	case v.As(&flag) == nil:
		return cty.BoolVal(flag), nil
	case v.As(&items) == nil:
		return sequence(v.Type(), items)
	case v.As(&members) == nil:
		return mapping(v.Type(), members)
	}
	return cty.NilVal, errors.New("the value is of no known kind")
}

func sequence(t tf.Type, items []tf.Value) (cty.Value, error) {
	values, err := convertSlice(items, toCty)
	if err != nil {
		return cty.NilVal, err
	}
	empty, full := cty.ListValEmpty, cty.ListVal
	switch t.(type) {
	case tf.List:
	case tf.Set:
		empty, full = cty.SetValEmpty, cty.SetVal
	default:
		return cty.TupleVal(values), nil
	}
	if len(values) == 0 {
		return empty(TypeToCty(t).ElementType()), nil
	}
	if values, err = convertSlice(values, toSharedType(values)); err != nil {
		return cty.NilVal, err
	}
	return full(values), nil
}

func mapping(t tf.Type, members map[string]tf.Value) (cty.Value, error) {
	values, err := convertMap(members, toCty)
	if err != nil {
		return cty.NilVal, err
	}
	switch t := t.(type) {
	case tf.Map:
		if len(values) == 0 {
			return cty.MapValEmpty(TypeToCty(t.ElementType)), nil
		}
		if values, err = convertMap(values, toSharedType(slices.Collect(maps.Values(values)))); err != nil {
			return cty.NilVal, err
		}
		return cty.MapVal(values), nil
	case tf.Object:
		for name := range t.OptionalAttributes {
			if _, present := values[name]; !present {
				values[name] = cty.NullVal(TypeToCty(t.AttributeTypes[name]))
			}
		}
	}
	return cty.ObjectVal(values), nil
}

// toSharedType returns the conversion to the type that values have in common.
func toSharedType(values []cty.Value) func(cty.Value) (cty.Value, error) {
	shared := cty.DynamicPseudoType
	for _, v := range values {
		shared = fill(shared, v.Type())
	}
	return func(v cty.Value) (cty.Value, error) {
		if v.Type().Equals(shared) {
			return v, nil
		}
		if !fill(v.Type(), shared).Equals(shared) {
			return cty.NilVal, errMixed
		}
		if v, err := convert.Convert(v, shared); err == nil {
			return v, nil
		}
		return cty.NilVal, errMixed
	}
}

// fill replaces each dynamic position of t by what other has there.
func fill(t, other cty.Type) cty.Type {
	switch {
	case t == cty.DynamicPseudoType:
		return other
	case !t.HasDynamicTypes():
	case t.IsListType() && other.IsListType():
		return cty.List(fill(t.ElementType(), other.ElementType()))
	case t.IsSetType() && other.IsSetType():
		return cty.Set(fill(t.ElementType(), other.ElementType()))
	case t.IsMapType() && other.IsMapType():
		return cty.Map(fill(t.ElementType(), other.ElementType()))
	case t.IsTupleType() && other.IsTupleType() && t.Length() == other.Length():
		elements := slices.Clone(t.TupleElementTypes())
		for i := range elements {
			elements[i] = fill(elements[i], other.TupleElementType(i))
		}
		return cty.Tuple(elements)
	case t.IsObjectType() && other.IsObjectType():
		attributes := maps.Clone(t.AttributeTypes())
		for name := range attributes {
			if other.HasAttribute(name) {
				attributes[name] = fill(attributes[name], other.AttributeType(name))
			}
		}
		return cty.Object(attributes)
	}
	return t
}
