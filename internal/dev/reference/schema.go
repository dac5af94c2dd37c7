package reference

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// schema is a JSON Schema of draft 7, which is what editors read.
type schema struct {
	Schema      string             `json:"$schema,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Additional  any                `json:"additionalProperties,omitempty"` // false, or a *schema
	Items       *schema            `json:"items,omitempty"`
	AllOf       []*schema          `json:"allOf,omitempty"`
	If          *schema            `json:"if,omitempty"`
	Then        *schema            `json:"then,omitempty"`
	Definitions map[string]*schema `json:"definitions,omitempty"`

	label string   // its type, for people
	order []string // of the properties that the page lists
}

func kinds() []reflect.Type {
	return []reflect.Type{
		reflect.TypeFor[manifest.Workspace](), reflect.TypeFor[manifest.Provider](), reflect.TypeFor[manifest.Secret](),
		reflect.TypeFor[manifest.Namespace](), reflect.TypeFor[manifest.RemoteState](), reflect.TypeFor[manifest.Notification](),
		reflect.TypeFor[manifest.Repository](), reflect.TypeFor[manifest.Stack](), reflect.TypeFor[manifest.Defaults](),
	}
}

// Manifests returns the JSON Schema and the page of the kinds, whose source lies below root.
func Manifests(root string) (jsonSchema, page string, err error) {
	c, err := readComments(filepath.Join(root, "tofu", "manifest"), filepath.Join(root, "auth"))
	if err != nil {
		return "", "", err
	}
	self := &schema{Ref: "#"}
	top := &schema{
		Schema: "http://json-schema.org/draft-07/schema#", Description: "A manifest of nigari, or a list of them.",
		Type: []string{"object", "array", "null"}, Required: []string{"kind"}, Items: self, Definitions: map[string]*schema{},
		Properties: map[string]*schema{"kind": {}},
	}
	add := func(kind string, then *schema) {
		top.Properties["kind"].Enum = append(top.Properties["kind"].Enum, kind)
		is := &schema{Type: []string{"object"}, Required: []string{"kind"}, Properties: map[string]*schema{"kind": {Enum: []string{kind}}}}
		top.AllOf = append(top.AllOf, &schema{If: is, Then: then})
	}
	for _, t := range kinds() {
		top.Definitions[t.Name()] = c.kind(t)
		add(t.Name(), &schema{Ref: "#/definitions/" + t.Name()})
	}
	add("List", &schema{Properties: map[string]*schema{"items": {Items: self}}})
	text, err := json.MarshalIndent(top, "", " ")
	return string(text) + "\n", manifestsPage(top), err
}

// kind adds to a type what the parser accepts beside its fields.
func (c *comments) kind(t reflect.Type) *schema {
	s := c.of(t)
	s.Description = strings.Join(strings.Fields(c.docs[t.String()]), " ")
	s.Properties["apiVersion"] = &schema{Enum: []string{manifest.APIVersion, "tofu.stackngo.io/v1alpha1"}}
	s.Properties["kind"] = &schema{Enum: []string{t.Name()}}
	s.Properties["status"] = &schema{Description: "It is dropped."}
	s.order = slices.DeleteFunc(s.order, func(name string) bool {
		return slices.Contains([]string{"apiVersion", "kind", "metadata", "status"}, name)
	})
	for name := range strings.FieldsSeq("creationTimestamp deletionGracePeriodSeconds deletionTimestamp finalizers " +
		"generateName managedFields ownerReferences resourceVersion selfLink uid") {
		s.Properties["metadata"].Properties[name] = &schema{}
	}
	switch spec := s.Properties["spec"]; t.Name() {
	case "Workspace":
		spec.Required, spec.Properties["module"].Required = nil, nil // defaults may give them
	case "Stack", "Defaults":
		makePartial(spec)
	case manifest.KindSecret:
		s.Properties["apiVersion"].Enum = []string{manifest.SecretAPIVersion}
		s.Properties["stringData"] = c.of(reflect.TypeFor[map[string]string]())
		s.Properties["stringData"].Description = "`stringData` holds values as plain text."
		s.order = append(s.order, "stringData")
	}
	return s
}

// makePartial suits a schema to what is laid over another: no field is required, and null removes any.
// The page does not list a Workspace's fields again.
func makePartial(s *schema) {
	s.Required = nil
	if s.Type != nil && !slices.Contains(s.Type, "null") {
		s.Type = append(s.Type, "null")
	}
	if s.Properties["module"] != nil {
		s.label, s.order = "a Workspace's spec", nil
	}
	for _, p := range s.Properties {
		makePartial(p)
	}
	if item, isMap := s.Additional.(*schema); isMap {
		makePartial(item)
		s.label = "map of " + item.label
	}
}

// of follows the decoder: text may be any scalar, and a field may be left empty.
func (c *comments) of(t reflect.Type) *schema {
	switch t {
	case reflect.TypeFor[manifest.Value](), reflect.TypeFor[manifest.Status](), reflect.TypeFor[manifest.RepositoryStatus]():
		return &schema{label: "any"}
	case reflect.TypeFor[manifest.Duration]():
		return &schema{label: "duration", Type: []string{"string"}, Pattern: `^([0-9.]+(ns|us|µs|ms|s|m|h))+$`}
	case reflect.TypeFor[[]byte]():
		return &schema{label: "base64", Type: []string{"string", "number"}}
	case reflect.TypeFor[auth.Reader]():
		s := c.object(t)
		s.label, s.Type = "text or object", []string{"string", "object"}
		return s
	}
	switch t.Kind() {
	case reflect.Pointer:
		return c.of(t.Elem())
	case reflect.String:
		if values := c.values[t.String()]; values != nil {
			return &schema{label: "`" + strings.Join(values, "`, `") + "`", Enum: values}
		}
		return &schema{label: "text", Type: []string{"string", "number", "boolean"}}
	case reflect.Bool:
		return &schema{label: "bool", Type: []string{"boolean"}}
	case reflect.Int, reflect.Int64:
		return &schema{label: "integer", Type: []string{"integer"}}
	case reflect.Slice:
		item := c.of(t.Elem())
		return &schema{label: "list of " + item.label, Type: []string{"array", "null"}, Items: item}
	case reflect.Map:
		item := c.of(t.Elem())
		return &schema{label: "map of " + item.label, Type: []string{"object", "null"}, Additional: item}
	case reflect.Struct:
		return c.object(t)
	}
	panic(fmt.Sprint("no schema for ", t))
}

func (c *comments) object(t reflect.Type) *schema {
	s := &schema{label: "object", Type: []string{"object", "null"}, Properties: map[string]*schema{}, Additional: false}
	names := map[string]string{}
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "-" {
			names[field.Name] = name
		}
	}
	for field := range t.Fields() {
		name, ok := names[field.Name]
		if !ok {
			continue
		}
		p := c.of(field.Type)
		p.Description = c.inUsersWords(c.docs[t.String()+"."+field.Name], names)
		s.Properties[name], s.order = p, append(s.order, name)
		if field.Tag.Get("json") == name && (field.Type.Kind() == reflect.String || p.Required != nil) {
			s.Required, s.Type = append(s.Required, name), []string{"object"}
		}
	}
	return s
}
