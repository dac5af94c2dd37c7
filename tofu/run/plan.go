package run

import (
	"context"
	"errors"
	"fmt"

	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/run/internal/evidence"
)

// Plan makes a plan and saves it for [Run.Apply]. It cannot write the state.
// A plan to destroy leaves the imports out.
func (r *Run) Plan(ctx context.Context, o cli.PlanOptions) (*cli.Plan, error) {
	if r.dir.run != r {
		return nil, errClosed
	}
	plan, err := r.plan(ctx, o)
	r.planned = err == nil
	return plan, r.reporter.CleanError(err)
}

func (r *Run) plan(ctx context.Context, o cli.PlanOptions) (*cli.Plan, error) {
	if err := r.checkModuleDir(); err != nil {
		return nil, err
	}
	if err := r.spellOutImports(ctx); err != nil {
		return nil, err
	}
	if err := errors.Join(r.files.SetImports(!o.Destroy), r.backend.load(ctx)); err != nil {
		return nil, err
	}
	var rendered string
	var empty bool
	command := func() error {
		return r.attached(ctx, planning, func() (err error) {
			rendered, empty, err = r.tofu.PlanRendered(ctx, r.dir.path(planFile), o)
			return err
		})
	}
	again, err := r.attempt(command, func(err error) bool { return r.reused && needsInit(err) })
	if again {
		if err = r.reinitialise(ctx); err == nil {
			_, err = r.attempt(command, nil)
		}
	}
	if err != nil {
		return nil, err
	}
	if err := r.checkRelease(ctx); err != nil {
		return nil, err
	}
	if empty && r.takesShortcuts() {
		if set, err := r.storedOutputs(); err == nil {
			return &cli.Plan{PlannedOutputs: set}, nil
		}
	}
	var plan *cli.Plan
	err = r.attached(ctx, showing, func() (err error) {
		plan, err = r.tofu.Show(ctx, r.dir.path(planFile))
		return err
	})
	if err != nil {
		return nil, err
	}
	plan.Secrets = r.hunted(plan.Secrets)
	r.mask.Add(plan.Secrets...)
	r.planSize, plan.Rendered = len(plan.JSON), rendered
	for _, c := range plan.Resources {
		r.reporter.Report(cli.Event{Kind: cli.EventPlanned, Address: c.Address, Action: string(c.Action), Message: fmt.Sprintf("%s: Plan to %s", c.Address, c.Action)})
	}
	return plan, nil
}

// attempt runs a command that cannot write the state. If curable says that its
// failure can be mended, attempt reports so and keeps its errors out of the log.
func (r *Run) attempt(command func() error, curable func(error) bool) (again bool, err error) {
	var held []cli.Event
	r.tofu.OnEvent = func(e cli.Event) {
		switch {
		case e.Diagnostic == nil || e.Diagnostic.Severity != "error":
			r.reporter.Report(e)
		case e.Diagnostic.Summary != evidence.EarlySaveFailure: // an interrupted plan tries to save, too
			held = append(held, e)
		}
	}
	err = command()
	r.tofu.OnEvent = r.reporter.Report
	if failed, ok := errors.AsType[*cli.Error](err); ok && len(failed.Unwrap()) > 0 {
		failed.Diagnostics, failed.Output = nil, "" // all that they say is that it was interrupted
	} else if err != nil && curable != nil && curable(err) {
		return true, err
	}
	for _, e := range held {
		r.reporter.Report(e)
	}
	return false, err
}
