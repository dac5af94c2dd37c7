package workspaces

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/adapters/runner/internal/target"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

const maxReason = 1000

func (a *commands) suspendCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "suspend (NAME... | -l SELECTOR | -A)",
		Short: "Keep new runs from starting",
		Long: `Keep any new run of these Workspaces from starting, until "nigari resume". The freeze is
kept outside the manifest, so no apply lifts it. "nigari cancel" stops a run in progress,
and "nigari exec" still works.`,
		Example: `  nigari suspend app --reason "incident 4711"
  nigari suspend -l env=prod --reason "release freeze"`,
	}
	reason := cmd.Flags().String("reason", "", "the `TEXT` that those who meet the freeze are shown")
	a.forEachChosen(cmd, func(ctx context.Context, e target.Target, ws *manifest.Workspace) error {
		key := ws.Metadata.Key()
		if err := e.Suspend(ctx, key, *reason); err != nil {
			return err
		}
		a.Out.Say("Suspended %s.", a.Name(key))
		if lock := ws.Status.Lock; lock != nil {
			a.Warn(fmt.Sprintf("%s holds its lock, and goes on; `%s` stops a run", lock.Who, a.CommandLine("cancel", key)))
		}
		return nil
	})
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if len(*reason) > maxReason {
			return fmt.Errorf("--reason is longer than %d bytes", maxReason)
		}
		return nil
	}
	return cmd
}

func (a *commands) resumeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "resume (NAME... | -l SELECTOR | -A)",
		Short:   "Lift a suspension",
		Long:    "Lift a suspension. What changed meanwhile is run by a server at once, and on a store by the next apply.",
		Example: "  nigari resume -l env=prod",
	}
	a.forEachChosen(cmd, func(ctx context.Context, e target.Target, ws *manifest.Workspace) error {
		key := ws.Metadata.Key()
		if ws.Spec.Suspend {
			defer a.Warn(a.Name(key) + " does not run while its manifest has suspend: true")
		}
		if ws.Status.Suspended == nil {
			a.Out.Say("%s was not suspended.", a.Name(key))
			return nil
		}
		if err := e.Resume(ctx, key); err != nil {
			return err
		}
		a.Out.Say("Resumed %s.", a.Name(key))
		return nil
	})
	return cmd
}

// forEachChosen makes cmd act on Workspaces by name or label. A failure stops none of the
// others, and choosing none is an error: a freeze must not seem to hold when it does not.
func (a *commands) forEachChosen(cmd *cobra.Command, act func(context.Context, target.Target, *manifest.Workspace) error) {
	var scope session.ScopeFlags
	scope.Declare(cmd)
	cmd.ValidArgsFunction = a.CompletesAll(a.StoredNames)
	cmd.Args = func(cmd *cobra.Command, names []string) error {
		if len(names) == 0 && !scope.Everywhere && scope.Selector.Empty() {
			return session.UsageError(cmd, errors.New("name the Workspaces, or choose them with -l or -A"))
		}
		return scope.CheckArgs(cmd, names)
	}
	cmd.RunE = a.OnTarget(func(ctx context.Context, e target.Target, names []string) (err error) {
		chosen := &manifest.Set{}
		if len(names) == 0 {
			if chosen, err = e.List(ctx, manifest.KindWorkspace, scope.Namespace(a.App), scope.Selector.Selector); err != nil {
				return err
			}
		}
		for _, name := range names {
			ws, err := e.Get(ctx, a.Key(name))
			if err != nil {
				return err
			}
			chosen.Workspaces = append(chosen.Workspaces, ws)
		}
		if len(chosen.Workspaces) == 0 {
			a.SayNone(manifest.KindWorkspace, &scope)
			return session.ExitFailed
		}
		var errs []error
		for _, ws := range chosen.Workspaces {
			if err := act(ctx, e, ws); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", a.Name(ws.Metadata.Key()), err))
			}
		}
		return errors.Join(errs...)
	})
}
