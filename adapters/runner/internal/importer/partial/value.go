// Package partial evaluates HCL as far as it can be known now. What only a run can know, such as
// a parent's output or a secret, is left over as an expression for a manifest.
//
// Every result is a cty.Value, in which a [Later] or a [Fault] may stand at any depth. So a
// setting that cannot be evaluated spoils only what uses it.
package partial

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/nigari-dev/nigari/internal/expr"
)

// Later is a value that only a run knows.
type Later struct {
	// Text is the expression that gives it.
	Text string
	// IsString is set if it is known to be text.
	IsString bool
	// Parts are the pieces of a template, and Merged the arguments of merge.
	Parts, Merged []cty.Value
	// compound is set if Text needs parentheses to be an operand.
	compound bool
	// encoded is the argument, if it is a call of jsonencode.
	encoded []cty.Value
}

// A Fault stands for a value that could not be worked out.
type Fault struct {
	At   hcl.Range
	Text string
	// Ours is set if the expression may well be right, so that try and can must not catch it.
	Ours bool
}

// Fields is an object of which only what is asked for is evaluated.
type Fields map[string]func() cty.Value

var (
	laterType  = cty.Capsule("later", reflect.TypeFor[Later]())
	faultType  = cty.Capsule("fault", reflect.TypeFor[Fault]())
	fieldsType = cty.Capsule("fields", reflect.TypeFor[Fields]())
)

// Value wraps l.
func (l Later) Value() cty.Value { return cty.CapsuleVal(laterType, &l) }

// Value wraps f for [Scope.Names].
func (f Fields) Value() cty.Value { return cty.CapsuleVal(fieldsType, &f) }

// Fail returns the Fault of an expression that is wrong.
func Fail(at hcl.Range, format string, args ...any) cty.Value {
	return cty.CapsuleVal(faultType, &Fault{At: at, Text: fmt.Sprintf(format, args...)})
}

// Refuse returns the Fault of an expression that has no equivalent.
func Refuse(at hcl.Range, format string, args ...any) cty.Value {
	return cty.CapsuleVal(faultType, &Fault{At: at, Text: fmt.Sprintf(format, args...), Ours: true})
}

func as[T any](v cty.Value) *T {
	if v.IsNull() || !v.Type().IsCapsuleType() {
		return nil
	}
	wrapped, _ := v.EncapsulatedValue().(*T)
	return wrapped
}

// AsLater returns nil unless v itself is a Later.
func AsLater(v cty.Value) *Later { return as[Later](v) }

// FaultIn returns the first Fault in the values, at any depth, or nil.
func FaultIn(values ...cty.Value) *Fault { return find[Fault](values) }

// Known reports whether the values hold no Later and no Fault.
func Known(values ...cty.Value) bool { return find[Later](values) == nil && FaultIn(values...) == nil }

func find[T any](values []cty.Value) *T {
	for _, v := range values {
		found := as[T](v)
		if IsObject(v) || IsList(v) {
			found = find[T](v.AsValueSlice())
		}
		if found != nil {
			return found
		}
	}
	return nil
}

// IsObject reports whether v is an object or a map whose keys are known.
func IsObject(v cty.Value) bool {
	return !v.IsNull() && (v.Type().IsObjectType() || v.Type().IsMapType())
}

// IsList reports whether v is a tuple, a list or a set whose length is known.
func IsList(v cty.Value) bool { return !v.IsNull() && v.CanIterateElements() && !IsObject(v) }

// Attributes returns those of an object, and none for another value.
func Attributes(v cty.Value) map[string]cty.Value {
	if !IsObject(v) || v.LengthInt() == 0 {
		return map[string]cty.Value{}
	}
	return v.AsValueMap()
}

// String returns a known string, number or bool as text.
func String(v cty.Value) (text string, ok bool) {
	if v.IsNull() || !v.Type().IsPrimitiveType() {
		return "", false
	}
	v, _ = convert.Convert(v, cty.String)
	return v.AsString(), true
}

// Once returns a function that evaluates at most once, and fails if it is asked for its own result.
func Once(at hcl.Range, evaluate func() cty.Value) func() cty.Value {
	result, started := Fail(at, "it refers to itself"), false
	return func() cty.Value {
		if !started {
			started = true
			result = evaluate()
		}
		return result
	}
}

// Force evaluates all of v, if it is Fields.
func Force(v cty.Value) cty.Value {
	fields := as[Fields](v)
	if fields == nil {
		return v
	}
	all := map[string]cty.Value{}
	for name, field := range *fields {
		all[name] = Force(field())
	}
	return cty.ObjectVal(all)
}

// Text writes a value that holds no Fault as an expression.
func Text(v cty.Value) string {
	if later := AsLater(v); later != nil {
		return later.Text
	}
	if Known(v) {
		return expr.Literal(v)
	}
	if IsList(v) {
		return "[" + list(v.AsValueSlice()) + "]"
	}
	var items []string
	for key, item := range v.Elements() {
		name := key.AsString()
		if !hclsyntax.ValidIdentifier(name) || name == "for" {
			name = expr.Literal(key)
		}
		items = append(items, name+" = "+Text(item))
	}
	return "{" + strings.Join(items, ", ") + "}"
}

func list(values []cty.Value) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = Text(v)
	}
	return strings.Join(texts, ", ")
}

func operand(v cty.Value) string {
	if later := AsLater(v); later != nil && later.compound {
		return "(" + later.Text + ")"
	}
	return Text(v)
}

// Step writes the access to an attribute: .name, or ["name"] if it must be.
func Step(name string) string {
	if hclsyntax.ValidIdentifier(name) {
		return "." + name
	}
	return "[" + expr.Literal(cty.StringVal(name)) + "]"
}

// Template joins parts into text.
func Template(at hcl.Range, parts ...cty.Value) cty.Value {
	if fault := FaultIn(parts...); fault != nil {
		return cty.CapsuleVal(faultType, fault)
	}
	var flat []cty.Value
	var pending strings.Builder
	for _, part := range parts {
		pieces := []cty.Value{part}
		if later := AsLater(part); later != nil && later.Parts != nil {
			pieces = later.Parts
		}
		for _, piece := range pieces {
			text, known := String(piece)
			switch {
			case known:
				pending.WriteString(text)
			case AsLater(piece) == nil:
				return Fail(at, "a template takes only text, numbers and booleans")
			default:
				flat = append(flat, cty.StringVal(pending.String()), piece)
				pending.Reset()
			}
		}
	}
	if flat == nil {
		return cty.StringVal(pending.String())
	}
	flat = append(flat, cty.StringVal(pending.String()))
	var text strings.Builder
	for i, part := range flat {
		literal, known := String(part)
		// A last $ would turn the ${ that follows it into an escape.
		if !known || strings.HasSuffix(literal, "$") && i < len(flat)-1 {
			text.WriteString("${" + Text(part) + "}")
		} else {
			quoted := Text(part)
			text.WriteString(quoted[1 : len(quoted)-1])
		}
	}
	return Later{Text: `"` + text.String() + `"`, IsString: true, Parts: flat}.Value()
}
