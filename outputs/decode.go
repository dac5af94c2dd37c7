package outputs

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
)

// Decode stores the outputs in the struct, or map with string keys, that into points to.
// After an error, which gives the path, into is as it was.
//
// A field takes the output or attribute that its `cty` tag names, or else its `json`
// tag, or else the one that matches its own name without regard to case, "_" and "-":
// SubnetID takes subnet_id. The name "-" skips a field. The fields of an embedded
// struct count as the outer one's. What no field asks for is ignored.
//
// It is an error if what a field asks for is absent, unless the field is a pointer or its
// tag has the option "optional", "omitempty" or "omitzero"; it then keeps what it held.
// Null needs such a field too, or a slice, map or interface.
//
// Lists, sets and tuples go into slices and arrays; maps and objects into maps and structs.
// A number goes into an integer if it fits exactly, into a float if it is in range, and
// with every digit into a [math/big.Int], [math/big.Float] or [encoding/json.Number], which is also
// what an empty interface gets. A [cty.Value] or an [Output] takes anything as it is.
// An [encoding.TextUnmarshaler] takes a string, and an [encoding/json.Unmarshaler] anything;
// their own errors are dropped, because they tend to quote the value.
func (s Set) Decode(into any) error {
	pointer := reflect.ValueOf(into)
	if pointer.Kind() != reflect.Pointer || pointer.IsNil() {
		return fmt.Errorf("outputs are decoded through a non-nil pointer, not into %T", into)
	}
	target := reflect.New(pointer.Type().Elem()).Elem()
	target.Set(pointer.Elem())
	if err := decodeMembers(s, target, nil); err != nil {
		return err
	}
	pointer.Elem().Set(target)
	return nil
}

// path is a place within a set of outputs. The nil path is the set itself.
type path struct {
	parent *path
	step   string
	depth  int
}

func (p *path) to(step string) *path {
	if p == nil {
		return &path{step: step}
	}
	return &path{p, step, p.depth + 1}
}

func (p *path) errorf(format string, args ...any) error {
	message := fmt.Sprintf(format, args...)
	if p == nil {
		return errors.New(message)
	}
	steps := ""
	for ; p.parent != nil; p = p.parent {
		steps = p.step + steps
	}
	if steps != "" {
		message = "at " + steps + ": " + message
	}
	return inOutput(p.step, errors.New(message))
}

// decode replaces target, and never writes through a pointer, map or slice that it held.
func decode(o Output, target reflect.Value, at *path) error {
	v := o.Value
	switch target.Type() {
	case reflect.TypeFor[Output]():
		target.Set(reflect.ValueOf(o))
		return nil
	case reflect.TypeFor[cty.Value]():
		target.Set(reflect.ValueOf(v))
		return nil
	}
	kind := target.Kind()
	switch {
	case at.depth > ctyjson.MaxDepth:
		return at.errorf("nested more than %d levels deep", ctyjson.MaxDepth)
	case v.IsMarked() || !v.IsKnown():
		return at.errorf("the value is marked or not known yet")
	case v.IsNull() && (kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map || kind == reflect.Interface):
		target.SetZero()
		return nil
	case v.IsNull():
		return at.errorf("null cannot be stored in %s; use a pointer", target.Type())
	case kind == reflect.Pointer:
		fresh := reflect.New(target.Type().Elem())
		if !target.IsNil() {
			fresh.Elem().Set(target.Elem())
		}
		target.Set(fresh)
		return decode(o, fresh.Elem(), at)
	case kind == reflect.Interface && target.NumMethod() == 0:
		natural := reflect.New(naturalType(v.Type())).Elem()
		err := decode(o, natural, at)
		target.Set(natural)
		return err
	}
	if done, err := decodeCustom(v, target, at); done {
		return err
	}
	switch t := v.Type(); {
	case (t.IsObjectType() || t.IsMapType()) && (kind == reflect.Struct || kind == reflect.Map):
		members := make(Set, v.LengthInt())
		for key, member := range v.Elements() {
			members[key.AsString()] = Output{Value: member, Sensitive: o.Sensitive}
		}
		return decodeMembers(members, target, at)
	case (t.IsListType() || t.IsSetType() || t.IsTupleType()) && (kind == reflect.Slice || kind == reflect.Array):
		return decodeElements(o, target, at)
	}
	return decodeScalar(v, target, at)
}

func decodeElements(o Output, target reflect.Value, at *path) error {
	elements := o.Value.AsValueSlice()
	if target.Kind() == reflect.Slice {
		target.Set(reflect.MakeSlice(target.Type(), len(elements), len(elements)))
	} else if target.Len() != len(elements) {
		return at.errorf("%d elements cannot be stored in %s", len(elements), target.Type())
	}
	for i, element := range elements {
		if err := decode(Output{Value: element, Sensitive: o.Sensitive}, target.Index(i), at.to(fmt.Sprintf("[%d]", i))); err != nil {
			return err
		}
	}
	return nil
}

func decodeMembers(members Set, target reflect.Value, at *path) error {
	t := target.Type()
	if t.Kind() == reflect.Struct {
		return decodeFields(members, target, at, nil)
	}
	if t.Kind() != reflect.Map || t.Key().Kind() != reflect.String {
		return at.errorf("a struct or a map with string keys is required, not %s", t)
	}
	target.Set(reflect.MakeMapWithSize(t, len(members)))
	for i, name := range members.Names() {
		step := name
		if at != nil {
			step = fmt.Sprintf("[key #%d]", i+1)
		}
		element := reflect.New(t.Elem()).Elem()
		if err := decode(members[name], element, at.to(step)); err != nil {
			return err
		}
		target.SetMapIndex(reflect.ValueOf(name).Convert(t.Key()), element)
	}
	return nil
}

// listNames is for the names of outputs, which unlike keys are never data.
func listNames(s Set) string {
	const most = 20
	names := s.Names()
	if len(names) == 0 {
		return "there are none"
	}
	rest := ""
	if len(names) > most {
		names, rest = names[:most], fmt.Sprintf(" and %d more", len(names)-most)
	}
	for i, name := range names {
		names[i] = ctyjson.FormatName(name)
	}
	return "there are " + strings.Join(names, ", ") + rest
}
