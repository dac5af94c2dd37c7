package workspaces

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/progress"
	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/adapters/runner/internal/target"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/tofu/review"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func (a *commands) showCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "show NAME",
		Short:             "Show a Workspace's last plan as a diff",
		Long:              "Show a Workspace's last plan as a diff, with sensitive values masked.",
		Example:           "  nigari show app\n  nigari show app -o json | jq -r .plan.id",
		Args:              session.Takes(1, 1),
		ValidArgsFunction: a.Completes(a.StoredNames),
	}
	format := session.FormatFlag(cmd, "text", "json")
	cmd.RunE = a.OnTarget(func(ctx context.Context, e target.Target, args []string) error {
		key := a.Key(args[0])
		review, err := e.Show(ctx, key)
		if err != nil {
			return err
		}
		if format.Value == "json" {
			return a.PrintData(format.Value, review)
		}
		title := a.Name(key) + ": plan " + review.Plan.ID
		if review.Plan.ID == "" {
			title = a.Name(key) + ": last plan"
		}
		a.Out.Print(heading(a.Out, terminal.Bold, title+", "+session.Ago(review.Plan.Time)) + a.Out.Diff(review.Diff))
		if review.Warnings != nil {
			a.printMessages(workspace.Report{{Key: key, Warnings: *review.Warnings}})
		}
		// The advice must be about the plan that was shown, not one made since.
		if ws, err := e.Get(ctx, key); err == nil && ws.Status.LastPlan != nil &&
			ws.Status.LastPlan.ID == review.Plan.ID && pendingChanges(ws.Status) != "" {
			if review.Required != "" {
				a.Out.Print("\n" + a.Out.Paint(terminal.Yellow, "It needs approval: "+review.Required) + "\n")
			}
			if review.Deletes {
				a.Out.Print("\n" + a.Out.Paint(terminal.Red, "Once this plan is applied, the Workspace is deleted.") + "\n")
			}
			session.PrintSteps(a.Out, []session.Step{
				{Command: a.CommandLine("approve", key, review.Plan.ID), Purpose: "apply it"},
				{Command: a.CommandLine("reject", key, review.Plan.ID), Purpose: "turn it down"},
			})
		}
		return nil
	})
	return cmd
}

func (a *commands) runsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "runs [NAME]",
		Short: "List a Workspace's runs, or what changed in many, newest first",
		Long: `List a Workspace's runs, newest first.

With no name, list what changed in the namespace, or with -A in the fleet: each run that
applied something, or tried to, and each plan that was rejected.`,
		Example:           "  nigari runs app\n  nigari runs app --limit 0 -o json\n  nigari runs -A --since 12h",
		Args:              session.Takes(0, 1),
		ValidArgsFunction: a.Completes(a.StoredNames),
	}
	var scope session.ScopeFlags
	var since session.SinceFlag
	since.Declare(cmd)
	cmd.Flags().BoolVarP(&scope.Everywhere, "all-namespaces", "A", false, "take every namespace")
	checks := cmd.Flags().Bool("checks", false, "with no name, also list the runs that only planned, such as drift checks")
	format := session.FormatFlag(cmd, "table", "json", "yaml")
	limit := cmd.Flags().Uint16("limit", 20, "list at most `N` runs; 0 lists all")
	cmd.RunE = a.OnTarget(func(ctx context.Context, e target.Target, args []string) (err error) {
		var runs []workspace.Run
		most := since.Limit(cmd, *limit)
		switch {
		case len(args) == 0:
			runs, err = e.RunsSince(ctx, workspace.RunQuery{Namespace: scope.Namespace(a.App), Since: since.Time, All: *checks, Limit: cmp.Or(most, mostListed)})
		case scope.Everywhere:
			return session.UsageError(cmd, errors.New("give either a name, or -A"))
		default:
			runs, err = e.Runs(ctx, a.Key(args[0]), most)
			runs = slices.DeleteFunc(runs, func(run workspace.Run) bool { return !run.End.IsZero() && run.End.Before(since.Time) })
		}
		switch {
		case err != nil:
			return err
		case format.Value != "table":
			return a.PrintData(format.Value, append([]workspace.Run{}, runs...))
		case len(runs) > 0:
			a.printRuns(runs)
		case len(args) > 0 && since.Time.IsZero():
			a.Err.Say("%s has not run yet.", args[0])
		default:
			a.SayNone("such run", &scope)
		}
		return nil
	})
	return cmd
}

func (a *commands) printRuns(runs []workspace.Run) {
	rows := make([][]terminal.Cell, len(runs))
	for i, run := range runs {
		name, took, approver := "", "", ""
		if run.Workspace.Name != "" {
			name = a.Name(run.Workspace)
		}
		if !run.End.IsZero() {
			took = progress.Elapsed(run.End.Sub(run.Start))
		}
		if run.Approval != nil {
			approver = run.Approval.By
		}
		trigger := run.Trigger
		switch {
		case run.Repeats > 0:
			took, trigger = "", fmt.Sprintf("%s; %d whole checks, the last %s", trigger, run.Repeats+1, session.Ago(run.End))
		case run.Replayed > 1:
			took, trigger = "", fmt.Sprintf("%s; %d checks replayed, the last %s", trigger, run.Replayed, session.Ago(run.End))
		case run.Replayed == 1:
			trigger += "; replayed"
		}
		rows[i] = terminal.Row(name, run.ID, session.Ago(run.Start), took, review.Verb(run.Outcome), review.Changes(run.Plan), run.By, approver, commitText(run.Commit), trigger)
		_, rows[i][4].Style = progress.Look(run.Outcome)
	}
	a.Out.Table([]string{"WORKSPACE", "RUN", "STARTED", "TIME", "RESULT", "CHANGES", "BY", "APPROVED BY", "COMMIT", "TRIGGER"}, rows)
}

func (a *commands) logsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "logs NAME [RUN]",
		Short:             "Print a run's output",
		Long:              "Print the output of a Workspace's latest run, or of the one named, with secrets masked.",
		Example:           "  nigari logs app\n  nigari logs app --follow",
		Args:              session.Takes(1, 2),
		ValidArgsFunction: a.Completes(a.StoredNames, a.runIDs),
	}
	follow := cmd.Flags().BoolP("follow", "f", false, "keep printing until the run ends")
	cmd.RunE = a.OnTarget(func(ctx context.Context, e target.Target, args []string) error {
		run := ""
		if len(args) == 2 {
			run = args[1]
		}
		w := &words.InertWriter{To: a.Out}
		err := e.Log(ctx, a.Key(args[0]), run, w, *follow)
		return errors.Join(err, w.Flush())
	})
	return cmd
}

func (a *commands) runIDs(ctx context.Context, e target.Target, _ *cobra.Command, args []string) ([]string, error) {
	runs, err := e.Runs(ctx, a.Key(args[0]), 20)
	var ids []string
	for _, run := range runs {
		ids = append(ids, run.ID)
	}
	return ids, err
}
