package yamlfile

import (
	"reflect"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
)

// isFreeForm reports whether t is cty.Value, or a struct that only embeds one.
func isFreeForm(t reflect.Type) bool {
	if t.Kind() == reflect.Struct && t.NumField() == 1 && t.Field(0).Anonymous {
		t = t.Field(0).Type
	}
	return t == reflect.TypeFor[cty.Value]()
}

func takesNull(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return isFreeForm(t)
}

// freeForm returns the cty.Value that v is or embeds.
func freeForm(v reflect.Value) (*cty.Value, bool) {
	if !isFreeForm(v.Type()) {
		return nil, false
	}
	if v.Type() != reflect.TypeFor[cty.Value]() {
		v = v.Field(0)
	}
	return reflect.TypeAssert[*cty.Value](v.Addr())
}

// value returns n as OpenTofu reads JSON: lists are tuples, and maps are objects.
func (d *decoder) value(n *Node, path string) cty.Value {
	switch n.Kind {
	case Bool:
		return cty.BoolVal(strings.EqualFold(n.Text, "true"))
	case Text:
		if word, ok := n.word(); ok {
			return word
		}
		return cty.StringVal(n.Text)
	case Number:
		number, err := ctyjson.ParseNumber(n.Text)
		if err == nil {
			return number
		}
		d.failf(n.Line, path, "a number in %s is out of range; quote it if it is text", display(path))
	case List:
		items := make([]cty.Value, len(n.Items))
		for i, item := range n.Items {
			items[i] = d.value(item, path)
		}
		return cty.TupleVal(items)
	case Map:
		attributes := make(map[string]cty.Value, len(n.Fields))
		for _, f := range d.distinct(n, path) {
			name := cty.NormalizeString(f.Name)
			if _, taken := attributes[name]; taken {
				d.failf(f.Line, "", "duplicate key %s in %s; it differs from another only in how its accents are encoded", d.key(f), display(path))
			}
			attributes[name] = d.value(f.Value, path)
		}
		return cty.ObjectVal(attributes)
	}
	return cty.NullVal(cty.DynamicPseudoType)
}
