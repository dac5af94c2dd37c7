package model

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/tofu/gateway/internal/problem"
)

// Resent reports whether a body is an answer that is being sent back, which its id gives away.
func (t *Type) Resent(body cty.Value) bool {
	_, settable := find(t.Inputs, "id")
	return !settable && !Attribute(body, "id").IsNull()
}

// ReadOnly returns the fields of an answer that a caller cannot set, without the id.
func (t *Type) ReadOnly() []Field {
	fields := slices.DeleteFunc(slices.Clone(t.Outputs), func(f Field) bool {
		_, settable := find(t.Inputs, f.Name)
		return settable
	})
	for i := range fields {
		fields[i].Settable, fields[i].Required, fields[i].Rule = false, false, nil
	}
	return fields
}

// WithoutComputed drops from a body the id and what only the provider sets: all of it, or only what
// is null. An attribute that a rule fixes is dropped only if it is null.
func (t *Type) WithoutComputed(body cty.Value, all bool) cty.Value {
	top := members(body)
	if _, settable := find(t.Inputs, "id"); !settable && !t.Data && (all || top["id"].IsNull()) {
		delete(top, "id")
	}
	for _, f := range t.ReadOnly() {
		if r := t.rules[f.Name]; top[f.Name].IsNull() || all && (r == nil || r.Value == "") {
			delete(top, f.Name)
		}
	}
	return rewrite(t.Inputs, cty.ObjectVal(top), func(fields []Field, object map[string]cty.Value) {
		for _, f := range fields {
			if !f.Settable && (all || object[f.Name].IsNull()) {
				delete(object, f.Name)
			}
		}
	})
}

// Resend returns the spec that an answer stands for when it is sent back, changed or not.
//
// An answer holds much that no one asked for, and that the provider may refuse as a setting:
// defaults, computed values, and "" or 0 for what is unset. So whatever the caller left as it was
// keeps what was last sent. So do the sensitive attributes that are absent, since the caller may
// not have been shown them. Recorded is the object as the last change left it.
func (t *Type) Resend(body cty.Value, prior Prior, recorded cty.Value) (cty.Value, error) {
	sent := members(t.Unfold(t.WithoutComputed(body, true)))
	for _, f := range t.ReadOnly() {
		if v, ok := sent[f.Name]; ok && !f.unchanged(v, Attribute(prior.Value, f.Name)) {
			return body, problem.At(f.Name, "is set by the gateway, and cannot be changed")
		}
		delete(sent, f.Name)
	}
	return versions{cty.ObjectVal(sent), t.Remembered(prior.Spec), prior.Value, recorded}.object(t.Inputs), nil
}

// versions are one part of an object: as it is sent now, as it was last sent, as it is, and as it was recorded.
type versions struct{ sent, spec, current, recorded cty.Value }

func (v versions) at(part func(cty.Value) cty.Value) versions {
	return versions{part(v.sent), part(v.spec), part(v.current), part(v.recorded)}
}

func (v versions) object(fields []Field) cty.Value {
	if !isObject(v.sent) {
		return v.sent
	}
	result := members(v.sent)
	for _, f := range fields {
		one := v.at(func(object cty.Value) cty.Value { return Attribute(object, f.Name) })
		if _, given := result[f.Name]; !given && f.Sensitive {
			one.sent = one.current
		}
		result[f.Name] = one.field(f)
		if result[f.Name].IsNull() {
			delete(result, f.Name)
		}
	}
	return cty.ObjectVal(result)
}

func (v versions) field(f Field) cty.Value {
	if f.WriteOnly {
		return v.sent
	}
	if f.unchanged(v.sent, v.current) {
		asRecorded := same(f.plain(v.current), f.plain(v.recorded)) || blank(v.current) && blank(v.recorded)
		if asRecorded || v.spec.IsNull() && f.Computed {
			return v.spec
		}
	}
	if f.Nested == nil || !present(v.sent) {
		return v.sent
	}
	fields := InputsOf(f.Nested.Block)
	switch {
	case f.Single():
		return v.object(fields)
	case keyed(v.sent):
		result := members(v.sent)
		for key := range result {
			result[key] = v.at(func(all cty.Value) cty.Value { return Attribute(cty.ObjectVal(members(all)), key) }).object(fields)
		}
		return cty.ObjectVal(result)
	case f.atMostOnce() && isObject(sole(v.sent)):
		return cty.TupleVal([]cty.Value{v.at(sole).object(fields)})
	}
	return v.items(fields, f.ordered())
}

// items resends the elements of a list or a set, which have no names to find their earlier versions by.
// One that is unchanged is found by its value, and another in a list of the same length by its place.
func (v versions) items(fields []Field, ordered bool) cty.Value {
	if !isArray(v.sent) {
		return v.sent
	}
	var current []cty.Value
	if isArray(v.current) {
		current = v.current.AsValueSlice()
	}
	byValue := map[string]cty.Value{}
	for _, element := range current {
		byValue[asText(withoutSensitive(fields, plainObject(fields, element)))] = element
	}
	items := v.sent.AsValueSlice()
	for i, sent := range items {
		was, found := byValue[asText(withoutSensitive(fields, plainObject(fields, sent)))]
		if !found && ordered && len(current) == len(items) {
			was = current[i]
		} else if !found {
			continue
		}
		items[i] = versions{sent, withoutEmpty(fields, plainObject(fields, was)), was, was}.object(fields)
	}
	return cty.TupleVal(items)
}

// unchanged reports whether a value is the one that an answer showed, with or without what is sensitive.
func (f Field) unchanged(sent, current cty.Value) bool {
	if f.Nested == nil {
		return same(sent, current)
	}
	fields := []Field{f}
	wrap := func(v cty.Value) cty.Value { return cty.ObjectVal(map[string]cty.Value{f.Name: v}) }
	shown := plainObject(fields, wrap(current))
	whole := without(fields, wrap(sent), func(_ Field, v cty.Value) bool { return v.IsNull() })
	// A null for something sensitive removes it, so that is not the same as leaving it out.
	public := without(fields, wrap(sent), func(f Field, v cty.Value) bool { return v.IsNull() && !f.Sensitive })
	return same(whole, shown) || same(public, withoutSensitive(fields, shown))
}

func withoutSensitive(fields []Field, v cty.Value) cty.Value {
	return without(fields, v, func(f Field, _ cty.Value) bool { return f.Sensitive })
}
