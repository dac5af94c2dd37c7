package provider_test

import (
	"encoding/json"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func snakeCase(name string) string {
	return strings.ToLower(regexp.MustCompile(`([a-z])([A-Z])`).ReplaceAllString(name, "${1}_$2"))
}

// A field that the manifest's types do not know would be dropped in silence, and one that the
// provider does not know would be lost by its next update. So every field makes the round trip.
func TestEveryKindHasAResourceThatReadsAndSendsEveryFieldOfItsSpec(t *testing.T) {
	for _, kind := range manifest.Kinds() {
		resource := "nigari_" + snakeCase(kind)
		if start(t, nil).schema.ResourceSchemas[resource] == nil {
			t.Errorf("the kind %s needs a resource %s", kind, resource)
			continue
		}
		if kind == manifest.KindSecret { // which has no spec
			continue
		}
		spec := sample(document().Components.Schemas[kind+"Spec"].Value, "")
		delete(spec.(map[string]any), "spellings") // which only YAML has
		var sent struct{ Spec any }
		p := dial(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPut {
				_ = json.NewDecoder(r.Body).Decode(&sent)
			}
			_ = json.NewEncoder(w).Encode(map[string]any{"metadata": map[string]string{"name": "x", "namespace": "default"}, "spec": spec})
		}, nil)
		p.create(resource, p.adopt(resource, "x"))
		if diff := cmp.Diff(spec, sent.Spec); diff != "" {
			t.Errorf("%s needs a row in specs.go for each field (-document +sent):\n%s", resource, diff)
		}
	}
}

func TestEveryFieldOutsideASpecHasAnAttribute(t *testing.T) {
	all := start(t, nil).schema
	search := all.DataSourceSchemas["nigari_search"].Block.Attributes
	inside := func(attributes []*tfprotov6.SchemaAttribute, name string) []*tfprotov6.SchemaAttribute {
		return attributes[slices.IndexFunc(attributes, func(a *tfprotov6.SchemaAttribute) bool { return a.Name == name })].NestedType.Attributes
	}
	for _, c := range []struct {
		fields     any
		attributes []*tfprotov6.SchemaAttribute
		// others are the fields whose attribute has another name, or "" for those that need none.
		others map[string]string
	}{
		{manifest.Secret{}, all.ResourceSchemas["nigari_secret"].Block.Attributes, map[string]string{"APIVersion": "", "Kind": "", "Metadata": "", "Origin": "", "From": "from_url"}},
		{manifest.SecretSource{}, all.ResourceSchemas["nigari_secret"].Block.Attributes, map[string]string{"Env": "", "File": "", "URL": "from_url"}},
		{manifest.Metadata{}, all.ResourceSchemas["nigari_workspace"].Block.Attributes, map[string]string{"Generation": ""}},
		{auth.Grant{}, all.ResourceSchemas["nigari_token"].Block.Attributes, nil},
		{auth.Grant{}, all.EphemeralResourceSchemas["nigari_token"].Block.Attributes, nil},
		{client.Worker{}, inside(all.DataSourceSchemas["nigari_workers"].Block.Attributes, "workers"), nil},
		{workspace.Query{}, search, map[string]string{"Provider": "provider_source", "OpenTofu": "opentofu"}},
		{workspace.Found{}, search, nil},
		{workspace.Resource{}, inside(search, "resources"), nil},
		{workspace.Use{}, inside(search, "uses"), nil},
	} {
		for field := range reflect.TypeOf(c.fields).Fields() {
			name, other := c.others[field.Name]
			if !other {
				name = snakeCase(field.Name)
			}
			if name != "" && !slices.ContainsFunc(c.attributes, func(a *tfprotov6.SchemaAttribute) bool { return a.Name == name }) {
				t.Errorf("%T.%s needs an attribute %s", c.fields, field.Name, name)
			}
		}
	}
}

// sample returns a value that has every field of a schema.
func sample(s *openapi3.Schema, name string) any {
	switch {
	case len(s.OneOf) > 0:
		return sample(s.OneOf[len(s.OneOf)-1].Value, name)
	case len(s.Enum) > 0:
		return s.Enum[0]
	case s.Type.Is("boolean"):
		return true
	case s.Type.Is("integer"):
		return 3.0
	case s.Type.Is("array"):
		return []any{sample(s.Items.Value, name)}
	case s.AdditionalProperties.Schema != nil:
		return map[string]any{"some_key": sample(s.AdditionalProperties.Schema.Value, name)}
	case s.Type.Is("object"):
		members := map[string]any{}
		for name, property := range s.Properties {
			members[name] = sample(property.Value, name)
		}
		return members
	case name == "timeout" || strings.HasSuffix(snakeCase(name), "interval") || name == "delay":
		return "1h"
	}
	return "the:" + name
}
