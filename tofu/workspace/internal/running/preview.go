package running

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/nigari-dev/nigari/internal/diffmarks"
	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/driver"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/deciding"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/runidentity"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Preview is the dry run of one Workspace, whose parents have had theirs through the same assessor.
func (rn *Runner) Preview(ctx context.Context, v *deciding.Assessor, key manifest.Key, req deciding.Request, place deciding.Position) (model.Result, error) {
	holder := key
	if i, _ := v.View.Desired(ctx, key); i != nil && i.MovingFrom != "" {
		holder = records.Sibling(key, i.MovingFrom)
	}
	record, l, err := rn.DB.ReadLedger(ctx, holder)
	if err != nil {
		return model.Result{}, err
	}
	a, err := v.Assess(ctx, key, record, l, req, place, nil)
	if err == nil && a.Trigger == "" && a.Blocker == nil && !a.Desired.IsSuspended() && !l.Last.Settled() {
		// What still waits, or failed, is among the changes that are to come.
		again := req
		again.Replan, again.PlanOptions = true, a.PlanOptions()
		a, err = v.Assess(ctx, key, record, l, again, place, a)
	}
	if err != nil {
		return model.Result{}, err
	}

	f := &deciding.Forecast{}
	var result model.Result
	switch {
	case a.Blocker != nil && a.Blocker.Reason == manifest.ReasonNoWorker:
		// To call it planned would pass a review of a change that nobody has seen.
		result = a.Idle()
		result.Message = "it was not planned: that takes a command on the store, or a server without Temporal, that serves the pool " + a.Spec.Pool
	case a.Blocker != nil && a.Blocker.Waits:
		result = a.Idle()
		result.Outcome, result.Provisional = model.Planned, true
	case a.Desired.IsSuspended():
		return a.Idle(), nil
	case a.Trigger == "" && a.Blocker == nil:
		result = a.Idle()
		published, err := records.Published(ctx, record, l)
		if published == nil {
			return result, err
		}
		f.Known, f.Provisional, result.Provisional = published.Outputs, a.Inputs.Provisional, a.Inputs.Provisional
	case a.Module == nil || a.Blocker != nil:
		result = model.Result{Outcome: model.Planned, Reason: manifest.ReasonPending, Message: "it would be deleted, and nothing destroyed"}
		if a.Blocker != nil {
			result = a.Idle()
		}
	default:
		if result, err = rn.trial(ctx, v, a, place, f); err != nil {
			return result, err
		}
	}
	v.Foretell(key, f)
	return result, nil
}

// trial makes a real plan against the state as it was read, and fills in the forecast.
func (rn *Runner) trial(ctx context.Context, v *deciding.Assessor, a *deciding.Assessment, place deciding.Position, f *deciding.Forecast) (model.Result, error) {
	free, err := rn.Slots.Take(ctx, a, place)
	if err != nil {
		return model.Result{}, err
	}
	defer free()
	site, err := rn.claim(ctx, a.Key)
	if err != nil {
		return model.Result{}, err
	}
	defer site.Release()

	p, start := rn.newPlanner(v, a, site), rn.DB.Now()
	if p.identity.dry = runidentity.Unstored; a.Request.Authors != nil {
		p.identity.dry = runidentity.PullRequest
	}
	p.job, err = p.newJob(ctx, records.NewRunID(start), driver.ForPlan)
	if s, ok := records.AsBlocker(err); ok {
		return s.Result(a.Key), nil
	} else if err != nil {
		return model.Result{}, err
	}
	p.job.State, p.job.Log, p.job.OnEvent = readOnly{a}, io.Discard, p.heard.hear
	result := model.Result{Warnings: p.warnings(), Placeholders: a.Inputs.Placeholders, Provisional: a.Inputs.Provisional}
	result.Details = phrase.WithHints(nil, p.hints...)
	if a.Ledger.Applying != nil {
		result.Warnings = append(result.Warnings, "run "+a.Ledger.Applying.Run.ID+" has not finished its apply, so the state may be behind")
	}
	failed := func(reason manifest.Reason, err error) (model.Result, error) {
		if ctx.Err() != nil {
			return model.Result{}, err
		}
		result.Outcome, result.Reason, result.Message = model.Failed, reason, wordsOf(err)
		return result, nil
	}

	a.Request.Tell(model.Event{Key: a.Key, Phase: model.PhasePreparing})
	p.planning = func() { a.Request.Tell(model.Event{Key: a.Key, Phase: model.PhasePlanning}) }
	made := p.planInLayout(ctx, p.wantedLayout(p.recordedLayout(ctx)))
	defer made.close()
	defer p.dropIdentity()
	if made.err != nil {
		result.Warnings = append(result.Warnings, p.missingFileWarnings(made.err)...)
		return failed(made.reason, made.err)
	}
	session, plan := made.session, made.plan
	result.Plan, result.Duration = new(planStatus(plan, rn.DB.Now())), rn.DB.Now().Sub(start)
	result.Warnings = append(result.Warnings, slices.Concat(p.planWarnings(made), p.heard.all())...)
	if err := p.foresee(ctx, f, session, plan); err != nil {
		return failed(manifest.ReasonPlanFailed, err)
	}
	result.Warnings = append(result.Warnings, p.madeSensitive...)
	if !plan.HasChanges() {
		result.Outcome, result.Reason, result.Message = model.NoChanges, manifest.ReasonNoChanges, "no changes"
		return result, nil
	}

	result.Outcome, result.Message, result.Diff = model.Planned, plan.Summary().String(), p.diff(session, plan)
	result.Marks, result.Changes = diffmarks.Of(result.Diff), plan.Changes(session.Mask)
	if a.ReportOnly && a.InStep() {
		result.Outcome, result.Reason = model.Drifted, manifest.ReasonDriftDetected
		f.Known, f.Unknown = nil, nil
		if published, err := records.Published(ctx, a.Record, a.Ledger); published != nil && err == nil {
			f.Known = published.Outputs
		}
	} else if rn.Policy != nil {
		if err := p.judge(ctx, plan); err != nil {
			return failed(manifest.ReasonPolicyDenied, errors.New(session.Mask(denial(err))))
		}
	}
	rules := a.GateRules()
	rules.Caution = p.caution(session, plan)
	if rules.Caution != "" {
		result.Warnings = append(result.Warnings, rules.Caution)
	}
	if why := rules.Required(plan.Destructive()); why != "" && result.Outcome == model.Planned {
		result.Reason, result.Message = manifest.ReasonAwaitingApproval, result.Message+"; it will need approval: "+why
	}
	if t := a.Desired.Terms; t != nil && result.Reason == "" {
		result.Warnings = append(result.Warnings, fmt.Sprintf("%s still binds it, so it will wait unless this apply is reviewed too, or has its manifest", t))
	}
	if !result.Provisional {
		fp := p.propose(plan, session).Fingerprint
		result.Plan.ID, result.Plan.Hash = fp.ID(), fp.Hash
		result.Approval = &model.Approval{PlanID: fp.ID(), Applies: a.Ledger.Applies}
	}
	return result, nil
}

func (p *planner) foresee(ctx context.Context, f *deciding.Forecast, session driver.Session, plan *cli.Plan) (err error) {
	set := plan.PlannedOutputs
	if !plan.HasChanges() {
		if set, err = session.Outputs(ctx); err != nil {
			return err
		}
	}
	f.Known, f.Unknown, f.Provisional = p.publishable(session, set), map[string]bool{}, p.Inputs.Provisional
	for _, change := range plan.Outputs {
		if change.Action != cli.Delete && !change.After.IsWhollyKnown() {
			f.Unknown[change.Name] = true
		}
	}
	maps.DeleteFunc(f.Known, func(name string, _ outputs.Output) bool { return f.Unknown[name] })
	return nil
}

// readOnly is the state that a run would start from.
type readOnly struct{ *deciding.Assessment }

func (s readOnly) Read(ctx context.Context) ([]byte, error) {
	if records.StateVersion(s.Record) == 0 {
		return s.Adopt, nil
	}
	return s.Record.ReadState(ctx)
}

func (readOnly) Write(context.Context, []byte) error {
	return errors.New("a plan cannot write the state")
}
