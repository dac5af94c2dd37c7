package partial

import (
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	yaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/nigari-dev/nigari/internal/expr"
)

// atRun are the functions that a manifest's expression may call.
var atRun = sync.OnceValue(expr.Functions)

func (s Scope) call(e *hclsyntax.FunctionCallExpr) cty.Value {
	at, args := e.Range(), s.all(e.Args...)
	if e.ExpandFinal {
		last := args[len(args)-1]
		if !IsList(last) {
			if _, ok := atRun()[e.Name]; !ok || Known(last) {
				return Refuse(at, "the arguments of %s cannot be expanded", e.Name)
			}
			return leftOver(args, func() Later { return Later{Text: e.Name + "(" + list(args) + "...)"} })
		}
		args = append(args[:len(args)-1], last.AsValueSlice()...)
	}
	if s.Call != nil {
		if result, ok := s.Call(at, e.Name, args); ok {
			return result
		}
	}
	return Apply(at, e.Name, args...)
}

// Apply calls one of OpenTofu's pure functions, or leaves the call for a run.
func Apply(at hcl.Range, name string, args ...cty.Value) cty.Value {
	f, exists := atRun()[name]
	switch {
	case name == "try" && len(args) > 0:
		return try(args)
	case name == "can" && len(args) == 1:
		if fault := FaultIn(args...); Known(args...) || fault != nil && !fault.Ours {
			return cty.BoolVal(fault == nil)
		}
	case (name == "sensitive" || name == "nonsensitive") && len(args) == 1 && Known(args...):
		return args[0]
	case name == "jsondecode" && len(args) == 1 && AsLater(args[0]) != nil && len(AsLater(args[0]).encoded) == 1:
		return AsLater(args[0]).encoded[0]
	case name == "yamldecode" && Known(args...):
		return callNow(at, name, yaml.YAMLDecodeFunc, args)
	case !exists && FaultIn(args...) == nil:
		return Refuse(at, "a manifest has no %s(); work the value out in the module, or write it down", name)
	case Known(args...) || onlyRearranges(name, args):
		return callNow(at, name, f, args)
	}
	return leftOver(args, func() Later {
		later := Later{Text: name + "(" + list(args) + ")"}
		later.IsString = slices.Contains([]string{"format", "join", "jsonencode", "lower", "replace", "tostring", "trimspace", "upper"}, name)
		switch name {
		case "merge":
			later.Merged = args
		case "jsonencode":
			later.encoded = args
		}
		return later
	})
}

// onlyRearranges reports whether a call needs to know no more than the outermost shape of its arguments.
func onlyRearranges(name string, args []cty.Value) bool {
	if name == "lookup" && len(args) == 3 {
		return args[0].Type().IsObjectType() && Known(args[1])
	}
	return slices.Contains([]string{"merge", "concat", "keys", "values", "length"}, name) &&
		!slices.ContainsFunc(args, func(v cty.Value) bool { return v.Type().IsCapsuleType() })
}

func callNow(at hcl.Range, name string, f function.Function, args []cty.Value) cty.Value {
	call := &hclsyntax.FunctionCallExpr{Name: name}
	for _, arg := range args {
		call.Args = append(call.Args, literal(arg))
	}
	v, problems := call.Value(&hcl.EvalContext{Functions: map[string]function.Function{name: f}})
	return checked(at, v, problems)
}

func try(args []cty.Value) cty.Value {
	var open []cty.Value
	for _, arg := range args {
		if fault := FaultIn(arg); fault != nil && !fault.Ours {
			continue
		}
		open = append(open, arg)
		if Known(arg) {
			break
		}
	}
	switch len(open) {
	case 0:
		return args[len(args)-1]
	case 1:
		return open[0]
	}
	return leftOver(open, func() Later { return Later{Text: "try(" + list(open) + ")"} })
}
