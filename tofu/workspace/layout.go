package workspace

// The first release ran each module in a folder named "module", with a file of nigari's in it. A
// state may depend on that, so a Workspace leaves that layout only if no plan shows it.

import (
	"context"
	"fmt"
	"reflect"

	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// layout says how a Workspace's runs are laid out. The zero value is as in a checkout.
type layout struct {
	// FormerDir is as in [Job].
	FormerDir string `json:"formerDir,omitempty"`
	// Untried tells that no plan has shown yet whether FormerDir is needed.
	Untried bool `json:"untried,omitempty"`
	// Restored tells that the state outlived its Workspace, so it may be of either layout.
	Restored bool `json:"restored,omitempty"`
}

// certain returns the layout to use where no plan can try both.
func (l layout) certain() layout {
	if l.Restored && l.Untried {
		return layout{Restored: true}
	}
	return l
}

// recordedLayout returns the ledger's layout, or works it out for a ledger that has none yet.
func (v *view) recordedLayout(ctx context.Context, a *assessment) layout {
	l, dir := a.ledger, a.module.Dir
	switch {
	case dir == "": // an executor with one layout
		return layout{}
	case l.Layout != nil && l.Layout.Restored && l.Layout.FormerDir == "":
		return layout{FormerDir: dir, Untried: true, Restored: true}
	case l.Layout != nil:
		return *l.Layout
	case l.Module == nil || stateVersion(a.record) == 0 && (l.Plan == nil || !l.Plan.Open):
		return layout{}
	}
	// A snapshot of the same folder may now hold more, and so have its root higher up.
	if l.Module.Pinned.IsLocal() && l.Module.Digest != a.module.Digest {
		if former, err := v.module(ctx, a, l.Module.Pinned); err == nil {
			dir = former.Dir
		}
	}
	return layout{FormerDir: dir, Untried: true}
}

// wantedLayout returns the recorded layout, unless the manifest asks for the other.
func (a *assessment) wantedLayout(recorded layout) layout {
	switch {
	case a.desired.Deleting != nil: // a destroy goes by the last apply
		return recorded
	case a.spec.Layout == manifest.LayoutCheckout:
		return layout{}
	case a.spec.Layout == manifest.LayoutLegacy && recorded.FormerDir == "":
		return layout{FormerDir: a.module.Dir}
	case a.spec.Layout == manifest.LayoutLegacy:
		return layout{FormerDir: recorded.FormerDir}
	}
	return recorded
}

// planned is an attempt to plan in one layout.
type planned struct {
	layout  layout
	session Session // open, unless it did not start
	plan    *cli.Plan
	reason  manifest.Reason // for err
	err     error
}

func (p planned) close() {
	if p.session != nil {
		_ = p.session.Close() // the next start cleans up too
	}
}

// planner makes plans of one job, one at a time.
type planner struct {
	*assessment
	view     *view
	site     Site
	job      Job
	planning func() // called between each start and its plan
}

func (p planner) planIn(ctx context.Context, l layout) planned {
	p.job.FormerDir = l.FormerDir
	session, err := p.site.Start(ctx, p.job)
	if err != nil {
		return planned{layout: l, reason: manifest.ReasonInitFailed, err: err}
	}
	p.planning()
	plan, err := session.Plan(ctx, p.cliOptions())
	return planned{l, session, plan, manifest.ReasonPlanFailed, err}
}

// plan plans in a layout. If that is untried, it first finds out which one to keep.
func (p planner) plan(ctx context.Context, l layout) planned {
	if options := p.cliOptions(); !l.Untried || options.Destroy || len(options.Targets) > 0 {
		return p.planIn(ctx, l.certain())
	}
	current := p.planIn(ctx, layout{})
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
		return p.planIn(ctx, layout{})
	}
	if former.err == nil {
		former.layout = layout{FormerDir: l.FormerDir}
	}
	return former
}

// planChanges is a [fingerprint]'s Changes, or nil for a plan that failed.
type planChanges map[string]map[string]transition

func (p planner) changes(made planned) planChanges {
	if made.err != nil {
		return nil
	}
	return p.propose(p.view.store, made.plan, made.session).fingerprint.Changes
}

// canLeave decides from a plan in each layout whether the former one can be given up.
func canLeave(l layout, former, current planChanges) bool {
	switch {
	case current == nil:
		return false
	case l.Restored:
		return former == nil || len(current) <= len(former)
	}
	return reflect.DeepEqual(former, current)
}

// layoutWarnings says how to leave the legacy layout, unless the manifest asks for it.
func (a *assessment) layoutWarnings(l layout) []string {
	if l.FormerDir == "" || l.Untried || a.spec.Layout != "" || a.desired.Deleting != nil {
		return nil
	}
	return []string{fmt.Sprintf("it keeps the layout of an earlier release, since its plan depends on its folder's name, path or files; "+
		"to move, set `layout: %s` in its spec and review that plan, or to stay, `layout: %s`", manifest.LayoutCheckout, manifest.LayoutLegacy)}
}
