package running

// A drift check first sends the providers the calls of the last plan that found no change. That can
// only show that there is no drift: all else is left to a whole plan.

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// replaying is a session that can repeat a plan.
type replaying interface {
	Recording() ([]byte, error)
	Replay(ctx context.Context, recording []byte) error
}

// maxMisses is how many replays in a row may fail for nothing before a Workspace stops trying.
const maxMisses = 2

func (r *run) fullInterval() time.Duration {
	return cmp.Or(time.Duration(r.Spec.Refresh.FullInterval), 24*time.Hour)
}

// mayReplay is true for a mere check of a Workspace whose last plan was recorded not long ago.
func (r *run) mayReplay() bool {
	l := r.Ledger
	return (r.Trigger == "refresh" || r.Trigger == "interval") && !r.Request.Full && r.InStep() && !l.Layout.Untried &&
		l.Replay.Recorded && l.Plan != nil && r.db.Now().Sub(l.Plan.Time) < r.fullInterval() && l.Uncertain == nil
}

// replay returns an empty plan if a replay shows that a whole one would be, and otherwise nil.
func (r *run) replay(ctx context.Context) *cli.Plan {
	if !r.mayReplay() {
		return nil
	}
	recording, err := r.Record.Part(ctx, records.PartReplay)
	if err != nil || recording == nil {
		return nil
	}
	made := r.start(ctx, r.wantedLayout(*r.Ledger.Layout))
	if session, able := made.session.(replaying); able && made.err == nil {
		r.planning()
		if r.missed = session.Replay(ctx, recording); r.missed == nil {
			r.session, r.layout, r.entry.Replayed, r.Ledger.Replay.Misses = made.session, made.layout, 1, 0
			r.Ledger.DriftError = ""
			checks := strings.Split(r.Ledger.FailedChecks, "\n")
			r.heard = tofuWarnings{others: slices.DeleteFunc(slices.Clone(r.Ledger.Warnings), func(w string) bool { return slices.Contains(checks, w) })}
			if r.Ledger.FailedChecks != "" {
				r.heard.checks = checks
			}
			r.result.Plan, r.result.Warnings = &r.Ledger.Plan.PlanStatus, append(r.result.Warnings, r.layoutWarnings(made.layout)...)
			return &cli.Plan{}
		}
		fmt.Fprintf(r.log, "Making a whole plan, since in the replay %v.\n\n", r.missed)
	}
	made.close()
	return nil
}

// record keeps a whole plan's calls for the next check, or notes why it does not.
func (r *run) record(plan *cli.Plan) {
	was, now := r.Ledger.Replay, r.db.Now()
	r.Ledger.Replay, r.parts[records.PartReplay] = records.Replay{}, nil
	session, able := r.session.(replaying)
	if options := r.cliOptions(); !able || plan.HasChanges() || options.Destroy || len(options.Targets)+len(options.Replace) > 0 {
		return
	}
	noted := &r.Ledger.Replay
	switch {
	case r.missed != nil && was.Misses+1 >= maxMisses:
		noted.Refusal, noted.RetryAt = fmt.Sprintf("its answers do not repeat: %v", r.missed), now.Add(r.fullInterval())
	case r.Unchanged() && now.Before(was.RetryAt):
		*noted = was
	case len(r.Inputs.Hooks.BeforePlan)+len(r.Inputs.Hooks.BeforeInit) > 0:
		noted.Refusal = "a hook before its plan may change the configuration"
	default:
		recording, err := session.Recording()
		if r.parts[records.PartReplay], noted.Recorded = recording, err == nil; err != nil {
			noted.Refusal = err.Error()
		} else if r.missed != nil {
			noted.Misses = was.Misses + 1
		}
	}
}

// putRun adds the ended run to the history. Replayed checks in a row share one entry, which stays in
// the ledger until another run ends it. A queued one has its own, by which its operation knows it.
func (r *run) putRun(ctx context.Context) error {
	l, series := r.Ledger, r.Ledger.Checks
	if r.isQuiet() {
		if series != nil {
			r.entry.ID, r.entry.Start, r.entry.Replayed, r.result.RunID = series.ID, series.Start, series.Replayed+1, series.ID
		}
		l.Checks = &r.entry
		return nil
	}
	var err error
	if l.Checks = nil; series != nil {
		err = r.db.PutRun(ctx, r.Key, *series, false)
	}
	return cmp.Or(r.db.PutRun(ctx, r.Key, r.entry, r.applied), err)
}

// isQuiet reports whether the run is a replayed check that leaves no log, and no entry of its own.
func (r *run) isQuiet() bool {
	return r.entry.Replayed > 0 && r.result.Outcome == model.NoChanges && r.Request.Queued == nil
}
