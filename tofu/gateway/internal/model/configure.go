package model

import (
	"net/http"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/problem"
)

// Prior is the object that a request changes. The zero Prior stands for none.
type Prior struct {
	Value cty.Value // as it is now
	Spec  cty.Value // what the caller last sent, if that is known
}

// Configure returns what the provider gets for a valid spec.
func (t *Type) Configure(namespace string, spec cty.Value, prior Prior) (cty.Value, error) {
	sent, result := members(spec), members(spec)
	for _, name := range Sorted(t.rules) {
		r := t.rules[name]
		absent := sent[name].IsNull()
		current := Attribute(prior.Value, name)
		switch {
		case r.Value == "" && r.Default != "" && absent && !current.IsNull(),
			r.Value == "" && r.IgnoreDrift && t.settable(r.field) && !current.IsNull() && !prior.Spec.IsNull() && same(Attribute(prior.Spec, name), Attribute(spec, name)):
			result[name] = Attribute(t.Block.Configurable(prior.Value), name)
		case r.expression != nil && absent:
			v, err := r.eval(namespace, sent)
			if err != nil {
				return cty.NilVal, t.ruleFailed(r, spec, err)
			}
			result[name] = v
		}
	}
	return filled(FieldsOf(t.Block), cty.ObjectVal(result)), nil
}

func (t *Type) ruleFailed(r *Rule, spec cty.Value, err error) error {
	if r.Hidden || r.Value != "" {
		return &RuleError{
			Problem: problem.New(http.StatusUnprocessableEntity, "invalid_configuration", "a rule of the gateway cannot be applied to this request"),
			Cause:   r.field.Name + ": " + t.Secrets(spec).String(err.Error()),
		}
	}
	return problem.At(r.field.Name, "was not sent, and its default failed: %s", t.Secrets(spec).String(err.Error()))
}

// A RuleError is the failure of a rule that the caller may not know about. Cause is for the log.
type RuleError struct {
	Problem *problem.Problem
	Cause   string
}

func (e *RuleError) Error() string { return e.Cause }

// filled gives null to what a value of an object type leaves out, which HCL would demand.
func filled(fields []Field, v cty.Value) cty.Value {
	result := members(v)
	for _, f := range fields {
		switch value := result[f.Name]; {
		case value.IsNull():
		case f.Nested == nil:
			result[f.Name] = filledAs(f.Type, value)
		case f.Single():
			result[f.Name] = filled(FieldsOf(f.Nested.Block), value)
		default:
			inner := FieldsOf(f.Nested.Block)
			result[f.Name] = mapped(value, func(element cty.Value) cty.Value { return filled(inner, element) })
		}
	}
	return cty.ObjectVal(result)
}

func filledAs(t cty.Type, v cty.Value) cty.Value {
	switch {
	case v.IsNull():
	case t.IsObjectType():
		result := members(v)
		for name, inner := range t.AttributeTypes() {
			result[name] = filledAs(inner, Attribute(v, name))
		}
		return cty.ObjectVal(result)
	case t.IsCollectionType() && !t.ElementType().IsPrimitiveType():
		return mapped(v, func(element cty.Value) cty.Value { return filledAs(t.ElementType(), element) })
	}
	return v
}

// mapped returns a collection as an object or a tuple, with each element changed.
func mapped(v cty.Value, change func(cty.Value) cty.Value) cty.Value {
	if keyed(v) {
		result := members(v)
		for key, element := range result {
			result[key] = change(element)
		}
		return cty.ObjectVal(result)
	}
	if !v.CanIterateElements() {
		return v
	}
	items := v.AsValueSlice()
	for i, element := range items {
		items[i] = change(element)
	}
	return cty.TupleVal(items)
}

// TellsOwner reports whether a rule fixes an attribute by the namespace, so that [Type.Owns] can tell tenants apart.
func (t *Type) TellsOwner() bool {
	for _, r := range t.rules {
		if r.Value != "" && !r.field.WriteOnly && !r.expression.Constant() {
			return true
		}
	}
	return false
}

// Owns reports whether an imported object has the values that the rules fix for a namespace.
func (t *Type) Owns(namespace string, object cty.Value) bool {
	for name, r := range t.rules {
		if r.Value == "" || r.field.WriteOnly {
			continue
		}
		want, err := r.eval(namespace, nil)
		if err != nil {
			return false
		}
		have := Attribute(object, name)
		if r.field.Nested != nil {
			have, want = r.field.plain(have), r.field.plain(want)
		}
		if !same(want, have) {
			return false
		}
	}
	return true
}

// Remembered returns a spec as it is recorded: without what is write-only or no longer an input.
func (t *Type) Remembered(spec cty.Value) cty.Value {
	return plainObject(t.Inputs, spec)
}

// SpecOf returns all that a caller could have set in an imported object. It leaves out deprecated attributes,
// which tend to conflict with their successors.
func (t *Type) SpecOf(object cty.Value) (cty.Value, error) {
	fields := slices.DeleteFunc(slices.Clone(t.Inputs), func(f Field) bool { return f.Deprecated && !f.Required })
	text, err := ctyjson.Marshal(plainObject(fields, object))
	if err != nil {
		return cty.NilVal, err
	}
	return ctyjson.Unmarshal(text)
}

// Unimported returns an imported object with config's values for the attributes whose drift
// is ignored, as an import often cannot know them. It reports whether there are any.
func (t *Type) Unimported(object, config cty.Value) (cty.Value, bool) {
	whole, err := t.Block.Conform(config)
	if err != nil {
		return object, false
	}
	result, changed := members(object), false
	for name, r := range t.rules {
		if v := Attribute(whole, name); r.IgnoreDrift && !r.field.WriteOnly && !v.IsNull() {
			result[name], changed = v, true
		}
	}
	return cty.ObjectVal(result), changed
}

// plainObject keeps the given fields of v and, below them, the inputs, less what is null or write-only.
func plainObject(fields []Field, v cty.Value) cty.Value {
	result := map[string]cty.Value{}
	for _, f := range fields {
		if value := Attribute(v, f.Name); !value.IsNull() && !f.WriteOnly {
			result[f.Name] = f.plain(value)
		}
	}
	return cty.ObjectVal(result)
}

func (f Field) plain(v cty.Value) cty.Value {
	if f.Nested == nil || v.IsNull() {
		return v
	}
	fields := InputsOf(f.Nested.Block)
	if f.Single() {
		return plainObject(fields, v)
	}
	return mapped(v, func(element cty.Value) cty.Value { return plainObject(fields, element) })
}

// same compares as JSON does, with no regard to types.
func same(a, b cty.Value) bool {
	x, errX := ctyjson.Marshal(a)
	y, errY := ctyjson.Marshal(b)
	return errX == nil && errY == nil && string(x) == string(y)
}

// asText returns a value as JSON, for use as a key.
func asText(v cty.Value) string {
	text, _ := ctyjson.Marshal(v) // it is wholly known
	return string(text)
}
