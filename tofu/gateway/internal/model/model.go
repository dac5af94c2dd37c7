// Package model lays a file's rules over a provider's schema. It says what a caller
// may send, what the provider then gets, and what the caller may see.
package model

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/internal/nearest"
	"github.com/nigari-dev/nigari/tofu"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/config"
)

// An API is what is served of one provider. It does not change once built.
type API struct {
	File    *config.File
	Name    string
	Version string
	Schema  *tofu.ProviderSchema
	// Resources and DataSources go by [Type.Route].
	Resources, DataSources map[string]*Type
}

// A Type is a resource type or a data source, with its rules.
type Type struct {
	Name  string // the provider's, such as postgresql_role
	Route string // Name less the provider's prefix
	Data  bool
	Block *tofu.Block
	// Inputs are what a caller may send, and Outputs what it may be shown.
	Inputs, Outputs []Field

	rules map[string]*Rule
	// folded is Block as callers see it, or nil if they see it as it is.
	folded *tofu.Block
}

// Build checks a file against the schema. Its error lists every mistake, with its line.
func Build(f *config.File, schema *tofu.ProviderSchema, version string) (*API, error) {
	api := &API{File: f, Name: f.Provider.Name, Version: cmp.Or(version, "0"), Schema: schema}
	var errs []error
	settings := names(FieldsOf(schema.Provider.Block))
	for _, name := range Sorted(f.Provider.Config.Type().AttributeTypes()) {
		if !slices.Contains(settings, name) {
			errs = append(errs, f.Errorf("provider.config."+name, "the provider has no such setting%s", nearest.Hint(name, settings)))
		}
	}
	api.Resources = buildTypes(f, "resources", f.Resources, schema.Resources, &errs)
	api.DataSources = buildTypes(f, "data_sources", f.DataSources, schema.DataSources, &errs)
	return api, errors.Join(errs...)
}

func buildTypes(f *config.File, section string, chosen map[string]config.Type, schemas map[string]*tofu.Schema, errs *[]error) map[string]*Type {
	wanted := Sorted(chosen)
	if f.EveryType() {
		wanted = Sorted(schemas)
	}
	built := map[string]*Type{}
	for _, name := range wanted {
		at := section + "." + name
		if schemas[name] == nil {
			*errs = append(*errs, f.Errorf(at, "the provider has no such type%s", nearest.Hint(name, Sorted(schemas))))
			continue
		}
		t := &Type{Name: name, Route: name, Data: section == "data_sources", Block: schemas[name].Block}
		if f.API.SingleBlocks == config.AsObjects {
			t.folded = foldedBlock(t.Block)
		}
		if _, rest, ok := strings.Cut(name, "_"); ok && built[rest] == nil {
			t.Route = rest
		}
		*errs = append(*errs, t.lay(f, at+".attributes.", chosen[name].Attributes)...)
		built[t.Route] = t
	}
	return built
}

// lay sorts the fields into inputs and outputs, and compiles their rules.
func (t *Type) lay(f *config.File, at string, attributes map[string]config.Attribute) (errs []error) {
	t.rules = map[string]*Rule{}
	all := FieldsOf(t.Block)
	for _, field := range all {
		a, ruled := attributes[field.Name]
		if ruled {
			field.Rule = &Rule{Attribute: a}
			t.rules[field.Name] = field.Rule
			field.Description = cmp.Or(a.Description, field.Description)
			field.Required = field.Required && a.Default == ""
		}
		if t.settable(field) && !a.Hidden && a.Value == "" {
			t.Inputs = append(t.Inputs, field)
		}
		if !field.WriteOnly && !a.Hidden && !t.isID(field) {
			t.Outputs = append(t.Outputs, field)
		}
	}
	for _, name := range Sorted(attributes) {
		field, ok := find(all, name)
		if !ok {
			errs = append(errs, f.Errorf(at+name, "%s has no such attribute%s", t.Name, nearest.Hint(name, names(all))))
		} else if key, err := t.rules[name].compile(t, field); err != nil {
			errs = append(errs, f.Errorf(at+name+"."+key, "%w", err))
		}
	}
	return errs
}

func (t *Type) isID(f Field) bool { return f.Name == "id" && !t.Data }

// settable leaves out the id that the older SDK declares optional in every resource type.
func (t *Type) settable(f Field) bool { return f.Settable && (!t.isID(f) || !f.Computed) }

// Sorted returns a map's keys in order.
func Sorted[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
