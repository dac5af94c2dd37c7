package workspaces

import (
	"context"
	"errors"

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
		// The advice must be about the plan that was shown, not one made since.
		if ws, err := e.Get(ctx, key); err == nil && ws.Status.LastPlan != nil &&
			ws.Status.LastPlan.ID == review.Plan.ID && pendingChanges(ws.Status) != "" {
			if review.Required != "" {
				a.Out.Print("\n" + a.Out.Paint(terminal.Yellow, "It needs approval: "+review.Required) + "\n")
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
		Use:               "runs NAME",
		Short:             "List a Workspace's runs, newest first",
		Example:           "  nigari runs app\n  nigari runs app --limit 0 -o json",
		Args:              session.Takes(1, 1),
		ValidArgsFunction: a.Completes(a.StoredNames),
	}
	format := session.FormatFlag(cmd, "table", "json", "yaml")
	limit := cmd.Flags().Uint16("limit", 20, "list at most `N` runs; 0 lists all")
	cmd.RunE = a.OnTarget(func(ctx context.Context, e target.Target, args []string) error {
		runs, err := e.Runs(ctx, a.Key(args[0]), int(*limit))
		switch {
		case err != nil:
			return err
		case format.Value != "table":
			return a.PrintData(format.Value, append([]workspace.Run{}, runs...))
		case len(runs) == 0:
			a.Err.Say("%s has not run yet.", args[0])
			return nil
		}
		rows := make([][]terminal.Cell, len(runs))
		for i, run := range runs {
			took, approver := "", ""
			if !run.End.IsZero() {
				took = progress.Elapsed(run.End.Sub(run.Start))
			}
			if run.Approval != nil {
				approver = run.Approval.By
			}
			rows[i] = terminal.Row(run.ID, session.Ago(run.Start), took, review.Verb(run.Outcome), review.Changes(run.Plan), run.By, approver, run.Trigger)
			_, rows[i][3].Style = progress.Look(run.Outcome)
		}
		a.Out.Table([]string{"RUN", "STARTED", "TIME", "RESULT", "CHANGES", "BY", "APPROVED BY", "TRIGGER"}, rows)
		return nil
	})
	return cmd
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
