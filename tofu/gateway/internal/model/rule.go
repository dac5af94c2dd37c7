package model

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/config"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/rule"
)

// A Rule is what the file says of one field, compiled.
type Rule struct {
	config.Attribute
	// Choices are Enum in the field's type.
	Choices []cty.Value

	field      Field
	expression *rule.Expression // of Value or Default
}

// compile returns, with an error, the key that is at fault.
func (r *Rule) compile(t *Type, f Field) (key string, err error) {
	f.Rule = r
	r.field = f
	scalar, isScalar := f.Scalar()
	switch {
	case r.Hidden && t.isID(f):
		return "hidden", errors.New("the id names the object, so it cannot be hidden")
	case r.Value != "" && r.Default != "":
		return "default", errors.New("cannot go with value")
	case r.Hidden && f.Required && r.Value+r.Default == "":
		return "hidden", errors.New("a required attribute that is hidden needs a value or a default")
	case r.Pattern.String() != "" && scalar != cty.String:
		return "pattern", errors.New("is for a string, or a list or set of strings")
	case (r.MinLength != nil || r.MaxLength != nil) && scalar != cty.String:
		return "maxLength", errors.New("lengths are for a string, or a list or set of strings")
	case r.MinLength != nil && *r.MinLength < 0, r.MaxLength != nil && *r.MaxLength < 0,
		r.MinLength != nil && r.MaxLength != nil && *r.MinLength > *r.MaxLength:
		return "minLength", errors.New("no length fits")
	case r.Enum != nil && (!isScalar || len(r.Enum) == 0):
		return "enum", errors.New("must list choices for a string, number or bool, or for a list or set of them")
	}
	for _, text := range r.Enum {
		choice, err := parseScalar(text, scalar)
		if err != nil {
			return "enum", fmt.Errorf("%q %w", text, err)
		}
		r.Choices = append(r.Choices, choice)
	}
	key, source, readable := "value", r.Value, []string(nil)
	if r.Default != "" {
		key, source, readable = "default", r.Default, names(t.Inputs)
	}
	if source == "" {
		return "", nil
	}
	if !t.settable(f) {
		return key, errors.New("only the provider sets this attribute")
	}
	if r.expression, err = rule.Compile(source, readable); err == nil && r.expression.Constant() {
		_, err = r.eval("", nil)
	}
	return key, err
}

// eval returns the expression's result, which meets the rule's own constraints.
func (r *Rule) eval(namespace string, spec map[string]cty.Value) (cty.Value, error) {
	v, err := r.expression.Eval(namespace, spec)
	if err != nil || v.IsNull() {
		return v, err
	}
	if r.field.Nested == nil {
		if v, err = convert.Convert(v, r.field.Type); err != nil {
			return v, fmt.Errorf("the result is not a %s", r.field.Type.FriendlyName())
		}
	}
	var c checker
	c.field(r.field, v, "")
	if len(c.faults) > 0 {
		return v, fmt.Errorf("the result%s %s", c.faults[0].Path, c.faults[0].Message)
	}
	return v, nil
}

// refuses says which constraint a primitive breaks, if any.
func (r *Rule) refuses(v cty.Value) string {
	if r.Choices != nil && !slices.ContainsFunc(r.Choices, v.RawEquals) {
		return "must be one of " + strings.Join(r.Enum, ", ")
	}
	if v.Type() != cty.String {
		return ""
	}
	switch length := utf8.RuneCountInString(v.AsString()); {
	case r.MinLength != nil && length < *r.MinLength:
		return fmt.Sprintf("must have at least %d characters", *r.MinLength)
	case r.MaxLength != nil && length > *r.MaxLength:
		return fmt.Sprintf("must have at most %d characters", *r.MaxLength)
	case !r.Pattern.Match(v.AsString()):
		return "must match " + r.Pattern.String()
	}
	return ""
}

func parseScalar(text string, t cty.Type) (cty.Value, error) {
	switch {
	case t == cty.Number:
		if v, err := ctyjson.ParseNumber(text); err == nil {
			return v, nil
		}
	case t == cty.Bool && (text == "true" || text == "false"):
		return cty.BoolVal(text == "true"), nil
	case t == cty.String && utf8.ValidString(text):
		return cty.StringVal(text), nil
	}
	return cty.NilVal, fmt.Errorf("must be a %s", t.FriendlyName())
}
