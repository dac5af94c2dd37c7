package running

import (
	"context"
	"errors"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/driver"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

func runHook(ctx context.Context, session driver.Session, name string, commands []string) error {
	if len(commands) == 0 {
		return nil
	}
	runner, ok := session.(interface {
		Hook(ctx context.Context, name string, commands []string) error
	})
	if !ok {
		return errors.New("this engine's executor runs no hooks")
	}
	return runner.Hook(ctx, name, commands)
}

// afterApply runs those hooks if an apply has begun since they last succeeded, so that a retry which
// finds nothing to do cannot skip them. If it returns false, the run has ended.
func (r *run) afterApply(ctx context.Context) bool {
	commands := r.Inputs.Hooks.AfterApply
	switch {
	case !r.Ledger.HooksOwed || len(commands) == 0 || r.Desired.Deleting != nil:
	case r.ReportOnly:
		r.report(model.Failed, manifest.ReasonHookFailed, "its afterApply hooks have yet to succeed, and a check does not run them; an apply does")
		return false
	default:
		var err error
		if !r.applied {
			err = r.takeApplyCredentials(ctx)
		}
		if err == nil {
			err = runHook(ctx, r.session, "afterApply", commands)
		}
		if err != nil {
			r.fail(ctx, manifest.ReasonHookFailed, err)
			return false
		}
	}
	r.Ledger.HooksOwed = false
	return true
}

func (r *run) onFailure(ctx context.Context) {
	if r.result.Outcome != model.Failed || r.session == nil {
		return
	}
	if err := runHook(ctx, r.session, "onFailure", r.Inputs.Hooks.OnFailure); err != nil {
		r.result.Warnings = append(r.result.Warnings, err.Error())
	}
}
