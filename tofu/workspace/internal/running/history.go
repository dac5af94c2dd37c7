package running

// Most runs are drift checks that find nothing. A series of them shares one entry in the history, which
// stays in the ledger until another run ends it. Only the first keeps its log, if it made a whole plan.

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/runlog"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// heldBackTime is how long a check keeps its log to itself, in case that is not worth storing.
const heldBackTime = 30 * time.Second

// outset is what a run's end is compared with.
type outset struct {
	check, atRest bool
	warnings      []string
	update        string
}

// openLog also notes the outset.
func (r *run) openLog() *runlog.Log {
	l := r.Ledger
	r.outset = outset{r.IsCheck(), r.AtRest(), l.Warnings, l.Update}
	var holdBack time.Duration
	if r.outset.check && l.Checks != nil {
		holdBack = heldBackTime
	}
	return runlog.Open(r.heldLock.leased, r.db, r.Key, r.heldLock.id, holdBack)
}

// endEntry completes a run's entry and its result from one another.
func endEntry(entry *model.Run, result *model.Result, now time.Time) {
	entry.End, entry.Outcome, entry.Reason, entry.Message, entry.Plan = now, result.Outcome, result.Reason, result.Message, result.Plan
	result.Duration = now.Sub(entry.Start)
}

// putRun closes the log, and adds the ended run to the history.
func (r *run) putRun(ctx context.Context) {
	l := r.Ledger
	// After a replay that did not do, the log is worth keeping: it says which answer differed.
	foundNothing := r.outset.check && r.result.Outcome == model.NoChanges && r.missed == nil
	joins := foundNothing && l.Continues(r.entry) && slices.Equal(l.Warnings, r.outset.warnings) && r.log.Discard()
	hasNoLog := joins || foundNothing && r.entry.Replayed > 0
	if !hasNoLog && !r.inLog() {
		fmt.Fprintf(r.log, "%s: %s\n", r.result.Outcome, r.result.Message)
	}
	r.log.Close()

	ended := l.Checks
	if foundNothing {
		ended = l.AddCheck(r.entry, joins)
		r.result.RunID = l.Checks.ID
	} else {
		l.Checks = nil
		l.Runs++
		r.result.Warnings = append(r.result.Warnings, r.addToHistory(ctx, &r.entry, r.applied)...)
	}
	r.result.Warnings = append(r.result.Warnings, r.addToHistory(ctx, ended, false)...)
	r.heldLock.quiet = joins && r.outset.atRest && l.Update == r.outset.update
}

// addToHistory returns a warning if it fails. The entry may be nil.
func (p *planner) addToHistory(ctx context.Context, entry *model.Run, notable bool) (warnings []string) {
	if entry == nil {
		return nil
	}
	if err := p.db.PutRun(ctx, p.Key, *entry, notable); err != nil {
		return []string{fmt.Sprintf("run %s is missing from the history: %v", entry.ID, err)}
	}
	return nil
}

// inLog reports whether OpenTofu has already told the log how the run ended.
func (r *run) inLog() bool {
	reason := r.result.Reason
	return reason == manifest.ReasonPlanFailed || reason == manifest.ReasonApplyFailed
}
