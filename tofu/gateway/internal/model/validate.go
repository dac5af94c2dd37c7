package model

import (
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/internal/nearest"
	"github.com/nigari-dev/nigari/tofu"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/problem"
)

const (
	maxFaults = 50
	// MaxSet is the most elements of a set in a request. Providers compare sets pair by pair.
	MaxSet = 10_000
)

// Validate holds a whole spec to the contract. The error is a [*problem.Problem] that quotes no value.
func (t *Type) Validate(spec cty.Value) error {
	var c checker
	c.object(t.Public(t.Inputs), t.public(t.Inputs, spec), "")
	return c.err()
}

// ValidatePatch refuses the names that a patch may not hold, even as null.
func (t *Type) ValidatePatch(patch cty.Value) error {
	var c checker
	c.unknown(t.Inputs, patch, "")
	return c.err()
}

type checker struct{ faults []problem.Fault }

func (c *checker) err() error {
	if len(c.faults) == 0 {
		return nil
	}
	return problem.Invalid(c.faults...)
}

func (c *checker) fault(path, format string, args ...any) {
	if len(c.faults) < maxFaults {
		c.faults = append(c.faults, problem.Fault{Path: path, Message: fmt.Sprintf(format, args...)})
	}
}

// unknown says the same of a hidden attribute as of one that does not exist.
func (c *checker) unknown(fields []Field, v cty.Value, path string) {
	for _, name := range Sorted(v.Type().AttributeTypes()) {
		if _, ok := find(fields, name); !ok && len(c.faults) < maxFaults {
			name = fmt.Sprintf("%.100s", name)
			c.fault(child(path, name), "is not an attribute that can be set%s", nearest.Hint(name, names(fields)))
		}
	}
}

func (c *checker) object(fields []Field, v cty.Value, path string) {
	if v.IsNull() || !v.Type().IsObjectType() {
		c.fault(path, "must be an object")
		return
	}
	c.unknown(fields, v, path)
	for _, f := range fields {
		if value := Attribute(v, f.Name); !value.IsNull() {
			c.field(f, value, child(path, f.Name))
		} else if f.Required {
			c.fault(child(path, f.Name), "is required")
		}
	}
}

func (c *checker) field(f Field, v cty.Value, path string) {
	if f.Nested == nil {
		c.value(f.Type, f.Rule, v, path)
		return
	}
	n, fields := f.Nested, InputsOf(f.Nested.Block)
	if f.Single() {
		c.object(fields, v, path)
		return
	}
	if !c.elements(v, path, n.Nesting == tofu.NestingMap, n.Nesting == tofu.NestingSet, func(element cty.Value, path string) { c.object(fields, element, path) }) {
		return
	}
	if v.LengthInt() < n.MinItems {
		c.fault(path, "must have at least %d items", n.MinItems)
	} else if n.MaxItems > 0 && v.LengthInt() > n.MaxItems {
		c.fault(path, "must have at most %d items", n.MaxItems)
	}
}

func (c *checker) value(t cty.Type, r *Rule, v cty.Value, path string) {
	switch {
	case t == cty.DynamicPseudoType, v.IsNull() && r == nil:
	case t.IsPrimitiveType():
		if v.IsNull() || v.Type() != t {
			c.fault(path, "must be a %s", t.FriendlyName())
		} else if r != nil {
			if refusal := r.refuses(v); refusal != "" {
				c.fault(path, "%s", refusal)
			}
		}
	case t.IsObjectType():
		c.object(MembersOf(t), v, path)
	case t.IsTupleType():
		if !v.Type().IsTupleType() || v.LengthInt() != t.Length() {
			c.fault(path, "must be an array of %d items", t.Length())
			return
		}
		for i, element := range v.AsValueSlice() {
			c.value(t.TupleElementType(i), nil, element, fmt.Sprintf("%s[%d]", path, i))
		}
	default:
		if t.IsMapType() || !t.ElementType().IsPrimitiveType() {
			r = nil
		}
		c.elements(v, path, t.IsMapType(), t.IsSetType(), func(element cty.Value, path string) { c.value(t.ElementType(), r, element, path) })
	}
}

// elements reports whether v is a collection of the right kind, and checks each element.
func (c *checker) elements(v cty.Value, path string, isMap, isSet bool, check func(cty.Value, string)) bool {
	switch {
	case isMap && !keyed(v):
		c.fault(path, "must be an object")
		return false
	case !isMap && (keyed(v) || !v.CanIterateElements()):
		c.fault(path, "must be an array")
		return false
	case isSet && v.LengthInt() > MaxSet:
		c.fault(path, "must have at most %d items", MaxSet)
		return false
	}
	seen := map[string]bool{}
	for i, all := 0, v.ElementIterator(); all.Next() && len(c.faults) < maxFaults; i++ {
		key, element := all.Element()
		at := fmt.Sprintf("%s[%d]", path, i)
		if isMap {
			at = fmt.Sprintf("%s[%.100q]", path, key.AsString())
		}
		check(element, at)
		if isSet {
			text, _ := ctyjson.Marshal(element)
			if seen[string(text)] {
				c.fault(at, "repeats an earlier item of the set")
			}
			seen[string(text)] = true
		}
	}
	return true
}

func child(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}
