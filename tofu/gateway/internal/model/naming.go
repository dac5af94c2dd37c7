package model

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/tofu"
)

// A label is a string that a caller may set and that could be a part of an ID: an attribute at
// the top, or in a block that occurs at most once. Its path has no indexes, as in metadata.name.
type label struct {
	path  string
	value cty.Value
}

func (l label) text() string {
	if !present(l.value) || l.value.Type() != cty.String {
		return ""
	}
	return l.value.AsString()
}

func (t *Type) labels(v cty.Value) (all []label) {
	var add func(fields []Field, v cty.Value, path string)
	add = func(fields []Field, v cty.Value, path string) {
		for _, f := range fields {
			switch value := Attribute(v, f.Name); {
			case f.Sensitive || f.WriteOnly || path == "" && !t.settable(f):
			case f.Nested == nil && f.Type == cty.String:
				all = append(all, label{child(path, f.Name), value})
			case f.Nested != nil && path == "" && (f.Single() || f.atMostOnce()):
				add(InputsOf(f.Nested.Block), sole(value), f.Name)
			}
		}
	}
	add(FieldsOf(t.Block), v, "")
	return all
}

func labelAt(labels []label, path string) label {
	if i := slices.IndexFunc(labels, func(l label) bool { return l.path == path }); i >= 0 {
		return labels[i]
	}
	return label{path, null()}
}

// NameOf returns the longest setting of an object with which its ID ends, such as "app" for the
// ID "postgres.app". It returns "" if the ID is not made of the object's settings.
func (t *Type) NameOf(id string, object cty.Value) (name string) {
	for _, l := range t.labels(object) {
		rest, ends := strings.CutSuffix(id, l.text())
		before, _ := utf8.DecodeLastRuneInString(rest)
		if ends && len(l.text()) > len(name) && !unicode.IsLetter(before) && !unicode.IsDigit(before) {
			name = l.text()
		}
	}
	return name
}

// PossibleNames returns what [Type.NameOf] could be for the object that a configuration makes.
func (t *Type) PossibleNames(config cty.Value) (texts []string) {
	for _, l := range t.labels(config) {
		if l.text() != "" && !slices.Contains(texts, l.text()) {
			texts = append(texts, l.text())
		}
	}
	return texts
}

// MayBecome reports whether a planned object may turn out to be the other one, which has this ID.
// It must have the other's name, and differ in nothing else that the ID or the other's identity is
// made of. Forcing are the paths by which the provider tells the two apart, if it was asked.
func (t *Type) MayBecome(planned cty.Value, id string, other *tofu.Object, forcing []cty.Path) bool {
	name, ours := t.NameOf(id, other.Value), t.labels(planned)
	// Several attributes may hold the same part of the ID, and any of them may be its source.
	possible := map[string]bool{}
	for _, theirs := range t.labels(other.Value) {
		part, own := theirs.text(), labelAt(ours, theirs.path)
		differs := own.text() != "" && own.text() != part
		if differs && part != "" && !Attribute(other.Identity, theirs.path).IsNull() {
			return false
		}
		if part == "" || !hasWord(id, part) {
			continue
		}
		forces := slices.ContainsFunc(forcing, func(p cty.Path) bool { return labelPath(p) == theirs.path })
		if differs && (forces || theirs.path == "name" && part == name) {
			return false
		}
		possible[part] = possible[part] || own.text() == part || !differs && part != name
	}
	for _, ok := range possible {
		if !ok {
			return false
		}
	}
	return name != ""
}

func labelPath(p cty.Path) (path string) {
	for _, step := range p {
		if attribute, ok := step.(cty.GetAttrStep); ok {
			path = child(path, attribute.Name)
		}
	}
	return path
}

// LostName returns the path of the name that a replacement would be created without, or "".
// Providers plan such an object in the belief that the remote system will choose a name, and some
// systems then refuse it. A setting such as name_prefix or generate_name stands in for the name.
func (t *Type) LostName(id string, sent cty.Value, plan *tofu.Plan) string {
	name, planned := t.NameOf(id, plan.Before), t.labels(plan.After)
	for _, was := range t.labels(sent) {
		if name == "" || was.text() != name {
			continue
		}
		word := was.path[strings.LastIndex(was.path, ".")+1:]
		standsIn := func(l label) bool { return l.text() != "" && hasWord(l.path, word) }
		if !labelAt(planned, was.path).value.IsKnown() && !slices.ContainsFunc(planned, standsIn) && t.rules[was.path] == nil {
			return was.path
		}
	}
	return ""
}

// Distinct reports whether the provider's identities tell apart two objects with one ID, such as
// tables of one name in two regions.
func Distinct(a, b *tofu.Object) bool {
	for name, v := range members(a.Identity) {
		if other := Attribute(b.Identity, name); present(v) && present(other) && !same(v, other) {
			return true
		}
	}
	return false
}
