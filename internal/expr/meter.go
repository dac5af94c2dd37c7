package expr

// A loop can be nested and a value doubled, so a short text could fill any memory. Every value that is
// handed to a loop, a template, an operator or a function is therefore charged by its size. A function
// that multiplies its arguments is charged that product before it is called.

import (
	"errors"
	"maps"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

const (
	// budget is in values, with text counted as one for every bytesPerValue.
	budget        = 1_000_000
	bytesPerValue = 16
	// maxExponent is binary, and about 10 to the power of 1,000.
	maxExponent = 3400
)

var errCostly = errors.New("it handles more than a million values, or 16 MB of text; move that work into the module")

type meter struct {
	left float64
	// keyMarks are those of the keys that were used as an index, which HCL drops for an object.
	keyMarks []cty.ValueMarks
}

// charge panics with errCostly, since HCL goes on with a loop after an error.
func (m *meter) charge(cost float64) {
	if m.left -= cost; m.left < 0 {
		panic(errCostly)
	}
}

func (m *meter) chargeValue(v cty.Value) {
	v, _ = v.Unmark()
	m.charge(1)
	switch {
	case v.IsNull() || !v.IsKnown():
	case v.Type() == cty.String:
		m.charge(float64(len(v.AsString())) / bytesPerValue)
	case v.Type() == cty.Number && outOfRange(v):
		m.charge(budget)
	case v.CanIterateElements():
		for key, part := range v.Elements() {
			if key.Type() == cty.String && !key.IsNull() && key.IsKnown() {
				m.charge(float64(len(key.AsString())) / bytesPerValue)
			}
			m.chargeValue(part)
		}
	}
}

func outOfRange(number cty.Value) bool {
	exponent := number.AsBigFloat().MantExp(nil)
	return max(exponent, -exponent) > maxExponent
}

type metered struct {
	hclsyntax.Expression
	meter *meter
	isKey bool
}

func (e metered) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	e.meter.charge(float64(e.Range().End.Byte-e.Range().Start.Byte) / bytesPerValue)
	v, diags := e.Expression.Value(ctx)
	e.meter.charge(10 * float64(len(diags)))
	e.meter.chargeValue(v)
	if e.isKey && v.IsMarked() {
		e.meter.keyMarks = append(e.meter.keyMarks, v.Marks())
	}
	return v, diags
}

// operandsOf returns the places of a node that are to be metered.
func operandsOf(node hclsyntax.Node) (places []*hclsyntax.Expression) {
	var list []hclsyntax.Expression
	switch node := node.(type) {
	case *hclsyntax.ForExpr:
		places = append(places, &node.CollExpr, &node.KeyExpr, &node.ValExpr, &node.CondExpr)
	case *hclsyntax.BinaryOpExpr:
		places = append(places, &node.LHS, &node.RHS)
	case *hclsyntax.ConditionalExpr:
		places = append(places, &node.TrueResult, &node.FalseResult)
	case *hclsyntax.SplatExpr:
		places = append(places, &node.Source)
	case *hclsyntax.IndexExpr:
		places = append(places, &node.Key)
	case *hclsyntax.ObjectConsKeyExpr:
		if hcl.ExprAsKeyword(node.Wrapped) == "" {
			places = append(places, &node.Wrapped)
		}
	case *hclsyntax.TemplateExpr:
		list = node.Parts
	case *hclsyntax.FunctionCallExpr:
		list = node.Args
	}
	for i := range list {
		places = append(places, &list[i])
	}
	return places
}

func evaluateMetered(syntax hclsyntax.Expression, scope map[string]cty.Value) (value cty.Value, diags hcl.Diagnostics, err error) {
	m := &meter{left: budget}
	var places []*hclsyntax.Expression
	keys := map[*hclsyntax.Expression]bool{}
	_ = hclsyntax.VisitAll(syntax, func(node hclsyntax.Node) hcl.Diagnostics {
		places = append(places, operandsOf(node)...)
		if index, ok := node.(*hclsyntax.IndexExpr); ok {
			keys[&index.Key] = true
		}
		return nil
	})
	for _, place := range places {
		if *place != nil {
			*place = metered{*place, m, keys[place]}
		}
	}
	defer func() {
		// A function turns a panic into an error, which try may then have swallowed.
		if failure := recover(); m.left < 0 {
			err = errCostly
		} else if failure != nil {
			err = errors.New("it cannot be evaluated, as when it divides zero by zero")
		}
	}()
	value, diags = metered{syntax, m, false}.Value(&hcl.EvalContext{Variables: scope, Functions: m.functions()})
	return value.WithMarks(m.keyMarks...), diags, nil
}

var wideFormat = regexp.MustCompile(`%[^a-zA-Z%]*\d{4}`)

// functions returns all, with those that multiply their arguments charged in advance.
func (m *meter) functions() map[string]function.Function {
	all := maps.Clone(functions())
	prepaid := func(name string, cost func(args []cty.Value) float64) {
		f := all[name]
		all[name] = function.New(&function.Spec{
			Params: f.Params(), VarParam: f.VarParam(), Type: function.StaticReturnType(cty.DynamicPseudoType),
			Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
				plain, _ := cty.TupleVal(args).UnmarkDeep()
				m.charge(cost(plain.AsValueSlice()))
				return f.Call(args)
			},
		})
	}
	for _, name := range []string{"format", "formatlist"} {
		prepaid(name, func(args []cty.Value) float64 { return formattingCost(args, name == "formatlist") })
	}
	prepaid("join", func(args []cty.Value) (cost float64) {
		for _, list := range args[1:] {
			cost += countOf(list) * float64(len(args[0].AsString())) / bytesPerValue
		}
		return cost
	})
	prepaid("indent", func(args []cty.Value) float64 {
		spaces, _ := args[0].AsBigFloat().Float64()
		return max(spaces, 0) * float64(1+strings.Count(args[1].AsString(), "\n")) / bytesPerValue
	})
	prepaid("replace", func(args []cty.Value) float64 {
		text, old := args[0].AsString(), args[1].AsString()
		if isPattern(old) {
			return float64(len(text)+1) * float64(len(old)+len(args[2].AsString())) / bytesPerValue
		}
		return float64(strings.Count(text, old)) * float64(len(args[2].AsString())) / bytesPerValue
	})
	for _, name := range []string{"regex", "regexall"} {
		prepaid(name, func(args []cty.Value) float64 {
			return float64(len(args[0].AsString())) * float64(len(args[1].AsString())) / bytesPerValue
		})
	}
	prepaid("split", func(args []cty.Value) float64 { return float64(strings.Count(args[1].AsString(), args[0].AsString())) })
	prepaid("jsondecode", func(args []cty.Value) float64 { return float64(strings.Count(args[0].AsString(), ",")) })
	prepaid("distinct", func(args []cty.Value) float64 { return countOf(args[0]) * countOf(args[0]) / 2 })
	prepaid("setproduct", func(args []cty.Value) float64 {
		product := float64(len(args))
		for _, set := range args {
			product *= countOf(set)
		}
		return product
	})
	return all
}

// formattingCost supposes that each verb prints all the arguments and, for formatlist, each row the format and the others that are no lists.
func formattingCost(args []cty.Value, inRows bool) float64 {
	format := args[0].AsString()
	if wideFormat.MatchString(format) {
		return budget
	}
	var once, eachRow float64
	rows := 1.0
	for _, arg := range args {
		measure := &meter{left: budget}
		if measure.chargeValue(arg); inRows && !arg.IsNull() && arg.CanIterateElements() {
			once, rows = once+budget-measure.left, max(rows, countOf(arg))
		} else {
			eachRow += budget - measure.left
		}
	}
	return (once + rows*eachRow) * float64(1+strings.Count(format, "%"))
}

func countOf(v cty.Value) float64 {
	if v.IsNull() || !v.CanIterateElements() {
		return 1
	}
	return float64(v.LengthInt())
}
