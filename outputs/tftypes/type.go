// Package tftypes converts between cty values and those of the plugin protocol, which
// terraform-plugin-go's package of the same name holds.
//
// The conversion is exact: a tuple stays a tuple, a number keeps its digits, and a null or an
// unknown value keeps its type. Nothing makes it panic, and no error quotes a value or a key.
package tftypes

import (
	"errors"

	tf "github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"
)

// TypeFromCty returns the protocol's form of a type, in which no attribute is optional.
// It refuses a capsule.
func TypeFromCty(t cty.Type) (tf.Type, error) {
	switch {
	case t == cty.NilType || t == cty.DynamicPseudoType:
		return tf.DynamicPseudoType, nil
	case t == cty.String:
		return tf.String, nil
	case t == cty.Number:
		return tf.Number, nil
	case t == cty.Bool:
		return tf.Bool, nil
	case t.IsObjectType():
		attributes, err := convertMap(t.AttributeTypes(), TypeFromCty)
		return tf.Object{AttributeTypes: attributes}, err
	case t.IsTupleType():
		elements, err := convertSlice(t.TupleElementTypes(), TypeFromCty)
		return tf.Tuple{ElementTypes: elements}, err
	case !t.IsCollectionType():
		return nil, errors.New("the protocol has no capsules")
	}
	element, err := TypeFromCty(t.ElementType())
	switch {
	case t.IsListType():
		return tf.List{ElementType: element}, err
	case t.IsSetType():
		return tf.Set{ElementType: element}, err
	}
	return tf.Map{ElementType: element}, err
}

// TypeToCty returns cty's form of a type, in which no attribute is optional. Nil is dynamic.
func TypeToCty(t tf.Type) cty.Type {
	switch t := t.(type) {
	case nil:
		return cty.DynamicPseudoType
	case tf.List:
		return cty.List(TypeToCty(t.ElementType))
	case tf.Set:
		return cty.Set(TypeToCty(t.ElementType))
	case tf.Map:
		return cty.Map(TypeToCty(t.ElementType))
	case tf.Tuple:
		elements := make([]cty.Type, len(t.ElementTypes))
		for i, element := range t.ElementTypes {
			elements[i] = TypeToCty(element)
		}
		return cty.Tuple(elements)
	case tf.Object:
		attributes := make(map[string]cty.Type, len(t.AttributeTypes))
		for name, attribute := range t.AttributeTypes {
			attributes[name] = TypeToCty(attribute)
		}
		return cty.Object(attributes)
	}
	switch {
	case t.Is(tf.String):
		return cty.String
	case t.Is(tf.Number):
		return cty.Number
	case t.Is(tf.Bool):
		return cty.Bool
	}
	return cty.DynamicPseudoType
}

func convertSlice[A, B any](from []A, convert func(A) (B, error)) (to []B, err error) {
	to = make([]B, len(from))
	for i, item := range from {
		if to[i], err = convert(item); err != nil {
			return nil, err
		}
	}
	return to, nil
}

func convertMap[A, B any](from map[string]A, convert func(A) (B, error)) (to map[string]B, err error) {
	to = make(map[string]B, len(from))
	for key, item := range from {
		if to[key], err = convert(item); err != nil {
			return nil, err
		}
	}
	return to, nil
}
