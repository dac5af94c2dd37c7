package testprovider

import (
	"context"
	"net/url"
	"os"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

type things struct{ provider *sample }

func (things) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "sample_things"
}

func (things) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{Attributes: map[string]schema.Attribute{
		"prefix": schema.StringAttribute{Optional: true},
		"names":  schema.ListAttribute{Computed: true, ElementType: types.StringType},
	}}
}

func (t things) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	entries, err := os.ReadDir(t.provider.directory)
	if failed(&resp.Diagnostics, err) {
		return
	}
	names := []string{}
	for _, entry := range entries {
		escaped, isThing := strings.CutSuffix(entry.Name(), ".thing")
		if name, _ := url.PathUnescape(escaped); isThing && strings.HasPrefix(name, text(ctx, req.Config, "prefix")) {
			names = append(names, name)
		}
	}
	resp.State.SetAttribute(ctx, path.Root("names"), names)
}

// process tells what the provider was started and configured with.
type process struct{ provider *sample }

func (process) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "sample_process"
}

func (process) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{Attributes: map[string]schema.Attribute{
		"pid":               schema.Int64Attribute{Computed: true},
		"working_directory": schema.StringAttribute{Computed: true},
		"environment":       schema.MapAttribute{Computed: true, ElementType: types.StringType},
		"token":             schema.StringAttribute{Computed: true, Sensitive: true},
	}}
}

func (p process) Read(ctx context.Context, _ datasource.ReadRequest, resp *datasource.ReadResponse) {
	environment := map[string]string{}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		environment[name] = value
	}
	dir, err := os.Getwd()
	failed(&resp.Diagnostics, err)
	resp.State.SetAttribute(ctx, path.Root("pid"), os.Getpid())
	resp.State.SetAttribute(ctx, path.Root("working_directory"), dir)
	resp.State.SetAttribute(ctx, path.Root("environment"), environment)
	resp.State.SetAttribute(ctx, path.Root("token"), p.provider.token)
}
