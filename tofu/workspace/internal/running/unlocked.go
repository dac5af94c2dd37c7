package running

// A replayed check needs no lock. It changes nothing outside, and its one write succeeds only if the record
// is still as it was read. Whatever it cannot settle so is left to a run under the lock.

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/driver"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/deciding"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// unlockedTime is how long a replay may take with no lock, since nobody can see or cancel it then.
const unlockedTime = 10 * time.Second

// mayGoUnlocked is false for a check that has more to do than to replay, or that is known to be slow.
func (p *planner) mayGoUnlocked() bool {
	l := p.Ledger
	slow := l.Checks != nil && l.Checks.Replayed > 0 && l.Duration > unlockedTime/2
	return p.AtRest() && p.mayReplay() && !slow && p.Record.Lock == nil && p.Request.Queued == nil && p.Spec.Outputs.ExportTo == ""
}

// checkUnlocked returns the result of a check that needs no lock. Otherwise it returns nil and, if it
// made a replay that did not do, why not.
func (rn *Runner) checkUnlocked(ctx context.Context, v *deciding.Assessor, a *deciding.Assessment) (_ *model.Result, missed error) {
	p := rn.newPlanner(v, a, nil)
	if p.mayGoUnlocked() && !v.View.IsRecent() {
		var err error
		v = rn.freshAssessor()
		if a, err = v.Assess(ctx, a.Key, a.Record, a.Ledger, a.Request, deciding.Position{}, a); err != nil {
			return nil, nil
		}
		p = rn.newPlanner(v, a, nil)
	}
	if !p.mayGoUnlocked() {
		return nil, nil
	}
	start := rn.DB.Now()
	entry := model.Run{ID: records.NewRunID(start), Trigger: a.Trigger, By: a.Request.Name, Start: start, Replayed: 1}
	warnings := p.warnings()
	limited, cancel := context.WithTimeout(ctx, min(unlockedTime, cmp.Or(p.timeout(), unlockedTime)))
	defer cancel()
	update, more := p.moduleUpdate(limited)
	if update != a.Ledger.Update {
		return nil, nil
	}
	if same, missed := p.replayUnlocked(limited, &entry); !same {
		return nil, missed
	}

	result := model.Result{Key: a.Key, Outcome: model.NoChanges, Reason: manifest.ReasonNoChanges, Message: "no changes", Plan: &a.Ledger.Plan.PlanStatus}
	result.Warnings = slices.Concat(warnings, more, p.layoutWarnings(p.wantedLayout(*a.Ledger.Layout)), p.heard.all())
	result.Details = phrase.WithHints(nil, p.hints...)
	endEntry(&entry, &result, rn.DB.Now())
	if err := p.commitUnlocked(ctx, entry, &result); err != nil {
		rn.DB.Logger.Debug("a replayed check is made again under the lock", "workspace", a.Key, "error", err)
		return nil, nil
	}
	return &result, nil
}

// replayUnlocked reports whether the providers answered as they did. If neither that nor missed is set, it cannot tell.
func (p *planner) replayUnlocked(ctx context.Context, entry *model.Run) (same bool, missed error) {
	stages := p.runner.stagesOf(ctx)
	defer stages.end()
	enter := func(phase model.Phase) {
		stages.enter(phase)
		p.Request.Tell(model.Event{Key: p.Key, Phase: phase})
	}
	site, err := p.runner.claim(ctx, p.Key)
	if err != nil {
		return false, nil
	}
	defer site.Release()
	defer p.dropIdentity()
	enter(model.PhasePreparing)
	p.site, p.planning = site, func() { enter(model.PhasePlanning) }
	if entry.Commit, err = p.commit(ctx); err == nil {
		p.job, err = p.newJob(ctx, entry.ID, driver.ForPlan)
	}
	if err != nil {
		return false, nil
	}
	p.job.State, p.job.Log = readOnly{p.Assessment}, io.Discard
	made, missed := p.replay(ctx)
	made.close()
	if ctx.Err() != nil {
		return false, nil
	}
	return made.plan != nil, missed
}

// commitUnlocked writes the ledger, unless anything has written or locked the record since it was read.
func (p *planner) commitUnlocked(ctx context.Context, entry model.Run, result *model.Result) error {
	l := p.Ledger
	ended := l.AddCheck(entry, l.Continues(entry))
	p.NoteEdits(true)
	l.CheckedAt, l.Duration, l.Replay.Misses = entry.End, result.Duration, 0
	data, err := l.Encode(p.db.Now())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), async.WriteTimeout)
	defer cancel()
	written, err := p.Record.Update(ctx, state.Change{Parts: map[string][]byte{records.PartLedger: data}, Author: entry.By})
	if err != nil {
		return err
	}
	result.Warnings = append(result.Warnings, p.addToHistory(ctx, ended, false)...)
	result.RunID, result.NextCheck = l.Checks.ID, records.NextRun(p.Spec, l)
	p.db.MentionCheck(ctx, p.Key)
	p.runner.Pruner.TidyAfterCheck(ctx, p.Key, p.Record.Version, written.Version)
	return nil
}
