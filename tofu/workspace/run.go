package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// run is one plan, and perhaps its apply, under the lock.
type run struct {
	*assessment
	view     *view
	heldLock *heldLock
	session  Session
	log      *runLog
	deadline *deadline
	layout   layout // of the session

	entry  Run
	result Result
	phase  Phase
	stages stages
	// parts commit with the ledger.
	parts map[string][]byte
	// applied tells that an apply was started.
	applied bool
	// dropped are the former parents that it has set free, whose deletion may wait for that.
	dropped []manifest.Key
}

func newRun(v *view, h *heldLock, a *assessment) *run {
	return &run{
		assessment: a, view: v, heldLock: h, parts: map[string][]byte{},
		entry:  Run{ID: h.id, Trigger: a.trigger, By: h.by, Start: h.now(), Outcome: Running},
		result: Result{Key: a.key, RunID: h.id, Warnings: a.warnings()},
	}
}

// perform carries the run out and records its end. An error means that the end is not on
// record, and that the next run recovers.
func (r *run) perform(ctx context.Context) (Result, error) {
	ctx, stop := r.supervise(ctx)
	defer stop()
	h := r.heldLock
	r.log, r.stages = h.openLog(), r.view.stagesOf(ctx)
	defer r.stages.end()
	if !r.unchanged() {
		r.ledger.backoff = backoff{}
	}

	err := r.planAndApply(ctx)
	if r.session != nil {
		if err := r.session.Close(); err != nil {
			r.result.Warnings = append(r.result.Warnings, "cleaning up: "+err.Error())
		}
	}
	r.result.Warnings = append(r.result.Warnings, h.warnings...)
	if err != nil {
		fmt.Fprintln(r.log, err)
		r.log.close()
		return r.result, err
	}

	r.entry.End, r.entry.Outcome, r.entry.Reason, r.entry.Message = h.now(), r.result.Outcome, r.result.Reason, r.result.Message
	r.entry.Plan, r.result.Duration = r.result.Plan, r.entry.End.Sub(r.entry.Start)
	if !r.inLog() {
		fmt.Fprintf(r.log, "%s: %s\n", r.result.Outcome, r.result.Message)
	}
	r.log.close()
	writing, cancel := h.writing()
	defer cancel()
	if err := h.putRun(writing, r.key, r.entry, r.applied); err != nil {
		r.result.Warnings = append(r.result.Warnings, "the run is missing from the history: "+err.Error())
	}
	h.ran = true
	if r.applied || r.result.Outcome == Deleted || len(healthTransitions(h.health, r.ledger.health(h.now()))) > 0 {
		h.announce(runEnded(r.entry, r.applied))
	}
	if r.result.Outcome == Deleted {
		_, err = h.finishDeletion(r.assessment, r.result)
	} else {
		r.ledger.Runs++
		r.ledger.CheckedAt, r.ledger.Duration = r.entry.End, r.result.Duration
		err = h.release(state.Change{Parts: r.parts})
	}
	if err != nil {
		return r.result, fmt.Errorf("recording the end of run %s: %w", h.id, err)
	}
	if r.applied {
		err = h.site.Settle()
	}
	h.note(writing, workspaceRefs(r.dropped)...)
	h.tidy(writing, r.key, r.ledger)
	return r.result, err
}

// inLog reports whether OpenTofu has already told the log how the run ended.
func (r *run) inLog() bool {
	reason := r.result.Reason
	return reason == manifest.ReasonPlanFailed || reason == manifest.ReasonApplyFailed
}

func (r *run) planAndApply(ctx context.Context) error {
	r.enter(PhasePreparing)
	recorded := r.view.recordedLayout(ctx, r.assessment)
	r.ledger.Layout = &recorded
	if err := errors.Join(r.adoptSource(), r.noteReads(ctx)); err != nil {
		return err
	}
	r.noteModule(ctx)
	job, err := r.view.job(ctx, r.assessment, r.heldLock.id, ForPlan)
	if s, ok := asBlocker(err); ok {
		r.fail(ctx, s.Reason, s)
		return nil
	} else if err != nil {
		return err
	}
	job.State, job.Log, job.OnEvent = r.heldLock, r.log, r.relay
	options, authors := r.planOptions(), r.authors()
	made := planner{r.assessment, r.view, r.heldLock.site, job, func() {
		r.enter(PhasePlanning)
		r.noteEdits(false)
	}}.plan(ctx, r.wantedLayout(recorded))
	r.session, r.layout = made.session, made.layout
	if made.err != nil {
		r.result.Warnings = append(r.result.Warnings, r.missingFileWarnings(made.err)...)
		r.fail(ctx, made.reason, made.err)
		return nil //nolint:nilerr // the run's result holds it
	}
	if r.spec.Layout == "" { // one that the manifest asks for counts once it is applied
		r.ledger.Layout = &made.layout
	}
	plan := made.plan
	diff := r.diff(r.session, plan)
	r.result.Warnings = append(r.result.Warnings, r.planWarnings(made)...)
	r.parts[partDiff] = []byte(diff)
	r.ledger.Plan = &ledgerPlan{
		PlanStatus: planStatus(plan, r.view.now()), Options: options, Authors: authors, Destructive: plan.Destructive(), Open: plan.HasChanges(),
		Caution: r.caution(r.session, plan),
	}
	r.result.Plan = &r.ledger.Plan.PlanStatus
	r.ledger.DriftError = ""
	if !plan.HasChanges() {
		// The plan finds all that an uncertain apply was to do in the state, so nothing is missing from it.
		if open := r.ledger.Uncertain; open != nil && open.Inputs.sameApartFromState(r.digests) && len(options.Targets) == 0 {
			r.ledger.Uncertain = nil
		}
		return r.succeed(ctx, NoChanges, manifest.ReasonNoChanges, "no changes")
	}

	p := r.propose(r.view.store, plan, r.session)
	p.diff = diff
	r.ledger.Plan.ID, r.ledger.Plan.Hash = p.fingerprint.id(), p.fingerprint.Hash
	fmt.Fprintf(r.log, "\n%s\n", diff)
	if passed, err := r.passGate(ctx, p); err != nil {
		return err
	} else if passed {
		return r.apply(ctx, plan)
	}
	r.result.Diff = diff
	return r.keep(p)
}

func planStatus(plan *cli.Plan, now time.Time) manifest.PlanStatus {
	s := plan.Summary()
	return manifest.PlanStatus{Time: now, Add: s.Add, Change: s.Change, Destroy: s.Destroy, Import: s.Import, Move: s.Move, Forget: s.Forget, Outputs: s.Outputs}
}

// noteReads corrects the graph where a tag has moved to a module that reads other Workspaces.
func (r *run) noteReads(ctx context.Context) error {
	reads, _ := readsOf(r.desired, r.pin.Reads)
	if r.desired.Deleting != nil || slices.Equal(reads, r.desired.Reads) {
		return nil
	}
	return r.view.amend(ctx, r.key, r.heldLock.by, func(i *desired) {
		if i.Spec == r.desired.Spec {
			i.Reads = reads
		}
	})
}

// noteModule records the module that runs and, where the run keeps to its pin only to
// report, whether the tag has moved on.
func (r *run) noteModule(ctx context.Context) {
	if r.desired.Deleting != nil {
		return
	}
	l := r.ledger
	if l.Module == nil || l.Module.Digest != r.pin.Digest || r.adoptsUpdates() {
		l.Update = ""
	}
	l.Module = r.pin
	if !r.reportOnly || r.spec.Module.Digest != "" || r.adoptsUpdates() {
		return
	}
	switch latest, err := r.view.module(ctx, r.assessment, r.spec.Module); {
	case err != nil:
		r.result.Warnings = append(r.result.Warnings, "cannot tell whether the module has an update: "+err.Error())
	case r.view.hasSameFiles(ctx, r.assessment, r.pin, latest):
		l.Update = ""
	default:
		l.Update = fmt.Sprintf("the module's %s is now %s; `nigari apply` adopts it", latest.Revision, latest.Digest)
		r.result.Warnings = append(r.result.Warnings, l.Update)
	}
}

// apply records that it begins, so that a crash cannot go unnoticed, and applies the plan.
func (r *run) apply(ctx context.Context, plan *cli.Plan) error {
	credentials, err := r.view.credentials(ctx, r.assessment, ForApply)
	if err == nil && credentials != nil {
		err = r.session.SetCredentials(credentials)
	}
	if err := cmp.Or(err, ctx.Err()); err != nil {
		r.fail(ctx, manifest.ReasonCredentialsUnavailable, err)
		return nil
	}
	if off, err := r.calledOff(ctx); off || err != nil {
		return err
	}
	h, l := r.heldLock, r.ledger
	r.entry.Plan = r.result.Plan
	if r.entry.Approval != nil {
		l.LastApproval = r.entry.Approval
	}
	l.use(l.Plan.ID)
	l.Applying = &openApply{Run: r.entry, Inputs: r.digests}
	l.Plan.Open, l.Held, l.Rejected, l.Uncertain = false, nil, "", nil
	if err := r.keepInputs(); err != nil {
		return err
	}
	h.announce(Transition{Type: ApplyStarted, RunID: h.id, Plan: r.result.Plan, Approval: r.entry.Approval})
	if err := h.save(state.Change{Parts: r.parts}); err != nil {
		return fmt.Errorf("recording the start of an apply, which did not take place: %w", err)
	}
	r.parts, r.applied = map[string][]byte{}, true

	if r.desired.Deleting != nil {
		r.enter(PhaseDestroying)
	} else {
		r.enter(PhaseApplying)
	}
	applyErr := r.session.Apply(ctx)
	if err := r.closeApply(ctx); err != nil {
		return errors.Join(err, applyErr)
	}
	r.tellOfFiles()
	if applyErr != nil {
		r.fail(ctx, manifest.ReasonApplyFailed, applyErr)
		return nil
	}
	l.LastApply = &manifest.ApplyStatus{Time: h.now(), Result: manifest.ApplySucceeded}
	return r.succeed(ctx, Applied, manifest.ReasonApplied, "applied "+plan.Summary().String())
}

func (r *run) enter(phase Phase) {
	r.phase = phase
	r.stages.enter(phase)
	r.request.tell(Event{Key: r.key, Phase: phase})
}

func (r *run) relay(e cli.Event) {
	switch e.Kind {
	case cli.EventStarted, cli.EventProgress, cli.EventCompleted, cli.EventFailed, cli.EventPrinted:
		r.request.tell(Event{Key: r.key, Phase: r.phase, Resource: e.Address, Message: e.Message})
	case cli.EventRefresh:
		r.request.tell(Event{Key: r.key, Phase: r.phase, Resource: e.Address})
	}
}
