package provider

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// managed is the part of a resource that every one has.
type managed struct {
	*connection
	// kind is the resource's type, less the provider's prefix.
	kind string
}

func (m *managed) typeName() string { return "nigari_" + m.kind }

func (m *managed) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = m.typeName()
}

func (m *managed) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	m.connection, _ = req.ProviderData.(*connection)
}

// namespaced is the part that those of a namespace have.
type namespaced struct{ managed }

func namespacedSchema(doc string, own map[string]schema.Attribute) schema.Schema {
	attributes := schemaOf(metadataFields())
	attributes["id"] = schema.StringAttribute{Computed: true, MarkdownDescription: "`NAMESPACE//NAME`, which is also the ID to import it by."}
	attributes["name"] = schema.StringAttribute{Required: true, MarkdownDescription: "The name. A change replaces it."}
	attributes["namespace"] = schema.StringAttribute{Optional: true, Computed: true, MarkdownDescription: "The namespace; by default the provider's. A change replaces it."}
	maps.Copy(attributes, own)
	return schema.Schema{MarkdownDescription: doc, Attributes: attributes}
}

func (n *namespaced) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	if !n.ready(&resp.Diagnostics) {
		return
	}
	if key, ok := n.parseKey(req.ID, &resp.Diagnostics); ok {
		a := attributes{}
		a.setKey(key)
		resp.State.Raw = a.raw(ctx, resp.State.Schema, &resp.Diagnostics)
	}
}

// change is what a plan starts from. state is nil for a create, and the others for a destroy.
type change struct{ config, state, plan attributes }

func changeOf(req resource.ModifyPlanRequest, diags *diag.Diagnostics) change {
	return change{attributesOf(req.Config.Raw, diags), attributesOf(req.State.Raw, diags), attributesOf(req.Plan.Raw, diags)}
}

// planKey settles the namespace and the ID, and returns what forces a replacement.
func (n *namespaced) planKey(c change) (replace path.Paths) {
	if c.config["namespace"].IsNull() {
		c.plan["namespace"] = cty.StringVal(n.namespace)
	}
	c.plan["id"] = cty.UnknownVal(cty.String)
	if c.plan.known("name", "namespace") {
		c.plan.setKey(c.plan.key())
	}
	return c.differing("name", "namespace")
}

func (c change) differing(names ...string) (paths path.Paths) {
	for _, name := range names {
		if c.state != nil && !c.plan[name].RawEquals(c.state[name]) {
			paths = append(paths, path.Root(name))
		}
	}
	return paths
}

func (n *namespaced) describe(key manifest.Key) string { return n.typeName() + " " + idOf(key) }

// idOf is NAMESPACE//NAME, or the name alone where there is no namespace.
func idOf(key manifest.Key) string { return strings.TrimPrefix(key.String(), "//") }

// reportWrite explains a failed create or update.
func (n *namespaced) reportWrite(diags *diag.Diagnostics, key manifest.Key, o client.WriteOptions, err error) {
	switch {
	case client.CodeOf(err) != client.CodePreconditionFailed:
		n.report(diags, "store "+n.describe(key), err)
	case o.IfAbsent:
		diags.AddError("The object exists already", fmt.Sprintf("The server has %s, which was left as it is. To manage it here, import it with the ID %q.", n.describe(key), idOf(key)))
	case o.IfMatch != "*":
		diags.AddError("The object has just changed", fmt.Sprintf("Someone else wrote %s at the same moment, and it was left as they wrote it. Plan again.", n.describe(key)))
	default:
		diags.AddError("The object is gone", fmt.Sprintf("%s was deleted since the plan. Plan again.", n.describe(key)))
	}
}

// found reports whether a read succeeded. Only the server's own word drops a resource from the state.
func (m *managed) found(ctx context.Context, resp *resource.ReadResponse, what string, err error) bool {
	if client.CodeOf(err) == client.CodeNotFound {
		resp.State.RemoveResource(ctx)
	} else if err != nil {
		m.report(&resp.Diagnostics, "read "+what, err)
	}
	return err == nil
}

func reportInvalid(diags *diag.Diagnostics, err error) {
	if err != nil {
		diags.AddError("Invalid configuration", err.Error())
	}
}
