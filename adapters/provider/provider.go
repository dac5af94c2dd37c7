// Package provider is terraform-provider-nigari, for OpenTofu and Terraform.
//
// It reads a Workspace's outputs without its state, and manages a server's objects. It is a
// client of the runner's API and nothing more, so each call passes the same permissions,
// approvals and audit. docs/provider.md is its manual.
package provider

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// Options configure [New].
type Options struct {
	// Version is the release.
	Version string
	// Env holds the variables that the provider's block falls back to, such as [os.Environ].
	Env []string
}

// New returns the provider, as a server of protocol 6.
func New(o Options) tfprotov6.ProviderServer {
	o.Version = cmp.Or(o.Version, "dev")
	return providerserver.NewProtocol6(nigari{o})()
}

type nigari struct{ Options }

func (p nigari) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = "nigari", p.Version
}

func (nigari) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	optional := func(doc string) schema.Attribute {
		return schema.StringAttribute{Optional: true, MarkdownDescription: doc}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Reads a Workspace's outputs without its state, and manages a nigari server. " +
			"Inside a run of nigari, leave the block empty. An empty string counts as unset.",
		Attributes: map[string]schema.Attribute{
			"server_url": optional("The server's URL: https, or http to loopback. Falls back to `NIGARI_SERVER`."),
			"token": schema.StringAttribute{
				Optional: true, Sensitive: true,
				MarkdownDescription: "A bearer token. Falls back to `NIGARI_TOKEN`, then to the session of `nigari login`. A CI job's own OIDC identity wins over it.",
			},
			"namespace":     optional("The namespace of whatever names none. Falls back to `NIGARI_NAMESPACE`, then to `default`."),
			"oidc_audience": optional("The audience of the ID token that a GitHub Actions job asks for. Falls back to `NIGARI_OIDC_AUDIENCE`, then to the server's URL."),
			"ca_file":       optional("A file of PEM certificates to trust beside the system's. Falls back to `NIGARI_CA_FILE`."),
		},
	}
}

func (p nigari) Configure(_ context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	config := attributesOf(req.Config.Raw, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	c := connect(config, p.Options, &resp.Diagnostics)
	resp.DataSourceData, resp.EphemeralResourceData, resp.ResourceData = c, c, c
}

func (nigari) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{
		func() datasource.DataSource { return &outputsData{} },
		func() datasource.DataSource { return &workspaceData{} },
		func() datasource.DataSource { return &workspacesData{} },
	}
}

func (nigari) EphemeralResources(context.Context) []func() ephemeral.EphemeralResource {
	return []func() ephemeral.EphemeralResource{func() ephemeral.EphemeralResource { return &outputsEphemeral{} }}
}

func (nigari) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{newWorkspace, newProvider, newSecret, newRemoteState, newToken}
}
