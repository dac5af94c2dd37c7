package rule

import (
	"errors"
	"math/big"
	"reflect"
	"strconv"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
)

var wideType = types.NewOpaqueType("number")

// wide is a number that neither an int nor a double holds exactly.
type wide struct {
	exact *big.Rat
	text  string
}

func (w wide) Type() ref.Type { return wideType }
func (w wide) Value() any     { return w.exact }

func (w wide) ConvertToNative(reflect.Type) (any, error) {
	return nil, errors.New("the number would lose digits")
}

func (w wide) ConvertToType(t ref.Type) ref.Val {
	switch t {
	case types.StringType:
		return types.String(w.text)
	case types.TypeType:
		return wideType
	}
	return types.NewErr("the number would lose digits")
}

func (w wide) Equal(other ref.Val) ref.Val {
	r, ok := rational(other)
	return types.Bool(ok && r.Cmp(w.exact) == 0)
}

// rational reads a double as the shortest decimal that names it, so 0.1 is a tenth.
func rational(v ref.Val) (*big.Rat, bool) {
	switch v := v.(type) {
	case types.Int:
		return new(big.Rat).SetInt64(int64(v)), true
	case types.Uint:
		return new(big.Rat).SetUint64(uint64(v)), true
	case types.Double:
		return new(big.Rat).SetString(strconv.FormatFloat(float64(v), 'g', -1, 64))
	case wide:
		return v.exact, true
	}
	return nil, false
}

// fromNumber returns the first of int, double and wide that holds v exactly.
func fromNumber(v cty.Value) ref.Val {
	data, err := ctyjson.Marshal(v)
	if err != nil {
		return types.WrapErr(err)
	}
	text := string(data)
	if i, err := strconv.ParseInt(text, 10, 64); err == nil {
		return types.Int(i)
	}
	exact, _ := new(big.Rat).SetString(text)
	if f, _ := exact.Float64(); !exact.IsInt() && strconv.FormatFloat(f, 'f', -1, 64) == text {
		return types.Double(f)
	}
	return wide{exact, text}
}

func toNumber(r *big.Rat) (cty.Value, error) {
	if digits, exact := r.FloatPrec(); exact {
		return ctyjson.ParseNumber(r.FloatString(digits))
	}
	return cty.NumberVal(new(big.Float).SetPrec(512).SetRat(r)), nil
}
