package expr

import (
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/go-cty-funcs/cidr"
	"github.com/hashicorp/go-cty-funcs/collection"
	"github.com/hashicorp/go-cty-funcs/crypto"
	"github.com/hashicorp/go-cty-funcs/encoding"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	yaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/nigari-dev/nigari/internal/ctyjson"
)

// Functions returns those that an expression may call.
func Functions() map[string]function.Function { return maps.Clone(functions()) }

var functions = sync.OnceValue(func() map[string]function.Function {
	return map[string]function.Function{
		"abs": stdlib.AbsoluteFunc, "ceil": stdlib.CeilFunc, "floor": stdlib.FloorFunc, "log": stdlib.LogFunc, "max": stdlib.MaxFunc, "min": stdlib.MinFunc,
		"parseint": stdlib.ParseIntFunc, "pow": stdlib.PowFunc, "signum": stdlib.SignumFunc,

		"chomp": stdlib.ChompFunc, "format": stdlib.FormatFunc, "formatlist": stdlib.FormatListFunc, "indent": stdlib.IndentFunc, "join": stdlib.JoinFunc,
		"lower": stdlib.LowerFunc, "regex": stdlib.RegexFunc, "regexall": stdlib.RegexAllFunc, "split": stdlib.SplitFunc, "strrev": stdlib.ReverseFunc,
		"substr": stdlib.SubstrFunc, "title": stdlib.TitleFunc, "trim": stdlib.TrimFunc, "trimprefix": stdlib.TrimPrefixFunc, "trimspace": stdlib.TrimSpaceFunc,
		"trimsuffix": stdlib.TrimSuffixFunc, "upper": stdlib.UpperFunc, "formatdate": stdlib.FormatDateFunc, "timeadd": stdlib.TimeAddFunc,

		"chunklist": stdlib.ChunklistFunc, "coalesce": collection.CoalesceFunc, "coalescelist": stdlib.CoalesceListFunc, "compact": stdlib.CompactFunc,
		"concat": stdlib.ConcatFunc, "contains": stdlib.ContainsFunc, "distinct": stdlib.DistinctFunc, "element": stdlib.ElementFunc, "flatten": stdlib.FlattenFunc,
		"keys": stdlib.KeysFunc, "merge": stdlib.MergeFunc, "range": stdlib.RangeFunc, "reverse": stdlib.ReverseListFunc,
		"setintersection": stdlib.SetIntersectionFunc, "setproduct": stdlib.SetProductFunc, "setsubtract": stdlib.SetSubtractFunc, "setunion": stdlib.SetUnionFunc,
		"slice": stdlib.SliceFunc, "sort": stdlib.SortFunc, "values": stdlib.ValuesFunc, "zipmap": stdlib.ZipmapFunc,

		"base64decode": encoding.Base64DecodeFunc, "base64encode": encoding.Base64EncodeFunc, "csvdecode": stdlib.CSVDecodeFunc,
		"jsonencode": stdlib.JSONEncodeFunc, "urlencode": encoding.URLEncodeFunc, "yamlencode": yaml.YAMLEncodeFunc,
		"md5": crypto.Md5Func, "sha1": crypto.Sha1Func, "sha256": crypto.Sha256Func, "sha512": crypto.Sha512Func,
		"cidrhost": cidr.HostFunc, "cidrnetmask": cidr.NetmaskFunc, "cidrsubnet": cidr.SubnetFunc, "cidrsubnets": cidr.SubnetsFunc,

		"can": tryfunc.CanFunc, "try": tryfunc.TryFunc,
		"tobool": stdlib.MakeToFunc(cty.Bool), "tonumber": stdlib.MakeToFunc(cty.Number), "tostring": stdlib.MakeToFunc(cty.String),
		"tolist": stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)), "tomap": stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
		"toset": stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)),

		// No library has these as OpenTofu does.
		"length": anyFunction(length), "lookup": anyFunction(lookup), "replace": replace(),
		"basename":    ofTexts(1, func(s []string) cty.Value { return cty.StringVal(path.Base(s[0])) }),
		"dirname":     ofTexts(1, func(s []string) cty.Value { return cty.StringVal(path.Dir(s[0])) }),
		"startswith":  ofTexts(2, func(s []string) cty.Value { return cty.BoolVal(strings.HasPrefix(s[0], s[1])) }),
		"endswith":    ofTexts(2, func(s []string) cty.Value { return cty.BoolVal(strings.HasSuffix(s[0], s[1])) }),
		"strcontains": ofTexts(2, func(s []string) cty.Value { return cty.BoolVal(strings.Contains(s[0], s[1])) }),
		"alltrue": ofList(cty.Bool, func(items []cty.Value) (cty.Value, error) {
			return cty.BoolVal(!slices.ContainsFunc(items, isNotTrue)), nil
		}),
		"anytrue": ofList(cty.Bool, func(items []cty.Value) (cty.Value, error) {
			return cty.BoolVal(slices.ContainsFunc(items, cty.True.RawEquals)), nil
		}),
		"one":        ofList(cty.DynamicPseudoType, one),
		"sum":        ofList(cty.Number, sum),
		"jsondecode": define([]cty.Type{cty.String}, func(args []cty.Value) (cty.Value, error) { return ctyjson.Unmarshal([]byte(args[0].AsString())) }),
	}
})

// define returns a function whose result has the marks of all its arguments.
func define(types []cty.Type, call func([]cty.Value) (cty.Value, error)) function.Function {
	spec := &function.Spec{Type: function.StaticReturnType(cty.DynamicPseudoType), Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) { return call(args) }}
	for _, t := range types {
		spec.Params = append(spec.Params, function.Parameter{Name: "value", Type: t})
	}
	return function.New(spec)
}

// anyFunction returns a function that sees to its arguments' number, types and marks itself.
func anyFunction(call func([]cty.Value) (cty.Value, error)) function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Name: "value", Type: cty.DynamicPseudoType, AllowNull: true, AllowDynamicType: true, AllowMarked: true},
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl:     func(args []cty.Value, _ cty.Type) (cty.Value, error) { return call(args) },
	})
}

func ofTexts(n int, call func([]string) cty.Value) function.Function {
	return define(slices.Repeat([]cty.Type{cty.String}, n), func(args []cty.Value) (cty.Value, error) {
		var texts []string
		for _, arg := range args {
			texts = append(texts, arg.AsString())
		}
		return call(texts), nil
	})
}

func ofList(item cty.Type, call func([]cty.Value) (cty.Value, error)) function.Function {
	return define([]cty.Type{cty.List(item)}, func(args []cty.Value) (cty.Value, error) { return call(args[0].AsValueSlice()) })
}

func isNotTrue(v cty.Value) bool { return !cty.True.RawEquals(v) }

func one(items []cty.Value) (cty.Value, error) {
	if len(items) > 1 {
		return cty.NilVal, errors.New("the list has more than one element")
	}
	return append(items, cty.NullVal(cty.DynamicPseudoType))[0], nil
}

func sum(items []cty.Value) (total cty.Value, err error) {
	total = cty.Zero
	for i := 0; i < len(items) && err == nil; i++ {
		total, err = stdlib.Add(total, items[i])
	}
	return total, err
}

func length(args []cty.Value) (cty.Value, error) {
	switch {
	case len(args) == 1 && args[0].Type() == cty.String:
		return stdlib.Strlen(args[0])
	case len(args) == 1 && args[0].Type().IsObjectType() && !args[0].IsNull():
		return cty.NumberIntVal(int64(len(args[0].Type().AttributeTypes()))).WithSameMarks(args[0]), nil
	}
	return stdlib.LengthFunc.Call(args)
}

// lookup takes null for a default, or none.
func lookup(args []cty.Value) (cty.Value, error) {
	if len(args) < 2 || len(args) > 3 || args[0].IsNull() || !args[0].Type().IsMapType() && !args[0].Type().IsObjectType() {
		return cty.NilVal, errors.New("it takes a map, a key and perhaps a default")
	}
	value, diags := hcl.Index(args[0], args[1], nil)
	switch {
	case !diags.HasErrors():
		return value.WithSameMarks(args[1]), nil
	case len(args) == 3:
		return args[2].WithSameMarks(args[0], args[1]), nil
	}
	return cty.NilVal, errors.New("the map has no such key")
}

func isPattern(s string) bool { return len(s) > 1 && s[0] == '/' && s[len(s)-1] == '/' }

func replace() function.Function {
	return define([]cty.Type{cty.String, cty.String, cty.String}, func(args []cty.Value) (cty.Value, error) {
		if old := args[1].AsString(); isPattern(old) {
			return stdlib.RegexReplace(args[0], cty.StringVal(old[1:len(old)-1]), args[2])
		}
		return stdlib.Replace(args[0], args[1], args[2])
	})
}
