package workspace

import (
	"context"
	"slices"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/deciding"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
)

// Plan reports what [Engine.Apply] would change, from real plans. It takes no lock and
// writes nothing to the store. A child is planned with its parent's planned outputs. Where
// one is not known yet, the published one or the default stands in, and the result is provisional.
func (e *Engine) Plan(ctx context.Context, b *Bundle, o ApplyOptions) (Report, error) {
	a, err := e.applyList(ctx, b, o, o.Approvals != nil)
	if err != nil {
		return nil, err
	}
	a.confine(o.Caller)
	f := a.fleet
	v := e.machine.Assessor(f.View, deciding.DryRun)
	request := func(key manifest.Key) deciding.Request {
		req := deciding.Request{Request: a.request(key)}
		req.Caller = o.Caller
		return req
	}
	report := e.walk(ctx, f, f.Acyclic(), a.run, o.Caller, func(ctx context.Context, key manifest.Key, place deciding.Position) (Result, error) {
		return e.runner.Preview(ctx, v, key, request(key), place)
	})
	pruned := e.previewDeletions(ctx, a, v, o.Caller, func(result *Result) {
		result.Pruned, result.Message = true, "it is no longer in the files, and would be pruned: "+result.Message
	})
	return a.remarks.AddTo(slices.Concat(report, pruned, a.notes)), nil
}

// PlanDeletion reports what [Engine.Delete] would do to some Workspaces, children first, from real
// plans. Like [Engine.Plan], it takes no lock and stores nothing.
func (e *Engine) PlanDeletion(ctx context.Context, keys []manifest.Key, caller Caller) (Report, error) {
	a, err := e.deleteList(ctx, records.WorkspaceRefs(keys))
	if err != nil {
		return nil, err
	}
	a.confine(caller)
	report := e.previewDeletions(ctx, a, e.machine.Assessor(a.fleet.View, deciding.DryRun), caller, func(*Result) {})
	return append(report, a.notes...), nil
}

// previewDeletions is the dry run of the deletions of a work list. It gives adjust each result.
func (e *Engine) previewDeletions(ctx context.Context, a *workList, v *deciding.Assessor, caller Caller, adjust func(*Result)) Report {
	f := a.fleet
	for key := range a.remove {
		f.ShowDeleting(key, caller.Name)
	}
	return e.walk(ctx, f, f.Teardown(ctx, a.remove), a.remove, caller, func(ctx context.Context, key manifest.Key, place deciding.Position) (Result, error) {
		req := deciding.Request{Request: a.request(key)}
		req.Caller = caller
		result, err := e.runner.Preview(ctx, v, key, req, place)
		if result.Outcome == NoChanges {
			result.Outcome = Planned
		}
		adjust(&result)
		return result, err
	})
}
