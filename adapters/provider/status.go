package provider

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

func statusSchema() map[string]schema.Attribute {
	text := func(doc string) schema.Attribute {
		return schema.StringAttribute{Computed: true, MarkdownDescription: doc}
	}
	flag := func(doc string) schema.Attribute {
		return schema.BoolAttribute{Computed: true, MarkdownDescription: doc}
	}
	texts := func(doc string) schema.Attribute {
		return schema.MapAttribute{ElementType: types.StringType, Computed: true, MarkdownDescription: doc}
	}
	return map[string]schema.Attribute{
		"id":                text("`NAMESPACE//NAME`."),
		"name":              text("The name."),
		"namespace":         text("The namespace."),
		"labels":            texts("Its labels."),
		"annotations":       texts("Its annotations."),
		"ready":             flag("Whether its last run succeeded for its present manifest."),
		"reason":            text("The reason of its condition `Ready`."),
		"message":           text("The message of that condition."),
		"drifted":           flag("Whether a refresh found drift."),
		"awaiting_approval": flag("Whether a plan waits for approval."),
		"suspended":         flag("Whether it is suspended, by its manifest or by hand."),
		"module_source":     text("The source of its module."),
		"module_digest":     text("The digest of the module that its last run used."),
		"module_revision":   text("The tag or commit that led to that digest."),
		"last_plan_id":      text("The ID of its last plan with changes."),
		"last_apply_result": text("How its last apply ended."),
		"last_apply_time":   text("When, in RFC 3339."),
	}
}

func statusOf(ws *manifest.Workspace) attributes {
	s, ready := ws.Status, ws.Status.Condition(manifest.Ready)
	plan, apply := cmp.Or(s.LastPlan, &manifest.PlanStatus{}), cmp.Or(s.LastApply, &manifest.ApplyStatus{})
	a := attributes{
		"ready": cty.BoolVal(isReady(ws)), "reason": textOrNull(ready.Reason), "message": textOrNull(ready.Message),
		"drifted": cty.BoolVal(s.Is(manifest.Drifted)), "awaiting_approval": cty.BoolVal(s.Is(manifest.AwaitingApproval)),
		"suspended":     cty.BoolVal(readiness(ws).IsNull()),
		"module_source": textOrNull(ws.Spec.Module.Source), "module_digest": textOrNull(s.Module.Digest), "module_revision": textOrNull(s.Module.Revision),
		"last_plan_id": textOrNull(plan.ID), "last_apply_result": textOrNull(apply.Result), "last_apply_time": cty.NullVal(cty.String),
	}
	if !apply.Time.IsZero() {
		a["last_apply_time"] = cty.StringVal(apply.Time.UTC().Format(time.RFC3339))
	}
	for name, texts := range map[string]map[string]string{"labels": ws.Metadata.Labels, "annotations": ws.Metadata.Annotations} {
		a[name] = textMapOrNull(texts)
		if len(texts) == 0 {
			a[name] = cty.MapValEmpty(cty.String)
		}
	}
	a.setKey(ws.Metadata.Key())
	return a
}

type workspaceData struct{ reader }

func (*workspaceData) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "nigari_workspace"
}

func (*workspaceData) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{MarkdownDescription: "The status of one Workspace.", Attributes: statusSchema()}
	resp.Schema.Attributes["name"] = schema.StringAttribute{Required: true, MarkdownDescription: "The name."}
	resp.Schema.Attributes["namespace"] = schema.StringAttribute{Optional: true, Computed: true, MarkdownDescription: "The namespace; by default the provider's."}
}

func (d *workspaceData) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	key := attributesOf(req.Config.Raw, &resp.Diagnostics).key()
	if !d.ready(&resp.Diagnostics) {
		return
	}
	key.Namespace = cmp.Or(key.Namespace, d.namespace)
	ws, _, err := d.api.Workspaces().Get(ctx, key)
	if err != nil {
		d.report(&resp.Diagnostics, "read the Workspace "+key.String(), err)
		return
	}
	resp.State.Raw = statusOf(ws).raw(ctx, req.Config.Schema, &resp.Diagnostics)
}

type workspacesData struct{ reader }

func (*workspacesData) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "nigari_workspaces"
}

func (*workspacesData) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{MarkdownDescription: "The Workspaces that have some labels, with their status.", Attributes: map[string]schema.Attribute{
		"namespace": schema.StringAttribute{Optional: true, MarkdownDescription: "The namespace; by default the provider's. `*` is all that the caller reaches."},
		"labels":    schema.MapAttribute{ElementType: types.StringType, Optional: true, MarkdownDescription: "Labels that each must have."},
		"selector":  schema.StringAttribute{Optional: true, MarkdownDescription: "A selector that each must match too, such as `tier in (web,api),!legacy`."},
		"ids":       schema.SetAttribute{ElementType: types.StringType, Computed: true, MarkdownDescription: "Each one's `NAMESPACE//NAME`, for `for_each`."},
		"workspaces": schema.ListNestedAttribute{
			Computed: true, NestedObject: schema.NestedAttributeObject{Attributes: statusSchema()}, MarkdownDescription: "The Workspaces, by namespace and name.",
		},
	}}
}

func (d *workspacesData) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	a := attributesOf(req.Config.Raw, &resp.Diagnostics)
	selector, err := selectorOf(a.text("selector"), a.textMap("labels"))
	reportInvalid(&resp.Diagnostics, err)
	if !d.ready(&resp.Diagnostics) {
		return
	}
	namespace := cmp.Or(a.text("namespace"), d.namespace)
	if namespace == auth.AllNamespaces {
		namespace = ""
	}
	found, err := d.api.Workspaces().List(ctx, namespace, selector)
	if err != nil {
		d.report(&resp.Diagnostics, "list the Workspaces", err)
		return
	}
	var ids []string
	var items []cty.Value
	for _, ws := range found {
		ids, items = append(ids, ws.Metadata.Key().String()), append(items, cty.ObjectVal(statusOf(ws)))
	}
	a["ids"], a["workspaces"] = textSet(ids), cty.ListValEmpty(cty.ObjectVal(statusOf(&manifest.Workspace{})).Type())
	if len(items) > 0 {
		a["workspaces"] = cty.ListVal(items)
	}
	resp.State.Raw = a.raw(ctx, req.Config.Schema, &resp.Diagnostics)
}

func selectorOf(selector string, labels map[string]string) (manifest.Selector, error) {
	var terms []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if strings.ContainsAny(key+labels[key], ",=!() ") { // it would add a term of its own
			return manifest.Selector{}, fmt.Errorf("the label %q cannot be matched: it, or its value, has one of , = ! ( ) or a space", key)
		}
		terms = append(terms, key+"="+labels[key])
	}
	if strings.TrimSpace(selector) != "" {
		terms = append(terms, selector)
	}
	return manifest.ParseSelector(strings.Join(terms, ","))
}
