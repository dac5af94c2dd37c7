package tofu

import (
	"context"
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/plugin"
)

// Call calls a function of the provider, with arguments converted to its parameters'
// types. The path of a diagnostic about an argument starts with that argument's index.
func (p *Provider) Call(ctx context.Context, function string, args ...cty.Value) (cty.Value, error) {
	f, err := lookUp("function", p.schema.Functions, function)
	if err != nil {
		return cty.NilVal, err
	}
	op, err := p.begin(ctx, function)
	if err != nil {
		return cty.NilVal, err
	}
	defer op.end()
	fields, err := op.arguments(f, args)
	if err != nil {
		return cty.NilVal, err
	}
	response, err := op.call(ctx, StepCall, "CallFunction", append(fields, plugin.Set("name", function))...)
	if err != nil {
		return cty.NilVal, err
	}
	if failure := response.Child("error"); response.Has("error") {
		var path cty.Path
		if failure.Has("function_argument") {
			path = cty.IndexIntPath(int(failure.Int("function_argument")))
		}
		return cty.NilVal, op.fail(StepCall, path, failure.Text("text"), "")
	}
	result, err := op.decodeKnown(StepCall, response.Child("result"), f.Return)
	if err != nil {
		return cty.NilVal, err
	}
	return result, nil
}

func (op *operation) arguments(f *Function, args []cty.Value) ([]plugin.Field, error) {
	if len(args) < len(f.Parameters) || len(args) > len(f.Parameters) && f.Variadic == nil {
		return nil, op.fail(StepConform, nil, fmt.Sprintf("wrong number of arguments: %d for %d parameters", len(args), len(f.Parameters)), "")
	}
	var c conformer
	var fields []plugin.Field
	for i, arg := range args {
		parameter := f.Variadic
		if i < len(f.Parameters) {
			parameter = &f.Parameters[i]
		}
		if arg.IsNull() && !parameter.AllowNull {
			c.refuse(cty.IndexIntPath(i), "%s must not be null", parameter.Name)
		}
		arg = c.value(arg, parameter.Type, cty.IndexIntPath(i))
		if len(c.problems) == 0 {
			fields = append(fields, op.typed("arguments", arg, parameter.Type))
		}
	}
	return fields, op.failAll(StepConform, c.problems)
}
