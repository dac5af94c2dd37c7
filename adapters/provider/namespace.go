package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// namespaceResource differs from the other stored kinds in that it lies in no namespace.
type namespaceResource struct{ stored[manifest.Namespace] }

func newNamespace() resource.Resource {
	return &namespaceResource{stored[manifest.Namespace]{
		namespaced{managed{kind: "namespace"}}, "A Namespace: a tenant's rules, which no Workspace can loosen, and its defaults.",
		namespaceFields(), (*client.Client).Namespaces, (*manifest.Namespace).Validate,
	}}
}

func (n *namespaceResource) Schema(ctx context.Context, req resource.SchemaRequest, resp *resource.SchemaResponse) {
	n.stored.Schema(ctx, req, resp)
	delete(resp.Schema.Attributes, "namespace")
	resp.Schema.Attributes["id"] = schema.StringAttribute{Computed: true, MarkdownDescription: "The name, which is also the ID to import it by."}
}

func (n *namespaceResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if c := changeOf(req, &resp.Diagnostics); c.plan != nil && n.ready(&resp.Diagnostics) {
		c.plan["id"] = c.plan["name"]
		resp.RequiresReplace = c.differing("name")
		n.check(c.plan, &resp.Diagnostics)
		resp.Plan.Raw = c.plan.raw(ctx, req.Plan.Schema, &resp.Diagnostics)
	}
}

func (*namespaceResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	if !validName(req.ID) {
		resp.Diagnostics.AddError("Invalid name", "Write the namespace's name alone. It must be "+nameRule+".")
		return
	}
	name := cty.StringVal(req.ID)
	resp.State.Raw = attributes{"id": name, "name": name}.raw(ctx, resp.State.Schema, &resp.Diagnostics)
}
