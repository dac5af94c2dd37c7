// Package ctytest generates arbitrary cty values for property tests.
package ctytest

import (
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"
)

const maxDepth, maxLength = 3, 4

// Value generates any value that a state can hold: known, unmarked and finite, of any [Type].
func Value() *rapid.Generator[cty.Value] {
	return rapid.Custom(func(t *rapid.T) cty.Value { return ValueOf(Type().Draw(t, "type")).Draw(t, "value") })
}

// Type generates types of every kind but capsules, with dynamic positions and awkward attribute names.
func Type() *rapid.Generator[cty.Type] {
	return rapid.Custom(func(t *rapid.T) cty.Type { return drawType(t, maxDepth) })
}

// ValueOf generates values of exactly the given type. Any position may be null, and a dynamic one always is.
func ValueOf(ty cty.Type) *rapid.Generator[cty.Value] {
	return rapid.Custom(func(t *rapid.T) cty.Value { return drawValue(t, ty) })
}

// String generates text in cty's normal form, and favours what a parser, shell or terminal could mistake.
func String() *rapid.Generator[string] {
	return rapid.Map(rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"", "007", "1.10", "1e3", "no", "true", "null", "2026-01-01", "value", "type", "a.b", "c d",
		`{"a": [1, 2]}`, "${var.x} %{ if y }", "first\r\n  \"second\" \\ \n", "it's $(this) `that`",
		"Zürich 東京 🌱", "e\u0301", "\x1b[2J\u009b\u202e", "\x00", "\ufeff", "\ufffd", "<&>\u2028",
	})), cty.NormalizeString)
}

// Number generates integers, decimals, Go floats and numbers that need all 512 bits.
func Number() *rapid.Generator[cty.Value] {
	return rapid.OneOf(
		rapid.Map(rapid.Int64(), cty.NumberIntVal),
		rapid.Map(rapid.Uint64(), cty.NumberUIntVal),
		rapid.Map(rapid.Float64Range(-math.MaxFloat64, math.MaxFloat64), cty.NumberFloatVal),
		rapid.Map(rapid.StringMatching(`-?[0-9]{1,80}\.[0-9]{1,90}(e-?[0-9]{1,2})?`), cty.MustParseNumberVal),
		rapid.Map(rapid.Int64Range(1, 1000), func(n int64) cty.Value {
			return cty.MustParseNumberVal("1").Divide(cty.NumberIntVal(n))
		}),
		rapid.Map(rapid.IntRange(-700, 700), func(exp int) cty.Value {
			return cty.NumberVal(new(big.Float).SetMantExp(big.NewFloat(1).SetPrec(512), exp))
		}),
	)
}

func drawType(t *rapid.T, depth int) cty.Type {
	kinds := []string{"string", "number", "bool", "dynamic"}
	if depth > 0 {
		kinds = append([]string{"object", "list", "set", "map", "tuple"}, kinds...)
	}
	switch rapid.SampledFrom(kinds).Draw(t, "kind") {
	case "string":
		return cty.String
	case "number":
		return cty.Number
	case "bool":
		return cty.Bool
	case "list":
		return cty.List(drawType(t, depth-1))
	case "set":
		return cty.Set(drawType(t, depth-1))
	case "map":
		return cty.Map(drawType(t, depth-1))
	case "tuple":
		elements := make([]cty.Type, drawLength(t))
		for i := range elements {
			elements[i] = drawType(t, depth-1)
		}
		return cty.Tuple(elements)
	case "object":
		attributes := map[string]cty.Type{}
		for range drawLength(t) {
			attributes[String().Draw(t, "attribute")] = drawType(t, depth-1)
		}
		return cty.Object(attributes)
	}
	return cty.DynamicPseudoType
}

func drawLength(t *rapid.T) int { return rapid.IntRange(0, maxLength).Draw(t, "length") }

func drawValue(t *rapid.T, ty cty.Type) cty.Value {
	switch null := rapid.IntRange(0, 9).Draw(t, "null") == 7; {
	case null || ty == cty.DynamicPseudoType:
		return cty.NullVal(ty)
	case ty == cty.String:
		return cty.StringVal(String().Draw(t, "string"))
	case ty == cty.Number:
		return Number().Draw(t, "number")
	case ty == cty.Bool:
		return cty.BoolVal(rapid.Bool().Draw(t, "bool"))
	case ty.IsTupleType():
		var elements []cty.Value
		for _, element := range ty.TupleElementTypes() {
			elements = append(elements, drawValue(t, element))
		}
		return cty.TupleVal(elements)
	case ty.IsObjectType():
		attributes := map[string]cty.Value{}
		for _, name := range slices.Sorted(maps.Keys(ty.AttributeTypes())) {
			attributes[name] = drawValue(t, ty.AttributeType(name))
		}
		return cty.ObjectVal(attributes)
	case ty.IsCollectionType():
		return drawCollection(t, ty)
	}
	panic(fmt.Sprintf("ctytest: no values of type %#v", ty))
}

func drawCollection(t *rapid.T, ty cty.Type) cty.Value {
	elements := make([]cty.Value, drawLength(t))
	for i := range elements {
		elements[i] = drawValue(t, ty.ElementType())
	}
	switch empty := len(elements) == 0; {
	case ty.IsListType() && empty:
		return cty.ListValEmpty(ty.ElementType())
	case ty.IsListType():
		return cty.ListVal(elements)
	case ty.IsSetType() && empty:
		return cty.SetValEmpty(ty.ElementType())
	case ty.IsSetType():
		return cty.SetVal(elements)
	case empty:
		return cty.MapValEmpty(ty.ElementType())
	}
	members := map[string]cty.Value{}
	for _, element := range elements {
		members[String().Draw(t, "key")] = element
	}
	return cty.MapVal(members)
}
