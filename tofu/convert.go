package tofu

import (
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/nigari-dev/nigari/internal/ctyjson"
)

const (
	// cty compares all elements of a set that hash alike, as numbers do that share ten digits.
	maxCollisions = 1 << 15

	// Finding the type that several others share takes quadratic time.
	maxMixedTypes = 64
)

type elementFunc func(v cty.Value, path cty.Path) cty.Value

// value converts v to t. Unlike cty's own conversion it takes linear time, bounds numbers,
// makes absent attributes null, and reports every problem with its path.
func (c *conformer) value(v cty.Value, t cty.Type, path cty.Path) cty.Value {
	v, ok := c.admit(v, path)
	switch {
	case !ok:
		return v
	case v.IsNull() && (t != cty.DynamicPseudoType || v.Type() == cty.NilType):
		return cty.NullVal(t)
	case v.IsNull():
		return v
	case t == cty.DynamicPseudoType:
		t = v.Type()
	}
	switch {
	case t.IsPrimitiveType():
		return c.primitive(v, t, path)
	case t.IsCollectionType():
		return c.collection(v, t, path, func(v cty.Value, path cty.Path) cty.Value { return c.value(v, t.ElementType(), path) })
	case t.IsObjectType():
		return c.object(v, t, path)
	case t.IsTupleType():
		return c.tuple(v, t.TupleElementTypes(), path)
	}
	return c.refuse(path, "a capsule cannot be sent to a provider")
}

func (c *conformer) mismatch(path cty.Path, want string, v cty.Value) cty.Value {
	got := "null"
	switch t := v.Type(); {
	case v.IsNull():
	case isSequence(t):
		got = "a list"
	case isMapping(t):
		got = "an object"
	default:
		got = "a " + t.FriendlyName()
	}
	return c.refuse(path, "%s is required, not %s", want, got)
}

func (c *conformer) primitive(v cty.Value, t cty.Type, path cty.Path) cty.Value {
	switch from := v.Type(); {
	case from == cty.String && !utf8.ValidString(v.AsString()):
		return c.refuse(path, "the string is not valid UTF-8")
	case from == t:
		return v
	case from == cty.String && t == cty.Number:
		number, err := ctyjson.ParseNumber(v.AsString())
		if err != nil {
			return c.refuse(path, "%v", err)
		}
		return number
	case from.IsPrimitiveType() && t == cty.String:
		text, err := ctyjson.Marshal(v)
		if err != nil {
			return c.refuse(path, "%v", err)
		}
		return cty.StringVal(string(text))
	case from == cty.String:
		if b, err := convert.Convert(v, cty.Bool); err == nil {
			return b
		}
	}
	return c.mismatch(path, "a "+t.FriendlyName(), v)
}

func (c *conformer) object(v cty.Value, t cty.Type, path cty.Path) cty.Value {
	given, ok := c.members(v, t, path)
	if !ok {
		return cty.DynamicVal
	}
	values := make(map[string]cty.Value, len(given))
	for _, name := range slices.Sorted(maps.Keys(t.AttributeTypes())) {
		values[name] = c.value(given[name], t.AttributeType(name), path.GetAttr(name))
	}
	return cty.ObjectVal(values)
}

func (c *conformer) tuple(v cty.Value, types []cty.Type, path cty.Path) cty.Value {
	if !isSequence(v.Type()) {
		return c.mismatch(path, "a list", v)
	}
	if v.LengthInt() != len(types) {
		return c.refuse(path, "exactly %d elements are required, not %d", len(types), v.LengthInt())
	}
	values := v.AsValueSlice()
	for i := range values {
		values[i] = c.value(values[i], types[i], path.IndexInt(i))
	}
	return cty.TupleVal(values)
}

// elements converts each element of v. The keys are nil unless v is a map or an object.
func (c *conformer) elements(v cty.Value, path cty.Path, each elementFunc) (keys []string, values []cty.Value) {
	for it := v.ElementIterator(); it.Next() && !c.exhausted(); {
		key, element := it.Element()
		if isMapping(v.Type()) {
			keys = append(keys, key.AsString())
		} else {
			key = cty.NumberIntVal(int64(len(values)))
		}
		values = append(values, each(element, path.Index(key)))
	}
	return keys, values
}

// structure makes a tuple or an object, whose elements need not share a type.
func (c *conformer) structure(v cty.Value, path cty.Path, each elementFunc) cty.Value {
	keys, values := c.elements(v, path, each)
	if isMapping(v.Type()) {
		return cty.ObjectVal(zip(keys, values))
	}
	return cty.TupleVal(values)
}

func (c *conformer) collection(v cty.Value, t cty.Type, path cty.Path, each elementFunc) cty.Value {
	v, ok := c.admit(v, path)
	switch {
	case !ok:
		return v
	case t.IsMapType() && !isMapping(v.Type()):
		return c.mismatch(path, "an object", v)
	case !t.IsMapType() && !isSequence(v.Type()):
		return c.mismatch(path, "a list", v)
	}
	keys, values := c.elements(v, path, each)
	switch {
	case len(c.problems) > 0:
		return cty.DynamicVal
	case len(values) == 0:
		return empty(t)
	case t.HasDynamicTypes() && !unify(values):
		return c.refuse(path, "all elements must have the same type")
	case t.IsListType():
		return cty.ListVal(values)
	case t.IsMapType():
		return cty.MapVal(zip(keys, values))
	}
	return c.set(values, path)
}

func (c *conformer) set(values []cty.Value, path cty.Path) cty.Value {
	alike := make(map[int]int, len(values))
	for _, v := range values {
		hash := v.Hash()
		c.collisions += alike[hash]
		alike[hash]++
	}
	if c.collisions > maxCollisions {
		return c.refuse(path, "the set has too many elements that are equal or nearly so")
	}
	return cty.SetVal(values)
}

// unify converts values to one type, if there is one.
func unify(values []cty.Value) bool {
	var types []cty.Type
	for _, v := range values {
		if !slices.ContainsFunc(types, v.Type().Equals) {
			types = append(types, v.Type())
			if len(types) > maxMixedTypes {
				return false
			}
		}
	}
	if len(types) == 1 {
		return true
	}
	// A null of no type takes that of the others, rather than make them all dynamic.
	types = slices.DeleteFunc(types, cty.DynamicPseudoType.Equals)
	shared, _ := convert.UnifyUnsafe(types)
	if shared == cty.NilType {
		return false
	}
	for i, v := range values {
		converted, err := recovering(func() (cty.Value, error) { return convert.Convert(v, shared) })
		if err != nil {
			return false
		}
		values[i] = converted
	}
	return cty.CanListVal(values)
}
