package provider

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
)

// A field is an attribute that stands for a field of a manifest. One table of them gives a
// resource's schema, what it sends, and how it reads the answer.
type field struct {
	name     string
	shape    shape
	doc      string
	required bool
	// fields are those of an object, or of a list's objects.
	fields []field
	// json is its name in the manifest, where that is not name in camel case.
	json string
}

type shape int

const (
	text shape = iota
	boolean
	number
	textMap
	freeForm  // any object
	jsonText  // any value, as JSON: the framework allows nothing dynamic within a list
	reference // "NAME" or "NAMESPACE//NAME", for {name, namespace}
	object
	readerPattern // an object that the server may shorten to a string

	// list is added to a shape for a list of it.
	list shape = 1 << 4
)

func (f field) jsonName() string {
	words := strings.Split(f.name, "_")
	for i, word := range words[1:] {
		words[i+1] = strings.ToUpper(word[:1]) + word[1:]
	}
	return cmp.Or(f.json, strings.Join(words, ""))
}

func (f field) element() field {
	f.shape &^= list
	return f
}

func schemaOf(fields []field) map[string]schema.Attribute {
	attributes := map[string]schema.Attribute{}
	for _, f := range fields {
		attributes[f.name] = f.schema()
	}
	return attributes
}

func (f field) schema() schema.Attribute {
	switch f.shape {
	case boolean:
		return schema.BoolAttribute{Optional: true, MarkdownDescription: f.doc}
	case number:
		return schema.Int64Attribute{Optional: true, MarkdownDescription: f.doc}
	case textMap:
		return schema.MapAttribute{ElementType: types.StringType, Optional: true, MarkdownDescription: f.doc}
	case freeForm:
		return schema.DynamicAttribute{Optional: true, MarkdownDescription: f.doc}
	case object:
		return schema.SingleNestedAttribute{Attributes: schemaOf(f.fields), Required: f.required, Optional: !f.required, MarkdownDescription: f.doc}
	case list + text, list + reference:
		return schema.ListAttribute{ElementType: types.StringType, Optional: true, MarkdownDescription: f.doc}
	case list + object, list + readerPattern:
		return schema.ListNestedAttribute{NestedObject: schema.NestedAttributeObject{Attributes: schemaOf(f.fields)}, Optional: true, MarkdownDescription: f.doc}
	}
	return schema.StringAttribute{Required: f.required, Optional: !f.required, MarkdownDescription: f.doc}
}

func (f field) valueType() cty.Type {
	switch {
	case f.shape&list != 0:
		return cty.List(f.element().valueType())
	case f.fields != nil:
		attributes := map[string]cty.Type{}
		for _, inner := range f.fields {
			attributes[inner.name] = inner.valueType()
		}
		return cty.Object(attributes)
	case f.shape == boolean:
		return cty.Bool
	case f.shape == number:
		return cty.Number
	case f.shape == textMap:
		return cty.Map(cty.String)
	case f.shape == freeForm:
		return cty.DynamicPseudoType
	}
	return cty.String
}

// encode returns the manifest's form of attributes that are wholly known.
func encode(fields []field, a attributes) (cty.Value, error) {
	members := map[string]cty.Value{}
	for _, f := range fields {
		if a[f.name].IsNull() {
			continue
		}
		var err error
		if members[f.jsonName()], err = f.encode(a[f.name]); err != nil {
			return cty.NilVal, err
		}
	}
	return cty.ObjectVal(members), nil
}

func (f field) encode(v cty.Value) (cty.Value, error) {
	switch {
	case v.IsNull():
		return cty.NilVal, fmt.Errorf("%s holds a null", f.name)
	case f.shape&list != 0:
		var items []cty.Value
		for _, element := range v.Elements() {
			item, err := f.element().encode(element)
			if err != nil {
				return cty.NilVal, err
			}
			items = append(items, item)
		}
		return cty.TupleVal(items), nil
	case f.fields != nil:
		return encode(f.fields, v.AsValueMap())
	case f.shape == textMap:
		return textMapOrNull(attributes{f.name: v}.textMap(f.name)), nil
	case f.shape == freeForm && !v.Type().IsObjectType() && !v.Type().IsMapType():
		return cty.NilVal, fmt.Errorf("%s must be an object or a map", f.name)
	case f.shape == jsonText:
		parsed, err := ctyjson.Unmarshal([]byte(v.AsString()))
		if err != nil {
			return cty.NilVal, fmt.Errorf("%s must be JSON, as jsonencode gives it: %w", f.name, err)
		}
		return parsed, nil
	case f.shape == reference:
		return splitName(v.AsString(), "name"), nil
	}
	return v, nil
}

func splitName(text, member string) cty.Value {
	if namespace, name, ok := strings.Cut(text, "//"); ok {
		return cty.ObjectVal(map[string]cty.Value{"namespace": cty.StringVal(namespace), member: cty.StringVal(name)})
	}
	return cty.ObjectVal(map[string]cty.Value{member: cty.StringVal(text)})
}

// jsonValue returns a Go value as its JSON has it.
func jsonValue(v any) (cty.Value, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return cty.NilVal, err
	}
	return ctyjson.Unmarshal(data)
}

// decode is the reverse of [encode], for the JSON of one of package manifest's own types.
func decode(fields []field, v cty.Value) attributes {
	var members map[string]cty.Value
	if !v.IsNull() {
		members = v.AsValueMap()
	}
	a := attributes{}
	for _, f := range fields {
		a[f.name] = f.decode(members[f.jsonName()])
	}
	return a
}

func (f field) decode(v cty.Value) cty.Value {
	switch {
	case f.shape == jsonText && v != cty.NilVal: // null is a value too
		data, _ := ctyjson.Marshal(v) // it came from JSON
		return cty.StringVal(string(data))
	case v.IsNull():
		return cty.NullVal(f.valueType())
	case f.shape&list != 0:
		if v.LengthInt() == 0 {
			return cty.ListValEmpty(f.element().valueType())
		}
		var items []cty.Value
		for _, element := range v.Elements() {
			items = append(items, f.element().decode(element))
		}
		return cty.ListVal(items)
	case f.shape == readerPattern && v.Type() == cty.String:
		return cty.ObjectVal(decode(f.fields, splitName(v.AsString(), "workspace")))
	case f.fields != nil:
		return cty.ObjectVal(decode(f.fields, v))
	case f.shape == textMap:
		return textMapOrNull(attributes{f.name: v}.textMap(f.name))
	case f.shape == reference:
		ref := attributes(v.AsValueMap())
		return cty.StringVal(idOf(ref.key()))
	}
	return v
}
