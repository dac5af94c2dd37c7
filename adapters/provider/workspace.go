package provider

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

type workspaceResource struct{ stored[manifest.Workspace] }

func newWorkspace() resource.Resource {
	return &workspaceResource{stored[manifest.Workspace]{
		namespaced{managed{kind: "workspace"}}, "A Workspace: one root module with its inputs and its state. Creating or changing it waits for its run.",
		workspaceFields(), (*client.Client).Workspaces, (*manifest.Workspace).Validate,
	}}
}

func (w *workspaceResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	own := schemaOf(append(workspaceFields(),
		field{name: "job_timeout", doc: "How long to wait for a run; by default the provider's `job_timeout`. The run itself goes on."},
		field{name: "job_poll_interval", doc: "The least time between two questions about a run; `100ms` by default. The server holds each until it has news."},
	))
	own["snapshot"] = schema.StringAttribute{Computed: true, MarkdownDescription: "The digest of a local module's files."}
	own["ready"] = schema.BoolAttribute{Computed: true, MarkdownDescription: "Whether its last run succeeded for this configuration. " +
		"While it is false, each plan has an update that asks for the run again. It is null while the Workspace is suspended."}
	resp.Schema = namespacedSchema(w.doc, own)
	resp.Schema.Attributes["name"] = schema.StringAttribute{Required: true, MarkdownDescription: "The name. A change replaces it, unless `moved_from` is the former name."}
}

func (w *workspaceResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	c := changeOf(req, diags)
	if !w.ready(diags) {
		return
	}
	if c.plan == nil {
		w.refuseIfProtected(c.state, diags)
		return
	}
	resp.RequiresReplace = w.planKey(c)
	if c.renames() {
		resp.RequiresReplace = nil
	}
	if len(resp.RequiresReplace) > 0 {
		w.refuseIfProtected(c.state, diags)
		fate := "Its resources will be left behind, unmanaged, and the new Workspace will create its own."
		if c.state.text("deletion_policy") == string(manifest.DeletionDestroy) {
			fate = "All its resources will be destroyed, and the new Workspace will create them again."
		}
		diags.AddWarning("The Workspace will be replaced", fmt.Sprintf("%s gets another name or namespace. %s To rename it with its state, set moved_from = %q.",
			c.state.key(), fate, c.state.key().Name))
	}
	w.check(c.plan, diags)
	if c.plan.known("job_timeout", "job_poll_interval") {
		_, err := w.patienceOf(c.plan)
		reportInvalid(diags, err)
	}
	if c.state == nil {
		refuseLocalState(c.plan, diags)
	}
	c.plan["snapshot"] = planSnapshot(c.plan, diags)
	c.plan["ready"] = c.state["ready"]
	if w.needsRun(c.state, c.plan) {
		c.plan["ready"] = cty.UnknownVal(cty.Bool)
	}
	resp.Plan.Raw = c.plan.raw(ctx, req.Plan.Schema, diags)
}

func (c change) renames() bool {
	return len(c.differing("name")) > 0 && len(c.differing("namespace")) == 0 && c.plan.text("moved_from") == c.state.text("name")
}

func (w *workspaceResource) refuseIfProtected(state attributes, diags *diag.Diagnostics) {
	if state.flag("deletion_protection") {
		diags.AddError("The Workspace is protected", fmt.Sprintf("%s has deletion_protection. Set it to false and apply that alone, first.", state.key()))
	}
}

// needsRun is false if only the way of waiting changes, and there is nothing to catch up on.
func (w *workspaceResource) needsRun(state, plan attributes) bool {
	names := []string{"snapshot"}
	for _, f := range append(keyedMetadata(), w.spec...) {
		names = append(names, f.name)
	}
	idle := present(state["ready"]) && !state.flag("ready")
	return state == nil || idle || len(change{state: state, plan: plan}.differing(names...)) > 0
}

func (w *workspaceResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	plan := attributesOf(req.Plan.Raw, &resp.Diagnostics)
	if w.apply(ctx, plan, client.WriteOptions{IfAbsent: true}, creating, &resp.Diagnostics) {
		resp.State.Raw = plan.raw(ctx, req.Plan.Schema, &resp.Diagnostics)
	}
}

func (w *workspaceResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	c := change{state: attributesOf(req.State.Raw, &resp.Diagnostics), plan: attributesOf(req.Plan.Raw, &resp.Diagnostics)}
	o := client.WriteOptions{IfMatch: "*"}
	if c.renames() {
		o = client.WriteOptions{IfAbsent: true}
	}
	if c.plan.known("ready") || w.apply(ctx, c.plan, o, updating, &resp.Diagnostics) {
		resp.State.Raw = c.plan.raw(ctx, req.Plan.Schema, &resp.Diagnostics)
	}
}

// apply stores the Workspace, waits for its run and sets ready. It reports whether it stored it.
func (w *workspaceResource) apply(ctx context.Context, plan attributes, o client.WriteOptions, why purpose, diags *diag.Diagnostics) bool {
	if !w.ready(diags) {
		return false
	}
	var written client.Written
	ws, err := w.manifestOf(plan)
	if err == nil {
		err = w.upload(ctx, ws, plan)
	}
	if err == nil {
		written, err = w.api.Workspaces().Put(ctx, ws, o)
	}
	if err == nil && written.Operation == nil {
		err = errors.New("the server started no run")
	}
	if err != nil {
		w.reportWrite(diags, plan.key(), o, err)
		return false
	}
	plan["ready"] = w.await(ctx, written.Operation.ID, plan, why, diags)
	return true
}

func (w *workspaceResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	state := attributesOf(req.State.Raw, &resp.Diagnostics)
	if !w.ready(&resp.Diagnostics) {
		return
	}
	ws, _, err := w.api.Workspaces().Get(ctx, state.key())
	if !w.found(ctx, resp, w.describe(state.key()), err) {
		return
	}
	state["ready"], state["snapshot"] = readiness(ws), cty.NullVal(cty.String)
	if m := &ws.Spec.Module; m.IsLocal() {
		state["snapshot"] = textOrNull(m.Digest)
		if moduleOf(state).text("digest") == "" {
			m.Digest = ""
		}
	}
	w.refresh(state, ws, &resp.Diagnostics)
	resp.State.Raw = state.raw(ctx, req.State.Schema, &resp.Diagnostics)
}

func isReady(ws *manifest.Workspace) bool {
	return ws.Status.Is(manifest.Ready) && ws.Status.ObservedGeneration == ws.Metadata.Generation && ws.Status.Deleting == nil
}

// readiness is null for a suspended Workspace, of which no run can be asked.
func readiness(ws *manifest.Workspace) cty.Value {
	if ws.Spec.Suspend || ws.Status.Suspended != nil {
		return cty.NullVal(cty.Bool)
	}
	return cty.BoolVal(isReady(ws))
}

func moduleOf(a attributes) attributes {
	if !present(a["module"]) {
		return nil
	}
	return a["module"].AsValueMap()
}

func (w *workspaceResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	state := attributesOf(req.State.Raw, &resp.Diagnostics)
	if !w.ready(&resp.Diagnostics) {
		return
	}
	op, err := w.api.Workspaces().Delete(ctx, state.key(), client.WriteOptions{})
	switch {
	case client.CodeOf(err) == client.CodeNotFound:
	case err != nil:
		w.report(&resp.Diagnostics, "delete "+w.describe(state.key()), err)
	case op != nil:
		w.await(ctx, op.ID, state, deleting, &resp.Diagnostics)
	}
}
