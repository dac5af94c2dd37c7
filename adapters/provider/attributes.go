package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	tf "github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/outputs/tftypes"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// attributes are those of a configuration, a plan or a state. An absent one is null.
type attributes map[string]cty.Value

// attributesOf returns nil for null.
func attributesOf(raw tf.Value, diags *diag.Diagnostics) attributes {
	v, err := tftypes.ToCty(raw)
	if err != nil {
		diags.AddError("Unusable value", sentence(err.Error()))
	}
	if err != nil || !present(v) {
		return nil
	}
	return v.AsValueMap()
}

// typed is any of the framework's schemas.
type typed interface{ Type() attr.Type }

// raw returns the attributes as an object of a schema.
func (a attributes) raw(ctx context.Context, schema typed, diags *diag.Diagnostics) tf.Value {
	t := schema.Type().TerraformType(ctx).(tf.Object)
	members := map[string]tf.Value{}
	for name, member := range t.AttributeTypes {
		members[name] = tf.NewValue(member, nil)
		if a[name] == cty.NilVal {
			continue
		}
		if v, err := tftypes.FromCty(a[name]); err != nil {
			diags.AddError("Unusable value", name+": "+err.Error()+".")
		} else {
			members[name] = v
		}
	}
	return tf.NewValue(t, members)
}

func present(v cty.Value) bool { return !v.IsNull() && v.IsKnown() }

func (a attributes) text(name string) string {
	if !present(a[name]) {
		return ""
	}
	return a[name].AsString()
}

func (a attributes) flag(name string) bool { return present(a[name]) && a[name].True() }

// texts returns the known elements of a list or a set.
func (a attributes) texts(name string) (texts []string) {
	if present(a[name]) {
		for _, v := range a[name].Elements() {
			if present(v) {
				texts = append(texts, v.AsString())
			}
		}
	}
	return texts
}

// textMap returns the elements of a map that are not null. One that is unknown is empty.
func (a attributes) textMap(name string) map[string]string {
	texts := map[string]string{}
	if present(a[name]) {
		elements := attributes(a[name].AsValueMap())
		for key, v := range elements {
			if !v.IsNull() {
				texts[key] = elements.text(key)
			}
		}
	}
	return texts
}

func (a attributes) known(names ...string) bool {
	for _, name := range names {
		if !a[name].IsWhollyKnown() {
			return false
		}
	}
	return true
}

func (a attributes) key() manifest.Key {
	return manifest.Key{Namespace: a.text("namespace"), Name: a.text("name")}
}

func (a attributes) setKey(key manifest.Key) {
	a["id"], a["namespace"], a["name"] = cty.StringVal(key.String()), cty.StringVal(key.Namespace), cty.StringVal(key.Name)
}

func textOrNull[T ~string](text T) cty.Value {
	if text == "" {
		return cty.NullVal(cty.String)
	}
	return cty.StringVal(string(text))
}

func textMapOrNull(texts map[string]string) cty.Value {
	if len(texts) == 0 {
		return cty.NullVal(cty.Map(cty.String))
	}
	values := map[string]cty.Value{}
	for key, text := range texts {
		values[cty.NormalizeString(key)] = cty.StringVal(text) // cty panics at two spellings of one key
	}
	return cty.MapVal(values)
}

func textSet[T ~string](texts []T) cty.Value {
	if len(texts) == 0 {
		return cty.SetValEmpty(cty.String)
	}
	var values []cty.Value
	for _, text := range texts {
		values = append(values, cty.StringVal(string(text)))
	}
	return cty.SetVal(values)
}
