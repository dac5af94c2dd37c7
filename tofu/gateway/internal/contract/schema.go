package contract

import (
	"encoding/json"
	"path"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/tofu"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/model"
)

// Schema is the part of OpenAPI's Schema Object that the gateway uses.
type Schema struct {
	Ref         string             `json:"$ref,omitempty"`
	Type        string             `json:"type,omitempty"`
	Format      string             `json:"format,omitempty"`
	Description string             `json:"description,omitempty"`
	Nullable    bool               `json:"nullable,omitempty"`
	ReadOnly    bool               `json:"readOnly,omitempty"`
	WriteOnly   bool               `json:"writeOnly,omitempty"`
	Deprecated  bool               `json:"deprecated,omitempty"`
	Sensitive   bool               `json:"x-sensitive,omitempty"`
	Default     string             `json:"x-default,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Enum        []json.RawMessage  `json:"enum,omitempty"`
	MinLength   *int               `json:"minLength,omitempty"`
	MaxLength   *int               `json:"maxLength,omitempty"`
	MinItems    int                `json:"minItems,omitempty"`
	MaxItems    int                `json:"maxItems,omitempty"`
	UniqueItems bool               `json:"uniqueItems,omitempty"`
	Items       *Schema            `json:"items,omitempty"`
	Required    []string           `json:"required,omitempty"`
	AnyOf       []*Schema          `json:"anyOf,omitempty"`
	Properties  map[string]*Schema `json:"properties,omitempty"`
	// Additional is false or a *Schema.
	Additional  any                `json:"additionalProperties,omitempty"`
	Definitions map[string]*Schema `json:"$defs,omitempty"`
}

// A describer writes the schemas of one side of one type. The objects of lists, sets and maps
// get names, and equal ones share a name: some types nest the same blocks thousands of times.
type describer struct {
	request bool
	// resent adds to a request what only an answer holds, since an answer may be sent back.
	resent bool
	prefix string // of a reference
	named  map[string]*Schema
	seen   map[string]string // name by content
}

func newDescriber(request bool, prefix string, named map[string]*Schema) *describer {
	return &describer{request: request, prefix: prefix, named: named, seen: map[string]string{}}
}

func (d *describer) object(fields []model.Field, name string) *Schema {
	s := &Schema{Type: "object", Properties: map[string]*Schema{}, Additional: false}
	for _, f := range fields {
		s.Properties[f.Name] = d.field(f, name+"."+f.Name)
		if d.request && f.Required {
			s.Required = append(s.Required, f.Name)
		}
	}
	return s
}

func (d *describer) field(f model.Field, name string) *Schema {
	var s *Schema
	if f.Nested == nil {
		s = d.value(f.Type, name)
	} else {
		s = d.nested(f, name)
	}
	s.Description, s.Deprecated, s.WriteOnly, s.Sensitive = strings.TrimSpace(f.Description), f.Deprecated, f.WriteOnly, f.Sensitive
	s.Nullable, s.ReadOnly = !d.request || !f.Required, !f.Settable
	if s.Type == "string" && (f.Sensitive || f.WriteOnly) {
		s.Format = "password"
	}
	if r := f.Rule; r != nil && d.request {
		s.Default = r.Default
		constrained := s
		if _, scalar := f.Scalar(); scalar && s.Items != nil {
			constrained = s.Items
			constrained.Nullable = false
		}
		constrained.Pattern, constrained.MinLength, constrained.MaxLength = r.Pattern.String(), r.MinLength, r.MaxLength
		for _, choice := range r.Choices {
			text, _ := ctyjson.Marshal(choice) // a primitive that was parsed from text
			constrained.Enum = append(constrained.Enum, text)
		}
		if constrained.Enum != nil && constrained.Nullable {
			constrained.Enum = append(constrained.Enum, json.RawMessage("null"))
		}
	}
	return s
}

func (d *describer) nested(f model.Field, name string) *Schema {
	fields := model.OutputsOf(f.Nested.Block)
	if d.resent {
		fields = model.FieldsOf(f.Nested.Block)
	} else if d.request {
		fields = model.InputsOf(f.Nested.Block)
	}
	object := d.object(fields, name)
	if f.Single() {
		return object
	}
	object.Nullable = !d.request
	if f.Nested.Nesting == tofu.NestingMap {
		return &Schema{Type: "object", Additional: d.refer(object, name)}
	}
	s := d.array(d.refer(object, name), f.Nested.Nesting == tofu.NestingSet)
	if d.request {
		s.MinItems = f.Nested.MinItems
		if f.Nested.MaxItems > 0 {
			s.MaxItems = f.Nested.MaxItems
		}
	}
	return s
}

// array does not call an answer's items unique, as they may differ only in what is withheld.
func (d *describer) array(items *Schema, set bool) *Schema {
	s := &Schema{Type: "array", Items: items}
	if set && d.request {
		s.UniqueItems, s.MaxItems = true, model.MaxSet
	}
	return s
}

func (d *describer) value(t cty.Type, name string) *Schema {
	s := &Schema{}
	switch {
	case t == cty.String:
		s.Type = "string"
	case t == cty.Number:
		s.Type = "number"
	case t == cty.Bool:
		s.Type = "boolean"
	case t.IsObjectType():
		s = d.object(model.MembersOf(t), name)
	case t.IsMapType():
		s.Type, s.Additional = "object", d.element(t.ElementType(), name)
	case t.IsTupleType():
		s = &Schema{Type: "array", Items: &Schema{Nullable: true}, MinItems: t.Length(), MaxItems: t.Length()}
	case t.IsCollectionType():
		s = d.array(d.element(t.ElementType(), name), t.IsSetType())
	}
	s.Nullable = true
	return s
}

func (d *describer) element(t cty.Type, name string) *Schema {
	if t.IsObjectType() {
		return d.refer(d.value(t, name), name)
	}
	return d.value(t, name)
}

func (d *describer) refer(s *Schema, name string) *Schema {
	content, _ := json.Marshal(s) // it holds nothing that JSON cannot
	if d.seen[string(content)] == "" {
		d.seen[string(content)], d.named[name] = name, s
	}
	return &Schema{Ref: d.prefix + d.seen[string(content)]}
}

// patchOf allows a part of a spec. Arrays are replaced whole, so their items stay as they are.
func patchOf(s *Schema, named map[string]*Schema) *Schema {
	if s.Ref != "" {
		s = named[path.Base(s.Ref)]
	}
	patch := *s
	patch.Required, patch.Nullable, patch.Properties = nil, true, map[string]*Schema{}
	if s.Enum != nil && !s.Nullable {
		patch.Enum = append(s.Enum[:len(s.Enum):len(s.Enum)], json.RawMessage("null"))
	}
	for name, property := range s.Properties {
		if !property.ReadOnly {
			patch.Properties[name] = patchOf(property, named)
		}
	}
	if element, ok := s.Additional.(*Schema); ok {
		patch.Additional = patchOf(element, named)
	}
	return &patch
}

func text(description string) *Schema {
	return &Schema{Type: "string", Description: description}
}

func listOf(items *Schema) *Schema { return &Schema{Type: "array", Items: items} }
func named(name string) *Schema    { return &Schema{Ref: schemaPrefix + name} }

func objectOf(properties map[string]*Schema, required ...string) *Schema {
	return &Schema{Type: "object", Properties: properties, Required: required, Additional: false}
}
