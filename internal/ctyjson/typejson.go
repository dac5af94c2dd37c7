package ctyjson

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// maxSetDepth is low because cty sorts a set whenever it looks into it, and looks
// into the elements to compare them: the cost multiplies with each level.
const maxSetDepth = 6

// nesting counts the levels around a position.
type nesting struct{ depth, sets int }

func (n nesting) inside(set bool) nesting {
	n.depth++
	if set {
		n.sets++
	}
	return n
}

func (n nesting) check() error {
	switch {
	case n.depth > MaxDepth:
		return tooDeep()
	case n.sets > maxSetDepth:
		return tooLarge("sets are nested more than %d levels deep", maxSetDepth)
	}
	return nil
}

func parseType(n Node, at nesting) (cty.Type, error) {
	if err := at.check(); err != nil {
		return cty.NilType, err
	}
	switch name, _ := n.Text(); name {
	case "string":
		return cty.String, nil
	case "number":
		return cty.Number, nil
	case "bool":
		return cty.Bool, nil
	case "dynamic":
		return cty.DynamicPseudoType, nil
	}
	if n.kind != kindArray || len(n.children) < 2 {
		return cty.NilType, invalidType()
	}
	name, argument, extra := n.children[0].text, n.children[1], n.children[2:]
	switch {
	case name == "object" && argument.kind == kindObject && len(extra) <= 1:
		return parseObjectType(argument, extra, at.inside(false))
	case len(extra) > 0:
	case name == "list":
		element, err := parseType(argument, at.inside(false))
		return cty.List(element), err
	case name == "set":
		element, err := parseType(argument, at.inside(true))
		return cty.Set(element), err
	case name == "map":
		element, err := parseType(argument, at.inside(false))
		return cty.Map(element), err
	case name == "tuple" && argument.kind == kindArray:
		elements := make([]cty.Type, len(argument.children))
		for i, child := range argument.children {
			var err error
			if elements[i], err = parseType(child, at.inside(false)); err != nil {
				return cty.NilType, err
			}
		}
		return cty.Tuple(elements), nil
	}
	return cty.NilType, invalidType()
}

// parseObjectType checks the list of optional attributes and drops it: it
// belongs to constraints, and libraries panic when they meet it on a value.
func parseObjectType(attributes Node, optional []Node, at nesting) (_ cty.Type, err error) {
	types := make(map[string]cty.Type, len(attributes.children))
	for _, child := range attributes.children {
		if types[child.key], err = parseType(child, at); err != nil {
			return cty.NilType, err
		}
	}
	for _, names := range optional {
		if names.kind != kindArray {
			return cty.NilType, invalidType()
		}
		for _, name := range names.children {
			if _, ok := types[cty.NormalizeString(name.text)]; !ok || name.kind != kindString {
				return cty.NilType, invalid("the type calls an attribute optional that it does not declare")
			}
		}
	}
	return cty.Object(types), nil
}

func invalidType() error { return invalid("the type is not one that OpenTofu writes") }

// AppendType writes the type of v as OpenTofu does.
func AppendType(b []byte, v cty.Value) ([]byte, error) {
	if v.Type() == cty.NilType {
		return append(b, `"dynamic"`...), nil
	}
	return appendType(b, v.Type(), nesting{})
}

func appendType(b []byte, t cty.Type, at nesting) (_ []byte, err error) {
	if err := at.check(); err != nil {
		return nil, err
	}
	at = at.inside(t.IsSetType())
	switch {
	case t.IsPrimitiveType() || t == cty.DynamicPseudoType:
		return append(b, `"`+t.FriendlyName()+`"`...), nil
	case t.IsCollectionType():
		b, err = appendType(append(b, `["`+KindOf(t)+`",`...), t.ElementType(), at)
		return append(b, ']'), err
	case t.IsTupleType():
		b = append(b, `["tuple",[`...)
		for i, element := range t.TupleElementTypes() {
			if b, err = appendType(comma(b, i), element, at); err != nil {
				return nil, err
			}
		}
		return append(b, "]]"...), nil
	case t.IsObjectType():
		b = append(b, `["object",{`...)
		for i, name := range slices.Sorted(maps.Keys(t.AttributeTypes())) {
			if b, err = AppendString(comma(b, i), name); err != nil {
				return nil, err
			}
			if b, err = appendType(append(b, ':'), t.AttributeTypes()[name], at); err != nil {
				return nil, err
			}
		}
		return append(b, "}]"...), nil
	}
	return nil, invalid("a capsule cannot be written as JSON")
}

// KindOf names the outermost level of a type, such as "list" or "string", and so no attribute.
func KindOf(t cty.Type) string {
	switch {
	case t == cty.NilType:
		return "dynamic"
	case t.IsListType():
		return "list"
	case t.IsSetType():
		return "set"
	case t.IsMapType():
		return "map"
	}
	return t.FriendlyName()
}
