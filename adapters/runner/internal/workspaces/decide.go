package workspaces

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/adapters/runner/internal/target"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func (a *commands) approveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve NAME PLAN_ID",
		Short: "Apply a plan that waits, then run the Workspace's dependents",
		Long: `Apply a plan that waits for approval, or that corrects drift, then run the Workspace's dependents.

It plans again, and applies only if the new plan is the approved one. Otherwise nothing is
applied, the new plan waits, and the exit status is 1. An approval is used once.`,
		Example: `  nigari show app
  nigari approve app 3f9a1c07be42`,
		Args:              session.Takes(2, 2),
		ValidArgsFunction: a.Completes(a.StoredNames, a.planID),
		RunE: a.OnTarget(func(ctx context.Context, e target.Target, args []string) error {
			work := a.follow(askNever, func(c workspace.Caller) (workspace.Report, error) {
				return e.Do(ctx, workspace.Work{Approve: &workspace.ApproveWork{Key: a.Key(args[0]), PlanID: args[1]}}, c)
			})
			err := a.conclude(work, false)
			if work.err == nil && len(work.report) > 0 && work.report[0].Reason == manifest.ReasonPlanChangedSinceApproval {
				return session.ExitFailed
			}
			return err
		}),
	}
	a.Settings.DeclareParallelism(cmd)
	return cmd
}

func (a *commands) rejectCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "reject NAME PLAN_ID",
		Short:             "Turn down a plan that waits",
		Long:              "Turn down a plan that waits. It is not offered again until an input changes or someone asks.",
		Example:           "  nigari reject app 3f9a1c07be42",
		Args:              session.Takes(2, 2),
		ValidArgsFunction: a.Completes(a.StoredNames, a.planID),
		RunE: a.OnTarget(func(ctx context.Context, e target.Target, args []string) error {
			if err := e.Reject(ctx, a.Key(args[0]), args[1]); err != nil {
				return err
			}
			a.Out.Say("Rejected plan %s of %s.", args[1], args[0])
			return nil
		}),
	}
}

func (a *commands) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "cancel NAME [RUN]",
		Short: "Stop a run gracefully",
		Long: `Stop a Workspace's run, on whichever machine it is, and wait until it has stopped.
OpenTofu finishes what it has begun, the state is saved and the lock is released.
With a run's ID, no other run is stopped.`,
		Example:           "  nigari cancel app",
		Args:              session.Takes(1, 2),
		ValidArgsFunction: a.Completes(a.StoredNames, a.runIDs),
		RunE: a.OnTarget(func(ctx context.Context, e target.Target, args []string) error {
			if err := e.CancelRun(ctx, a.Key(args[0]), append(args, "")[1]); err != nil {
				return err
			}
			a.Out.Say("The run of %s has stopped.", args[0])
			return nil
		}),
	}
}

func (a *commands) unlockCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "unlock NAME LOCK_ID",
		Short: "Break the lock of a holder that is gone",
		Long: `Break exactly this lock on a Workspace's state. Its holder can then no longer write.
"nigari get NAME" shows the lock. That of a nigari that died needs no breaking.`,
		Example:           "  nigari unlock app 0b6f3c1e-52d4-4c8a-9f0e-7d1a2b3c4d5e",
		Args:              session.Takes(2, 2),
		ValidArgsFunction: a.Completes(a.StoredNames, a.lockID),
		RunE: a.OnTarget(func(ctx context.Context, e target.Target, args []string) error {
			if err := e.Unlock(ctx, a.Key(args[0]), args[1]); err != nil {
				return err
			}
			a.Out.Say("Broke lock %s of %s.", args[1], args[0])
			return nil
		}),
	}
}

func (a *commands) planID(ctx context.Context, e target.Target, _ *cobra.Command, args []string) ([]string, error) {
	ws, err := e.Get(ctx, a.Key(args[0]))
	if err != nil || ws.Status.LastPlan == nil {
		return nil, err
	}
	return []string{ws.Status.LastPlan.ID}, nil
}

func (a *commands) lockID(ctx context.Context, e target.Target, _ *cobra.Command, args []string) ([]string, error) {
	ws, err := e.Get(ctx, a.Key(args[0]))
	if err != nil || ws.Status.Lock == nil {
		return nil, err
	}
	return []string{ws.Status.Lock.ID}, nil
}
