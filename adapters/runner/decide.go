package runner

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func (a *app) approveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve NAME PLAN_ID",
		Short: "Apply a plan that waits, then run the Workspace's dependents",
		Long: `Apply a plan that waits for approval, or that corrects drift, then run the Workspace's dependents.

It plans again, and applies only if the new plan is the approved one. Otherwise nothing is
applied, the new plan waits, and the exit status is 1. An approval is used once.`,
		Example: `  nigari show app
  nigari approve app 3f9a1c07be42`,
		Args:              takes(2, 2),
		ValidArgsFunction: a.completes(a.storedNames, a.planID),
		RunE: a.onStore(func(ctx context.Context, e engine, args []string) error {
			work := a.follow(askNever, func(c workspace.Caller) (workspace.Report, error) {
				return e.Approve(ctx, a.key(args[0]), args[1], c)
			})
			a.auditWork(ctx, e, "approve", work)
			err := a.conclude(ctx, e, work, false)
			if work.err == nil && len(work.report) > 0 && work.report[0].Reason == manifest.ReasonPlanChangedSinceApproval {
				return exitFailed
			}
			return err
		}),
	}
	a.settings.declareParallelism(cmd)
	return cmd
}

func (a *app) rejectCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "reject NAME PLAN_ID",
		Short:             "Turn down a plan that waits",
		Long:              "Turn down a plan that waits. It is not offered again until an input changes or someone asks.",
		Example:           "  nigari reject app 3f9a1c07be42",
		Args:              takes(2, 2),
		ValidArgsFunction: a.completes(a.storedNames, a.planID),
		RunE: a.onStore(func(ctx context.Context, e engine, args []string) error {
			if err := e.Reject(ctx, a.key(args[0]), args[1], a.caller()); err != nil {
				return err
			}
			a.warnUnaudited(a.auditOnStore(ctx, e, "reject", a.key(args[0]), "plan "+args[1], nil))
			a.out.Say("Rejected plan %s of %s.", args[1], args[0])
			return nil
		}),
	}
}

func (a *app) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "cancel NAME",
		Short: "Stop a run gracefully",
		Long: `Stop a Workspace's run, on whichever machine it is, and wait until it has stopped.
OpenTofu finishes what it has begun, the state is saved and the lock is released.`,
		Example:           "  nigari cancel app",
		Args:              takes(1, 1),
		ValidArgsFunction: a.completes(a.storedNames),
		RunE: a.onStore(func(ctx context.Context, e engine, args []string) error {
			if err := e.Cancel(ctx, a.key(args[0]), a.caller()); err != nil {
				return err
			}
			a.warnUnaudited(a.auditOnStore(ctx, e, "cancel", a.key(args[0]), "", nil))
			a.out.Say("The run of %s has stopped.", args[0])
			return nil
		}),
	}
}

func (a *app) unlockCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "unlock NAME LOCK_ID",
		Short: "Break the lock of a holder that is gone",
		Long: `Break exactly this lock on a Workspace's state. Its holder can then no longer write.
"nigari get NAME" shows the lock. That of a nigari that died needs no breaking.`,
		Example:           "  nigari unlock app 0b6f3c1e-52d4-4c8a-9f0e-7d1a2b3c4d5e",
		Args:              takes(2, 2),
		ValidArgsFunction: a.completes(a.storedNames, a.lockID),
		RunE: a.onStore(func(ctx context.Context, e engine, args []string) error {
			if err := e.Unlock(ctx, a.key(args[0]), args[1], a.caller()); err != nil {
				return err
			}
			a.warnUnaudited(a.auditOnStore(ctx, e, "unlock", a.key(args[0]), "lock "+args[1], nil))
			a.out.Say("Broke lock %s of %s.", args[1], args[0])
			return nil
		}),
	}
}

func (a *app) planID(ctx context.Context, e engine, _ *cobra.Command, args []string) ([]string, error) {
	ws, err := e.Get(ctx, a.key(args[0]))
	if err != nil || ws.Status.LastPlan == nil {
		return nil, err
	}
	return []string{ws.Status.LastPlan.ID}, nil
}

func (a *app) lockID(ctx context.Context, e engine, _ *cobra.Command, args []string) ([]string, error) {
	ws, err := e.Get(ctx, a.key(args[0]))
	if err != nil || ws.Status.Lock == nil {
		return nil, err
	}
	return []string{ws.Status.Lock.ID}, nil
}
