// Package spelling gives a variable of type string its text as it was typed.
//
// YAML 1.2 reads True, FALSE and Null as booleans and null, and OpenTofu would make "true", "false"
// and null of those. The variable's type is known only once the module is fetched, so such a value
// is stored together with its spelling: a value of the same shape, with the words as text in their
// places, and with null or nothing everywhere else.
package spelling

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Word returns the value of a YAML 1.2 word that is not in lower case.
func Word(text string) (cty.Value, bool) {
	switch text {
	case "True", "TRUE":
		return cty.True, true
	case "False", "FALSE":
		return cty.False, true
	case "Null", "NULL":
		return cty.NullVal(cty.DynamicPseudoType), true
	}
	return cty.NilVal, false
}

// Restore returns v with its words as text wherever the type, as a module writes it, is string.
func Restore(v, spelling cty.Value, constraint string) cty.Value {
	return restore(v, spelling, parseType(constraint))
}

// AsText returns v with all its words as text.
func AsText(v, spelling cty.Value) cty.Value {
	all := &shape{text: true}
	all.element = all
	return restore(v, spelling, all)
}

func restore(v, spelling cty.Value, s *shape) cty.Value {
	if s == nil || v == cty.NilVal || spelling == cty.NilVal || spelling.IsNull() {
		return v
	}
	switch kind := spelling.Type(); {
	case kind == cty.String:
		// The spelling of a value that has since been edited is void.
		if meant, ok := Word(spelling.AsString()); ok && s.text && meant.RawEquals(v) {
			return spelling
		}
	case v.IsNull():
	case kind.IsObjectType() && v.Type().IsObjectType():
		attributes := v.AsValueMap()
		for name, part := range spelling.AsValueMap() {
			if attribute, ok := attributes[name]; ok {
				attributes[name] = restore(attribute, part, s.attribute(name))
			}
		}
		return cty.ObjectVal(attributes)
	case kind.IsTupleType() && v.Type().IsTupleType() && v.LengthInt() == spelling.LengthInt():
		items := v.AsValueSlice()
		for i, part := range spelling.AsValueSlice() {
			items[i] = restore(items[i], part, s.item(i))
		}
		return cty.TupleVal(items)
	}
	return v
}

// shape says where a type has strings. A nil shape has none.
type shape struct {
	text       bool
	element    *shape
	attributes map[string]*shape
	items      []*shape
}

func (s *shape) attribute(name string) *shape {
	if attribute, ok := s.attributes[name]; ok {
		return attribute
	}
	return s.element
}

func (s *shape) item(i int) *shape {
	if i < len(s.items) {
		return s.items[i]
	}
	return s.element
}

// maxTokens keeps HCL's parser, which recurses without a limit, from overflowing the stack.
const maxTokens = 50_000

// parseType does without HCL's typeexpr, which evaluates the defaults of optional attributes:
// a short expression can take any time.
func parseType(constraint string) *shape {
	text := []byte("(" + strings.TrimSpace(constraint) + "\n)")
	if tokens, _ := hclsyntax.LexExpression(text, "", hcl.InitialPos); len(tokens) > maxTokens {
		return nil
	}
	expr, diags := hclsyntax.ParseExpression(text, "", hcl.InitialPos)
	if diags.HasErrors() {
		return nil // there is none, or OpenTofu will explain it
	}
	return shapeOf(expr)
}

func shapeOf(expr hclsyntax.Expression) *shape {
	switch e := expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		return shapeOf(e.Expression)
	case *hclsyntax.ScopeTraversalExpr:
		return &shape{text: hcl.ExprAsKeyword(e) == "string"}
	case *hclsyntax.ObjectConsExpr:
		s := &shape{attributes: map[string]*shape{}}
		for _, item := range e.Items {
			s.attributes[hcl.ExprAsKeyword(item.KeyExpr)] = shapeOf(item.ValueExpr)
		}
		return s
	case *hclsyntax.TupleConsExpr:
		s := new(shape)
		for _, item := range e.Exprs {
			s.items = append(s.items, shapeOf(item))
		}
		return s
	case *hclsyntax.FunctionCallExpr:
		switch {
		case len(e.Args) == 0:
		case e.Name == "list" || e.Name == "set" || e.Name == "map":
			return &shape{element: shapeOf(e.Args[0])}
		default: // object, tuple or optional
			return shapeOf(e.Args[0])
		}
	}
	return nil
}

// WithinLabels leaves of a setting's spelling what lies in a map of labels.
func WithinLabels(name string, typed cty.Value) cty.Value {
	kind := typed.Type()
	holdsText := slices.ContainsFunc([]string{"tags", "labels", "annotations", "headers"}, func(end string) bool { return strings.HasSuffix(name, end) })
	switch {
	case kind.IsObjectType() && holdsText:
		return typed
	case kind.IsObjectType():
		attributes := typed.AsValueMap()
		for key, attribute := range attributes {
			attributes[key] = WithinLabels(key, attribute)
		}
		return cty.ObjectVal(attributes)
	case kind.IsTupleType():
		items := typed.AsValueSlice()
		for i, item := range items {
			items[i] = WithinLabels(name, item)
		}
		return cty.TupleVal(items)
	}
	return cty.NullVal(cty.DynamicPseudoType)
}
