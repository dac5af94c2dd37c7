package model

import (
	"bytes"
	"fmt"
	"net/url"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/internal/nearest"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/problem"
)

const maxDepth = 64

// ParseBody reads a JSON object, with every digit. An empty body is an empty object.
func ParseBody(body []byte) (cty.Value, error) {
	if len(bytes.TrimSpace(body)) == 0 {
		return cty.EmptyObjectVal, nil
	}
	v, err := parseJSON(body, "")
	if err == nil && (v.IsNull() || !v.Type().IsObjectType()) {
		err = problem.At("", "the body must be a JSON object")
	}
	return v, err
}

func parseJSON(data []byte, path string) (cty.Value, error) {
	v, err := ctyjson.Unmarshal(data)
	if err != nil {
		return v, problem.At(path, "cannot be read as JSON: %v", err)
	}
	if deeper(v.Type(), maxDepth) {
		return v, problem.At(path, "nests deeper than %d levels", maxDepth)
	}
	return v, nil
}

func deeper(t cty.Type, levels int) bool {
	switch {
	case t.IsObjectType():
		for _, inner := range t.AttributeTypes() {
			if levels == 0 || deeper(inner, levels-1) {
				return true
			}
		}
	case t.IsTupleType():
		for _, inner := range t.TupleElementTypes() {
			if levels == 0 || deeper(inner, levels-1) {
				return true
			}
		}
	}
	return false
}

// ParseQuery reads a data source's arguments. A list or set of primitives is a repeated
// parameter, and any other structure is JSON.
func (t *Type) ParseQuery(query url.Values) (cty.Value, error) {
	var c checker
	spec := map[string]cty.Value{}
	for _, name := range Sorted(query) {
		texts := query[name]
		f, known := find(t.Inputs, name)
		scalar, isScalar := f.Scalar()
		repeated := isScalar && scalar != f.Type
		switch {
		case !known:
			c.fault(fmt.Sprintf("%.100s", name), "is not an argument%s", nearest.Hint(name, names(t.Inputs)))
		case len(texts) > 1 && !repeated:
			c.fault(name, "is given more than once")
		case !isScalar:
			v, err := parseJSON([]byte(texts[0]), name)
			if err != nil {
				return v, err
			}
			spec[name] = v
		default:
			items := make([]cty.Value, len(texts))
			for i, text := range texts {
				var err error
				if items[i], err = parseScalar(text, scalar); err != nil {
					c.fault(name, "%v", err)
					items[i] = null()
				}
			}
			spec[name] = items[0]
			if repeated {
				spec[name] = cty.TupleVal(items)
			}
		}
	}
	return cty.ObjectVal(spec), c.err()
}

// Merge applies a merge patch, as in RFC 7396.
func Merge(target, patch cty.Value) cty.Value {
	if patch.IsNull() || !patch.Type().IsObjectType() {
		return patch
	}
	merged := members(target)
	for name, v := range members(patch) {
		if v.IsNull() {
			delete(merged, name)
		} else {
			merged[name] = Merge(merged[name], v)
		}
	}
	return cty.ObjectVal(merged)
}
