package rule

import (
	"fmt"
	"math/big"
	"regexp"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/nigari-dev/nigari/internal/ctyjson"
)

// CEL's operators round doubles and refuse to mix them with ints, and they cannot be overloaded.
// So each is renamed, in the parsed expression, to a function that is exact on numbers.
const (
	exactPrefix = "@exact"
	maxJoined   = 1 << 20
)

var exactOperators = []string{
	operators.Add, operators.Subtract, operators.Multiply, operators.Divide, operators.Modulo, operators.Equals,
	operators.NotEquals, operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals,
}

var doubleLiteral = regexp.MustCompile(`^-?[0-9]*\.?[0-9]+([eE][-+]?[0-9]{1,3})?`)

func exactNumbers() []cel.EnvOption {
	options := []cel.EnvOption{
		cel.Function("number", cel.Overload("number_string", []*cel.Type{cel.StringType}, cel.DynType,
			cel.UnaryBinding(func(text ref.Val) ref.Val {
				v, err := ctyjson.ParseNumber(fmt.Sprint(text.Value()))
				if err != nil {
					return types.WrapErr(err)
				}
				return fromNumber(v)
			}))),
		cel.Function("string", cel.Overload("string_number", []*cel.Type{wideType}, cel.StringType,
			cel.UnaryBinding(func(v ref.Val) ref.Val { return v.ConvertToType(types.StringType) }))),
		cel.Function(exactPrefix+operators.Negate, cel.Overload(exactPrefix+operators.Negate, []*cel.Type{cel.DynType}, cel.DynType,
			cel.UnaryBinding(func(v ref.Val) ref.Val { return operate(operators.Subtract, types.IntZero, v) }))),
	}
	for _, op := range exactOperators {
		options = append(options, cel.Function(exactPrefix+op, cel.Overload(exactPrefix+op, []*cel.Type{cel.DynType, cel.DynType}, cel.DynType,
			cel.BinaryBinding(func(a, b ref.Val) ref.Val { return operate(op, a, b) }))))
	}
	return options
}

// makeExact renames the operators, and refuses a literal that the parser has rounded.
func makeExact(tree *ast.AST, source string) (err error) {
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(x ast.Expr) {
		for _, op := range exactOperators {
			if x.AsCall().FunctionName() == op {
				x.SetKindCase(ast.NewExprFactory().NewCall(x.ID(), exactPrefix+op, x.AsCall().Args()...))
			}
		}
		if call := x.AsCall(); call.FunctionName() == operators.Negate {
			x.SetKindCase(ast.NewExprFactory().NewCall(x.ID(), exactPrefix+operators.Negate, call.Args()...))
		}
		if parsed, ok := x.AsLiteral().(types.Double); ok {
			place, _ := tree.SourceInfo().GetOffsetRange(x.ID())
			runes := []rune(source)
			text := doubleLiteral.FindString(string(runes[min(max(0, int(place.Start)), len(runes)):]))
			typed, ok := new(big.Rat).SetString(text)
			if kept, finite := rational(parsed); ok && finite && typed.Abs(typed).Cmp(kept.Abs(kept)) != 0 {
				err = fmt.Errorf("%s has more digits than a CEL literal keeps; write number(%q)", text, text)
			}
		}
	}))
	return err
}

func operate(op string, a, b ref.Val) ref.Val {
	x, xIsNumber := rational(a)
	y, yIsNumber := rational(b)
	if xIsNumber && yIsNumber {
		if result, ok := compared(op, x.Cmp(y)); ok {
			return result
		}
		return calculate(op, x, y, whole(a, x) && whole(b, y))
	}
	switch op {
	case operators.Equals, operators.NotEquals:
		return types.Bool((types.Equal(a, b) == types.True) == (op == operators.Equals))
	case operators.Add:
		if adder, ok := a.(traits.Adder); ok {
			if sizeOf(a)+sizeOf(b) > maxJoined {
				return types.NewErr("the result is too large")
			}
			return adder.Add(b)
		}
	case operators.Subtract:
		if subtractor, ok := a.(traits.Subtractor); ok {
			return subtractor.Subtract(b)
		}
	}
	if comparer, ok := a.(traits.Comparer); ok {
		if order, ok := comparer.Compare(b).(types.Int); ok {
			if result, ok := compared(op, int(order)); ok {
				return result
			}
		}
	}
	return types.NewErr("%s does not take a %s and a %s", op, a.Type().TypeName(), b.Type().TypeName())
}

func whole(v ref.Val, r *big.Rat) bool { return r.IsInt() && v.Type() != types.DoubleType }

func sizeOf(v ref.Val) int {
	if text, ok := v.(types.String); ok {
		return len(text)
	}
	if sizer, ok := v.(traits.Sizer); ok {
		size, _ := sizer.Size().(types.Int)
		return int(size)
	}
	return 0
}

func compared(op string, order int) (result types.Bool, ok bool) {
	switch op {
	case operators.Equals:
		return order == 0, true
	case operators.NotEquals:
		return order != 0, true
	case operators.Less:
		return order < 0, true
	case operators.LessEquals:
		return order <= 0, true
	case operators.Greater:
		return order > 0, true
	case operators.GreaterEquals:
		return order >= 0, true
	}
	return false, false
}

// calculate divides two whole numbers as CEL does, dropping the remainder.
func calculate(op string, x, y *big.Rat, whole bool) ref.Val {
	z := new(big.Rat)
	switch {
	case op == operators.Add:
		z.Add(x, y)
	case op == operators.Subtract:
		z.Sub(x, y)
	case op == operators.Multiply:
		z.Mul(x, y)
	case y.Sign() == 0:
		return types.NewErr("division by zero")
	case op == operators.Divide && whole:
		z.SetInt(new(big.Int).Quo(x.Num(), y.Num()))
	case op == operators.Divide:
		z.Quo(x, y)
	case whole:
		z.SetInt(new(big.Int).Rem(x.Num(), y.Num()))
	default:
		return types.NewErr("%% takes whole numbers")
	}
	v, err := toNumber(z)
	if err != nil {
		return types.WrapErr(err)
	}
	result := fromNumber(v)
	if i, ok := result.(types.Int); ok && !whole && -1<<53 < i && i < 1<<53 {
		return types.Double(i)
	}
	return result
}
