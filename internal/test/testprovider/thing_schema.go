package testprovider

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

func (thing) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "sample_thing"
}

func (thing) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	replace := []planmodifier.String{stringplanmodifier.RequiresReplace()}
	part := func() map[string]schema.Attribute {
		return map[string]schema.Attribute{
			"key":       schema.StringAttribute{Required: true},
			"port":      schema.Int64Attribute{Optional: true},
			"secret":    schema.StringAttribute{Optional: true, Sensitive: true},
			"reference": schema.StringAttribute{Computed: true},
		}
	}
	rule := part()
	rule["zone"] = schema.StringAttribute{Optional: true, PlanModifiers: replace}
	rule["pin"] = schema.StringAttribute{Optional: true, WriteOnly: true}
	resp.Schema = schema.Schema{
		Version:     1,
		Description: "A thing with one of everything.",
		Attributes: map[string]schema.Attribute{
			"id":        schema.StringAttribute{Computed: true, PlanModifiers: []planmodifier.String{stringplanmodifier.UseStateForUnknown()}},
			"name":      schema.StringAttribute{Required: true, Description: "Changing it replaces the thing.", PlanModifiers: replace},
			"region":    schema.StringAttribute{Optional: true, Description: "Always listed as forcing replacement."},
			"note":      schema.StringAttribute{Optional: true, Computed: true, Default: stringdefault.StaticString("none")},
			"size":      schema.NumberAttribute{Optional: true},
			"enabled":   schema.BoolAttribute{Optional: true},
			"tags":      schema.MapAttribute{Optional: true, ElementType: types.StringType},
			"groups":    schema.SetAttribute{Optional: true, ElementType: types.StringType},
			"anything":  schema.DynamicAttribute{Optional: true},
			"secret":    schema.StringAttribute{Optional: true, Sensitive: true},
			"password":  schema.StringAttribute{Optional: true, Sensitive: true, WriteOnly: true},
			"seed":      schema.StringAttribute{Optional: true, WriteOnly: true, Description: "Setting it replaces the thing."},
			"digest":    schema.StringAttribute{Computed: true, Description: "The SHA-256 of the password at the last change."},
			"revision":  schema.StringAttribute{Computed: true, Description: "The number of changes, counted in private data."},
			"legacy":    schema.StringAttribute{Optional: true, DeprecationMessage: "Use note."},
			"fault":     schema.StringAttribute{Optional: true},
			"delay":     schema.StringAttribute{Optional: true},
			"settings":  schema.SingleNestedAttribute{Optional: true, Computed: true, Attributes: part()},
			"rules":     schema.ListNestedAttribute{Optional: true, NestedObject: schema.NestedAttributeObject{Attributes: rule}},
			"members":   schema.SetNestedAttribute{Optional: true, NestedObject: schema.NestedAttributeObject{Attributes: part()}},
			"endpoints": schema.MapNestedAttribute{Optional: true, NestedObject: schema.NestedAttributeObject{Attributes: part()}},
		},
		Blocks: map[string]schema.Block{
			"mount": schema.ListNestedBlock{NestedObject: schema.NestedBlockObject{Attributes: part()}},
			"label": schema.SetNestedBlock{NestedObject: schema.NestedBlockObject{Attributes: part()}},
			"owner": schema.SingleNestedBlock{Attributes: map[string]schema.Attribute{"team": schema.StringAttribute{Optional: true}}},
		},
	}
}

func (thing) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identityschema.Schema{Version: 1, Attributes: map[string]identityschema.Attribute{
		"name": identityschema.StringAttribute{RequiredForImport: true},
	}}
}

// UpgradeState knows version 0, in which name was called title.
func (thing) UpgradeState(context.Context) map[int64]resource.StateUpgrader {
	return map[int64]resource.StateUpgrader{0: {
		StateUpgrader: func(_ context.Context, req resource.UpgradeStateRequest, resp *resource.UpgradeStateResponse) {
			var state map[string]json.RawMessage
			if failed(&resp.Diagnostics, json.Unmarshal(req.RawState.JSON, &state)) {
				return
			}
			state["name"] = state["title"]
			delete(state, "title")
			upgraded, err := json.Marshal(state)
			failed(&resp.Diagnostics, err)
			resp.DynamicValue = &tfprotov6.DynamicValue{JSON: upgraded}
		},
	}}
}

func (thing) UpgradeIdentity(context.Context) map[int64]resource.IdentityUpgrader {
	return map[int64]resource.IdentityUpgrader{0: {
		PriorSchema: &identityschema.Schema{Attributes: map[string]identityschema.Attribute{
			"title": identityschema.StringAttribute{RequiredForImport: true},
		}},
		IdentityUpgrader: func(ctx context.Context, req resource.UpgradeIdentityRequest, resp *resource.UpgradeIdentityResponse) {
			resp.Diagnostics.Append(resp.Identity.Set(ctx, identity{text(ctx, req.Identity, "title")})...)
		},
	}}
}

type identity struct {
	Name string `tfsdk:"name"`
}

func (thing) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var rules types.List
	req.Config.GetAttribute(ctx, path.Root("rules"), &rules)
	for i := range rules.Elements() {
		var port types.Int64
		at := path.Root("rules").AtListIndex(i).AtName("port")
		req.Config.GetAttribute(ctx, at, &port)
		if port.ValueInt64() > 65535 {
			resp.Diagnostics.AddAttributeError(at, "Invalid port", "A port is at most 65535.")
		}
	}
}

func (thing) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		if text(ctx, req.State, "fault") == Protected {
			resp.Diagnostics.AddError("The thing is protected", "")
		}
		return
	}
	resp.RequiresReplace.Append(path.Root("region"))
	if text(ctx, req.Config, "seed") != "" {
		resp.RequiresReplace.Append(path.Root("seed"))
	}
	if text(ctx, req.Config, "fault") == BadPlan {
		resp.Plan.SetAttribute(ctx, path.Root("name"), "another")
	}
}
