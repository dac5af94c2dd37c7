package workspaces

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/adapters/runner/internal/target"
	"github.com/nigari-dev/nigari/tofu/review"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// changeFlags are the flags that apply and plan share.
type changeFlags struct {
	files    []string
	selector session.SelectorFlag
	options  workspace.ApplyOptions
	detailed bool
}

func (a *commands) declareChangeFlags(cmd *cobra.Command) *changeFlags {
	f, flags := new(changeFlags), cmd.Flags()
	session.DeclareFiles(cmd, &f.files)
	f.selector.Declare(cmd)
	flags.BoolVar(&f.options.Replan, "refresh", false, "plan unchanged Workspaces too, to find drift")
	flags.BoolVar(&f.options.Upgrade, "upgrade", false, "take the newest providers that the constraints allow")
	flags.BoolVar(&f.options.NoDependents, "no-dependents", false, "leave out the stored Workspaces that depend on these")
	flags.BoolVar(&f.options.Prune, "prune", false, "delete the stored Workspaces that match -l and are no longer in the files")
	flags.StringArrayVar(&f.options.Targets, "target", nil, "plan only this resource `ADDRESS`; repeatable")
	flags.StringArrayVar(&f.options.Replace, "replace", nil, "replace the instance at this `ADDRESS`; repeatable")
	declareDetailed(cmd, &f.detailed)
	a.Settings.DeclareParallelism(cmd)
	cmd.Args = session.NeedsFiles(&f.files)
	return f
}

func (f *changeFlags) applyOptions(caller workspace.Caller) workspace.ApplyOptions {
	o := f.options
	o.Caller, o.Selector = caller, f.selector.Selector
	return o
}

func declareDetailed(cmd *cobra.Command, detailed *bool) {
	cmd.Flags().BoolVar(detailed, "detailed-exitcode", false, "exit 2 if there are changes or drift that were not applied")
}

func (a *commands) applyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply -f PATH...",
		Short: "Store manifests, then run their Workspaces and those that depend on them",
		Long: `Store manifests, then run their Workspaces and those that depend on them, parents first.
A Workspace whose inputs have not changed starts no process, unless its refresh is due.

On a terminal, apply shows each plan that has changes and asks. In a pipe, or with --yes,
each Workspace's spec.approval decides alone: a plan that needs approval waits for
"nigari approve", and the exit status is 3.`,
		Example: `  nigari apply -f infra/
  nigari apply -f infra/ -l env=staging --yes
  nigari apply -f infra/ -l env=prod --prune --approve plans.json
  nigari apply -f app.yaml --replace aws_instance.web
  kustomize build prod | nigari apply -f -`,
	}
	flags := a.declareChangeFlags(cmd)
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask; a plan that needs approval still waits for it")
	approve := cmd.Flags().String("approve", "", "apply exactly the plans in the `FILE` that plan --out wrote; any other waits")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		ctx := cmd.Context()
		var reviewed *review.Plans
		if cmd.Flags().Changed("approve") { // an unset variable must not approve everything
			if reviewed, err = readPlans(*approve); err != nil {
				return err
			}
			flags.options.Approvals, flags.options.PruneOnly = reviewed.Approvals, reviewed.Prune
		}
		bundle := a.Load(ctx, flags.files)
		e, err := a.OpenToWrite(ctx, func(e target.Target) error {
			if reviewed != nil {
				return a.needsStore("--approve")
			}
			return admits(ctx, e, bundle, flags)
		})
		if err != nil {
			return err
		}
		defer e.Close()
		ask := askAlways
		if *yes || reviewed != nil || a.Prompt == nil {
			ask = askNever
		}
		if flags.options.Prune && ask != askNever && !flags.selector.Empty() && len(bundle.Faults) == 0 {
			if flags.options.PruneOnly, err = a.confirmPruning(ctx, e, bundle.Set, flags.selector.Selector); err != nil {
				return err
			}
		}
		work := a.follow(ask, func(c workspace.Caller) (workspace.Report, error) {
			return e.Do(ctx, workspace.Work{Apply: &workspace.ApplyWork{Bundle: bundle, ApplyOptions: flags.applyOptions(c)}}, c)
		})
		if reviewed != nil && work.err == nil {
			a.warnUnused(reviewed, work.report)
		}
		if work.err == nil && len(workspacesOf(work.report)) == 0 {
			a.printMessages(work.report)
			printGuards(a.Out, work.report.Guards())
			if !flags.selector.Empty() {
				a.Out.Say("Stored what the selector matches. There is no Workspace to run.")
				return nil
			}
			for _, ref := range bundle.Refs() {
				a.Out.Say("Stored %s %s.", ref.Kind, a.Name(ref.Key))
			}
			return nil
		}
		return a.conclude(work, flags.detailed)
	}
	return cmd
}

// admits returns the error that an apply would be refused with. A plan makes the same checks
// of the manifests and the flags before its first event, and is stopped there.
func admits(ctx context.Context, e target.Target, bundle *workspace.Bundle, flags *changeFlags) error {
	admitted := errors.New("admitted")
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	_, err := e.Plan(ctx, bundle, flags.applyOptions(workspace.Caller{Observe: func(workspace.Event) { stop(admitted) }}))
	if errors.Is(context.Cause(ctx), admitted) {
		return nil
	}
	return err
}
