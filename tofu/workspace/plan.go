package workspace

import (
	"context"
	"slices"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/deciding"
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
	for key := range a.remove {
		f.ShowDeleting(key, o.Name)
	}
	pruned := e.walk(ctx, f, f.Teardown(ctx, a.remove), a.remove, o.Caller, func(ctx context.Context, key manifest.Key, place deciding.Position) (Result, error) {
		result, err := e.runner.Preview(ctx, v, key, request(key), place)
		result.Pruned, result.Message = true, "it is no longer in the files, and would be pruned: "+result.Message
		if result.Outcome == NoChanges {
			result.Outcome = Planned
		}
		return result, err
	})
	return a.remarks.AddTo(slices.Concat(report, pruned, a.notes)), nil
}
