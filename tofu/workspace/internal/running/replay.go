package running

// A drift check first sends the providers the calls of the last plan that found no change. That can
// only show that there is no drift: all else is left to a whole plan.

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
)

// replaying is a session that can repeat a plan.
type replaying interface {
	Recording() ([]byte, error)
	Replay(ctx context.Context, recording []byte) error
}

// maxMisses is how many replays in a row may fail for nothing before a Workspace stops trying.
const maxMisses = 2

func (p *planner) fullInterval() time.Duration {
	return cmp.Or(time.Duration(p.Spec.Refresh.FullInterval), 24*time.Hour)
}

// mayReplay is true for a mere check of a Workspace whose last plan was recorded not long ago.
func (p *planner) mayReplay() bool {
	l := p.Ledger
	return p.IsCheck() && !p.Request.Full && l.Replay.Recorded && l.Layout != nil && !l.Layout.Untried &&
		l.Plan != nil && p.db.Now().Sub(l.Plan.Time) < p.fullInterval() && l.Uncertain == nil
}

// replay returns an attempt whose plan is empty if a replay shows that a whole one would be, and otherwise
// nil. If the replay was made and did not do, missed says why.
func (p *planner) replay(ctx context.Context) (made planned, missed error) {
	recording, _ := p.Record.Part(ctx, records.PartReplay) // a whole plan needs none
	if recording == nil {
		return made, nil
	}
	made = p.start(ctx, p.wantedLayout(*p.Ledger.Layout))
	if session, able := made.session.(replaying); able && made.err == nil {
		p.planning()
		if missed = session.Replay(ctx, recording); missed == nil {
			made.plan, p.heard = &cli.Plan{}, warningsIn(p.Ledger)
		}
	}
	return made, missed
}

// planByReplay is [run.makePlan] by a replay. It returns nil if it takes a whole plan to tell.
func (r *run) planByReplay(ctx context.Context) *cli.Plan {
	var made planned
	if r.missed == nil && r.mayReplay() {
		made, r.missed = r.replay(ctx)
	}
	if r.missed != nil {
		fmt.Fprintf(r.log, "Making a whole plan, since in the replay %v.\n\n", r.missed)
	}
	if made.plan == nil {
		made.close()
		return nil
	}
	r.session, r.layout, r.entry.Replayed = made.session, made.layout, 1
	r.Ledger.Replay.Misses, r.Ledger.DriftError = 0, ""
	r.result.Plan, r.result.Warnings = &r.Ledger.Plan.PlanStatus, append(r.result.Warnings, r.layoutWarnings(made.layout)...)
	return made.plan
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
	default:
		recording, err := session.Recording()
		if r.parts[records.PartReplay], noted.Recorded = recording, err == nil; err != nil {
			noted.Refusal = err.Error()
		} else if r.missed != nil {
			noted.Misses = was.Misses + 1
		}
	}
}
