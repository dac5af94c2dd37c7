package testprovider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

type sample struct{ directory, token string }

func (*sample) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = "sample"
}

func (*sample) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = schema.Schema{Attributes: map[string]schema.Attribute{
		"directory": schema.StringAttribute{Required: true, Description: "Where things are stored."},
		"token":     schema.StringAttribute{Optional: true, Sensitive: true},
	}}
}

func (s *sample) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	s.directory, s.token = text(ctx, req.Config, "directory"), text(ctx, req.Config, "token")
	if s.token == "wrong" {
		resp.Diagnostics.AddAttributeError(path.Root("token"), "Access denied", "The token is wrong.")
	}
}

func (s *sample) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{
		func() resource.Resource { return thing{s} },
		func() resource.Resource { return token{} },
	}
}

func (s *sample) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{
		func() datasource.DataSource { return things{s} },
		func() datasource.DataSource { return process{s} },
	}
}

func (s *sample) EphemeralResources(context.Context) []func() ephemeral.EphemeralResource {
	return []func() ephemeral.EphemeralResource{func() ephemeral.EphemeralResource { return lease{s} }}
}

func (*sample) Functions(context.Context) []func() function.Function {
	return []func() function.Function{func() function.Function { return join{} }}
}

type attributes interface {
	GetAttribute(context.Context, path.Path, any) diag.Diagnostics
}

// text returns a string attribute, or nothing if it is null or unknown.
func text(ctx context.Context, from attributes, name string) string {
	var s types.String
	from.GetAttribute(ctx, path.Root(name), &s)
	return s.ValueString()
}

func failed(diagnostics *diag.Diagnostics, err error) bool {
	if err != nil {
		diagnostics.AddError("The remote system failed", err.Error())
	}
	return diagnostics.HasError()
}
