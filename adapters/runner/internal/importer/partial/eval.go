package partial

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// maxWork bounds the steps, elements and bytes that the Scopes of one Budget may produce.
const maxWork = 20 << 20

// A Budget ends evaluations that would not end soon. Its zero value is a full one.
type Budget struct{ spent int }

// Spend reports whether that much work was left.
func (b *Budget) Spend(work int) bool {
	b.spent += work
	return b.spent <= maxWork
}

func (b *Budget) spendOn(v cty.Value) bool {
	switch later := AsLater(v); {
	case later != nil:
		return b.Spend(16 + len(later.Text))
	case IsList(v) || IsObject(v):
		return b.Spend(16) && !slices.ContainsFunc(v.AsValueSlice(), func(item cty.Value) bool { return !b.spendOn(item) })
	case !v.IsNull() && v.Type() == cty.String:
		return b.Spend(16 + len(v.AsString()))
	case !v.IsNull() && v.Type() == cty.Number:
		exponent := v.AsBigFloat().MantExp(nil)
		return b.Spend(16 + max(exponent, -exponent)*64)
	}
	return b.Spend(16)
}

// A Scope is what an expression sees.
type Scope struct {
	Names map[string]cty.Value
	// Call may answer for a function, before OpenTofu's pure ones are tried. It may be nil.
	Call   func(at hcl.Range, name string, args []cty.Value) (result cty.Value, ok bool)
	Budget *Budget
	// item is the element that a splat is at.
	item cty.Value
}

// Lazily returns the attributes as Fields.
func (s *Scope) Lazily(attributes hclsyntax.Attributes) Fields {
	fields := Fields{}
	for name, attribute := range attributes {
		fields[name] = Once(attribute.SrcRange, func() cty.Value { return s.Eval(attribute.Expr) })
	}
	return fields
}

// Eval returns the value of e.
func (s Scope) Eval(e hclsyntax.Expression) cty.Value {
	if s.Budget.Spend(0) {
		if v := Force(s.eval(e)); s.Budget.spendOn(v) {
			return v
		}
	}
	return Refuse(e.Range(), "it is too large to evaluate")
}

func (s Scope) all(exprs ...hclsyntax.Expression) []cty.Value {
	values := make([]cty.Value, len(exprs))
	for i, e := range exprs {
		values[i] = s.Eval(e)
	}
	return values
}

func (s Scope) eval(e hclsyntax.Expression) cty.Value {
	at := e.Range()
	switch e := e.(type) {
	case *hclsyntax.LiteralValueExpr:
		return e.Val
	case *hclsyntax.ParenthesesExpr:
		return s.eval(e.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return s.eval(e.Wrapped)
	case *hclsyntax.AnonSymbolExpr:
		return s.item
	case *hclsyntax.ScopeTraversalExpr:
		root, ok := s.Names[e.Traversal.RootName()]
		if !ok {
			return Fail(at, "there is no variable %q", e.Traversal.RootName())
		}
		return traverse(root, e.Traversal[1:])
	case *hclsyntax.RelativeTraversalExpr:
		return traverse(s.eval(e.Source), e.Traversal)
	case *hclsyntax.IndexExpr:
		return index(at, s.eval(e.Collection), s.Eval(e.Key))
	case *hclsyntax.TupleConsExpr:
		return cty.TupleVal(s.all(e.Exprs...))
	case *hclsyntax.ObjectConsExpr:
		return s.object(e)
	case *hclsyntax.ObjectConsKeyExpr:
		if name := hcl.ExprAsKeyword(e.Wrapped); name != "" && !e.ForceNonLiteral {
			return cty.StringVal(name)
		}
		return s.eval(e.Wrapped)
	case *hclsyntax.TemplateExpr:
		return Template(at, s.all(e.Parts...)...)
	case *hclsyntax.TemplateJoinExpr:
		parts := s.Eval(e.Tuple)
		if IsList(parts) {
			return Template(at, parts.AsValueSlice()...)
		}
		return Apply(at, "join", cty.StringVal(""), parts)
	case *hclsyntax.UnaryOpExpr:
		return operate(at, e.Op, s.Eval(e.Val))
	case *hclsyntax.BinaryOpExpr:
		return operate(at, e.Op, s.all(e.LHS, e.RHS)...)
	case *hclsyntax.ConditionalExpr:
		return s.conditional(e)
	case *hclsyntax.SplatExpr:
		return s.splat(e)
	case *hclsyntax.ForExpr:
		return s.loop(e)
	case *hclsyntax.FunctionCallExpr:
		return s.call(e)
	}
	return Refuse(at, "this kind of expression is not understood")
}

// leftOver returns the first Fault of the operands, or else what write makes of them.
func leftOver(operands []cty.Value, write func() Later) cty.Value {
	if fault := FaultIn(operands...); fault != nil {
		return cty.CapsuleVal(faultType, fault)
	}
	return write().Value()
}

func checked(at hcl.Range, v cty.Value, problems hcl.Diagnostics) cty.Value {
	if problems.HasErrors() {
		return Fail(at, "%s", strings.TrimSuffix(problems[0].Detail, "."))
	}
	if !v.IsWhollyKnown() {
		return Refuse(at, "its value cannot be worked out")
	}
	v, _ = v.UnmarkDeep()
	return v
}

func literal(v cty.Value) hclsyntax.Expression { return &hclsyntax.LiteralValueExpr{Val: v} }

func traverse(v cty.Value, steps hcl.Traversal) cty.Value {
	for _, step := range steps {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			v = index(step.SrcRange, v, cty.StringVal(step.Name))
		case hcl.TraverseIndex:
			v = index(step.SrcRange, v, step.Key)
		}
	}
	return v
}

func index(at hcl.Range, v, key cty.Value) cty.Value {
	name, named := String(key)
	if fields := as[Fields](v); fields != nil && named && (*fields)[name] != nil {
		return (*fields)[name]()
	} else if fields != nil && named {
		return Fail(at, "there is no attribute %q", name)
	}
	v = Force(v)
	if !v.Type().IsCapsuleType() && Known(key) {
		item, problems := hcl.Index(v, key, &at)
		if problems.HasErrors() && named && IsObject(v) {
			return Fail(at, "there is no attribute %q", name)
		}
		return checked(at, item, problems)
	}
	return leftOver([]cty.Value{v, key}, func() Later {
		if named && key.Type() == cty.String {
			return Later{Text: operand(v) + Step(name)}
		}
		return Later{Text: operand(v) + "[" + Text(key) + "]"}
	})
}

func (s Scope) object(e *hclsyntax.ObjectConsExpr) cty.Value {
	var keys, values []cty.Value
	attributes := map[string]cty.Value{}
	for _, item := range e.Items {
		key, value := s.Eval(item.KeyExpr), s.Eval(item.ValueExpr)
		name, ok := String(key)
		if !ok && Known(key) {
			return Fail(item.KeyExpr.Range(), "a key must be text")
		}
		keys, values, attributes[name] = append(keys, key), append(values, value), value
	}
	if Known(keys...) {
		return cty.ObjectVal(attributes)
	}
	return Apply(e.Range(), "zipmap", cty.TupleVal(keys), cty.TupleVal(values))
}

var symbols = map[*hclsyntax.Operation]string{
	hclsyntax.OpLogicalOr: "||", hclsyntax.OpLogicalAnd: "&&", hclsyntax.OpLogicalNot: "!", hclsyntax.OpNegate: "-",
	hclsyntax.OpEqual: "==", hclsyntax.OpNotEqual: "!=", hclsyntax.OpGreaterThan: ">", hclsyntax.OpGreaterThanOrEqual: ">=",
	hclsyntax.OpLessThan: "<", hclsyntax.OpLessThanOrEqual: "<=", hclsyntax.OpAdd: "+", hclsyntax.OpSubtract: "-",
	hclsyntax.OpMultiply: "*", hclsyntax.OpDivide: "/", hclsyntax.OpModulo: "%",
}

func operate(at hcl.Range, op *hclsyntax.Operation, operands ...cty.Value) cty.Value {
	first, last := operands[0], operands[len(operands)-1]
	if text, _ := String(first); op == hclsyntax.OpLogicalOr && text == "true" || op == hclsyntax.OpLogicalAnd && text == "false" {
		return cty.BoolVal(text == "true")
	}
	if !Known(operands...) {
		return leftOver(operands, func() Later {
			if len(operands) == 1 {
				return Later{Text: symbols[op] + operand(first), compound: true}
			}
			return Later{Text: operand(first) + " " + symbols[op] + " " + operand(last), compound: true}
		})
	}
	var e hclsyntax.Expression = &hclsyntax.BinaryOpExpr{LHS: literal(first), Op: op, RHS: literal(last)}
	if len(operands) == 1 {
		e = &hclsyntax.UnaryOpExpr{Op: op, Val: literal(first)}
	}
	v, problems := e.Value(nil)
	return checked(at, v, problems)
}

func (s Scope) conditional(e *hclsyntax.ConditionalExpr) cty.Value {
	v := s.all(e.Condition, e.TrueResult, e.FalseResult)
	switch condition, _ := String(v[0]); {
	case Known(v...): // HCL gives both results one type
		result, problems := (&hclsyntax.ConditionalExpr{Condition: literal(v[0]), TrueResult: literal(v[1]), FalseResult: literal(v[2])}).Value(nil)
		return checked(e.Range(), result, problems)
	case condition == "true":
		return v[1]
	case condition == "false":
		return v[2]
	}
	return leftOver(v, func() Later {
		return Later{Text: operand(v[0]) + " ? " + operand(v[1]) + " : " + operand(v[2]), compound: true}
	})
}

func (s Scope) splat(e *hclsyntax.SplatExpr) cty.Value {
	source := s.Eval(e.Source)
	items := []cty.Value{source}
	switch {
	case source.IsNull():
		items = nil
	case IsList(source):
		items = source.AsValueSlice()
	case source.Type().IsCapsuleType():
		s.item = leftOver(items, func() Later { return Later{Text: operand(source) + "[*]"} })
		each := s.Eval(e.Each)
		return leftOver([]cty.Value{each}, func() Later { return Later{Text: Text(each), compound: true} })
	}
	for i, item := range items {
		s.item = item
		items[i] = s.Eval(e.Each)
	}
	result := cty.TupleVal(items)
	if Known(result) && (source.Type().IsListType() || source.Type().IsSetType()) {
		if asList, err := convert.Convert(result, cty.List(cty.DynamicPseudoType)); err == nil {
			return asList
		}
	}
	return result
}

// turn evaluates a loop's condition, key and value for one element.
func (s Scope) turn(e *hclsyntax.ForExpr, key, value cty.Value) (condition, newKey, newValue cty.Value) {
	s.Names = maps.Clone(s.Names)
	s.Names[e.KeyVar], s.Names[e.ValVar] = key, value
	condition, newKey = cty.True, cty.StringVal("")
	if e.CondExpr != nil {
		condition = s.Eval(e.CondExpr)
	}
	if e.KeyExpr != nil {
		newKey = s.Eval(e.KeyExpr)
	}
	return condition, newKey, s.Eval(e.ValExpr)
}

func (s Scope) loop(e *hclsyntax.ForExpr) cty.Value {
	collection := s.Eval(e.CollExpr)
	if collection.Type().IsCapsuleType() {
		return s.laterLoop(e, collection)
	}
	if !IsList(collection) && !IsObject(collection) {
		return Fail(e.CollExpr.Range(), "for needs a collection")
	}
	groups := map[string][]cty.Value{}
	for key, value := range collection.Elements() {
		condition, key, value := s.turn(e, key, value)
		keep, _ := String(condition)
		name, named := String(key)
		switch {
		case keep == "false":
		case !Known(condition, key):
			return s.laterLoop(e, collection)
		case keep != "true" || !named:
			return Fail(e.Range(), "for needs a boolean as its condition, and text as its key")
		default:
			groups[name] = append(groups[name], value)
		}
	}
	if e.KeyExpr == nil {
		return cty.TupleVal(groups[""])
	}
	attributes := map[string]cty.Value{}
	for name, group := range groups {
		switch {
		case e.Group:
			attributes[name] = cty.TupleVal(group)
		case len(group) > 1:
			return Fail(e.Range(), "for gives a key twice")
		default:
			attributes[name] = group[0]
		}
	}
	return cty.ObjectVal(attributes)
}

func (s Scope) laterLoop(e *hclsyntax.ForExpr, collection cty.Value) cty.Value {
	// A loop's variable must hide nothing that was put into its body: neither a name that
	// manifests give, nor the variable of an outer loop.
	variable := func(name string) string {
		for !s.Names[name].IsNull() || slices.Contains([]string{"outputs", "secrets", "vars", "workspace"}, name) {
			name += "_"
		}
		return name
	}
	keyName, valueName := variable(e.KeyVar), variable(e.ValVar)
	s.Names = maps.Clone(s.Names)
	s.Names[keyName], s.Names[valueName] = cty.True, cty.True
	condition, key, value := s.turn(e, Later{Text: keyName}.Value(), Later{Text: valueName}.Value())
	return leftOver([]cty.Value{collection, condition, key, value}, func() Later {
		head, body := valueName, Text(value)
		if e.KeyVar != "" {
			head = keyName + ", " + head
		}
		head = "for " + head + " in " + operand(collection) + " : "
		if e.Group {
			body = "(" + body + ")..."
		}
		if e.CondExpr != nil {
			body += " if " + Text(condition)
		}
		if e.KeyExpr == nil {
			return Later{Text: "[" + head + body + "]"}
		}
		return Later{Text: "{" + head + Text(key) + " => " + body + "}"}
	})
}
