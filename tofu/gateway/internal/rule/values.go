package rule

import (
	"errors"
	"fmt"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"github.com/zclconf/go-cty/cty"
)

func toCEL(v cty.Value) ref.Val {
	switch t := v.Type(); {
	case v.IsNull():
		return types.NullValue
	case t == cty.String:
		return types.String(v.AsString())
	case t == cty.Bool:
		return types.Bool(v.True())
	case t == cty.Number:
		return fromNumber(v)
	case t.IsObjectType() || t.IsMapType():
		entries := map[ref.Val]ref.Val{}
		for key, element := range v.AsValueMap() {
			entries[types.String(key)] = toCEL(element)
		}
		return types.NewRefValMap(types.DefaultTypeAdapter, entries)
	}
	var items []ref.Val
	for _, element := range v.AsValueSlice() {
		items = append(items, toCEL(element))
	}
	return types.NewRefValList(types.DefaultTypeAdapter, items)
}

// fromCEL takes from room for each value, since CEL joins and repeats lists without copying them.
func fromCEL(v ref.Val, room *int) (_ cty.Value, err error) {
	*room--
	if *room < 0 {
		return cty.NilVal, errors.New("the result is too large")
	}
	if r, ok := rational(v); ok {
		return toNumber(r)
	}
	switch v := v.(type) {
	case types.Null:
		return cty.NullVal(cty.DynamicPseudoType), nil
	case types.String:
		*room -= len(v) / 16
		return cty.StringVal(string(v)), nil
	case types.Bool:
		return cty.BoolVal(bool(v)), nil
	case traits.Mapper:
		entries := map[string]cty.Value{}
		for keys := v.Iterator(); keys.HasNext() == types.True; {
			key, ok := keys.Next().(types.String)
			if !ok {
				return cty.NilVal, errors.New("a key of the result is not a string")
			}
			if entries[string(key)], err = fromCEL(v.Get(key), room); err != nil {
				return cty.NilVal, err
			}
		}
		return cty.ObjectVal(entries), nil
	case traits.Lister:
		var items []cty.Value
		for all := v.Iterator(); all.HasNext() == types.True; {
			item, err := fromCEL(all.Next(), room)
			if err != nil {
				return cty.NilVal, err
			}
			items = append(items, item)
		}
		return cty.TupleVal(items), nil
	}
	return cty.NilVal, fmt.Errorf("the result is a %s that JSON cannot hold", v.Type().TypeName())
}
