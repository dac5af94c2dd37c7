package cli

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/zclconf/go-cty/cty"
)

// A plan tells which parts of a value are unknown or sensitive by a second
// value of the same shape that holds true in those places.

func isMapping(v cty.Value) bool {
	return present(v) && (v.Type().IsObjectType() || v.Type().IsMapType())
}

func isSequence(v cty.Value) bool {
	return present(v) && (v.Type().IsTupleType() || v.Type().IsListType() || v.Type().IsSetType())
}

func present(v cty.Value) bool { return !v.IsNull() && v.IsKnown() }

// withUnknowns puts an unknown into v wherever flags holds true.
func withUnknowns(v, flags cty.Value) cty.Value {
	switch {
	case flags.RawEquals(cty.True):
		return cty.DynamicVal
	case isMapping(flags) && (isMapping(v) || v.IsNull()):
		attrs := map[string]cty.Value{}
		if !v.IsNull() && v.LengthInt() > 0 {
			attrs = v.AsValueMap()
		}
		for name, flag := range flags.AsValueMap() {
			if attr, ok := attrs[name]; ok {
				attrs[name] = withUnknowns(attr, flag)
			} else if attr = withUnknowns(cty.NullVal(cty.DynamicPseudoType), flag); !attr.IsNull() {
				attrs[name] = attr
			}
		}
		if len(attrs) > 0 {
			return cty.ObjectVal(attrs)
		}
	case isSequence(flags) && isSequence(v):
		items := v.AsValueSlice()
		for i, flag := range flags.AsValueSlice() {
			if i < len(items) {
				items[i] = withUnknowns(items[i], flag)
			}
		}
		return cty.TupleVal(items)
	}
	return v
}

// flagged returns the paths at which flags holds true, in order.
func flagged(flags cty.Value, at cty.Path) []cty.Path {
	if flags.RawEquals(cty.True) {
		return []cty.Path{slices.Clone(at)}
	}
	var paths []cty.Path
	if isMapping(flags) || isSequence(flags) {
		for key, flag := range flags.Elements() {
			if key.Type() == cty.String {
				paths = append(paths, flagged(flag, at.GetAttr(key.AsString()))...)
			} else {
				paths = append(paths, flagged(flag, at.Index(key))...)
			}
		}
	}
	return paths
}

// pathText writes a path such as ["disk", 0, "size"] as disk[0].size.
func pathText(steps []json.RawMessage) string {
	text := ""
	for _, step := range steps {
		var key string
		if json.Unmarshal(step, &key) == nil {
			text = withKey(text, key)
		} else {
			text += "[" + string(step) + "]"
		}
	}
	return text
}

func withKey(path, key string) string {
	switch {
	case !isIdentifier(key):
		return path + "[" + strconv.Quote(key) + "]"
	case path == "":
		return key
	}
	return path + "." + key
}

func isIdentifier(s string) bool {
	other := func(r rune) bool { return r != '_' && r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return s != "" && !strings.ContainsAny(s[:1], "-0123456789") && !strings.ContainsFunc(s, other)
}

// sensitivity is a set of paths as a tree. The nil tree is empty.
type sensitivity struct {
	whole bool
	parts map[string]*sensitivity // by key, or by position in decimal
}

func newSensitivity(paths []cty.Path) *sensitivity {
	root := new(sensitivity)
	for _, path := range paths {
		node := root
		for _, step := range path {
			key, ok := stepKey(step)
			if !ok {
				break
			}
			if node.parts == nil {
				node.parts = map[string]*sensitivity{}
			}
			if node.parts[key] == nil {
				node.parts[key] = new(sensitivity)
			}
			node = node.parts[key]
		}
		node.whole = true
	}
	return root
}

func stepKey(step cty.PathStep) (string, bool) {
	switch step := step.(type) {
	case cty.GetAttrStep:
		return step.Name, true
	case cty.IndexStep:
		if present(step.Key) && step.Key.Type() == cty.String {
			return step.Key.AsString(), true
		} else if present(step.Key) && step.Key.Type() == cty.Number {
			return step.Key.AsBigFloat().Text('f', -1), true
		}
	}
	return "", false
}

func (s *sensitivity) covers() bool { return s != nil && s.whole }

func (s *sensitivity) part(key string) *sensitivity {
	if s == nil {
		return nil
	}
	return s.parts[key]
}
