package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func foundFields() []field {
	owner := field{name: "workspace", shape: reference, doc: "The Workspace, as `NAMESPACE//NAME`."}
	return []field{
		{name: "resources", shape: list + object, doc: "The resources that match, with the exact matches first.", fields: []field{
			owner,
			{name: "address", doc: "Its address in that Workspace's state."},
			{name: "type", doc: "Its type."},
			{name: "id", doc: "Its ID, unless that is sensitive."},
			{name: "arn", doc: "Its ARN, likewise."},
			{name: "name", doc: "Its name or its tag `Name`, likewise."},
		}},
		{name: "uses", shape: list + object, doc: "The modules, providers and releases of OpenTofu that match.", fields: []field{
			owner,
			{name: "kind", doc: "`module`, `provider` or `opentofu`."},
			{name: "source", doc: "Its source."},
			{name: "version", doc: "Its version."},
			{name: "through", doc: "The Workspace's own module, if this is one that it calls."},
		}},
		{name: "more", shape: number, doc: "The number of matches past the limit."},
		{name: "unindexed", shape: list + reference, doc: "The Workspaces whose states cannot be read, as when OpenTofu has encrypted them."},
	}
}

type searchData struct{ reader }

func (*searchData) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "nigari_search"
}

func (*searchData) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Who owns a resource, or who uses a module, a provider or OpenTofu, as `nigari find` answers it. The arguments narrow one another. " +
			"With `module`, `provider_source`, `opentofu` or `version` the answer is in `uses`, and otherwise in `resources`.",
		Attributes: answerSchema(foundFields()),
	}
	for name, doc := range map[string]string{
		"namespace":       "The namespace; by default the provider's. `*` is all that the caller reaches.",
		"workspace":       "The name of a Workspace.",
		"text":            "A part of a resource's ID, ARN, name or address, in any letter case.",
		"type":            "A resource type, in which `*` stands for any text.",
		"module":          "A part of a module's source.",
		"provider_source": "A part of a provider's source.",
		"version":         "A constraint on the version of the module or the provider. Alone, it is on OpenTofu's.",
	} {
		resp.Schema.Attributes[name] = schema.StringAttribute{Optional: true, MarkdownDescription: doc}
	}
	resp.Schema.Attributes["contested"] = schema.BoolAttribute{Optional: true, MarkdownDescription: "Asks for the objects that the states of two or more Workspaces hold."}
	resp.Schema.Attributes["opentofu"] = schema.BoolAttribute{Optional: true, MarkdownDescription: "Asks for each Workspace's release of OpenTofu."}
	resp.Schema.Attributes["limit"] = schema.Int64Attribute{Optional: true, MarkdownDescription: "The most matches. The default is 1,000."}
}

func (d *searchData) queryOf(a attributes) (workspace.Query, error) {
	q := workspace.Query{
		Namespace: cmp.Or(a.text("namespace"), d.namespace), Workspace: a.text("workspace"), Text: a.text("text"), Type: a.text("type"), Contested: a.flag("contested"),
		Module: a.text("module"), Provider: a.text("provider_source"), OpenTofu: a.flag("opentofu"), Version: a.text("version"),
	}
	if q.Namespace == auth.AllNamespaces {
		q.Namespace = ""
	}
	if present(a["limit"]) {
		limit, _ := a["limit"].AsBigFloat().Int64()
		if limit < 1 {
			return q, errors.New("limit must be at least 1")
		}
		q.Limit = int(limit)
	}
	return q, nil
}

func (d *searchData) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	a := attributesOf(req.Config.Raw, &resp.Diagnostics)
	if !d.ready(&resp.Diagnostics) {
		return
	}
	q, err := d.queryOf(a)
	if err != nil {
		reportInvalid(&resp.Diagnostics, err)
		return
	}
	var answer attributes
	found, err := d.api.Find(ctx, q)
	if err == nil {
		answer, err = answerOf(foundFields(), found)
	}
	if err != nil {
		d.report(&resp.Diagnostics, "search", err)
		return
	}
	if found.More > 0 && q.Limit == 0 {
		resp.Diagnostics.AddWarning("The answer is incomplete", fmt.Sprintf("%d more match. Narrow the search, or set limit.", found.More))
	}
	maps.Copy(a, answer)
	resp.State.Raw = a.raw(ctx, req.Config.Schema, &resp.Diagnostics)
}
