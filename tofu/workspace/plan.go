package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Plan reports what [Engine.Apply] would change, from real plans. It takes no lock and
// writes nothing to the store. A child is planned with its parent's planned outputs. Where
// one is not known yet, the published one or the default stands in, and the result is provisional.
func (e *Engine) Plan(ctx context.Context, b *Bundle, o ApplyOptions) (Report, error) {
	a, err := e.applyList(ctx, b, o, o.Approvals != nil)
	if err != nil {
		return nil, err
	}
	a.confine(o.Caller)
	f, v := a.fleet, a.fleet.view
	v.mode = dryRun
	request := func(key manifest.Key) Request {
		req := a.request(key)
		req.Caller = o.Caller
		return req
	}
	report := f.walk(ctx, f.acyclic(), a.run, o.Caller, func(ctx context.Context, key manifest.Key, place position) (Result, error) {
		return v.preview(ctx, key, request(key), place)
	})
	for key := range a.remove {
		doomed := *f.desired[key]
		doomed.Deleting = &manifest.Decision{By: o.Name, Time: e.now()}
		overlay(v, workspaceRef(key), &doomed)
	}
	pruned := f.walk(ctx, f.teardown(ctx, a.remove), a.remove, o.Caller, func(ctx context.Context, key manifest.Key, place position) (Result, error) {
		result, err := v.preview(ctx, key, request(key), place)
		result.Pruned, result.Message = true, "it is no longer in the files, and would be pruned: "+result.Message
		if result.Outcome == NoChanges {
			result.Outcome = Planned
		}
		return result, err
	})
	return a.remarks.addTo(slices.Concat(report, pruned, a.notes)), nil
}

// forecast is what a Workspace's outputs will be once it is applied.
type forecast struct {
	// known is nil if there was no plan to tell.
	known   outputs.Set
	unknown map[string]bool
	// provisional tells that even what is known rests on a guess.
	provisional bool
}

// expected returns the outputs in which to look for a name, or with none for all, and
// whether they are the very ones that an apply would use.
func (v *view) expected(key manifest.Key, p *producer, name string) (set outputs.Set, exact bool) {
	if p.published != nil {
		set = p.published.Outputs
	}
	if v.mode == live {
		return set, true
	}
	found, ok := v.forecasts.Load(key)
	if !ok {
		return set, p.notReady == nil
	}
	if f := found.(*forecast); f.known != nil && !f.unknown[name] && (name != "" || len(f.unknown) == 0) {
		return f.known, !f.provisional
	}
	return set, false
}

func (v *view) preview(ctx context.Context, key manifest.Key, req Request, place position) (Result, error) {
	holder := key
	if i, _ := v.desired(ctx, key); i != nil && i.MovingFrom != "" {
		holder = sibling(key, i.MovingFrom)
	}
	record, l, err := v.readLedger(ctx, holder)
	if err != nil {
		return Result{}, err
	}
	a, err := v.assess(ctx, key, record, l, req, place, nil)
	if err == nil && a.trigger == "" && a.blocker == nil && !a.desired.suspended() && !l.Last.settled() {
		// What still waits, or failed, is among the changes that are to come.
		again := req
		again.Replan, again.PlanOptions = true, a.planOptions()
		a, err = v.assess(ctx, key, record, l, again, place, a)
	}
	if err != nil {
		return Result{}, err
	}

	f := &forecast{}
	var result Result
	switch {
	case a.blocker != nil && a.blocker.Reason == manifest.ReasonNoWorker:
		// To call it planned would pass a review of a change that nobody has seen.
		result = a.idle()
		result.Message = "it was not planned: that takes a command on the store, or a server without Temporal, with --pool " + a.spec.Pool
	case a.blocker != nil && a.blocker.Waits:
		result = a.idle()
		result.Outcome, result.Provisional = Planned, true
	case a.desired.suspended():
		return a.idle(), nil
	case a.trigger == "" && a.blocker == nil:
		result = a.idle()
		published, err := published(ctx, record, l)
		if published == nil {
			return result, err
		}
		f.known, f.provisional, result.Provisional = published.Outputs, a.inputs.provisional, a.inputs.provisional
	case a.module == nil || a.blocker != nil:
		result = Result{Outcome: Planned, Reason: manifest.ReasonPending, Message: "it would be deleted, and nothing destroyed"}
		if a.blocker != nil {
			result = a.idle()
		}
	default:
		if result, err = v.trial(ctx, a, place, f); err != nil {
			return result, err
		}
	}
	v.forecasts.Store(key, f)
	return result, nil
}

// trial makes a real plan against the state as it was read, and fills in the forecast.
func (v *view) trial(ctx context.Context, a *assessment, place position, f *forecast) (Result, error) {
	free, err := v.takeSlot(ctx, a, place)
	if err != nil {
		return Result{}, err
	}
	defer free()
	site, err := v.claim(ctx, a.key)
	if err != nil {
		return Result{}, err
	}
	defer site.Release()

	start := v.now()
	job, err := v.job(ctx, a, newRunID(start), ForPlan)
	if s, ok := asBlocker(err); ok {
		return s.result(a.key), nil
	} else if err != nil {
		return Result{}, err
	}
	job.State, job.Log = readOnly{a}, io.Discard
	result := Result{Warnings: a.warnings(), Placeholders: a.inputs.placeholders, Provisional: a.inputs.provisional}
	if a.ledger.Applying != nil {
		result.Warnings = append(result.Warnings, "run "+a.ledger.Applying.Run.ID+" has not finished its apply, so the state may be behind")
	}
	failed := func(reason manifest.Reason, err error) (Result, error) {
		if ctx.Err() != nil {
			return Result{}, err
		}
		result.Outcome, result.Reason, result.Message = Failed, reason, wordsOf(err)
		return result, nil
	}

	a.request.tell(Event{Key: a.key, Phase: PhasePreparing})
	planning := func() { a.request.tell(Event{Key: a.key, Phase: PhasePlanning}) }
	made := planner{a, v, site, job, planning}.plan(ctx, a.wantedLayout(v.recordedLayout(ctx, a)))
	defer made.close()
	if made.err != nil {
		result.Warnings = append(result.Warnings, a.missingFileWarnings(made.err)...)
		return failed(made.reason, made.err)
	}
	session, plan := made.session, made.plan
	result.Plan, result.Duration = new(planStatus(plan, v.now())), v.now().Sub(start)
	result.Warnings = append(result.Warnings, a.planWarnings(made)...)
	if err := a.foresee(ctx, f, session, plan); err != nil {
		return failed(manifest.ReasonPlanFailed, err)
	}
	if !plan.HasChanges() {
		result.Outcome, result.Reason, result.Message = NoChanges, manifest.ReasonNoChanges, "no changes"
		return result, nil
	}

	result.Outcome, result.Message, result.Diff = Planned, plan.Summary().String(), a.diff(session, plan)
	if a.reportOnly && a.inStep() {
		result.Outcome, result.Reason = Drifted, manifest.ReasonDriftDetected
		f.known, f.unknown = nil, nil
		if published, err := published(ctx, a.record, a.ledger); published != nil && err == nil {
			f.known = published.Outputs
		}
	} else if v.options.Policy != nil {
		if err := v.judge(ctx, a, plan); err != nil {
			return failed(manifest.ReasonPolicyDenied, errors.New(session.Mask(denial(err))))
		}
	}
	rules := a.gateRules()
	rules.Caution = a.caution(session, plan)
	if rules.Caution != "" {
		result.Warnings = append(result.Warnings, rules.Caution)
	}
	if why := rules.Required(plan.Destructive()); why != "" && result.Outcome == Planned {
		result.Reason, result.Message = manifest.ReasonAwaitingApproval, result.Message+"; it will need approval: "+why
	}
	if t := a.desired.Terms; t != nil && result.Reason == "" {
		result.Warnings = append(result.Warnings, fmt.Sprintf("%s still binds it, so it will wait unless this apply is reviewed too, or has its manifest", t))
	}
	if !result.Provisional {
		fp := a.propose(v.store, plan, session).fingerprint
		result.Plan.ID, result.Plan.Hash = fp.id(), fp.Hash
		result.Approval = &Approval{PlanID: fp.id(), Applies: a.ledger.Applies}
	}
	return result, nil
}

func (a *assessment) foresee(ctx context.Context, f *forecast, session Session, plan *cli.Plan) (err error) {
	set := plan.PlannedOutputs
	if !plan.HasChanges() {
		if set, err = session.Outputs(ctx); err != nil {
			return err
		}
	}
	f.known, f.unknown, f.provisional = a.publishable(set), map[string]bool{}, a.inputs.provisional
	for _, change := range plan.Outputs {
		if change.Action != cli.Delete && !change.After.IsWhollyKnown() {
			f.unknown[change.Name] = true
		}
	}
	maps.DeleteFunc(f.known, func(name string, _ outputs.Output) bool { return f.unknown[name] })
	return nil
}

// readOnly is the state that a run would start from.
type readOnly struct{ *assessment }

func (s readOnly) Read(ctx context.Context) ([]byte, error) {
	if stateVersion(s.record) == 0 {
		return s.adopt, nil
	}
	return s.record.ReadState(ctx)
}

func (readOnly) Write(context.Context, []byte) error {
	return errors.New("a plan cannot write the state")
}
