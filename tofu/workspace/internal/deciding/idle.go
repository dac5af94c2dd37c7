package deciding

import (
	"fmt"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// ResultAfter returns a result as it stands once reconciling has ended with err, which may be nil.
func ResultAfter(r model.Result, key manifest.Key, err error) model.Result {
	r.Key = key
	if err != nil {
		r.Outcome, r.Reason, r.Message = model.Failed, "", err.Error()
	}
	return r
}

// Withdraw keeps a scheduler from making the run that its submitter called off.
func (a *Assessment) Withdraw() {
	if a.Trigger == "" || a.Module == nil || a.Unchanged() {
		return
	}
	a.Observe()
	a.Ledger.Last = &records.Verdict{Inputs: a.Digests, Reason: manifest.ReasonInterrupted, Message: Withdrawn(a.Key).Message}
	a.Ledger.Module, a.Ledger.Backoff = a.Pin, records.Backoff{}
}

// Withdrawn is the result of a request that was called off before its run.
func Withdrawn(key manifest.Key) model.Result {
	return model.Result{Key: key, Outcome: model.Interrupted, Reason: manifest.ReasonInterrupted, Message: "stopped before it ran"}
}

// Observe notes in the ledger which manifest was assessed, and with what blocker.
func (a *Assessment) Observe() {
	l := a.Ledger
	if a.Desired.IsSuspended() {
		if l.Spec == a.Desired.Digest() {
			l.Generation = a.Desired.Workspace.Metadata.Generation
		}
		return
	}
	if s := a.Blocker; s != nil && s.Passing() {
		if l.Blocker != nil && l.Blocker.Reason == s.Reason && l.Spec == a.Desired.Digest() {
			s.Backoff = l.Blocker.Backoff
		}
		if a.Request.Asked || !a.Now.Before(s.RetryAt) {
			s.Backoff = s.AfterFailure(a.Now)
		} else {
			s.Message = l.Blocker.Message
		}
	}
	l.Generation, l.Spec, l.Blocker = a.Desired.Workspace.Metadata.Generation, a.Desired.Digest(), a.Blocker
}

// Idle is the result when no run is due.
func (a *Assessment) Idle() model.Result {
	switch {
	case a.Desired.IsSuspended():
		r := model.Result{Key: a.Key, Outcome: model.Suspended, Reason: manifest.ReasonSuspended, Message: "its manifest sets suspend"}
		if by := a.Desired.Suspended; by != nil {
			r.Message = fmt.Sprintf("%s suspended it: %s", by.By, by.Reason)
		}
		return r
	case a.Blocker != nil:
		return a.Blocker.Result(a.Key)
	}
	return a.Ledger.Standing(a.Key)
}
