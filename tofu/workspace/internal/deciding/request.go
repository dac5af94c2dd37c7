package deciding

import (
	"context"

	"github.com/nigari-dev/nigari/tofu/workspace/internal/catalog"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Request is a caller's request with all that the engine adds to it.
type Request struct {
	model.Request
	// Review stores the terms that Approval or Confirm set.
	Review *catalog.Review
	// Expects are the manifests that an apply stored for this Workspace.
	Expects []records.ObjectVersion
	// Queued is set if the request was queued, and finish then stores its result.
	Queued *records.QueuedRequest
	Finish func(context.Context, model.Result) error
	// Yields makes it give way to any request that is queued meanwhile.
	Yields bool
}

// Tell reports progress to the caller.
func (r Request) Tell(e model.Event) { Tell(r.Caller, e) }

// hasOptions reports whether any of the [model.PlanOptions] is set.
func (r Request) hasOptions() bool { return AnyOption(r.PlanOptions) }

// RunID is that of a queued request's run, and otherwise empty.
func (r Request) RunID() string {
	if r.Queued == nil {
		return ""
	}
	return r.Queued.Operation
}

// Scheduled reports whether nothing is asked but what is due.
func (r Request) Scheduled() bool {
	return r.Queued == nil && !r.Asked && !r.Refresh && !r.Replan && !r.hasOptions() && r.Approval == nil && r.Confirm == nil
}

// AnyOption reports whether any option is set.
func AnyOption(o model.PlanOptions) bool { return o.Upgrade || len(o.Targets)+len(o.Replace) > 0 }

// Tell reports progress to a caller.
func Tell(c model.Caller, e model.Event) {
	if c.Observe != nil {
		c.Observe(e)
	}
}
