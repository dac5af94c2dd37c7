package running

// The first release ran each module in a folder named "module", with a file of nigari's in it. A
// state may depend on that, so a Workspace leaves that layout only if no plan shows it.

import (
	"context"
	"fmt"
	"reflect"

	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/driver"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/planid"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
)

// recordedLayout returns the ledger's layout, or works it out for a ledger that has none yet.
func (p *planner) recordedLayout(ctx context.Context) records.Layout {
	l, dir := p.Ledger, p.Module.Dir
	switch {
	case dir == "": // an executor with one layout
		return records.Layout{}
	case l.Layout != nil && l.Layout.Restored && l.Layout.FormerDir == "":
		return records.Layout{FormerDir: dir, Untried: true, Restored: true}
	case l.Layout != nil:
		return *l.Layout
	case l.Module == nil || records.StateVersion(p.Record) == 0 && (l.Plan == nil || !l.Plan.Open):
		return records.Layout{}
	}
	// A snapshot of the same folder may now hold more, and so have its root higher up.
	if l.Module.Pinned.IsLocal() && l.Module.Digest != p.Module.Digest {
		if former, err := p.assessor.Module(ctx, p.Assessment, l.Module.Pinned); err == nil {
			dir = former.Dir
		}
	}
	return records.Layout{FormerDir: dir, Untried: true}
}

// wantedLayout returns the recorded layout, unless the manifest asks for the other.
func (p *planner) wantedLayout(recorded records.Layout) records.Layout {
	switch {
	case p.Desired.Deleting != nil: // a destroy goes by the last apply
		return recorded
	case p.Spec.Layout == manifest.LayoutCheckout:
		return records.Layout{}
	case p.Spec.Layout == manifest.LayoutLegacy && recorded.FormerDir == "":
		return records.Layout{FormerDir: p.Module.Dir}
	case p.Spec.Layout == manifest.LayoutLegacy:
		return records.Layout{FormerDir: recorded.FormerDir}
	}
	return recorded
}

// planned is an attempt to plan in one layout.
type planned struct {
	layout  records.Layout
	session driver.Session // open, unless it did not start
	plan    *cli.Plan
	reason  manifest.Reason // for err
	err     error
}

func (p planned) close() {
	if p.session != nil {
		_ = p.session.Close() // the next start cleans up too
	}
}

func (p *planner) planIn(ctx context.Context, l records.Layout) planned {
	for {
		made := p.planOnce(ctx, l)
		if made.err == nil || !p.awaitRetry(ctx, made.reason, wordsOf(made.err)) {
			return made
		}
		made.close()
	}
}

// start returns an attempt that has no plan yet.
func (p *planner) start(ctx context.Context, l records.Layout) planned {
	p.job.FormerDir, p.heard.listening = l.FormerDir, false // init warns of mirrors and lock files, which are nigari's business
	p.dropIdentity()
	session, err := p.site.Start(ctx, p.job)
	if err != nil {
		return planned{layout: l, reason: manifest.ReasonInitFailed, err: err}
	}
	return planned{layout: l, session: session, reason: manifest.ReasonCredentialsUnavailable, err: p.keepIdentity(ctx, session)}
}

func (p *planner) planOnce(ctx context.Context, l records.Layout) planned {
	started := p.start(ctx, l)
	if started.err != nil {
		return started
	}
	session := started.session
	if err := runHook(ctx, session, "beforePlan", p.Inputs.Hooks.BeforePlan); err != nil {
		return planned{layout: l, session: session, reason: manifest.ReasonHookFailed, err: err}
	}
	p.planning()
	p.heard = tofuWarnings{listening: true}
	plan, err := session.Plan(ctx, p.cliOptions())
	return planned{l, session, plan, manifest.ReasonPlanFailed, err}
}

// planInLayout plans in a layout. If that is untried, it first finds out which one to keep.
func (p *planner) planInLayout(ctx context.Context, l records.Layout) planned {
	if options := p.cliOptions(); !l.Untried || options.Destroy || len(options.Targets) > 0 {
		return p.planIn(ctx, l.Certain())
	}
	current := p.planIn(ctx, records.Layout{})
	if ctx.Err() != nil || current.err == nil && !current.plan.HasChanges() {
		return current
	}
	currentChanges := p.changes(current)
	current.close()

	fmt.Fprintln(p.job.Log, "\nPlanning again in the legacy layout, to see whether this workspace depends on it.")
	former := p.planIn(ctx, l)
	if ctx.Err() == nil && canLeave(l, p.changes(former), currentChanges) {
		former.close()
		fmt.Fprintln(p.job.Log, "\nIt does not. From now on it is laid out as a checkout.")
		return p.planIn(ctx, records.Layout{})
	}
	if former.err == nil {
		former.layout = records.Layout{FormerDir: l.FormerDir}
	}
	return former
}

// planChanges is a [planid.Fingerprint]'s Changes, or nil for a plan that failed.
type planChanges map[string]map[string]planid.ValueChange

func (p *planner) changes(made planned) planChanges {
	if made.err != nil {
		return nil
	}
	return p.propose(made.plan, made.session).Fingerprint.Changes
}

// canLeave decides from a plan in each layout whether the former one can be given up.
func canLeave(l records.Layout, former, current planChanges) bool {
	switch {
	case current == nil:
		return false
	case l.Restored:
		return former == nil || len(current) <= len(former)
	}
	return reflect.DeepEqual(former, current)
}

// layoutWarnings says how to leave the legacy layout, unless the manifest asks for it.
func (p *planner) layoutWarnings(l records.Layout) []string {
	if l.FormerDir == "" || l.Untried || p.Spec.Layout != "" || p.Desired.Deleting != nil {
		return nil
	}
	return []string{fmt.Sprintf("it keeps the layout of an earlier release, since its plan depends on its folder's name, path or files; "+
		"to move, set `layout: %s` in its spec and review that plan, or to stay, `layout: %s`", manifest.LayoutCheckout, manifest.LayoutLegacy)}
}
