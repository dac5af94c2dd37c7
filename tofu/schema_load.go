package tofu

import (
	"context"
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/nigari-dev/nigari/internal/plugin"
)

func (p *Provider) loadSchema(ctx context.Context, known *ProviderSchema) (*ProviderSchema, error) {
	if known != nil && known.schemaOptional {
		return known, nil
	}
	op := &operation{provider: p, name: p.name}
	response, err := op.call(ctx, StepSchema, "GetProviderSchema")
	if err != nil || known != nil {
		return known, err
	}
	identities, err := op.call(ctx, StepSchema, "GetResourceIdentitySchemas")
	if err != nil && status.Code(err) != codes.Unimplemented {
		return nil, err
	}
	d := schemaDecoder{types: map[string]cty.Type{}}
	schema := d.provider(response, identities)
	if d.err != nil {
		return nil, op.fault(StepSchema, nil, d.err.Error())
	}
	return schema, nil
}

type schemaDecoder struct {
	types map[string]cty.Type // a large provider repeats a few types many thousands of times
	err   error
}

func (d *schemaDecoder) provider(m, identities plugin.Message) *ProviderSchema {
	can := m.Child("server_capabilities")
	s := &ProviderSchema{
		Provider:           d.schema(m.Child("provider")),
		Resources:          d.schemas(m, "resource_schemas"),
		DataSources:        d.schemas(m, "data_source_schemas"),
		EphemeralResources: d.schemas(m, "ephemeral_resource_schemas"),
		Functions:          map[string]*Function{},
		hasMeta:            m.Child("provider_meta").Has("block"),
		planDestroy:        can.Bool("plan_destroy"),
		schemaOptional:     can.Bool("get_provider_schema_optional"),
	}
	for name, f := range m.Map("functions") {
		s.Functions[name] = d.function(f)
	}
	for name, identity := range identities.Map("identity_schemas") {
		if resource := s.Resources[name]; resource != nil {
			resource.Identity = d.identity(identity)
		}
	}
	return s
}

func (d *schemaDecoder) schemas(m plugin.Message, field string) map[string]*Schema {
	schemas := map[string]*Schema{}
	for name, s := range m.Map(field) {
		schemas[name] = d.schema(s)
	}
	return schemas
}

func (d *schemaDecoder) schema(m plugin.Message) *Schema {
	return &Schema{Version: m.Int("version"), Block: d.block(m.Child("block"))}
}

func (d *schemaDecoder) block(m plugin.Message) *Block {
	b := &Block{
		Attributes:         map[string]*Attribute{},
		Blocks:             map[string]*Nested{},
		Description:        m.Text("description"),
		Deprecated:         m.Bool("deprecated"),
		DeprecationMessage: m.Text("deprecation_message"),
	}
	for _, a := range m.List("attributes") {
		b.Attributes[a.Text("name")] = d.attribute(a)
	}
	for _, n := range m.List("block_types") {
		b.Blocks[n.Text("type_name")] = &Nested{
			Block:    d.block(n.Child("block")),
			Nesting:  d.nesting(n),
			MinItems: int(n.Int("min_items")),
			MaxItems: int(n.Int("max_items")),
		}
	}
	b.implied = b.ImpliedType()
	return b
}

func (d *schemaDecoder) attribute(m plugin.Message) *Attribute {
	a := &Attribute{
		Required:           m.Bool("required"),
		Optional:           m.Bool("optional"),
		Computed:           m.Bool("computed"),
		Sensitive:          m.Bool("sensitive"),
		WriteOnly:          m.Bool("write_only"),
		Description:        m.Text("description"),
		Deprecated:         m.Bool("deprecated"),
		DeprecationMessage: m.Text("deprecation_message"),
	}
	if nested := m.Child("nested_type"); m.Has("nested_type") {
		a.Nested = &Nested{Block: d.block(nested), Nesting: d.nesting(nested)}
		a.Type = a.Nested.attributeType()
	} else {
		a.Type = d.typeOf(m)
	}
	return a
}

func (d *schemaDecoder) nesting(m plugin.Message) Nesting {
	n := Nesting(m.Enum("nesting"))
	if n < NestingSingle || n > NestingGroup {
		d.err = errors.Join(d.err, fmt.Errorf("%q has the unknown nesting mode %d", m.Text("type_name"), n))
	}
	return n
}

func (d *schemaDecoder) typeOf(m plugin.Message) cty.Type {
	text := m.Bytes("type")
	if t, ok := d.types[string(text)]; ok {
		return t
	}
	t, err := parseType(text)
	if err != nil {
		d.err = errors.Join(d.err, fmt.Errorf("the type of %q: %w", m.Text("name"), err))
		t = cty.DynamicPseudoType
	}
	d.types[string(text)] = t
	return t
}

func parseType(text []byte) (cty.Type, error) {
	return recovering(func() (t cty.Type, err error) {
		if err := t.UnmarshalJSON(text); err != nil {
			return t, err
		}
		return t.WithoutOptionalAttributesDeep(), nil
	})
}

func (d *schemaDecoder) identity(m plugin.Message) *Schema {
	b := &Block{Attributes: map[string]*Attribute{}}
	for _, a := range m.List("identity_attributes") {
		required := a.Bool("required_for_import")
		b.Attributes[a.Text("name")] = &Attribute{Type: d.typeOf(a), Required: required, Optional: !required, Description: a.Text("description")}
	}
	b.implied = b.ImpliedType()
	return &Schema{Block: b, Version: m.Int("version")}
}

func (d *schemaDecoder) function(m plugin.Message) *Function {
	f := &Function{
		Return:             d.typeOf(m.Child("return")),
		Summary:            m.Text("summary"),
		Description:        m.Text("description"),
		DeprecationMessage: m.Text("deprecation_message"),
	}
	for _, p := range m.List("parameters") {
		f.Parameters = append(f.Parameters, d.parameter(p))
	}
	if m.Has("variadic_parameter") {
		f.Variadic = new(d.parameter(m.Child("variadic_parameter")))
	}
	return f
}

func (d *schemaDecoder) parameter(m plugin.Message) Parameter {
	return Parameter{Name: m.Text("name"), Type: d.typeOf(m), AllowNull: m.Bool("allow_null_value"), Description: m.Text("description")}
}
