package runner

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

const maxReason = 1000

func (a *app) suspendCommand() *cobra.Command {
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
	a.forEachChosen(cmd, func(ctx context.Context, e engine, ws *manifest.Workspace) error {
		key := ws.Metadata.Key()
		if err := e.Suspend(ctx, key, *reason, a.caller()); err != nil {
			return err
		}
		a.out.Say("Suspended %s.", a.name(key))
		a.warnUnaudited(a.auditOnStore(ctx, e, "suspend", key, *reason, nil))
		if lock := ws.Status.Lock; lock != nil {
			a.note(terminal.Yellow, fmt.Sprintf("warning: %s holds its lock, and goes on; `%s` stops a run", lock.Who, a.commandLine("cancel", key)))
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

func (a *app) resumeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "resume (NAME... | -l SELECTOR | -A)",
		Short:   "Lift a suspension",
		Long:    "Lift a suspension. What changed meanwhile is run by a server at once, and on a store by the next apply.",
		Example: "  nigari resume -l env=prod",
	}
	a.forEachChosen(cmd, func(ctx context.Context, e engine, ws *manifest.Workspace) error {
		key := ws.Metadata.Key()
		if ws.Spec.Suspend {
			defer a.note(terminal.Yellow, "warning: "+a.name(key)+" does not run while its manifest has suspend: true")
		}
		if ws.Status.Suspended == nil {
			a.out.Say("%s was not suspended.", a.name(key))
			return nil
		}
		if err := e.Resume(ctx, key, a.caller()); err != nil {
			return err
		}
		a.out.Say("Resumed %s.", a.name(key))
		a.warnUnaudited(a.auditOnStore(ctx, e, "resume", key, "", nil))
		return nil
	})
	return cmd
}

// forEachChosen makes cmd act on Workspaces by name or label. A failure stops none of the
// others, and choosing none is an error: a freeze must not seem to hold when it does not.
func (a *app) forEachChosen(cmd *cobra.Command, act func(context.Context, engine, *manifest.Workspace) error) {
	var scope scopeFlags
	scope.declare(cmd)
	cmd.ValidArgsFunction = a.completesAll(a.storedNames)
	cmd.Args = func(cmd *cobra.Command, names []string) error {
		if len(names) == 0 && !scope.everywhere && scope.selector.Empty() {
			return usageError(cmd, errors.New("name the Workspaces, or choose them with -l or -A"))
		}
		return scope.checkArgs(cmd, names)
	}
	cmd.RunE = a.onStore(func(ctx context.Context, e engine, names []string) (err error) {
		chosen := &manifest.Set{}
		if len(names) == 0 {
			if chosen, err = e.List(ctx, manifest.KindWorkspace, scope.namespace(a), scope.selector.Selector); err != nil {
				return err
			}
		}
		for _, name := range names {
			ws, err := e.Get(ctx, a.key(name))
			if err != nil {
				return err
			}
			chosen.Workspaces = append(chosen.Workspaces, ws)
		}
		if len(chosen.Workspaces) == 0 {
			a.sayNone(manifest.KindWorkspace, &scope)
			return exitFailed
		}
		var errs []error
		for _, ws := range chosen.Workspaces {
			if err := act(ctx, e, ws); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", a.name(ws.Metadata.Key()), err))
			}
		}
		return errors.Join(errs...)
	})
}
