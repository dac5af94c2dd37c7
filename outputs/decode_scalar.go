package outputs

import (
	"encoding"
	"encoding/json"
	"math"
	"math/big"
	"reflect"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
)

// naturalType is what an empty interface gets.
func naturalType(t cty.Type) reflect.Type {
	switch {
	case t == cty.String:
		return reflect.TypeFor[string]()
	case t == cty.Number:
		return reflect.TypeFor[json.Number]()
	case t == cty.Bool:
		return reflect.TypeFor[bool]()
	case t.IsObjectType() || t.IsMapType():
		return reflect.TypeFor[map[string]any]()
	}
	return reflect.TypeFor[[]any]()
}

// decodeCustom handles the types that read themselves, and reports whether target is one.
func decodeCustom(v cty.Value, target reflect.Value, at *path) (done bool, err error) {
	if target.Type().PkgPath() == "" {
		return false, nil
	}
	fresh := reflect.New(target.Type())
	float, isFloat := fresh.Interface().(*big.Float)
	number, isNumber := fresh.Interface().(*json.Number)
	fromText, readsText := fresh.Interface().(encoding.TextUnmarshaler)
	fromJSON, readsJSON := fresh.Interface().(json.Unmarshaler)
	var data []byte
	switch {
	case (isFloat || isNumber) && v.Type() != cty.Number:
		return true, mismatch(v, target, at)
	case isFloat:
		float.Copy(v.AsBigFloat())
	case isNumber:
		data, err = ctyjson.Marshal(v)
		*number = json.Number(data)
	case readsText && v.Type() == cty.String:
		err = fromText.UnmarshalText([]byte(v.AsString()))
	case readsJSON:
		if data, err = ctyjson.Marshal(v); err == nil {
			err = fromJSON.UnmarshalJSON(data)
		}
	case readsText && target.Kind() == reflect.Struct:
		return true, mismatch(v, target, at)
	default:
		return false, nil
	}
	if err != nil {
		return true, at.errorf("the %s is not a valid %s", ctyjson.KindOf(v.Type()), target.Type())
	}
	target.Set(fresh.Elem())
	return true, nil
}

func decodeScalar(v cty.Value, target reflect.Value, at *path) error {
	switch t := v.Type(); {
	case t == cty.String && target.Kind() == reflect.String:
		target.SetString(v.AsString())
	case t == cty.Bool && target.Kind() == reflect.Bool:
		target.SetBool(v.True())
	case t == cty.Number && (target.CanInt() || target.CanUint() || target.CanFloat()):
		if !setNumber(target, v.AsBigFloat()) {
			return at.errorf("the number does not fit in %s", target.Type())
		}
	default:
		return mismatch(v, target, at)
	}
	return nil
}

func setNumber(target reflect.Value, number *big.Float) (fits bool) {
	switch {
	case target.CanInt():
		i, accuracy := number.Int64()
		target.SetInt(i)
		return number.IsInt() && accuracy == big.Exact && !target.OverflowInt(i)
	case target.CanUint():
		u, accuracy := number.Uint64()
		target.SetUint(u)
		return number.IsInt() && accuracy == big.Exact && !target.OverflowUint(u)
	}
	f, _ := number.Float64()
	target.SetFloat(f)
	return !math.IsInf(target.Float(), 0) && (target.Float() != 0 || number.Sign() == 0)
}

func mismatch(v cty.Value, target reflect.Value, at *path) error {
	return at.errorf("a value of type %s cannot be stored in %s", ctyjson.KindOf(v.Type()), target.Type())
}
