package running

import (
	"context"
	"errors"
	"time"

	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// conclude sets the result, and the verdict on these inputs and the state as it now is.
func (r *run) conclude(outcome model.Outcome, reason manifest.Reason, message string) {
	r.report(outcome, reason, message)
	declined := r.ReportOnly && r.Declined() && outcome != model.NoChanges
	r.Ledger.Last = &records.Verdict{Inputs: r.Digests, Reason: reason, Message: message, Declined: declined}
	r.Ledger.Last.Inputs.State = records.StateVersion(r.heldLock.lock.Record())
}

// report sets the result alone, and leaves Ready as it is.
func (r *run) report(outcome model.Outcome, reason manifest.Reason, message string) {
	r.result.Outcome, r.result.Reason, r.result.Message = outcome, reason, message
}

// fail ends a run that went wrong, or whose context ended.
func (r *run) fail(ctx context.Context, reason manifest.Reason, err error) {
	l, now := r.Ledger, r.db.Now()
	outcome, ended, message := model.Failed, manifest.ApplyFailed, wordsOf(err)
	defer r.staysCancelled()()
	l.Backoff = l.AfterFailure(now)
	if ctx.Err() != nil {
		outcome, ended, reason = model.Interrupted, manifest.ApplyInterrupted, manifest.ReasonInterrupted
		message = r.interruption(context.Cause(ctx))
	}
	if r.session != nil {
		message = r.session.Mask(message)
	}
	message = phrase.Clip(message)

	if r.applied && (reason == manifest.ReasonExportFailed || reason == manifest.ReasonHookFailed) {
		r.conclude(outcome, reason, message)
		return
	}
	if r.applied {
		l.LastApply = &manifest.ApplyStatus{Time: now, Result: ended}
	} else if r.InStep() {
		// What was applied still stands, so the children need not wait.
		if outcome != model.Interrupted {
			l.DriftError = message
		}
		r.report(outcome, reason, message)
		return
	}
	r.conclude(outcome, reason, message)
}

// staysCancelled returns what to defer so that the failure of a run that only looks does not
// set a retry for one that a person cancelled.
func (r *run) staysCancelled() func() {
	if l := r.Ledger; r.ReportOnly && r.Unchanged() && l.Last.Failed() && l.RetryAt.IsZero() {
		return func() { l.RetryAt = time.Time{} }
	}
	return func() {}
}

// wordsOf returns OpenTofu's own words, where it spoke.
func wordsOf(err error) string {
	if tofu, ok := errors.AsType[*cli.Error](err); ok && tofu.Output != "" {
		return "tofu " + tofu.Command + " failed:\n" + tofu.Output
	}
	return err.Error()
}
