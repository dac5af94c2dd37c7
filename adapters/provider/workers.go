package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
)

func workersField() field {
	return field{name: "workers", shape: list + object, doc: "The workers, by host.", fields: []field{
		{name: "id", doc: "Tells it from other processes of its host."},
		{name: "host", doc: "The name of its machine."},
		{name: "pools", shape: list, doc: "The pools that it serves. With none, it serves the Workspaces that name none."},
		{name: "version", doc: "Its release of nigari."},
		{name: "status", doc: "`Ready`, `Draining` or, once it has not been seen for its lease, `Lost`."},
		{name: "running", shape: number, doc: "The runs that it has in progress."},
		{name: "parallelism", shape: number, doc: "The most that it takes."},
		{name: "spare_slots", shape: number, doc: "The runs that it takes beyond those, each for a namespace that has no other."},
		{name: "lease", doc: "How long its locks outlast it."},
		{name: "started", doc: "When it started, in RFC 3339."},
		{name: "last_seen", doc: "When it last reported, in RFC 3339."},
	}}
}

type workersData struct{ reader }

func (*workersData) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "nigari_workers"
}

func (*workersData) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "The workers of a cluster, as each last described itself. A server that makes its own runs has none.",
		Attributes:          answerSchema([]field{workersField()}),
	}
}

func (d *workersData) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	if !d.ready(&resp.Diagnostics) {
		return
	}
	var a attributes
	workers, err := d.api.Workers(ctx)
	if err == nil {
		a, err = answerOf([]field{workersField()}, map[string]any{"workers": workers})
	}
	if err != nil {
		d.report(&resp.Diagnostics, "list the workers", err)
		return
	}
	resp.State.Raw = a.raw(ctx, req.Config.Schema, &resp.Diagnostics)
}
