package outputs

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
)

// field is what a struct field asks for.
type field struct {
	name     string
	tagged   bool // the name must match exactly
	optional bool
}

func describeField(f reflect.StructField) field {
	tag, ok := f.Tag.Lookup("cty")
	if !ok {
		tag = f.Tag.Get("json")
	}
	parts := strings.Split(tag, ",")
	optional := slices.ContainsFunc(parts[1:], func(option string) bool {
		return option == "optional" || option == "omitempty" || option == "omitzero"
	})
	return field{cmp.Or(parts[0], f.Name), parts[0] != "", optional || f.Type.Kind() == reflect.Pointer}
}

// matches returns the keys that the field could take.
func (f field) matches(members Set) (keys []string) {
	if _, ok := members[f.name]; ok {
		return []string{f.name}
	}
	if f.tagged {
		return nil
	}
	name := withoutSeparators(f.name)
	for key := range members {
		if strings.EqualFold(withoutSeparators(key), name) {
			keys = append(keys, key)
		}
	}
	return keys
}

func withoutSeparators(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(name, "_", ""), "-", "")
}

// decodeFields fills a struct, which the outer types embed.
func decodeFields(members Set, target reflect.Value, at *path, outer []reflect.Type) error {
	outer = append(outer, target.Type())
	for declared, value := range target.Fields() {
		f := describeField(declared)
		embedded := declared.Anonymous && !f.tagged
		var err error
		switch t := declared.Type; {
		case f.name == "-":
		case embedded && t.Kind() == reflect.Struct:
			err = decodeFields(members, value, at, outer)
		case !declared.IsExported():
		case embedded && t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Struct:
			if slices.Contains(outer, t.Elem()) {
				continue
			}
			fresh := reflect.New(t.Elem())
			if !value.IsNil() {
				fresh.Elem().Set(value.Elem())
			}
			value.Set(fresh)
			err = decodeFields(members, fresh.Elem(), at, outer)
		default:
			err = f.decode(members, value, at)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f field) decode(members Set, target reflect.Value, at *path) error {
	keys := f.matches(members)
	switch {
	case len(keys) > 1:
		return at.errorf("%d names match the field %s; choose one with a cty tag", len(keys), f.name)
	case len(keys) == 0 && f.optional:
		return nil
	case len(keys) == 0 && at == nil:
		return at.errorf("no output %q; %s", f.name, listNames(members))
	case len(keys) == 0:
		return at.errorf("no attribute %q", f.name)
	}
	member := members[keys[0]]
	if f.optional && target.Kind() != reflect.Pointer && member.Value.IsNull() {
		return nil
	}
	if at == nil {
		return decode(member, target, at.to(keys[0]))
	}
	return decode(member, target, at.to("."+f.name))
}
