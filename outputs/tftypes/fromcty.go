package tftypes

import (
	"errors"

	tf "github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"
)

// FromCty returns the protocol's form of v. The zero Value is a null of no type. It refuses a
// capsule, and a marked value, whose mark would be lost. An unknown value loses its refinements.
func FromCty(v cty.Value) (converted tf.Value, err error) {
	defer refuseOnPanic(&err)
	t, err := TypeFromCty(v.Type())
	if err != nil {
		return tf.Value{}, err
	}
	return fromCty(v, t)
}

func fromCty(v cty.Value, t tf.Type) (tf.Value, error) {
	switch {
	case v.IsMarked():
		return tf.Value{}, errors.New("the protocol has no marks; unmark the value first")
	case v.IsNull():
		return tf.NewValue(t, nil), nil
	case !v.IsKnown():
		return tf.NewValue(t, tf.UnknownValue), nil
	case v.Type() == cty.String:
		return tf.NewValue(t, v.AsString()), nil
	case v.Type() == cty.Number:
		return tf.NewValue(t, v.AsBigFloat()), nil
	case v.Type() == cty.Bool:
		return tf.NewValue(t, v.True()), nil
	}
	items, members := []tf.Value{}, map[string]tf.Value{}
	keyed := v.Type().IsObjectType() || v.Type().IsMapType()
	for key, element := range v.Elements() {
		part, err := fromCty(element, partType(t, key, len(items)))
		switch {
		case err != nil:
			return tf.Value{}, err
		case keyed:
			members[key.AsString()] = part
		default:
			items = append(items, part)
		}
	}
	if keyed {
		return tf.NewValue(t, members), nil
	}
	return tf.NewValue(t, items), nil
}

func partType(t tf.Type, key cty.Value, index int) tf.Type {
	switch t := t.(type) {
	case tf.Object:
		return t.AttributeTypes[key.AsString()]
	case tf.Tuple:
		return t.ElementTypes[index]
	case tf.List:
		return t.ElementType
	case tf.Set:
		return t.ElementType
	}
	return t.(tf.Map).ElementType
}

// refuseOnPanic drops the panic's words: both libraries report a misfit by quoting it.
func refuseOnPanic(err *error) {
	if recover() != nil {
		*err = errors.New("the value does not fit its type")
	}
}
