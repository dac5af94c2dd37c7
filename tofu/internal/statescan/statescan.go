package statescan

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/internal/mask"
)

// Facts is what a run needs to know of a state.
type Facts struct {
	Version    int
	WrittenBy  string `json:"terraform_version"`
	Serial     uint64
	Lineage    string
	Encryption string `json:"encryption_version"`
	Outputs    map[string]struct {
		Value     json.RawMessage
		Sensitive bool
	}
	Resources []struct {
		Module, Mode, Type, Name string
		Provider                 string
		Instances                []struct {
			Key        json.RawMessage `json:"index_key"`
			Attributes json.RawMessage
			Sensitive  [][]struct{ Value json.RawMessage } `json:"sensitive_attributes"`
		}
	}
}

// Scan returns what it can read. OpenTofu itself refuses a damaged state.
func Scan(doc []byte) *Facts {
	facts := new(Facts)
	_ = json.Unmarshal(doc, facts)
	return facts
}

// IsState reports whether a document is a state at all.
func IsState(doc []byte) bool {
	facts := Scan(doc)
	return facts.Version > 0 || facts.Encryption != ""
}

// ProviderAddresses returns the addresses of the providers that the state needs.
func (s *Facts) ProviderAddresses() []string {
	var addresses []string
	for _, r := range s.Resources {
		if _, rest, ok := strings.Cut(r.Provider, `provider["`); ok {
			address, _, _ := strings.Cut(rest, `"`)
			addresses = append(addresses, address)
		}
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

// ResourceTypes returns those of the resources and data sources.
func (s *Facts) ResourceTypes() []string {
	var names []string
	for _, r := range s.Resources {
		names = append(names, r.Type)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// SensitiveTexts returns the text of the sensitive outputs and attributes.
func (s *Facts) SensitiveTexts() []string {
	var texts []string
	for _, o := range s.Outputs {
		if !o.Sensitive {
			continue
		}
		if v, err := ctyjson.Unmarshal(o.Value); err == nil {
			texts = append(texts, mask.Texts(v)...)
		}
	}
	for _, r := range s.Resources {
		for _, instance := range r.Instances {
			if len(instance.Sensitive) == 0 {
				continue
			}
			attributes, err := ctyjson.Unmarshal(instance.Attributes)
			if err != nil {
				continue
			}
			for _, path := range instance.Sensitive {
				v := attributes
				for _, step := range path {
					v = follow(v, step.Value)
				}
				v = untyped(v)
				if r.Type == "nigari_outputs" {
					v = without(v, untyped(follow(attributes, json.RawMessage(`"nonsensitive_values"`))))
				}
				texts = append(texts, mask.Texts(v)...)
			}
		}
	}
	return texts
}

// without returns an object less the attributes that another has. It is for the values of
// nigari_outputs, which are marked as a whole though only some are secret.
func without(all, plain cty.Value) cty.Value {
	if all.IsNull() || plain.IsNull() || !all.Type().IsObjectType() || !plain.Type().IsObjectType() {
		return all
	}
	rest := all.AsValueMap()
	for name := range plain.Type().AttributeTypes() {
		delete(rest, name)
	}
	return cty.ObjectVal(rest)
}

// follow takes one step of a sensitive path: a name, or a key with its type.
// A step that leads nowhere gives null, but one into a set gives the whole set.
func follow(v cty.Value, step json.RawMessage) cty.Value {
	key, err := ctyjson.Unmarshal(step)
	key, v = untyped(key), untyped(v)
	switch {
	case err != nil || key.IsNull() || v.IsNull():
	case key.Type() == cty.String && v.Type().IsObjectType():
		if v.Type().HasAttribute(key.AsString()) {
			return v.GetAttr(key.AsString())
		}
	case key.Type() == cty.Number && v.Type().IsTupleType():
		if v.HasIndex(key).True() {
			return v.Index(key)
		}
	default:
		return v
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

// untyped unwraps the {value, type} in which a state keeps a dynamic value.
func untyped(v cty.Value) cty.Value {
	if v.IsNull() || !v.Type().IsObjectType() || v.LengthInt() != 2 || !v.Type().HasAttribute("type") || !v.Type().HasAttribute("value") {
		return v
	}
	switch t := v.GetAttr("type"); {
	case t.Type().IsTupleType(), slices.ContainsFunc([]string{"string", "number", "bool"}, func(name string) bool { return t.RawEquals(cty.StringVal(name)) }):
		return v.GetAttr("value")
	}
	return v
}

// Storable mends the errored.tfstate of a first apply. OpenTofu counts serials,
// and picks a lineage, only once a backend has answered it: such a state can lack
// the lineage, or repeat the serial of a write that was stored but not acknowledged.
func Storable(doc []byte) []byte {
	facts := Scan(doc)
	var fields map[string]json.RawMessage
	if facts.Encryption != "" || facts.Serial > 1 || json.Unmarshal(doc, &fields) != nil {
		return doc
	}
	fields["serial"] = json.RawMessage("2")
	if facts.Lineage == "" {
		h := sha256.Sum256(doc)
		fields["lineage"] = fmt.Appendf(nil, `"%x-%x-%x-%x-%x"`, h[:4], h[4:6], h[6:8], h[8:10], h[10:16])
	}
	if mended, err := json.MarshalIndent(fields, "", "  "); err == nil {
		return append(mended, '\n')
	}
	return doc
}
