package ctyjson

import "github.com/zclconf/go-cty/cty"

// Unmarshal reads plain JSON: arrays as tuples, objects as objects, and null as a null
// of no type. It refuses trailing data, a repeated key and text that is not valid Unicode.
func Unmarshal(data []byte) (cty.Value, error) {
	s := scanBytes(data)
	n, err := s.Node()
	if err == nil {
		err = s.End()
	}
	if err != nil {
		return cty.NilVal, err
	}
	return n.implied(0)
}

func (n Node) implied(depth int) (_ cty.Value, err error) {
	if depth > MaxDepth {
		return cty.NilVal, tooDeep()
	}
	switch n.kind {
	case kindNull:
		return cty.NullVal(cty.DynamicPseudoType), nil
	case kindBool:
		return cty.BoolVal(n.text == "true"), nil
	case kindNumber:
		return ParseNumber(n.text)
	case kindString:
		return cty.StringVal(n.text), nil
	}
	values := make([]cty.Value, len(n.children))
	for i, child := range n.children {
		if values[i], err = child.implied(depth + 1); err != nil {
			return cty.NilVal, within(step{index: i, keyed: n.kind == kindObject}, err)
		}
	}
	if n.kind == kindArray {
		return cty.TupleVal(values), nil
	}
	return cty.ObjectVal(n.byKey(values)), nil
}

// byKey pairs the keys of an object with the values made from its members.
func (n Node) byKey(values []cty.Value) map[string]cty.Value {
	members := make(map[string]cty.Value, len(values))
	for i, v := range values {
		members[n.children[i].key] = v
	}
	return members
}
