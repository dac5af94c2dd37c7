package ctyjson

import "github.com/zclconf/go-cty/cty"

const (
	// cty compares the type of every element of a collection, even a null, so a
	// short document can ask for the product of two lengths. maxWork bounds the sum
	// of those products, in parts of types, and of what sets cost.
	maxWork = 1 << 26

	// What an attribute costs that the document leaves out, and so did not pay for in size.
	absentAttributeWork = 64
)

// Decoder gives nodes their types. Use one for a whole document: it bounds the
// work spent on all its values together. The zero Decoder is ready to use.
type Decoder struct {
	work   int64
	weight int64 // what it would cost to compare all values so far
}

// Typed returns the value of an object with the members "value" and "type".
//
// As in OpenTofu, a scalar may arrive as a string and the reverse, an absent
// attribute is null, and a dynamic position holds a value and type of its own.
func (d *Decoder) Typed(n Node) (cty.Value, error) { return d.typed(n, nesting{}) }

func (d *Decoder) spend(work int64) error {
	d.work += work
	if d.work > maxWork {
		return tooLarge("too many elements of too large a type")
	}
	return nil
}

func (d *Decoder) typed(n Node, at nesting) (cty.Value, error) {
	value, hasValue := n.Member("value")
	typeNode, hasType := n.Member("type")
	if !hasValue || !hasType {
		return cty.NilVal, invalid(`an object with "value" and "type" is required`)
	}
	t, err := parseType(typeNode, at)
	if err != nil {
		return cty.NilVal, err
	}
	return d.value(value, t, at)
}

func (d *Decoder) value(n Node, t cty.Type, at nesting) (cty.Value, error) {
	d.weight += 1 + int64(len(n.text)+len(n.key))/64
	switch {
	case n.kind == kindNull:
		return cty.NullVal(t), nil
	case t == cty.DynamicPseudoType:
		return d.typed(n, at)
	case t == cty.String && n.kind < kindArray:
		return cty.StringVal(n.text), nil
	case t == cty.Number && (n.kind == kindNumber || n.kind == kindString):
		v, err := ParseNumber(n.text)
		if err == nil && at.sets > 0 && !v.AsBigFloat().IsInt() {
			d.weight += fractionWeight
		}
		return v, err
	case t == cty.Bool && (n.text == "true" || n.kind == kindString && n.text == "1"):
		return cty.True, nil
	case t == cty.Bool && (n.text == "false" || n.kind == kindString && n.text == "0"):
		return cty.False, nil
	case n.kind == kindArray && (t.IsListType() || t.IsSetType()), n.kind == kindObject && t.IsMapType():
		return d.collection(n, t, at.inside(t.IsSetType()))
	case n.kind == kindArray && t.IsTupleType():
		return d.tuple(n, t.TupleElementTypes(), at.inside(false))
	case n.kind == kindObject && t.IsObjectType():
		return d.object(n, t.AttributeTypes(), at.inside(false))
	}
	return cty.NilVal, invalid("the type is %s, but the value is %s", KindOf(t), n.kind)
}

func (d *Decoder) tuple(n Node, types []cty.Type, at nesting) (_ cty.Value, err error) {
	if len(n.children) != len(types) {
		return cty.NilVal, invalid("the type has %d elements, but the value has %d", len(types), len(n.children))
	}
	values := make([]cty.Value, len(types))
	for i, child := range n.children {
		if values[i], err = d.value(child, types[i], at); err != nil {
			return cty.NilVal, within(step{index: i}, err)
		}
	}
	return cty.TupleVal(values), nil
}

func (d *Decoder) object(n Node, types map[string]cty.Type, at nesting) (_ cty.Value, err error) {
	values := make(map[string]cty.Value, len(n.children))
	for i, child := range n.children {
		t, ok := types[child.key]
		if !ok {
			return cty.NilVal, within(step{index: i, keyed: true}, invalid("the type has no such attribute"))
		}
		if values[child.key], err = d.value(child, t, at); err != nil {
			return cty.NilVal, within(step{index: i, keyed: true, attribute: child.key}, err)
		}
	}
	for name, t := range types {
		if _, ok := values[name]; !ok {
			if err := d.spend(absentAttributeWork + int64(len(name))); err != nil {
				return cty.NilVal, err
			}
			values[name] = cty.NullVal(t)
		}
	}
	return cty.ObjectVal(values), nil
}

func (d *Decoder) collection(n Node, t cty.Type, at nesting) (_ cty.Value, err error) {
	if len(n.children) == 0 {
		return empty(t), nil
	}
	shared := t.ElementType()
	size, dynamic := measure(shared)
	if err := d.spend(size * int64(len(n.children))); err != nil {
		return cty.NilVal, err
	}
	values, weightBefore := make([]cty.Value, len(n.children)), d.weight
	for i, child := range n.children {
		values[i], err = d.value(child, t.ElementType(), at)
		if err == nil && dynamic {
			shared, err = d.unify(shared, values[i].Type())
		}
		if err != nil {
			return cty.NilVal, within(step{index: i, keyed: t.IsMapType()}, err)
		}
	}
	for i := 0; dynamic && i < len(values); i++ {
		if values[i], err = d.retype(values[i], shared); err != nil {
			return cty.NilVal, err
		}
	}
	switch {
	case t.IsListType():
		return cty.ListVal(values), nil
	case t.IsMapType():
		return cty.MapVal(n.byKey(values)), nil
	}
	return d.set(values, d.weight-weightBefore)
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
