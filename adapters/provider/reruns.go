package provider

import (
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

const rerunsDoc = "Changing it waits for the Workspaces that it reruns."

type objectPointer[T any] interface {
	*T
	manifest.Object
}

// input is a resource for a stored kind that Workspaces use.
type input[T any, P objectPointer[T]] struct{ stored[T] }

// Create waits too, since Workspaces still name an object that someone has deleted.
func (i *input[T, P]) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	i.stored.Create(ctx, req, resp)
	i.awaitIfStored(ctx, attributesOf(req.Plan.Raw, &resp.Diagnostics), creating, &resp.Diagnostics)
}

func (i *input[T, P]) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	i.stored.Update(ctx, req, resp)
	c := change{state: attributesOf(req.State.Raw, &resp.Diagnostics), plan: attributesOf(req.Plan.Raw, &resp.Diagnostics)}
	if slices.ContainsFunc(i.spec, func(f field) bool { return len(c.differing(f.name)) > 0 }) {
		i.awaitIfStored(ctx, c.plan, updating, &resp.Diagnostics)
	}
}

func (i *input[T, P]) awaitIfStored(ctx context.Context, plan attributes, why purpose, diags *diag.Diagnostics) {
	if !diags.HasError() {
		i.awaitReruns(ctx, i.describe(plan.key()), reapply[T, P](i.api, i.objects(i.api), plan.key()), why, diags)
	}
}

// awaitReruns waits for the Workspaces that use an object which was just stored, and for their
// dependents, and reports how each run ended.
func (c *connection) awaitReruns(ctx context.Context, what string, start starter, why purpose, diags *diag.Diagnostics) {
	waiting, stop := context.WithTimeout(ctx, c.jobTimeout)
	defer stop()
	var report workspace.Report
	op, err := start(waiting)
	if err == nil && len(op.Keys) > 0 {
		report, err = c.api.Wait(waiting, op.ID, client.WaitOptions{PollInterval: defaultPollInterval})
	}

	var found diag.Diagnostics
	switch {
	case client.CodeOf(err) == client.CodePermissionDenied:
		if why == updating { // a new object seldom has users
			found.AddWarning("The reruns were not waited for", fmt.Sprintf("%s is stored, and the server reruns any Workspace that uses it. "+
				"Waiting for that needs the permissions runs:apply and workspaces:read, so their outputs may still be the old ones.", what))
		}
	case err != nil && waiting.Err() != nil:
		found.AddError("The reruns have not ended yet", fmt.Sprintf("%s. %s is stored, and the Workspaces that use it go on running: `nigari get` shows them.",
			whyTheWaitEnded(ctx, c.jobTimeout), what))
	case err != nil:
		c.report(&found, "follow the reruns of "+what+", which is stored", err)
	}
	for _, result := range report {
		c.conclude(result, updating, &found)
	}
	for _, d := range found {
		if why == creating { // an error would taint the object, and the next apply would delete it
			d = diag.NewWarningDiagnostic(d.Summary(), d.Detail())
		}
		diags.Append(d)
	}
}

// A starter returns the operation that gathers the runs of an object's users.
type starter func(context.Context) (*workspace.Operation, error)

// reapply applies an object as it is stored, which changes nothing. The write before it is a PUT,
// which takes a precondition, but leaves the runs to the scheduler, where nobody can follow them.
func reapply[T any, P objectPointer[T]](api *client.Client, objects client.Objects[T], key manifest.Key) starter {
	return func(ctx context.Context) (*workspace.Operation, error) {
		object, _, err := objects.Get(ctx, key)
		if err != nil {
			return nil, err
		}
		return applyObject(ctx, api, P(object))
	}
}

// applyObject never meets a busy Workspace: the runs of one that it does not name are queued.
func applyObject(ctx context.Context, api *client.Client, object manifest.Object) (*workspace.Operation, error) {
	bundle := &workspace.Bundle{Set: &manifest.Set{}}
	bundle.Set.Add(object)
	return api.Submit(ctx, workspace.Work{Apply: &workspace.ApplyWork{Bundle: bundle}})
}
