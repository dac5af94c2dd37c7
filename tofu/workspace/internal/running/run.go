package running

import (
	"context"
	"fmt"
	"slices"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/driver"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/deciding"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/runlog"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// run is one plan, and perhaps its apply, under the lock.
type run struct {
	*planner
	heldLock *heldLock
	session  driver.Session
	log      *runlog.Log
	deadline *deadline
	layout   records.Layout // of the session

	outset outset
	entry  model.Run
	result model.Result
	phase  model.Phase
	stages stages
	// changes are those of the plan, masked.
	changes []cli.Change
	// parts commit with the ledger.
	parts map[string][]byte
	// missed is why its replay did not do, if it tried one.
	missed error
	// applied tells that an apply was started.
	applied bool
	// dropped are the former parents that it has set free, whose deletion may wait for that.
	dropped []manifest.Key
}

func (rn *Runner) newRun(v *deciding.Assessor, h *heldLock, a *deciding.Assessment) *run {
	p := rn.newPlanner(v, a, h.site)
	return &run{
		planner: p, heldLock: h, parts: map[string][]byte{},
		entry:  model.Run{ID: h.id, Trigger: a.Trigger, By: h.by, Start: h.db.Now(), Outcome: model.Running},
		result: model.Result{Key: a.Key, RunID: h.id, Warnings: p.warnings()},
	}
}

// perform carries the run out and records its end. An error means that the end is not on
// record, and that the next run recovers.
func (r *run) perform(ctx context.Context) (model.Result, error) {
	ctx, stop := r.supervise(ctx)
	defer stop()
	h := r.heldLock
	r.log, r.stages = r.openLog(), r.runner.stagesOf(ctx)
	defer r.stages.end()
	if !r.Unchanged() {
		r.Ledger.Backoff = records.Backoff{}
	}

	err := r.attempts(ctx)
	if err == nil {
		r.onFailure(ctx)
	}
	if r.dropIdentity(); r.session != nil {
		if err := r.session.Close(); err != nil {
			r.result.Warnings = append(r.result.Warnings, "cleaning up: "+err.Error())
		}
	}
	r.result.Warnings = append(r.result.Warnings, slices.Concat(r.heard.all(), h.warnings)...)
	r.result.Details = phrase.WithHints(r.Ledger.Details(r.result.Reason), slices.Concat(r.hints, h.hints)...)
	if err != nil {
		fmt.Fprintln(r.log, err)
		r.log.Close()
		return r.result, err
	}

	endEntry(&r.entry, &r.result, h.db.Now())
	writing, cancel := h.writing()
	defer cancel()
	r.putRun(writing)
	h.ran = true
	if r.applied || r.result.Outcome == model.Deleted || len(records.HealthTransitions(h.health, r.Ledger.Health(h.db.Now()))) > 0 {
		h.announce(records.RunEnded(r.entry, r.applied))
	}
	if r.result.Outcome == model.Deleted {
		_, err = r.runner.finishDeletion(h, r.Assessment, r.result)
	} else {
		r.Ledger.CheckedAt, r.Ledger.Duration = r.entry.End, r.result.Duration
		err = h.release(state.Change{Parts: r.parts})
	}
	if err != nil {
		return r.result, fmt.Errorf("recording the end of run %s: %w", h.id, err)
	}
	if r.applied {
		err = h.site.Settle()
	}
	if h.quiet {
		r.result.NextCheck = records.NextRun(r.Spec, r.Ledger)
		r.runner.Pruner.TidyAfterCheck(writing, r.Key, r.Record.Version, h.lock.Record().Version)
		return r.result, err
	}
	h.db.Note(writing, records.WorkspaceRefs(r.dropped)...)
	r.runner.Pruner.Tidy(writing, r.Key, r.Ledger)
	return r.result, err
}

// planAndApply takes the run through its stages, until one of them ends it. What goes wrong with the
// Workspace is in the run's result; an error is the store's.
func (r *run) planAndApply(ctx context.Context) error {
	if prepared, err := r.prepare(ctx); !prepared {
		return err
	}
	plan := r.makePlan(ctx)
	if plan == nil {
		return nil
	}
	if !plan.HasChanges() {
		if !r.afterApply(ctx) {
			return nil
		}
		return r.publish(ctx, model.NoChanges, manifest.ReasonNoChanges, "no changes")
	}
	if allowed, err := r.decide(ctx, plan); !allowed {
		return err
	}
	if applied, err := r.apply(ctx); !applied || !r.afterApply(ctx) {
		return err
	}
	return r.publish(ctx, model.Applied, manifest.ReasonApplied, "applied "+plan.Summary().String())
}

func (r *run) enter(phase model.Phase) {
	r.phase = phase
	r.stages.enter(phase)
	r.Request.Tell(model.Event{Key: r.Key, Phase: phase})
}

func (r *run) relay(e cli.Event) {
	r.heard.hear(e)
	switch e.Kind {
	case cli.EventStarted, cli.EventProgress, cli.EventCompleted, cli.EventFailed, cli.EventPrinted:
		r.Request.Tell(model.Event{Key: r.Key, Phase: r.phase, Resource: e.Address, Message: e.Message})
	case cli.EventRefresh:
		r.Request.Tell(model.Event{Key: r.Key, Phase: r.phase, Resource: e.Address})
	}
}
