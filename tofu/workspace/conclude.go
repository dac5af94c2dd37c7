package workspace

import (
	"context"
	"errors"
	"time"

	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// conclude sets the result, and the verdict on these inputs and the state as it now is.
func (r *run) conclude(outcome Outcome, reason manifest.Reason, message string) {
	r.report(outcome, reason, message)
	declined := r.reportOnly && r.declined() && outcome != NoChanges
	r.ledger.Last = &verdict{Inputs: r.digests, Reason: reason, Message: message, Declined: declined}
	r.ledger.Last.Inputs.State = stateVersion(r.heldLock.lock.Record())
}

// report sets the result alone, and leaves Ready as it is.
func (r *run) report(outcome Outcome, reason manifest.Reason, message string) {
	r.result.Outcome, r.result.Reason, r.result.Message = outcome, reason, message
}

// fail ends a run that went wrong, or whose context ended.
func (r *run) fail(ctx context.Context, reason manifest.Reason, err error) {
	l, now := r.ledger, r.view.now()
	outcome, ended, message := Failed, manifest.ApplyFailed, wordsOf(err)
	defer r.staysCancelled()()
	l.backoff = l.failed(now)
	if ctx.Err() != nil {
		outcome, ended, reason = Interrupted, manifest.ApplyInterrupted, manifest.ReasonInterrupted
		message = r.interruption(context.Cause(ctx))
	}
	if r.session != nil {
		message = r.session.Mask(message)
	}
	message = clip(message)

	if r.applied && reason == manifest.ReasonExportFailed {
		r.conclude(outcome, reason, message)
		return
	}
	if r.applied {
		l.LastApply = &manifest.ApplyStatus{Time: now, Result: ended}
	} else if r.inStep() {
		// What was applied still stands, so the children need not wait.
		if outcome != Interrupted {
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
	if l := r.ledger; r.reportOnly && r.unchanged() && l.Last.failed() && l.RetryAt.IsZero() {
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

// clip bounds a message, which is stored with every later status. The log has it whole.
func clip(message string) string { return clipTo(message, 16<<10) }

func clipTo(message string, most int) string {
	runes := []rune(message)
	if len(runes) <= most {
		return message
	}
	return string(runes[:most/2]) + "\n… (the run's log has the rest)\n" + string(runes[len(runes)-most/2:])
}
