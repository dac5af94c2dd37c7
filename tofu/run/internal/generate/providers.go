package generate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/tofu/module"
)

// requirement is an entry of required_providers.
type requirement struct {
	Source  string `json:"source"`
	Version string `json:"version,omitempty"`
}

// Label names the provider in a message.
func (p Provider) Label() string { return cmp.Or(p.Source, p.Name) }

// addProviders returns the texts that the generated blocks refer to.
func (g *Files) addProviders(providers []Provider, declared module.Declarations) ([]cty.Value, error) {
	var texts []cty.Value
	configured := map[module.ProviderConfig]bool{}
	for _, p := range providers {
		if p.Version == "" && p.Alias == "" && len(p.Config) == 0 && !redirects(p, declared) {
			continue
		}
		name, err := g.require(p, declared)
		if block := (module.ProviderConfig{Name: name, Alias: p.Alias}); err == nil && (p.Alias != "" || len(p.Config) > 0) {
			if configured[block] {
				return nil, fmt.Errorf("provider %s is configured twice; give one of them another alias", p.Label())
			}
			configured[block] = true
			// An override cannot introduce an alias, and a primary file cannot repeat one.
			file := g.Override
			if p.Alias != "" && !slices.Contains(declared.ProviderConfigs, block) {
				file = g.primary
			}
			var body json.RawMessage
			body, err = providerBody(p, &texts)
			file.Providers[name] = append(file.Providers[name], body)
		}
		if err != nil {
			return nil, fmt.Errorf("provider %s: %w", p.Label(), err)
		}
	}
	return texts, nil
}

// redirects tells whether p gives the source of a provider that the root module only names.
func redirects(p Provider, declared module.Declarations) bool {
	return p.Source != "" && slices.ContainsFunc(declared.Providers, func(r module.Requirement) bool {
		return r.Root && r.Name == ProviderType(p.Source) && implied(r) && !SameSource(r.Source, p.Source)
	})
}

func implied(r module.Requirement) bool {
	return r.Source == "hashicorp/"+r.Name && r.Constraints == ""
}

// require puts p's source and version among the root module's requirements, and
// returns its local name.
func (g *Files) require(p Provider, declared module.Declarations) (string, error) {
	local := map[string]requirement{}
	for _, r := range declared.Providers {
		if r.Root {
			local[r.Name] = requirement{r.Source, r.Constraints}
		}
	}
	maps.Copy(local, g.Override.Terraform.Providers)

	name := p.Name
	if p.Source != "" {
		name = localName(p.Source, local, redirects(p, declared))
	}
	if !hclsyntax.ValidIdentifier(name) {
		return "", errors.New("it needs a source such as \"hashicorp/aws\", or a valid local name")
	}
	r, known := local[name]
	if p.Source != "" && !SameSource(r.Source, p.Source) {
		r, known = requirement{Source: p.Source}, false
	}
	if known && p.Version == "" {
		return name, nil
	}
	// An override replaces the whole entry, so it repeats the module's constraints.
	r.Source = cmp.Or(r.Source, "hashicorp/"+name)
	r.Version = strings.Trim(r.Version+", "+p.Version, ", ")
	g.Override.Terraform.Providers[name] = r
	return name, nil
}

// localName returns the root module's name for source, or else a free one.
func localName(source string, local map[string]requirement, redirect bool) string {
	name := ProviderType(source)
	if SameSource(local[name].Source, source) {
		return name
	}
	for _, other := range slices.Sorted(maps.Keys(local)) {
		if SameSource(local[other].Source, source) {
			return other
		}
	}
	for n := 2; local[name].Source != "" && !redirect; n++ {
		name = fmt.Sprintf("%s-%d", ProviderType(source), n)
	}
	return name
}

// ProviderType returns the last part of a provider's source.
func ProviderType(source string) string {
	return strings.ToLower(source[strings.LastIndex(source, "/")+1:])
}

// SameSource reports whether two spellings name one provider.
func SameSource(a, b string) bool { return ShortSource(a) == ShortSource(b) }

// ShortSource writes an address without either binary's default host.
func ShortSource(source string) string {
	source = strings.ToLower(source)
	if !strings.Contains(source, "/") {
		return "hashicorp/" + source
	}
	return strings.TrimPrefix(strings.TrimPrefix(source, "registry.opentofu.org/"), "registry.terraform.io/")
}

func providerBody(p Provider, texts *[]cty.Value) (json.RawMessage, error) {
	body := map[string]cty.Value{}
	for _, name := range slices.Sorted(maps.Keys(p.Config)) {
		if !hclsyntax.ValidIdentifier(name) || slices.Contains([]string{"alias", "version", "source", "for_each", "count", "depends_on", "dynamic"}, name) {
			return nil, fmt.Errorf("%q cannot be set in its configuration", name)
		}
		v, _ := p.Config[name].UnmarkDeep()
		if _, err := ctyjson.Marshal(v); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		body[name] = byReference(v, texts)
	}
	if p.Alias != "" {
		if !hclsyntax.ValidIdentifier(p.Alias) {
			return nil, fmt.Errorf("alias %q is not a name of letters, digits, - and _", p.Alias)
		}
		body["alias"] = cty.StringVal(p.Alias)
	}
	return ctyjson.Marshal(cty.ObjectVal(body))
}

// byReference moves each string of v to texts, and leaves a reference in its
// place. The shape stays, because only the provider knows which objects are blocks.
func byReference(v cty.Value, texts *[]cty.Value) cty.Value {
	switch {
	case v.IsNull():
		return v
	case v.Type() == cty.String:
		*texts = append(*texts, v)
		return cty.StringVal(fmt.Sprintf("${var.%s[%d]}", settingsVariable, len(*texts)-1))
	case v.Type().IsObjectType() || v.Type().IsMapType():
		attributes := map[string]cty.Value{}
		for key, part := range v.Elements() {
			escaped := strings.NewReplacer("${", "$${", "%{", "%%{").Replace(key.AsString())
			attributes[escaped] = byReference(part, texts)
		}
		return cty.ObjectVal(attributes)
	case v.CanIterateElements():
		var items []cty.Value
		for _, part := range v.Elements() {
			items = append(items, byReference(part, texts))
		}
		return cty.TupleVal(items)
	}
	return v
}
