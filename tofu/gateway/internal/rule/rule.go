// Package rule evaluates CEL over cty values, with exact numbers and at a bounded cost.
//
// [Compile] checks an expression once, and finds which attributes of spec it reads. Only those are
// given to [Expression.Eval]. The expression's length, its input and its cost are all limited.
//
// CEL's own operators round doubles and cannot be overloaded. So after the type check, each operator
// is replaced by a function that is exact on numbers.
package rule

import (
	"errors"
	"fmt"
	"slices"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/ext"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/internal/nearest"
)

const (
	maxSource = 4096     // characters of an expression
	maxCost   = 100_000  // in CEL's units, of which one is about an operation
	maxInput  = 64 << 10 // bytes of the attributes that an expression reads
)

// An Expression is ready to run, and safe for concurrent use.
type Expression struct {
	program  cel.Program
	reads    []string
	constant bool
}

// Compile checks source, which may read ns and the given attributes of spec.
// If attributes is nil, there is no spec.
func Compile(source string, attributes []string) (*Expression, error) {
	options := append(exactNumbers(), cel.Variable("ns", cel.StringType), cel.OptionalTypes(), ext.Strings(), ext.Regex(),
		cel.CrossTypeNumericComparisons(true), cel.ParserExpressionSizeLimit(maxSource))
	if attributes != nil {
		options = append(options, cel.Variable("spec", cel.MapType(cel.StringType, cel.DynType)))
	}
	env, err := cel.NewEnv(options...)
	if err != nil {
		return nil, err
	}
	// The exact operators take any type, so types are checked before they are put in.
	if _, issues := env.Compile(source); issues.Err() != nil {
		return nil, firstOf(issues)
	}
	parsed, _ := env.Parse(source)
	e := &Expression{}
	if err := e.findReads(parsed.NativeRep().Expr(), attributes); err != nil {
		return nil, err
	}
	if err := makeExact(parsed.NativeRep(), source); err != nil {
		return nil, err
	}
	checked, issues := env.Check(parsed)
	if issues.Err() != nil {
		return nil, firstOf(issues)
	}
	e.program, err = env.Program(checked, cel.CostLimit(maxCost))
	return e, err
}

func firstOf(issues *cel.Issues) error {
	first := issues.Errors()[0]
	return fmt.Errorf("CEL, at column %d: %s", first.Location.Column()+1, first.Message)
}

func (e *Expression) findReads(root ast.Expr, attributes []string) error {
	uses := map[string]int{}
	ast.PostOrderVisit(root, ast.NewExprVisitor(func(x ast.Expr) {
		uses[x.AsIdent()]++
		if name, ok := attributeOfSpec(x); ok {
			e.reads = append(e.reads, name)
		}
	}))
	for _, name := range e.reads {
		if !slices.Contains(attributes, name) {
			return fmt.Errorf("spec has no attribute %q that a caller sets%s", name, nearest.Hint(name, attributes))
		}
	}
	if uses["spec"] > len(e.reads) { // it is also used as a whole
		e.reads = attributes
	}
	e.constant = uses["spec"]+uses["ns"] == 0
	return nil
}

func attributeOfSpec(x ast.Expr) (string, bool) {
	if x.Kind() == ast.SelectKind {
		return x.AsSelect().FieldName(), x.AsSelect().Operand().AsIdent() == "spec"
	}
	call := x.AsCall()
	if !slices.Contains([]string{operators.Index, operators.OptIndex, operators.OptSelect}, call.FunctionName()) ||
		call.Args()[0].AsIdent() != "spec" || call.Args()[1].Kind() != ast.LiteralKind {
		return "", false
	}
	name, ok := call.Args()[1].AsLiteral().Value().(string)
	return name, ok
}

// Constant reports whether the result is the same for every request.
func (e *Expression) Constant() bool { return e.constant }

// Eval returns a value of the kinds that JSON has. A null in spec counts as absent.
// An error may quote a value.
func (e *Expression) Eval(namespace string, spec map[string]cty.Value) (cty.Value, error) {
	read := map[string]cty.Value{}
	for _, name := range e.reads {
		if v := spec[name]; !v.IsNull() {
			read[name] = v
		}
	}
	input := cty.ObjectVal(read)
	if text, err := ctyjson.Marshal(input); err != nil || len(text) > maxInput {
		return cty.NilVal, errors.New("the attributes that it reads are larger than 64 KiB")
	}
	result, _, err := e.program.Eval(map[string]any{"ns": namespace, "spec": toCEL(input)})
	if err != nil {
		return cty.NilVal, err
	}
	room := maxCost
	return fromCEL(result, &room)
}
